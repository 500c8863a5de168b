//! Where a trace starts: at a kernel, or at one of its nests.

use yuree_core::Fuel;
use yuree_core::format::Function;
use yuree_core::memory::{Handle, Span};
use yuree_core::vm::isa::Class;
use yuree_core::vm::{Frame, Instance};

use super::header::LoopHeader;
use super::liveness::Liveness;

/// A kernel and its arguments.
pub struct Call<'c> {
    pub instance: Instance<'c>,
    pub function: Function<'c>,
    pub counts: [u32; 3],
    pub constants: Span<'c>,
    pub bindings: usize,
    pub fuel: &'c Fuel,
}

/// A frame that stands at the header of a loop.
pub struct Nest<'n, 's> {
    pub frame: Frame<'s>,
    pub function: Function<'s>,
    pub liveness: &'n Liveness<'s>,
}

impl Nest<'_, '_> {
    pub(crate) fn frame_fuel(&self) -> &Fuel {
        self.frame.object().store().fuel()
    }

    /// Gives the loop's counter the value that it ends with, so the interpreter takes the exit.
    pub fn leave(&self, end: u64) {
        if let Some(header) = LoopHeader::at(self.function.code, self.frame.position()) {
            let class = if header.is_wide() { Class::Wide } else { Class::Word };
            self.frame.registers().set_bits(class, header.counter, end);
        }
    }
}
