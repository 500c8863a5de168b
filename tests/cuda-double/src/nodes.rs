//! The nodes of a graph, with their parameters laid out as in `cuda.h`.

use std::ffi::c_void;

use crate::state::{Object, Outcome, Refusal, State, require};
use crate::work::{End, Work};

const DEVICE_MEMORY: u32 = 2;

#[repr(C)]
pub struct KernelNode {
    pub function: usize,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub parameters: *mut *mut c_void,
    pub extra: usize,
}

#[repr(C)]
pub struct FillNode {
    to: u64,
    pitch: usize,
    value: u32,
    element_size: u32,
    width: usize,
    height: usize,
}

impl FillNode {
    pub fn work(&self) -> Outcome<Work> {
        require(matches!(self.element_size, 1 | 2 | 4), "elements have 1, 2 or 4 bytes")?;
        require(self.height == 1, "the double fills only one row")?;
        let pattern = self.value.to_le_bytes()[..self.element_size as usize].to_vec();
        Ok(Work::Fill { to: self.to as usize, pattern, count: self.width })
    }
}

#[repr(C)]
pub struct CopyNode {
    from: CopyEnd,
    to: CopyEnd,
    bytes: usize,
    height_and_depth: [usize; 2],
}

#[repr(C)]
struct CopyEnd {
    x: usize,
    y_z_and_level: [usize; 3],
    memory_type: u32,
    host: usize,
    device: u64,
    array: usize,
    reserved: usize,
    pitch_and_height: [usize; 2],
}

impl CopyNode {
    pub fn work(&self) -> Outcome<Work> {
        let end = |end: &CopyEnd| {
            require(end.reserved == 0, "the reserved fields must be null")?;
            let is_simple = end.memory_type == DEVICE_MEMORY && end.y_z_and_level == [0; 3];
            require(is_simple, "the double copies only from the start of device memory")?;
            Ok(End::Device(end.device as usize + end.x))
        };
        require(self.height_and_depth == [1, 1], "the double copies only one row")?;
        Ok(Work::Copy { to: end(&self.to)?, from: end(&self.from)?, bytes: self.bytes })
    }
}

impl State {
    /// A node's handle counts on from its graph's.
    pub(crate) fn add_node(&mut self, graph: usize, after: &[usize], work: Work) -> Outcome<usize> {
        self.check(&work)?;
        let Some(Object::Graph(nodes)) = self.objects.get_mut(&graph) else {
            return Err(Refusal::Forbidden("no such graph is alive"));
        };
        let last = (!nodes.is_empty()).then_some(graph + nodes.len());
        require(after == last.as_slice(), "a node may run before the one added before it")?;
        nodes.push(work);
        Ok(graph + nodes.len())
    }
}
