//! Memory that belongs to a device, and that the host reaches only by copying.

use super::BufferRange;
use crate::Fault;
use crate::memory::{Span, Store};

/// The memory of a GPU, or of any device that does not work in the arena.
///
/// The runtime puts all of such a device's buffers here, weights and inputs included, and reads the
/// results back. Each method takes effect after all the work submitted before it.
pub trait DeviceMemory {
    /// Reserves `length` bytes, which may be none, and gives a token for them.
    fn allocate(&mut self, store: &Store<'_>, length: u64) -> Result<u64, Fault>;

    /// Takes back an allocation that no buffer refers to any more.
    fn release(&mut self, allocation: u64);

    /// Copies `source` to `target`, which is as long, and waits until it is there.
    fn read(
        &mut self,
        store: &Store<'_>,
        source: DeviceRange,
        target: Span<'_>,
    ) -> Result<(), Fault>;

    /// Copies `source` to `target`, which is as long. `source` may change once this returns.
    fn write(
        &mut self,
        store: &Store<'_>,
        source: Span<'_>,
        target: DeviceRange,
    ) -> Result<(), Fault>;
}

/// Part of an allocation.
///
/// It lies inside one that [`DeviceMemory::allocate`] made, unless it comes from a
/// [`DeviceTensor`](crate::DeviceTensor), whose token and size only the device can check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DeviceRange {
    /// The allocation's token.
    pub allocation: u64,
    /// Where the range starts, in bytes.
    pub offset: u64,
    /// Its length in bytes.
    pub length: u64,
}

/// Where a [`BufferRange`] is.
#[derive(Clone, Copy, Debug)]
pub enum Memory<'s> {
    /// In the host's memory. It may be used only until [`Device::submit`](super::Device::submit)
    /// returns, and written only if the span allows that.
    Host(Span<'s>),
    /// In the memory of the device that was given the range.
    Device(DeviceRange),
}

impl<'s> BufferRange<'s> {
    /// Where the bytes are. Either end of a copy may be in either memory.
    pub fn memory(self) -> Result<Memory<'s>, Fault> {
        self.on_device().map(Memory::Device).or_else(|_| self.span().map(Memory::Host))
    }

    /// The bytes, which must be in the device's memory, as those of fills and dispatches are.
    pub fn on_device(self) -> Result<DeviceRange, Fault> {
        let (buffer, offset, length) = self.parts();
        let (_, allocation, start) = buffer.device_place().ok_or(Fault::WrongMemory)?;
        Ok(DeviceRange { allocation, offset: start + offset, length })
    }
}
