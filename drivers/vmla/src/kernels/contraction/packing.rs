//! Works out ahead what a contraction keeps from call to call: its weights and its plan.

use core::mem::MaybeUninit;

use super::channels;
use super::geometry::Geometry;
use super::pack;
use super::plan::Plan;
use super::tables::{SPARE, Terms, row_views};
use super::words::Encoding;
use crate::kernels::offsets;
use crate::kernels::pass::Pass;
use crate::kernels::simd::InstructionSet;
use crate::kernels::strips::{LaneMemory, Mode, Strips};
use crate::kernels::tile::seek;
use crate::layer::{
    Checked, Contraction, Form, Kind, MOST_DIMS, NO_VIEW, Numbers, Section, Usage, View,
};

/// Larger weights with few rows come from main memory either way, so a copy would gain nothing.
const MOST_SELDOM_USED_BYTES: u64 = 1 << 20;
/// Packing may make weights this many times larger, as it does with a single column of bytes.
const MOST_GROWTH: u64 = 64;

/// A larger table would take longer to fetch than to work out again.
const MOST_PART_WORDS: usize = 1 << 16;
const LINE_WORDS: usize = 16;
const MOST_SAMPLED_BYTES: usize = 64 << 10;

/// Panels with equal keys are equal, whichever layers they are for.
pub type Key = [u64; 2 + MOST_DIMS];

pub struct Packing<'p> {
    pass: Pass<'p>,
    /// If the weights are packed.
    geometry: Geometry,
}

impl<'p> Packing<'p> {
    pub fn of(checked: &'p Checked<'p>, instructions: InstructionSet) -> Option<Self> {
        let header = checked.layer().header;
        let is_tiled = header.kind == Kind::Contraction && !instructions.is_firmware();
        (is_tiled && Pass::count(header) == 1).then(|| {
            let pass = Pass::new(checked, 0, instructions);
            let has_small_weights = has_small_weights(&pass);
            let mut geometry = Geometry::new(&pass, true, has_small_weights || is_rectified(&pass));
            geometry.has_small_weights = has_small_weights;
            Self { geometry, pass }
        })
    }

    /// The key and the bytes of the panels, if they are constant and worth keeping.
    pub fn weights(&self) -> Option<(Key, usize)> {
        let (pass, geometry) = (&self.pass, &self.geometry.in_slivers());
        let (header, contraction) = (pass.layer.header, &pass.layer.header.contraction);
        let (view, bytes) = (pass.layer.view(contraction.right.view), self.weight_bytes());
        let is_seldom_used =
            geometry.reads_in_place && u64::from(geometry.rows) <= Contraction::FEW_ROWS;
        let most = MOST_GROWTH * pass.checked.addresses(view).len() as u64;
        let most = if is_seldom_used { most.min(MOST_SELDOM_USED_BYTES) } else { most };
        (self.is_constant(view) && (1..=most).contains(&bytes)).then_some(())?;

        let mut key = [0; _];
        key[0] = pass.address(view, &[0; _]).addr() as u64;
        let factors = [contraction.left, contraction.right].map(|it| it.zero_point as u16);
        let format = [
            geometry.encoding as u8
                | u8::from(contraction.left.is_signed) << 6
                | u8::from(contraction.right.is_signed) << 7,
            geometry.width() as u8,
            geometry.panel_columns as u8,
            contraction.first_row_dim,
        ];
        key[1] = bytemuck::cast([bytemuck::cast::<_, u32>(factors), bytemuck::cast(format)]);
        for (word, dim) in
            key[2..].iter_mut().zip(header.dims().filter(|it| !geometry.row_dims().contains(it)))
        {
            *word = bytemuck::cast([header.sizes[dim], view.strides[dim] as u32]);
        }
        Some((key, bytes.try_into().ok()?))
    }

