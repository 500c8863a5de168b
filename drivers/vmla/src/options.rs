//! The choices of engine and of vector instructions.

/// How kernels are run. Both give the same integers; sums of floats may round differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// Interprets every instruction. It needs the least memory.
    Reference,
    /// Runs loop nests as layers. The default, where it is built.
    #[cfg(feature = "lifted")]
    Lifted,
}

impl Engine {
    cfg_if::cfg_if! {
        if #[cfg(feature = "lifted")] {
            pub(crate) const FASTEST: Self = Self::Lifted;
        } else {
            pub(crate) const FASTEST: Self = Self::Reference;
        }
    }
}

impl Default for Engine {
    fn default() -> Self {
        Self::FASTEST
    }
}

/// Which vector instructions the lifted engine and the microkernels use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Vectors {
    /// The best that the processor has, found at run time.
    #[default]
    Best,
    /// At most AVX2, for x86 processors that slow their clocks for AVX-512.
    Avx2,
    /// Only those that the build's target always has.
    Portable,
    /// The same, with the contractions of bare metal, so that a host can test those. WebAssembly
    /// leaves them out.
    Firmware,
}
