//! NEON, which every 64-bit Arm application processor has.

use core::arch::aarch64::*;

use bytemuck::cast;

use super::Simd;

#[derive(Clone, Copy)]
pub struct Neon;

impl Simd for Neon {
    const TILE_VECTORS: usize = 4;
    type Vector = int32x4_t;
    type Square = [int32x4_t; 4];
    type Bytes = u32;
    type BytePairs = int8x8_t;

    intrinsics! {
        splat(word: u32) -> int32x4_t { vdupq_n_s32(word as i32) }
        widen(bytes: u32) -> int32x4_t { vmovl_s16(vget_low_s16(vmovl_s8(vcreate_s8(bytes.into())))) }
        widen_pairs(bytes: int8x8_t) -> int32x4_t { cast(vmovl_s8(bytes)) }
        pair(first: int32x4_t, second: int32x4_t) -> int32x4_t { vsliq_n_s32::<16>(first, second) }
        and(a: int32x4_t, b: int32x4_t) -> int32x4_t { vandq_s32(a, b) }
        sub_i16(a: int32x4_t, b: int32x4_t) -> int32x4_t { cast(vsubq_s16(cast(a), cast(b))) }
        add_i32(a: int32x4_t, b: int32x4_t) -> int32x4_t { vaddq_s32(a, b) }
        add_f32(a: int32x4_t, b: int32x4_t) -> int32x4_t { cast(vaddq_f32(cast(a), cast(b))) }
        multiply_add_f32(a: int32x4_t, b: int32x4_t, sum: int32x4_t) -> int32x4_t {
            cast(vfmaq_f32(cast(sum), cast(a), cast(b)))
        }
        multiply_add_pairs(a: int32x4_t, b: int32x4_t, sum: int32x4_t) -> int32x4_t {
            let sum = vmlal_s16(sum, vmovn_s32(a), vmovn_s32(b));
            vmlal_s16(sum, vshrn_n_s32::<16>(a), vshrn_n_s32::<16>(b))
        }
        transpose(rows: [int32x4_t; 4]) -> [int32x4_t; 4] {
            let [a, b, c, d] = rows;
            let (even, odd) = (vzipq_s32(a, c), vzipq_s32(b, d));
            let (first, second) = (vzipq_s32(even.0, odd.0), vzipq_s32(even.1, odd.1));
            [first.0, first.1, second.0, second.1]
        }
    }
}
