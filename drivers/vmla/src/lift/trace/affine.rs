//! Indices that are linear in the counters of loops and in the workgroup's position.

use crate::layer::MOST_DIMS;

/// The size of each dimension, outermost first. None is zero.
pub type Sizes = heapless::Vec<u32, MOST_DIMS>;

/// A base plus a stride for each dimension. Of a 32-bit value, only the low halves are right.
#[derive(Clone, Copy, PartialEq)]
pub struct Affine {
    pub base: i64,
    pub strides: [i32; MOST_DIMS],
}

impl Affine {
    pub const fn constant(base: i64) -> Self {
        Self { base, strides: [0; _] }
    }

    pub fn is_constant(&self) -> bool {
        // Comparing the arrays would call `memcmp`, which goes byte by byte on firmware.
        let [a, b, c, d, e, f, g, h, i, j] = self.strides;
        a | b | c | d | e | f | g | h | i | j == 0
    }

    /// `self + other * factor`, wrapping as the program does. `None` if a stride of a wide value
    /// grows too large.
    pub fn plus_times(&self, other: &Self, factor: i64, is_wide: bool) -> Option<Self> {
        let mut sum =
            Self { base: self.base.wrapping_add(other.base.wrapping_mul(factor)), ..*self };
        let mut fits = true;
        for (stride, &added) in sum.strides.iter_mut().zip(&other.strides) {
            let wide = i64::from(*stride).wrapping_add(i64::from(added).wrapping_mul(factor));
            (*stride, fits) = (wide as i32, fits & (wide == i64::from(wide as i32)));
        }
        (fits || !is_wide).then_some(sum)
    }

    /// The least and the greatest value, if none wraps.
    pub fn range(&self, sizes: &[u32]) -> Option<(i64, i64)> {
        let (mut least, mut greatest) = (self.base, self.base);
        for (&stride, &size) in self.strides.iter().zip(sizes) {
            let reach = i64::from(stride) * i64::from(size - 1);
            (least, greatest) =
                (least.checked_add(reach.min(0))?, greatest.checked_add(reach.max(0))?);
        }
        Some((least, greatest))
    }

    /// The value as a signed number, with its range, if it never wraps.
    pub fn exact(&self, is_wide: bool, sizes: &[u32]) -> Option<(Self, (i64, i64))> {
        let exact = if is_wide { *self } else { Self { base: (self.base as i32).into(), ..*self } };
        let (least, greatest) = exact.range(sizes)?;
        let fits = is_wide || least >= i32::MIN.into() && greatest <= i32::MAX.into();
        fits.then_some((exact, (least, greatest)))
    }

    /// The only dimension that moves it.
    pub fn only_dim(&self) -> Option<usize> {
        let mut moving = (0..MOST_DIMS).filter(|&dim| self.strides[dim] != 0);
        moving.next().filter(|_| moving.next().is_none())
    }

    /// The quotient and the remainder of a value that is never negative, if both are linear.
    pub fn divide(&self, divisor: i64, sizes: &[u32]) -> Option<(Self, Self)> {
        let (mut quotient, mut remainder) =
            (Self::constant(self.base / divisor), Self::constant(self.base % divisor));
        let divisor = i32::try_from(divisor).ok()?;
        for (dim, &stride) in self.strides.iter().enumerate().filter(|it| *it.1 != 0) {
            match stride % divisor {
                0 => quotient.strides[dim] = stride / divisor,
                _ => remainder.strides[dim] = stride,
            }
        }
        let (least, greatest) = remainder.range(sizes)?;
        (least >= 0 && greatest < divisor.into()).then_some((quotient, remainder))
    }
}

/// Follows the split of dimension `dim` into itself and, after it, `inner` positions within each.
pub fn split(strides: &mut [i32; MOST_DIMS], dim: usize, inner: u32) -> Option<()> {
    strides.copy_within(dim..MOST_DIMS - 1, dim + 1);
    strides[dim] = strides[dim].checked_mul(inner as i32)?;
    Some(())
}
