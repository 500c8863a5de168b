//! Fixed-point rescaling, as quantised models do it.

/// A multiplication in 64 bits and a shift that rounds: TOSA's `apply_scale`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Rescale {
    /// Whether the value is extended with zeros.
    pub is_unsigned: bool,
    pub rounds_twice: bool,
}

impl Rescale {
    /// With a longer shift than this, rounding twice differs from rounding once.
    pub const SHORT_SHIFT: u32 = 31;
    /// What rounding twice then adds, in the direction of the value's sign.
    pub const NUDGE: i64 = 1 << 30;

    #[inline(always)]
    pub fn apply(self, value: i32, multiplier: i32, shift: u32) -> i32 {
        let wide = if self.is_unsigned { i64::from(value as u32) } else { value.into() };
        let nudge = self.nudge(shift);
        let nudge = if value < 0 && !self.is_unsigned { -nudge } else { nudge };
        let sum = (wide * i64::from(multiplier)).wrapping_add(Self::half(shift) as i64);
        sum.wrapping_add(nudge.into()).wrapping_shr(shift) as i32
    }

    /// The nudge for a value that is not negative.
    #[inline(always)]
    pub fn nudge(self, shift: u32) -> i32 {
        if self.rounds_twice && shift > Self::SHORT_SHIFT { Self::NUDGE as i32 } else { 0 }
    }

    /// Half of what the shift divides by.
    #[inline(always)]
    pub fn half(shift: u32) -> u64 {
        1u64.wrapping_shl(shift) >> 1
    }
}
