//! Runs the workgroups of a dispatch, one after another, and pauses anywhere among them.

use core::task::Poll;

use bytemuck::{Pod, Zeroable};
use yuree_core::Fault;
use yuree_core::hal::Dispatch;
use yuree_core::memory::{Buffer, Handle, Kind, Owned};
use yuree_core::vm::{Breakpoints, Fiber, Frame, Item, List, Stop};

use crate::executable::Executable;
use crate::microkernels::Microkernels;
use crate::{Vectors, Vmla, Work};

/// The slots before this hold the kernel's three ref arguments, in order.
const FIBER: usize = 3;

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
    is_initialising: u16,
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
        dispatch.state().put(Some(Run::new(executable, dispatch)?));
    }
    let run: Run = dispatch.state().require()?;
    let mut state = run.0.record().get();
    let progress = run.resume(executable, device.vectors, &mut state)?;
    run.0.record().set(state);
    if let (Poll::Ready(()), Some(observer)) = (progress, &mut device.observer) {
        let export = executable.instance()?.module().export(dispatch.kernel());
        observer.finished(export.map_or("", |export| export.name()), state.work);
    }
    Ok(progress)
}

impl<'s> Run<'s> {
    fn new(executable: Executable<'s>, dispatch: Dispatch<'s>) -> Result<Owned<'s, Self>, Fault> {
        let store = executable.object().store();
        let (kernel, counts) = (executable.kernel(dispatch.kernel())?, dispatch.workgroups()?);
        let workgroup = if counts.contains(&0) { counts } else { [0; 3] };
        let state = State { workgroup, counts, function: kernel.function, ..State::zeroed() };
        let run: Owned<Self> = store.create(state, 0, FIBER + 1)?;

        let local_memory = Buffer::new(store, Kind::BUFFER, kernel.local_memory.into())?;
        let constants = Buffer::copy_of(store, Kind::BUFFER, dispatch.constants())?;
        constants.forbid_writes();
        let bindings = List::new(store, Kind::BUFFER, dispatch.bindings().len() as u32)?;
        for (binding, index) in dispatch.bindings().zip(0..) {
            bindings.set(index, Item::Ref(Some(binding?.share(Kind::BUFFER)?.object())))?;
        }
        let arguments = [local_memory.object(), constants.object(), bindings.object()];
        run.object().slots().iter().zip(arguments).for_each(|(slot, object)| slot.set(object));
        Ok(run)
    }

    fn resume(
        self,
        executable: Executable<'s>,
        vectors: Vectors,
        state: &mut State,
    ) -> Result<Poll<()>, Fault> {
        let fiber = Fiber(self.0.slot(FIBER));
        while state.workgroup[2] < state.counts[2] {
            if fiber.frame().is_none() {
                let initialiser = executable.next_initialiser()?;
                state.is_initialising = initialiser.is_some().into();
                fiber.start(initialiser.map_or_else(|| self.workgroup(executable, state), Ok)?);
            }
            if run_fiber(fiber, executable, vectors, state)?.is_pending() {
                return Ok(Poll::Pending);
            }
            if state.is_initialising != 0 {
                executable.finish_initialiser();
            } else {
                state.next_workgroup();
            }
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

cfg_if::cfg_if! {
    if #[cfg(feature = "lifted")] {
        use crate::lift::{Outcome, Plans};

        /// Interprets up to each loop nest that has a plan, and gives the nest to the lifted engine.
        fn run_fiber<'s>(
            fiber: Fiber<'s>,
            executable: Executable<'s>,
            vectors: Vectors,
            state: &mut State,
        ) -> Result<Poll<()>, Fault> {
            let plans = executable.plans();
            loop {
                if let (1, Some(plans), Some(frame)) = (state.is_at_nest, plans, fiber.frame()) {
                    match plans.run(frame, vectors, &mut state.refusals)? {
                        Outcome::Paused => return Ok(Poll::Pending),
                        Outcome::Done => state.work.lifted_nests += 1,
                        Outcome::Refused => state.work.refused_nests += 1,
                        Outcome::NoPlan => {}
                    }
                    (state.is_at_nest, state.refusals) = (0, 0);
                }
                let breakpoints = plans.map(Plans::breakpoints).unwrap_or_default();
                match interpret(fiber, breakpoints, vectors, &mut state.work)? {
                    Stop::Returned => return Ok(Poll::Ready(())),
                    Stop::Paused => return Ok(Poll::Pending),
                    Stop::Breakpoint => state.is_at_nest = 1,
                }
            }
        }
    } else {
        fn run_fiber<'s>(
            fiber: Fiber<'s>,
            _: Executable<'s>,
            vectors: Vectors,
            state: &mut State,
        ) -> Result<Poll<()>, Fault> {
            let stop = interpret(fiber, Breakpoints::default(), vectors, &mut state.work)?;
            Ok(if stop == Stop::Returned { Poll::Ready(()) } else { Poll::Pending })
        }
    }
}

fn interpret(
    fiber: Fiber<'_>,
    mut breakpoints: Breakpoints<'_>,
    vectors: Vectors,
    work: &mut Work,
) -> Result<Stop, Fault> {
    let mut microkernels = Microkernels::new(vectors);
    let stop = fiber.run(&mut [&mut microkernels], &mut breakpoints);
    work.interpreted_branches += breakpoints.loop_iterations;
    work.microkernel_calls += microkernels.calls;
    stop
}
