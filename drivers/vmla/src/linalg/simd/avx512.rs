//! AVX-512 with the integer dot products of VNNI, chosen at run time.

use core::arch::x86_64::*;
use core::ops::Range;

use bytemuck::cast;

use super::avx2::Avx2;
use super::{Job, Simd};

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
fn mask(lanes: Range<usize>) -> __mmask16 {
    ((1u32 << lanes.end) - (1 << lanes.start)) as __mmask16
}

impl Simd for Avx512 {
    const TILE_VECTORS: usize = 4;
    type Vector = __m512i;
    type Square = [__m512i; 16];
    type Bytes = __m128i;
    type BytePairs = __m256i;

    #[inline(always)]
    unsafe fn read_some(self, from: *const u8, lanes: Range<usize>) -> __m512i {
        // SAFETY: `self` proves that the instruction is there, and it touches only these lanes.
        unsafe { _mm512_maskz_loadu_epi32(mask(lanes), from.cast()) }
    }

    #[inline(always)]
    unsafe fn write_some(self, to: *mut u8, lanes: Range<usize>, vector: __m512i) {
        // SAFETY: as for reading.
        unsafe { _mm512_mask_storeu_epi32(to.cast(), mask(lanes), vector) }
    }

    intrinsics! {
        prefetch(address: *const u8) -> () { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
        prefetch_later(address: *const u8) -> () { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
        splat(word: u32) -> __m512i { _mm512_set1_epi32(word as i32) }
        widen(bytes: __m128i) -> __m512i { _mm512_cvtepi8_epi32(bytes) }
        widen_pairs(bytes: __m256i) -> __m512i { _mm512_cvtepi8_epi16(bytes) }
        pair(first: __m512i, second: __m512i) -> __m512i {
            _mm512_mask_blend_epi16(0xAAAA_AAAA, first, _mm512_slli_epi32::<16>(second))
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
