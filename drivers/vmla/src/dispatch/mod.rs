//! Runs the workgroups of a dispatch, one after another, and pauses anywhere among them.

mod engines;
#[cfg(feature = "threads")]
mod spread;

use core::task::Poll;

use bytemuck::{Pod, Zeroable};
use yuree_core::Fault;
use yuree_core::hal::Dispatch;
use yuree_core::memory::{Buffer, Handle, Kind, Owned, Span, Store};
use yuree_core::vm::{Fiber, Frame, Instance, Item, List};

use crate::executable::{Executable, Kernel};
use crate::{Vmla, Work};
use engines::run_fiber;

// The slots of a run. The first three are the kernel's ref arguments, in order.
const BINDINGS: usize = 2;
const FIBER: usize = 3;

yuree_core::handle! {
    /// A dispatch in progress.
    struct Run: PRIVATE
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct State {
    work: Work,
    #[cfg(feature = "lifted")]
    stages: crate::lift::Stages,
    /// The workgroup that is running or comes next. Past the last, its z is the count along z.
    workgroup: [u32; 3],
    counts: [u32; 3],
    function: u32,
    is_initialising: u8,
    /// Whether the fiber stopped without doing its workgroup.
    must_start_again: u8,
    /// Whether the fiber stands at a loop nest that the lifted engine has yet to finish.
    is_at_nest: u8,
    /// How many of that nest's plans have been refused.
    refusals: u8,
}

pub(crate) fn run(device: &mut Vmla<'_>, dispatch: Dispatch<'_>) -> Result<Poll<()>, Fault> {
    let executable = Executable::assume(dispatch.executable()?);
    if dispatch.state().get().is_none() {
        if let Some(observer) = &mut device.observer {
            observer.started();
        }
        dispatch.state().put(Some(Run::start(executable, dispatch)?));
    }
    let run: Run = dispatch.state().require()?;
    let mut state = run.0.record().get();
    let progress = run.resume(device, dispatch, &mut state)?;
    run.0.record().set(state);
    if let (Poll::Ready(()), Some(observer)) = (progress, &mut device.observer) {
        let name = executable.instance()?.module().export(dispatch.kernel()).map(|it| it.name());
        #[cfg(feature = "lifted")]
        if let Some(obstacle) =
            executable.plans().and_then(|it| it.obstacles().get(state.function as usize))
        {
            state.work.obstacle = obstacle.get();
        }
        observer.finished(name.unwrap_or_default(), state.work);
    }
    Ok(progress)
}

impl<'s> Run<'s> {
    fn start(executable: Executable<'s>, dispatch: Dispatch<'s>) -> Result<Owned<'s, Self>, Fault> {
        let (kernel, counts) =
            (executable.kernel(dispatch.kernel())?.get(), dispatch.workgroups()?);
        let mut bindings = dispatch.bindings().map(|binding| binding?.share(Kind::BUFFER));
        let run =
            Self::new(executable.object().store(), kernel, dispatch.constants(), &mut bindings)?;
        let workgroup = if counts.contains(&0) { counts } else { [0; 3] };
        run.object().record().set(State {
            workgroup,
            counts,
            function: kernel.function,
            ..State::zeroed()
        });
        Ok(run)
    }

    fn new(
        store: &'s Store<'s>,
        kernel: Kernel,
        constants: Span<'_>,
        bindings: &mut impl ExactSizeIterator<Item = Result<Owned<'s, Buffer<'s>>, Fault>>,
    ) -> Result<Owned<'s, Self>, Fault> {
        let run = store.allocate(Kind::PRIVATE, size_of::<State>() as u64, FIBER + 1)?;
        run.slot(0).put(Some(Buffer::new(store, Kind::BUFFER, kernel.local_memory.into())?));
        let constants = Buffer::copy_of(store, Kind::BUFFER, constants)?;
        constants.forbid_writes();
        run.slot(1).put(Some(constants));
        let list = List::new(store, Kind::BUFFER, bindings.len() as u32)?;
        for (binding, index) in bindings.zip(0..) {
            list.set(index, Item::Ref(Some(binding?.object())))?;
        }
        run.slot(BINDINGS).put(Some(list));
        Ok(run.assume())
    }

    fn resume(
        self,
        device: &Vmla<'_>,
        dispatch: Dispatch<'s>,
        state: &mut State,
    ) -> Result<Poll<()>, Fault> {
        let (executable, fiber) = (Executable::assume(dispatch.executable()?), self.fiber());
        while state.workgroup[2] < state.counts[2] {
            if fiber.frame().is_none() {
                let initialiser = executable.next_initialiser()?;
                #[cfg(feature = "threads")]
                if initialiser.is_none() && spread::finish(self, device, dispatch, state)? {
                    break;
                }
                state.is_initialising = initialiser.is_some().into();
                fiber.start(
                    initialiser
                        .map_or_else(|| self.workgroup(executable.instance()?, state), Ok)?,
                );
            }
            let is_kernel = cfg!(feature = "lifted") && state.is_initialising == 0;
            let constants = is_kernel.then(|| dispatch.constants());
            if run_fiber(fiber, executable, constants, device.vectors, state)?.is_pending() {
                return Ok(Poll::Pending);
            }
            if state.is_initialising != 0 {
                executable.finish_initialiser();
            } else if !cfg!(feature = "lifted") || core::mem::take(&mut state.must_start_again) == 0
            {
                state.next_workgroup();
            }
            if !self.0.store().fuel().spend(1) {
                return Ok(Poll::Pending);
            }
        }
        Ok(Poll::Ready(()))
    }

    fn fiber(self) -> Fiber<'s> {
        Fiber(self.0.slot(FIBER))
    }

    fn workgroup(
        self,
        instance: Instance<'s>,
        state: &State,
    ) -> Result<Owned<'s, Frame<'s>>, Fault> {
        let frame = Frame::new(instance, state.function)?;
        let registers = frame.registers();
        for (slot, register) in self.0.slots().iter().take(FIBER).zip(0..) {
            registers.slot(register).put(slot.get().map(Handle::retain));
        }
        let grid = [state.workgroup, [1; 3], state.counts];
        grid.as_flattened().iter().zip(0..).for_each(|(&value, at)| registers.set(at, value));
        Ok(frame)
    }
}

impl State {
    fn next_workgroup(&mut self) {
        for axis in 0..2 {
            self.workgroup[axis] += 1;
            if self.workgroup[axis] < self.counts[axis] {
                return;
            }
            self.workgroup[axis] = 0;
        }
        self.workgroup[2] += 1;
    }
}
