//! NEON, which every 64-bit Arm application processor has.

use core::arch::aarch64::*;

use bytemuck::cast;

use super::operations::{Job, Simd};

/// With `DOT`, proof that the processor has the dot product instructions.
#[derive(Clone, Copy)]
pub struct Neon<const DOT: bool>(());

impl Neon<false> {
    pub const PLAIN: Self = Self(());
}

impl Neon<true> {
    pub fn detect() -> Option<Self> {
        (cfg!(target_feature = "dotprod") || system_has_dot_products()).then_some(Self(()))
    }

    pub fn run<J: Job>(self, job: J) -> J::Output {
        #[target_feature(enable = "dotprod")]
        fn with_dot_products<J: Job>(simd: Neon<true>, job: J) -> J::Output {
            job.run(simd)
        }
        // SAFETY: `self` proves that the instructions are there.
        unsafe { with_dot_products(self, job) }
    }
}

#[cfg(any(target_os = "linux", target_os = "android"))]
fn system_has_dot_products() -> bool {
    const AT_HWCAP: u64 = 16;
    const HWCAP_ASIMDDP: u64 = 1 << 20;
    unsafe extern "C" {
        safe fn getauxval(entry: u64) -> u64;
    }
    getauxval(AT_HWCAP) & HWCAP_ASIMDDP != 0
}

#[cfg(not(any(target_os = "linux", target_os = "android")))]
fn system_has_dot_products() -> bool {
    false
}

/// The intrinsic is not yet stable.
#[inline]
#[target_feature(enable = "dotprod")]
fn sdot(a: int32x4_t, b: int32x4_t, mut sum: int32x4_t) -> int32x4_t {
    // SAFETY: the instruction works on registers alone.
    unsafe {
        core::arch::asm!(
            "sdot {0:v}.4s, {1:v}.16b, {2:v}.16b",
            inout(vreg) sum, in(vreg) a, in(vreg) b, options(pure, nomem, nostack),
        );
    }
    sum
}

impl<const DOT: bool> Simd for Neon<DOT> {
    const QUADS_ARE_SIGNED: Option<bool> = if DOT { Some(true) } else { None };
    const TILE_VECTORS: usize = 4;
    type Vector = int32x4_t;
    type Square = [int32x4_t; 4];
    type Bytes = u32;
    type BytePairs = int8x8_t;

    #[inline(always)]
    fn rescale<const SIGNED: bool>(
        self,
        a: int32x4_t,
        multiplier: int32x4_t,
        rounding: [int32x4_t; 2],
        shift: int32x4_t,
    ) -> int32x4_t {
        // SAFETY: every processor of this target has the instructions.
        unsafe {
            let mut low = vmlal_s32(cast(rounding[0]), vget_low_s32(a), vget_low_s32(multiplier));
            let mut high = vmlal_high_s32(cast(rounding[1]), a, multiplier);
            if SIGNED {
                let signs = vandq_s32(a, vdupq_n_s32(i32::MIN));
                (low, high) = (vaddw_s32(low, vget_low_s32(signs)), vaddw_high_s32(high, signs));
            }
            vshlq_s32(vuzp2q_s32(cast(low), cast(high)), vnegq_s32(shift))
        }
    }

    intrinsics! {
        splat(word: u32) -> int32x4_t { vdupq_n_s32(word as i32) }
        widen_pairs(bytes: int8x8_t) -> int32x4_t { cast(vmovl_s8(bytes)) }
        pair(first: u32, second: u32) -> int32x4_t {
            cast(vmovl_s8(vzip1_s8(vcreate_s8(first.into()), vcreate_s8(second.into()))))
        }
        narrow(vectors: [int32x4_t; 4]) -> int32x4_t {
            let [a, b, c, d] = vectors;
            let (first, second) = (vqmovn_high_s32(vqmovn_s32(a), b), vqmovn_high_s32(vqmovn_s32(c), d));
            cast(vqmovn_high_s16(vqmovn_s16(first), second))
        }
        xor(a: int32x4_t, b: int32x4_t) -> int32x4_t { veorq_s32(a, b) }
        sqrt_f32(a: int32x4_t) -> int32x4_t { cast(vsqrtq_f32(cast(a))) }
        clamp_i32(a: int32x4_t, low: int32x4_t, high: int32x4_t) -> int32x4_t { vminq_s32(vmaxq_s32(a, low), high) }
        clamp_f32(a: int32x4_t, low: int32x4_t, high: int32x4_t) -> int32x4_t {
            let below = vbslq_s32(vcgtq_f32(cast(a), cast(high)), high, a);
            vbslq_s32(vcltq_f32(cast(below), cast(low)), low, below)
        }
        multiply_add_quads(a: int32x4_t, b: int32x4_t, sum: int32x4_t) -> int32x4_t {
            if DOT { sdot(a, b, sum) } else { sum }
        }
        dot_bytes(a: int32x4_t, b: int32x4_t, sum: int32x4_t) -> int32x4_t {
            if DOT {
                return sdot(a, b, sum);
            }
            let (a, b): (int8x16_t, int8x16_t) = (cast(a), cast(b));
            vpadalq_s16(vpadalq_s16(sum, vmull_s8(vget_low_s8(a), vget_low_s8(b))), vmull_high_s8(a, b))
        }
        and(a: int32x4_t, b: int32x4_t) -> int32x4_t { vandq_s32(a, b) }
        sub_i16(a: int32x4_t, b: int32x4_t) -> int32x4_t { cast(vsubq_s16(cast(a), cast(b))) }
        add_i32(a: int32x4_t, b: int32x4_t) -> int32x4_t { vaddq_s32(a, b) }
        add_f32(a: int32x4_t, b: int32x4_t) -> int32x4_t { cast(vaddq_f32(cast(a), cast(b))) }
        multiply_add_f32(a: int32x4_t, b: int32x4_t, sum: int32x4_t) -> int32x4_t {
            cast(vfmaq_f32(cast(sum), cast(a), cast(b)))
        }
        multiply_add_pairs(a: int32x4_t, b: int32x4_t, sum: int32x4_t) -> int32x4_t {
            let (a, b): (int16x8_t, int16x8_t) = (cast(a), cast(b));
            vaddq_s32(sum, vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b)))
        }
        transpose(rows: [int32x4_t; 4]) -> [int32x4_t; 4] {
            let [a, b, c, d] = rows;
            let (even, odd) = (vzipq_s32(a, c), vzipq_s32(b, d));
            let (first, second) = (vzipq_s32(even.0, odd.0), vzipq_s32(even.1, odd.1));
            [first.0, first.1, second.0, second.1]
        }
    }
}
