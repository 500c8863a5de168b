//! The memory that a function needs, found by loading the module and calling it.

use yuree_core::MemoryUse;
use yuree_std::HostValue;

use super::declaration::types_of;
use super::setup::Setup;
use crate::failure::Failure;
use crate::invocation::Function;
use crate::module_file::ModuleFile;
use crate::session::Session;

/// A function that keeps state is called until this many calls in a row have needed no more memory.
const STEADY_CALLS: usize = 8;
const MOST_CALLS: usize = 64;

/// The least arena for a load and any number of calls, and its parts.
#[derive(Clone, Copy)]
pub struct Need {
    pub arena: usize,
    pub tensors: usize,
    pub scratch: usize,
    /// Whether the first call left anything in the arena.
    pub keeps_state: bool,
    /// Whether the last calls still needed more, so that no arena may be enough.
    pub grows: bool,
}

impl Need {
    pub fn runtime(&self) -> usize {
        self.arena - self.tensors - self.scratch
    }
}

/// The need of calling each function in turn, again and again, and the types of the last results.
pub fn measure(
    file: &ModuleFile,
    setup: &Setup,
    calls: &[(&Function<'_>, &[HostValue])],
) -> Result<(Need, Vec<String>), Failure> {
    setup.with_session(file, |session| {
        let round = |session: &mut Session<'_>| {
            calls.iter().try_fold(Vec::new(), |_, (function, inputs)| {
                let mut inputs = inputs.to_vec();
                function.call(session, &function.arguments(&mut inputs)).map(types_of)
            })
        };
        let used_by_load = session.runtime.memory().used;
        let types = round(session)?;

        // A call that keeps nothing leaves the arena as it found it, so the next needs the same.
        let mut memory = session.runtime.memory();
        let keeps_state = memory.used != used_by_load;
        let mut steady = if keeps_state { 0 } else { STEADY_CALLS };
        for _ in 1..MOST_CALLS {
            // A function that may be called only so often has no further need.
            if steady == STEADY_CALLS || round(session).is_err() {
                steady = STEADY_CALLS;
                break;
            }
            let earlier = std::mem::replace(&mut memory, session.runtime.memory());
            steady = if memory.peak > earlier.peak { 0 } else { steady + 1 };
        }
        let MemoryUse { peak: arena, peak_tensors: tensors, peak_scratch: scratch, .. } = memory;
        Ok((Need { arena, tensors, scratch, keeps_state, grows: steady < STEADY_CALLS }, types))
    })
}
