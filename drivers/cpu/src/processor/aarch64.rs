//! Features from the operating system, since their registers are privileged.

use std::sync::LazyLock;

pub(super) const ABI_BITS: u64 = (1 << 36) - 1;

/// Those that the standard library cannot detect: the name, our bit, and that of Linux's `HWCAP2`.
const IN_HWCAP2: &[(&str, u8, u8)] = if cfg!(any(target_os = "linux", target_os = "android")) {
    &[
        ("lse128", 2, 47),
        ("sve2p1", 22, 36),
        ("sme", 30, 23),
        ("sme2", 31, 37),
        ("sme2p1", 32, 38),
        ("sme-f16f16", 33, 42),
        ("sme-f64f64", 34, 25),
        ("sme-i16i64", 35, 24),
    ]
} else {
    &[]
};

#[allow(unsafe_code)]
fn present_in_hwcap2() -> u64 {
    let word: u64 = cfg_select! {
        // SAFETY: the function takes any number.
        any(target_os = "linux", target_os = "android") => unsafe { libc::getauxval(libc::AT_HWCAP2) },
        _ => 0,
    };
    IN_HWCAP2.iter().fold(0, |bits, (_, ours, theirs)| bits | (word >> theirs & 1) << ours)
}

macro_rules! features {
    ($($llvm:literal $bit:literal $rust:tt,)*) => {
        pub(super) fn features() -> impl Iterator<Item = (&'static str, u8)> {
            [$(($llvm, $bit)),*].into_iter().chain(IN_HWCAP2.iter().map(|&(name, bit, _)| (name, bit)))
        }

        pub(super) fn present() -> u64 {
            static CACHE: LazyLock<u64> = LazyLock::new(|| {
                $(u64::from(std::arch::is_aarch64_feature_detected!($rust)) << $bit)|* | present_in_hwcap2()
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
