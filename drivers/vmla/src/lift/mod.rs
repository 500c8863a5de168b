//! Turns kernels' bytecode into layers.
//!
//! A kernel is lifted when it is dispatched, so its sizes and constants are plain numbers. `trace`
//! follows it once for a whole box of workgroups, and builds a `graph` of each loop nest, which
//! becomes a layer in a `list`. `rewrite` then fuses those, joins the boxes, and picks the kernels.

mod graph;
mod lifter;
mod list;
mod rewrite;
mod source;
mod trace;

use bytemuck::Zeroable;
use yuree_core::format::Function;

use graph::Graph;
use lifter::{Lifter, Steps};
use list::List;
pub use list::layers_in;
use source::Sources;
pub use source::{MOST_BUFFERS, Origin, Source};
pub use trace::{Call, Liveness, Nest, is_loop_header};
use trace::{Region, Register, Tracer};

use crate::layer::{Id, Step};
use crate::observer::{Obstacle, require};

/// The most layers that a kernel may come to.
pub const MOST_LAYERS: usize = 16;
/// Fusing takes time that grows with the square of the layers.
const MOST_UNFUSED_LAYERS: usize = 4 * MOST_LAYERS;
const MOST_REGISTERS: usize = 1024;
const MOST_NODES: usize = 1024;
/// The most arena that the scratch of several workgroups may take.
const MOST_SCRATCH_BYTES: u64 = 20 << 10;
/// How many boxes may be traced for one part. Three dimensions with short last tiles take 15.
const MOST_BOXES: usize = 32;

/// Which workgroups to take together.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    /// All, or none.
    Grid,
    /// As many as can be, in their order.
    Row,
    Single,
}

/// Layers that do the work of some workgroups, or of one nest. They are at the start of the room.
pub struct Part {
    pub words: usize,
    pub sources: Sources,
    /// How many workgroups it covers along x, unless it covers the grid.
    pub workgroups: u32,
    pub nests: u32,
    /// Whether the layers run in another order than the program's, and so must be independent.
    /// Those of a scan must be in any case.
    pub is_reordered: bool,
}

/// The memory for lifting a function: first for its layers, then for the analysis.
#[derive(Clone, Copy)]
pub struct Room {
    layer_words: usize,
    registers: usize,
    nodes: usize,
}

impl Room {
    /// It depends on the function alone, so that every target lifts the same kernels.
    pub fn of(function: &Function<'_>) -> Self {
        let bytes = function.code.len();
        Self {
            layer_words: (1280 + 3 * bytes.min(16 << 10)) / 8,
            registers: usize::from(function.registers).min(MOST_REGISTERS),
            nodes: (bytes / 8 + 24).min(MOST_NODES).next_multiple_of(4),
        }
    }

    /// In 64-bit words.
    pub fn words(self) -> usize {
        self.layer_words
            + self.registers
            + self.nodes * (size_of::<Step>() + 2 * size_of::<Id>()) / 8
    }

    fn split(self, words: &mut [u64]) -> Lifter<'_> {
        let (layers, rest) = words[..self.words()].split_at_mut(self.layer_words);
        let (registers, rest) = rest.split_at_mut(self.registers);
        let (nodes, ids) = rest.split_at_mut(self.nodes * size_of::<Step>() / 8);
        Lifter {
            list: List::new(layers),
            registers: bytemuck::cast_slice_mut(registers),
            graph: Graph::new(bytemuck::cast_slice_mut(nodes), bytemuck::cast_slice_mut(ids)),
            sources: Sources::default(),
            steps: Steps::AssumeOne,
            is_reordered: false,
            nests: 0,
            work: 0,
        }
    }
}

/// Lifts the workgroups in `scope`, from the one at `first`. `room` has [`Room::words`].
#[inline(never)]
pub fn kernel(
    call: &Call<'_>,
    scope: Scope,
    first: [u32; 3],
    room: &mut [u64],
) -> Result<Part, Obstacle> {
    let mut lifter = Room::of(&call.function).split(room);
    let part = match scope {
        Scope::Grid => lifter.grid(call),
        Scope::Row => lifter.row(call, first, call.counts[0] - first[0]),
        Scope::Single => lifter.row(call, first, 1),
    };
    call.fuel.spend(lifter.work);
    part
}

