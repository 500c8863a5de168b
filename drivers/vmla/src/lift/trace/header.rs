//! The block at the top of a counted loop.

use yuree_core::vm::isa::{Class, Cursor, Edge, Op, Operand};

use super::liveness::instructions;

/// A block that compares a counter with a bound, and goes into the loop or out of it.
#[derive(Clone, Copy)]
pub struct LoopHeader<'c> {
    pub offset: u32,
    pub compare: Op,
    pub counter: u16,
    pub bound: u16,
    pub flag: u16,
    pub body: Edge<'c>,
    pub exit: Edge<'c>,
}

/// What is added to a counter on the way back to its header.
pub enum Increment {
    Register(u16),
    Constant(u64),
}

impl<'c> LoopHeader<'c> {
    pub fn at(code: &'c [u8], offset: u32) -> Option<Self> {
        use Op::*;
        let mut cursor = Cursor::new(code, offset + 1);
        let compare =
            cursor.op().filter(|op| matches!(op, CmpLtI32S | CmpLtI32U | CmpLtI64S | CmpLtI64U))?;
        let [counter, bound, flag] = cursor.registers();
        (cursor.op() == Some(CondBr) && cursor.u16() == flag).then_some(())?;
        Some(Self {
            offset,
            compare,
            counter,
            bound,
            flag,
            body: cursor.edge(),
            exit: cursor.edge(),
        })
    }

    pub fn is_wide(&self) -> bool {
        matches!(self.compare, Op::CmpLtI64S | Op::CmpLtI64U)
    }

    pub fn is_unsigned(&self) -> bool {
        matches!(self.compare, Op::CmpLtI32U | Op::CmpLtI64U)
    }

    /// What the last addition to the counter before a branch back adds, and how many instructions
    /// were read to find out. It is only a guess, which the trace checks.
    pub fn find_increment(&self, code: &[u8]) -> (Option<Increment>, usize) {
        let (mut increment, mut constant, mut count) = (None, None, 0);
        for (op, position) in instructions(code, self.offset) {
            let mut cursor = Cursor::new(code, position);
            cursor.op();
            count += 1;
            match op {
                Op::Br if cursor.edge().target == self.offset => return (increment, count),
                Op::AddI32 | Op::AddI64 => {
                    let [a, b] = cursor.registers();
                    let other =
                        [(a, b), (b, a)].into_iter().find(|it| it.0 == self.counter).map(|it| it.1);
                    increment = other
                        .map(|other| match constant {
                            Some((register, bits)) if register == other => {
                                Increment::Constant(bits)
                            }
                            _ => Increment::Register(other),
                        })
                        .or(increment);
                }
                Op::ConstI32 | Op::ConstI64 => {
                    let mut operands = cursor.operands(op);
                    if let (
                        Some(Operand::Immediate(bits)),
                        Some(Operand::Out(Class::Word | Class::Wide, register)),
                    ) = (operands.next(), operands.next())
                    {
                        constant = Some((register, bits));
                    }
                }
                _ => {}
            }
        }
        (None, count)
    }
}

/// Whether the block at `offset` looks like the header of a loop.
pub fn is_loop_header(code: &[u8], offset: u32) -> bool {
    LoopHeader::at(code, offset).is_some()
}
