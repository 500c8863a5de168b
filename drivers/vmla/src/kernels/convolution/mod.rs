//! Runs a [`Convolution`] in place, with next to no memory.
//!
//! This file walks over pixels and filters. Only the innermost [`Tiles`] are written for each
//! instruction set.

#![allow(unsafe_code)]

#[cfg(all(dsp, not(helium)))]
mod dsp;
#[cfg(helium)]
mod helium;
#[cfg(not(dsp))]
mod portable;
mod tiles;

use core::mem::MaybeUninit;
use core::task::Poll;

use yuree_core::Fuel;

pub use tiles::{Block, PIXELS, Tiles};

use super::tasks::OPERATIONS_PER_UNIT;
use crate::layer::{Convolution, Filter, Scale, Scaling};

/// The tiles of this build's target.
pub type Native = cfg_select! {
    helium => helium::Helium,
    dsp => dsp::Dsp,
    _ => portable::Portable,
};

/// The most sums of a task.
const SUMS: usize = 64;
/// A task has at most this many multiply-adds, unless it is a single group of filters.
const TASK_WORK: usize = 1 << 14;
/// What finishing an output and starting a task cost, as multiply-adds.
const OUTPUT_WORK: usize = 16;
const TASK_OVERHEAD: usize = 128;

/// The memory of a convolution, each part with as many bytes as that says.
#[derive(Clone, Copy)]
pub struct Operands {
    pub weights: *const u8,
    pub scales: *const u8,
    pub input: *const u8,
    pub output: *mut u8,
    /// Aligned for words, and apart from the others.
    pub scratch: *mut u8,
}

/// Runs as far as the fuel allows. `done` is zero at first, and is kept with the scratch while the
/// convolution is paused.
///
/// # Safety
/// `convolution` must be valid and the operands its own, with an [overrun](Convolution::OVERRUN)
/// that can be read after the input and after the weights.
pub unsafe fn run<T: Tiles>(
    convolution: &Convolution,
    operands: &Operands,
    fuel: &Fuel,
    done: &mut u64,
) -> Poll<()> {
    let walk = Walk { convolution, operands, terms: convolution.padded_terms() as usize };
    // SAFETY: the caller's promise.
    unsafe {
        match convolution.filter {
            Filter::Full => walk.run::<T, PIXELS>(fuel, done),
            _ => walk.run::<T, 1>(fuel, done),
        }
    }
}

/// A window is known by its corner: the offsets of its first tap along both axes.
struct Walk<'w> {
    convolution: &'w Convolution,
    operands: &'w Operands,
    terms: usize,
}

