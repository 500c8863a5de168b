//! Runs any body in strips: each of its operations in turn, over many iterations at once.
//!
//! An operation runs again only when a loop that it depends on has moved, so per-channel values are
//! computed once for all pixels. One that depends on no loop of the strip fills a single chunk.

mod compute;
mod fold;
mod lanes;
mod tiling;
mod transfer;

use yuree_core::Fault;
use yuree_core::memory::{Buffer, Kind, Store};

use super::choice::Choice;
use super::nest::Nest;
use super::node::{Id, NONE, Node, Role, element_size};
use super::rescale::Rescale;
use crate::linalg::{InstructionSet, Pace, Paused};
use compute::Compute;
use lanes::{CHUNK, Lanes, STACK_BYTES, Scratch, StackRoom};
use tiling::{EVERYTHING, Tiling};

/// More lanes in a strip would save little dispatch, and lengthen the work between pauses.
const MOST_LANES: usize = 512;
/// A body with more slots, or more uniform values, keeps its lanes in the arena.
const MOST_ON_STACK: u8 = 32;
const ARENA_LANES: usize = 128;

/// Why a nest stopped before its end.
pub enum Halt {
    Paused,
    /// Nothing has been written, and the interpreter must run the nest.
    Refused,
    Fault(Fault),
}

impl From<Paused> for Halt {
    fn from(_: Paused) -> Self {
        Self::Paused
    }
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Lanes are iterations that write different elements.
    Plain,
    /// The body is a fold, so a strip may instead hold several terms of an accumulator.
    MayFold,
    /// Stores nothing, and refuses the nest if a gather reads where a store would write.
    Rehearse,
}

#[inline(never)]
pub fn run<'s>(
    nest: &Nest<'_, 's>,
    mode: Mode,
    store: &'s Store<'s>,
    instructions: InstructionSet,
    pace: &mut Pace<'_>,
) -> Result<(), Halt> {
    let room = nest.summary.room;
    let fits_stack = room.slots <= MOST_ON_STACK && room.splats <= MOST_ON_STACK;
    let most_lanes = if fits_stack { Scratch::lanes_in(STACK_BYTES, room) } else { ARENA_LANES };
    let most_lanes = most_lanes.min(MOST_LANES);
    let folding = (mode == Mode::MayFold).then(|| Tiling::for_fold(nest.space, most_lanes));
    let folding = folding.flatten();
    let folds = folding.is_some();
    let mut tiling = folding.unwrap_or_else(|| Tiling::across_outputs(nest.space, most_lanes));
    let lanes = tiling.most_lanes();

    // The arena's share is the same on every target: enough for the largest chunks.
    let words =
        usize::from(room.slots) * lanes.next_multiple_of(16) + usize::from(room.splats) * 32;
    let in_arena = (!fits_stack).then(|| Buffer::new(store, Kind::BUFFER, 4 * words as u64));
    let (mut on_stack, in_arena) = (StackRoom::new(), in_arena.transpose()?);
    let memory = match &in_arena {
        Some(buffer) => buffer.span(),
        None => on_stack.zeroed(Scratch::bytes_for(room, lanes)),
    };
    let (scratch, loops) = (Scratch::new(memory, room.splats, lanes), tiling.loops_inside());
    match (Strips { nest, scratch, loops, instructions, mode, folds }).run(&mut tiling, pace) {
        Err(Halt::Fault(_)) if mode == Mode::Rehearse => Err(Halt::Refused),
        outcome => outcome,
    }
}

struct Strips<'r, 's> {
    nest: &'r Nest<'r, 's>,
    scratch: Scratch<'s>,
    /// A bit for each loop that moves within a strip.
    loops: u8,
    instructions: InstructionSet,
    mode: Mode,
    folds: bool,
}

