//! Runs any integer layer but a contraction or a scatter, in a few kilobytes of code.
//!
//! Programs use it where the `general` feature is off. Each step runs over a strip of outputs,
//! or of one output's terms. The steps need not be valid: every value has room for the widest type,
//! and each view's usage is checked where it is used.

#![allow(unsafe_code)]

use core::task::Poll;

use yuree_core::{Fault, Fuel};

use super::scalars::{Lanes, Work, repeat};
use super::tile::seek;
use crate::layer::{
    Checked, Choice, Dims, Flaw, Header, Kind, Layer, Operation, Ordered, Relation, Section, Step,
    Usage, View,
};

/// More lanes would save little dispatch, and lengthen the work between pauses.
pub const MOST_LANES: u32 = 64;
/// Starting a step takes as long as so many of its lanes.
const STEP_OVERHEAD: u32 = 24;

/// The scratch for so many `lanes`. One slot is spare, so that the last has room for wide values.
pub fn scratch_bytes(header: &Header, lanes: u32) -> usize {
    4 * lanes as usize * (usize::from(header.slots) + 1)
}

/// The dimension that the longest strips lie along.
pub fn strip_dim(header: &Header) -> usize {
    if header.kind == Kind::AlongTerms { header.dims() } else { header.parallel_dims() }.end - 1
}

/// Whether it can run `layer`, if that is in bounds.
pub fn check(layer: Layer<'_>) -> Result<(), Flaw> {
    let header = layer.header;
    let mut needed = match header.kind {
        Kind::Contraction if header.contraction.numbers == crate::layer::Numbers::Floats => "f32",
        Kind::Contraction | Kind::Scatter => "general",
        _ => "",
    };
    for step in layer.steps {
        needed = if step.operation().has_floats() { "f32" } else { needed };
    }
    match needed {
        "" if header.section_ends.is_sorted() && header.terms() < 1 << 32 => Ok(()),
        "" => Err(Flaw::Malformed),
        _ => Err(Flaw::Needs(needed)),
    }
}

/// Runs a layer that [`check`] has passed, as far as the fuel allows. `done` is zero at first, and is
/// kept with the `scratch` while it is paused.
pub fn run(
    checked: &Checked<'_>,
    scratch: &mut [u32],
    fuel: &Fuel,
    done: &mut u64,
) -> Result<Poll<()>, Fault> {
    let Layer { header, steps, .. } = checked.layer();
    let (dim, serial) = (strip_dim(header), header.serial_dims());
    let most = (scratch.len() / (usize::from(header.slots) + 1)).min(MOST_LANES as usize) as u32;
    let (outputs, terms) = (header.count(header.parallel_dims()) as u32, header.terms() as u32);
    if most == 0 {
        return Err(Fault::OutOfBounds);
    }
    let (scratch, slot_bytes) = (scratch.as_mut_ptr().cast(), 4 * most as usize);
    let mut strip =
        Strip { checked, steps, scratch, slot_bytes, slots: header.slots, position: [0; _], dim };
    let (mut output, mut term) = ((*done >> 32) as u32, *done as u32);
    while output < outputs {
        seek(&mut strip.position, &header.sizes, header.parallel_dims(), output);
        seek(&mut strip.position, &header.sizes, serial.clone(), term);
        let lanes = most.min(header.sizes[dim] - strip.position[dim]);
        let [output_lanes, term_lanes] =
            if serial.contains(&dim) { [1, lanes] } else { [lanes, 1] };
        let mut steps = 0;
        if !serial.is_empty() {
            steps += if term == 0 { strip.run(Section::Prologue, output_lanes)? } else { 0 };
            steps += strip.run(Section::Terms, lanes)?;
        }
        term += term_lanes;
        if term == terms {
            seek(&mut strip.position, &header.sizes, serial.clone(), 0);
            steps += strip.run(Section::Epilogue, output_lanes)?;
            (output, term) = (output + output_lanes, 0);
        }
        if !fuel.spend((1 + steps * (lanes + STEP_OVERHEAD) / 2).into()) {
            *done = u64::from(output) << 32 | u64::from(term);
            return Ok(Poll::Pending);
        }
    }
    Ok(Poll::Ready(()))
}

/// Positions that follow one another along `dim`, all inside the layer.
struct Strip<'s> {
    checked: &'s Checked<'s>,
    steps: &'s [Step],
    scratch: *mut u8,
    /// At least a word for each lane.
    slot_bytes: usize,
    slots: u8,
    position: Dims,
    dim: usize,
}

