//! Runs workgroups one after another in the interpreter, and pauses anywhere among them.

use core::task::Poll;

use bytemuck::{Pod, Zeroable};
use yuree_core::Fault;
use yuree_core::hal::Dispatch;
use yuree_core::memory::{Buffer, Handle, Kind, Owned};
use yuree_core::vm::{Breakpoints, Fiber, Frame, Item, List};

use super::fiber::interpret;
use crate::device::Vmla;
use crate::executable::Executable;
use crate::observer::Work;

// The slots of a run. The first three are the kernel's ref arguments, in order.
const BINDINGS: usize = 2;
const FIBER: usize = 3;
const NESTS: usize = 4;

yuree_core::handle! {
    /// A dispatch in progress.
    struct Run: PRIVATE
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct State {
    work: Work,
    /// The workgroup that is running or comes next. Past the last, its z is the count along z.
    workgroup: [u32; 3],
    counts: [u32; 3],
    function: u32,
    padding: u32,
}

/// Starts from the workgroup in `start`, and adds to its work, unless the dispatch is under way.
pub fn run<'s>(
    device: &mut Vmla<'_>,
    executable: Executable<'s>,
    dispatch: Dispatch<'s>,
    start: ([u32; 3], Work),
) -> Result<Poll<Work>, Fault> {
    if dispatch.state().get().is_none() {
        dispatch.state().put(Some(Run::start(executable, dispatch, start)?));
    }
    let run: Run = dispatch.state().require()?;
    let mut state = run.0.record().get();
    let progress = run.resume(device, executable, &mut state)?;
    run.0.record().set(state);
    Ok(progress.map(|()| state.work))
}

impl<'s> Run<'s> {
    fn start(
        executable: Executable<'s>,
        dispatch: Dispatch<'s>,
        (first, work): ([u32; 3], Work),
    ) -> Result<Owned<'s, Self>, Fault> {
        let (store, kernel) = (executable.object().store(), executable.kernel(dispatch.kernel())?);
        let counts = dispatch.workgroups()?;
        let workgroup = if counts.contains(&0) { counts } else { first };
        let state = State { work, workgroup, counts, function: kernel.function, padding: 0 };
        let run: Owned<Self> = store.create(state, 0, NESTS + usize::from(executable.lifts()))?;
        let slots = run.object().slots();
        slots.at(0).put(Some(Buffer::new(store, Kind::BUFFER, kernel.local_memory.into())?));
        let constants = Buffer::copy_of(store, Kind::BUFFER, dispatch.constants())?;
        constants.forbid_writes();
        slots.at(1).put(Some(constants));
        let list = List::new(store, Kind::BUFFER, dispatch.bindings().len() as u32)?;
        for (binding, index) in dispatch.bindings().zip(0..) {
            list.set(index, Item::Ref(Some(binding?.share(Kind::BUFFER)?.object())))?;
        }
        slots.at(BINDINGS).put(Some(list));
        Ok(run)
    }

    fn resume(
        self,
        device: &mut Vmla<'_>,
        executable: Executable<'s>,
        state: &mut State,
    ) -> Result<Poll<()>, Fault> {
        let fiber = Fiber(self.0.slot(FIBER));
        while state.workgroup[2] < state.counts[2] {
            if fiber.frame().is_none() {
                fiber.start(self.workgroup(executable, state)?);
            }
            let progress = match executable.lifts() {
                #[cfg(feature = "lifted")]
                true => super::nests::run(
                    device,
                    executable,
                    fiber,
                    self.0.slot(NESTS),
                    (state.function, &mut state.work),
                )?,
                _ => interpret(fiber, Breakpoints::default(), device.vectors, &mut state.work)?,
            };
            if progress.is_pending() {
                return Ok(Poll::Pending);
            }
            advance(&mut state.workgroup, state.counts, 1);
            if !self.0.store().fuel().spend(1) {
                return Ok(Poll::Pending);
            }
        }
        Ok(Poll::Ready(()))
    }

    fn workgroup(
        self,
        executable: Executable<'s>,
        state: &State,
    ) -> Result<Owned<'s, Frame<'s>>, Fault> {
        let frame = Frame::new(executable.instance()?, state.function)?;
        let registers = frame.registers();
        for (slot, register) in self.0.slots().iter().take(FIBER).zip(0..) {
            registers.slot(register).put(slot.get().map(Handle::retain));
        }
        let grid = [state.workgroup, [1; 3], state.counts];
        grid.as_flattened().iter().zip(0..).for_each(|(&value, at)| registers.set(at, value));
        Ok(frame)
    }
}

/// Moves on by so many workgroups, which go no further than the end of a row.
pub fn advance(workgroup: &mut [u32; 3], counts: [u32; 3], mut steps: u32) {
    for axis in 0..2 {
        workgroup[axis] += steps;
        if workgroup[axis] < counts[axis] {
            return;
        }
        (workgroup[axis], steps) = (0, 1);
    }
    workgroup[2] += 1;
}
