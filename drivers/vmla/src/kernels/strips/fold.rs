//! Combines a strip's terms with their accumulators, of which there is one for each row or one for
//! each column.
//!
//! Each function takes its lanes as [`Typed`] ones for the whole strip, and its `unsafe` blocks stay
//! among those.

#![allow(unsafe_code)]

use bytemuck::Pod;
use yuree_core::vm::isa::{Op, Scalar};

use super::lanes::{CHUNK, Lanes, Typed};
use crate::kernels::simd::{InstructionSet, array_of};
use crate::layer::{Choice, Ordered, Relation};

pub struct Fold<'f> {
    pub terms: Lanes<'f>,
    pub accumulators: Lanes<'f>,
    pub rows: usize,
    pub columns: usize,
    /// Whether each row has an accumulator, and not each column.
    pub folds_rows: bool,
    pub instructions: InstructionSet,
}

/// What goes with the terms of a selection, as its position goes with an element in an argmax.
#[derive(Clone, Copy)]
pub struct Labels<'f> {
    pub labels: Lanes<'f>,
    /// One for each row.
    pub chosen: Lanes<'f>,
    /// As [`Operation::Argument`](crate::layer::Operation::Argument) has them.
    pub follow: [u8; 2],
}

/// Whether terms may be combined among themselves first.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Order {
    Any,
    Given,
}

