//! The values that a register can hold, and what each instruction makes of them.

use bytemuck::{Pod, Zeroable};

use super::rules::{Effect, Reading, Rule};
use crate::vm::isa::Op;

/// Stands for the ends of a loaded word's range. Sums of two do not overflow.
const FAR: i32 = 1 << 29;

/// What a register holds, read as signed. A float is rounded towards zero.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Range {
    /// `i32::MIN` if it is unknown.
    pub low: i32,
    /// `i32::MAX` if it is unknown.
    pub high: i32,
    /// The value of a narrow integer's sign bit, and 0 for any other value.
    pub sign: i32,
}

impl Range {
    pub const UNKNOWN: Self = Self::new(i32::MIN, i32::MAX, 0);

    const fn new(low: i32, high: i32, sign: i32) -> Self {
        Self { low, high, sign }
    }

    /// The immediate operand of `op`.
    pub fn constant(op: Op, bits: u64) -> Self {
        let value = match op {
            Op::ConstF32 => f32::from_bits(bits as u32) as i32,
            Op::ConstI64 if bits as i64 != i64::from(bits as i32) => return Self::UNKNOWN,
            _ => bits as i32,
        };
        Self::new(value, value, 0)
    }

    pub fn is_constant(self) -> bool {
        self.low == self.high
    }

    /// What `op` gives for its last two operands, or `None` if it can misread one. A sole operand
    /// stands for both.
    pub fn result(op: Op, a: &Self, b: &Self) -> Option<Self> {
        let Rule { reading, effect, .. } = Rule::of(op);
        // A shift reads only the low bits of its amount.
        let other = if effect == Effect::ShiftRight { a } else { b };
        let sign = a.sign.max(other.sign);
        let both_within = |start| a.is_within(start, 2 * sign) && other.is_within(start, 2 * sign);
        let (is_signed, is_unsigned) = (both_within(-sign), both_within(0));
        let is_read_right = match reading {
            Reading::LowBits => true,
            Reading::Signed => is_signed,
            Reading::Unsigned => is_unsigned,
            Reading::Dividend => {
                let upper_ones = u32::MAX.checked_div(2 * sign as u32);
                let divides =
                    |ones: u32| b.is_constant() && ones.checked_rem(b.low as u32) == Some(0);
                is_unsigned || (a.is_within(-2 * sign, 4 * sign) && upper_ones.is_some_and(divides))
            }
            Reading::Alike => is_signed || is_unsigned,
            Reading::IndexLimit => !b.is_known() || b.high < sign,
            Reading::Wrong => false,
        };
        (is_read_right || sign == 0).then(|| Self::evaluate(op, effect, a, b, sign))
    }

    #[inline(never)]
    fn evaluate(op: Op, effect: Effect, a: &Self, b: &Self, sign: i32) -> Self {
        use Effect::*;
        let (least, most) = (a.low.min(b.low), a.high.max(b.high));
        let (low, high, sign) = match effect {
            Zero => (0, 0, 0),
            Same => (b.low, b.high, 0),
            Index if a.low < 0 => (0, i32::MAX, sign),
            LoadWord => (-FAR, FAR, 0),
            Load | Truncate | ExtendSigned | ExtendUnsigned => return a.narrowed(op, effect),
            Min | UnsignedMin if effect == Min || least >= 0 => (least, a.high.min(b.high), sign),
            Max | UnsignedMax if effect == Max || least >= 0 => (a.low.max(b.low), most, sign),
            _ if least < -FAR || most > FAR => return Self::UNKNOWN,
            // A mask is also how a narrower integer is widened, so the result may be a whole word.
            Mask if b.low >= 0 && b.is_constant() => (0, b.high, 0),
            // A choice of a constant is often a clamp, whose condition is not followed. That
            // condition cannot have read a sign where the upper bits are clear.
            Select if !(a.is_constant() || b.is_constant()) || (1..=most).contains(&sign) => {
                (least, most, sign)
            }
            Add => (a.low + b.low, a.high + b.high, sign),
            Subtract => (a.low - b.high, a.high - b.low, sign),
            Multiply | ShiftLeft if b.is_constant() || effect == Multiply => {
                let factor = if effect == Multiply { b.high } else { 1 << (b.low & 15) };
                let other = if effect == Multiply { b.low } else { factor };
                let (mut low, mut high) = (FAR, -FAR);
                for corner in 0..4 {
                    let left = if corner < 2 { a.low } else { a.high };
                    let product = left.saturating_mul(if corner % 2 == 0 { factor } else { other });
                    (low, high) = (low.min(product), high.max(product));
                }
                (low.max(-FAR), high.min(FAR), sign)
            }
            ShiftRight if b.is_constant() && (op == Op::ShrI32S || a.low >= 0) => {
                (a.low >> (b.low & 31), a.high >> (b.low & 31), sign)
            }
            Absolute => (0, most.max(-least), sign),
            Quotient if least < 0 => (0, FAR, sign),
            Bitwise | Mask if effect == Bitwise || a.low & b.low < 0 => {
                let bound = (u32::MAX >> (most.max(!least) | 1).leading_zeros()) as i32;
                (if least < 0 { !bound } else { 0 }, bound, sign)
            }
            _ => return Self::UNKNOWN,
        };
        Self::new(low, high, sign)
    }

    /// The result of loading 8 or 16 bits, or of keeping as many of this value's.
    fn narrowed(&self, op: Op, effect: Effect) -> Self {
        let is_byte =
            matches!(op, Op::BufferLoadI8S | Op::TruncI32I8 | Op::ExtI8I32S | Op::ExtI8I32U);
        let half = if is_byte { 0x80 } else { 0x8000 };
        let start = if matches!(effect, Effect::Load | Effect::ExtendSigned) { -half } else { 0 };
        let sign = if matches!(effect, Effect::Load | Effect::Truncate) { half } else { 0 };
        if effect != Effect::Load && self.is_within(start, 2 * half) {
            return Self { sign, ..*self };
        }
        Self::new(start, start + 2 * half - 1, sign)
    }

    fn is_known(&self) -> bool {
        self.low >= -FAR && self.high <= FAR
    }

    /// Whether no value is known to lie outside the `count` from `start` on.
    #[inline(never)]
    fn is_within(&self, start: i32, count: i32) -> bool {
        !self.is_known() || (self.low >= start && self.high < start + count)
    }
}
