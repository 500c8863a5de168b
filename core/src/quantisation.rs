//! Between real numbers and the integers that stand for them.

use crate::Element;
use crate::vm::isa::math::round;

/// An element `q` stands for the real number `scale * (q - zero_point)`.
///
/// ```
/// let steps = yuree_core::Quantisation { scale: 0.5, zero_point: -128 };
/// let mut elements = [0_i8; 3];
/// steps.quantise_into(&[1.0, 1.25, 900.0], &mut elements);
/// assert_eq!(elements, [-126, -125, 127]);
/// assert_eq!(steps.dequantise(elements[0]), 1.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quantisation {
    /// The real distance between neighbouring elements.
    pub scale: f32,
    /// The element that stands for zero.
    pub zero_point: i32,
}

/// An integer type that quantised tensors hold.
pub trait Quantised: Element + Into<i32> {
    /// The value of this type that is nearest to `number`.
    fn saturating_from(number: i32) -> Self;
}

macro_rules! quantised {
    ($($type:ty)*) => {$(
        impl Quantised for $type {
            fn saturating_from(number: i32) -> Self {
                number.clamp(Self::MIN.into(), Self::MAX.into()) as Self
            }
        }
    )*};
}
quantised!(i8 u8 i16 u16);

impl Quantisation {
    /// The element that is nearest to `real`. Halves go away from zero, as in TensorFlow Lite, and
    /// NaN counts as zero.
    pub fn quantise<T: Quantised>(self, real: f32) -> T {
        T::saturating_from((round(real / self.scale) as i32).saturating_add(self.zero_point))
    }

    /// The real number that `element` stands for.
    pub fn dequantise<T: Quantised>(self, element: T) -> f32 {
        self.scale * element.into().saturating_sub(self.zero_point) as f32
    }

    /// Quantises each of `reals`.
    ///
    /// # Panics
    /// If the slices differ in length, as `copy_from_slice` does.
    pub fn quantise_into<T: Quantised>(self, reals: &[f32], elements: &mut [T]) {
        assert!(reals.len() == elements.len(), "the slices differ in length");
        elements.iter_mut().zip(reals).for_each(|(element, &real)| *element = self.quantise(real));
    }

    /// Dequantises each of `elements`.
    ///
    /// # Panics
    /// If the slices differ in length, as `copy_from_slice` does.
    pub fn dequantise_into<T: Quantised>(self, elements: &[T], reals: &mut [f32]) {
        assert!(reals.len() == elements.len(), "the slices differ in length");
        reals
            .iter_mut()
            .zip(elements)
            .for_each(|(real, &element)| *real = self.dequantise(element));
    }
}

#[test]
fn halves_go_away_from_zero_and_extremes_saturate() {
    let steps = Quantisation { scale: 0.25, zero_point: 3 };
    let reals = [0.125, -0.125, 0.124, 0.625, f32::NAN, f32::INFINITY, -1e30];
    assert_eq!(reals.map(|it| steps.quantise::<i8>(it)), [4, 2, 3, 6, 3, 127, -128]);
    assert_eq!(reals.map(|it| steps.quantise::<u16>(it)), [4, 2, 3, 6, 3, 65535, 0]);
    assert_eq!([0_u8, 255].map(|it| steps.dequantise(it)), [-0.75, 63.0]);
}
