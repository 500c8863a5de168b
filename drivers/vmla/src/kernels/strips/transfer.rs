//! Moves a tile's elements between memory and lanes.
//!
//! A tile lies inside its pass, and each function checks the view's usage and the sizes of its
//! elements and lanes before it starts. Their `unsafe` blocks rest on those two facts.

#![allow(unsafe_code)]

use core::ops::Range;

use bytemuck::Pod;
use yuree_core::Fault;
use yuree_core::memory::Span;
use yuree_core::vm::isa::Op;

use super::lanes::{CHUNK, HALF, Lanes};
use crate::kernels::machine::Halt;
use crate::kernels::pass::Pass;
use crate::kernels::simd::array_of;
use crate::kernels::tile::Tile;
use crate::layer::{Step, Usage, View};

/// Calls `$function` with the element type and the lane type of a load.
macro_rules! with_load_types {
    ($size:expr, $is_signed:expr, $($function:ident).+($($argument:expr),*)) => {
        match ($size, $is_signed) {
            (1, false) => $($function).+::<u8, u32>($($argument),*),
            (1, true) => $($function).+::<i8, i32>($($argument),*),
            (2, false) => $($function).+::<u16, u32>($($argument),*),
            (2, true) => $($function).+::<i16, i32>($($argument),*),
            (4, _) => $($function).+::<u32, u32>($($argument),*),
            _ => $($function).+::<u64, u64>($($argument),*),
        }
    };
}

/// A tile's elements of one view.
#[derive(Clone, Copy)]
pub struct Block<'b, 'p> {
    pub pass: &'p Pass<'p>,
    pub view: &'p View,
    pub tile: &'b Tile,
    /// Whether the first stands for all, in one chunk.
    pub is_uniform: bool,
}

/// Elements at even strides, for successive lanes.
struct Row {
    offset: i64,
    stride: i64,
    lanes: Range<usize>,
}

