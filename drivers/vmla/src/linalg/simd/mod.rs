//! One small set of vector operations, for each instruction set.

#![allow(unsafe_code)]

mod portable;

cfg_if::cfg_if! {
    // Targets without SSE2 are kernels and firmware, which may not touch vector registers.
    if #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))] {
        mod avx2;
        use avx2::Avx2;
    } else {
        /// Stands in where there is no AVX2.
        #[derive(Clone, Copy)]
        enum Avx2 {}

        impl Avx2 {
            fn detect() -> Option<Self> {
                None
            }

            fn run<J: Job>(self, _: J) -> J::Output {
                match self {}
            }
        }
    }
}

use crate::Vectors;

/// The 32-bit lanes of a vector.
pub const WIDTH: usize = 8;

/// Work that is compiled once for each instruction set.
pub trait Job {
    type Output;

    /// Must be `#[inline(always)]`, with all that it calls in its inner loops: only code inlined
    /// into [`InstructionSet::run`] may use the instructions.
    fn run<S: Simd>(self, simd: S) -> Self::Output;
}

/// The vector instructions to use, known to be there.
#[derive(Clone, Copy)]
pub struct InstructionSet(Option<Avx2>);

impl InstructionSet {
    pub fn of(vectors: Vectors) -> Self {
        Self(if vectors == Vectors::Best { Avx2::detect() } else { None })
    }

    pub fn description(self) -> &'static str {
        match self.0 {
            Some(_) => "portable kernels, lifted engine, AVX2",
            None => "portable kernels, lifted engine, baseline vectors",
        }
    }

    #[inline]
    pub fn run<J: Job>(self, job: J) -> J::Output {
        match self.0 {
            Some(avx2) => avx2.run(job),
            None => portable::run(job),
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
        self.run(Plain(work));
    }
}

/// Operations on vectors of [`WIDTH`] words. A value of the type proves that they can run.
///
/// A word is an `f32`, an `i32`, or a pair of `i16`s with the first in its low half.
pub trait Simd: Copy {
    type Vector: bytemuck::Pod;

    fn splat(self, word: u32) -> Self::Vector;
    /// Extends each byte to an `i32`.
    fn widen(self, bytes: [i8; WIDTH]) -> Self::Vector;
    /// Extends each byte to an `i16`.
    fn widen_pairs(self, bytes: [i8; 2 * WIDTH]) -> Self::Vector;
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
    fn transpose(self, rows: [Self::Vector; WIDTH]) -> [Self::Vector; WIDTH];
}
