//! Sorts a module's constant segments, which carry no labels, into weights, kernels and names.

use std::collections::{HashMap, HashSet};

use yuree_core::vm::isa::{Class, IMPORT_BIT, Operand, REF_BIT, ref_index};
use yuree_core::{Module, limits};

use super::bytecode::instructions;

/// The imports that load kernels. Of their constant arguments, the code is the one that is no name.
const LOADERS: [&str; 2] = ["hal.executable.create", "hal_loader.executable.load"];

#[derive(Default)]
pub struct ConstantBytes {
    pub weights: u64,
    pub kernels: u64,
}

impl ConstantBytes {
    pub fn of(modules: &[Module<'_>]) -> Self {
        let mut sizes = Self::default();
        for module in modules {
            let executables = executables(module);
            for (bytes, index) in module.constants().zip(0..).filter(|it| !is_name(it.0)) {
                if executables.contains(&index) || Module::parse(bytes).is_ok() {
                    sizes.kernels += bytes.len() as u64;
                } else {
                    sizes.weights += bytes.len() as u64;
                }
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
    let is_loader = |function: u32| {
        function & IMPORT_BIT != 0
            && module.import(function & !IMPORT_BIT).is_some_and(|it| LOADERS.contains(&it.name))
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
                    let refs = inputs.iter().filter(|register| register & REF_BIT != 0);
                    found.extend(refs.filter_map(|it| segments.get(&ref_index(it))));
                }
                _ => {}
            }
        }
    }
    found
}
