//! Turns a module with portable kernels into a `.vmla` program. This needs none of IREE's tools.
//!
//! The module is run on a device that `record`s its layers and computes only what is constant.
//! The `graph` of those is simplified, its memory is planned, and it is written as a `file`.

mod file;
mod graph;
mod plan;
mod record;
mod simplify;
mod strided;

use crate::Error;

/// Makes the program that does what one function of `module` does.
///
/// With no `function`, that is the only public one, or else `main`. A function with dynamic shapes,
/// or whose control flow depends on its data, is [refused](Error::Refused).
///
/// ```
/// # let module = include_bytes!("../../../../examples/digits/digits.vmfb");
/// let program = yuree_compile::program::build(module, Some("predict"))?;
/// let arena_bytes = yuree_vmla::Program::parse(&program)?.arena_bytes();
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn build(module: &[u8], function: Option<&str>) -> Result<Vec<u8>, Error> {
    let mut graph = record::function(module, function)?;
    simplify::all(&mut graph);
    file::write(&graph, &plan::Plan::of(&graph))
}

fn refuse(reason: impl std::fmt::Display) -> Error {
    Error::Refused(format!(
        "no .vmla program can be made, since {reason}. Use a .vmfb module for this model"
    ))
}