/// Lifts one nest from the registers that the interpreter has at its header, and gives the value
/// that its counter ends with.
#[inline(never)]
pub fn nest(nest: &Nest<'_, '_>, room: &mut [u64]) -> Result<(Part, u64), Obstacle> {
    let mut lifter = Room::of(&nest.function).split(room);
    let end = lifter.with_true_steps(|lifter| Tracer::nest(lifter, nest));
    nest.frame_fuel().spend(lifter.work);
    let end = end?;
    Ok((lifter.finish(1)?, end))
}

impl Lifter<'_> {
    fn grid(&mut self, call: &Call<'_>) -> Result<Part, Obstacle> {
        let workgroups =
            call.counts.iter().try_fold(1u32, |product, &count| product.checked_mul(count));
        let mut boxes = MOST_BOXES;
        self.boxes(call, &Region::grid(call.counts).ok_or(Obstacle::TOO_LARGE)?, &mut boxes)?;
        self.finish(workgroups.ok_or(Obstacle::TOO_LARGE)?)
    }

    /// The last tile along a dimension is often shorter than the others. The tiles before it are
    /// lifted first, then it is, and the two are joined.
    fn boxes(
        &mut self,
        call: &Call<'_>,
        region: &Region,
        left: &mut usize,
    ) -> Result<(), Obstacle> {
        *left = left.checked_sub(1).ok_or(Obstacle::RAGGED)?;
        let first = self.list.len();
        let Some(cut) = self.workgroups(call, region)? else { return Ok(()) };
        self.boxes(call, &cut.before(), left)?;
        let second = self.list.len();
        self.boxes(call, &cut.after(), left)?;
        rewrite::join(&mut self.list, first, second)
    }

    fn row(&mut self, call: &Call<'_>, first: [u32; 3], mut count: u32) -> Result<Part, Obstacle> {
        for _ in 0..MOST_BOXES {
            self.list.truncate(0);
            (self.sources, self.is_reordered) = (Sources::default(), false);
            let region = Region::row(first, count.min(i32::MAX as u32));
            count = match self.workgroups(call, &region)? {
                Some(cut) => cut.workgroups_before(),
                None => match (MOST_SCRATCH_BYTES / self.sources.scratch_in_use(&self.list).max(1))
                    .max(1)
                {
                    most if most < count.into() && self.sources.scratch_in_use(&self.list) != 0 => {
                        most as u32
                    }
                    _ => return self.finish(count),
                },
            };
        }
        Err(Obstacle::RAGGED)
    }

    /// Adds the fused layers of `region` to the list, unless it must be cut.
    fn workgroups(
        &mut self,
        call: &Call<'_>,
        region: &Region,
    ) -> Result<Option<trace::Cut>, Obstacle> {
        let first = self.list.len();
        let cut = self.with_true_steps(|lifter| Tracer::kernel(lifter, call, region))?;
        match cut {
            Some(_) => self.list.truncate(first),
            None if self.list.len() > MOST_UNFUSED_LAYERS => return Err(Obstacle::TOO_LARGE),
            None => rewrite::fuse(self, first)?,
        }
        Ok(cut)
    }

    /// Loops nearly always count by one, and finding out first costs as much as the trace.
    fn with_true_steps<T>(
        &mut self,
        trace: impl Fn(&mut Self) -> Result<T, Obstacle>,
    ) -> Result<T, Obstacle> {
        let first = self.list.len();
        loop {
            self.registers.fill(Register::zeroed());
            match trace(self) {
                Err(_) if self.steps == Steps::AssumeOne => self.steps = Steps::LookAhead,
                outcome => return outcome,
            }
            self.list.truncate(first);
        }
    }

    fn finish(&mut self, workgroups: u32) -> Result<Part, Obstacle> {
        let scratch = self.sources.scratch_in_use(&self.list) * u64::from(workgroups);
        let fits = scratch <= if workgroups == 1 { u32::MAX.into() } else { MOST_SCRATCH_BYTES };
        require(fits && self.list.len() <= MOST_LAYERS, Obstacle::TOO_LARGE)?;
        self.sources.place_scratch(&self.list, workgroups);
        rewrite::specialise(self)?;
        Ok(Part {
            words: self.list.words(),
            sources: core::mem::take(&mut self.sources),
            workgroups,
            nests: self.nests,
            is_reordered: self.is_reordered || workgroups > 1,
        })
    }
}
