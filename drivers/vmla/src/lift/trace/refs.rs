//! What the ref registers hold. They change only outside loops.

use yuree_core::vm::isa::ref_index;

const MOST_REFS: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ref {
    Unknown,
    DispatchConstants,
    Bindings,
    Buffer(u8),
}

pub struct Refs([Ref; MOST_REFS]);

impl Refs {
    /// As a kernel gets them. Its local memory is shared by all workgroups, so it is left unknown.
    pub fn new() -> Self {
        let mut refs = [Ref::Unknown; _];
        refs[1..3].copy_from_slice(&[Ref::DispatchConstants, Ref::Bindings]);
        Self(refs)
    }

    pub fn get(&self, register: u16) -> Ref {
        self.0.get(ref_index(register)).copied().unwrap_or(Ref::Unknown)
    }

    pub fn set(&mut self, register: u16, value: Ref) {
        if let Some(slot) = self.0.get_mut(ref_index(register)) {
            *slot = value;
        }
    }
}
