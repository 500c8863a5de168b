//! Vectors as arrays, for the compiler to map onto whatever the target has.
//!
//! On bare metal a vector is one word, and the Cortex-M DSP instructions work on its two halves.

use bytemuck::cast;

use super::{Simd, array_of};

const WIDTH: usize = if cfg!(bare) { 1 } else { 4 };

#[derive(Clone, Copy)]
pub struct Portable;

type Words = [u32; WIDTH];

impl Simd for Portable {
    const TILE_VECTORS: usize = if cfg!(bare) { 4 } else { 2 };
    type Vector = Words;
    type Square = [Words; WIDTH];
    type Bytes = [i8; WIDTH];
    type BytePairs = [i8; 2 * WIDTH];

    #[inline(always)]
    fn splat(self, word: u32) -> Words {
        [word; WIDTH]
    }

    #[inline(always)]
    fn widen(self, bytes: [i8; WIDTH]) -> Words {
        array_of(|lane| bytes[lane] as u32)
    }

    #[inline(always)]
    fn widen_pairs(self, bytes: [i8; 2 * WIDTH]) -> Words {
        cast::<[i16; 2 * WIDTH], _>(array_of(|half| bytes[half].into()))
    }

    #[inline(always)]
    fn pair(self, first: Words, second: Words) -> Words {
        array_of(|lane| first[lane] & 0xFFFF | second[lane] << 16)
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

    cfg_if::cfg_if! {
        if #[cfg(dsp)] {
            #[inline(always)]
            fn sub_i16(self, [mut a]: Words, [b]: Words) -> Words {
                // SAFETY: the instruction works on registers alone.
                unsafe { core::arch::asm!("ssub16 {0}, {0}, {1}", inout(reg) a, in(reg) b, options(pure, nomem, nostack)) };
                [a]
            }

            #[inline(always)]
            fn multiply_add_pairs(self, [a]: Words, [b]: Words, [mut sum]: Words) -> Words {
                // SAFETY: the instruction works on registers alone.
                unsafe {
                    core::arch::asm!("smlad {0}, {1}, {2}, {0}", inout(reg) sum, in(reg) a, in(reg) b, options(pure, nomem, nostack));
                }
                [sum]
            }
        } else {
            #[inline(always)]
            fn sub_i16(self, a: Words, b: Words) -> Words {
                let (a, b): ([i16; 2 * WIDTH], [i16; 2 * WIDTH]) = (cast(a), cast(b));
                cast::<[i16; 2 * WIDTH], _>(array_of(|half| a[half].wrapping_sub(b[half])))
            }

            #[inline(always)]
            fn multiply_add_pairs(self, a: Words, b: Words, sum: Words) -> Words {
                let (a, b): ([i16; 2 * WIDTH], [i16; 2 * WIDTH]) = (cast(a), cast(b));
                let products: [i32; 2 * WIDTH] = array_of(|half| i32::from(a[half]) * i32::from(b[half]));
                self.add_i32(sum, array_of(|lane| products[2 * lane].wrapping_add(products[2 * lane + 1]) as u32))
            }
        }
    }
}
