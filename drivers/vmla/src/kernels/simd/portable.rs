//! Vectors as arrays, for the compiler to map onto whatever the target has.
//!
//! On bare metal a vector is one word.

use bytemuck::cast;
use yuree_core::vm::isa::Op;

use super::operations::{Simd, array_of, clamp_f32};

const WIDTH: usize = if cfg!(bare) { 1 } else { 4 };

#[derive(Clone, Copy)]
pub struct Portable;

type Words = [u32; WIDTH];

impl Simd for Portable {
    const TILE_VECTORS: usize = 2;
    type Vector = Words;
    type Square = [Words; WIDTH];
    type Bytes = [i8; WIDTH];
    type BytePairs = [i8; 2 * WIDTH];

    #[inline(always)]
    fn splat(self, word: u32) -> Words {
        [word; WIDTH]
    }

    #[inline(always)]
    fn widen_pairs(self, bytes: [i8; 2 * WIDTH]) -> Words {
        cast::<[i16; 2 * WIDTH], _>(array_of(|half| bytes[half].into()))
    }

    #[inline(always)]
    fn pair(self, first: [i8; WIDTH], second: [i8; WIDTH]) -> Words {
        cast::<[i16; 2 * WIDTH], _>(array_of(|half| [first, second][half % 2][half / 2].into()))
    }

    #[inline(always)]
    fn narrow(self, vectors: [Words; 4]) -> Words {
        let words: [i32; 4 * WIDTH] = cast(vectors);
        cast::<[i8; 4 * WIDTH], _>(array_of(|byte| words[byte].clamp(-128, 127) as i8))
    }

    #[inline(always)]
    fn xor(self, a: Words, b: Words) -> Words {
        array_of(|lane| a[lane] ^ b[lane])
    }

    #[inline(always)]
    fn sqrt_f32(self, a: Words) -> Words {
        array_of(|lane| Op::SqrtF32.evaluate([a[lane].into(), 0, 0]).unwrap_or(0) as u32)
    }

    #[inline(always)]
    fn clamp_i32(self, a: Words, low: Words, high: Words) -> Words {
        array_of(|lane| (a[lane] as i32).max(low[lane] as i32).min(high[lane] as i32) as u32)
    }

    #[inline(always)]
    fn clamp_f32(self, a: Words, low: Words, high: Words) -> Words {
        let [a, low, high]: [[f32; WIDTH]; 3] = cast([a, low, high]);
        cast::<[f32; WIDTH], _>(array_of(|lane| clamp_f32(a[lane], low[lane], high[lane])))
    }

    #[inline(always)]
    fn and(self, a: Words, b: Words) -> Words {
        array_of(|lane| a[lane] & b[lane])
    }

    #[inline(always)]
    fn add_i32(self, a: Words, b: Words) -> Words {
        array_of(|lane| a[lane].wrapping_add(b[lane]))
    }

    #[inline(always)]
    fn add_f32(self, a: Words, b: Words) -> Words {
        array_of(|lane| (f32::from_bits(a[lane]) + f32::from_bits(b[lane])).to_bits())
    }

    #[inline(always)]
    fn multiply_add_f32(self, a: Words, b: Words, sum: Words) -> Words {
        self.add_f32(
            sum,
            array_of(|lane| (f32::from_bits(a[lane]) * f32::from_bits(b[lane])).to_bits()),
        )
    }

    #[inline(always)]
    fn transpose(self, rows: [Words; WIDTH]) -> [Words; WIDTH] {
        array_of(|column| array_of(|row| rows[row][column]))
    }

    #[inline(always)]
    fn sub_i16(self, a: Words, b: Words) -> Words {
        let (a, b): ([i16; 2 * WIDTH], [i16; 2 * WIDTH]) = (cast(a), cast(b));
        cast::<[i16; 2 * WIDTH], _>(array_of(|half| a[half].wrapping_sub(b[half])))
    }

    #[inline(always)]
    fn multiply_add_pairs(self, a: Words, b: Words, sum: Words) -> Words {
        let (a, b): ([i16; 2 * WIDTH], [i16; 2 * WIDTH]) = (cast(a), cast(b));
        let products: [i32; 2 * WIDTH] = array_of(|half| i32::from(a[half]) * i32::from(b[half]));
        self.add_i32(
            sum,
            array_of(|lane| products[2 * lane].wrapping_add(products[2 * lane + 1]) as u32),
        )
    }
}
