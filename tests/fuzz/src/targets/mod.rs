//! What is checked of each kind of input. `tests/conformance/tests/fuzz` runs these too.

pub mod call;
mod inputs;
mod parsers;
mod program;
pub mod seeds;

use std::path::Path;

/// One kind of input.
pub struct Target {
    /// Panics at a finding, and otherwise says whether the input was accepted.
    pub check: fn(&[u8]) -> bool,
    /// Sound inputs to start from, given the root of the checkout.
    pub seeds: fn(&Path) -> Vec<Vec<u8>>,
}

pub const CALL: Target = Target { check: call::check, seeds: seeds::programs };
pub const ELF: Target = Target { check: parsers::elf, seeds: seeds::elf_files };
pub const MODULE: Target = Target { check: parsers::module, seeds: seeds::modules };
pub const PARAMETERS: Target = Target { check: parsers::parameters, seeds: seeds::parameters };
pub const PROGRAM: Target = Target { check: program::check, seeds: seeds::vmla_files };
pub const VALUES: Target = Target { check: parsers::values, seeds: seeds::values };

/// Every error must be fit to show.
fn accepted<T>(outcome: Result<T, impl std::error::Error>) -> Option<T> {
    outcome.inspect_err(|error| assert!(!error.to_string().is_empty(), "{error:?}")).ok()
}
