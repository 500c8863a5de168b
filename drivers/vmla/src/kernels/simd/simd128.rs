//! WebAssembly's 128-bit vectors, chosen at build time with `-Ctarget-feature=+simd128`.

use core::arch::wasm32::*;

use super::operations::Simd;

#[derive(Clone, Copy)]
pub struct Simd128;

impl Simd for Simd128 {
    const TILE_VECTORS: usize = 2;
    type Vector = v128;
    type Square = [v128; 4];
    type Bytes = u32;
    type BytePairs = u64;

    #[inline(always)]
    fn rescale<const SIGNED: bool>(
        self,
        a: v128,
        multiplier: v128,
        rounding: [v128; 2],
        shift: v128,
    ) -> v128 {
        let mut low = i64x2_add(rounding[0], i64x2_extmul_low_i32x4(a, multiplier));
        let mut high = i64x2_add(rounding[1], i64x2_extmul_high_i32x4(a, multiplier));
        if SIGNED {
            let signs = v128_and(a, u32x4_splat(1 << 31));
            low = i64x2_sub(low, u64x2_extend_low_u32x4(signs));
            high = i64x2_sub(high, u64x2_extend_high_u32x4(signs));
        }
        // A shift moves all lanes by the same amount.
        let words = i32x4_shuffle::<1, 3, 5, 7>(low, high);
        let [first, second, third, fourth]: [u32; 4] = bytemuck::cast(shift);
        i32x4_shuffle::<0, 1, 6, 7>(
            i32x4_shuffle::<0, 5, 2, 3>(i32x4_shr(words, first), i32x4_shr(words, second)),
            i32x4_shuffle::<0, 1, 2, 7>(i32x4_shr(words, third), i32x4_shr(words, fourth)),
        )
    }

    intrinsics! {
        splat(word: u32) -> v128 { u32x4_splat(word) }
        widen_pairs(bytes: u64) -> v128 { i16x8_extend_low_i8x16(u64x2_splat(bytes)) }
        pair(first: u32, second: u32) -> v128 {
            let (first, second) = (u32x4_splat(first), u32x4_splat(second));
            i16x8_extend_low_i8x16(i8x16_shuffle::<0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23>(first, second))
        }
        narrow(vectors: [v128; 4]) -> v128 {
            let [a, b, c, d] = vectors;
            i8x16_narrow_i16x8(i16x8_narrow_i32x4(a, b), i16x8_narrow_i32x4(c, d))
        }
        xor(a: v128, b: v128) -> v128 { v128_xor(a, b) }
        sqrt_f32(a: v128) -> v128 { f32x4_sqrt(a) }
        clamp_i32(a: v128, low: v128, high: v128) -> v128 { i32x4_min(i32x4_max(a, low), high) }
        clamp_f32(a: v128, low: v128, high: v128) -> v128 { f32x4_pmax(f32x4_pmin(a, high), low) }
        and(a: v128, b: v128) -> v128 { v128_and(a, b) }
        sub_i16(a: v128, b: v128) -> v128 { i16x8_sub(a, b) }
        add_i32(a: v128, b: v128) -> v128 { i32x4_add(a, b) }
        add_f32(a: v128, b: v128) -> v128 { f32x4_add(a, b) }
        multiply_add_f32(a: v128, b: v128, sum: v128) -> v128 { f32x4_add(sum, f32x4_mul(a, b)) }
        multiply_add_pairs(a: v128, b: v128, sum: v128) -> v128 { i32x4_add(sum, i32x4_dot_i16x8(a, b)) }
        transpose(rows: [v128; 4]) -> [v128; 4] {
            let zip = |a, b| [i32x4_shuffle::<0, 4, 1, 5>(a, b), i32x4_shuffle::<2, 6, 3, 7>(a, b)];
            let (even, odd) = (zip(rows[0], rows[2]), zip(rows[1], rows[3]));
            let ([a, b], [c, d]) = (zip(even[0], odd[0]), zip(even[1], odd[1]));
            [a, b, c, d]
        }
    }
}