impl Fold<'_> {
    /// Folds by `op`, and leaves each result on the way in `running`.
    #[inline(never)]
    pub fn combine(&self, op: Op, running: Option<Lanes<'_>>) {
        macro_rules! by_instruction {
            ($($op:ident if $is_built:expr => $order:ident $combine:expr,)*) => {
                match op {
                    $(Op::$op if $is_built => self.with(running, Order::$order, $combine),)*
                    _ if self.terms.is_wide() => self.by_table::<u64>(op, running),
                    _ => self.by_table::<u32>(op, running),
                }
            };
        }
        // Firmware has code of its own for only the most usual.
        const HOST: bool = !cfg!(bare);
        const DOUBLES: bool = HOST && cfg!(feature = "f64");
        by_instruction! {
            AddI32 if true => Any i32::wrapping_add,
            AddF32 if true => Any |a: f32, b| a + b,
            MaxI32S if true => Any i32::max,
            MinI32S if HOST => Any i32::min,
            MaxI32U if HOST => Any u32::max,
            MinI32U if HOST => Any u32::min,
            MulI32 if HOST => Any i32::wrapping_mul,
            AndI32 if HOST => Any |a: u32, b| a & b,
            OrI32 if HOST => Any |a: u32, b| a | b,
            XorI32 if HOST => Any |a: u32, b| a ^ b,
            MulF32 if HOST => Given |a: f32, b| a * b,
            AddI64 if HOST => Any i64::wrapping_add,
            MaxI64S if HOST => Any i64::max,
            MinI64S if HOST => Any i64::min,
            MaxI64U if HOST => Any u64::max,
            MinI64U if HOST => Any u64::min,
            MulI64 if HOST => Given i64::wrapping_mul,
            AndI64 if HOST => Any |a: u64, b| a & b,
            OrI64 if HOST => Any |a: u64, b| a | b,
            XorI64 if HOST => Any |a: u64, b| a ^ b,
            AddF64 if DOUBLES => Any |a: f64, b| a + b,
            MulF64 if DOUBLES => Given |a: f64, b| a * b,
        }
    }

    #[inline(never)]
    pub fn select(&self, choice: Choice, labels: Option<Labels<'_>>) {
        let is_pool = !cfg!(bare) && !self.folds_rows && choice.second_wins == Relation::Less.bit();
        match choice.numbers {
            Ordered::F32 if is_pool => {
                self.with(None, Order::Given, |a: f32, b| if a < b { b } else { a })
            }
            Ordered::F64 if cfg!(feature = "f64") => self.select_as::<f64>(choice, labels),
            Ordered::I32 => self.select_as::<i32>(choice, labels),
            Ordered::U32 => self.select_as::<u32>(choice, labels),
            Ordered::I64 => self.select_as::<i64>(choice, labels),
            _ => self.select_as::<f32>(choice, labels),
        }
    }

    fn by_table<T: Scalar>(&self, op: Op, running: Option<Lanes<'_>>) {
        let combine = |a: T, b: T| op.evaluate([a.to_register(), b.to_register(), 0]);
        let combine = |a, b| T::from_register(combine(a, b).unwrap_or(0));
        self.fold_with(running, Order::Given, combine);
    }

    #[inline(always)]
    fn with<T: Pod>(&self, running: Option<Lanes<'_>>, order: Order, combine: impl Fn(T, T) -> T) {
        self.instructions.vectorise(
            #[inline(always)]
            move || self.fold_with(running, order, combine),
        );
    }

    #[inline(always)]
    fn fold_with<T: Pod>(
        &self,
        running: Option<Lanes<'_>>,
        order: Order,
        combine: impl Fn(T, T) -> T,
    ) {
        let Self { rows, columns, .. } = *self;
        let terms = self.terms.typed::<T>(rows * columns);
        let running = running.map(|lanes| lanes.typed::<T>(rows * columns));
        if !self.folds_rows {
            return self.fold_columns(running.filter(|_| rows == 1), combine);
        }
        let accumulators = self.accumulators.typed::<T>(rows);
        let is_grouped = CHUNK > 1 && order == Order::Any && running.is_none();
        for row in 0..rows {
            let (first, grouped) =
                (row * columns, if is_grouped { columns / CHUNK * CHUNK } else { 0 });
            // SAFETY: see the top of the file.
            unsafe {
                let mut total = accumulators.get(row);
                if grouped != 0 {
                    total = combine(total, reduce(terms, first, grouped, &combine));
                }
                for lane in first + grouped..first + columns {
                    total = combine(total, terms.get(lane));
                    if let Some(running) = running {
                        running.set(lane, total);
                    }
                }
                accumulators.set(row, total);
            }
        }
    }

    #[inline(always)]
    fn fold_columns<T: Pod>(&self, running: Option<Typed<'_, T>>, combine: impl Fn(T, T) -> T) {
        let Self { rows, columns, .. } = *self;
        let (terms, accumulators) =
            (self.terms.typed::<T>(rows * columns), self.accumulators.typed::<T>(columns));
        for column in (0..columns).step_by(CHUNK) {
            // SAFETY: see the top of the file.
            unsafe {
                let mut totals: [T; CHUNK] = accumulators.chunk(column);
                for row in 0..rows {
                    let values: [T; CHUNK] = terms.chunk(row * columns + column);
                    totals = array_of(
                        #[inline(always)]
                        |it| combine(totals[it], values[it]),
                    );
                }
                accumulators.set_chunk(column, totals);
                if let Some(running) = running {
                    running.set_chunk(column, totals);
                }
            }
        }
    }

    #[inline(always)]
    fn select_as<T: Pod + PartialOrd>(&self, choice: Choice, labels: Option<Labels<'_>>) {
        self.instructions.vectorise(
            #[inline(always)]
            move || {
                if !self.folds_rows {
                    return self.fold_columns(
                        None,
                        #[inline(always)]
                        |a: T, b| choice.apply(a, b),
                    );
                }
                let (terms, accumulators) = (
                    self.terms.typed::<T>(self.rows * self.columns),
                    self.accumulators.typed::<T>(self.rows),
                );
                for row in 0..self.rows {
                    // SAFETY: see the top of the file.
                    unsafe {
                        let mut selection =
                            Selection { key: accumulators.get(row), row, choice, labels, terms };
                        selection.take_in(row * self.columns, self.columns);
                        accumulators.set(row, selection.key);
                    }
                }
            },
        );
    }
}