impl<'s> Strips<'_, 's> {
    fn run(&self, tiling: &mut Tiling<'_, 's>, pace: &mut Pace<'_>) -> Result<(), Halt> {
        let tasks = pace.phase(tiling.tile_count());
        tiling.seek(tasks.start);
        let mut moved = EVERYTHING;
        for _ in tasks {
            let mut operations = 0;
            for (node, id) in self.nest.steps.iter().zip(self.nest.summary.first_varying..) {
                if moved == EVERYTHING || moved & u16::from(node.get().loops) != 0 {
                    self.step(id, node.get(), tiling)?;
                    operations += tiling.lanes().max(CHUNK);
                }
            }
            moved = tiling.advance();
            pace.finish_task(operations)?;
        }
        Ok(())
    }

    #[inline(always)]
    fn step(&self, id: Id, node: Node, tile: &Tiling<'_, 's>) -> Result<(), Halt> {
        let (is_even, instructions) = (self.is_even(node), self.instructions);
        let count = if is_even { CHUNK } else { tile.lanes() };
        if self.folds && self.fold_step(id, node, tile) {
            return Ok(());
        }
        let [a, b, c] = node.arguments;
        let block = || match tile.block(node.operand) {
            block if is_even => block.first_repeated(CHUNK),
            block => block,
        };
        match node.role {
            Role::COMPUTE | Role::RESCALE | Role::CHOICE => {
                let first = self.lanes_of(a);
                let second = if b == NONE { first } else { self.lanes_of(b) };
                let third = if c == NONE { first } else { self.lanes_of(c) };
                let (inputs, output) = ([first, second, third], self.lanes(node));
                let compute = Compute { inputs, output, count, instructions };
                match (node.role, Choice::of(node)) {
                    (Role::RESCALE, _) => compute.rescale(Rescale::of(node)),
                    (_, Some(choice)) => compute.choose(choice),
                    _ => compute.apply(node.op())?,
                }
            }
            Role::LOAD | Role::OUTER_LOAD => {
                transfer::load(node.op(), block(), self.lanes(node), instructions)
            }
            Role::STORE if self.mode == Mode::Rehearse => {}
            Role::STORE => transfer::store(block(), self.lanes_of(b), instructions),
            Role::SPLAT => self.lanes(node).fill(self.nest.values.bits(a)),
            Role::INDEX => transfer::count(block(), self.lanes(node)),
            _ => self.gather(node, count)?,
        }
        Ok(())
    }

    /// Does the work of `node` if it belongs to the accumulator, and says whether it does.
    fn fold_step(&self, id: Id, node: Node, tile: &Tiling<'_, 's>) -> bool {
        let pattern = self.nest.summary.pattern;
        let store = self.nest.values.node(pattern.store);
        if id != store.arguments[1] {
            return id == pattern.accumulator || id == pattern.store;
        }
        let term = node.arguments[usize::from(node.arguments[0] == pattern.accumulator)];
        fold::fold(node, tile.block(store.operand), self.lanes_of(term), self.instructions);
        true
    }

    fn gather(&self, node: Node, count: usize) -> Result<(), Halt> {
        let (source, indices) = (self.nest.buffer(node)?, self.lanes_of(node.arguments[0]));
        transfer::gather(node.op(), source, indices, self.lanes(node), count)?;
        let size = element_size(node.op()).unwrap_or(0);
        let address = |lane| source.as_ptr().addr() + indices.wide(lane) as usize * size;
        if self.mode == Mode::Rehearse
            && (0..count).any(|it| self.nest.writes_near(address(it), size))
        {
            return Err(Halt::Refused);
        }
        Ok(())
    }

    #[inline(always)]
    fn lanes_of(&self, id: Id) -> Lanes<'s> {
        let node = self.nest.values.node(id);
        self.lanes(node).repeating_if(self.is_even(node))
    }

    #[inline(always)]
    fn lanes(&self, node: Node) -> Lanes<'s> {
        self.scratch.lanes(node.slot, node.words, node.role == Role::SPLAT)
    }

    /// Whether all the lanes of `node` are the same.
    #[inline(always)]
    fn is_even(&self, node: Node) -> bool {
        node.loops & self.loops == 0
    }
}
