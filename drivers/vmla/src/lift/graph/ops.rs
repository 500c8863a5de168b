//! Classes of instructions.

use yuree_core::vm::isa::{Class, Field, Op};

pub fn gives_wide(op: Op) -> bool {
    op.fields().last() == Some(&Field::Out(Class::Wide))
}

pub fn is_division(op: Op) -> bool {
    is_quotient(op) || matches!(op, Op::RemI32S | Op::RemI32U | Op::RemI64S | Op::RemI64U)
}

pub fn is_quotient(op: Op) -> bool {
    matches!(op, Op::DivI32S | Op::DivI32U | Op::DivI64S | Op::DivI64U)
}

/// Whether the order of the arguments changes nothing, but for which NaN comes out.
pub fn is_commutative(op: Op) -> bool {
    use Op::*;
    matches!(op, AddI32 | MulI32 | AndI32 | OrI32 | XorI32 | MinI32S | MinI32U | MaxI32S | MaxI32U)
        || matches!(
            op,
            AddI64 | MulI64 | AndI64 | OrI64 | XorI64 | MinI64S | MinI64U | MaxI64S | MaxI64U
        )
        || matches!(op, AddF32 | MulF32 | MinF32 | MaxF32 | AddF64 | MulF64 | MinF64 | MaxF64)
}