/// Combines `count` terms, which are some whole chunks, in no particular order.
#[inline(always)]
#[cfg_attr(bare, expect(clippy::modulo_one, reason = "chunks of one lane never come here"))]
unsafe fn reduce<T: Pod>(
    terms: Typed<'_, T>,
    first: usize,
    count: usize,
    combine: impl Fn(T, T) -> T,
) -> T {
    // SAFETY: the caller vouches for the terms.
    let mut partial: [T; CHUNK] = unsafe { terms.chunk(first) };
    let combined = |a: [T; CHUNK], b: [T; CHUNK]| {
        array_of(
            #[inline(always)]
            |it| combine(a[it], b[it]),
        )
    };
    let (mut lane, end) = (first + CHUNK, first + count);
    // SAFETY: as above.
    unsafe {
        // Two chunks at a time halve the wait for the last result.
        while lane + CHUNK < end {
            partial = combined(partial, combined(terms.chunk(lane), terms.chunk(lane + CHUNK)));
            lane += 2 * CHUNK;
        }
        if lane < end {
            partial = combined(partial, terms.chunk(lane));
        }
    }
    let half: [T; 8] = array_of(|it| combine(partial[it % CHUNK], partial[(it + 8) % CHUNK]));
    let quarter: [T; 4] = array_of(|it| combine(half[it], half[it + 4]));
    combine(combine(quarter[0], quarter[2]), combine(quarter[1], quarter[3]))
}

/// The winner of one row so far. Its methods take terms that the caller vouches for.
struct Selection<'s, T> {
    key: T,
    row: usize,
    choice: Choice,
    labels: Option<Labels<'s>>,
    terms: Typed<'s, T>,
}

impl<T: Pod + PartialOrd> Selection<'_, T> {
    /// Without NaNs, only the terms that equal the extreme one can make a difference.
    #[inline(always)]
    unsafe fn take_in(&mut self, first: usize, count: usize) {
        let grouped = if CHUNK > 1 { count / CHUNK * CHUNK } else { 0 };
        // SAFETY: the caller's promise.
        unsafe {
            let extreme = if grouped == 0 { None } else { self.extreme(first, grouped) };
            match extreme {
                Some(best) if self.labels.is_none() && best != T::zeroed() => {
                    self.key = self.choice.apply(self.key, best)
                }
                Some(best) => {
                    for lane in (first..first + grouped).step_by(CHUNK) {
                        let values: [T; CHUNK] = self.terms.chunk(lane);
                        if values.iter().fold(false, |any, &it| any | (it == best)) {
                            (lane..lane + CHUNK)
                                .filter(|&it| values[it - lane] == best)
                                .for_each(|it| self.visit(it));
                        }
                    }
                }
                None => {}
            }
            let done = if extreme.is_some() { grouped } else { 0 };
            (first + done..first + count).for_each(|lane| self.visit(lane));
        }
    }

    #[inline(always)]
    unsafe fn extreme(&self, first: usize, count: usize) -> Option<T> {
        let is_nan = |number: T| number.partial_cmp(&number).is_none();
        // SAFETY: the caller's promise.
        unsafe {
            // The compiler vectorises a test that gives flags along the wrong axis.
            let any_nan = reduce(
                self.terms,
                first,
                count,
                #[inline(always)]
                |a, b| if is_nan(b) { b } else { a },
            );
            (!is_nan(any_nan) && !is_nan(self.key)).then_some(())?;
            Some(match self.choice.is_maximum()? {
                true => reduce(
                    self.terms,
                    first,
                    count,
                    #[inline(always)]
                    |a, b| if a > b { a } else { b },
                ),
                false => reduce(
                    self.terms,
                    first,
                    count,
                    #[inline(always)]
                    |a, b| if a < b { a } else { b },
                ),
            })
        }
    }

    #[inline(always)]
    unsafe fn visit(&mut self, lane: usize) {
        // SAFETY: the caller's promise.
        let term = unsafe { self.terms.get(lane) };
        if let Some(Labels { labels, chosen, follow }) = self.labels {
            let (relation, label) = (Relation::between(self.key, term), labels.get(lane));
            if follow[usize::from(label >= chosen.get(self.row))] & relation != 0 {
                chosen.set(self.row, label);
            }
        }
        self.key = self.choice.apply(self.key, term);
    }
}