impl Strip<'_> {
    /// Gives how many steps ran.
    #[inline(never)]
    fn run(&self, section: Section, lanes: u32) -> Result<u32, Fault> {
        let steps = self
            .steps
            .get(self.checked.layer().header.section(section))
            .ok_or(Fault::OutOfBounds)?;
        let (none, moves) = (Lanes { next: self.scratch, stride: 0 }, 1 << self.dim);
        // An input that a step lacks is left as it was, which is some value's lanes.
        let mut work = Work { inputs: [none; 3], output: none, count: lanes };
        for step in steps {
            // A bit for each input that has 64 bits.
            let mut wide = 0;
            for (number, &id) in step.inputs().iter().enumerate() {
                let input = self.steps.get(usize::from(id)).ok_or(Fault::OutOfBounds)?;
                let mut lanes = match input.constant_bytes() {
                    Some(bits) => Lanes { next: bits.as_ptr().cast_mut(), stride: 0 },
                    None => self.slot(input.slot, input.is_wide())?,
                };
                lanes.stride = if input.moving_dims() & moves == 0 { 0 } else { lanes.stride };
                (work.inputs[number % 3], wide) =
                    (lanes, wide | u8::from(input.is_wide()) << number);
            }
            work.output = self.slot(step.slot, step.is_wide())?;
            work.count =
                if step.moving_dims() & moves == 0 && !step.is_effect() { 1 } else { lanes };
            // SAFETY: each of the lanes is a value's, for this strip.
            unsafe { self.run_step(step, &work, wide)? };
        }
        Ok(steps.len() as u32)
    }

    #[inline(always)]
    unsafe fn run_step(&self, step: &Step, work: &Work, wide: u8) -> Result<(), Fault> {
        use Operation::*;
        let Work { inputs: [mut first, second, _], mut output, count } = *work;
        // SAFETY: the caller's promise. A view's elements are in bounds if its usage says that it has any.
        unsafe {
            match step.operation() {
                Compute { op, .. } => work.apply(op)?,
                Clamp { .. } => {
                    work.map(|value: i32, low: i32, high: i32| value.max(low).min(high))
                }
                Rescale { rescale, .. } => {
                    work.map(|value, multiplier, shift| rescale.apply(value, multiplier, shift))
                }
                Load { view, is_signed } => {
                    let (elements, size) = self.elements(view, false)?;
                    load(elements, output, count, size, is_signed);
                }
                Store { view, .. } => {
                    let (elements, size) = self.elements(view, true)?;
                    store(first, elements, count, size);
                }
                Index { view } => {
                    let view = self.view(view)?;
                    let mut index = self.offset(view);
                    for _ in 0..count {
                        output.put_as(index, step.is_wide());
                        index = index.wrapping_add(view.strides[self.dim].into());
                    }
                }
                Gather { view, is_signed, .. } => {
                    let view = self
                        .view(view)
                        .ok()
                        .filter(|it| it.usage == Usage::Gather)
                        .ok_or(Fault::Unsupported)?;
                    let (table, size) = (self.checked.buffer(view), usize::from(view.size));
                    for _ in 0..count {
                        let index = first.take::<i64>().wrapping_add(view.base) as u64;
                        let index = Some(index)
                            .filter(|&it| it < (table.len() / size) as u64)
                            .ok_or(Fault::OutOfBounds)?;
                        load(
                            Lanes { next: table.as_ptr().add(index as usize * size), stride: 0 },
                            output,
                            1,
                            view.size,
                            is_signed,
                        );
                        output.advance::<u8>();
                    }
                }
                Accumulator { number, narrow } => {
                    let inputs = [self.accumulator(number, step.is_wide())?; 3];
                    match narrow.extension() {
                        Some(op) => Work { inputs, output, count }.apply(op)?,
                        None => copy(inputs[0], output, count, step.is_wide()),
                    }
                }
                Assign { number, .. } => {
                    copy(first, self.accumulator(number, wide & 1 != 0)?, count, wide & 1 != 0)
                }
                Fold { number, op, .. } => {
                    let total = self.accumulator(number, wide & 1 != 0)?;
                    Work { inputs: [total, first, total], output: total, count }.apply(op)?;
                }
                Scan { number, op, .. } => {
                    let mut total = self.accumulator(number, wide & 1 != 0)?;
                    for _ in 0..count {
                        Work { inputs: [total, first, total], output: total, count: 1 }
                            .apply(op)?;
                        output.put_as(total.take(), step.is_wide());
                        first.advance::<u8>();
                    }
                }
                Select { number, choice, .. } => {
                    select(choice, [first, self.accumulator(number, wide & 1 != 0)?], count, None);
                }
                Argument { number, choice, follow, .. } => {
                    let numbers = if wide & 2 != 0 { Ordered::I64 } else { Ordered::I32 };
                    let labels = Labels {
                        lanes: [second, self.accumulator(number ^ 1, wide & 2 != 0)?],
                        numbers,
                        follow,
                    };
                    select(
                        choice,
                        [first, self.accumulator(number, wide & 1 != 0)?],
                        count,
                        Some(labels),
                    );
                }
                Constant(_) | Total { .. } | Check { .. } => {}
                Choose { .. } | Scatter { .. } => return Err(Fault::Unsupported),
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn slot(&self, slot: u8, is_wide: bool) -> Result<Lanes, Fault> {
        let next = self.scratch.wrapping_add(usize::from(slot) * self.slot_bytes);
        let lanes = Lanes { next, stride: if is_wide { 8 } else { 4 } };
        if slot < self.slots { Ok(lanes) } else { Err(Fault::OutOfBounds) }
    }

    /// All of one output's terms have the same.
    #[inline(never)]
    fn accumulator(&self, number: u8, is_wide: bool) -> Result<Lanes, Fault> {
        let header = self.checked.layer().header;
        let lanes = self.slot(number.saturating_mul(header.accumulator_words), is_wide)?;
        Ok(if self.dim < header.parallel.into() { lanes } else { Lanes { stride: 0, ..lanes } })
    }

    fn view(&self, view: u8) -> Result<&View, Fault> {
        self.checked.layer().views.get(usize::from(view)).ok_or(Fault::OutOfBounds)
    }

    /// With their size.
    #[inline(never)]
    fn elements(&self, view: u8, are_written: bool) -> Result<(Lanes, u8), Fault> {
        let view = self.view(view)?;
        if !(if are_written { view.usage == Usage::Write } else { view.usage.reads() }) {
            return Err(Fault::Unsupported);
        }
        let next = self.checked.buffer(view).as_ptr().wrapping_offset(self.offset(view) as isize);
        Ok((Lanes { next, stride: view.strides[self.dim] as isize }, view.size))
    }

    #[inline(never)]
    fn offset(&self, view: &View) -> i64 {
        let dims =
            view.strides.iter().zip(&self.position).take(self.checked.layer().header.rank.into());
        dims.fold(view.base, |sum, (&stride, &at)| {
            sum.wrapping_add(i64::from(stride) * i64::from(at as i32))
        })
    }
}

// The caller of each of these vouches for `count` of each of the lanes.

#[inline(never)]
unsafe fn load(mut from: Lanes, mut to: Lanes, count: u32, size: u8, is_signed: bool) {
    macro_rules! load {
        ($element:ty => $lane:ty) => {
            // SAFETY: the caller's promise.
            repeat(count, || unsafe {
                to.put::<$lane>(from.advance::<$element>().read_unaligned().into())
            })
        };
    }
    match (size, is_signed) {
        (1, false) => load!(u8 => u32),
        (1, true) => load!(i8 => i32),
        (2, false) => load!(u16 => u32),
        (2, true) => load!(i16 => i32),
        (4, _) => load!(u32 => u32),
        _ => load!(u64 => u64),
    }
}

#[inline(never)]
unsafe fn store(mut from: Lanes, mut to: Lanes, count: u32, size: u8) {
    macro_rules! store {
        ($lane:ty => $element:ty) => {
            // SAFETY: the caller's promise.
            repeat(count, || unsafe {
                to.advance::<$element>().write_unaligned(from.take::<$lane>() as $element)
            })
        };
    }
    match size {
        1 => store!(u32 => u8),
        2 => store!(u32 => u16),
        4 => store!(u32 => u32),
        _ => store!(u64 => u64),
    }
}

unsafe fn copy(from: Lanes, to: Lanes, count: u32, is_wide: bool) {
    // SAFETY: the caller's promise.
    unsafe { store(from, to, count, if is_wide { 8 } else { 4 }) }
}

/// What goes with the terms of a selection, as [`Operation::Argument`] says.
struct Labels {
    /// The terms', and the chosen ones.
    lanes: [Lanes; 2],
    numbers: Ordered,
    follow: [u8; 2],
}

#[inline(never)]
unsafe fn select(
    choice: Choice,
    [mut terms, mut totals]: [Lanes; 2],
    count: u32,
    mut labels: Option<Labels>,
) {
    for _ in 0..count {
        // SAFETY: the caller's promise.
        unsafe {
            let (mut place, term) = (totals, terms.take_ordered(choice.numbers));
            let relation = Relation::between(totals.take_ordered(choice.numbers), term);
            if choice.second_wins & relation != 0 {
                place.put_as(term, choice.numbers == Ordered::I64);
            }
            if let Some(Labels { lanes: [labels, chosen], numbers, follow }) = &mut labels {
                let (mut place, label) = (*chosen, labels.take_ordered(*numbers));
                if follow[usize::from(label >= chosen.take_ordered(*numbers))] & relation != 0 {
                    place.put_as(label, *numbers == Ordered::I64);
                }
            }
        }
    }
}
