//! Contractions, in tiles of sums that stay in registers until they are finished.
//!
//! A task is a block of rows and a panel of columns. Rows and terms are found through tables of
//! offsets, so a convolution is a matrix product like any other. `task` and `stage` are compiled
//! once; `pack`, `tile`, `dot` and `finish` are compiled for each instruction set.

#![allow(unsafe_code)]

mod channels;
mod dot;
mod finish;
mod geometry;
mod memory;
mod pack;
#[cfg(feature = "lifted")]
mod packing;
mod plan;
mod stage;
mod tables;
mod task;
mod tile;
mod walk;
mod words;

use core::mem::MaybeUninit;

use geometry::{Geometry, PANEL_BYTES};
use memory::{Aligned, on_stack};
#[cfg(feature = "lifted")]
pub use packing::Packing;
pub use plan::Packed;
use stage::Staging;
use tables::TermTable;
use task::Memory;
use walk::Walk;

use super::machine::Halt;
use super::pass::Pass;
use super::tasks::{Kernel, Tasks};
use crate::layer::Form;

/// What a thread needs to pack weights as it comes to them.
struct Unpacked {
    terms: [TermTable; 2],
    panel: Aligned<[MaybeUninit<u8>; PANEL_BYTES]>,
}

/// Gives `run` the kernel of a contraction's pass.
#[inline(always)]
pub fn with_kernel<R>(
    pass: &Pass<'_>,
    packed: &Packed<'_>,
    run: impl FnOnce(&dyn Kernel) -> R,
) -> R {
    let geometry = match packed.plan() {
        Some(plan) => &plan.geometry,
        None => &Geometry::new(pass, false, false),
    };
    run(&Walk { pass, contraction: &pass.layer.header.contraction, geometry, packed })
}

impl Walk<'_> {
    #[inline(never)]
    fn run_dots(&self, tasks: Tasks<'_>, memory: Option<&mut Memory>) -> Result<(), Halt> {
        let (pass, geometry) = (self.pass, self.geometry);
        let right = pass.layer.view(self.contraction.right.view);
        self.each_task(tasks, memory, |_, position, block| {
            block.right = pass.address_in(right, position, geometry.outer_dims());
            block.right_stride = right.strides[geometry.column_dim()] as isize;
            block.words = geometry.terms as usize;
            // SAFETY: the block is part of the layer, whose terms are dense and fill a vector.
            unsafe { dot::run(geometry.instructions(pass), self.contraction, block) };
        })
    }

    #[inline(never)]
    fn run_tiles(
        &self,
        tasks: Tasks<'_>,
        memory: Option<&mut Memory>,
        unpacked: Option<&mut Unpacked>,
    ) -> Result<(), Halt> {
        let (mut tables, panel) = match unpacked {
            Some(Unpacked { terms, panel }) => (Some(terms), &mut panel.0[..]),
            None => (None, &mut [][..]),
        };
        let rows = (&mut [MaybeUninit::uninit(); _], &mut Aligned([MaybeUninit::uninit(); _]));
        let mut staging = Staging::new(self, rows, panel);
        self.each_task(tasks, memory, |rows, position, block| {
            // SAFETY: the block is part of the layer.
            unsafe { staging.multiply(&mut tables, rows, position, block) }
        })
    }

    #[inline(always)]
    fn run_with(&self, tasks: Tasks<'_>, memory: Option<&mut Memory>) -> Result<(), Halt> {
        match self.geometry.form {
            Form::Dot => self.run_dots(tasks, memory),
            _ if self.packed.part(|plan| plan.terms).is_some() => {
                self.run_tiles(tasks, memory, None)
            }
            // SAFETY: it holds nothing but `MaybeUninit`s.
            _ => unsafe { on_stack(|unpacked| self.run_tiles(tasks, memory, Some(unpacked))) },
        }
    }
}

impl Kernel for Walk<'_> {
    #[inline]
    fn tasks(&self) -> u32 {
        self.geometry.batches * self.geometry.row_blocks * self.geometry.panels
    }

    fn operations(&self) -> u64 {
        let Geometry { block_rows, panel_columns, columns, terms, .. } = *self.geometry;
        let each = u64::from(terms) + self.pass.layer.steps.len() as u64;
        each * u64::from(block_rows * panel_columns.min(columns))
    }

    fn run(&self, tasks: Tasks<'_>) -> Result<(), Halt> {
        match self.is_lean() {
            true => self.run_with(tasks, None),
            // SAFETY: it holds nothing but `MaybeUninit`s.
            false => unsafe { on_stack(|memory| self.run_with(tasks, Some(memory))) },
        }
    }
}
