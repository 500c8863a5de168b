//! Where the buffers of a part's layers come from.

use bytemuck::{CheckedBitPattern, NoUninit};

use super::list::List;
use crate::layer::Usage;
use crate::observer::Obstacle;

pub const MOST_BUFFERS: usize = 24;
/// That of the widest element.
const SCRATCH_ALIGNMENT: u32 = 8;

#[derive(Clone, Copy, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Source {
    pub origin: Origin,
    /// The number of a binding or a register, or an offset in the module or in the scratch. Until
    /// scratch is placed, it is the offset of the instruction that allocates it.
    pub at: u32,
    /// For a constant or for scratch.
    pub length: u32,
}

#[derive(Clone, Copy, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u32)]
pub enum Origin {
    Binding,
    /// A constant in the kernels' module.
    Constant,
    /// What each workgroup allocates for itself, for all of them one after another.
    Scratch,
    /// A ref register of the interpreter's frame.
    Register,
}

/// A view's buffer is a position in these.
#[derive(Default)]
pub struct Sources(heapless::Vec<Source, MOST_BUFFERS>);

impl Sources {
    pub fn as_slice(&self) -> &[Source] {
        &self.0
    }

    pub(super) fn number(&mut self, origin: Origin, at: u32, length: u32) -> Result<u8, Obstacle> {
        let source = Source { origin, at, length };
        if !self.0.contains(&source) {
            self.0.push(source).map_err(|_| Obstacle::TOO_LARGE)?;
        }
        Ok(self.0.iter().position(|it| *it == source).unwrap_or(0) as u8)
    }

    /// The size of one workgroup's part of `buffer`, if that is scratch.
    pub(super) fn scratch(&self, buffer: u8) -> Option<u32> {
        self.0
            .get(usize::from(buffer))
            .filter(|it| it.origin == Origin::Scratch)
            .map(|it| it.length)
    }

    /// The bytes of scratch that each workgroup still needs, now that its layers are fused.
    pub(super) fn scratch_in_use(&self, list: &List<'_>) -> u64 {
        let used = (0..self.0.len() as u8).filter(|&buffer| is_used(list, buffer));
        used.filter_map(|buffer| self.scratch(buffer))
            .map(|it| u64::from(it).next_multiple_of(SCRATCH_ALIGNMENT.into()))
            .sum()
    }

    /// [`Sources::scratch_in_use`] for all the `workgroups` must be within 32 bits.
    pub(super) fn place_scratch(&mut self, list: &List<'_>, workgroups: u32) {
        let mut end = 0;
        for (source, buffer) in
            self.0.iter_mut().zip(0..).filter(|(it, _)| it.origin == Origin::Scratch)
        {
            source.length = if is_used(list, buffer) { source.length * workgroups } else { 0 };
            source.at = end;
            end += source.length.next_multiple_of(SCRATCH_ALIGNMENT);
        }
    }
}

fn is_used(list: &List<'_>, buffer: u8) -> bool {
    list.iter()
        .any(|layer| layer.views.iter().any(|it| it.buffer == buffer && it.usage != Usage::Index))
}
