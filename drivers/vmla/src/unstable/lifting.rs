//! Lifts a dispatch, and runs layers, outside the driver.

use core::task::Poll;

use yuree_core::hal::Dispatch;
use yuree_core::memory::{Handle, Span};
use yuree_core::vm::Fiber;
use yuree_core::{Fault, Fuel};

use crate::device::Vmla;
pub use crate::dispatch::advance;
use crate::dispatch::{call_of, initialise};
use crate::executable::Executable;
use crate::kernels::{self, Halt, InstructionSet, Machine, Packed, Progress};
use crate::layer::{Checked, Layer};
use crate::lift::{Call, Room};
pub use crate::lift::{Origin, Part, Scope, layers_in};
use crate::options::Vectors;

/// The kernel of a dispatch, whose executable a [`Vmla`] loaded.
pub struct Kernel<'s> {
    call: Call<'s>,
    executable: Executable<'s>,
    pub name: &'s str,
}

impl<'s> Kernel<'s> {
    /// The fuel must be unlimited.
    pub fn of(device: &Vmla<'_>, dispatch: Dispatch<'s>) -> Result<Self, Fault> {
        let executable = Executable::assume(dispatch.executable()?);
        if initialise(device, executable, Fiber(dispatch.state()))?.is_pending() {
            return Err(Fault::WrongState);
        }
        let call = call_of(executable, dispatch, dispatch.workgroups()?)?;
        let name = executable.instance()?.module().export(dispatch.kernel()).map(|it| it.name());
        Ok(Self { call, executable, name: name.unwrap_or_default() })
    }

    pub fn workgroups(&self) -> [u32; 3] {
        self.call.counts
    }

    /// The module of kernels, which [`Origin::Constant`] refers to.
    pub fn code(&self) -> Result<Span<'s>, Fault> {
        self.executable.code()
    }

    pub fn room_words(&self) -> usize {
        Room::of(&self.call.function).words()
    }

    /// Puts the layers of some workgroups at the start of `room`, or says why it cannot.
    pub fn lift(
        &self,
        scope: Scope,
        first: [u32; 3],
        room: &mut [u64],
    ) -> Result<Part, &'static str> {
        crate::lift::kernel(&self.call, scope, first, room)
            .map_err(|obstacle| obstacle.reason().unwrap_or("it has no loops that can be lifted"))
    }
}

/// Runs a layer to its end, in the order of its dimensions.
pub fn run(layer: Layer<'_>, buffers: &[Span<'_>]) -> Result<(), Fault> {
    let machine = Machine {
        instructions: InstructionSet::of(Vectors::Portable),
        fuel: &Fuel::new(u64::MAX),
        #[cfg(feature = "threads")]
        workers: None,
    };
    let checked = Checked::in_bounds(layer, buffers).ok_or(Fault::OutOfBounds)?;
    match kernels::run(
        &checked,
        &Packed::default(),
        &machine,
        Progress { tasks_done: &mut 0, cost: &mut 0 },
    ) {
        Ok(Poll::Ready(())) => Ok(()),
        Err(Halt::Fault(fault)) => Err(fault),
        _ => Err(Fault::Unsupported),
    }
}