impl<'p> Block<'_, 'p> {
    /// The elements themselves as the lanes of `step`, if they are dense, as wide as its lanes and
    /// in whole chunks. The caller must heed the view's usage.
    #[inline(always)]
    pub fn in_place(&self, step: Step) -> Option<Lanes<'p>> {
        let Self { pass, view, tile, is_uniform } = *self;
        let size = if step.is_wide() { 8 } else { 4 };
        let is_usable = matches!(view.usage, Usage::Read | Usage::ReadFirst | Usage::Write);
        let are_dense = view.size == size && view.is_dense(tile.column_dim);
        (is_usable && are_dense && !is_uniform && tile.lanes().is_multiple_of(CHUNK))
            .then_some(())?;
        if tile.rows > 1 {
            let mut runs = tile.runs(pass, &view.strides);
            let row = (tile.columns * usize::from(size)) as i64;
            let mut next = 0;
            (runs.stride as i64 == row).then_some(())?;
            runs.all(|(offset, rows)| {
                core::mem::replace(&mut next, offset + rows as i64 * row) == offset
            })
            .then_some(())?;
        }
        // SAFETY: see the top of the file. The lanes are whole chunks, so none is read past the end.
        Some(unsafe { Lanes::over(pass.address(view, &tile.position), tile.lanes(), size.into()) })
    }

    #[inline(never)]
    pub fn load(&self, lanes: Lanes<'_>, is_signed: bool) {
        assert!(self.view.usage.reads());
        with_load_types!(self.view.size, is_signed, self.load_as(lanes));
    }

    #[inline(never)]
    pub fn store(&self, lanes: Lanes<'_>) {
        assert!(self.view.usage == Usage::Write);
        match self.view.size {
            1 => self.store_as(lanes, |word: u32| word as u8),
            2 => self.store_as(lanes, |word: u32| word as u16),
            4 => self.store_as(lanes, |word: u32| word),
            _ => self.store_as(lanes, |wide: u64| wide),
        }
    }

    /// Puts the offsets themselves into lanes.
    #[inline(never)]
    pub fn count(&self, lanes: Lanes<'_>) {
        if lanes.is_wide() {
            self.count_as(lanes, |it| it)
        } else {
            self.count_as(lanes, |it| it as i32)
        }
    }

    #[inline(always)]
    fn load_as<T: Pod, L: Pod + From<T>>(&self, lanes: Lanes<'_>) {
        let (start, lanes) = (self.start::<T>(), lanes.typed::<L>(self.tile.lanes()));
        self.each_row(#[inline(always)] move |Row { offset, stride, lanes: Range { start: mut lane, end } }| {
            let mut from = start.wrapping_byte_offset(offset as isize);
            // SAFETY: see the top of the file.
            unsafe {
                macro_rules! in_groups {
                    ($($count:ident)*) => {$(
                        while $count > 1 && stride == size_of::<T>() as i64 && lane + $count <= end {
                            let elements = from.cast::<[T; $count]>().read_unaligned();
                            lanes.set_chunk::<$count>(lane, array_of(|it| elements[it].into()));
                            (from, lane) = (from.add($count), lane + $count);
                        }
                        while $count > 1 && stride == 0 && lane + $count <= end {
                            lanes.set_chunk(lane, [from.read_unaligned().into(); $count]);
                            lane += $count;
                        }
                    )*};
                }
                in_groups!(CHUNK HALF);
                for lane in lane..end {
                    lanes.set(lane, from.read_unaligned().into());
                    from = from.wrapping_byte_offset(stride as isize);
                }
            }
        });
    }

    #[inline(always)]
    fn store_as<L: Pod, T: Pod>(&self, lanes: Lanes<'_>, narrow: impl Fn(L) -> T) {
        let (start, lanes) = (self.start::<T>(), lanes.typed::<L>(self.tile.lanes()));
        self.each_row(#[inline(always)] move |Row { offset, stride, lanes: Range { start: mut lane, end } }| {
            let mut to = start.wrapping_byte_offset(offset as isize);
            // SAFETY: see the top of the file.
            unsafe {
                macro_rules! in_groups {
                    ($($count:ident)*) => {$(
                        while $count > 1 && stride == size_of::<T>() as i64 && lane + $count <= end {
                            let values: [L; $count] = lanes.chunk(lane);
                            to.cast::<[T; $count]>().write_unaligned(array_of(|it| narrow(values[it])));
                            (to, lane) = (to.add($count), lane + $count);
                        }
                    )*};
                }
                in_groups!(CHUNK HALF);
                for lane in lane..end {
                    to.write_unaligned(narrow(lanes.get(lane)));
                    to = to.wrapping_byte_offset(stride as isize);
                }
            }
        });
    }

    #[inline(always)]
    fn count_as<L: Pod>(&self, lanes: Lanes<'_>, narrow: impl Fn(i64) -> L) {
        let lanes = lanes.typed::<L>(self.tile.lanes());
        self.each_row(
            #[inline(always)]
            move |row| {
                let mut value = row.offset;
                for lane in row.lanes {
                    // SAFETY: see the top of the file.
                    unsafe { lanes.set(lane, narrow(value)) };
                    value = value.wrapping_add(row.stride);
                }
            },
        );
    }

    #[inline(always)]
    fn start<T>(&self) -> *mut T {
        assert!(usize::from(self.view.size) == size_of::<T>());
        self.pass.checked.buffer(self.view).as_ptr().cast()
    }

    /// Rows that carry on from one another come as one.
    #[inline(always)]
    fn each_row(&self, visit: impl Fn(Row)) {
        let Self { pass, view, tile, is_uniform } = *self;
        let first = pass.offset(view, &tile.position);
        let (stride, columns) = match is_uniform {
            true => (0, CHUNK),
            false => (view.strides[tile.column_dim].into(), tile.columns),
        };
        pass.instructions.vectorise(
            #[inline(always)]
            move || {
                let (mut runs, mut lane) = (tile.runs(pass, &view.strides), 0);
                let down = runs.stride as i64;
                let (stride, is_joined) = match columns {
                    1 if !is_uniform => (down, true),
                    _ => (stride, down == stride * columns as i64),
                };
                while let Some((offset, rows)) =
                    if is_uniform { (lane == 0).then_some((0, 1)) } else { runs.next() }
                {
                    let (rows, length) =
                        if is_joined { (1, rows * columns) } else { (rows, columns) };
                    let mut offset = first.wrapping_add(offset);
                    for _ in 0..rows {
                        visit(Row { offset, stride, lanes: lane..lane + length });
                        (offset, lane) = (offset.wrapping_add(down), lane + length);
                    }
                }
            },
        );
    }
}

