//! The sum of two quantised tensors, with its three rescales folded into one.

use bytemuck::{Pod, Zeroable};

/// Each output is a weighted sum of two signed bytes, shifted right and clamped.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Sum {
    /// Added to the products, in units of 2^-24.
    pub offset: i64,
    pub multipliers: [i32; 2],
    /// Less 8, so that it applies to the high word.
    pub shift: u32,
    pub bounds: [i8; 2],
    pub padding: u16,
}

impl Sum {
    /// Each byte is moved to the top of a word, so that all 31 bits of a multiplier count.
    pub const BYTE_SHIFT: u32 = 24;

    #[inline(always)]
    pub fn apply(&self, first: i8, second: i8) -> i8 {
        let product = |byte: i8, multiplier: i32| {
            i64::from(i32::from(byte) << Self::BYTE_SHIFT) * i64::from(multiplier)
        };
        let sum = self.offset.wrapping_add(product(first, self.multipliers[0]));
        let high = (sum.wrapping_add(product(second, self.multipliers[1])) >> 32) as i32;
        high.wrapping_shr(self.shift).max(self.bounds[0].into()).min(self.bounds[1].into()) as i8
    }
}
