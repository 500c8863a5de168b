//! Lifts single loop nests of a kernel that cannot be lifted whole, as the interpreter comes to them.

use core::task::Poll;

use yuree_core::Fault;
use yuree_core::memory::{Buffer, Handle, Owned, Slot, Span};
use yuree_core::vm::{Breakpoints, Fiber, Frame};

use super::fiber::interpret;
use super::worth::{LEAST_WORTH_LIFTING, size_of_work};
use crate::device::Vmla;
use crate::executable::Executable;
use crate::kernels::{self, Halt, Packed};
use crate::layer::Checked;
use crate::lift::{self, Liveness, MOST_BUFFERS, Nest, Room, layers_in};
use crate::observer::{Obstacle, Work};

yuree_core::handle! {
    /// Whether a nest is paused, then a breakpoint for each block that may still be worth trying.
    /// Its slot has the kernel's [`Liveness`].
    struct Nests: PRIVATE
}

/// Runs the workgroup in `fiber`. `slot` is kept for the whole dispatch.
pub fn run<'s>(
    device: &mut Vmla<'_>,
    executable: Executable<'s>,
    fiber: Fiber<'s>,
    slot: Slot<'s>,
    (function, work): (u32, &mut Work),
) -> Result<Poll<()>, Fault> {
    let (store, words) =
        (executable.object().store(), Breakpoints::words_for(&executable.instance()?.module()));
    if slot.get().is_none() {
        let nests: Owned<Nests> = store.create(0u32, 4 * words as u64, 1)?;
        nests.object().array(4, words).iter().for_each(|word| word.set(u32::MAX));
        slot.put(Some(nests));
    }
    let (nests, vectors, mut lifted) = (slot.require::<Nests>()?, device.vectors, Work::default());
    let (is_paused, bits) = (nests.0.record::<u32>(), nests.0.array(4, words));
    let mut try_nest = || {
        let frame = fiber.frame().ok_or(Fault::WrongState)?;
        let code =
            executable.instance()?.module().function(frame.function()).ok_or(Fault::OutOfBounds)?;
        let offset = code.offset + frame.position();
        let is_worth_trying_again = match frame.function() == function
            && lift::is_loop_header(code.code, frame.position())
        {
            true => nests.run_nest(device, executable, frame, &mut lifted)?,
            false => Poll::Ready(false),
        };
        if is_worth_trying_again == Poll::Ready(false) {
            Breakpoints::new(bits).remove(offset);
        }
        is_paused.set(is_worth_trying_again.is_pending().into());
        Ok(is_worth_trying_again.map(drop))
    };
    let mut progress = if is_paused.get() != 0 { try_nest()? } else { Poll::Ready(()) };
    if progress.is_ready() {
        let mut breakpoints = Breakpoints::new(bits);
        breakpoints.handler = Some(&mut try_nest);
        progress = interpret(fiber, breakpoints, vectors, work)?;
    }
    *work += lifted;
    Ok(progress)
}

impl<'s> Nests<'s> {
    /// Says whether the nest was lifted, and large enough to pay for that. If it was not lifted,
    /// nothing has been written.
    #[inline(never)]
    fn run_nest(
        self,
        device: &mut Vmla<'_>,
        executable: Executable<'s>,
        frame: Frame<'s>,
        work: &mut Work,
    ) -> Result<Poll<bool>, Fault> {
        let (store, slot) = (self.0.store(), self.0.slot(0));
        let function =
            executable.instance()?.module().function(frame.function()).ok_or(Fault::OutOfBounds)?;
        if slot.get().is_none() {
            slot.put(Liveness::find(store, &function)?);
        }
        let mut refuse = |obstacle: Obstacle| {
            work.obstacle = work.obstacle.max(obstacle);
            Ok(Poll::Ready(false))
        };
        let Some(liveness) = slot.get().map(Liveness::of) else {
            // No nest of this kernel can be lifted, and each would find that out anew.
            let words = Breakpoints::words_for(&executable.instance()?.module());
            self.0.array::<u32>(4, words).iter().for_each(|word| word.set(0));
            return refuse(Obstacle::TOO_LARGE);
        };
        let (nest, machine) =
            (Nest { frame, function, liveness: &liveness }, device.machine(store.fuel()));
        let (mut cache, _) = executable.cache(device.packing);
        let room = cache.room(Room::of(&nest.function).words());
        let (part, end) = match lift::nest(&nest, room) {
            Ok(lifted) => lifted,
            Err(obstacle) => return refuse(obstacle),
        };

        let layers = layers_in(&room[..part.words]);
        let buffer = |source: usize| {
            frame.registers().slot(part.sources.as_slice()[source].at as u16).require::<Buffer>()
        };
        // An input that is written moves, which must happen before any address is taken.
        for view in layers.clone().flat_map(|layer| layer.views).filter(|view| view.usage.writes())
        {
            if let Some(input) =
                buffer(view.buffer.into()).ok().filter(|it| it.is_read_only_input())
            {
                input.writable_span()?;
            }
        }
        let spans =
            (0..part.sources.as_slice().len()).map(|source| buffer(source).ok().map(Buffer::span));
        let spans: Option<heapless::Vec<Span<'_>, MOST_BUFFERS>> = spans.collect();
        let Some(spans) = spans.filter(|it| executable.is_apart_from(it)) else {
            return refuse(Obstacle::FAILS);
        };
        let checked: Option<heapless::Vec<_, 2>> =
            layers.take(2).map(|layer| Checked::new(layer, &spans)).collect();
        let is_safe = |checked: &&heapless::Vec<Checked<'_>, 2>| match &checked[..] {
            [first, rest] => {
                !rest.verdict().needs_rehearsal
                    && crate::layer::are_independent(first, rest, |_| false)
            }
            _ => true,
        };
        let Some(checked) = checked.as_ref().filter(is_safe) else {
            return refuse(Obstacle::OVERLAP);
        };

        // A scan is two layers, and the top bit says which is under way.
        let mut tasks_done = frame.progress().get();
        let [first, progress] = [tasks_done >> 63, tasks_done & i64::MAX as u64];
        tasks_done = progress;
        for (layer, number) in checked.iter().zip(0..).skip(first as usize) {
            match kernels::run(
                layer,
                &Packed::default(),
                &machine,
                kernels::Progress { tasks_done: &mut tasks_done, cost: &mut 0 },
            ) {
                Ok(Poll::Ready(())) => tasks_done = 0,
                Ok(Poll::Pending) => {
                    frame.progress().set(number << 63 | tasks_done);
                    return Ok(Poll::Pending);
                }
                Err(Halt::Refused) => {
                    frame.progress().set(0);
                    return refuse(Obstacle::OVERLAP);
                }
                Err(Halt::Fault(fault)) => return Err(fault),
            }
        }
        frame.progress().set(0);
        nest.leave(end);
        work.lifted_nests += 1;
        checked.iter().for_each(|it| work.count(it.layer()));
        Ok(Poll::Ready(
            checked.iter().map(|it| size_of_work(it.layer())).sum::<u64>() >= LEAST_WORTH_LIFTING,
        ))
    }
}
