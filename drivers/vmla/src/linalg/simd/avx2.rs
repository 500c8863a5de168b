//! AVX2 with fused multiply-add, chosen at run time.

use core::arch::x86_64::*;
use core::ops::Range;

use bytemuck::cast;

use super::{Job, Simd};

cpufeatures::new!(processor, "avx2", "fma");

/// Proof that the processor and the operating system support AVX2 and FMA.
#[derive(Clone, Copy)]
pub struct Avx2(());

impl Avx2 {
    pub fn detect() -> Option<Self> {
        processor::get().then_some(Self(()))
    }

    pub fn run<J: Job>(self, job: J) -> J::Output {
        #[target_feature(enable = "avx2,fma")]
        fn with_avx2<J: Job>(simd: Avx2, job: J) -> J::Output {
            job.run(simd)
        }
        // SAFETY: `self` proves that the instructions are there.
        unsafe { with_avx2(self, job) }
    }

    intrinsics! {
        mask(lanes: Range<usize>) -> __m256i {
            let numbers = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
            let is_early = _mm256_cmpgt_epi32(_mm256_set1_epi32(lanes.start as i32), numbers);
            _mm256_andnot_si256(is_early, _mm256_cmpgt_epi32(_mm256_set1_epi32(lanes.end as i32), numbers))
        }
    }
}

impl Simd for Avx2 {
    const TILE_VECTORS: usize = 2;
    type Vector = __m256i;
    type Square = [__m256i; 8];
    type Bytes = i64;
    type BytePairs = __m128i;

    #[inline(always)]
    unsafe fn read_some(self, from: *const u8, lanes: Range<usize>) -> __m256i {
        // SAFETY: `self` proves that the instruction is there, and it touches only these lanes.
        unsafe { _mm256_maskload_epi32(from.cast(), self.mask(lanes)) }
    }

    #[inline(always)]
    unsafe fn write_some(self, to: *mut u8, lanes: Range<usize>, vector: __m256i) {
        // SAFETY: as for reading.
        unsafe { _mm256_maskstore_epi32(to.cast(), self.mask(lanes), vector) }
    }

    intrinsics! {
        prefetch(address: *const u8) -> () { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
        prefetch_later(address: *const u8) -> () { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
        splat(word: u32) -> __m256i { _mm256_set1_epi32(word as i32) }
        widen(bytes: i64) -> __m256i { _mm256_cvtepi8_epi32(_mm_cvtsi64_si128(bytes)) }
        widen_pairs(bytes: __m128i) -> __m256i { _mm256_cvtepi8_epi16(bytes) }
        pair(first: __m256i, second: __m256i) -> __m256i {
            _mm256_blend_epi16::<0xAA>(first, _mm256_slli_epi32::<16>(second))
        }
        and(a: __m256i, b: __m256i) -> __m256i { _mm256_and_si256(a, b) }
        sub_i16(a: __m256i, b: __m256i) -> __m256i { _mm256_sub_epi16(a, b) }
        add_i32(a: __m256i, b: __m256i) -> __m256i { _mm256_add_epi32(a, b) }
        add_f32(a: __m256i, b: __m256i) -> __m256i { cast(_mm256_add_ps(cast(a), cast(b))) }
        multiply_add_f32(a: __m256i, b: __m256i, sum: __m256i) -> __m256i {
            cast(_mm256_fmadd_ps(cast(a), cast(b), cast(sum)))
        }
        multiply_add_pairs(a: __m256i, b: __m256i, sum: __m256i) -> __m256i {
            _mm256_add_epi32(sum, _mm256_madd_epi16(a, b))
        }
        transpose(rows: [__m256i; 8]) -> [__m256i; 8] {
            // Three rounds swap ever larger blocks: words, pairs of words, and halves.
            let (mut words, mut pairs, mut halves) = (rows, rows, rows);
            for i in [0, 2, 4, 6] {
                words[i] = _mm256_unpacklo_epi32(rows[i], rows[i + 1]);
                words[i + 1] = _mm256_unpackhi_epi32(rows[i], rows[i + 1]);
            }
            for (i, to) in [(0, 0), (1, 2), (4, 4), (5, 6)] {
                pairs[to] = _mm256_unpacklo_epi64(words[i], words[i + 2]);
                pairs[to + 1] = _mm256_unpackhi_epi64(words[i], words[i + 2]);
            }
            for i in 0..4 {
                halves[i] = _mm256_permute2x128_si256::<0x20>(pairs[i], pairs[i + 4]);
                halves[i + 4] = _mm256_permute2x128_si256::<0x31>(pairs[i], pairs[i + 4]);
            }
            halves
        }
    }
}
