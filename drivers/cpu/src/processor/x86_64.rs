//! Features from the `cpuid` instruction, which needs no operating system.

#![allow(unsafe_code)]

use core::arch::x86_64::{__cpuid_count, _xgetbv, CpuidResult};
use core::sync::atomic::{AtomicU64, Ordering};

pub(super) const ABI_BITS: u64 = ((1 << 33) - 1) | 0b111 << 50;
/// Set in the cached word, so that it is never zero.
const DETECTED: u64 = 1 << 63;

/// The registers that the operating system must be saving, as bits of XCR0.
const ANY: u32 = 0;
const YMM: u32 = 0b110;
const ZMM: u32 = YMM | 0b111 << 5;
const TILES: u32 = 0b11 << 17;
const MORE_GPRS: u32 = 1 << 19;

/// A word that `cpuid` gives.
#[derive(Clone, Copy)]
enum Word {
    Leaf1Ecx,
    Leaf7Ebx,
    Leaf7Ecx,
    Leaf7Edx,
    Leaf7Sub1Eax,
    Leaf7Sub1Edx,
    ExtendedEcx,
}
use Word::*;

/// The name, our bit, where `cpuid` reports it, and the registers that it uses.
const FEATURES: &[(&str, u8, Word, u8, u32)] = &[
    ("sse3", 0, Leaf1Ecx, 0, ANY),
    ("ssse3", 1, Leaf1Ecx, 9, ANY),
    ("sse4.1", 2, Leaf1Ecx, 19, ANY),
    ("sse4.2", 3, Leaf1Ecx, 20, ANY),
    ("sse4a", 4, ExtendedEcx, 6, ANY),
    ("avx", 10, Leaf1Ecx, 28, YMM),
    ("fma", 11, Leaf1Ecx, 12, YMM),
    ("fma4", 12, ExtendedEcx, 16, YMM),
    ("xop", 13, ExtendedEcx, 11, YMM),
    ("f16c", 14, Leaf1Ecx, 29, YMM),
    ("avx2", 15, Leaf7Ebx, 5, YMM),
    ("avx512f", 20, Leaf7Ebx, 16, ZMM),
    ("avx512cd", 21, Leaf7Ebx, 28, ZMM),
    ("avx512vl", 22, Leaf7Ebx, 31, ZMM),
    ("avx512dq", 23, Leaf7Ebx, 17, ZMM),
    ("avx512bw", 24, Leaf7Ebx, 30, ZMM),
    ("avx512ifma", 25, Leaf7Ebx, 21, ZMM),
    ("avx512vbmi", 26, Leaf7Ecx, 1, ZMM),
    ("avx512vpopcntdq", 27, Leaf7Ecx, 14, ZMM),
    ("avx512vnni", 28, Leaf7Ecx, 11, ZMM),
    ("avx512vbmi2", 29, Leaf7Ecx, 6, ZMM),
    ("avx512bitalg", 30, Leaf7Ecx, 12, ZMM),
    ("avx512bf16", 31, Leaf7Sub1Eax, 5, ZMM),
    ("avx512fp16", 32, Leaf7Edx, 23, ZMM),
    ("popcnt", 33, Leaf1Ecx, 23, ANY),
    ("movbe", 34, Leaf1Ecx, 22, ANY),
    ("lzcnt", 35, ExtendedEcx, 5, ANY),
    ("tbm", 36, ExtendedEcx, 21, ANY),
    ("bmi", 37, Leaf7Ebx, 3, ANY),
    ("bmi2", 38, Leaf7Ebx, 8, ANY),
    ("gfni", 39, Leaf7Ecx, 8, ANY),
    ("avxvnni", 40, Leaf7Sub1Eax, 4, YMM),
    ("avxifma", 41, Leaf7Sub1Eax, 23, YMM),
    ("avxvnniint8", 42, Leaf7Sub1Edx, 4, YMM),
    ("avxvnniint16", 43, Leaf7Sub1Edx, 10, YMM),
    ("avxneconvert", 44, Leaf7Sub1Edx, 5, YMM),
    ("egpr", 45, Leaf7Sub1Edx, 21, MORE_GPRS),
    ("amx-tile", 50, Leaf7Edx, 24, TILES),
    ("amx-int8", 51, Leaf7Edx, 25, TILES),
    ("amx-bf16", 52, Leaf7Edx, 22, TILES),
];

pub(super) fn features() -> impl Iterator<Item = (&'static str, u8)> {
    FEATURES.iter().map(|&(name, bit, ..)| (name, bit))
}

#[inline]
pub(super) fn present() -> u64 {
    // In a virtual machine, each `cpuid` takes tens of microseconds.
    static CACHE: AtomicU64 = AtomicU64::new(0);
    if CACHE.load(Ordering::Relaxed) == 0 {
        CACHE.store(detect(), Ordering::Relaxed);
    }
    CACHE.load(Ordering::Relaxed)
}

#[cold]
fn detect() -> u64 {
    const OSXSAVE: u32 = 1 << 27;
    let absent = CpuidResult { eax: 0, ebx: 0, ecx: 0, edx: 0 };
    let (leaf1, extended) = (__cpuid_count(1, 0), __cpuid_count(0x8000_0001, 0));
    let leaf7 = if __cpuid_count(0, 0).eax >= 7 { __cpuid_count(7, 0) } else { absent };
    let sub1 = if leaf7.eax >= 1 { __cpuid_count(7, 1) } else { absent };
    let words = [leaf1.ecx, leaf7.ebx, leaf7.ecx, leaf7.edx, sub1.eax, sub1.edx, extended.ecx];
    // SAFETY: OSXSAVE says that the instruction exists and is allowed.
    let saved = if leaf1.ecx & OSXSAVE != 0 { unsafe { _xgetbv(0) as u32 } } else { 0 };
    FEATURES.iter().fold(DETECTED, |bits, &(_, bit, word, position, registers)| {
        let is_usable = words[word as usize] >> position & 1 != 0 && saved & registers == registers;
        bits | u64::from(is_usable) << bit
    })
}