pub fn gather(
    pass: &Pass<'_>,
    view: &View,
    is_signed: bool,
    lanes: [Lanes<'_>; 2],
    count: usize,
) -> Result<(), Fault> {
    with_load_types!(
        view.size,
        is_signed,
        gather_as(pass.checked.buffer(view), view.base, lanes, count)
    )
}

fn gather_as<T: Pod, L: Pod + From<T>>(
    source: Span<'_>,
    base: i64,
    [indices, lanes]: [Lanes<'_>; 2],
    count: usize,
) -> Result<(), Fault> {
    let (indices, lanes) = (indices.typed::<u64>(count), lanes.typed::<L>(count));
    let (start, length) = (source.as_ptr().cast::<T>(), (source.len() / size_of::<T>()) as u64);
    for lane in 0..count {
        // SAFETY: this lane was checked, and so is its element.
        unsafe {
            let index = indices.get(lane).wrapping_add_signed(base);
            let index = Some(index).filter(|&it| it < length).ok_or(Fault::OutOfBounds)?;
            lanes.set(lane, start.add(index as usize).read_unaligned().into());
        }
    }
    Ok(())
}

/// Stores each of `values` at its index in turn, combined by `op` with the word that is there.
#[inline(never)]
pub fn scatter(
    pass: &Pass<'_>,
    view: &View,
    [indices, values]: [Lanes<'_>; 2],
    count: usize,
    op: Option<Op>,
) -> Result<(), Fault> {
    let target = pass.checked.buffer(view);
    (0..count).try_for_each(|lane| {
        let index = indices.get(lane).wrapping_add(view.base) as u64;
        let bits = values.get(lane) as u64;
        match (view.size, op) {
            (1, _) => target.set(index, bits as u8),
            (2, _) => target.set(index, bits as u16),
            (4, None) => target.set(index, bits as u32),
            (4, Some(Op::AddF32)) => {
                target.set(index, target.get::<f32>(index)? + f32::from_bits(bits as u32))
            }
            (4, Some(op)) => {
                target.set(index, op.evaluate([target.get::<u32>(index)?.into(), bits, 0])? as u32)
            }
            _ => target.set(index, bits),
        }
    })
}

/// Refuses the layer if an element of `view` at one of `indices` is near another view's.
#[inline(never)]
pub fn rehearse(
    pass: &Pass<'_>,
    view: &View,
    indices: Lanes<'_>,
    count: usize,
) -> Result<(), Halt> {
    let is_clear = |least: i64, greatest: i64| {
        let count = greatest.abs_diff(least).saturating_add(1);
        let elements = pass.checked.buffer(view).elements(view.size.into(), least as u64, count);
        elements.is_ok_and(|it| {
            pass.checked.is_clear(view, it.as_ptr().addr()..it.as_ptr().addr() + it.len())
        })
    };
    let indices = || (0..count).map(|lane| indices.get(lane));
    let (least, greatest) =
        indices().fold((i64::MAX, i64::MIN), |(low, high), it| (low.min(it), high.max(it)));
    (is_clear(least, greatest) || indices().all(|it| is_clear(it, it)))
        .then_some(())
        .ok_or(Halt::Refused)
}
