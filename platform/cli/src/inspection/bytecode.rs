//! Walks the instructions of a function that has not been verified.

use std::iter;

use yuree_core::Defect;
use yuree_core::vm::isa::{Cursor, Op, Operand};

pub struct Instruction<'c> {
    pub offset: u32,
    pub op: Op,
    pub operands: Vec<Operand<'c>>,
}

/// Each instruction in turn. A defect is the last item.
pub fn instructions(code: &[u8]) -> impl Iterator<Item = Result<Instruction<'_>, Defect>> {
    let mut rest = Some(Cursor::new(code, 0));
    iter::from_fn(move || {
        let mut cursor = rest.take()?;
        let offset = cursor.position();
        let Some(op) = cursor.op() else { return Some(Err(Defect::Opcode)) };
        let operands = cursor.operands(op).collect();
        if cursor.overran() {
            return Some(Err(Defect::Block));
        }
        rest = (!op.ends_block() || !cursor.at_padding()).then_some(cursor);
        Some(Ok(Instruction { offset, op, operands }))
    })
}
