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
    #[cfg(neon)]
    NeonDot(neon::Neon<true>),
}

/// The constants of a [`Simd`], for code that is compiled only once.
#[derive(Clone, Copy)]
pub struct Traits {
    pub width: usize,
    pub tile_vectors: usize,
    pub has_quads: bool,
    pub quads_saturate: bool,
    pub wide_lane: fn(usize) -> usize,
}

impl Traits {
    const fn of<S: Simd>() -> Self {
        let has_quads = S::QUADS_ARE_SIGNED.is_some();
        Self {
            width: S::WIDTH,
            tile_vectors: S::TILE_VECTORS,
            has_quads,
            quads_saturate: S::QUADS_SATURATE,
            wide_lane: S::wide_lane,
        }
    }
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
            Vectors::Best if let Some(simd) = neon::Neon::detect() => Self::NeonDot(simd),
            #[cfg(neon)]
            Vectors::Best | Vectors::Avx2 => Self::Neon,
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
            #[cfg(neon)]
            Self::NeonDot(_) => "portable kernels, lifted engine, NEON with dot products",
        }
    }

    /// This set, or one that it includes with narrower vectors if `lanes` would not fill its own.
    #[inline]
    pub fn for_lanes(self, _lanes: usize) -> Self {
        match self {
            #[cfg(avx)]
            Self::Avx512(simd) if _lanes < 16 => Self::Avx2(simd.avx2()),
            _ => self,
        }
    }

    #[inline]
    pub fn traits(self) -> Traits {
        match self {
            Self::Baseline => Traits::of::<Baseline>(),
            #[cfg(avx)]
            Self::Avx2(_) => Traits::of::<avx2::Avx2>(),
            #[cfg(avx)]
            Self::Avx512(_) => Traits::of::<avx512::Avx512>(),
            #[cfg(neon)]
            Self::Neon => Traits::of::<neon::Neon<false>>(),
            #[cfg(neon)]
            Self::NeonDot(_) => Traits::of::<neon::Neon<true>>(),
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
            Self::Neon => apart(job, neon::Neon::PLAIN),
            #[cfg(neon)]
            Self::NeonDot(simd) => simd.run(job),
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
/// A word is an `f32`, an `i32`, a pair of `i16`s or four bytes, with the first in its low bits.
pub trait Simd: Copy {
    /// The words in a vector.
    const WIDTH: usize = size_of::<Self::Vector>() / 4;
    /// How many vectors wide a full tile of sums may be, given the registers that there are: 2 or 4.
    const TILE_VECTORS: usize;
    /// Whether the left bytes of [`Simd::multiply_add_quads`] are signed, if it is there.
    const QUADS_ARE_SIGNED: Option<bool> = None;
    /// Whether it is exact only where each half of a left word has bytes that sum to 256 at most.
    const QUADS_SATURATE: bool = false;

    type Vector: Pod;
    /// `WIDTH` vectors.
    type Square: Pod + AsRef<[Self::Vector]> + AsMut<[Self::Vector]>;
    /// A byte for each word.
    type Bytes: Pod;
    /// Two bytes for each word.
    type BytePairs: Pod;

    fn splat(self, word: u32) -> Self::Vector;
    /// Extends each byte to an `i16`.
    fn widen_pairs(self, bytes: Self::BytePairs) -> Self::Vector;
    /// Makes each word a pair of a byte from `first` and one from `second`, both extended.
    fn pair(self, first: Self::Bytes, second: Self::Bytes) -> Self::Vector;
    /// [Pairs](Simd::pair) for two vectors, with the words [reordered](Simd::reorder).
    #[inline(always)]
    fn pair_twice(self, first: Self::BytePairs, second: Self::BytePairs) -> [Self::Vector; 2] {
        let halves = |it| -> [Self::Bytes; 2] { bytemuck::cast(it) };
        let (first, second) = (halves(first), halves(second));
        [self.pair(first[0], second[0]), self.pair(first[1], second[1])]
    }
    /// Swaps words of two vectors, to or from the order in which they are quickest to pair.
    #[inline(always)]
    fn reorder(self, vectors: [Self::Vector; 2]) -> [Self::Vector; 2] {
        vectors
    }
    /// The `i32`s of four vectors as signed bytes, in order, and saturated.
    fn narrow(self, vectors: [Self::Vector; 4]) -> Self::Vector;
    fn transpose(self, rows: Self::Square) -> Self::Square;

    fn and(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn xor(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sub_i16(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn add_i32(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn add_f32(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;
    fn sqrt_f32(self, a: Self::Vector) -> Self::Vector;
    /// The signed maximum with `low`, then the minimum with `high`.
    fn clamp_i32(self, a: Self::Vector, low: Self::Vector, high: Self::Vector) -> Self::Vector;
    /// `high` where `a` is greater, then `low` where that is less. A NaN stays.
    fn clamp_f32(self, a: Self::Vector, low: Self::Vector, high: Self::Vector) -> Self::Vector;

    /// `sum + a * b`, perhaps rounded only once.
    fn multiply_add_f32(self, a: Self::Vector, b: Self::Vector, sum: Self::Vector) -> Self::Vector;
    /// Adds to each `i32` of `sum` the products of the first and of the second halves of `a` and `b`.
    fn multiply_add_pairs(
        self,
        a: Self::Vector,
        b: Self::Vector,
        sum: Self::Vector,
    ) -> Self::Vector;

    /// Adds to each `i32` of `sum` the products of its four bytes in `a` and its signed ones in `b`.
    #[inline(always)]
    fn multiply_add_quads(
        self,
        _a: Self::Vector,
        _b: Self::Vector,
        sum: Self::Vector,
    ) -> Self::Vector {
        sum
    }

    /// The same for any bytes, where [quads saturate](Simd::QUADS_SATURATE).
    #[inline(always)]
    fn multiply_add_split_quads(
        self,
        _a: Self::Vector,
        _b: Self::Vector,
        sum: Self::Vector,
    ) -> Self::Vector {
        sum
    }

    /// Keeps in `most` what [`Simd::would_saturate`] needs to know of some more left `quads`.
    #[inline(always)]
    fn watch_quads(self, most: Self::Vector, _quads: Self::Vector) -> Self::Vector {
        most
    }

    #[inline(always)]
    fn would_saturate(self, _most: Self::Vector) -> bool {
        false
    }

    /// Adds the products of signed bytes to the `i32`s of `sum`, each to any of them, and with them
    /// an error that depends on `a` alone.
    #[inline(always)]
    fn dot_bytes(self, a: Self::Vector, b: Self::Vector, sum: Self::Vector) -> Self::Vector {
        let halves = |it| -> [Self::BytePairs; 2] { bytemuck::cast(it) };
        let (a, b) = (halves(a), halves(b));
        let sum = self.multiply_add_pairs(self.widen_pairs(a[0]), self.widen_pairs(b[0]), sum);
        self.multiply_add_pairs(self.widen_pairs(a[1]), self.widen_pairs(b[1]), sum)
    }

    /// The sum of each row's words, in that row's lane.
    #[inline(always)]
    fn sum_rows(
        self,
        rows: Self::Square,
        add: impl Fn(Self::Vector, Self::Vector) -> Self::Vector,
    ) -> Self::Vector {
        let (mut columns, mut count) = (self.transpose(rows), Self::WIDTH);
        while count > 1 {
            count /= 2;
            for at in 0..count {
                columns.as_mut()[at] = add(columns.as_ref()[at], columns.as_ref()[at + count]);
            }
        }
        columns.as_ref()[0]
    }

    /// Where [`Simd::rescale`] looks for the `i64` of `lane`.
    #[inline(always)]
    fn wide_lane(lane: usize) -> usize {
        lane
    }

    /// `(a * multiplier + rounding) >> 32 >> shift` in 64 bits. If `SIGNED`, the rounding of a
    /// negative `a` is less by 2³¹.
    #[inline(always)]
    fn rescale<const SIGNED: bool>(
        self,
        a: Self::Vector,
        multiplier: Self::Vector,
        rounding: [Self::Vector; 2],
        shift: Self::Vector,
    ) -> Self::Vector {
        let (mut results, inputs) = ([a], [a, multiplier, shift]);
        let word = |input: usize, lane| {
            bytemuck::cast_slice::<_, i32>(&inputs)[input * Self::WIDTH + lane]
        };
        for (lane, result) in
            bytemuck::cast_slice_mut::<_, i32>(&mut results).iter_mut().enumerate()
        {
            let rounding = &bytemuck::bytes_of(&rounding)[8 * lane..][..8];
            let sum = (i64::from(word(0, lane)) * i64::from(word(1, lane)))
                .wrapping_add(bytemuck::pod_read_unaligned(rounding))
                .wrapping_sub(if SIGNED { (word(0, lane) as u32 & 1 << 31).into() } else { 0 });
            *result = ((sum >> 32) as i32).wrapping_shr(word(2, lane) as u32);
        }
        results[0]
    }

    /// Asks for the memory at `address`, which need not exist, to be brought into the cache.
    #[inline(always)]
    fn prefetch(self, _address: *const u8) {}

    /// Reads only the first `lanes` of the vector at `from`, which the caller vouches for. The rest are zero.
    #[inline(always)]
    unsafe fn read_some(self, from: *const u8, lanes: usize) -> Self::Vector {
        let mut vector = [Self::Vector::zeroed()];
        for (word, lane) in bytemuck::cast_slice_mut(&mut vector)[..lanes].iter_mut().zip(0..) {
            // SAFETY: the caller's promise.
            *word = unsafe { from.cast::<u32>().add(lane).read_unaligned() };
        }
        vector[0]
    }

    /// Writes only the first `lanes` of the vector at `to`, which the caller vouches for.
    #[inline(always)]
    unsafe fn write_some(self, to: *mut u8, lanes: usize, vector: Self::Vector) {
        for (&word, lane) in bytemuck::cast_slice(&[vector])[..lanes].iter().zip(0..) {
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
