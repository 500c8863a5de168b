//! Each column's bias and rescale, in the form that the tiles load.

use core::mem::MaybeUninit;

use super::geometry::Geometry;
use super::memory::read;
use crate::kernels::machine::Halt;
use crate::kernels::pass::Pass;
use crate::kernels::simd::Simd;
use crate::kernels::strips::Strips;
use crate::kernels::tile::Tile;
use crate::layer::{Rescale, Section};

// Each vector of columns has these six vectors. The rounding takes two.
const BIAS: usize = 0;
const MULTIPLIER: usize = 1;
const ROUNDING: usize = 2;
/// Less 32.
const SHIFT: usize = 4;
/// In its first word.
const METHOD: usize = 5;
pub const WORDS_PER_COLUMN: usize = 6;

/// The quickest way to rescale a vector of columns. Each is right wherever those before it are.
pub mod method {
    /// Negative sums round as others do, or are clamped however they round.
    pub const UNSIGNED: u32 = 0;
    pub const SIGNED: u32 = 1;
    /// Some shift is under 32, or adding the zero point might wrap.
    pub const SINGLY: u32 = 2;
}

/// Runs the prologue on a panel's columns, and writes their vectors.
#[inline(never)]
pub fn prepare(
    pass: &Pass<'_>,
    geometry: &Geometry,
    strips: &mut Strips<'_>,
    panel: u32,
    to: &mut [MaybeUninit<i32>],
) -> Result<(), Halt> {
    let (finish, column_dim, mut position) =
        (pass.layer.header.contraction.finish, geometry.column_dim(), [0; _]);
    position[column_dim] = panel * geometry.panel_columns;
    let columns = geometry.panel_columns.min(geometry.columns - position[column_dim]) as usize;
    strips.run(
        Section::Prologue,
        &Tile { position, column_dim, columns, row_dims: 0..0, rows: 1 },
        None,
    )?;

    let [biases, multipliers, shifts] = [0, 1, 2].map(|number| strips.accumulator(number));
    let [low, high] = finish.bounds.map(|bits| bits as i32);
    let clamps_negatives = finish.clamps && (finish.zero_point..=high).contains(&low);
    let rescale = Rescale { is_unsigned: false, rounds_twice: finish.rounds_twice };
    let (width, wide_lane) = (geometry.width(), geometry.instructions(pass).traits().wide_lane);
    for first in (0..columns).step_by(width) {
        let (words, mut method) =
            (&mut to[first * WORDS_PER_COLUMN..][..width * WORDS_PER_COLUMN], method::UNSIGNED);
        for lane in 0..width {
            let column = (first + lane).min(columns - 1);
            let (multiplier, shift) = (multipliers.get(column) as i32, shifts.get(column) as u32);
            let rounding = Rescale::half(shift).wrapping_add(rescale.nudge(shift) as u64);
            words[BIAS * width + lane].write(biases.get(column) as i32);
            words[MULTIPLIER * width + lane].write(multiplier);
            words[ROUNDING * width + 2 * wide_lane(lane)].write(rounding as i32);
            words[ROUNDING * width + 2 * wide_lane(lane) + 1].write((rounding >> 32) as i32);
            words[SHIFT * width + lane].write(shift.wrapping_sub(32) as i32);
            if !(32..64).contains(&shift) || finish.zero_point.unsigned_abs() >= 1 << 29 {
                method = method::SINGLY;
            } else if rescale.rounds_twice && !(clamps_negatives && multiplier >= 0) {
                method = method.max(method::SIGNED);
            }
        }
        words[METHOD * width..].fill(MaybeUninit::new(method as i32));
    }
    Ok(())
}

/// What [`prepare`] wrote for one vector of columns. The caller of each method vouches for that.
#[derive(Clone, Copy)]
pub struct Channels(*const u8);

impl Channels {
    /// `column` is the first of the vector, counted from those at `first`.
    #[inline(always)]
    pub fn at(first: *const u8, column: usize) -> Self {
        Self(first.wrapping_add(column * WORDS_PER_COLUMN * 4))
    }

    #[inline(always)]
    pub unsafe fn bias<S: Simd>(self) -> S::Vector {
        // SAFETY: the caller's promise.
        unsafe { self.get::<S, _>(BIAS) }
    }

    #[inline(always)]
    pub unsafe fn method<S: Simd>(self) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { self.get::<S, _>(METHOD) }
    }

    #[inline(always)]
    pub unsafe fn rescale<S: Simd, const SIGNED: bool>(
        self,
        simd: S,
        sums: S::Vector,
    ) -> S::Vector {
        // SAFETY: the caller's promise.
        unsafe {
            simd.rescale::<SIGNED>(
                sums,
                self.get::<S, _>(MULTIPLIER),
                self.get::<S, _>(ROUNDING),
                self.get::<S, _>(SHIFT),
            )
        }
    }

    /// Rescales the sum of one of the vector's `width` lanes.
    #[inline]
    pub unsafe fn rescale_one(
        self,
        sum: i32,
        lane: usize,
        width: usize,
        rounds_twice: bool,
    ) -> i32 {
        // SAFETY: the caller's promise.
        let [multiplier, shift] = [MULTIPLIER, SHIFT]
            .map(|it| unsafe { read::<u32>(self.0.add((it * width + lane) * 4)) });
        let rescale = Rescale { is_unsigned: false, rounds_twice };
        rescale.apply(sum, multiplier as i32, shift.wrapping_add(32))
    }

    #[inline(always)]
    unsafe fn get<S: Simd, T: bytemuck::Pod>(self, vector: usize) -> T {
        // SAFETY: the caller's promise.
        unsafe { read(self.0.add(vector * size_of::<S::Vector>())) }
    }
}