/// The caller of each method vouches for the convolution and its operands.
impl Walk<'_> {
    /// A task is some filters, for a tile of `P` pixels.
    #[inline(always)]
    unsafe fn run<T: Tiles, const P: usize>(&self, fuel: &Fuel, done: &mut u64) -> Poll<()> {
        let Self { convolution, operands, terms } = *self;
        let Convolution { axes: [rows, columns], filters, .. } = convolution;
        let (is_depthwise, filters) =
            (P == 1 && convolution.filter == Filter::Depthwise, *filters as usize);
        let group = if P == 1 { Filter::Dense.group() } else { Filter::Full.group() } as usize;
        let task_groups =
            ((TASK_WORK / terms).min(SUMS) / P / group).clamp(1, filters.div_ceil(group));
        let (task_filters, group_bytes) = (task_groups * group, convolution.group_bytes() as usize);
        let price = ((task_filters * P * (terms + OUTPUT_WORK) + TASK_OVERHEAD)
            / OPERATIONS_PER_UNIT as usize) as i32;
        let is_short = convolution.scaling == Scaling::Short
            && convolution.bounds == [i8::MIN.into(), i8::MAX.into()];
        let distance = operands.output.addr().wrapping_sub(operands.input.addr()) as isize;
        let (last_pixel, is_backwards) =
            (convolution.pixels() - 1, distance > convolution.overlap_limits()[0] as isize);
        let last_tile = last_pixel / P as u32;
        // The windows with these corners and all before them end inside the input.
        let last_inner = [
            rows.length as i32 - 1 - rows.span() as i32,
            columns.length as i32 - (columns.span() + convolution.run) as i32,
        ];

        let mut sums = [MaybeUninit::<i32>::uninit(); SUMS];
        let sums = sums.as_mut_ptr().cast::<i32>();
        let mut block = Block {
            sums,
            scales: operands.scales.cast(),
            scale_step: if convolution.shares_scale { 0 } else { size_of::<Scale>() },
            filters: 0,
            zero_point: convolution.zero_point,
            targets: [operands.output; PIXELS],
            pixels: P,
            first: *done as u32 as usize,
        };
        // Counting in a word is quicker. A budget that does not fit one is drawn on again.
        let budget = || fuel.left().min(i32::MAX as u64) as i32;
        let (mut credit, mut has_inner_taps) = (budget(), false);
        // SAFETY: each pixel, window and group of filters is one of the convolution's.
        unsafe {
            if is_depthwise {
                self.padding_run().write_bytes(convolution.padding as u8, filters);
            }
            for tile in (*done >> 32) as u32..last_tile + 1 {
                let first_pixel = if is_backwards { last_tile - tile } else { tile } * P as u32;
                let mut input = operands.input;
                for pixel in 0..P {
                    // The last tile is filled up with its last pixel.
                    let number = if P == 1 {
                        first_pixel
                    } else {
                        last_pixel.min(first_pixel + pixel as u32)
                    };
                    let (row, column) = (number / columns.pixels, number % columns.pixels);
                    block.targets[pixel] = operands
                        .output
                        .add((row * rows.output_stride + column * columns.output_stride) as usize);
                    let [top, left] = [
                        (row * rows.stride) as i32 - rows.before as i32,
                        (column * columns.stride) as i32 - columns.before as i32,
                    ];
                    input = operands.input.wrapping_offset((top + left) as isize);
                    let is_inner =
                        (top | left | (last_inner[0] - top) | (last_inner[1] - left)) >= 0;
                    if P > 1 && block.first == 0 {
                        let to = operands.scratch.add(T::stage_offset(pixel, terms));
                        match is_inner && columns.taps == 1 {
                            true => self.stage_rows::<T>(to, input),
                            false => self.stage::<T>(to, [top, left]),
                        }
                    } else if is_depthwise
                        && !(core::mem::replace(&mut has_inner_taps, is_inner) && is_inner)
                    {
                        self.find_taps([top, left], input);
                    }
                }
                while block.first < filters {
                    block.filters = task_filters.min(filters - block.first);
                    let (weights, groups) = (
                        operands.weights.add(block.first / group * group_bytes),
                        block.filters.div_ceil(group),
                    );
                    if P > 1 {
                        T::full(sums, weights, groups, terms, operands.scratch);
                    } else if is_depthwise {
                        let taps = core::slice::from_raw_parts(operands.scratch.cast(), terms);
                        T::depthwise(sums, weights, groups, taps, input.wrapping_add(block.first));
                    } else {
                        T::dense(sums, weights, groups, terms, input);
                    }
                    if is_short {
                        T::finish_short(&block)
                    } else {
                        self.finish(&block)
                    }
                    (block.first, credit) = (block.first + task_filters, credit - price);
                    if credit <= 0 {
                        if !fuel.spend(budget().abs_diff(credit).into()) {
                            *done = u64::from(tile) << 32 | block.first as u64;
                            return Poll::Pending;
                        }
                        credit = budget();
                    }
                }
                block.first = 0;
            }
        }
        fuel.spend(budget().abs_diff(credit).into());
        Poll::Ready(())
    }

    /// Gathers a window that is one run in each row, all inside the input.
    #[inline(always)]
    unsafe fn stage_rows<T: Tiles>(&self, mut to: *mut u8, mut from: *const u8) {
        let Convolution { axes: [rows, _], run, .. } = self.convolution;
        for _ in 0..rows.taps {
            // SAFETY: the caller vouches for the runs.
            to = unsafe { T::stage(to, from, 1, *run as usize) };
            from = from.wrapping_add(rows.dilation as usize);
        }
    }

    /// Gathers any window.
    #[inline(never)]
    unsafe fn stage<T: Tiles>(&self, mut to: *mut u8, [top, left]: [i32; 2]) {
        let Convolution { axes: [rows, columns], run, padding, .. } = self.convolution;
        let (run, padding) = (*run as i32, [*padding as u8; 4]);
        let mut put = |from: *const u8, step: usize, count: i32| {
            if count != 0 {
                // SAFETY: these are terms of the window, whose bytes are in the input or are padding.
                to = unsafe { T::stage(to, from, step, count as usize) };
            }
        };
        let mut down = top;
        for _ in 0..rows.taps {
            let mut across = left;
            let length = if (down as u32) < rows.length { columns.length as i32 } else { 0 };
            for _ in 0..columns.taps {
                let start = (-across).max(0).min(run);
                let end = (length - across).max(start).min(run);
                put(padding.as_ptr(), 0, start);
                put(
                    self.operands.input.wrapping_offset((down + across + start) as isize),
                    1,
                    end - start,
                );
                put(padding.as_ptr(), 0, run - end);
                across += columns.dilation as i32;
            }
            down += rows.dilation as i32;
        }
    }

    /// Writes the offset from `first` of each tap's run. One that leaves the input is padding.
    #[inline(never)]
    unsafe fn find_taps(&self, [top, left]: [i32; 2], first: *const u8) {
        let Convolution { axes: [rows, columns], run, .. } = self.convolution;
        let outside = self.padding_run().addr().wrapping_sub(first.addr()) as i32;
        let mut tap = self.operands.scratch.cast::<i32>();
        // SAFETY: the scratch starts with a word for each padded term.
        unsafe {
            let mut down = 0;
            for _ in 0..rows.taps {
                let length = if ((top + down) as u32) < rows.length { columns.length } else { 0 };
                let (starts, mut across) = ((length + 1).saturating_sub(*run), 0);
                for _ in 0..columns.taps {
                    tap.write(if ((left + across) as u32) < starts {
                        down + across
                    } else {
                        outside
                    });
                    (tap, across) = (tap.add(1), across + columns.dilation as i32);
                }
                down += rows.dilation as i32;
            }
            // The tap that fills up a pair has zero weights, so any bytes will do.
            if self.convolution.taps() % 2 == 1 {
                tap.write(tap.sub(1).read());
            }
        }
    }

    fn padding_run(&self) -> *mut u8 {
        self.operands.scratch.wrapping_add(4 * self.terms)
    }

    /// Stores the block's sums, whatever their scaling.
    #[inline(never)]
    unsafe fn finish(&self, block: &Block) {
        let Convolution { scaling, zero_point, bounds: [low, high], has_words, .. } =
            *self.convolution;
        for (index, filter) in (block.first..block.first + block.filters).enumerate() {
            for (pixel, target) in block.targets.iter().enumerate().take(block.pixels) {
                // SAFETY: the block's filters and pixels are the convolution's.
                unsafe {
                    let mut result = block.sums.add(index * block.pixels + pixel).read();
                    if scaling != Scaling::None {
                        let scale = block.scales.byte_add(filter * block.scale_step).read();
                        result = match scaling {
                            Scaling::Short => scale.apply_short(result, zero_point),
                            _ => scale.apply(result, scaling == Scaling::RoundsTwice, zero_point),
                        };
                        result = result.max(low).min(high);
                    }
                    match has_words {
                        true => target.cast::<i32>().add(filter).write_unaligned(result),
                        false => target.add(filter).write(result as u8),
                    }
                }
            }
        }
    }
}
