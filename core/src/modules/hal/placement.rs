//! Puts buffers where a device's kernels can use them, and brings their bytes back.

use super::Hal;
use super::buffers::NewBuffer;
use crate::Fault;
use crate::hal::BufferRange;
use crate::memory::{Buffer, Handle, Kind, Owned, Span, Store};

impl Hal<'_> {
    /// A new buffer for `device`.
    #[cfg_attr(not(target_os = "none"), inline)]
    pub fn allocate<'s>(
        &mut self,
        store: &'s Store<'s>,
        device: u32,
        length: u64,
    ) -> NewBuffer<'s> {
        #[cfg(feature = "device-memory")]
        if self.has_memory(device) {
            return self.allocate_on_device(store, device, length);
        }
        let _ = device;
        Ok(Buffer::aligned(store, Kind::HAL_BUFFER, length, self.alignment())?.assume())
    }

    /// A writable copy of `bytes` for `device`, unless it can read them where they are.
    pub fn copy_for<'s>(
        &mut self,
        store: &'s Store<'s>,
        device: u32,
        bytes: Span<'_>,
    ) -> Result<Option<Owned<'s, Buffer<'s>>>, Fault> {
        self.copy_if(false, store, device, bytes)
    }

    /// As [`Hal::copy_for`], for an input, which the first device may also write.
    pub fn copy_of_input<'s>(
        &mut self,
        store: &'s Store<'s>,
        bytes: Span<'_>,
    ) -> Result<Option<Owned<'s, Buffer<'s>>>, Fault> {
        let is_guarded = bytes.is_writable() || !self.has_unchecked_writes;
        self.copy_if(!is_guarded, store, 0, bytes)
    }

    /// As [`Hal::copy_of_input`], for bytes that the device may write only if they are `private`.
    pub fn copy_of_result<'s>(
        &mut self,
        store: &'s Store<'s>,
        bytes: Span<'_>,
        is_private: bool,
    ) -> Result<Option<Owned<'s, Buffer<'s>>>, Fault> {
        self.copy_if(!is_private, store, 0, bytes)
    }

    fn copy_if<'s>(
        &mut self,
        must: bool,
        store: &'s Store<'s>,
        device: u32,
        bytes: Span<'_>,
    ) -> Result<Option<Owned<'s, Buffer<'s>>>, Fault> {
        let is_aligned = bytes.as_ptr().addr() & (self.alignment() - 1) == 0;
        if !must && is_aligned && !self.has_memory(device) {
            return Ok(None);
        }
        let copy = self.allocate(store, device, bytes.len() as u64)?.assume::<Buffer>();
        self.write(bytes, BufferRange::whole(*copy))?;
        Ok(Some(copy))
    }

    /// A buffer for `device` with the bytes of `source`: those very bytes, where it can use them.
    pub fn import<'s>(&mut self, device: u32, source: BufferRange<'s>) -> NewBuffer<'s> {
        let buffer = source.parts().0;
        let Some(copy) = self.copy_for(buffer.object().store(), device, source.span()?)? else {
            return Ok(source.share(Kind::HAL_BUFFER)?.assume());
        };
        if !buffer.is_writable() {
            copy.forbid_writes();
        }
        Ok(copy.assume())
    }

    /// A writable copy of `source`, in the same memory.
    pub fn duplicate<'s>(&mut self, source: BufferRange<'s>) -> NewBuffer<'s> {
        let store = source.parts().0.object().store();
        #[cfg(feature = "device-memory")]
        if let Some((device, ..)) = source.parts().0.device_place() {
            let on_host = self.copy_to_host(source, Kind::PRIVATE)?;
            let copy = self.allocate_on_device(store, device, source.len())?;
            self.write(on_host.span(), BufferRange::whole(copy.bytes()))?;
            return Ok(copy);
        }
        let copy = Buffer::aligned(store, Kind::HAL_BUFFER, source.len(), self.alignment())?;
        self.read(source, copy.span())?;
        Ok(copy.assume())
    }

    /// A copy of `source`, wherever that is, in the arena.
    pub fn copy_to_host<'s>(
        &mut self,
        source: BufferRange<'s>,
        kind: Kind,
    ) -> Result<Owned<'s, Buffer<'s>>, Fault> {
        let copy = Buffer::new(source.parts().0.object().store(), kind, source.len())?;
        self.read(source, copy.span())?;
        Ok(copy)
    }

    /// Copies `source`, wherever that is, to `target`.
    pub fn read(&mut self, source: BufferRange<'_>, target: Span<'_>) -> Result<(), Fault> {
        #[cfg(feature = "device-memory")]
        if let Some(memory) = self.memory_of(source.parts().0) {
            check_copy(source.len(), target.len() as u64, target.is_writable())?;
            return memory.read(source.parts().0.object().store(), source.on_device()?, target);
        }
        target.copy_from(source.span()?)
    }

    /// Copies `source` to `target`, wherever that is.
    pub fn write(&mut self, source: Span<'_>, target: BufferRange<'_>) -> Result<(), Fault> {
        #[cfg(feature = "device-memory")]
        if let Some(memory) = self.memory_of(target.parts().0) {
            let buffer = target.parts().0;
            check_copy(source.len() as u64, target.len(), buffer.is_writable())?;
            return memory.write(buffer.object().store(), source, target.on_device()?);
        }
        target.writable_span()?.copy_from(source)
    }

    fn alignment(&self) -> usize {
        self.alignment.max(1)
    }

    #[cfg(not(feature = "device-memory"))]
    fn has_memory(&mut self, _device: u32) -> bool {
        false
    }
}

#[cfg(feature = "device-memory")]
impl Hal<'_> {
    pub fn has_memory(&mut self, device: u32) -> bool {
        self.device(device).is_ok_and(|device| device.memory().is_some())
    }

    /// Gives back the device memory that only the chain of allocations still refers to.
    pub fn release_unused<'s>(&mut self, store: &'s Store<'s>) {
        let mut link = store.root(crate::memory::Root::Allocations);
        while let Some(allocation) = link.get().map(Buffer::assume) {
            if allocation.object().is_shared() {
                link = allocation.earlier_allocation();
                continue;
            }
            if let Some(((_, token, _), memory)) =
                allocation.device_place().zip(self.memory_of(allocation))
            {
                memory.release(token);
            }
            link.put(allocation.earlier_allocation().take());
        }
    }

    fn allocate_on_device<'s>(
        &mut self,
        store: &'s Store<'s>,
        device: u32,
        length: u64,
    ) -> NewBuffer<'s> {
        self.release_unused(store);
        let memory = self.device(device)?.memory().ok_or(Fault::WrongMemory)?;
        let buffer = Buffer::on_device(store, device, length, || memory.allocate(store, length))?;
        let latest = store.root(crate::memory::Root::Allocations);
        buffer.earlier_allocation().put(latest.take());
        latest.set(*buffer);
        Ok(buffer.assume())
    }

    fn memory_of(&mut self, buffer: Buffer<'_>) -> Option<&mut dyn crate::hal::DeviceMemory> {
        self.device(buffer.device_place()?.0).ok()?.memory()
    }
}

#[cfg(feature = "device-memory")]
fn check_copy(source_length: u64, target_length: u64, is_writable: bool) -> Result<(), Fault> {
    match (source_length == target_length, is_writable) {
        (false, _) => Err(Fault::OutOfBounds),
        (_, false) => Err(Fault::ReadOnly),
        _ => Ok(()),
    }
}
