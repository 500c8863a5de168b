//! The three ways that factors are put into the 32-bit words that the tiles multiply.

use bytemuck::{CheckedBitPattern, NoUninit, Zeroable};

use super::memory::read;
use crate::kernels::simd::Simd;
use crate::layer::{Contraction, Factor, Form, Numbers};

#[derive(Clone, Copy, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub enum Encoding {
    Floats,
    Pairs,
    Quads,
}

impl Encoding {
    #[inline]
    pub fn of(contraction: &Contraction, form: Form, has_quads: bool) -> Self {
        let Factor { is_signed, zero_point, .. } = contraction.right;
        let fits_a_byte = zero_point == if is_signed { 0 } else { 128 };
        match contraction.numbers {
            Numbers::Floats => Self::Floats,
            Numbers::Bytes if has_quads && fits_a_byte && form == Form::Matrix => Self::Quads,
            Numbers::Bytes => Self::Pairs,
        }
    }

    #[inline]
    pub fn words(self, terms: u32) -> u32 {
        (terms + self.group() as u32 - 1) >> self.group().ilog2()
    }

    /// How many terms a word holds.
    #[inline]
    pub fn group(self) -> usize {
        match self {
            Self::Floats => Floats::GROUP,
            Self::Pairs => Pairs::GROUP,
            Self::Quads => Quads::GROUP,
        }
    }
}

/// The unsafe methods read as many elements as they say, which the caller vouches for.
pub trait Words: Copy {
    /// The size of a factor in memory.
    const SIZE: usize;
    const GROUP: usize;

    /// One factor, in the low bits of a word.
    unsafe fn one(factor: Factor, from: *const u8) -> u32;
    /// `WIDTH * GROUP` dense terms.
    unsafe fn along<S: Simd>(simd: S, factor: Factor, from: *const u8) -> S::Vector;
    /// `WIDTH` dense lanes at each of `GROUP` terms.
    unsafe fn across<S: Simd>(
        simd: S,
        factor: Factor,
        term: impl Fn(usize) -> *const u8,
    ) -> S::Vector;

    #[inline(always)]
    fn add<S: Simd>(simd: S, a: S::Vector, b: S::Vector) -> S::Vector {
        simd.add_i32(a, b)
    }

    /// Adds to each lane of `sum` the products of that lane's terms.
    fn multiply_add<S: Simd>(
        simd: S,
        left: S::Vector,
        right: S::Vector,
        sum: S::Vector,
    ) -> S::Vector;

    /// The word of the first `count` terms, with zeros for any others.
    #[inline(always)]
    unsafe fn word(factor: Factor, count: usize, term: impl Fn(usize) -> *const u8) -> u32 {
        // SAFETY: the caller's promise.
        let field =
            |index: usize| unsafe { Self::one(factor, term(index)) } << (index * 32 / Self::GROUP);
        (0..Self::GROUP)
            .fold(0, |word, index| if index < count { word | field(index) } else { word })
    }
}

/// One float to a word.
#[derive(Clone, Copy)]
pub struct Floats;

impl Words for Floats {
    const SIZE: usize = 4;
    const GROUP: usize = 1;

    #[inline(always)]
    unsafe fn one(_: Factor, from: *const u8) -> u32 {
        // SAFETY: the caller's promise.
        unsafe { read(from) }
    }

    #[inline(always)]
    unsafe fn along<S: Simd>(_: S, _: Factor, from: *const u8) -> S::Vector {
        // SAFETY: the caller's promise.
        unsafe { read(from) }
    }

    #[inline(always)]
    unsafe fn across<S: Simd>(_: S, _: Factor, term: impl Fn(usize) -> *const u8) -> S::Vector {
        // SAFETY: the caller's promise.
        unsafe { read(term(0)) }
    }

    #[inline(always)]
    fn add<S: Simd>(simd: S, a: S::Vector, b: S::Vector) -> S::Vector {
        simd.add_f32(a, b)
    }

    #[inline(always)]
    fn multiply_add<S: Simd>(
        simd: S,
        left: S::Vector,
        right: S::Vector,
        sum: S::Vector,
    ) -> S::Vector {
        simd.multiply_add_f32(left, right, sum)
    }
}

/// Two bytes to a word, each widened to 16 bits and less its zero point.
#[derive(Clone, Copy)]
pub struct Pairs;

