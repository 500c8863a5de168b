//! Features from Linux, since the register that lists them is privileged.

#![allow(unsafe_code)]

use std::sync::LazyLock;

pub(super) const ABI_BITS: u64 = 0b1110_1111;

#[derive(Clone, Copy)]
enum Source {
    /// An extension of one letter, which has a bit of `HWCAP`.
    Letter(u8),
    /// A bit of the extensions that `riscv_hwprobe` reports, since Linux 6.4.
    Probe(u8),
    /// Vector registers of at least this many bits.
    Width(u64),
}
use Source::*;

/// The name, our bit, and where to find out.
const FEATURES: [(&str, u8, Source); 21] = [
    ("v", 0, Letter(b'v')),
    ("zvfhmin", 1, Probe(31)),
    ("zvfh", 2, Probe(30)),
    ("zvfbfwma", 3, Probe(54)),
    ("zvl256b", 5, Width(256)),
    ("zvl1024b", 6, Width(1024)),
    ("zvl4096b", 7, Width(4096)),
    ("zvl512b", 8, Width(512)),
    ("zvl2048b", 9, Width(2048)),
    ("f", 10, Letter(b'f')),
    ("d", 11, Letter(b'd')),
    ("c", 12, Letter(b'c')),
    ("zba", 13, Probe(3)),
    ("zbb", 14, Probe(4)),
    ("zbs", 15, Probe(5)),
    ("zvbb", 16, Probe(17)),
    ("zfh", 17, Probe(27)),
    ("zfhmin", 18, Probe(28)),
    ("zfa", 19, Probe(32)),
    ("zicond", 20, Probe(35)),
    ("zcb", 21, Probe(44)),
];

/// The bits of the features that this kernel reports on, and of those that are present.
static FOUND: LazyLock<(u64, u64)> = LazyLock::new(|| {
    // SAFETY: the function takes any number.
    let letters = unsafe { libc::getauxval(libc::AT_HWCAP) };
    let has = |letter: u8| letters >> (letter - b'a') & 1 != 0;
    let (probed, width) = (probe(), if has(b'v') { vector_bytes() * 8 } else { 0 });
    FEATURES.iter().fold((0, 0), |(known, present), &(_, bit, source)| {
        let answer = match source {
            Letter(letter) => Some(has(letter)),
            Probe(theirs) => probed.map(|word| word >> theirs & 1 != 0),
            Width(least) => Some(width >= least),
        };
        (
            known | u64::from(answer.is_some()) << bit,
            present | u64::from(answer == Some(true)) << bit,
        )
    })
});

pub(super) fn features() -> impl Iterator<Item = (&'static str, u8)> {
    FEATURES
        .into_iter()
        .map(|(name, bit, _)| (name, bit))
        .filter(|(_, bit)| FOUND.0 >> bit & 1 != 0)
}

pub(super) fn present() -> u64 {
    FOUND.1
}

/// The extensions that all cores have.
fn probe() -> Option<u64> {
    const RISCV_HWPROBE: libc::c_long = 258;
    const KEY_IMA_EXT_0: u64 = 4;
    let mut pair = [KEY_IMA_EXT_0, 0];
    // SAFETY: the call writes one pair of a key and a value, and an empty set means all cores.
    let status =
        unsafe { libc::syscall(RISCV_HWPROBE, &raw mut pair, 1usize, 0usize, 0usize, 0usize) };
    (status == 0 && pair[0] == KEY_IMA_EXT_0).then_some(pair[1])
}

/// The processor must have vectors.
fn vector_bytes() -> u64 {
    let bytes;
    // SAFETY: this only reads `vlenb`. By its number, it assembles for any target.
    unsafe { core::arch::asm!("csrr {}, 0xC22", out(reg) bytes, options(nomem, nostack)) };
    bytes
}
