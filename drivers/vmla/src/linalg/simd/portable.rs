//! Vectors as arrays, for the compiler to map onto whatever the target has.

#![forbid(unsafe_code)]

use core::array::from_fn;

use bytemuck::cast;

use super::{Job, Simd, WIDTH};

#[derive(Clone, Copy)]
struct Portable;

#[inline(never)]
pub fn run<J: Job>(job: J) -> J::Output {
    job.run(Portable)
}

type Words = [u32; WIDTH];

/// Applies `f` to each lane of two vectors, taken as `N` lanes of `T`.
#[inline(always)]
fn zip<T: bytemuck::Pod, const N: usize>(a: Words, b: Words, f: impl Fn(T, T) -> T) -> Words {
    let (a, b): ([T; N], [T; N]) = (cast(a), cast(b));
    cast::<[T; N], _>(from_fn(|lane| f(a[lane], b[lane])))
}

impl Simd for Portable {
    type Vector = Words;

    #[inline(always)]
    fn splat(self, word: u32) -> Words {
        [word; WIDTH]
    }

    #[inline(always)]
    fn widen(self, bytes: [i8; WIDTH]) -> Words {
        cast(bytes.map(i32::from))
    }

    #[inline(always)]
    fn widen_pairs(self, bytes: [i8; 2 * WIDTH]) -> Words {
        cast(bytes.map(i16::from))
    }

    #[inline(always)]
    fn pair(self, first: Words, second: Words) -> Words {
        zip::<u32, WIDTH>(first, second, |first, second| first & 0xFFFF | second << 16)
    }

    #[inline(always)]
    fn and(self, a: Words, b: Words) -> Words {
        zip::<u32, WIDTH>(a, b, |a, b| a & b)
    }

    #[inline(always)]
    fn sub_i16(self, a: Words, b: Words) -> Words {
        zip::<i16, { 2 * WIDTH }>(a, b, i16::wrapping_sub)
    }

    #[inline(always)]
    fn add_i32(self, a: Words, b: Words) -> Words {
        zip::<i32, WIDTH>(a, b, i32::wrapping_add)
    }

    #[inline(always)]
    fn add_f32(self, a: Words, b: Words) -> Words {
        zip::<f32, WIDTH>(a, b, |a, b| a + b)
    }

    #[inline(always)]
    fn multiply_add_f32(self, a: Words, b: Words, sum: Words) -> Words {
        self.add_f32(sum, zip::<f32, WIDTH>(a, b, |a, b| a * b))
    }

    #[inline(always)]
    fn multiply_add_pairs(self, a: Words, b: Words, sum: Words) -> Words {
        let (a, b): ([i16; 2 * WIDTH], [i16; 2 * WIDTH]) = (cast(a), cast(b));
        let products: [i32; 2 * WIDTH] = from_fn(|half| i32::from(a[half]) * i32::from(b[half]));
        let pairs = from_fn(|lane| products[2 * lane].wrapping_add(products[2 * lane + 1]) as u32);
        self.add_i32(sum, pairs)
    }

    #[inline(always)]
    fn transpose(self, rows: [Words; WIDTH]) -> [Words; WIDTH] {
        from_fn(|column| from_fn(|row| rows[row][column]))
    }
}
