//! A tensor that owns its data.

use std::fmt;

use bytemuck::{Pod, Zeroable};
use yuree_core::{Tensor, TensorMut, TensorType};

use crate::{Error, text};

/// The unit of storage, aligned as IREE's kernels expect their buffers to be.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Block([u8; 64]);

/// A dense, row-major tensor on the heap, of less than 4 GiB.
///
/// ```
/// use yuree_std::HostTensor;
///
/// let tensor: HostTensor = "2x2xi32=[1 2][3 4]".parse()?;
/// assert_eq!(tensor.tensor_type().shape, [2, 2]);
/// assert_eq!(tensor.view().as_slice::<i32>()?, [1, 2, 3, 4]);
/// # Ok::<(), yuree_std::Error>(())
/// ```
#[derive(Clone)]
pub struct HostTensor {
    tensor_type: TensorType,
    blocks: Vec<Block>,
    byte_length: usize,
}

impl HostTensor {
    /// A tensor whose bytes are all zero.
    pub fn zeros(tensor_type: TensorType) -> Result<Self, Error> {
        let byte_length = byte_length(tensor_type)?;
        let block_count = byte_length.div_ceil(size_of::<Block>());
        let mut blocks = Vec::new();
        blocks
            .try_reserve_exact(block_count)
            .map_err(|_| Error::NoMemory { bytes: byte_length })?;
        blocks.resize(block_count, Block::zeroed());
        Ok(Self { tensor_type, blocks, byte_length })
    }

    /// Copies a tensor, such as a result that must outlive the next call.
    pub fn copy_of(source: &Tensor<'_>) -> Result<Self, Error> {
        let mut tensor = Self::zeros(*source.tensor_type())?;
        tensor.bytes_mut().copy_from_slice(source.bytes());
        Ok(tensor)
    }

    /// The shape and the element type.
    pub fn tensor_type(&self) -> TensorType {
        self.tensor_type
    }

    /// The elements, little-endian.
    pub fn bytes(&self) -> &[u8] {
        &bytemuck::cast_slice(&self.blocks)[..self.byte_length]
    }

    /// The elements, to fill in.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        &mut bytemuck::cast_slice_mut(&mut self.blocks)[..self.byte_length]
    }

    /// Lends the tensor for reading.
    pub fn view(&self) -> Tensor<'_> {
        let TensorType { shape, element } = self.tensor_type;
        Tensor::from_bytes(&Vec::from_iter(shape.dims()), element, self.bytes())
            .expect("the data fills the shape")
    }

    /// Lends the tensor to a function that may write it.
    pub fn view_mut(&mut self) -> TensorMut<'_> {
        let TensorType { shape, element } = self.tensor_type;
        TensorMut::from_bytes(&Vec::from_iter(shape.dims()), element, self.bytes_mut())
            .expect("the data fills the shape")
    }
}

impl fmt::Debug for HostTensor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", text::display(&self.view(), 64))
    }
}

/// The bytes that a tensor takes, or an error if that is past the limit.
pub(crate) fn byte_length(tensor: TensorType) -> Result<usize, Error> {
    u32::try_from(tensor.byte_length())
        .map(|bytes| bytes as usize)
        .map_err(|_| Error::TooLarge { tensor })
}

/// Takes the data of a tensor from the start of `bytes`.
pub(crate) fn take_data<'b>(bytes: &mut &'b [u8], tensor: TensorType) -> Result<&'b [u8], Error> {
    let (wanted, left) = (byte_length(tensor)?, bytes.len());
    bytes.split_off(..wanted).ok_or(Error::ShortFile { tensor, wanted, left })
}
