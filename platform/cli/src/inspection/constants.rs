//! Sorts a module's constant segments, which carry no labels, into weights, kernels and names.

use std::collections::{HashMap, HashSet};

use yuree_core::vm::isa::{Class, IMPORT_BIT, Operand, ref_index};
use yuree_core::{Module, limits};

use super::bytecode::instructions;

/// The import that loads kernels, and the position of their code among its arguments.
const CREATE_EXECUTABLE: (&str, usize) = ("hal.executable.create", 3);

#[derive(Default)]
pub struct ConstantBytes {
    pub weights: u64,
    pub kernels: u64,
}

impl ConstantBytes {
    pub fn of(module: &Module<'_>) -> Self {
        let executables = executables(module);
        let mut sizes = Self::default();
        for (bytes, index) in module.constants().zip(0..) {
            if executables.contains(&index) || Module::parse(bytes).is_ok() {
                sizes.kernels += bytes.len() as u64;
            } else if !is_name(bytes) {
                sizes.weights += bytes.len() as u64;
            }
        }
        sizes
    }
}

pub fn is_name(bytes: &[u8]) -> bool {
    bytes.len() <= limits::NAME_LENGTH && bytes.iter().all(|byte| (b' '..=b'~').contains(byte))
}

/// The segments that are loaded as kernels. The compiler names each just before that call.
fn executables(module: &Module<'_>) -> HashSet<u32> {
    let (loader, position) = CREATE_EXECUTABLE;
    let is_loader = |function: u32| {
        function & IMPORT_BIT != 0
            && module.import(function & !IMPORT_BIT).is_some_and(|import| import.name == loader)
    };
    let mut found = HashSet::new();
    for function in (0..module.function_count()).filter_map(|index| module.function(index)) {
        let mut segments = HashMap::new();
        for instruction in instructions(function.code).flatten() {
            match instruction.operands[..] {
                [Operand::Rodata(segment), Operand::Out(Class::Ref, register)] => {
                    segments.insert(ref_index(register), segment);
                }
                [Operand::Function(callee), Operand::Inputs(inputs), ..] if is_loader(callee) => {
                    found.extend(inputs.get(position).and_then(|it| segments.get(&ref_index(it))));
                }
                _ => {}
            }
        }
    }
    found
}
