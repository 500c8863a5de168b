//! AVX2 with fused multiply-add, chosen at run time.

use core::arch::x86_64::*;

use bytemuck::cast;

use super::operations::{Job, Simd};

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
        mask(lanes: usize) -> __m256i {
            let numbers = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
            _mm256_cmpgt_epi32(_mm256_set1_epi32(lanes as i32), numbers)
        }
    }
}

impl Simd for Avx2 {
    const TILE_VECTORS: usize = 2;
    const QUADS_ARE_SIGNED: Option<bool> = Some(false);
    const QUADS_SATURATE: bool = true;
    type Vector = __m256i;
    type Square = [__m256i; 8];
    type Bytes = i64;
    type BytePairs = __m128i;

    #[inline(always)]
    unsafe fn read_some(self, from: *const u8, lanes: usize) -> __m256i {
        // SAFETY: `self` proves that the instruction is there, and it touches only these lanes.
        unsafe { _mm256_maskload_epi32(from.cast(), self.mask(lanes)) }
    }

    #[inline(always)]
    unsafe fn write_some(self, to: *mut u8, lanes: usize, vector: __m256i) {
        // SAFETY: as for reading.
        unsafe { _mm256_maskstore_epi32(to.cast(), self.mask(lanes), vector) }
    }

    #[inline(always)]
    fn multiply_add_quads(self, a: __m256i, b: __m256i, sum: __m256i) -> __m256i {
        // SAFETY: `self` proves that the instructions are there.
        unsafe { multiply_add_quads(a, b, sum) }
    }

    #[inline(always)]
    fn wide_lane(lane: usize) -> usize {
        lane % 2 * 4 + lane / 2
    }

    #[inline(always)]
    fn rescale<const SIGNED: bool>(
        self,
        a: __m256i,
        multiplier: __m256i,
        rounding: [__m256i; 2],
        shift: __m256i,
    ) -> __m256i {
        // SAFETY: `self` proves that the instructions are there.
        unsafe {
            let (mut sums, sign) = (rounding, _mm256_set1_epi64x(1 << 31));
            let odd = [_mm256_shuffle_epi32::<0xF5>(a), _mm256_shuffle_epi32::<0xF5>(multiplier)];
            for (sum, [a, multiplier]) in sums.iter_mut().zip([[a, multiplier], odd]) {
                *sum = _mm256_add_epi64(*sum, _mm256_mul_epi32(a, multiplier));
                if SIGNED {
                    *sum = _mm256_sub_epi64(*sum, _mm256_and_si256(a, sign));
                }
            }
            let high = _mm256_blend_epi32::<0xAA>(_mm256_shuffle_epi32::<0xF5>(sums[0]), sums[1]);
            _mm256_srav_epi32(high, shift)
        }
    }

