//! What all the tasks of a contraction's pass share.

use super::geometry::Geometry;
use super::plan::Packed;
use crate::kernels::pass::Pass;
use crate::layer::Contraction;

pub const NOTHING: u32 = u32::MAX;

pub struct Walk<'w> {
    pub pass: &'w Pass<'w>,
    pub contraction: &'w Contraction,
    pub geometry: &'w Geometry,
    pub packed: &'w Packed<'w>,
}

impl Walk<'_> {
    /// The address past the left factor's last byte.
    #[inline]
    pub fn left_end(&self) -> usize {
        let view = self.pass.layer.view(self.contraction.left.view);
        self.pass.checked.buffer(view).as_ptr().addr() + self.geometry.left_end as usize
    }
}
