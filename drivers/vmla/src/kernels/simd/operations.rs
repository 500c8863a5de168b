//! The operations that each instruction set provides, and work that is generic over them.

use bytemuck::{Pod, Zeroable};

/// Work that is compiled once for each instruction set.
pub trait Job {
    type Output;

    /// Must be `#[inline(always)]`, with all that it calls in its inner loops: only code inlined
    /// into [`InstructionSet::run`](super::InstructionSet::run) may use the instructions.
    fn run<S: Simd>(self, simd: S) -> Self::Output;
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

    /// The same for the second cache, where the first has no room to spare.
    #[inline(always)]
    fn prefetch_far(self, _address: *const u8) {}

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

/// One lane of [`Simd::clamp_f32`]. A NaN stays one.
#[inline(always)]
pub fn clamp_f32(value: f32, low: f32, high: f32) -> f32 {
    let below = if value > high { high } else { value };
    if below < low { low } else { below }
}
