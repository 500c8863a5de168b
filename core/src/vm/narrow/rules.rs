//! How each instruction reads a narrow integer, and what it does to a range.

use crate::vm::isa::Op;

/// What the upper bits of an instruction's operands must be.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    /// They make no difference.
    LowBits,
    /// Copies of the sign.
    Signed,
    /// Zeros.
    Unsigned,
    /// Zeros, or else ones if those make a multiple of the divisor, as they do of 3, 5 and 255.
    Dividend,
    /// Either, if both operands have the same: that keeps their unsigned order.
    Alike,
    /// An index whose sign was extended fails where it is used, unless this clamps it first.
    IndexLimit,
    /// No bits give the right result.
    Wrong,
}

/// How the range of an instruction's result follows from those of its operands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    Unknown,
    Zero,
    Same,
    /// It widens an index without its sign.
    Index,
    LoadWord,
    // These keep 8 bits, or 16.
    Load,
    Truncate,
    ExtendSigned,
    ExtendUnsigned,
    Min,
    Max,
    // The rest need ranges that are known.
    Mask,
    UnsignedMin,
    UnsignedMax,
    Select,
    Add,
    Subtract,
    Multiply,
    ShiftLeft,
    ShiftRight,
    Bitwise,
    Absolute,
    /// Its low bits are right, and the rest may be anything.
    Quotient,
}

#[derive(Clone, Copy)]
pub(super) struct Rule {
    /// The number of the instruction. Those with a rule all fit.
    op: u8,
    pub reading: Reading,
    pub effect: Effect,
}

impl Rule {
    pub fn of(op: Op) -> Self {
        let rule = RULES.iter().find(|rule| u16::from(rule.op) == op as u16);
        *rule.unwrap_or(&Self { op: 0, reading: Reading::LowBits, effect: Effect::Unknown })
    }
}

/// A table takes a third of the flash that a `match` does.
macro_rules! rules {
    ($($reading:ident $effect:ident: $($op:ident)+;)*) => {
        const RULES: &[Rule] = &[$($(Rule {
            op: { assert!(Op::$op as u16 <= 0xFF); Op::$op as u8 },
            reading: Reading::$reading,
            effect: Effect::$effect,
        },)+)*];
    };
}

rules! {
    LowBits Zero: ConstI32Zero ConstI64Zero ConstF32Zero;
    LowBits Same: ConstI32 ConstI64 ConstF32 TruncI64I32 CastF32Si32 RoundF32 RoundF32Even;
    LowBits LoadWord: BufferLoadI32 BufferLoadI64;
    LowBits Load: BufferLoadI8S BufferLoadI16S;
    LowBits Truncate: TruncI32I8 TruncI32I16;
    LowBits ExtendSigned: ExtI8I32S ExtI16I32S;
    LowBits ExtendUnsigned: ExtI8I32U ExtI16I32U;
    LowBits Min: MinF32;
    LowBits Max: MaxF32 MaxI64S;
    LowBits Mask: AndI32;
    LowBits Select: SelectI32;
    LowBits Add: AddI32 FmaI32;
    LowBits Subtract: SubI32;
    LowBits Multiply: MulI32;
    LowBits ShiftLeft: ShlI32;
    LowBits Bitwise: OrI32 XorI32;
    Signed Unknown: CmpLtI32S DivI32S RemI32S;
    Signed Absolute: AbsI32;
    Signed Same: ExtI32I64S;
    Signed Min: MinI32S;
    Signed Max: MaxI32S;
    Signed ShiftRight: ShrI32S;
    Dividend Quotient: DivI32U;
    Dividend Unknown: RemI32U;
    Unsigned ShiftRight: ShrI32U;
    Alike Unknown: CmpEqI32 CmpNeI32 CmpNzI32 CmpLtI32U;
    Alike Index: ExtI32I64U;
    Alike UnsignedMin: MinI32U;
    Alike UnsignedMax: MaxI32U;
    IndexLimit Min: MinI64S;
    IndexLimit Unknown: MinI64U;
    Wrong Unknown: CtlzI32;
}
