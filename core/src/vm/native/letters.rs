//! Signatures built from Rust types at compile time, and the keys that imports are linked by.

use crate::format::Import;

const ALPHABET: &[u8] = b"iIfFrCD_";
const LETTER_BITS: u32 = 4;

/// Up to 32 letters of a signature, packed so that constants can join them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Letters(u128);

impl Letters {
    /// No letters.
    pub const NONE: Self = Self(0);

    /// One of `i`, `I`, `f`, `F`, `r`, `C`, `D` and `_`.
    pub const fn of(letter: u8) -> Self {
        let mut index = 0;
        while ALPHABET[index] != letter {
            index += 1;
        }
        Self(index as u128 + 1)
    }

    /// These letters, and then `next`.
    pub const fn then(self, next: Self) -> Self {
        assert!(self.len() + next.len() <= 32, "a native function has at most 31 values");
        Self(self.0.unbounded_shl(next.len() as u32 * LETTER_BITS) | next.0)
    }

    pub(super) const fn len(self) -> usize {
        (u128::BITS - self.0.leading_zeros()).div_ceil(LETTER_BITS) as usize
    }
}

/// The FNV-1a hash of a function's full name and signature, which keeps both out of flash.
///
/// A module that forges a collision gains nothing: each argument is checked as it is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Key(pub(super) u32);

impl Key {
    pub(super) const EMPTY: Self = Self(0x811C_9DC5);

    /// The key of a native function.
    pub const fn new(module: &str, function: &str, letters: Letters) -> Self {
        let mut key = Self::EMPTY.add(module.as_bytes()).add(b".").add(function.as_bytes());
        key = key.add(b" ");
        let mut left = letters.len() as u32;
        while left > 0 {
            left -= 1;
            let code = (letters.0 >> (left * LETTER_BITS)) as usize % (1 << LETTER_BITS);
            key = key.add(&[ALPHABET[code - 1]]);
        }
        key
    }

    /// The key of the function that `import` asks for.
    pub fn of(import: &Import<'_>) -> Self {
        let signature = import.signature;
        let parts = [import.name.as_bytes(), b" ", signature.arguments, b"_", signature.results];
        parts.into_iter().fold(Self::EMPTY, Self::add)
    }

    pub(super) const fn add(mut self, mut bytes: &[u8]) -> Self {
        while let [byte, rest @ ..] = bytes {
            (self.0, bytes) = ((self.0 ^ *byte as u32).wrapping_mul(0x0100_0193), rest);
        }
        self
    }
}
