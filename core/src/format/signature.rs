//! Calling conventions, such as `0rICiD_r`.

use core::fmt;

use crate::vm::isa::Class;
use crate::{ElementType, limits};

/// The type of an argument or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum ValueType {
    /// A 32-bit or narrower integer.
    I32,
    /// A 64-bit integer.
    I64,
    /// A 32-bit float.
    F32,
    /// A 64-bit float.
    F64,
    /// A tensor, a buffer, a list or another object.
    Ref,
}

impl ValueType {
    pub(crate) fn from_letter(letter: u8) -> Option<Self> {
        Some(match letter {
            b'i' => Self::I32,
            b'I' => Self::I64,
            b'f' => Self::F32,
            b'F' => Self::F64,
            b'r' => Self::Ref,
            _ => return None,
        })
    }

    /// The element type of a plain number, or `None` for a ref.
    pub fn element(self) -> Option<ElementType> {
        match self {
            Self::I32 => Some(ElementType::I32),
            Self::I64 => Some(ElementType::I64),
            Self::F32 => Some(ElementType::F32),
            Self::F64 => Some(ElementType::F64),
            Self::Ref => None,
        }
    }

    /// The registers that hold a value of this type.
    pub fn class(self) -> Class {
        match self {
            Self::I32 | Self::F32 => Class::Word,
            Self::I64 | Self::F64 => Class::Wide,
            Self::Ref => Class::Ref,
        }
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::I32 => "an i32",
            Self::I64 => "an i64",
            Self::F32 => "an f32",
            Self::F64 => "an f64",
            Self::Ref => "a tensor or other object",
        })
    }
}

/// The types that a function takes and gives.
///
/// Each is a letter: `i`, `I`, `f`, `F` or `r`. Arguments between `C` and `D` repeat.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Signature<'a> {
    /// The letters of the arguments.
    pub arguments: &'a [u8],
    /// The letters of the results.
    pub results: &'a [u8],
}

impl<'a> Signature<'a> {
    /// Splits a calling convention, leaving its letters unchecked.
    pub(super) fn split(text: &'a [u8]) -> Option<Self> {
        let Some((&version, text)) = text.split_first() else { return Some(Self::default()) };
        if version != b'0' || text.len() > limits::SIGNATURE_LENGTH {
            return None;
        }
        let mut halves = text.splitn(2, |&letter| letter == b'_');
        let mut half = || halves.next().filter(|&half| half != b"v").unwrap_or_default();
        Some(Self { arguments: half(), results: half() })
    }

    /// Whether all letters are types, so that nothing repeats.
    pub(crate) fn is_fixed(self) -> bool {
        let mut letters = self.arguments.iter().chain(self.results);
        letters.all(|&letter| ValueType::from_letter(letter).is_some())
    }

    /// The type of each argument, for a signature where nothing repeats.
    pub fn argument_types(self) -> impl Iterator<Item = ValueType> + 'a {
        self.arguments.iter().copied().filter_map(ValueType::from_letter)
    }

    /// The type of each result.
    pub fn result_types(self) -> impl Iterator<Item = ValueType> + 'a {
        self.results.iter().copied().filter_map(ValueType::from_letter)
    }

    /// The type of each argument, with the register that the callee finds it in.
    pub(crate) fn argument_registers(self) -> impl Iterator<Item = (ValueType, u16)> + 'a {
        let (mut words, mut refs) = (0u16, 0);
        self.argument_types().map(move |argument| {
            let (next, width) = match argument.class() {
                Class::Word => (&mut words, 1),
                Class::Wide => (&mut words, 2),
                Class::Ref => (&mut refs, 1),
            };
            let register = next.next_multiple_of(width);
            *next = register + width;
            (argument, register)
        })
    }
}
