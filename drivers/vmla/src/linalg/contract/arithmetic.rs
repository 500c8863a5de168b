//! The two kinds of number that are contracted, behind one interface.
//!
//! Kernels multiply 32-bit words. A word holds one float, or two bytes widened to 16 bits each.

use super::read;
use crate::linalg::simd::Simd;

/// How a byte becomes the number that is multiplied.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Factor {
    pub is_signed: bool,
    /// Subtracted from the byte.
    pub zero_point: i32,
}

impl Factor {
    pub const SIGNED: Self = Self { is_signed: true, zero_point: 0 };

    /// Whether every value fits half a word, with room for the sum of two products.
    pub(super) fn fits_pairs(&self) -> bool {
        self.zero_point.unsigned_abs() <= 1 << 14
    }

    /// What to keep of a byte that was extended with its sign.
    #[inline(always)]
    fn mask(self) -> u32 {
        if self.is_signed { u32::MAX } else { 0xFF }
    }
}

/// The unsafe methods read as many dense elements as they say, which the caller vouches for.
pub trait Arithmetic: Copy {
    /// The size of a factor in memory.
    const SIZE: isize;
    /// How many factors a word holds.
    const GROUP: usize;
    /// The sum of nothing: adding it changes no value, not even the sign of a zero.
    const EMPTY_SUM: u32;

    /// One factor, as a whole word.
    unsafe fn read_one(factor: Factor, from: *const u8) -> u32;
    /// `WIDTH` factors, one to a word; the second half of a pair is zero.
    unsafe fn read_lanes<S: Simd>(simd: S, factor: Factor, from: *const u8) -> S::Vector;
    /// `WIDTH * GROUP` factors, `GROUP` to a word.
    unsafe fn read_groups<S: Simd>(simd: S, factor: Factor, from: *const u8) -> S::Vector;

    /// A word of the factors that `read_one` gave. Floats ignore `second`.
    fn group(first: u32, second: u32) -> u32;
    /// As `group`, for each lane.
    fn group_vectors<S: Simd>(simd: S, first: S::Vector, second: S::Vector) -> S::Vector;

    fn add(a: u32, b: u32) -> u32;
    fn add_vectors<S: Simd>(simd: S, a: S::Vector, b: S::Vector) -> S::Vector;
    /// The product of two factors that `read_one` gave.
    fn multiply(a: u32, b: u32) -> u32;
    /// Adds to each lane of `sum` the products of that lane's groups.
    fn multiply_add<S: Simd>(simd: S, a: S::Vector, b: S::Vector, sum: S::Vector) -> S::Vector;
}

#[derive(Clone, Copy)]
pub struct Floats;

impl Arithmetic for Floats {
    const SIZE: isize = 4;
    const GROUP: usize = 1;
    const EMPTY_SUM: u32 = (-0.0f32).to_bits();

    #[inline(always)]
    unsafe fn read_one(_: Factor, from: *const u8) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { read(from) }
    }

    #[inline(always)]
    unsafe fn read_lanes<S: Simd>(_: S, _: Factor, from: *const u8) -> S::Vector {
        // SAFETY: the caller's promise.
        unsafe { read(from) }
    }

    #[inline(always)]
    unsafe fn read_groups<S: Simd>(_: S, _: Factor, from: *const u8) -> S::Vector {
        // SAFETY: the caller's promise.
        unsafe { read(from) }
    }

    #[inline(always)]
    fn group(first: u32, _: u32) -> u32 {
        first
    }

    #[inline(always)]
    fn group_vectors<S: Simd>(_: S, first: S::Vector, _: S::Vector) -> S::Vector {
        first
    }

    #[inline(always)]
    fn add(a: u32, b: u32) -> u32 {
        (f32::from_bits(a) + f32::from_bits(b)).to_bits()
    }

    #[inline(always)]
    fn add_vectors<S: Simd>(simd: S, a: S::Vector, b: S::Vector) -> S::Vector {
        simd.add_f32(a, b)
    }

    #[inline(always)]
    fn multiply(a: u32, b: u32) -> u32 {
        (f32::from_bits(a) * f32::from_bits(b)).to_bits()
    }

    #[inline(always)]
    fn multiply_add<S: Simd>(simd: S, a: S::Vector, b: S::Vector, sum: S::Vector) -> S::Vector {
        simd.multiply_add_f32(a, b, sum)
    }
}

#[derive(Clone, Copy)]
pub struct Bytes;

impl Arithmetic for Bytes {
    const SIZE: isize = 1;
    const GROUP: usize = 2;
    const EMPTY_SUM: u32 = 0;

    #[inline(always)]
    unsafe fn read_one(factor: Factor, from: *const u8) -> u32 {
        // SAFETY: the caller's promise.
        let byte: i8 = unsafe { read(from) };
        (byte as u32 & factor.mask()).wrapping_sub(factor.zero_point as u32)
    }

    #[inline(always)]
    unsafe fn read_lanes<S: Simd>(simd: S, factor: Factor, from: *const u8) -> S::Vector {
        // SAFETY: the caller's promise.
        let bytes = unsafe { read(from) };
        let values = simd.and(simd.widen(bytes), simd.splat(Self::group(factor.mask(), 0)));
        simd.sub_i16(values, simd.splat(Self::group(factor.zero_point as u32, 0)))
    }

    #[inline(always)]
    unsafe fn read_groups<S: Simd>(simd: S, factor: Factor, from: *const u8) -> S::Vector {
        // SAFETY: the caller's promise.
        let bytes = unsafe { read(from) };
        let (mask, zero_point) = (factor.mask(), factor.zero_point as u32);
        let values = simd.and(simd.widen_pairs(bytes), simd.splat(Self::group(mask, mask)));
        simd.sub_i16(values, simd.splat(Self::group(zero_point, zero_point)))
    }

    #[inline(always)]
    fn group(first: u32, second: u32) -> u32 {
        first & 0xFFFF | second << 16
    }

    #[inline(always)]
    fn group_vectors<S: Simd>(simd: S, first: S::Vector, second: S::Vector) -> S::Vector {
        simd.pair(first, second)
    }

    #[inline(always)]
    fn add(a: u32, b: u32) -> u32 {
        a.wrapping_add(b)
    }

    #[inline(always)]
    fn add_vectors<S: Simd>(simd: S, a: S::Vector, b: S::Vector) -> S::Vector {
        simd.add_i32(a, b)
    }

    #[inline(always)]
    fn multiply(a: u32, b: u32) -> u32 {
        a.wrapping_mul(b)
    }

    #[inline(always)]
    fn multiply_add<S: Simd>(simd: S, a: S::Vector, b: S::Vector, sum: S::Vector) -> S::Vector {
        simd.multiply_add_pairs(a, b, sum)
    }
}
