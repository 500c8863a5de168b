//! A box of workgroups that are traced as one.

use super::affine::{Affine, Sizes};

#[derive(Clone)]
pub struct Region {
    pub sizes: Sizes,
    /// The workgroup's position along x, y and z, and then its number among those of the part.
    pub ids: [Affine; 4],
}

/// The workgroups of a region differ in more than their offsets, from `at` on along `dim`.
pub struct Cut {
    pub region: Region,
    pub dim: usize,
    pub at: u32,
}

impl Region {
    pub const NUMBER: usize = 3;

    /// `None` if there are too many workgroups.
    pub fn grid(counts: [u32; 3]) -> Option<Self> {
        let (mut region, mut outer) = (
            Self::row([0; 3], 1),
            counts.iter().try_fold(1, |all: i32, &it| all.checked_mul(it.try_into().ok()?))?,
        );
        for axis in (0..3).rev().filter(|&axis| counts[axis] > 1) {
            outer /= counts[axis] as i32;
            region.ids[axis].strides[region.sizes.len()] = 1;
            region.ids[Self::NUMBER].strides[region.sizes.len()] = outer;
            region.sizes.push(counts[axis]).ok()?;
        }
        Some(region)
    }

    /// So many workgroups along x.
    pub fn row(first: [u32; 3], count: u32) -> Self {
        let ids = [first[0], first[1], first[2], 0].map(|id| Affine::constant(id.into()));
        let mut region = Self { sizes: Sizes::new(), ids };
        if count > 1 && region.sizes.push(count).is_ok() {
            (region.ids[0].strides[0], region.ids[Self::NUMBER].strides[0]) = (1, 1);
        }
        region
    }

    fn with_range(&self, dim: usize, first: u32, count: u32) -> Self {
        let mut region = self.clone();
        region.sizes[dim] = count;
        for id in &mut region.ids {
            id.base += i64::from(id.strides[dim]) * i64::from(first);
            if count == 1 {
                id.strides[dim] = 0;
            }
        }
        region
    }
}

impl Cut {
    pub fn before(&self) -> Region {
        self.region.with_range(self.dim, 0, self.at)
    }

    pub fn after(&self) -> Region {
        self.region.with_range(self.dim, self.at, self.region.sizes[self.dim] - self.at)
    }

    /// How many come before the first that differs, in their order.
    pub fn workgroups_before(&self) -> u32 {
        self.at * self.region.sizes[self.dim + 1..].iter().product::<u32>()
    }
}
