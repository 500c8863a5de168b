//! Device buffers, ranges of them, and the views that make them tensors.

use bytemuck::{Pod, Zeroable};

use crate::memory::{Buffer, Handle, Kind, Owned, Span};
use crate::{Error, Fault, TensorType};

/// A length that means "to the end of the buffer".
const WHOLE: u64 = u64::MAX;

crate::handle! {
    /// A `hal.buffer`.
    pub(crate) struct HalBuffer: HAL_BUFFER
}

impl<'s> HalBuffer<'s> {
    pub fn bytes(self) -> Buffer<'s> {
        Buffer::assume(self.0)
    }

    pub fn range(self, offset: u64, length: u64) -> Result<BufferRange<'s>, Fault> {
        BufferRange::whole(self.bytes()).part(offset, length)
    }
}

crate::handle! {
    /// A `hal.file`, which is always a range of memory.
    pub(crate) struct File: FILE
}

/// Part of a buffer, known to lie inside it.
#[derive(Clone, Copy)]
pub struct BufferRange<'s> {
    buffer: Buffer<'s>,
    offset: u64,
    length: u64,
}

impl<'s> BufferRange<'s> {
    #[cfg_attr(target_os = "none", inline(never))]
    pub(crate) fn whole(buffer: Buffer<'s>) -> Self {
        Self { buffer, offset: 0, length: buffer.len() }
    }

    /// The reverse of [`BufferRange::parts`].
    pub(super) fn from_parts(buffer: Buffer<'s>, offset: u64, length: u64) -> Self {
        Self { buffer, offset, length }
    }

    pub(crate) fn part(self, offset: u64, length: u64) -> Result<Self, Fault> {
        let rest = self.length.checked_sub(offset).ok_or(Fault::OutOfBounds)?;
        let length = if length == WHOLE { rest } else { length };
        if length > rest {
            return Err(Fault::OutOfBounds);
        }
        Ok(Self { offset: self.offset + offset, length, ..self })
    }

    /// The length in bytes.
    pub fn len(self) -> u64 {
        self.length
    }

    /// Whether there are no bytes.
    pub fn is_empty(self) -> bool {
        self.length == 0
    }

    /// The bytes, which must be in the host's memory.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn span(self) -> Result<Span<'s>, Fault> {
        if self.buffer.is_on_device() {
            return Err(Fault::WrongMemory);
        }
        self.buffer.span().slice(self.offset, self.length)
    }

    /// The bytes, for writing, as [`Buffer::writable_span`] gives them.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn writable_span(self) -> Result<Span<'s>, Fault> {
        self.span()?;
        self.buffer.writable_span()?.slice(self.offset, self.length)
    }

    /// A new buffer of `kind` over the bytes.
    pub fn share(self, kind: Kind) -> Result<Owned<'s, Buffer<'s>>, Fault> {
        self.buffer.share(kind, self.offset, self.length)
    }

    /// The buffer, the offset and the length.
    pub fn parts(self) -> (Buffer<'s>, u64, u64) {
        (self.buffer, self.offset, self.length)
    }
}

crate::handle! {
    /// A `hal.buffer_view`: a buffer with a shape and an element type.
    pub(crate) struct BufferView: BUFFER_VIEW
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ViewRecord {
    tensor: TensorType,
    encoding: u32,
    /// Which input of a call it is, counted from 1, or 0.
    input: u32,
}

impl<'s> BufferView<'s> {
    /// The encoding of every tensor that crosses the embedding interface.
    pub const DENSE_ROW_MAJOR: u32 = 1;

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn new(
        buffer: HalBuffer<'s>,
        tensor: TensorType,
        encoding: u32,
    ) -> Result<Owned<'s, Self>, Fault> {
        let view: Owned<Self> =
            buffer.0.store().create(ViewRecord { tensor, encoding, input: 0 }, 0, 1)?;
        view.object().slot(0).set(buffer);
        Ok(view)
    }

    #[inline]
    pub fn buffer(self) -> Result<HalBuffer<'s>, Fault> {
        self.0.slot(0).require()
    }

    pub fn tensor_type(self) -> TensorType {
        self.0.record::<ViewRecord>().get().tensor
    }

    pub fn encoding(self) -> u32 {
        self.0.record::<ViewRecord>().get().encoding
    }

    /// Firmware has no flash to spare for the check that reads this mark.
    pub fn mark_as_input(self, position: usize) {
        if !cfg!(target_os = "none") {
            self.0.record().update(|record| ViewRecord { input: position as u32 + 1, ..record });
        }
    }

    /// The position of the input that it was made for, if the program did not make it.
    pub fn input_position(self) -> Option<u32> {
        self.0.record::<ViewRecord>().get().input.checked_sub(1)
    }

    /// The range of the elements, if the buffer has that many.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn elements(self) -> Result<BufferRange<'s>, Fault> {
        let (tensor, buffer) = (self.tensor_type(), self.buffer()?);
        let (expected, given) = (tensor.byte_length(), buffer.bytes().len());
        if expected > given {
            return Err(self.0.store().report(Error::DataLength { tensor, expected, given }));
        }
        buffer.range(0, expected)
    }
}
