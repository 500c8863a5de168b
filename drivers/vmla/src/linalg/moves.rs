//! Fills, and copies in any layout, transposes included.

#![allow(unsafe_code)]

use super::walk::{Axes, Axis, Walker, positions};
use super::{Pace, Paused, Space};

/// The most elements in one task.
const PIECE: usize = 1024;
/// A transpose writes this many rows side by side, so that it uses more of each line that it reads.
const BAND: usize = 8;

/// Calls a function that is generic over the type of an element, given the element's size.
macro_rules! with_element_type {
    ($size:expr, $function:ident($($argument:expr),*)) => {
        match $size {
            1 => $function::<u8>($($argument),*),
            2 => $function::<u16>($($argument),*),
            4 => $function::<u32>($($argument),*),
            8 => $function::<u64>($($argument),*),
            _ => {}
        }
    };
}

impl Space<'_> {
    /// Writes the low bytes of `bits` to every element of `target`.
    pub fn fill(&self, target: usize, bits: u64, pace: &mut Pace<'_>) -> Result<(), Paused> {
        let operand = &self.operands()[target];
        assert!(operand.is_written());
        let axes = self.axes(&self.serial_then_parallel(), [target]);
        self.in_runs([target], axes, 1, pace, |[to], [stride], count| {
            // SAFETY: each element of the run belongs to a written operand with elements this size.
            unsafe { with_element_type!(operand.size(), fill_run(to, stride, count, bits)) }
        })
    }

    /// Copies each element of `source` to `target`.
    pub fn copy(&self, source: usize, target: usize, pace: &mut Pace<'_>) -> Result<(), Paused> {
        let size = self.operands()[source].size();
        assert!(self.operands()[target].is_written() && self.operands()[target].size() == size);
        let mut axes = self.axes(&self.serial_then_parallel(), [source, target]);
        let is_band = |axis: &&mut Axis<2>| {
            axis.strides[0] == size as isize && axis.size.is_multiple_of(BAND)
        };
        if !cfg!(bare)
            && self.serial_dims().is_empty()
            && let Some((_, others)) = axes.split_last_mut()
            && let Some(rows) = others.iter_mut().find(is_band)
        {
            let row_stride = rows.strides[1];
            *rows = rows.in_steps_of(BAND);
            return self.in_runs([source, target], axes, BAND, pace, |ends, strides, count| {
                // SAFETY: as below, for each of the band's rows.
                unsafe { with_element_type!(size, copy_band(ends, strides, row_stride, count)) }
            });
        }
        self.in_runs([source, target], axes, 1, pace, |ends, strides, count| {
            // SAFETY: as in `fill`, and the source's elements may be read.
            unsafe { with_element_type!(size, copy_run(ends, strides, count)) }
        })
    }

    /// Gives `run` the first elements, the strides and the length of each piece of each row of
    /// `axes`. It is paid for as `weight` rows.
    #[inline(always)]
    fn in_runs<const N: usize>(
        &self,
        operands: [usize; N],
        mut axes: Axes<N>,
        weight: usize,
        pace: &mut Pace<'_>,
        run: impl Fn([*mut u8; N], [isize; N], usize),
    ) -> Result<(), Paused> {
        let row = axes.pop().unwrap_or(Axis::SINGLE);
        axes.extend([row.in_steps_of(PIECE)]);
        let firsts = operands.map(|operand| self.operands()[operand].first());
        let tasks = pace.phase(positions(&axes));
        let mut pieces = Walker::new(&axes, tasks.start);
        for _ in tasks {
            let count = PIECE.min(row.size - pieces.inner_position() * PIECE);
            let offsets = pieces.advance();
            run(
                core::array::from_fn(|it| firsts[it].wrapping_offset(offsets[it])),
                row.strides,
                count,
            );
            pace.finish_task(count * weight)?;
        }
        Ok(())
    }
}

#[inline(always)]
unsafe fn fill_run<T: bytemuck::Pod>(to: *mut u8, stride: isize, count: usize, bits: u64) {
    let value: T = bytemuck::pod_read_unaligned(&bits.to_le_bytes()[..size_of::<T>()]);
    // SAFETY: the caller vouches for `count` elements, `stride` bytes apart.
    unsafe {
        if stride != size_of::<T>() as isize {
            (0..count as isize)
                .for_each(|i| to.offset(i * stride).cast::<T>().write_unaligned(value));
        } else if bits == 0 {
            to.write_bytes(0, count * size_of::<T>());
        } else {
            (0..count).for_each(|i| to.cast::<T>().add(i).write_unaligned(value));
        }
    }
}

#[inline(always)]
unsafe fn copy_run<T>([from, to]: [*mut u8; 2], strides: [isize; 2], count: usize) {
    // SAFETY: the caller vouches for `count` elements at each end, `strides` bytes apart.
    unsafe {
        if strides == [size_of::<T>() as isize; 2] {
            return to.copy_from(from, count * size_of::<T>());
        }
        for i in 0..count as isize {
            let value = from.offset(i * strides[0]).cast::<T>().read_unaligned();
            to.offset(i * strides[1]).cast::<T>().write_unaligned(value);
        }
    }
}

#[inline(always)]
unsafe fn copy_band<T>(
    [from, to]: [*mut u8; 2],
    strides: [isize; 2],
    row_stride: isize,
    count: usize,
) {
    for i in 0..count as isize {
        // SAFETY: the caller vouches for `count` elements in each of `BAND` rows, which are next to
        // each other in the source.
        unsafe {
            let values = from.offset(i * strides[0]).cast::<[T; BAND]>().read_unaligned();
            for (value, row) in values.into_iter().zip(0..) {
                to.offset(i * strides[1] + row * row_stride).cast::<T>().write_unaligned(value);
            }
        }
    }
}
