//! Runs a dispatch as layers, which are lifted once and kept.

#![allow(unsafe_code)]

use core::task::Poll;

use yuree_core::Fault;
use yuree_core::hal::Dispatch;
use yuree_core::memory::{Buffer, Handle, Kind, Span};

use super::fill::Fill;
use super::interpreted::{self, advance};
#[cfg(feature = "lifted")]
use super::progress::Progress;
#[cfg(feature = "lifted")]
use super::worth::{LEAST_WORTH_LIFTING, size_of_work};
use crate::cache::{Cache, Entry};
use crate::device::Vmla;
use crate::executable::Executable;
use crate::kernels::{self, Halt, Machine, Packed, Packing};
use crate::layer::{Checked, Layer, are_independent};
use crate::lift::{self, Call, MOST_BUFFERS, Origin, Room, Scope, layers_in};
use crate::observer::{Obstacle, Work};

const MOST_CONSTANTS: usize = 64;

type Spans<'s> = heapless::Vec<Span<'s>, MOST_BUFFERS>;
/// All that a part's layers and packed weights depend on.
type Key = heapless::Vec<u64, { 5 + MOST_CONSTANTS / 2 + MOST_BUFFERS }>;

/// What became of some workgroups.
enum Outcome {
    Done(u32),
    Paused,
    /// They have written nothing.
    Refused(Obstacle),
}

pub fn run<'s>(
    device: &mut Vmla<'_>,
    executable: Executable<'s>,
    dispatch: Dispatch<'s>,
    held: &mut Option<Fill<'s>>,
) -> Result<Poll<Work>, Fault> {
    if held.is_some() && dispatch.indirect_workgroups()?.is_some() {
        Fill::finish(held)?;
    }
    let (counts, state) = (dispatch.workgroups()?, dispatch.state());
    if state.get().is_none() {
        device.progress = Progress::START;
    }
    while let Some(scope) = device.progress.scope {
        if device.progress.first[2] == counts[2] {
            return Ok(Poll::Ready(device.progress.work));
        }
        let outcome = run_part(device, executable, dispatch, (scope, counts), held)?;
        let progress = &mut device.progress;
        match outcome {
            Outcome::Done(_) if scope == Scope::Grid => return Ok(Poll::Ready(progress.work)),
            Outcome::Done(workgroups) => advance(&mut progress.first, counts, workgroups),
            Outcome::Refused(obstacle) => {
                progress.work.obstacle = progress.work.obstacle.max(obstacle);
                progress.scope = match scope {
                    _ if counts == [1; 3] || counts.contains(&0) => None,
                    Scope::Grid => Some(Scope::Row),
                    Scope::Row => Some(Scope::Single),
                    Scope::Single => None,
                };
            }
            Outcome::Paused => {}
        }
        if !matches!(outcome, Outcome::Paused) {
            (progress.layer, progress.tasks_done) = (0, 0);
            state.clear();
        }
        if matches!(outcome, Outcome::Paused)
            || progress.scope.is_some() && !executable.object().store().fuel().spend(1)
        {
            // The slot holds the scratch, if there is any. Without, it need only be full.
            if state.get().is_none() {
                state.set(executable);
            }
            return Ok(Poll::Pending);
        }
    }
    Fill::finish(held)?;
    let start = (device.progress.first, device.progress.work);
    interpreted::run(device, executable, dispatch, start)
}

