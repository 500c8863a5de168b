//! Signatures built from Rust types at compile time.

use crate::format::Signature;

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

    /// Whether these are the arguments of `signature`, an underscore, and its results.
    pub fn spell(self, signature: Signature<'_>) -> bool {
        let mut rest = self.0;
        let mut letters = signature.arguments.iter().chain(b"_").chain(signature.results);
        let all_match = letters.by_ref().rev().all(|letter| {
            let code = rest as usize % (1 << LETTER_BITS);
            rest >>= LETTER_BITS;
            ALPHABET.get(code.wrapping_sub(1)) == Some(letter)
        });
        all_match && rest == 0
    }

    pub(super) const fn len(self) -> usize {
        (u128::BITS - self.0.leading_zeros()).div_ceil(LETTER_BITS) as usize
    }
}
