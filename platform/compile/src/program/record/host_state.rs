//! Refuses a function that keeps state outside the device's buffers, where a recording misses it.

use std::collections::HashSet;

use yuree_core::vm::isa::{Cursor, IMPORT_BIT, Operand};
use yuree_core::{Export, Module};

use crate::Error;
use crate::program::refuse;

pub const REASON: &str = "the function keeps numbers or lists outside its tensors";

/// The starts of the names of the instructions that change a list or a buffer of the host's.
const CHANGES: [&str; 5] =
    ["list.set", "list.resize", "buffer.store", "buffer.fill", "buffer.copy"];

/// The module must have been verified.
pub fn check(module: &Module<'_>, export: &Export<'_>) -> Result<(), Error> {
    let (mut pending, mut seen) = (vec![export.function()], HashSet::new());
    while let Some(function) = pending.pop() {
        let Some(function) = module.function(function).filter(|_| seen.insert(function)) else {
            continue;
        };
        let mut cursor = Cursor::new(function.code, 0);
        while let Some(op) = cursor.op() {
            if CHANGES.iter().any(|start| op.mnemonic().starts_with(start)) {
                return Err(refuse(REASON));
            }
            pending.extend(cursor.operands(op).filter_map(|operand| match operand {
                Operand::Function(callee) if callee & IMPORT_BIT == 0 => Some(callee),
                _ => None,
            }));
            if op.ends_block() && cursor.at_padding() {
                break;
            }
        }
    }
    Ok(())
}
