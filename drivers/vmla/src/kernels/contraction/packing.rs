//! Works out ahead what a contraction takes from constants: its panels and its channels.

use core::mem::MaybeUninit;

use super::channels;
use super::geometry::Geometry;
use super::pack::{self, Terms};
use crate::kernels::pass::Pass;
use crate::kernels::simd::InstructionSet;
use crate::kernels::strips::{LaneMemory, Mode, Strips};
use crate::kernels::tile::seek;
use crate::layer::{Checked, Contraction, Kind, MOST_DIMS, Section, Usage, View};

/// Larger weights with few rows come from main memory either way, so a copy would gain nothing.
const MOST_SELDOM_USED_BYTES: u64 = 1 << 20;
/// Packing may make weights this many times larger, as it does with a single column of bytes.
const MOST_GROWTH: u64 = 64;

/// Panels with equal keys are equal, whichever layers they are for.
pub type Key = [u64; 2 + MOST_DIMS];

pub struct Packing<'p> {
    pass: Pass<'p>,
    geometry: Geometry,
}

impl<'p> Packing<'p> {
    pub fn of(checked: &'p Checked<'p>, instructions: InstructionSet) -> Option<Self> {
        (checked.layer().header.kind == Kind::Contraction).then(|| {
            let pass = Pass::new(checked, 0, instructions);
            Self { geometry: Geometry::new(&pass, true), pass }
        })
    }

    /// The key and the bytes of the panels, if they are constant and worth keeping.
    pub fn weights(&self) -> Option<(Key, usize)> {
        let Self { pass, geometry } = self;
        let (header, contraction) = (pass.layer.header, &pass.layer.header.contraction);
        let (view, bytes) = (pass.layer.view(contraction.right.view), geometry.packed_bytes(pass));
        let is_seldom_used =
            geometry.reads_in_place && u64::from(geometry.rows) <= Contraction::FEW_ROWS;
        let most = MOST_GROWTH * pass.checked.addresses(view).len() as u64;
        let most = if is_seldom_used { most.min(MOST_SELDOM_USED_BYTES) } else { most };
        (self.is_constant(view) && (1..=most).contains(&bytes)).then_some(())?;

        let mut key = [0; _];
        key[0] = pass.address(view, &[0; _]).addr() as u64;
        let factors = [contraction.left, contraction.right]
            .map(|it| it.zero_point as u16 ^ u16::from(it.is_signed) << 15);
        let format = [
            geometry.encoding as u8,
            geometry.width as u8,
            geometry.panel_columns as u8,
            contraction.first_row_dim,
        ];
        key[1] = bytemuck::cast([bytemuck::cast::<_, u32>(factors), bytemuck::cast(format)]);
        for (word, dim) in
            key[2..].iter_mut().zip(header.dims().filter(|it| !geometry.row_dims.contains(it)))
        {
            *word = bytemuck::cast([header.sizes[dim], view.strides[dim] as u32]);
        }
        Some((key, bytes.try_into().ok()?))
    }

    pub fn pack_weights(&self, to: &mut [u8]) {
        let Self { pass, geometry } = self;
        assert!(to.len() as u64 == geometry.packed_bytes(pass));
        // SAFETY: packing writes only initialised bytes.
        let to = unsafe { core::slice::from_raw_parts_mut(to.as_mut_ptr().cast(), to.len()) };
        let (mut terms, mut position) = (Terms::new(), [0; _]);
        for first in (0..geometry.terms).step_by(geometry.block_terms as usize) {
            terms.seek(
                pass,
                &pass.layer.header.contraction,
                first,
                geometry.block_terms.min(geometry.terms - first),
            );
            for number in 0..geometry.batches * geometry.panels {
                seek(
                    &mut position,
                    pass.sizes(),
                    0..geometry.row_dims.start,
                    number / geometry.panels,
                );
                position[geometry.row_dims.end] = number % geometry.panels * geometry.panel_columns;
                // SAFETY: the panel and the terms are the layer's.
                unsafe {
                    pack::panel(
                        pass,
                        geometry,
                        &position,
                        &terms,
                        &mut to[geometry.packed_offset(number, first)..],
                    )
                };
            }
        }
    }

    /// The bytes of the channels, if there are any and they are constant.
    pub fn channels(&self) -> Option<usize> {
        let layer = self.pass.layer;
        let mut views = layer.section(Section::Prologue).iter().filter_map(|step| step.view());
        let is_constant = views.all(|view| self.is_constant(layer.view(view)));
        (layer.header.contraction.finish.rescales && is_constant)
            .then(|| self.geometry.channel_bytes())
    }

    /// Says whether they could be worked out. If not, running the layer gives the error.
    pub fn pack_channels(&self, to: &mut [u32]) -> bool {
        let Self { pass, geometry } = self;
        // SAFETY: only initialised words are written.
        let to: &mut [MaybeUninit<u32>] =
            unsafe { core::slice::from_raw_parts_mut(to.as_mut_ptr().cast(), to.len()) };
        let (mut memory, columns) = (LaneMemory::new(), geometry.panel_columns as usize);
        let mut strips = Strips::new(pass, &mut memory, columns, Mode::Run);
        let mut panels =
            to.chunks_exact_mut(columns * channels::WORDS_PER_COLUMN).zip(0..geometry.panels);
        panels.all(|(to, panel)| channels::prepare(pass, geometry, &mut strips, panel, to).is_ok())
    }

    fn is_constant(&self, view: &View) -> bool {
        view.usage == Usage::Index || self.pass.checked.buffer(view).as_constant().is_some()
    }
}
