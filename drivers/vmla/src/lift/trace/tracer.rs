//! The state of a trace.

use super::affine::{Affine, Sizes};
use super::body::Body;
use super::refs::Refs;
use super::registers::{Registers, Value};
use super::start::Call;
use crate::layer::MOST_DIMS;
use crate::lift::graph::Graph;
use crate::lift::lifter::Steps;
use crate::lift::list::List;
use crate::lift::source::Sources;
use crate::observer::Obstacle;

#[derive(Clone, Copy)]
pub struct Loop {
    pub header: u32,
    /// The pinned index of the counter, and of its first value.
    pub counter: u8,
    pub start: u8,
    pub step: i32,
    pub trips: u32,
}

pub struct Tracer<'t, 'l> {
    pub(super) code: &'t [u8],
    /// Without one, the tracer has a single nest to follow, and finds its buffers in registers.
    pub(super) call: Option<&'t Call<'t>>,
    pub(super) graph: &'t mut Graph<'l>,
    pub(super) list: &'t mut List<'l>,
    pub(super) sources: &'t mut Sources,
    pub(super) is_reordered: &'t mut bool,
    pub(super) steps: Steps,
    pub(super) registers: Registers<'t>,
    pub(super) refs: Refs,
    /// The dimensions of the grid, and then those of the open loops.
    pub(super) sizes: Sizes,
    pub(super) grid_rank: usize,
    /// The pinned [`Region::ids`].
    pub(super) ids: [u8; 4],
    pub(super) loops: heapless::Vec<Loop, MOST_DIMS>,
    pub(super) body: Body,
    /// Where the grid must be cut, once the trace has failed for that.
    pub(super) cut: Option<(usize, u32)>,
    pub(super) nests: u32,
    pub(super) budget: usize,
}

impl Tracer<'_, '_> {
    /// The bits of a register that must be the same in every iteration and workgroup.
    pub(super) fn constant(&mut self, register: u16, is_wide: bool) -> Result<u64, Obstacle> {
        match self.registers.read(register, is_wide)? {
            Value::Index(index) if index.is_constant() => Ok(index.base as u64),
            _ => Err(Obstacle::IRREGULAR),
        }
    }

    /// Asks for the grid to be cut where `is_like_first` stops holding for `index`, if that is along
    /// one of its dimensions.
    pub(super) fn cut_where(
        &mut self,
        index: &Affine,
        is_like_first: impl Fn(i64) -> bool,
    ) -> Option<Obstacle> {
        let dim = index.only_dim().filter(|&dim| dim < self.grid_rank)?;
        let (mut alike, mut unlike) = (0, self.sizes[dim]);
        while alike + 1 < unlike {
            let middle = alike.midpoint(unlike);
            let value = index.base + i64::from(index.strides[dim]) * i64::from(middle);
            *if is_like_first(value) { &mut alike } else { &mut unlike } = middle;
        }
        self.cut_at(dim, unlike)
    }

    pub(super) fn cut_at(&mut self, dim: usize, at: u32) -> Option<Obstacle> {
        self.cut = Some((dim, at)).filter(|_| (1..self.sizes[dim]).contains(&at));
        self.cut.map(|_| Obstacle::RAGGED)
    }

    pub(super) fn spend(&mut self, instructions: usize) -> Result<(), Obstacle> {
        self.budget = self.budget.checked_sub(instructions).ok_or(Obstacle::TOO_LARGE)?;
        Ok(())
    }
}
