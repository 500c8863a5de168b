//! The features that x86-64 machine code uses, for modules that do not record them.

use std::collections::BTreeSet;

use elf::ElfBytes;
use elf::abi::SHF_EXECINSTR;
use elf::endian::LittleEndian;
use iced_x86::{CpuidFeature, Decoder, DecoderOptions, Mnemonic};

/// LLVM's name of each feature that an instruction in the ELF file needs.
pub(super) fn features_used(file: &[u8]) -> impl Iterator<Item = &'static str> {
    let mut used = BTreeSet::new();
    if let Ok(elf) = ElfBytes::<LittleEndian>::minimal_parse(file) {
        let sections = elf.section_headers().into_iter().flatten();
        for section in sections.filter(|it| it.sh_flags & u64::from(SHF_EXECINSTR) != 0) {
            let (code, _) = elf.section_data(&section).unwrap_or_default();
            // LLVM emits `tzcnt` for any processor, since older ones take it for `bsf`.
            let instructions = Decoder::new(64, code, DecoderOptions::NONE).into_iter();
            for instruction in instructions.filter(|it| it.mnemonic() != Mnemonic::Tzcnt) {
                used.extend(instruction.cpuid_features());
            }
        }
    }
    used.into_iter().filter_map(llvm_name)
}

fn llvm_name(feature: CpuidFeature) -> Option<&'static str> {
    use CpuidFeature::*;
    Some(match feature {
        SSE3 => "sse3",
        SSSE3 => "ssse3",
        SSE4_1 => "sse4.1",
        SSE4_2 => "sse4.2",
        SSE4A => "sse4a",
        AVX => "avx",
        FMA => "fma",
        FMA4 => "fma4",
        XOP => "xop",
        F16C => "f16c",
        AVX2 => "avx2",
        AVX512F => "avx512f",
        AVX512CD => "avx512cd",
        AVX512VL => "avx512vl",
        AVX512DQ => "avx512dq",
        AVX512BW => "avx512bw",
        AVX512_IFMA => "avx512ifma",
        AVX512_VBMI => "avx512vbmi",
        AVX512_VPOPCNTDQ => "avx512vpopcntdq",
        AVX512_VNNI => "avx512vnni",
        AVX512_VBMI2 => "avx512vbmi2",
        AVX512_BITALG => "avx512bitalg",
        AVX512_BF16 => "avx512bf16",
        AVX512_FP16 => "avx512fp16",
        POPCNT => "popcnt",
        MOVBE => "movbe",
        LZCNT => "lzcnt",
        TBM => "tbm",
        BMI1 => "bmi",
        BMI2 => "bmi2",
        GFNI => "gfni",
        AVX_VNNI => "avxvnni",
        AVX_IFMA => "avxifma",
        AVX_VNNI_INT8 => "avxvnniint8",
        AVX_VNNI_INT16 => "avxvnniint16",
        AVX_NE_CONVERT => "avxneconvert",
        AMX_TILE => "amx-tile",
        AMX_INT8 => "amx-int8",
        AMX_BF16 => "amx-bf16",
        _ => return None,
    })
}
