//! The types of tensors' elements.

use core::fmt;

use bytemuck::{Pod, Zeroable};

/// The type of a tensor's elements, as IREE numbers them.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(transparent)]
pub struct ElementType(u32);

/// The family of an [`ElementType`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ElementClass {
    /// An integer that the program may take as signed or unsigned.
    Signless,
    /// A signed integer.
    Signed,
    /// An unsigned integer.
    Unsigned,
    /// A truth value in one byte.
    Bool,
    /// An IEEE 754 float.
    Float,
    /// A `bf16`.
    BrainFloat,
    /// A pair of IEEE 754 floats.
    Complex,
    /// An 8-bit float, or opaque bits.
    Other,
}

macro_rules! element_types {
    ($($constant:ident $name:literal $family:literal $bits:literal;)*) => {
        impl ElementType {
            $(
                #[doc = concat!("`", $name, "`")]
                pub const $constant: Self = Self($family << 24 | $bits);
            )*
        }

        const NAMES: &[(ElementType, &str)] = &[$((ElementType::$constant, $name)),*];
    };
}

element_types! {
    I1 "i1" 0x13 8;
    I4 "i4" 0x10 4;
    I8 "i8" 0x10 8;
    I16 "i16" 0x10 16;
    I32 "i32" 0x10 32;
    I64 "i64" 0x10 64;
    SI4 "si4" 0x11 4;
    SI8 "si8" 0x11 8;
    SI16 "si16" 0x11 16;
    SI32 "si32" 0x11 32;
    SI64 "si64" 0x11 64;
    UI4 "ui4" 0x12 4;
    UI8 "ui8" 0x12 8;
    UI16 "ui16" 0x12 16;
    UI32 "ui32" 0x12 32;
    UI64 "ui64" 0x12 64;
    F16 "f16" 0x21 16;
    F32 "f32" 0x21 32;
    F64 "f64" 0x21 64;
    BF16 "bf16" 0x22 16;
    CF64 "cf64" 0x23 64;
    CF128 "cf128" 0x23 128;
    F8_E5M2 "f8E5M2" 0x24 8;
    F8_E4M3_FN "f8E4M3FN" 0x25 8;
    F8_E5M2_FNUZ "f8E5M2FNUZ" 0x26 8;
    F8_E4M3_FNUZ "f8E4M3FNUZ" 0x27 8;
    F8_E8M0_FNU "f8E8M0FNU" 0x28 8;
}

impl ElementType {
    /// The type that IREE numbers `code`.
    pub const fn from_code(code: u32) -> Self {
        Self(code)
    }

    /// IREE's number for the type.
    pub const fn code(self) -> u32 {
        self.0
    }

    /// The type that IREE calls `name`, such as `f32` or `ui8`.
    pub fn from_name(name: &str) -> Option<Self> {
        NAMES.iter().find(|known| known.1 == name).map(|known| known.0)
    }

    /// The size of one element in a tensor.
    pub const fn bits(self) -> u32 {
        self.0 & 0xFF
    }

    /// The type's family.
    pub const fn class(self) -> ElementClass {
        match self.0 >> 24 {
            0x10 => ElementClass::Signless,
            0x11 => ElementClass::Signed,
            0x12 => ElementClass::Unsigned,
            0x13 => ElementClass::Bool,
            0x21 => ElementClass::Float,
            0x22 => ElementClass::BrainFloat,
            0x23 => ElementClass::Complex,
            _ => ElementClass::Other,
        }
    }

    /// Whether data of this type may stand for `expected`. Integers of one width may, since most
    /// programs' integers have no sign.
    pub(crate) fn fits(self, expected: Self) -> bool {
        let is_integer = |element: Self| element.0 >> 28 == 1;
        let is_opaque = self.0 >> 24 == 0;
        let interchangeable = is_opaque || (is_integer(self) && is_integer(expected));
        self == expected || (interchangeable && self.bits() == expected.bits())
    }
}

impl fmt::Display for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((_, name)) = NAMES.iter().find(|known| known.0 == *self) {
            return f.write_str(name);
        }
        let prefix = match self.class() {
            ElementClass::Signless => "i",
            ElementClass::Signed => "si",
            ElementClass::Unsigned => "ui",
            _ => "*",
        };
        write!(f, "{prefix}{}", self.bits())
    }
}

impl fmt::Debug for ElementType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// A Rust type that tensors can hold.
pub trait Element: Pod {
    /// The matching element type.
    const TYPE: ElementType;
}

macro_rules! elements {
    ($($type:ty: $constant:ident)*) => {$(
        impl Element for $type {
            const TYPE: ElementType = ElementType::$constant;
        }
    )*};
}
elements!(i8: I8 i16: I16 i32: I32 i64: I64 u8: UI8 u16: UI16 u32: UI32 u64: UI64 f32: F32 f64: F64);
