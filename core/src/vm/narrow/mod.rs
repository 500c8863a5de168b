//! Finds where IREE's compiler makes bytecode misread an 8-bit or 16-bit integer.
//!
//! Such a value sits in a 32-bit register with whatever upper bits it got: a load extends its sign,
//! a truncation clears them, and a sum carries into them. Comparisons, divisions and right shifts
//! then read all 32 bits, so a ReLU6 after a truncation takes -1 for 255.
//!
//! Each function is tried on sample values in place of its loads. A module is refused only where a
//! trial shows an instruction misreading, so one that is right for every input always passes.

mod rules;
mod samples;
mod trial;
mod value;

use super::isa::{Cursor, Op, REF_BIT};
use crate::format::Module;
use crate::memory::{Kind, Store};
use crate::{Error, Fault};
use rules::{Making, Rule};
use trial::{Misread, Trial};
use value::Value;

/// Enough to meet each end of a type's range many times over.
const TRIALS: u32 = 160;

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
        if !makes_narrow_integers(function.code) {
            continue;
        }
        let count = function.code.len().min(function.registers.min(REF_BIT).into());
        let scratch = store.allocate(Kind::PRIVATE, (count * size_of::<Value>()) as u64, 0)?;
        for number in 0..TRIALS {
            match Trial::run(function.code, scratch.array(0, count), number, store.fuel()) {
                Err(Misread) => return Err(store.report(Error::NarrowIntegers)),
                Ok(is_in_doubt) if number == 0 && !is_in_doubt => break,
                Ok(_) => {}
            }
        }
    }
    Ok(())
}

fn makes_narrow_integers(code: &[u8]) -> bool {
    let mut cursor = Cursor::new(code, 0);
    while let Some(op) = cursor.op() {
        if matches!(Rule::of(op).making, Making::Load8 | Making::Load16)
            || matches!(op, Op::TruncI32I8 | Op::TruncI32I16)
        {
            return true;
        }
        cursor.operands(op).for_each(drop);
        if op.ends_block() && cursor.at_padding() {
            break;
        }
    }
    false
}