    pub fn pack_weights(&self, to: &mut [u8]) {
        let (pass, geometry) = (&self.pass, &self.geometry.in_slivers());
        assert!(to.len() as u64 == self.weight_bytes());
        // SAFETY: packing writes only initialised bytes.
        let to = unsafe { core::slice::from_raw_parts_mut(to.as_mut_ptr().cast(), to.len()) };
        let mut tables = [[MaybeUninit::uninit(); _]; 2];
        let mut position = [0; _];
        for first in (0..geometry.terms).step_by(geometry.block_terms as usize) {
            let terms = Terms::find(
                &mut tables,
                pass,
                first..geometry.terms.min(first + geometry.block_terms),
            );
            for number in 0..geometry.batches * geometry.panels {
                seek(
                    &mut position,
                    pass.sizes(),
                    0..geometry.row_dims().start,
                    number / geometry.panels,
                );
                position[geometry.column_dim()] = number % geometry.panels * geometry.panel_columns;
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

    /// Lays out the plan, given whether the weights could be kept, and gives its words.
    pub fn plan(&self, is_packed: bool) -> (Plan, usize) {
        let (layer, contraction) = (self.pass.layer, &self.pass.layer.header.contraction);
        let geometry =
            if is_packed { self.geometry } else { Geometry::new(&self.pass, false, false) };
        let mut end = size_of::<Plan>() / 4;
        let mut add = |is_kept: bool, words: usize| {
            let start = end.next_multiple_of(LINE_WORDS);
            let is_kept = is_kept && words <= MOST_PART_WORDS;
            end = if is_kept { start + words } else { end };
            if is_kept { start as u32 } else { 0 }
        };
        let mut views = layer.section(Section::Prologue).iter().filter_map(|step| step.view());
        let has_channels =
            contraction.finish.rescales && views.all(|view| self.is_constant(layer.view(view)));
        let columns = (geometry.slivers as usize).saturating_mul(geometry.sliver_columns as usize);
        let channels = add(has_channels, columns.saturating_mul(channels::WORDS_PER_COLUMN));
        let terms = add(is_packed, geometry.terms as usize + SPARE);
        let rows = (geometry.rows as usize).saturating_add(SPARE);
        let rows = row_views(contraction).map(|view| add(view != NO_VIEW, rows));
        (Plan { geometry, channels, terms, rows }, end.div_ceil(2))
    }

    /// Says whether it could be worked out. If not, running the layer gives the error.
    pub fn write_plan(&self, plan: &Plan, to: &mut [u64]) -> bool {
        let (pass, geometry, header) =
            (&self.pass, &plan.geometry.in_slivers(), self.pass.layer.header);
        bytemuck::cast_slice_mut(to)[..size_of::<Plan>()].copy_from_slice(bytemuck::bytes_of(plan));
        // SAFETY: only initialised words are written.
        let to: &mut [MaybeUninit<i32>] =
            unsafe { core::slice::from_raw_parts_mut(to.as_mut_ptr().cast(), 2 * to.len()) };
        let rows = plan.rows.into_iter().zip(row_views(&header.contraction));
        let rows = rows.map(|(at, view)| (at, view, geometry.row_dims(), geometry.rows));
        let terms =
            (plan.terms, header.contraction.left.view, header.serial_dims(), geometry.terms);
        for (at, view, dims, count) in rows.chain([terms]).filter(|it| it.0 != 0) {
            offsets::fill::<SPARE>(&mut to[at as usize..], pass, view, dims, 0..count);
        }
        plan.channels == 0 || {
            let (mut memory, columns) = (LaneMemory::new(), geometry.panel_columns as usize);
            let mut strips = Strips::new(pass, &mut memory, columns, Mode::Run);
            let panels =
                to[plan.channels as usize..].chunks_exact_mut(columns * channels::WORDS_PER_COLUMN);
            (0..geometry.panels).zip(panels).all(|(panel, to)| {
                channels::prepare(pass, geometry, &mut strips, panel, to).is_ok()
            })
        }
    }

    fn weight_bytes(&self) -> u64 {
        let Geometry { form, batches, slivers, terms, .. } = self.geometry;
        u64::from(form != Form::Dot)
            * u64::from(batches * slivers)
            * self.geometry.sliver_bytes(terms) as u64
    }

    fn is_constant(&self, view: &View) -> bool {
        view.usage == Usage::Index || self.pass.checked.buffer(view).as_constant().is_some()
    }
}

/// Whether the weights are constant bytes of seven bits, as quantisers make them for AVX2. Two of
/// their products with any bytes fit 16 bits.
fn has_small_weights(pass: &Pass<'_>) -> bool {
    let Contraction { right, numbers, .. } = pass.layer.header.contraction;
    let (view, flip) = (pass.layer.view(right.view), if right.is_signed { 0 } else { 128 });
    let (buffer, addresses) = (pass.checked.buffer(view), pass.checked.addresses(view));
    let are_small = |bytes: &[u8]| {
        let weights = &bytes[addresses.start - buffer.as_ptr().addr()..][..addresses.len()];
        let size = |line: &[u8]| line.iter().map(|it| ((it ^ flip) as i8).unsigned_abs()).max();
        weights.chunks(1 << 10).all(|line| size(line) <= Some(64))
    };
    let can_saturate = numbers == Numbers::Bytes && pass.instructions.traits().quads_saturate;
    can_saturate && buffer.as_constant().is_some_and(are_small)
}

/// Whether the left bytes, as they are now, would seldom make quads saturate. This chooses only the
/// faster encoding: each block of rows is checked as it is packed, in every call.
fn is_rectified(pass: &Pass<'_>) -> bool {
    let (header, geometry) = (pass.layer.header, Geometry::new(pass, true, true));
    let (factor, inner) = (header.contraction.left, header.dims().end - 1);
    let view = pass.layer.view(factor.view);
    let can_saturate =
        geometry.encoding == Encoding::Quads && geometry.instructions(pass).traits().quads_saturate;
    if !can_saturate || !view.is_dense(inner) || header.sizes[inner] % 2 != 0 {
        return false;
    }
    let (addresses, flip) = (pass.checked.addresses(view), if factor.is_signed { 128 } else { 0 });
    let first = pass.address(view, &[0; _]).with_addr(addresses.start);
    // SAFETY: the bytes are in the view's buffer, and no layer is running.
    let bytes =
        unsafe { core::slice::from_raw_parts(first, addresses.len().min(MOST_SAMPLED_BYTES)) };
    let is_high = |pair: &&[u8; 2]| u16::from(pair[0] ^ flip) + u16::from(pair[1] ^ flip) > 256;
    // A first call on blank input says little of later ones, unless it shows where zero is.
    let total: usize = bytes.iter().map(|&it| usize::from(it ^ flip)).sum();
    // One pair slows a whole block, which then takes about half as long again as pairs would.
    let (high, block) = (bytes.as_chunks().0.iter().filter(is_high).count(), geometry.block_rows);
    total <= 64 * bytes.len()
        && 3 * high as u64 * u64::from(block) * addresses.len() as u64
            <= bytes.len() as u64 * u64::from(geometry.rows)
}