#[inline]
fn run_part<'s>(
    device: &mut Vmla<'_>,
    executable: Executable<'s>,
    dispatch: Dispatch<'s>,
    (scope, counts): (Scope, [u32; 3]),
    held: &mut Option<Fill<'s>>,
) -> Result<Outcome, Fault> {
    let (store, mut bindings) = (executable.object().store(), Spans::new());
    let is_too_large =
        dispatch.constants().len() > 4 * MOST_CONSTANTS || dispatch.bindings().len() > MOST_BUFFERS;
    if is_too_large || counts.contains(&0) {
        return Ok(Outcome::Refused(Obstacle::TOO_LARGE));
    }
    bind(dispatch, &mut bindings)?;
    if held.is_some_and(|fill| !executable.is_apart_from(&[fill.target])) {
        Fill::finish(held)?;
    }
    let (machine, is_observed) = (device.machine(store.fuel()), device.observer.is_some());
    let (progress, (mut cache, is_lent)) = (&mut device.progress, executable.cache(device.packing));
    let mut key = Key::new();
    write_key(
        &mut key,
        executable,
        dispatch,
        (scope, counts, progress.first),
        if is_lent { &bindings } else { &[] },
    );
    let at = match cache.find(&key) {
        Some(at) => at,
        None => {
            let seen_words = if is_lent { 2 * bindings.len() } else { 0 };
            lift_part(
                &mut cache,
                (&key, seen_words),
                executable,
                dispatch,
                (scope, counts, progress.first),
            )?
        }
    };
    let mut entry = cache.open(at).ok_or(Fault::WrongState)?;
    if entry.head.obstacle != Obstacle::NONE {
        return Ok(Outcome::Refused(entry.head.obstacle));
    }
    if scope == Scope::Single
        && layers_in(entry.layers).map(size_of_work).sum::<u64>() < LEAST_WORTH_LIFTING
    {
        return Ok(Outcome::Refused(Obstacle::NONE));
    }

    let mut buffers = Spans::new();
    if !resolve(&entry, executable, dispatch, &mut bindings, &mut buffers)?
        || !is_lent && !executable.is_apart_from(&buffers)
    {
        return Ok(Outcome::Refused(Obstacle::FAILS));
    }
    let seen_now = |it: &Span<'_>| {
        [it.as_ptr().addr() as u64, (it.len() as u64) << 1 | u64::from(it.is_writable())]
    };
    let seen = entry.seen.as_chunks().0;
    let is_as_seen = seen.len() == bindings.len()
        && bindings.iter().zip(seen).all(|(binding, seen)| seen_now(binding) == *seen);
    // Code outside this crate can change the arena, so only verdicts in lent memory are trusted.
    if !is_lent || entry.head.is_checked == 0 || !is_as_seen {
        entry.head.is_checked = 0;
        if check(&mut entry, &buffers, is_lent.then_some(&machine)).is_none() {
            return Ok(Outcome::Refused(Obstacle::OVERLAP));
        }
        entry
            .seen
            .iter_mut()
            .zip(bindings.iter().flat_map(seen_now))
            .for_each(|(seen, word)| *seen = word);
        entry.head.is_checked = 1;
    }

    let mut layers = layers_in(entry.layers);
    for (index, note) in entry.notes.iter_mut().enumerate() {
        let Some(layer) = layers.next().filter(|_| index >= progress.layer) else { continue };
        // SAFETY: the verdict is for these bindings. The constants do not change while the entry
        // lasts, and the scratch is always apart from all else.
        let checked = unsafe { Checked::again(layer, &buffers, note.verdict) };
        if !cfg!(bare)
            && let Some(fill) = held.take()
        {
            fill.around(&checked)?;
        }
        let packed = match is_lent {
            // SAFETY: only `check` writes these in lent memory, for this layer.
            true => unsafe {
                Packed::new(entry.shelf.get(note.plan), entry.shelf.get(note.weights))
            },
            false => Packed::default(),
        };
        match kernels::run(
            &checked,
            &packed,
            &machine,
            kernels::Progress { tasks_done: &mut progress.tasks_done, cost: &mut note.cost },
        ) {
            Ok(Poll::Ready(())) => (progress.layer, progress.tasks_done) = (progress.layer + 1, 0),
            Ok(Poll::Pending) => return Ok(Outcome::Paused),
            Err(Halt::Refused) => return Ok(Outcome::Refused(Obstacle::OVERLAP)),
            Err(Halt::Fault(fault)) => return Err(fault),
        }
    }
    if is_observed {
        progress.work.lifted_nests += u64::from(entry.head.nests);
        layers_in(entry.layers).for_each(|layer| progress.work.count(layer));
    }
    Ok(Outcome::Done(entry.head.workgroups))
}

#[inline]
fn bind<'s>(dispatch: Dispatch<'s>, bindings: &mut Spans<'s>) -> Result<(), Fault> {
    bindings.clear();
    dispatch
        .bindings()
        .try_for_each(|binding| bindings.push(binding?.span()?).map_err(|_| Fault::OutOfBounds))
}

/// Weights are packed for the `bindings` that are constant, so their addresses count too.
#[inline]
fn write_key(
    key: &mut Key,
    executable: Executable<'_>,
    dispatch: Dispatch<'_>,
    (scope, counts, first): (Scope, [u32; 3], [u32; 3]),
    bindings: &[Span<'_>],
) {
    let (pair, constants) =
        (|low: u32, high: u32| u64::from(high) << 32 | u64::from(low), dispatch.constants());
    let form = u32::from_le_bytes([
        scope as u8,
        dispatch.bindings().len() as u8,
        (constants.len() / 4) as u8,
        0,
    ]);
    let grid = [0, 1, 2].map(|axis| pair(counts[axis], first[axis]));
    key.extend([executable.identity(), pair(dispatch.kernel(), form), grid[0], grid[1], grid[2]]);
    let word = |index| constants.get::<u32>(index).unwrap_or(0);
    key.extend(
        (0..constants.len().div_ceil(8) as u64)
            .map(|index| pair(word(2 * index), word(2 * index + 1))),
    );
    key.extend(
        bindings.iter().map(|it| it.as_constant().map_or(0, |bytes| bytes.as_ptr().addr() as u64)),
    );
}

#[cold]
#[inline(never)]
fn lift_part<'s>(
    cache: &mut Cache<'_>,
    (key, seen_words): (&Key, usize),
    executable: Executable<'s>,
    dispatch: Dispatch<'s>,
    (scope, counts, first): (Scope, [u32; 3], [u32; 3]),
) -> Result<usize, Fault> {
    let call = call_of(executable, dispatch, counts)?;
    // What lent memory adds to the record is extra, so that the same kernels lift with and without.
    let words = Room::of(&call.function).words() + seen_words / 2 * Cache::WORDS_PER_BINDING;
    let part = lift::kernel(&call, scope, first, cache.room(words));
    Ok(cache.add(key, seen_words, part.as_ref().map_err(|&it| it), words))
}

