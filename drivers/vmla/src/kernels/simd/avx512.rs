//! AVX-512 with the integer dot products of VNNI, chosen at run time.

use core::arch::x86_64::*;

use bytemuck::cast;

use super::avx2::Avx2;
use super::operations::{Job, Simd};

cpufeatures::new!(processor, "avx512f", "avx512bw", "avx512dq", "avx512vl", "avx512vnni");

/// Proof that the processor and the operating system support the instructions.
#[derive(Clone, Copy)]
pub struct Avx512(Avx2);

impl Avx512 {
    pub fn detect() -> Option<Self> {
        Avx2::detect().filter(|_| processor::get()).map(Self)
    }

    pub fn avx2(self) -> Avx2 {
        self.0
    }

    pub fn run<J: Job>(self, job: J) -> J::Output {
        #[target_feature(enable = "avx2,fma,avx512f,avx512bw,avx512dq,avx512vl,avx512vnni")]
        fn with_avx512<J: Job>(simd: Avx512, job: J) -> J::Output {
            job.run(simd)
        }
        // SAFETY: `self` proves that the instructions are there.
        unsafe { with_avx512(self, job) }
    }
}

#[inline(always)]
fn mask(lanes: usize) -> __mmask16 {
    ((1u32 << lanes) - 1) as __mmask16
}

impl Simd for Avx512 {
    const TILE_VECTORS: usize = 4;
    const QUADS_ARE_SIGNED: Option<bool> = Some(false);
    type Vector = __m512i;
    type Square = [__m512i; 16];
    type Bytes = __m128i;
    type BytePairs = __m256i;

    #[inline(always)]
    unsafe fn read_some(self, from: *const u8, lanes: usize) -> __m512i {
        // SAFETY: `self` proves that the instruction is there, and it touches only these lanes.
        unsafe { _mm512_maskz_loadu_epi32(mask(lanes), from.cast()) }
    }

    #[inline(always)]
    unsafe fn write_some(self, to: *mut u8, lanes: usize, vector: __m512i) {
        // SAFETY: as for reading.
        unsafe { _mm512_mask_storeu_epi32(to.cast(), mask(lanes), vector) }
    }

    #[inline(always)]
    fn wide_lane(lane: usize) -> usize {
        lane % 2 * 8 + lane / 2
    }

    #[inline(always)]
    fn rescale<const SIGNED: bool>(
        self,
        a: __m512i,
        multiplier: __m512i,
        rounding: [__m512i; 2],
        shift: __m512i,
    ) -> __m512i {
        // SAFETY: `self` proves that the instructions are there.
        unsafe {
            let (mut sums, sign) = (rounding, _mm512_set1_epi64(1 << 31));
            let odd = [_mm512_shuffle_epi32::<0xF5>(a), _mm512_shuffle_epi32::<0xF5>(multiplier)];
            for (sum, [a, multiplier]) in sums.iter_mut().zip([[a, multiplier], odd]) {
                *sum = _mm512_add_epi64(*sum, _mm512_mul_epi32(a, multiplier));
                if SIGNED {
                    *sum = _mm512_sub_epi64(*sum, _mm512_and_si512(a, sign));
                }
            }
            _mm512_srav_epi32(_mm512_mask_shuffle_epi32::<0xF5>(sums[1], 0x5555, sums[0]), shift)
        }
    }

    intrinsics! {
        prefetch(address: *const u8) -> () { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
        prefetch_far(address: *const u8) -> () { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
        splat(word: u32) -> __m512i { _mm512_set1_epi32(word as i32) }
        widen_pairs(bytes: __m256i) -> __m512i { _mm512_cvtepi8_epi16(bytes) }
        pair(first: __m128i, second: __m128i) -> __m512i {
            let (low, high) = (_mm_unpacklo_epi8(first, second), _mm_unpackhi_epi8(first, second));
            _mm512_cvtepi8_epi16(_mm256_set_m128i(high, low))
        }
        narrow(vectors: [__m512i; 4]) -> __m512i {
            let [a, b, c, d] = vectors;
            let bytes = _mm512_packs_epi16(_mm512_packs_epi32(a, b), _mm512_packs_epi32(c, d));
            let order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
            _mm512_permutexvar_epi32(order, bytes)
        }
        xor(a: __m512i, b: __m512i) -> __m512i { _mm512_xor_si512(a, b) }
        sqrt_f32(a: __m512i) -> __m512i { cast(_mm512_sqrt_ps(cast(a))) }
        clamp_i32(a: __m512i, low: __m512i, high: __m512i) -> __m512i {
            _mm512_min_epi32(_mm512_max_epi32(a, low), high)
        }
        clamp_f32(a: __m512i, low: __m512i, high: __m512i) -> __m512i {
            cast(_mm512_max_ps(cast(low), _mm512_min_ps(cast(high), cast(a))))
        }
        multiply_add_quads(a: __m512i, b: __m512i, sum: __m512i) -> __m512i {
            _mm512_dpbusd_epi32(sum, a, b)
        }
        dot_bytes(a: __m512i, b: __m512i, sum: __m512i) -> __m512i {
            _mm512_dpbusd_epi32(sum, _mm512_xor_si512(b, _mm512_set1_epi8(i8::MIN)), a)
        }
        and(a: __m512i, b: __m512i) -> __m512i { _mm512_and_si512(a, b) }
        sub_i16(a: __m512i, b: __m512i) -> __m512i { _mm512_sub_epi16(a, b) }
        add_i32(a: __m512i, b: __m512i) -> __m512i { _mm512_add_epi32(a, b) }
        add_f32(a: __m512i, b: __m512i) -> __m512i { cast(_mm512_add_ps(cast(a), cast(b))) }
        multiply_add_f32(a: __m512i, b: __m512i, sum: __m512i) -> __m512i {
            cast(_mm512_fmadd_ps(cast(a), cast(b), cast(sum)))
        }
        multiply_add_pairs(a: __m512i, b: __m512i, sum: __m512i) -> __m512i {
            _mm512_dpwssd_epi32(sum, a, b)
        }
        transpose(rows: [__m512i; 16]) -> [__m512i; 16] {
            // Interleaving the two halves of the rows rotates each word's number by one bit.
            let low = _mm512_setr_epi32(0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
            let high = _mm512_add_epi32(low, _mm512_set1_epi32(8));
            let mut rows = rows;
            for _ in 0..4 {
                let before = rows;
                for i in 0..8 {
                    rows[2 * i] = _mm512_permutex2var_epi32(before[i], low, before[i + 8]);
                    rows[2 * i + 1] = _mm512_permutex2var_epi32(before[i], high, before[i + 8]);
                }
            }
            rows
        }
    }
}
