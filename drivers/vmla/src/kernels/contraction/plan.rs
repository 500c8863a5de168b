//! What is worked out once for a contraction, and kept beside its layer.

use bytemuck::{CheckedBitPattern, NoUninit};

use super::geometry::Geometry;

/// It starts the plan's words. The rest are found by their offsets, of which zero means none.
#[derive(Clone, Copy, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Plan {
    pub geometry: Geometry,
    pub channels: u32,
    /// The left factor's offsets of all terms, if the weights are packed.
    pub terms: u32,
    /// Those of all rows, in each of the [views](super::tables::row_views).
    pub rows: [u32; 4],
}

/// A contraction's plan and its weights, each if it was kept.
#[derive(Clone, Copy, Default)]
pub struct Packed<'p> {
    plan: Option<&'p Plan>,
    words: &'p [i32],
    weights: &'p [u8],
}

impl<'p> Packed<'p> {
    /// # Safety
    /// Both must be empty, or be what a [`Packing`](super::Packing) wrote for the layer that they
    /// are then used with, and for the same instructions.
    #[cfg(feature = "lifted")]
    #[inline]
    pub unsafe fn new(plan: &'p [u64], weights: &'p [u64]) -> Self {
        let header = bytemuck::cast_slice(plan).get(..size_of::<Plan>());
        Self {
            plan: header.and_then(|it| bytemuck::checked::try_from_bytes(it).ok()),
            words: bytemuck::cast_slice(plan),
            weights: bytemuck::cast_slice(weights),
        }
    }

    #[inline]
    pub(super) fn plan(&self) -> Option<&'p Plan> {
        self.plan
    }

    #[inline]
    pub(super) fn weights(&self) -> Option<&'p [u8]> {
        Some(self.weights).filter(|it| !it.is_empty())
    }

    /// The words from one of the plan's offsets on.
    #[inline]
    pub(super) fn part(&self, offset: impl FnOnce(&Plan) -> u32) -> Option<&'p [i32]> {
        self.plan.map(offset).filter(|&it| it != 0).map(|it| &self.words[it as usize..])
    }
}