impl Pairs {
    /// Takes pairs that were extended with their signs to the numbers that they stand for.
    #[inline(always)]
    pub fn adjust<S: Simd>(simd: S, factor: Factor, pairs: S::Vector) -> S::Vector {
        if factor.is_plain() {
            return pairs;
        }
        let mask = if factor.is_signed { u32::MAX } else { 0x00FF_00FF };
        let zero_points = u32::from(factor.zero_point as u16) * 0x1_0001;
        simd.sub_i16(simd.and(pairs, simd.splat(mask)), simd.splat(zero_points))
    }
}

impl Words for Pairs {
    const SIZE: usize = 1;
    const GROUP: usize = 2;

    #[inline(always)]
    unsafe fn one(factor: Factor, from: *const u8) -> u32 {
        // SAFETY: the caller's promise.
        let byte: u8 = unsafe { read(from) };
        let number = if factor.is_signed { i16::from(byte as i8) } else { byte.into() };
        (number.wrapping_sub(factor.zero_point) as u16).into()
    }

    #[inline(always)]
    unsafe fn along<S: Simd>(simd: S, factor: Factor, from: *const u8) -> S::Vector {
        // SAFETY: the caller's promise.
        Self::adjust(simd, factor, simd.widen_pairs(unsafe { read(from) }))
    }

    #[inline(always)]
    unsafe fn across<S: Simd>(
        simd: S,
        factor: Factor,
        term: impl Fn(usize) -> *const u8,
    ) -> S::Vector {
        // SAFETY: the caller's promise.
        Self::adjust(simd, factor, unsafe { simd.pair(read(term(0)), read(term(1))) })
    }

    #[inline(always)]
    fn multiply_add<S: Simd>(
        simd: S,
        left: S::Vector,
        right: S::Vector,
        sum: S::Vector,
    ) -> S::Vector {
        simd.multiply_add_pairs(left, right, sum)
    }
}

/// Four bytes to a word. Those of a factor that is not signed have their top bit flipped, and the
/// panel ends with what makes up for that and for the left zero point.
#[derive(Clone, Copy)]
pub struct Quads;

impl Quads {
    /// What packs the left bytes as the instruction takes them, and what each then lacks.
    #[inline(always)]
    pub fn left<S: Simd>(factor: Factor) -> (Factor, i32) {
        let is_kept = S::QUADS_ARE_SIGNED == Some(factor.is_signed);
        let moved = if is_kept {
            0
        } else if factor.is_signed {
            128
        } else {
            -128
        };
        (Factor { is_signed: is_kept, ..factor }, -moved - i32::from(factor.zero_point))
    }

    #[inline(always)]
    fn flip(factor: Factor) -> u32 {
        if factor.is_signed { 0 } else { 0x8080_8080 }
    }
}

impl Words for Quads {
    const SIZE: usize = 1;
    const GROUP: usize = 4;

    #[inline(always)]
    unsafe fn one(factor: Factor, from: *const u8) -> u32 {
        // SAFETY: the caller's promise.
        (unsafe { read::<u8>(from) } ^ Self::flip(factor) as u8).into()
    }

    #[inline(always)]
    unsafe fn along<S: Simd>(simd: S, factor: Factor, from: *const u8) -> S::Vector {
        // SAFETY: the caller's promise.
        simd.xor(unsafe { read(from) }, simd.splat(Self::flip(factor)))
    }

    #[inline(always)]
    unsafe fn across<S: Simd>(
        simd: S,
        factor: Factor,
        term: impl Fn(usize) -> *const u8,
    ) -> S::Vector {
        let (mut vector, terms) = (S::Vector::zeroed(), [term(0), term(1), term(2), term(3)]);
        for (lane, word) in bytemuck::bytes_of_mut(&mut vector).chunks_exact_mut(4).enumerate() {
            for (byte, term) in word.iter_mut().zip(terms) {
                // SAFETY: the caller's promise.
                *byte = unsafe { read(term.add(lane)) };
            }
        }
        simd.xor(vector, simd.splat(Self::flip(factor)))
    }

    #[inline(always)]
    fn multiply_add<S: Simd>(
        simd: S,
        left: S::Vector,
        right: S::Vector,
        sum: S::Vector,
    ) -> S::Vector {
        simd.multiply_add_quads(left, right, sum)
    }
}

/// The vector with `word(lane)` in each lane.
#[inline(always)]
pub fn vector_of<S: Simd>(word: impl Fn(usize) -> u32) -> S::Vector {
    let mut vector = [S::Vector::zeroed()];
    for (lane, slot) in bytemuck::cast_slice_mut(&mut vector).iter_mut().enumerate() {
        *slot = word(lane);
    }
    vector[0]
}
