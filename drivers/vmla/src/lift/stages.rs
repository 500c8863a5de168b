//! Runs each nest of a kernel for all workgroups, before the next.
//!
//! The first workgroup's scratch is swapped for one with a part for each workgroup. All nests but
//! the last write nothing else. So if any of them is refused, the dispatch can start again, one
//! workgroup at a time, and nobody can tell.

use core::cell::Cell;

use bytemuck::{Pod, Zeroable};
use yuree_core::Fault;
use yuree_core::memory::{Buffer, Kind, Store};
use yuree_core::vm::Registers;

use super::launch::{Launch, Reach};
use super::nest::Nest;
use super::node::{Node, Role};
use super::values::Values;

/// The most arena that all the parts of one scratch may take.
pub const MOST_SCRATCH_BYTES: u64 = 20 << 10;
const MOST_READS: usize = 4;

/// What a dispatch remembers from one stage to the next.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Stages {
    /// The address and the length of each range outside scratch that the stages so far have read.
    reads: [[u64; 2]; MOST_READS],
    read_count: u32,
    is_abandoned: u32,
}

impl Stages {
    /// From now on, each workgroup does only its own work.
    pub fn abandon(&mut self) {
        self.is_abandoned = 1;
    }

    pub fn is_abandoned(&self) -> bool {
        self.is_abandoned != 0
    }
}

/// What to remember once `nest` has run as a stage. `None` if it cannot be one.
pub fn after(nest: &Nest<'_, '_>, launch: Launch<'_>) -> Option<Stages> {
    let mut stages = launch.stages.get();
    if launch.reach == Reach::LAST_STAGE {
        // One workgroup at a time, the later ones would have read what the earlier ones write here.
        let mut reads = stages.reads.iter().take(stages.read_count as usize);
        let is_near = |&[address, length]: &[u64; 2]| nest.writes_near(address as _, length as _);
        return (!reads.any(is_near)).then_some(stages);
    }
    let loads = nest.steps.iter().map(Cell::get).filter(|node| node.role.is_load());
    for load in loads.filter(|it| nest.values.node(it.arguments[0]).role != Role::SCRATCH_INDEX) {
        let range = nest.space.operands()[usize::from(load.operand)].addresses();
        *stages.reads.get_mut(stages.read_count as usize)? = [range.start as _, range.len() as _];
        stages.read_count += 1;
    }
    Some(stages)
}

/// Whether the nest in `graph` can be an early stage, as far as its stores go.
pub fn writes_only_scratch(graph: &[Cell<Node>]) -> bool {
    let mut stores = graph.iter().map(Cell::get).filter(|node| node.role == Role::STORE);
    stores.all(|store| graph[usize::from(store.arguments[0])].get().role == Role::SCRATCH_INDEX)
}

/// Gives every workgroup a part of each scratch that `nodes` use, and says whether they all fit.
pub fn share_scratch<'s>(
    store: &'s Store<'s>,
    nodes: &[Cell<Node>],
    values: &Values<'s>,
    registers: Registers<'s>,
    launch: Launch<'_>,
) -> Result<bool, Fault> {
    for index in nodes.iter().map(Cell::get).filter(|node| node.role == Role::SCRATCH_INDEX) {
        let (part, slot) = (values.bits(index.arguments[1]), registers.slot(index.register));
        let whole = part.saturating_mul(launch.workgroups());
        if whole > MOST_SCRATCH_BYTES {
            return Ok(false);
        }
        // No nest has used one of the first size yet, so it is all zeros.
        if slot.require().is_ok_and(|scratch: Buffer| scratch.len() == part) {
            slot.clear();
            slot.put(Some(Buffer::new(store, Kind::BUFFER, whole)?));
        }
    }
    Ok(true)
}
