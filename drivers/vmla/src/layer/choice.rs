//! Minimums and maximums of every spelling, as a table of which number wins.

/// How the first of two numbers stands to the second.
#[derive(Clone, Copy)]
pub enum Relation {
    Less,
    Equal,
    Greater,
    FirstIsNan,
    SecondIsNan,
    BothAreNan,
}

impl Relation {
    pub const fn bit(self) -> u8 {
        1 << self as u8
    }

    pub const ALL: u8 = 0b11_1111;
    pub const UNORDERED: u8 = 0b11_1000;

    /// The bit of the relation between `first` and `second`.
    #[inline(always)]
    pub fn between<T: PartialOrd + Copy>(first: T, second: T) -> u8 {
        let is_nan = |number: T| number.partial_cmp(&number).is_none();
        let nans = u8::from(is_nan(first)) + 2 * u8::from(is_nan(second));
        let order = u8::from(first >= second) + u8::from(first > second);
        1 << if nans == 0 { order } else { 2 + nans }
    }
}

/// What two words or pairs of words are compared as.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ordered {
    F32,
    F64,
    I32,
    U32,
    I64,
}

/// One of two numbers, chosen by comparing them.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Choice {
    pub numbers: Ordered,
    /// A bit for each [`Relation`] in which the second is chosen.
    pub second_wins: u8,
}

impl Choice {
    #[inline(always)]
    pub fn apply<T: PartialOrd + Copy>(self, first: T, second: T) -> T {
        if self.second_wins & Relation::between(first, second) != 0 { second } else { first }
    }

    pub fn takes_second(self, relation: Relation) -> bool {
        self.second_wins & relation.bit() != 0
    }

    /// Whether it takes the greater number. `None` if it does not take the lesser either.
    pub fn is_maximum(self) -> Option<bool> {
        let takes_greater = self.takes_second(Relation::Less);
        (takes_greater != self.takes_second(Relation::Greater)).then_some(takes_greater)
    }

    /// The same choice for the two numbers the other way round.
    pub fn swapped(self) -> Self {
        use Relation::*;
        let mirrored = [Greater, Equal, Less, SecondIsNan, FirstIsNan, BothAreNan];
        let second_wins =
            mirrored.iter().rev().fold(0, |bits, &it| bits << 1 | u8::from(!self.takes_second(it)));
        Self { second_wins, ..self }
    }

    pub(super) fn bits(self) -> u16 {
        u16::from_le_bytes([self.second_wins, self.numbers as u8])
    }

    #[inline]
    pub(super) fn from_bits(bits: u16) -> Self {
        use Ordered::*;
        let [second_wins, numbers] = bits.to_le_bytes();
        Self { numbers: [F32, F64, I32, U32, I64][usize::from(numbers).min(4)], second_wins }
    }
}
