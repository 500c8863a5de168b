//! All the workgroups of a dispatch at once.
//!
//! The compiler cuts a kernel into workgroups of as few as 64 elements, which cost more to start
//! than to run. So each nest of a [`kernel`](super::kernel) gets a plan with three more loops, over
//! the grid. It is tried when the first workgroup reaches the nest.

use core::cell::Cell;

use yuree_core::memory::Span;

use super::stages::Stages;
use crate::linalg::{Affine, Grid};

/// The bits of the loops over the grid, which are the outermost.
pub const GRID_LOOPS: u8 = 0b111;
/// A larger workgroup pays for its own start, and can go to another thread.
const MOST_ITERATIONS: u64 = 2048;
/// Workgroups of several nests cost more to start, so they are kept together until their whole
/// dispatch is long enough for threads.
const MOST_STAGE_ITERATIONS: u64 = 1 << 20;

/// What a kernel's arguments are made from.
#[derive(Clone, Copy)]
pub struct Launch<'s> {
    pub counts: [u32; 3],
    /// The workgroup that has reached the nest.
    pub first: [u32; 3],
    /// The counts of the workgroups that the nest is to run.
    pub covered: [u32; 3],
    pub reach: Reach,
    pub constants: Span<'s>,
    pub stages: &'s Cell<Stages>,
}

/// The workgroups that a plan covers.
#[derive(Clone, Copy, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Reach(u32);

impl Reach {
    /// One, or a call of any other function: the plan takes all that it needs from the registers.
    pub const ONE: Self = Self(0);
    /// All, of a kernel that is a single nest.
    pub const ALL: Self = Self(1);
    /// The last of a row of workgroups is often shorter than the others.
    pub const ALL_BUT_LAST: Self = Self(2);
    /// All, for a nest that has another after it.
    pub const EARLY_STAGE: Self = Self(3);
    /// All, for the last of several nests.
    pub const LAST_STAGE: Self = Self(4);
    /// One, with a plan that was made for all.
    pub const ONE_OF_ALL: Self = Self(5);

    pub fn is_one(self) -> bool {
        self == Self::ONE || self == Self::ONE_OF_ALL
    }

    pub fn is_stage(self) -> bool {
        self == Self::EARLY_STAGE || self == Self::LAST_STAGE
    }
}

impl<'s> Launch<'s> {
    pub fn new(
        [first, counts]: [[u32; 3]; 2],
        constants: Span<'s>,
        stages: &'s Cell<Stages>,
    ) -> Self {
        Self { counts, first, covered: [1; 3], reach: Reach::ONE_OF_ALL, constants, stages }
    }

    /// The part of the grid in `reach`. Only the first workgroup can do the work of others.
    pub fn within(self, reach: Reach) -> Option<Self> {
        if reach == Reach::ONE_OF_ALL {
            return Some(self);
        } else if self.first != [0; 3] || self.stages.get().is_abandoned() {
            return None;
        }
        let covered = match (reach, self.counts) {
            (Reach::ALL_BUT_LAST, [_, 1, 1] | [1, _, 1] | [1, 1, _]) => {
                self.counts.map(|count| count.max(2) - 1)
            }
            (Reach::ONE | Reach::ALL_BUT_LAST, _) => return None,
            (_, counts) => counts,
        };
        (covered != [1; 3]).then_some(Self { covered, reach, ..self })
    }

    pub fn workgroups(self) -> u64 {
        self.covered.iter().fold(1, |product, &count| product.saturating_mul(count.into()))
    }

    /// Whether a nest of so many iterations, over all workgroups, is better run as one.
    pub fn suits(self, iterations: u64) -> bool {
        match self.reach.is_stage() {
            true => iterations <= MOST_STAGE_ITERATIONS,
            false => self.reach.is_one() || iterations / self.workgroups() <= MOST_ITERATIONS,
        }
    }

    /// The counts of the workgroups that are done when the nest is, if those are several.
    pub fn finishes(self) -> Option<[u32; 3]> {
        (!self.reach.is_one() && self.reach != Reach::EARLY_STAGE).then_some(self.covered)
    }

    /// Starts `grid` with the loops over the workgroups, and gives their counters.
    pub fn start_grid(&self, grid: &mut Grid) -> Option<[Affine; 3]> {
        let mut positions = self.first.map(|first| Affine::constant(first.into()));
        for axis in (0..3).rev().filter(|&axis| self.covered[axis] > 1) {
            positions[axis].strides[grid.push(self.covered[axis].into(), 1 << axis)?] = 1;
        }
        Some(positions)
    }
}
