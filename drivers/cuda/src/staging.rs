//! Pinned host memory, through which transfers go while the host carries on.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::Arc;

use yuree_core::memory::Span;
use yuree_gpu::{LARGEST_TRANSFER, Place};

use crate::Error;
use crate::api::*;
use crate::context::{Context, Owned};
use crate::stream::{Stream, address};

/// The host fills one slot while the device empties the others.
const SLOTS: usize = 4;
const SLOT_BYTES: usize = LARGEST_TRANSFER as usize;

pub struct Staging {
    memory: Owned<*mut c_void>,
    /// For each slot, the event that follows the last upload from it.
    emptied: Vec<Owned<CUevent>>,
    next: usize,
}

// SAFETY: the memory belongs to this alone, and is valid on any thread.
unsafe impl Send for Staging {}

impl Staging {
    pub fn new(context: &Arc<Context>) -> Result<Self, Error> {
        // SAFETY: the context is current, and the size is not 0.
        let allocate = |api: &Api, it| unsafe { api.cuMemHostAlloc(it, SLOTS * SLOT_BYTES, 0) };
        // SAFETY: the context is current.
        let event = |api: &Api, it| unsafe { api.cuEventCreate(it, CU_EVENT_DISABLE_TIMING) };
        let memory = context.create(allocate, Api::cuMemFreeHost)?;
        let events = (0..SLOTS).map(|_| context.create(event, Api::cuEventDestroy));
        Ok(Self { memory, emptied: events.collect::<Result<_, _>>()?, next: 0 })
    }

    pub fn upload(
        &mut self,
        stream: &mut Stream,
        source: Span<'_>,
        target: Place,
    ) -> Result<(), Error> {
        self.next = (self.next + 1) % SLOTS;
        let (slot, emptied) = (self.slot(source.len()), self.emptied[self.next].raw);
        // SAFETY: the context is current, and both ranges are this long. The slot is written only
        // once its event has passed, which one that was never recorded does at once.
        stream.queue(|api, stream| unsafe {
            api.cuEventSynchronize(emptied)?;
            yuree_gpu::copy(source, slot);
            api.cuMemcpyHtoDAsync(address(target), slot.as_ptr().cast(), slot.len(), stream)?;
            api.cuEventRecord(emptied, stream)
        })
    }

    pub fn download(
        &mut self,
        stream: &mut Stream,
        source: Place,
        target: Span<'_>,
    ) -> Result<(), Error> {
        let slot = self.slot(target.len());
        // SAFETY: the context is current, and both ranges are this long. Any upload from the slot
        // is earlier in the stream.
        stream.queue(|api, stream| unsafe {
            api.cuMemcpyDtoHAsync(slot.as_ptr().cast(), address(source), slot.len(), stream)
        })?;
        stream.wait()?;
        yuree_gpu::copy(slot, target);
        Ok(())
    }

    fn slot(&self, length: usize) -> Span<'_> {
        // SAFETY: the memory is this large and lives as long as `self`. Cells allow the device's
        // writes.
        let all: &[Cell<u8>] =
            unsafe { std::slice::from_raw_parts(self.memory.raw.cast(), SLOTS * SLOT_BYTES) };
        Span::of_cells(&all[self.next * SLOT_BYTES..][..SLOT_BYTES][..length])
    }
}
