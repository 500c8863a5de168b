//! What a panel's sums start from, and what is done to them after their terms.

use core::mem::MaybeUninit;

use super::block::{Block, COLUMNS, Sums};
use crate::kernels::convolution::{self, Native, Tiles};
use crate::kernels::machine::Halt;
use crate::kernels::pass::Pass;
use crate::kernels::simd::clamp_f32;
use crate::kernels::strips::Strips;
use crate::kernels::tile::Tile;
use crate::layer::{Factor, Finish, NO_VIEW, Numbers, Rescale, Scale, Section};

pub struct Channels {
    pub starts: [u32; COLUMNS],
    scales: [Scale; COLUMNS],
    /// Whole, since a [`Scale`] holds only some.
    shifts: [u32; COLUMNS],
    /// A bit for each column that [`Scale::apply_short`] is right for.
    short: u16,
    /// The most that the terms add to a sum, either way.
    reach: u64,
}

impl Channels {
    pub fn new(pass: &Pass<'_>) -> Self {
        let contraction = &pass.layer.header.contraction;
        let most = |it: Factor| {
            u32::from(it.zero_point.unsigned_abs()) + if it.is_signed { 128 } else { 255 }
        };
        Self {
            starts: [contraction.start; _],
            scales: [Scale { multiplier: 0, excess: 0 }; _],
            shifts: [0; _],
            short: 0,
            reach: u64::from(pass.most_terms())
                * u64::from(most(contraction.left) * most(contraction.right)),
        }
    }

    /// Runs the prologue on the block's columns, if they are rescaled.
    #[inline(never)]
    pub fn prepare(&mut self, block: &Block<'_>, strips: &mut Strips<'_>) -> Result<(), Halt> {
        let finish = &block.contraction().finish;
        if !finish.rescales {
            return Ok(());
        }
        strips.run(Section::Prologue, &Tile { row_dims: 0..0, rows: 1, ..block.tile }, None)?;
        let (biases, multipliers, shifts) =
            (strips.accumulator(0), strips.accumulator(1), strips.accumulator(2));
        let may_be_short = finish.rounds_twice && i8::try_from(finish.zero_point).is_ok();
        self.short = 0;
        for column in 0..block.tile.columns {
            let (bias, multiplier) = (biases.get(column) as i32, multipliers.get(column) as i32);
            let shift = shifts.get(column) as u32;
            let excess = shift.wrapping_sub(32);
            let is_short = may_be_short
                && excess <= Scale::MOST_SHORT_EXCESS as u32
                && multiplier >= 0
                && self.reach + u64::from(bias.unsigned_abs()) <= Scale::MOST_SHORT_SUM as u64;
            self.short |= u16::from(is_short) << column;
            self.scales[column] = Scale { multiplier, excess: excess as i8 };
            (self.starts[column], self.shifts[column]) = (bias as u32, shift);
        }
        Ok(())
    }

    /// Stores the results in the target, or without one leaves them in `sums`.
    #[inline(never)]
    pub fn finish(&self, block: &Block<'_>, sums: &mut Sums) {
        let (finish, columns) = (&block.contraction().finish, block.tile.columns);
        let (sums, table) = (&mut sums[..block.tile.lanes()], &mut [MaybeUninit::uninit(); _]);
        if !finish.rescales {
            add_and_clamp(block, sums);
        }
        let (first, size) = match finish.target {
            NO_VIEW => (core::ptr::null_mut(), 0),
            view => (block.columns(view).0, block.view(view).size),
        };
        let rows = block.rows(finish.target, table);
        let saturates = size == 1 && finish.bounds == [i8::MIN as u32, i8::MAX as u32];
        let mut rest = (1u32 << columns) - 1;
        if saturates && self.short != 0 {
            self.store_short(finish, first, rows, sums, columns);
            rest &= !u32::from(self.short);
        }
        for column in (0..columns).filter(|column| rest >> column & 1 != 0) {
            if finish.rescales {
                self.rescale(finish, column, &mut sums[column..], columns);
            }
            for (&row, &result) in rows.iter().zip(sums[column..].iter().step_by(columns)) {
                // SAFETY: the row and the column are the block's, and the target is dense.
                unsafe {
                    let to = first.offset(row as isize);
                    match size {
                        1 => to.add(column).write(result as u8),
                        _ => to.cast::<u32>().add(column).write_unaligned(result),
                    }
                }
            }
        }
    }

    /// What this stores for the columns that are not short is of no use.
    #[inline(always)]
    fn store_short(
        &self,
        finish: &Finish,
        first: *mut u8,
        rows: &[i32],
        sums: &[u32],
        columns: usize,
    ) {
        let mut block = convolution::Block {
            sums: sums.as_ptr().cast(),
            scales: self.scales.as_ptr(),
            scale_step: size_of::<Scale>(),
            filters: columns,
            zero_point: finish.zero_point,
            targets: [first; _],
            pixels: 1,
            first: 0,
        };
        for (&row, sums) in rows.iter().zip(sums.chunks_exact(columns)) {
            (block.sums, block.targets[0]) =
                (sums.as_ptr().cast(), first.wrapping_offset(row as isize));
            // SAFETY: the target has a byte for each of the row's sums.
            unsafe { Native::finish_short(&block) };
        }
    }

    #[inline(never)]
    fn rescale(&self, finish: &Finish, column: usize, sums: &mut [u32], step: usize) {
        let (scale, shift, zero_point) =
            (self.scales[column], self.shifts[column], finish.zero_point);
        let [low, high] =
            if finish.clamps { bytemuck::cast(finish.bounds) } else { [i32::MIN, i32::MAX] };
        let rescale = Rescale { is_unsigned: false, rounds_twice: finish.rounds_twice };
        let (is_short, mut index) = (self.short >> column & 1 != 0, 0);
        while let Some(sum) = sums.get_mut(index) {
            let result = match is_short {
                true => scale.apply_short(*sum as i32, zero_point),
                false => {
                    rescale.apply(*sum as i32, scale.multiplier, shift).wrapping_add(zero_point)
                }
            };
            (*sum, index) = (result.max(low).min(high) as u32, index + step);
        }
    }
}

#[inline(never)]
fn add_and_clamp(block: &Block<'_>, sums: &mut [u32]) {
    let (finish, table) = (&block.contraction().finish, &mut [MaybeUninit::uninit(); _]);
    let has_floats = cfg!(feature = "f32") && block.contraction().numbers == Numbers::Floats;
    for &view in finish.addends.iter().filter(|&&it| it != NO_VIEW) {
        let (first, step) = block.columns(view);
        for (&row, sums) in
            block.rows(view, table).iter().zip(sums.chunks_exact_mut(block.tile.columns))
        {
            let mut from = first.wrapping_offset(row as isize);
            for sum in sums {
                // SAFETY: the row and the column are the block's.
                let addend = unsafe { from.cast::<u32>().read_unaligned() };
                *sum = match has_floats {
                    true => (f32::from_bits(*sum) + f32::from_bits(addend)).to_bits(),
                    false => sum.wrapping_add(addend),
                };
                from = from.wrapping_offset(step);
            }
        }
    }
    if has_floats && finish.clamps {
        let [low, high]: [f32; 2] = bytemuck::cast(finish.bounds);
        for sum in bytemuck::cast_slice_mut::<_, f32>(sums) {
            *sum = clamp_f32(*sum, low, high);
        }
    }
}
