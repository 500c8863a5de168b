//! Records commands, as a chain of objects that can be submitted any number of times.
//!
//! Commands run in the order recorded, so barriers leave no trace.

use core::cell::Cell;

use bytemuck::{Pod, Zeroable};

use super::{BufferRange, DeviceRef, Executable};
use crate::memory::{Buffer, Handle, Owned};
use crate::{Fault, limits};

const FIRST: usize = 0;
const LAST: usize = 1;

crate::handle! {
    /// A `hal.command_buffer`.
    pub(crate) struct CommandBuffer: COMMAND_BUFFER
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct State {
    device: u32,
    binding_capacity: u32,
    finalised: u32,
}

/// A range of a buffer, or of the entry `binding` of the table that comes with each submission.
#[derive(Clone, Copy)]
pub(crate) struct Place<'s> {
    pub buffer: Option<Buffer<'s>>,
    pub binding: u32,
    pub offset: u64,
    pub length: u64,
}

impl<'s> From<BufferRange<'s>> for Place<'s> {
    fn from(range: BufferRange<'s>) -> Self {
        let (buffer, offset, length) = range.parts();
        Self { buffer: Some(buffer), binding: 0, offset, length }
    }
}

/// How many workgroups a dispatch has along x, y and z.
pub(crate) enum Workgroups<'s> {
    Fixed([u32; 3]),
    /// Three `u32`s, read when the dispatch runs.
    Indirect(Place<'s>),
}

impl<'s> CommandBuffer<'s> {
    pub fn new(device: DeviceRef<'s>, binding_capacity: u32) -> Result<Owned<'s, Self>, Fault> {
        let state = State { device: device.index(), binding_capacity, finalised: 0 };
        device.object().store().create(state, 0, 2)
    }

    pub fn finalise(self) -> Result<(), Fault> {
        self.check_recording()?;
        self.0.record().update(|state| State { finalised: 1, ..state });
        Ok(())
    }

    pub fn check_recording(self) -> Result<(), Fault> {
        if self.state().finalised == 0 { Ok(()) } else { Err(Fault::WrongState) }
    }

    /// The first command, for a submission to `device`.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn commands_for(self, device: DeviceRef<'s>) -> Result<Option<Recorded<'s>>, Fault> {
        if self.state().finalised == 0 || self.state().device != device.index() {
            return Err(Fault::WrongState);
        }
        Ok(self.0.slot(FIRST).get().map(Recorded))
    }

    pub fn fill(self, target: Place<'s>, pattern: u64, size: u32) -> Result<(), Fault> {
        if !matches!(size, 1 | 2 | 4 | 8) {
            return Err(Fault::InvalidArgument);
        }
        let words = [pattern as u32, (pattern >> 32) as u32, size];
        let command = self.prepare(Record { operation: FILL, words, ..Record::zeroed() }, 1, 0)?;
        self.set_place(*command, 0, target)?;
        self.append(*command);
        Ok(())
    }

    pub fn copy(self, source: Place<'s>, target: Place<'s>) -> Result<(), Fault> {
        let command = self.prepare(Record { operation: COPY, ..Record::zeroed() }, 2, 0)?;
        self.set_place(*command, 0, source)?;
        self.set_place(*command, 1, target)?;
        self.append(*command);
        Ok(())
    }

    pub fn dispatch(
        self,
        executable: Executable<'s>,
        kernel: u64,
        workgroups: Workgroups<'s>,
        constants: &mut dyn ExactSizeIterator<Item = Result<u32, Fault>>,
        bindings: &mut dyn ExactSizeIterator<Item = Result<Place<'s>, Fault>>,
    ) -> Result<(), Fault> {
        self.0.store().limit(
            "bindings in a dispatch",
            bindings.len(),
            limits::DISPATCH_BINDINGS,
        )?;
        if executable.device() != self.state().device {
            return Err(Fault::InvalidArgument);
        }
        let (operation, words, counts) = match workgroups {
            Workgroups::Fixed(counts) => (DISPATCH, counts, None),
            Workgroups::Indirect(place) => (DISPATCH_INDIRECT, [0; 3], Some(Ok(place))),
        };
        let kernel = kernel.try_into().map_err(|_| Fault::OutOfBounds)?;
        let record = Record { operation, kernel, words, ..Record::zeroed() };
        let places = bindings.len() + usize::from(counts.is_some());
        let command = self.prepare(record, places, constants.len())?;
        command.object().slot(EXECUTABLE).set(executable.loaded()?);
        for (index, place) in bindings.chain(counts).enumerate() {
            self.set_place(*command, index, place?)?;
        }
        for (cell, constant) in command.constants().iter().zip(constants) {
            cell.set(constant?);
        }
        self.append(*command);
        Ok(())
    }

    fn prepare(
        self,
        record: Record,
        places: usize,
        constants: usize,
    ) -> Result<Owned<'s, Recorded<'s>>, Fault> {
        self.check_recording()?;
        let record = Record { places: places as u16, constants: constants as u16, ..record };
        let extra = places * size_of::<StoredPlace>() + constants * 4;
        self.0.store().create(record, extra as u64, FIRST_BUFFER + places)
    }

    fn set_place(self, command: Recorded<'s>, index: usize, place: Place<'s>) -> Result<(), Fault> {
        let Place { buffer, binding, offset, length } = place;
        if let Some(buffer) = buffer {
            BufferRange::whole(buffer).part(offset, length)?;
            command.0.slot(FIRST_BUFFER + index).set(buffer);
        } else if binding >= self.state().binding_capacity {
            return Err(Fault::OutOfBounds);
        }
        command.stored_places()[index].set(StoredPlace { offset, length, binding });
        Ok(())
    }

    fn append(self, command: Recorded<'s>) {
        let last = self.0.slot(LAST);
        last.get().map_or(self.0.slot(FIRST), |last| last.slot(NEXT)).set(command);
        last.set(command);
    }

    fn state(self) -> State {
        self.0.record().get()
    }
}

pub(super) const FILL: u32 = 0;
pub(super) const COPY: u32 = 1;
pub(super) const DISPATCH: u32 = 2;
pub(super) const DISPATCH_INDIRECT: u32 = 3;

pub(super) const NEXT: usize = 0;
pub(super) const EXECUTABLE: usize = 1;
const FIRST_BUFFER: usize = 2;

crate::handle! {
    /// One command: a [`Record`], its places and its constants.
    pub(super) struct Recorded: PRIVATE
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Record {
    pub operation: u32,
    pub kernel: u32,
    /// A dispatch's workgroup counts, or the two halves of a fill's pattern and its size.
    pub words: [u32; 3],
    pub places: u16,
    constants: u16,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
struct StoredPlace {
    offset: u64,
    length: u64,
    binding: u32,
}

impl<'s> Recorded<'s> {
    pub fn record(self) -> Record {
        self.0.record().get()
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn places(self) -> impl Fn(usize) -> Place<'s> {
        let (stored, buffers) = (self.stored_places(), self.0.slots());
        move |index| {
            let StoredPlace { offset, length, binding } = stored[index].get();
            let buffer = buffers.at(FIRST_BUFFER + index).get().map(Buffer::assume);
            Place { buffer, binding, offset, length }
        }
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn constants(self) -> &'s [Cell<u32>] {
        let offset =
            size_of::<Record>() + usize::from(self.record().places) * size_of::<StoredPlace>();
        self.0.array(offset, self.record().constants.into())
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn stored_places(self) -> &'s [Cell<StoredPlace>] {
        self.0.array(size_of::<Record>(), self.record().places.into())
    }
}
