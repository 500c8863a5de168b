//! One small set of vector operations, for each instruction set.

#![allow(unsafe_code)]

/// Methods of [`Simd`] whose bodies are intrinsics that work on registers alone.
#[cfg(any(avx, neon, simd128))]
macro_rules! intrinsics {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe, reason = "WebAssembly's intrinsics are safe")]
        fn $name(self, $($argument: $type),*) -> $result {
            // SAFETY: `self` proves that the instructions are there.
            unsafe { $body }
        }
    )*};
}

#[cfg(avx)]
mod avx2;
#[cfg(avx)]
mod avx512;
#[cfg(neon)]
mod neon;
cfg_if::cfg_if! {
    if #[cfg(simd128)] {
        mod simd128;
        use simd128::Simd128 as Baseline;
    } else {
        mod portable;
        use portable::Portable as Baseline;
    }
}

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use crate::Vectors;

/// The most 32-bit lanes in a vector of this target.
pub const MOST_WIDTH: usize = if cfg!(avx) { 16 } else { Baseline::WIDTH };

/// Work that is compiled once for each instruction set.
pub trait Job {
    type Output;

    /// Must be `#[inline(always)]`, with all that it calls in its inner loops: only code inlined
    /// into [`InstructionSet::run`] may use the instructions.
    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

/// The vector instructions to use, known to be there.
#[derive(Clone, Copy)]
pub enum InstructionSet {
    Baseline,
    #[cfg(avx)]
    Avx2(avx2::Avx2),
    #[cfg(avx)]
    Avx512(avx512::Avx512),
    #[cfg(neon)]
    Neon,
}

impl InstructionSet {
    pub fn of(vectors: Vectors) -> Self {
        match vectors {
            #[cfg(avx)]
            Vectors::Best if let Some(simd) = avx512::Avx512::detect() => Self::Avx512(simd),
            #[cfg(avx)]
            Vectors::Best | Vectors::Avx2 if let Some(simd) = avx2::Avx2::detect() => {
                Self::Avx2(simd)
            }
            #[cfg(neon)]
            Vectors::Best => Self::Neon,
            _ => Self::Baseline,
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Baseline if cfg!(simd128) => "portable kernels, lifted engine, simd128",
            Self::Baseline if cfg!(dsp) => "portable kernels, lifted engine, DSP multiply-adds",
            Self::Baseline => "portable kernels, lifted engine, baseline vectors",
            #[cfg(avx)]
            Self::Avx2(_) => "portable kernels, lifted engine, AVX2",
            #[cfg(avx)]
            Self::Avx512(_) => "portable kernels, lifted engine, AVX-512 with VNNI",
            #[cfg(neon)]
            Self::Neon => "portable kernels, lifted engine, NEON",
        }
    }

    /// The widest of this set and those that it includes whose vectors `lanes` lanes would fill.
    pub fn filled_by(self, lanes: usize) -> Option<Self> {
        match self {
            #[cfg(avx)]
            Self::Avx512(simd) if lanes < 16 => Self::Avx2(simd.avx2()).filled_by(lanes),
            #[cfg(avx)]
            Self::Avx2(_) if lanes < 8 => Self::Baseline.filled_by(lanes),
            _ => (lanes >= Baseline::WIDTH).then_some(self),
        }
    }

    #[inline]
    pub fn run<J: Job>(self, job: J) -> J::Output {
        #[inline(never)]
        fn apart<J: Job>(job: J, simd: impl Simd) -> J::Output {
            job.run(simd)
        }
        match self {
            Self::Baseline => apart(job, Baseline),
            #[cfg(avx)]
            Self::Avx2(simd) => simd.run(job),
            #[cfg(avx)]
            Self::Avx512(simd) => simd.run(job),
            #[cfg(neon)]
            Self::Neon => apart(job, neon::Neon),
        }
    }

