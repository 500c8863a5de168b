//! Runs any body in strips: each of its operations in turn, over many iterations at once.
//!
//! An operation runs again only when a loop that it depends on has moved, so per-channel values are
//! computed once for all pixels.

mod compute;
mod lanes;
mod tiling;
mod transfer;

use yuree_core::Fault;
use yuree_core::memory::{Buffer, Kind, Store};

use super::nest::Nest;
use super::node::{Id, NONE, Node, Role, element_size};
use crate::linalg::{InstructionSet, Pace, Paused};
use compute::Compute;
use lanes::{CHUNK, Lanes, Scratch};
use tiling::{EVERYTHING, Tiling};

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
    /// The body is a fold, so lanes may instead be the terms of one accumulator.
    MayFold,
    /// Stores nothing, and refuses the nest if a gather reads where a store would write.
    Rehearse,
}

pub fn run<'s>(
    nest: &Nest<'_, 's>,
    mode: Mode,
    store: &'s Store<'s>,
    instructions: InstructionSet,
    pace: &mut Pace<'_>,
) -> Result<(), Halt> {
    let folds = mode == Mode::MayFold && Tiling::prefers_folding(nest.space);
    let tiling =
        if folds { Tiling::along_terms(nest.space) } else { Tiling::across_outputs(nest.space) };
    let (room, lanes) = (nest.summary.room, tiling.most_lanes());
    let bytes = Scratch::bytes_for(room.splats, room.slots, lanes);
    let memory = Buffer::new(store, Kind::BUFFER, bytes as u64)?;
    let scratch = Scratch::new(memory.span(), room.splats, lanes);
    match (Strips { nest, scratch, instructions, mode, folds }).run(tiling, pace) {
        Err(Halt::Fault(_)) if mode == Mode::Rehearse => Err(Halt::Refused),
        outcome => outcome,
    }
}

struct Strips<'r, 's> {
    nest: &'r Nest<'r, 's>,
    scratch: Scratch<'s>,
    instructions: InstructionSet,
    mode: Mode,
    folds: bool,
}

impl<'s> Strips<'_, 's> {
    fn run(&self, mut tiling: Tiling<'_, 's>, pace: &mut Pace<'_>) -> Result<(), Halt> {
        let tasks = pace.phase(tiling.tile_count());
        tiling.seek(tasks.start);
        let mut moved = EVERYTHING;
        for _ in tasks {
            let mut operations = 0;
            for (node, id) in self.nest.steps.iter().zip(self.nest.summary.first_varying..) {
                if moved == EVERYTHING || moved & u16::from(node.get().loops) != 0 {
                    self.step(id, node.get(), &tiling)?;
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
        let (count, instructions) = (tile.lanes(), self.instructions);
        if self.folds && self.fold_step(id, node, tile) {
            return Ok(());
        }
        let (block, [a, b, c]) = (|| tile.block(node.operand), node.arguments);
        match node.role {
            Role::COMPUTE => {
                let first = self.lanes_of(a);
                let second = if b == NONE { first } else { self.lanes_of(b) };
                let third = if c == NONE { first } else { self.lanes_of(c) };
                let (inputs, output) = ([first, second, third], self.lanes(node));
                node.op().visit(&Compute { inputs, output, count, instructions })?;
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
        transfer::fold(
            node.op(),
            tile.block(store.operand),
            self.lanes_of(term),
            self.instructions,
        );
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
        self.lanes(self.nest.values.node(id))
    }

    #[inline(always)]
    fn lanes(&self, node: Node) -> Lanes<'s> {
        self.scratch.lanes(node.slot, node.words, node.role == Role::SPLAT)
    }
}
