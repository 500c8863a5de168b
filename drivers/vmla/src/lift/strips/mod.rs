//! Runs any body in strips: each of its operations in turn, over many iterations at once.
//!
//! An operation runs again only when a loop that it depends on has moved, so per-channel values are
//! computed once for all pixels.

mod lanes;
mod tiling;

use core::cell::Cell;

use yuree_core::Fault;
use yuree_core::memory::{Buffer, Kind, Span, Store};

use super::nest::Nest;
use super::node::{Id, NONE, Node, Role, element_size};
use crate::linalg::{InstructionSet, Job, Pace, Paused, Simd};
use lanes::{CHUNK, Lanes, SPLAT_BYTES};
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
    let room = nest.summary.room;
    let first_slot = usize::from(room.splats) * SPLAT_BYTES;
    let slot_bytes = tiling.most_lanes().next_multiple_of(CHUNK) * 4;
    let bytes = first_slot + usize::from(room.slots) * slot_bytes;
    let scratch = Buffer::new(store, Kind::PRIVATE, bytes as u64)?;
    let strips = Strips { nest, scratch: scratch.span(), first_slot, slot_bytes, mode, folds };
    match instructions.run(Run(&strips, tiling, pace)) {
        Err(Halt::Fault(_)) if mode == Mode::Rehearse => Err(Halt::Refused),
        outcome => outcome,
    }
}

struct Strips<'r, 's> {
    nest: &'r Nest<'r, 's>,
    scratch: Span<'s>,
    first_slot: usize,
    slot_bytes: usize,
    mode: Mode,
    folds: bool,
}

struct Run<'r, 's, 'p>(&'r Strips<'r, 's>, Tiling<'r, 's>, &'r mut Pace<'p>);

impl Job for Run<'_, '_, '_> {
    type Output = Result<(), Halt>;

    /// The loops over lanes use no intrinsics: inlined here, the compiler vectorises them.
    #[inline(always)]
    fn run<S: Simd>(self, _: S) -> Result<(), Halt> {
        let Self(strips, mut tiling, pace) = self;
        let tasks = pace.phase(tiling.tile_count());
        tiling.seek(tasks.start);
        let mut moved = EVERYTHING;
        for _ in tasks {
            let mut operations = 0;
            let steps =
                strips.nest.steps.iter().map(Cell::get).zip(strips.nest.summary.first_varying..);
            for (node, id) in steps {
                if moved == EVERYTHING || moved & u16::from(node.loops) != 0 {
                    strips.step(id, node, &tiling)?;
                    operations += tiling.lanes();
                }
            }
            moved = tiling.advance();
            pace.finish_task(operations)?;
        }
        Ok(())
    }
}

impl<'s> Strips<'_, 's> {
    #[inline(always)]
    fn step(&self, id: Id, node: Node, tile: &Tiling<'_, 's>) -> Result<(), Halt> {
        let (values, count) = (self.nest.values, tile.lanes());
        if self.folds && self.fold_step(id, node, tile)? {
            return Ok(());
        }
        match node.role {
            Role::COMPUTE => {
                let [a, b, c] = node.arguments;
                let first = self.lanes_of(a)?;
                let second = if b == NONE { first } else { self.lanes_of(b)? };
                let third = if c == NONE { first } else { self.lanes_of(c)? };
                lanes::compute(node.op(), [first, second, third], self.lanes(node)?, count)?;
            }
            Role::LOAD | Role::OUTER_LOAD => {
                lanes::load(node.op(), tile, node.operand, self.lanes(node)?)
            }
            Role::STORE if self.mode == Mode::Rehearse => {}
            Role::STORE => lanes::store(tile, node.operand, self.lanes_of(node.arguments[1])?),
            Role::SPLAT => self.lanes(node)?.fill(values.bits(node.arguments[0])),
            Role::INDEX => lanes::count(tile, node.operand, self.lanes(node)?),
            _ => self.gather(node, count)?,
        }
        Ok(())
    }

    /// Does the work of `node` if it belongs to the accumulator, and says whether it does.
    #[inline(always)]
    fn fold_step(&self, id: Id, node: Node, tile: &Tiling<'_, 's>) -> Result<bool, Fault> {
        let pattern = self.nest.summary.pattern;
        let store = self.nest.values.node(pattern.store);
        if id != store.arguments[1] {
            return Ok(id == pattern.accumulator || id == pattern.store);
        }
        let term = node.arguments[usize::from(node.arguments[0] == pattern.accumulator)];
        lanes::fold(node.op(), tile, store.operand, self.lanes_of(term)?);
        Ok(true)
    }

    fn gather(&self, node: Node, count: usize) -> Result<(), Halt> {
        let (source, indices) = (self.nest.buffer(node)?, self.lanes_of(node.arguments[0])?);
        lanes::gather(node.op(), source, indices, self.lanes(node)?, count)?;
        let size = element_size(node.op()).unwrap_or(0);
        let address = |lane| source.as_ptr().addr() + indices.bits(lane) as usize * size;
        if self.mode == Mode::Rehearse
            && (0..count).any(|it| self.nest.writes_near(address(it), size))
        {
            return Err(Halt::Refused);
        }
        Ok(())
    }

    #[inline(always)]
    fn lanes_of(&self, id: Id) -> Result<Lanes<'s>, Fault> {
        self.lanes(self.nest.values.node(id))
    }

    #[inline(always)]
    fn lanes(&self, node: Node) -> Result<Lanes<'s>, Fault> {
        let slot = usize::from(node.slot);
        match node.role {
            Role::SPLAT => Lanes::uniform(self.scratch, slot * SPLAT_BYTES, node.is_wide()),
            _ => {
                let offset = self.first_slot + slot * self.slot_bytes;
                Lanes::varying(self.scratch, offset, self.slot_bytes / 4, node.is_wide())
            }
        }
    }
}
