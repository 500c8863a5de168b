//! Finds where IREE's compiler makes bytecode misread an 8-bit or 16-bit integer.
//!
//! Such a value sits in a 32-bit register with whatever upper bits it got: a load extends its sign,
//! a truncation clears them, and a sum carries into them. Comparisons, divisions and right shifts
//! then read all 32 bits, so a ReLU6 after a truncation takes -1 for 255.
//!
//! One pass follows the range of each register along the paths that run straight down the code.
//! Ranges start at loads, constants and clamps. Whatever else is unknown, and never refused.

mod range;
mod rules;

use core::cell::Cell;

use bytemuck::{Pod, Zeroable};

use super::isa::{Class, Cursor, Op, Operand, REF_BIT};
use crate::format::Module;
use crate::memory::{Kind, Store};
use crate::{Error, Fault};
use range::Range;

/// Refuses a verified module in which some value of an input would be misread.
///
/// Bytecode that the compiler did not make means what it says, and passes.
#[inline(never)]
pub fn check_narrow_integers<'s>(store: &'s Store<'s>, module: &Module<'_>) -> Result<(), Fault> {
    // The compiler lists the type of every value, and an assembler only those that it names.
    if !(0..module.type_count()).any(|index| module.type_name(index) == Some("i32")) {
        return Ok(());
    }
    for index in 0..module.function_count() {
        let function = module.function(index).ok_or(Fault::OutOfBounds)?;
        let count = function.code.len().min(function.registers.min(REF_BIT).into());
        let scratch = store.allocate(Kind::PRIVATE, (count * size_of::<Register>()) as u64, 0)?;
        if (Walk { registers: scratch.array(0, count), path_start: 1 }).misreads(function.code) {
            return Err(store.report(Error::NarrowIntegers));
        }
    }
    Ok(())
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Register {
    range: Range,
    /// Where in the function it was set, `u32::MAX` for a constant, and 0 if it was not.
    position: u32,
}

struct Walk<'w> {
    /// The numbers of ref registers lie past its end.
    registers: &'w [Cell<Register>],
    /// The last block that the one before it does not lead to.
    path_start: u32,
}

impl Walk<'_> {
    #[inline(never)]
    fn misreads(mut self, code: &[u8]) -> bool {
        let (mut cursor, mut has_edge_to) = (Cursor::new(code, 0), 0);
        while let Some(op) = cursor.op() {
            let position = cursor.position();
            if op == Op::Block && has_edge_to + 1 != position {
                self.path_start = position;
            }
            let (mut first, mut last) = (None, None);
            for operand in cursor.operands(op) {
                let range = match operand {
                    Operand::In(_, register) => self.get(register),
                    Operand::Immediate(bits) => Range::constant(op, bits),
                    Operand::Out(class, register) => {
                        let b = last.as_ref().unwrap_or(&Range::UNKNOWN);
                        let Some(range) = Range::result(op, first.as_ref().unwrap_or(b), b) else {
                            return true;
                        };
                        if class == Class::Wide {
                            self.forget(register + 1);
                        }
                        // Another path may use a register for something else, but constants are
                        // set on entry.
                        let position = if range.is_constant() { u32::MAX } else { position };
                        if let Some(cell) = self.registers.get(usize::from(register)) {
                            cell.set(Register { range, position });
                        }
                        continue;
                    }
                    Operand::Outputs(list) => {
                        list.iter().for_each(|it| self.forget(it));
                        continue;
                    }
                    Operand::Edge(edge) => {
                        edge.copies().for_each(|(_, to)| self.forget(to));
                        // The nearest block ahead is the only one that can be the next.
                        if edge.target.wrapping_sub(position) < has_edge_to.wrapping_sub(position) {
                            has_edge_to = edge.target;
                        }
                        continue;
                    }
                    _ => continue,
                };
                // Of three operands, the first is a condition or a factor.
                if let (Op::FmaI32, Some(a), Some(b)) = (op, &first, &last) {
                    last = Range::result(Op::MulI32, a, b);
                }
                first = last.replace(range);
            }
            if op.ends_block() && cursor.at_padding() {
                break;
            }
        }
        false
    }

    fn get(&self, register: u16) -> Range {
        let register = self.registers.get(usize::from(register)).map(Cell::get);
        register.filter(|it| it.position >= self.path_start).map_or(Range::UNKNOWN, |it| it.range)
    }

    #[inline(never)]
    fn forget(&self, register: u16) {
        if let Some(cell) = self.registers.get(usize::from(register)) {
            cell.update(|register| Register { position: 0, ..register });
        }
    }
}
