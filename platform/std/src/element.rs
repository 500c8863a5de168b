//! How the bytes of one element stand for a number.

use half::{bf16, f16};
use yuree_core::{ElementClass, ElementType};

use crate::float8::Float8;

/// What the bytes of an element mean.
#[derive(Clone, Copy)]
pub(crate) enum Encoding {
    Integer {
        min: i128,
        max: i128,
    },
    Bool,
    Float(Float),
    /// Complex numbers, packed sub-byte types and opaque data.
    Raw,
}

#[derive(Clone, Copy)]
pub(crate) enum Float {
    F8(Float8),
    F16,
    Bf16,
    F32,
    F64,
}

impl Encoding {
    pub(crate) fn of(element: ElementType) -> Self {
        let bits = element.bits();
        let half_range = || 1i128 << (bits - 1);
        match (element.class(), bits) {
            (ElementClass::Bool, 8) => Self::Bool,
            // A signless integer is only bits, so it may be written either way.
            (ElementClass::Signless, 8 | 16 | 32 | 64) => {
                Self::Integer { min: -half_range(), max: 2 * half_range() - 1 }
            }
            (ElementClass::Signed, 8 | 16 | 32 | 64) => {
                Self::Integer { min: -half_range(), max: half_range() - 1 }
            }
            (ElementClass::Unsigned, 8 | 16 | 32 | 64) => {
                Self::Integer { min: 0, max: 2 * half_range() - 1 }
            }
            (ElementClass::Float, 16) => Self::Float(Float::F16),
            (ElementClass::Float, 32) => Self::Float(Float::F32),
            (ElementClass::Float, 64) => Self::Float(Float::F64),
            (ElementClass::BrainFloat, 16) => Self::Float(Float::Bf16),
            _ => Float8::named(&element.to_string())
                .map_or(Self::Raw, |format| Self::Float(Float::F8(format))),
        }
    }
}

impl Float {
    pub(crate) fn decode(self, bytes: &[u8]) -> f64 {
        let bits = read_unsigned(bytes);
        match self {
            Self::F8(format) => format.decode(bits as u8),
            Self::F16 => f16::from_bits(bits as u16).to_f64(),
            Self::Bf16 => bf16::from_bits(bits as u16).to_f64(),
            Self::F32 => f32::from_bits(bits as u32).into(),
            Self::F64 => f64::from_bits(bits),
        }
    }

    /// The bits of the nearest value. Narrow formats round through `f32`, as in IREE.
    pub(crate) fn encode(self, value: f64) -> u64 {
        let single = value as f32;
        match self {
            Self::F8(format) => format.encode(single.into()).into(),
            Self::F16 => f16::from_f32(single).to_bits().into(),
            Self::Bf16 => bf16::from_f32(single).to_bits().into(),
            Self::F32 => single.to_bits().into(),
            Self::F64 => value.to_bits(),
        }
    }
}

/// The bytes in one written value: an element, or one byte of a packed type.
pub(crate) fn unit_size(element: ElementType) -> usize {
    if is_packed(element) { 1 } else { element.bits() as usize / 8 }
}

/// Whether elements share bytes, as those of `i4` do.
pub(crate) fn is_packed(element: ElementType) -> bool {
    element.bits() == 0 || !element.bits().is_multiple_of(8)
}

/// Whether two types are equal, or have one width and differ only in what one leaves unsaid.
///
/// The signless `i8` stands for `si8` or `ui8`, and the opaque `*16` for any type of 16 bits.
pub fn interchangeable(left: ElementType, right: ElementType) -> bool {
    let covers = |vague: ElementType, precise: ElementType| {
        let is_integer = matches!(precise.class(), ElementClass::Signed | ElementClass::Unsigned);
        vague == opaque(vague.bits()) || (vague.class() == ElementClass::Signless && is_integer)
    };
    left == right || (left.bits() == right.bits() && (covers(left, right) || covers(right, left)))
}

/// The type that says nothing but its width.
pub(crate) fn opaque(bits: u32) -> ElementType {
    ElementType::from_code(bits)
}

pub(crate) fn read_unsigned(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}
