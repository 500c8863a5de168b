//! The values that a register can hold, and what each instruction makes of them.

use bytemuck::{Pod, Zeroable};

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
    /// Where in the function it was set, or 0 if it was not.
    pub position: u32,
}

impl Range {
    pub const UNKNOWN: Self = Self::new(i32::MIN, i32::MAX, 0);

    const fn new(low: i32, high: i32, sign: i32) -> Self {
        Self { low, high, sign, position: 0 }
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

    pub fn is_narrow(self) -> bool {
        self.sign != 0
    }

    /// What `op` gives for its last two operands, or `None` if it can misread one. A sole operand
    /// stands for both.
    pub fn result(op: Op, [a, b]: [Self; 2]) -> Option<Self> {
        use Op::*;
        let sign = a.sign.max(b.sign);
        let is_signed = a.is_within(-sign, sign) && b.is_within(-sign, sign);
        let is_unsigned = a.is_within(0, 2 * sign) && b.is_within(0, 2 * sign);
        let is_read_right = match op {
            _ if sign == 0 => true,
            MinI32S | MaxI32S | CmpLtI32S | DivI32S | RemI32S | AbsI32 | ExtI32I64S => is_signed,
            DivI32U | RemI32U => is_unsigned,
            ShrI32S => !a.is_narrow() || a.is_within(-sign, sign),
            ShrI32U => !a.is_narrow() || a.is_within(0, 2 * sign),
            // Either extension keeps the unsigned order, if both operands have the same one.
            CmpEqI32 | CmpNeI32 | CmpNzI32 | CmpLtI32U | MinI32U | MaxI32U | ExtI32I64U => {
                is_signed || is_unsigned
            }
            // An index whose sign was extended fails where it is used, unless it is clamped first.
            MinI64S | MinI64U => !b.is_known() || b.high < sign,
            CtlzI32 => false,
            _ => true,
        };
        is_read_right.then(|| Self::evaluate(op, a, b, sign))
    }

    fn evaluate(op: Op, a: Self, b: Self, sign: i32) -> Self {
        use Op::*;
        let (least, most) = (a.low.min(b.low), a.high.max(b.high));
        let (low, high, sign) = match op {
            ConstI32Zero | ConstI64Zero | ConstF32Zero => (0, 0, 0),
            BufferLoadI8S => (-0x80, 0x7F, 0x80),
            BufferLoadI16S => (-0x8000, 0x7FFF, 0x8000),
            BufferLoadI32 | BufferLoadI64 => (-FAR, FAR, 0),
            ConstI32 | ConstI64 | ConstF32 | TruncI64I32 | ExtI32I64S | CastF32Si32 | RoundF32
            | RoundF32Even => (b.low, b.high, 0),
            ExtI32I64U if a.low < 0 => (0, i32::MAX, sign),
            TruncI32I8 => return a.wrapped(0, 0x100, 0x80),
            TruncI32I16 => return a.wrapped(0, 0x1_0000, 0x8000),
            ExtI8I32U => return a.wrapped(0, 0x100, 0),
            ExtI16I32U => return a.wrapped(0, 0x1_0000, 0),
            ExtI8I32S => return a.wrapped(-0x80, 0x80, 0),
            ExtI16I32S => return a.wrapped(-0x8000, 0x8000, 0),
            MinI32S | MinF32 => (least, a.high.min(b.high), sign),
            MinI64S => (least, a.high.min(b.high), 0),
            MaxI32S | MaxI64S | MaxF32 => (a.low.max(b.low), most, sign),
            // A mask is also how a narrower integer is widened, so the result may be a whole word.
            AndI32 if b.low >= 0 && b.is_constant() && a.is_known() => (0, b.high, 0),
            _ if !a.is_known() || !b.is_known() => return Self::UNKNOWN,
            MinI32U if least >= 0 => (least, a.high.min(b.high), sign),
            MaxI32U if least >= 0 => (a.low.max(b.low), most, sign),
            // A choice of a constant is often a clamp, whose condition is not followed.
            SelectI32 if !a.is_constant() && !b.is_constant() => (least, most, sign),
            AddI32 => (a.low + b.low, a.high + b.high, sign),
            SubI32 => (a.low - b.high, a.high - b.low, sign),
            MulI32 => return a.times(b, sign),
            ShlI32 if b.is_constant() => {
                let factor = 1 << (b.low & 15);
                return a.times(Self::new(factor, factor, 0), sign);
            }
            ShrI32S | ShrI32U if b.is_constant() && (op == ShrI32S || a.low >= 0) => {
                (a.low >> (b.low & 31), a.high >> (b.low & 31), sign)
            }
            XorI32 | OrI32 => {
                let bound = (u32::MAX >> (most.max(!least) | 1).leading_zeros()) as i32;
                (if least < 0 { !bound } else { 0 }, bound, sign)
            }
            _ => return Self::UNKNOWN,
        };
        Self::new(low, high, sign)
    }

    fn is_known(self) -> bool {
        self.low >= -FAR && self.high <= FAR
    }

    /// Whether no value is known to lie outside `start..end`.
    fn is_within(self, start: i32, end: i32) -> bool {
        !self.is_known() || (self.low >= start && self.high < end)
    }

    /// The low bits, read as a number in `start..end`.
    fn wrapped(self, start: i32, end: i32, sign: i32) -> Self {
        if self.is_within(start, end) {
            Self { sign, ..self }
        } else {
            Self::new(start, end - 1, sign)
        }
    }

    fn times(self, other: Self, sign: i32) -> Self {
        let (mut low, mut high) = (FAR, -FAR);
        for a in [self.low, self.high] {
            for b in [other.low, other.high] {
                let product = a.saturating_mul(b).clamp(-FAR, FAR);
                (low, high) = (low.min(product), high.max(product));
            }
        }
        Self::new(low, high, sign)
    }
}
