//! Features from the operating system, since their registers are privileged.

use std::sync::LazyLock;

pub(super) const ABI_BITS: u64 = (1 << 36) - 1;

macro_rules! features {
    ($($llvm:literal $bit:literal $rust:tt,)*) => {
        pub(super) fn features() -> impl Iterator<Item = (&'static str, u8)> {
            [$(($llvm, $bit)),*].into_iter()
        }

        pub(super) fn present() -> u64 {
            static CACHE: LazyLock<u64> = LazyLock::new(|| {
                $(u64::from(std::arch::is_aarch64_feature_detected!($rust)) << $bit)|*
            });
            *CACHE
        }
    };
}

features! {
    "fp-armv8" 0 "fp",
    "lse" 1 "lse",
    "fullfp16" 10 "fp16",
    "fp16fml" 11 "fhm",
    "dotprod" 12 "dotprod",
    "i8mm" 13 "i8mm",
    "bf16" 14 "bf16",
    "sve" 20 "sve",
    "sve2" 21 "sve2",
    "sve2-bitperm" 23 "sve2-bitperm",
    "f32mm" 24 "f32mm",
    "f64mm" 25 "f64mm",
    "rdm" 40 "rdm",
    "sha3" 41 "sha3",
}
