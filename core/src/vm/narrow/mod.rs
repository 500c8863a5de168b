//! Finds where IREE's compiler makes bytecode misread an 8-bit or 16-bit integer.
//!
//! Such a value sits in a 32-bit register with whatever upper bits it got: a load extends its sign,
//! a truncation clears them, and a sum carries into them. Comparisons, divisions and right shifts
//! then read all 32 bits, so a ReLU6 after a truncation takes -1 for 255.
//!
//! One pass follows the range of each register along the paths that run straight down the code.
//! Ranges start at loads, constants and clamps. Whatever else is unknown, and never refused.

mod range;

use core::cell::Cell;

use super::isa::{Class, Cursor, Op, Operand, REF_BIT};
use crate::format::{Function, Module};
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
    for function in (0..module.function_count()).filter_map(|index| module.function(index)) {
        // A first pass with no registers spares most functions the memory for them.
        let mut walk = Walk { registers: &[], path_start: 0, has_narrow_values: false };
        walk.misreads(&function);
        if walk.has_narrow_values {
            let count = function.code.len().min(function.registers.min(REF_BIT).into());
            let scratch = store.allocate(Kind::PRIVATE, (count * size_of::<Range>()) as u64, 0)?;
            if (Walk { registers: scratch.array(0, count), ..walk }).misreads(&function) {
                return Err(store.report(Error::NarrowIntegers));
            }
        }
    }
    Ok(())
}

struct Walk<'w> {
    /// The numbers of ref registers lie past its end.
    registers: &'w [Cell<Range>],
    /// The last block that the one before it does not lead to.
    path_start: u32,
    has_narrow_values: bool,
}

impl Walk<'_> {
    #[inline(never)]
    fn misreads(&mut self, function: &Function<'_>) -> bool {
        let mut cursor = Cursor::new(function.code, 0);
        let mut has_edge_to = 0;
        self.path_start = 1;
        while let Some(op) = cursor.op() {
            let position = cursor.position();
            if op == Op::Block && has_edge_to + 1 != position {
                self.path_start = position;
            }
            let (mut inputs, mut count) = ([Range::UNKNOWN; 2], 0);
            for operand in cursor.operands(op) {
                match operand {
                    // Of three operands, the first is a condition, or the result is unknown.
                    Operand::In(_, register) => inputs = [inputs[1], self.get(register)],
                    Operand::Immediate(bits) => inputs[1] = Range::constant(op, bits),
                    Operand::Out(class, register) => {
                        let inputs = if count == 1 { [inputs[1]; 2] } else { inputs };
                        let Some(result) = Range::result(op, inputs) else { return true };
                        self.has_narrow_values |= result.is_narrow();
                        self.set(register, result, position);
                        if class == Class::Wide {
                            self.set(register + 1, Range::UNKNOWN, position);
                        }
                    }
                    Operand::Outputs(list) => list.iter().for_each(|it| self.forget(it)),
                    Operand::Edge(edge) => {
                        edge.copies().for_each(|(_, to)| self.forget(to));
                        // The nearest block ahead is the only one that can be the next.
                        if edge.target >= position
                            && (has_edge_to < position || edge.target < has_edge_to)
                        {
                            has_edge_to = edge.target;
                        }
                    }
                    _ => {}
                }
                count += 1;
            }
            if op.ends_block() && cursor.at_padding() {
                break;
            }
        }
        false
    }

    /// Another path may have used the register for something else, but constants are set on entry.
    fn get(&self, register: u16) -> Range {
        match self.registers.get(usize::from(register)).map(Cell::get) {
            Some(range) if range.position >= self.path_start => range,
            Some(range) if range.position != 0 && range.is_constant() => range,
            _ => Range::UNKNOWN,
        }
    }

    fn set(&self, register: u16, range: Range, position: u32) {
        if let Some(cell) = self.registers.get(usize::from(register)) {
            cell.set(Range { position, ..range });
        }
    }

    fn forget(&self, register: u16) {
        self.set(register, Range::UNKNOWN, 0);
    }
}
