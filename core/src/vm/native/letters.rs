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

    /// How many arguments come before any that repeat, and a bit for each of them that is a ref.
    pub(super) const fn leading_refs(self) -> (usize, u32) {
        let (mut count, mut refs) = (0, 0);
        while count < self.len() {
            match self.letter(count) {
                b'C' | b'_' => break,
                letter => refs |= ((letter == b'r') as u32) << count,
            }
            count += 1;
        }
        (count, refs)
    }

    const fn letter(self, index: usize) -> u8 {
        let after = (self.len() - 1 - index) as u32;
        ALPHABET[(self.0 >> (after * LETTER_BITS)) as usize % (1 << LETTER_BITS) - 1]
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
        let mut index = 0;
        while index < letters.len() {
            key = key.add(&[letters.letter(index)]);
            index += 1;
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
