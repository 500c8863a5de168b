//! Decides where each varying value keeps its lanes.

use core::cell::Cell;

use bytemuck::{Pod, Zeroable};

use super::node::{Id, NONE, Node, Role};

/// The scratch memory that a plan's strips need.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Room {
    /// Uniform values, which take one chunk of lanes each.
    pub splats: u8,
    /// Slots of one word for each lane. A 64-bit value takes two in a row.
    pub slots: u8,
}

/// Gives a slot to each node from `first` on. `None` if there are too many values at once.
///
/// A value that is computed less often than it is used keeps a slot to itself. The others share
/// theirs, once their last user has run. `last_users` is room for an id for each node.
pub fn assign(nodes: &[Cell<Node>], first: usize, last_users: &[Cell<Id>]) -> Option<Room> {
    let steps = || nodes.iter().zip(0..).skip(first);
    let varying_inputs =
        |node: Node| node.inputs().map(usize::from).filter(|&input| input >= first);
    for (node, id) in steps() {
        last_users[usize::from(id)].set(id);
        for input in varying_inputs(node.get()) {
            let is_hoisted = nodes[input].get().loops != node.get().loops;
            last_users[input].update(|user| if is_hoisted || user == NONE { NONE } else { id });
        }
    }

    let mut room = Room { splats: 0, slots: 0 };
    let mut free = 0u128;
    for (cell, id) in steps() {
        let mut node = cell.get();
        let reusable = if node.is_wide() { free & free >> 1 } else { free };
        if node.role == Role::SPLAT {
            (node.slot, room.splats) = (room.splats, room.splats.checked_add(1)?);
        } else if reusable != 0 && last_users[usize::from(id)].get() != NONE {
            node.slot = reusable.trailing_zeros() as u8;
            free &= !bits(node);
        } else {
            (node.slot, room.slots) = (room.slots, room.slots.checked_add(node.words)?);
        }
        cell.set(node);
        // Inputs are freed only now, so that a result never overwrites lanes it has yet to read.
        for done in varying_inputs(node).chain([id.into()]) {
            if last_users[done].get() == id && nodes[done].get().role != Role::SPLAT {
                free |= bits(nodes[done].get());
            }
        }
    }
    Some(room)
}

/// A bit for each of the node's slots. Those past the last bit are never shared.
fn bits(node: Node) -> u128 {
    ((1u128 << node.words) - 1).unbounded_shl(node.slot.into())
}
