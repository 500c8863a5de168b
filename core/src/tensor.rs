//! Shapes, and tensors whose data is borrowed.

use core::cell::Cell;
use core::fmt;

use bytemuck::{Pod, Zeroable};

use crate::memory::Span;
use crate::{Element, ElementType, Error, limits};

/// The sizes of a tensor's dimensions, outermost first.
#[derive(Clone, Copy, Default, PartialEq, Eq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct Shape {
    /// Zero past the rank, so that equal shapes have equal bytes.
    dims: [u32; limits::RANK],
    rank: u32,
}

impl Shape {
    /// Stands for any size, in the type that an [`Error::TensorMismatch`] expects.
    pub const DYNAMIC: usize = u32::MAX as usize;

    /// A shape of at most [`limits::RANK`] dimensions, each below 2³².
    pub fn new(dims: &[usize]) -> Result<Self, Error> {
        let mut shape = Self::default();
        let pushed = dims.iter().try_for_each(|&dim| shape.push(dim as u64));
        pushed.map(|()| shape).map_err(|(what, most)| Error::Limit { what, most })
    }

    /// Fails with what there is too much of, and its limit.
    pub(crate) fn push(&mut self, dim: u64) -> Result<(), (&'static str, usize)> {
        let too_deep = ("dimensions in a tensor", limits::RANK);
        let too_long = ("elements in a dimension", u32::MAX as usize);
        let place = self.dims.get_mut(self.rank as usize).ok_or(too_deep)?;
        *place = dim.try_into().map_err(|_| too_long)?;
        self.rank += 1;
        Ok(())
    }

    /// The number of dimensions.
    pub fn rank(&self) -> usize {
        self.dims().len()
    }

    /// The size of each dimension.
    pub fn dims(&self) -> impl ExactSizeIterator<Item = usize> + DoubleEndedIterator + Clone {
        self.dims.iter().take(self.rank as usize).map(|&dim| dim as usize)
    }

    /// The size of dimension `axis`, if there is one.
    pub fn dim(&self, axis: usize) -> Option<usize> {
        self.dims.get(axis).filter(|_| axis < self.rank as usize).map(|&dim| dim as usize)
    }

    /// The number of elements, or `u64::MAX` if it is more than that.
    pub fn element_count(&self) -> u64 {
        self.dims().fold(1, |count, dim| count.saturating_mul(dim as u64))
    }
}

impl<const N: usize> PartialEq<[usize; N]> for Shape {
    fn eq(&self, dims: &[usize; N]) -> bool {
        self.dims().eq(dims.iter().copied())
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separators = core::iter::once("").chain(core::iter::repeat("x"));
        separators.zip(self.dims()).try_for_each(|(separator, dim)| write!(f, "{separator}{dim}"))
    }
}

impl fmt::Debug for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.dims()).finish()
    }
}

/// A shape and an element type, shown as IREE writes them: `2x3xf32`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[repr(C)]
pub struct TensorType {
    /// The sizes of the dimensions.
    pub shape: Shape,
    /// The type of each element.
    pub element: ElementType,
}

impl TensorType {
    /// The bytes that the elements take, densely packed.
    pub fn byte_length(&self) -> u64 {
        self.shape.element_count().saturating_mul(self.element.bits().into()).div_ceil(8)
    }

    fn holding(shape: &[usize], element: ElementType, bytes: usize) -> Result<Self, Error> {
        let tensor = Self { shape: Shape::new(shape)?, element };
        let (expected, given) = (tensor.byte_length(), bytes as u64);
        if expected == given {
            Ok(tensor)
        } else {
            Err(Error::DataLength { tensor, expected, given })
        }
    }
}

impl fmt::Display for TensorType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.shape.rank == 0 { "" } else { "x" };
        write!(f, "{}{separator}{}", self.shape, self.element)
    }
}

/// A read-only tensor in row-major order, whose data is borrowed.
///
/// ```
/// let tensor = yuree_core::Tensor::new(&[2, 2], &[1.0f32, 2.0, 3.0, 4.0])?;
/// assert_eq!(tensor.tensor_type().to_string(), "2x2xf32");
/// assert_eq!(tensor.as_slice::<f32>()?[3], 4.0);
/// # Ok::<(), yuree_core::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tensor<'d> {
    pub(crate) tensor_type: TensorType,
    pub(crate) bytes: &'d [u8],
}

impl<'d> Tensor<'d> {
    /// A tensor of `shape` over `data`, which must fill it exactly.
    pub fn new<T: Element>(shape: &[usize], data: &'d [T]) -> Result<Self, Error> {
        Self::from_bytes(shape, T::TYPE, bytemuck::cast_slice(data))
    }

    /// A tensor over little-endian `bytes`, at any alignment. For element types that Rust lacks.
    pub fn from_bytes(
        shape: &[usize],
        element: ElementType,
        bytes: &'d [u8],
    ) -> Result<Self, Error> {
        Ok(Self { tensor_type: TensorType::holding(shape, element, bytes.len())?, bytes })
    }

    /// The shape and the element type.
    pub fn tensor_type(&self) -> &TensorType {
        &self.tensor_type
    }

    /// The sizes of the dimensions.
    pub fn shape(&self) -> &Shape {
        &self.tensor_type.shape
    }

    /// The type of each element.
    pub fn element_type(&self) -> ElementType {
        self.tensor_type.element
    }

    /// The elements' bytes.
    pub fn bytes(&self) -> &'d [u8] {
        self.bytes
    }

    /// The elements. The results of a call are always aligned for this.
    pub fn as_slice<T: Element>(&self) -> Result<&'d [T], Error> {
        let (requested, actual) = (T::TYPE, self.element_type());
        if !actual.fits(requested) {
            return Err(Error::ElementMismatch { requested, actual });
        }
        if self.bytes.is_empty() {
            return Ok(&[]);
        }
        bytemuck::try_cast_slice(self.bytes).map_err(|_| Error::Misaligned)
    }
}

/// An input that is already in the memory of the runtime's first device, and stays the caller's.
///
/// The function may update it in place. A driver gives the token for a buffer of the application's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeviceTensor {
    /// The shape and the element type.
    pub tensor_type: TensorType,
    /// The device's token for the memory, which holds the elements from its start.
    pub allocation: u64,
}

/// An input that the function may write: a tensor updated in place, or storage for a result.
///
/// The data can be read again once this, its copies and the call are gone.
#[derive(Clone, Copy, Debug)]
pub struct TensorMut<'d> {
    pub(crate) tensor_type: TensorType,
    pub(crate) bytes: Span<'d>,
}

impl<'d> TensorMut<'d> {
    /// A tensor of `shape` over `data`, which must fill it exactly.
    pub fn new<T: Element>(shape: &[usize], data: &'d mut [T]) -> Result<Self, Error> {
        Self::from_bytes(shape, T::TYPE, bytemuck::cast_slice_mut(data))
    }

    /// A tensor over little-endian `bytes`, at any alignment.
    pub fn from_bytes(
        shape: &[usize],
        element: ElementType,
        bytes: &'d mut [u8],
    ) -> Result<Self, Error> {
        let tensor_type = TensorType::holding(shape, element, bytes.len())?;
        Ok(Self { tensor_type, bytes: Span::of_cells(Cell::from_mut(bytes).as_slice_of_cells()) })
    }
}
