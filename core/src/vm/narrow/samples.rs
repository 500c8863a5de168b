//! The numbers that stand in for what a function loads. They are the same on every run and target.

/// A xorshift generator.
pub(super) struct Samples(u32);

impl Samples {
    pub fn new(trial: u32) -> Self {
        Self((trial + 1).wrapping_mul(0x9E37_79B9))
    }

    /// A number below `count`.
    #[inline(never)]
    pub fn below(&mut self, count: u32) -> u32 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 17;
        self.0 ^= self.0 << 5;
        (self.0 >> 8) % count
    }

    /// A signed integer of `width` bits. Faults lie at zero and at the ends of the range, so those
    /// come up often.
    pub fn integer(&mut self, width: u32) -> i32 {
        let dropped = self.below(width + width / 2).min(width - 1);
        let is_near_an_end = self.below(3) == 0;
        let bits = (self.0 as i32) >> dropped ^ i32::from(is_near_an_end) << 31;
        bits >> (32 - width)
    }
}
