//! One small set of vector operations, for each instruction set.

#![allow(unsafe_code)]

/// Methods of [`Simd`] whose bodies are intrinsics that work on registers alone.
#[cfg(any(avx, neon, simd128))]
macro_rules! intrinsics {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty $body:block)*) => {$(
        #[inline(always)]
        #[allow(unused_unsafe, reason = "WebAssembly's intrinsics are safe")]
        fn $name(self, $($argument: $type),*) -> $result {
            // SAFETY: `self` proves that the instructions are there.
            unsafe { $body }
        }
    )*};
}

#[cfg(avx)]
mod avx2;
#[cfg(avx)]
mod avx512;
#[cfg(neon)]
mod neon;
mod operations;
cfg_if::cfg_if! {
    if #[cfg(simd128)] {
        mod simd128;
        use simd128::Simd128 as Baseline;
    } else {
        mod portable;
        use portable::Portable as Baseline;
    }
}

pub use operations::{Job, Simd, array_of, clamp_f32};

use crate::options::Vectors;

/// The most 32-bit lanes in a vector of this target.
pub const MOST_WIDTH: usize = if cfg!(avx) { 16 } else { Baseline::WIDTH };

/// The vector instructions to use, known to be there.
#[derive(Clone, Copy)]
pub enum InstructionSet {
    Baseline,
    /// The same, with contractions as on bare metal.
    #[cfg(not(bare))]
    Firmware,
    #[cfg(avx)]
    Avx2(avx2::Avx2),
    #[cfg(avx)]
    Avx512(avx512::Avx512),
    #[cfg(neon)]
    Neon,
    #[cfg(neon)]
    NeonDot(neon::Neon<true>),
}

/// The constants of a [`Simd`], for code that is compiled only once.
#[derive(Clone, Copy)]
pub struct Traits {
    pub width: usize,
    pub tile_vectors: usize,
    pub has_quads: bool,
    pub quads_saturate: bool,
    pub wide_lane: fn(usize) -> usize,
}

impl Traits {
    const fn of<S: Simd>() -> Self {
        let has_quads = S::QUADS_ARE_SIGNED.is_some();
        Self {
            width: S::WIDTH,
            tile_vectors: S::TILE_VECTORS,
            has_quads,
            quads_saturate: S::QUADS_SATURATE,
            wide_lane: S::wide_lane,
        }
    }
}

impl InstructionSet {
    pub fn of(vectors: Vectors) -> Self {
        match vectors {
            #[cfg(avx)]
            Vectors::Best if let Some(simd) = avx512::Avx512::detect() => Self::Avx512(simd),
            #[cfg(avx)]
            Vectors::Best | Vectors::Avx2 if let Some(simd) = avx2::Avx2::detect() => {
                Self::Avx2(simd)
            }
            #[cfg(neon)]
            Vectors::Best if let Some(simd) = neon::Neon::detect() => Self::NeonDot(simd),
            #[cfg(neon)]
            Vectors::Best | Vectors::Avx2 => Self::Neon,
            #[cfg(not(bare))]
            Vectors::Firmware => Self::Firmware,
            _ => Self::Baseline,
        }
    }

    /// Whether contractions run as [`panels`](super::panels).
    #[inline(always)]
    pub fn is_firmware(self) -> bool {
        cfg_select! {
            bare => true,
            // No tests run there, and pages would download a second set of kernels.
            target_family = "wasm" => false,
            _ => matches!(self, Self::Firmware),
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Baseline if cfg!(simd128) => "portable kernels, lifted engine, simd128",
            Self::Baseline if cfg!(dsp) => "portable kernels, lifted engine, DSP multiply-adds",
            Self::Baseline => "portable kernels, lifted engine, baseline vectors",
            #[cfg(not(bare))]
            Self::Firmware => "portable kernels, lifted engine, as on firmware",
            #[cfg(avx)]
            Self::Avx2(_) => "portable kernels, lifted engine, AVX2",
            #[cfg(avx)]
            Self::Avx512(_) => "portable kernels, lifted engine, AVX-512 with VNNI",
            #[cfg(neon)]
            Self::Neon => "portable kernels, lifted engine, NEON",
            #[cfg(neon)]
            Self::NeonDot(_) => "portable kernels, lifted engine, NEON with dot products",
        }
    }

    /// This set, or one that it includes with narrower vectors if `lanes` would not fill its own.
    #[inline]
    pub fn for_lanes(self, _lanes: usize) -> Self {
        match self {
            #[cfg(avx)]
            Self::Avx512(simd) if _lanes < 16 => Self::Avx2(simd.avx2()),
            _ => self,
        }
    }

    #[inline]
    pub fn traits(self) -> Traits {
        match self {
            Self::Baseline => Traits::of::<Baseline>(),
            #[cfg(not(bare))]
            Self::Firmware => Traits::of::<Baseline>(),
            #[cfg(avx)]
            Self::Avx2(_) => Traits::of::<avx2::Avx2>(),
            #[cfg(avx)]
            Self::Avx512(_) => Traits::of::<avx512::Avx512>(),
            #[cfg(neon)]
            Self::Neon => Traits::of::<neon::Neon<false>>(),
            #[cfg(neon)]
            Self::NeonDot(_) => Traits::of::<neon::Neon<true>>(),
        }
    }

    #[inline]
    pub fn run<J: Job>(self, job: J) -> J::Output {
        #[inline(never)]
        fn apart<J: Job>(job: J, simd: impl Simd) -> J::Output {
            job.run(simd)
        }
        match self {
            Self::Baseline => apart(job, Baseline),
            #[cfg(not(bare))]
            Self::Firmware => apart(job, Baseline),
            #[cfg(avx)]
            Self::Avx2(simd) => simd.run(job),
            #[cfg(avx)]
            Self::Avx512(simd) => simd.run(job),
            #[cfg(neon)]
            Self::Neon => apart(job, neon::Neon::PLAIN),
            #[cfg(neon)]
            Self::NeonDot(simd) => simd.run(job),
        }
    }

    /// Runs an `#[inline(always)]` closure whose plain loops the compiler vectorises.
    #[inline(always)]
    pub fn vectorise(self, work: impl FnOnce()) {
        struct Plain<F>(F);

        impl<F: FnOnce()> Job for Plain<F> {
            type Output = ();

            #[inline(always)]
            fn run<S: Simd>(self, _: S) {
                self.0();
            }
        }
        // Elsewhere the compiler may use the target's vectors anyway.
        if cfg!(avx) { self } else { Self::Baseline }.run(Plain(work));
    }
}
