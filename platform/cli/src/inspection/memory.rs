//! The memory that a function needs, found by loading the module and calling it.

use yuree_core::MemoryUse;
use yuree_std::HostValue;

use super::declaration::types_of;
use crate::failure::Failure;
use crate::flags::RuntimeFlags;
use crate::invocation::Function;
use crate::module_file::ModuleFile;
use crate::session::{Listeners, with_session};

/// How often a function that keeps state is called again, for the old and the new state to meet.
const FURTHER_CALLS: usize = 3;

/// The least arena for a load and one call, and its parts.
#[derive(Clone, Copy)]
pub struct Need {
    pub arena: usize,
    pub tensors: usize,
    pub scratch: usize,
    /// The least arena for several calls.
    pub repeated: usize,
}

impl Need {
    pub fn runtime(&self) -> usize {
        self.arena - self.tensors - self.scratch
    }
}

/// The need, and the types of the results.
pub fn measure(
    file: &ModuleFile,
    flags: &RuntimeFlags,
    function: &Function<'_>,
    mut inputs: Vec<HostValue>,
) -> Result<(Need, Vec<String>), Failure> {
    with_session(file, flags, Listeners::default(), |session| {
        let used_by_load = session.runtime.memory().used;
        let arguments = function.arguments(&mut inputs);
        let types = types_of(function.call(session, &arguments)?);

        let MemoryUse { used, peak, peak_tensors, peak_scratch, .. } = session.runtime.memory();
        if used != used_by_load {
            // A function that may be called only once has no further need.
            (0..FURTHER_CALLS).try_for_each(|_| function.call(session, &arguments).map(drop)).ok();
        }
        let repeated = session.runtime.memory().peak;
        Ok((Need { arena: peak, tensors: peak_tensors, scratch: peak_scratch, repeated }, types))
    })
}