    #[inline(always)]
    fn sum_rows(self, rows: [__m256i; 8], add: impl Fn(__m256i, __m256i) -> __m256i) -> __m256i {
        // SAFETY: `self` proves that the instructions are there.
        unsafe {
            let mut sums = rows;
            for i in 0..4 {
                let (a, b) = (sums[2 * i], sums[2 * i + 1]);
                sums[i] = add(_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b));
            }
            for i in 0..2 {
                let (a, b) = (sums[2 * i], sums[2 * i + 1]);
                sums[i] = add(_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b));
            }
            let (a, b) = (sums[0], sums[1]);
            add(_mm256_blend_epi32::<0xF0>(a, b), _mm256_permute2x128_si256::<0x21>(a, b))
        }
    }

    intrinsics! {
        prefetch(address: *const u8) -> () { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
        prefetch_far(address: *const u8) -> () { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
        splat(word: u32) -> __m256i { _mm256_set1_epi32(word as i32) }
        widen_pairs(bytes: __m128i) -> __m256i { _mm256_cvtepi8_epi16(bytes) }
        pair(first: i64, second: i64) -> __m256i {
            _mm256_cvtepi8_epi16(_mm_unpacklo_epi8(_mm_cvtsi64_si128(first), _mm_cvtsi64_si128(second)))
        }
        pair_twice(first: __m128i, second: __m128i) -> [__m256i; 2] {
            let (first, second) = (_mm256_cvtepi8_epi16(first), _mm256_cvtepi8_epi16(second));
            [_mm256_unpacklo_epi16(first, second), _mm256_unpackhi_epi16(first, second)]
        }
        reorder(vectors: [__m256i; 2]) -> [__m256i; 2] {
            let [a, b] = vectors;
            [_mm256_permute2x128_si256::<0x20>(a, b), _mm256_permute2x128_si256::<0x31>(a, b)]
        }
        narrow(vectors: [__m256i; 4]) -> __m256i {
            let [a, b, c, d] = vectors;
            let bytes = _mm256_packs_epi16(_mm256_packs_epi32(a, b), _mm256_packs_epi32(c, d));
            _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7))
        }
        xor(a: __m256i, b: __m256i) -> __m256i { _mm256_xor_si256(a, b) }
        sqrt_f32(a: __m256i) -> __m256i { cast(_mm256_sqrt_ps(cast(a))) }
        clamp_i32(a: __m256i, low: __m256i, high: __m256i) -> __m256i {
            _mm256_min_epi32(_mm256_max_epi32(a, low), high)
        }
        clamp_f32(a: __m256i, low: __m256i, high: __m256i) -> __m256i {
            cast(_mm256_max_ps(cast(low), _mm256_min_ps(cast(high), cast(a))))
        }
        multiply_add_split_quads(a: __m256i, b: __m256i, sum: __m256i) -> __m256i {
            let low = _mm256_srai_epi16::<8>(_mm256_slli_epi16::<8>(b));
            let sum = Self(()).multiply_add_pairs(_mm256_and_si256(a, _mm256_set1_epi16(0xFF)), low, sum);
            Self(()).multiply_add_pairs(_mm256_srli_epi16::<8>(a), _mm256_srai_epi16::<8>(b), sum)
        }
        watch_quads(most: __m256i, quads: __m256i) -> __m256i {
            _mm256_max_epi16(most, _mm256_maddubs_epi16(quads, _mm256_set1_epi8(1)))
        }
        would_saturate(most: __m256i) -> bool {
            _mm256_movemask_epi8(_mm256_cmpgt_epi16(most, _mm256_set1_epi16(256))) != 0
        }
        dot_bytes(a: __m256i, b: __m256i, sum: __m256i) -> __m256i {
            // |a| times b, or times its complement if a is negative: two such products always fit
            // 16 bits, so nothing saturates.
            let flipped = _mm256_xor_si256(b, _mm256_cmpgt_epi8(_mm256_setzero_si256(), a));
            let pairs = _mm256_maddubs_epi16(_mm256_abs_epi8(a), flipped);
            _mm256_add_epi32(sum, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)))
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

/// A full tile leaves one register spare. The compiler would take more, and spill a sum.
#[inline]
#[target_feature(enable = "avx2")]
fn multiply_add_quads(a: __m256i, b: __m256i, mut sum: __m256i) -> __m256i {
    #[repr(align(32))]
    struct Ones(#[expect(dead_code)] [i16; 16]);
    static ONES: Ones = Ones([1; 16]);
    // SAFETY: it reads only `ONES`.
    unsafe {
        core::arch::asm!(
            "vpmaddubsw {products}, {a}, {b}",
            "vpmaddwd {products}, {products}, [rip + {ones}]",
            "vpaddd {sum}, {sum}, {products}",
            a = in(ymm_reg) a,
            b = in(ymm_reg) b,
            sum = inout(ymm_reg) sum,
            products = out(ymm_reg) _,
            ones = sym ONES,
            options(pure, readonly, nostack, preserves_flags),
        );
    }
    sum
}