pub fn call_of<'s>(
    executable: Executable<'s>,
    dispatch: Dispatch<'s>,
    counts: [u32; 3],
) -> Result<Call<'s>, Fault> {
    let (instance, kernel) = (executable.instance()?, executable.kernel(dispatch.kernel())?);
    Ok(Call {
        instance,
        function: instance.module().function(kernel.function).ok_or(Fault::OutOfBounds)?,
        counts,
        constants: dispatch.constants(),
        bindings: dispatch.bindings().len(),
        fuel: executable.object().store().fuel(),
    })
}

/// Finds the entry's buffers, and says whether those that it writes can be written.
#[inline]
fn resolve<'s>(
    entry: &Entry<'_>,
    executable: Executable<'s>,
    dispatch: Dispatch<'s>,
    bindings: &mut Spans<'s>,
    buffers: &mut Spans<'s>,
) -> Result<bool, Fault> {
    // An input that is written moves, which must happen before any address is taken.
    for (source, index) in entry.sources.iter().zip(0..) {
        let at = source.at as usize;
        if entry.head.written >> index & 1 != 0
            && source.origin == Origin::Binding
            && !bindings[at].is_writable()
        {
            match dispatch.bindings().nth(at).ok_or(Fault::OutOfBounds)??.writable_span() {
                Err(Fault::ReadOnly) => return Ok(false),
                moved => moved.and_then(|_| bind(dispatch, bindings))?,
            }
        }
    }
    let (state, mut scratch) = (dispatch.state(), Span::constant(&[]));
    if entry.head.scratch_bytes != 0 {
        if state.require::<Buffer>().is_err() {
            state.put(Some(Buffer::new(
                executable.object().store(),
                Kind::BUFFER,
                entry.head.scratch_bytes.into(),
            )?));
        }
        scratch = state.require::<Buffer>()?.writable_span()?;
    }
    for source in entry.sources {
        let span = match source.origin {
            Origin::Binding => bindings[source.at as usize],
            Origin::Constant => executable.code()?.slice(source.at.into(), source.length.into())?,
            _ if source.length == 0 => Span::constant(&[]),
            _ => scratch.slice(source.at.into(), source.length.into())?,
        };
        buffers.push(span).map_err(|_| Fault::OutOfBounds)?;
    }
    Ok(true)
}

/// Notes each layer's verdict, if all may run. With a machine to pack for, it packs what is constant.
#[inline(never)]
fn check(
    entry: &mut Entry<'_>,
    buffers: &[Span<'_>],
    packs_for: Option<&Machine<'_>>,
) -> Option<()> {
    let is_scratch = |buffer: u8| {
        entry.sources.get(usize::from(buffer)).is_some_and(|it| it.origin == Origin::Scratch)
    };
    let (layers, mut has_written) = (layers_in(entry.layers), false);
    for (index, (layer, note)) in layers.clone().zip(&mut *entry.notes).enumerate() {
        let checked = Checked::new(layer, buffers)?;
        note.verdict = checked.verdict();
        // A rehearsal that fails must find nothing written.
        (!(has_written && note.verdict.needs_rehearsal)).then_some(())?;
        has_written |=
            layer.views.iter().any(|view| view.usage.writes() && !is_scratch(view.buffer));
        let is_reordered =
            |earlier: &Layer<'_>| entry.head.is_reordered != 0 || earlier.scans() && layer.scans();
        for earlier in layers.clone().take(index).filter(is_reordered) {
            are_independent(&Checked::in_bounds(earlier, buffers)?, &checked, is_scratch)
                .then_some(())?;
        }
        if let Some(machine) = packs_for.filter(|_| entry.head.is_packed == 0)
            && let Some(packing) = Packing::of(&checked, machine.instructions)
        {
            let weights = packing.weights().and_then(|(key, bytes)| {
                entry.shelf.weights(&key, bytes, |to| {
                    packing.pack_weights(to);
                    machine.fuel.spend_on_bytes(bytes);
                })
            });
            let (plan, words) = packing.plan(weights.is_some());
            if let Some(plan) = entry.shelf.plan(words, |to| packing.write_plan(&plan, to)) {
                (note.weights, note.plan) = (weights.unwrap_or_default(), plan);
            }
        }
    }
    entry.head.is_packed = 1;
    Some(())
}
