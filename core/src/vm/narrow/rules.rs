//! How each instruction reads a narrow integer, and what kind of value it makes.

use crate::vm::isa::Op;

/// How an instruction takes the upper bits of its operands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Reading {
    /// They make no difference.
    LowBits,
    /// As copies of the sign.
    Signed,
    /// As zeros.
    Unsigned,
    /// As either, if both operands have the same: that keeps their unsigned order.
    Alike,
    /// An index whose sign was extended fails where it is used, unless this clamps it first.
    IndexLimit,
    /// No bits give the right result.
    Wrong,
}

/// What an instruction's result is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Making {
    /// No narrow integer, whatever its operands are.
    Whole,
    Constant,
    Load8,
    Load16,
    LoadInteger,
    LoadFloat,
    Truncation,
    /// A widened index, which stays narrow only if its sign was extended.
    Index,
    // The rest are as narrow as their operands.
    Arithmetic,
    Mask,
    Shift,
    Quotient,
    /// One of its operands.
    Choice,
}

#[derive(Clone, Copy)]
pub(super) struct Rule {
    op: Op,
    pub reading: Reading,
    pub making: Making,
}

impl Rule {
    pub fn of(op: Op) -> Self {
        let rule = RULES.iter().find(|rule| rule.op == op);
        *rule.unwrap_or(&Self { op, reading: Reading::LowBits, making: Making::Whole })
    }
}

/// A table takes a third of the flash that a `match` does.
macro_rules! rules {
    ($($reading:ident $making:ident: $($op:ident)+;)*) => {
        const RULES: &[Rule] = &[$($(
            Rule { op: Op::$op, reading: Reading::$reading, making: Making::$making },
        )+)*];
    };
}

rules! {
    LowBits Constant: ConstI32 ConstI64 ConstF32 ConstF64;
    LowBits Constant: ConstI32Zero ConstI64Zero ConstF32Zero ConstF64Zero;
    LowBits Load8: BufferLoadI8S;
    LowBits Load16: BufferLoadI16S;
    LowBits LoadInteger: BufferLoadI32 BufferLoadI64;
    LowBits LoadFloat: BufferLoadF32 BufferLoadF64;
    LowBits Truncation: TruncI32I8 TruncI32I16;
    LowBits Arithmetic: AddI32 SubI32 MulI32 FmaI32 NotI32 OrI32 XorI32;
    LowBits Mask: AndI32;
    LowBits Shift: ShlI32;
    LowBits Choice: SelectI32 MaxI64S;
    Signed Whole: CmpLtI32S ExtI32I64S CastSi32F32 CastSi32F64;
    Signed Arithmetic: AbsI32;
    Signed Quotient: DivI32S RemI32S;
    Signed Shift: ShrI32S;
    Signed Choice: MinI32S MaxI32S;
    Unsigned Whole: CastUi32F32 CastUi32F64;
    Unsigned Quotient: DivI32U RemI32U;
    Unsigned Shift: ShrI32U;
    Alike Whole: CmpEqI32 CmpNeI32 CmpNzI32 CmpLtI32U;
    Alike Index: ExtI32I64U;
    Alike Choice: MinI32U MaxI32U;
    IndexLimit Whole: MinI64S MinI64U;
    Wrong Whole: CtlzI32;
}