    /// Runs an `#[inline(always)]` closure whose plain loops the compiler vectorises.
    #[inline(always)]
    pub fn vectorise(self, work: impl FnOnce()) {
        struct Plain<F>(F);

        impl<F: FnOnce()> Job for Plain<F> {
            type Output = ();

            #[inline(always)]
            fn run<S: Simd>(self, _: S) {
                self.0();
            }
        }
        // Elsewhere the compiler may use the target's vectors anyway.
        if cfg!(avx) { self } else { Self::Baseline }.run(Plain(work));
    }
}

/// Operations on vectors of words. A value of the type proves that they can run.
///
/// A word is an `f32`, an `i32`, or a pair of `i16`s with the first in its low half.
pub trait Simd: Copy {
    /// The words in a vector.
    const WIDTH: usize = size_of::<Self::Vector>() / 4;
    /// How many vectors wide a tile of sums may be, given the registers that there are: 2 or 4.
    const TILE_VECTORS: usize;

    type Vector: Pod;
    /// `WIDTH` vectors.
    type Square: Pod + AsRef<[Self::Vector]> + AsMut<[Self::Vector]>;
    /// A byte for each word.
    type Bytes: Pod;
    /// Two bytes for each word.
    type BytePairs: Pod;

    fn splat(self, word: u32) -> Self::Vector;
    /// Extends each byte to an `i32`.
    fn widen(self, bytes: Self::Bytes) -> Self::Vector;
    /// Extends each byte to an `i16`.
    fn widen_pairs(self, bytes: Self::BytePairs) -> Self::Vector;
    /// Makes pairs of the low halves of two vectors' words.
    fn pair(self, first: Self::Vector, second: Self::Vector) -> Self::Vector;
    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub_i16(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn add_i32(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn add_f32(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    /// `sum + a * b`, perhaps rounded only once.
    fn multiply_add_f32(self, a: Self::Vector, b: Self::Vector, sum: Self::Vector) -> Self::Vector;
    /// Adds to each `i32` of `sum` the products of the first and of the second halves of `a` and `b`.
    fn multiply_add_pairs(
        self,
        a: Self::Vector,
        b: Self::Vector,
        sum: Self::Vector,
    ) -> Self::Vector;
    fn transpose(self, rows: Self::Square) -> Self::Square;

    /// Asks for the memory at `address`, which need not exist, to be brought into the cache.
    #[inline(always)]
    fn prefetch(self, _address: *const u8) {}

    /// As [`Simd::prefetch`], into the second cache.
    #[inline(always)]
    fn prefetch_later(self, _address: *const u8) {}

    /// Reads only `lanes` of the vector at `from`, which the caller vouches for. The rest are zero.
    #[inline(always)]
    unsafe fn read_some(self, from: *const u8, lanes: Range<usize>) -> Self::Vector {
        let mut vector = [Self::Vector::zeroed()];
        for (word, lane) in
            bytemuck::cast_slice_mut(&mut vector)[lanes.clone()].iter_mut().zip(lanes)
        {
            // SAFETY: the caller's promise.
            *word = unsafe { from.cast::<u32>().add(lane).read_unaligned() };
        }
        vector[0]
    }

    /// Writes only `lanes` of the vector at `to`, which the caller vouches for.
    #[inline(always)]
    unsafe fn write_some(self, to: *mut u8, lanes: Range<usize>, vector: Self::Vector) {
        for (&word, lane) in bytemuck::cast_slice(&[vector])[lanes.clone()].iter().zip(lanes) {
            // SAFETY: the caller's promise.
            unsafe { to.cast::<u32>().add(lane).write_unaligned(word) };
        }
    }
}

/// In place of `core::array::from_fn` and `map`, which are not always inlined.
#[inline(always)]
pub fn array_of<T: Pod, const N: usize>(item: impl Fn(usize) -> T) -> [T; N] {
    let (mut items, mut index) = ([T::zeroed(); N], 0);
    while index < N {
        items[index] = item(index);
        index += 1;
    }
    items
}
