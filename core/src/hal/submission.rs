//! One run of a command buffer, which can stop and go on.

use core::cell::Cell;
use core::task::Poll;

use bytemuck::{Pod, Zeroable};

use super::command_buffer::{COPY, DISPATCH_INDIRECT, EXECUTABLE, FILL, NEXT, Recorded};
use super::{BufferRange, CommandBuffer, DeviceRef};
use crate::Fault;
use crate::memory::{Buffer, Handle, Object, Owned, Slot, Slots, Span, Store};

const COMMAND: usize = 0;
const DEVICE_STATE: usize = 1;
const FIRST_BINDING: usize = 2;
/// Fills and copies go in pieces of this many bytes, so that a call can pause between them.
const PIECE: u64 = 4096;

crate::handle! {
    /// A command buffer on its way through a device, with its table of bindings.
    pub struct Submission: PRIVATE
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
struct Header {
    progress: u64,
    device: u64,
}

/// The part of a buffer that is in the table of bindings.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
struct Entry {
    offset: u64,
    length: u64,
}

/// What a device is asked to do next. Every range is inside its buffer.
pub enum Command<'s> {
    /// Repeat the low `size` bytes of `pattern`; `size` is 1, 2, 4 or 8 and divides the length.
    Fill {
        /// What to fill.
        target: BufferRange<'s>,
        /// The value to repeat.
        pattern: u64,
        /// The pattern's size in bytes.
        size: usize,
    },
    /// Copy between ranges of the same length.
    Copy {
        /// What to read.
        source: BufferRange<'s>,
        /// What to write.
        target: BufferRange<'s>,
    },
    /// Run a kernel over a grid of workgroups.
    Dispatch(Dispatch<'s>),
}

/// A kernel and its arguments.
#[derive(Clone, Copy)]
pub struct Dispatch<'s> {
    submission: Submission<'s>,
    command: Recorded<'s>,
}

impl<'s> Submission<'s> {
    /// `table` gives the buffer, offset and length of each binding. A null one must go unused.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(crate) fn new(
        device: DeviceRef<'s>,
        commands: CommandBuffer<'s>,
        table: &mut dyn ExactSizeIterator<Item = Result<Option<BufferRange<'s>>, Fault>>,
    ) -> Result<Owned<'s, Self>, Fault> {
        let first = commands.commands_for(device)?;
        let (store, count) = (device.object().store(), table.len());
        let header = Header { progress: 0, device: device.index().into() };
        let submission: Owned<Self> =
            store.create(header, count as u64 * 16, FIRST_BINDING + count)?;
        let slots = submission.object().slots();
        let (buffers, entries) = submission.table(slots);
        slots.at(COMMAND).put(first.map(Handle::retain));
        for (index, range) in table.enumerate() {
            if let Some((buffer, offset, length)) = range?.map(BufferRange::parts) {
                buffers.at(index).set(buffer);
                entries[index].set(Entry { offset, length });
            }
        }
        Ok(submission)
    }

    /// The arena and the fuel.
    pub fn store(self) -> &'s Store<'s> {
        self.0.store()
    }

    /// The command to carry out, or `None` when all are done.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn command(self) -> Result<Option<Command<'s>>, Fault> {
        let Some(command) = self.0.slot(COMMAND).get().map(Recorded::assume) else {
            return Ok(None);
        };
        let record = command.record();
        Ok(Some(match record.operation {
            FILL => {
                let (target, [low, high, size]) = (self.range(command, 0)?, record.words);
                if target.len() & u64::from(size - 1) != 0 {
                    return Err(Fault::InvalidArgument);
                }
                let pattern = u64::from(high) << 32 | u64::from(low);
                Command::Fill { target, pattern, size: size as usize }
            }
            COPY => {
                let source = self.range(command, 0)?;
                let target = self.range(command, 1)?.part(0, source.len())?;
                Command::Copy { source, target }
            }
            _ => Command::Dispatch(Dispatch { submission: self, command }),
        }))
    }

    /// Moves on to the next command.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn advance(self) {
        let slots = self.0.slots();
        let current = slots.at(COMMAND);
        current.put(current.get().and_then(|it| it.slot(NEXT).get()).map(Handle::retain));
        slots.at(DEVICE_STATE).clear();
        self.progress().set(0);
    }

    /// Carries out fills and copies on the calling thread, and gives dispatches to `dispatch`.
    ///
    /// A dispatch that is pending is given to it again when the call is resumed.
    pub fn run_on_host(
        self,
        mut dispatch: impl FnMut(Dispatch<'s>) -> Result<Poll<()>, Fault>,
    ) -> Result<Poll<()>, Fault> {
        while let Some(command) = self.command()? {
            let outcome = match command {
                Command::Fill { target, pattern, size } => {
                    let target = target.writable_span()?;
                    self.in_pieces(target, |at, length| {
                        target.slice(at, length)?.fill(pattern, size)
                    })
                }
                Command::Copy { source, target } => {
                    let target = target.writable_span()?;
                    self.copy(source.span()?, target)
                }
                Command::Dispatch(kernel) => dispatch(kernel),
            };
            if outcome?.is_pending() {
                return Ok(Poll::Pending);
            }
            self.advance();
            if !self.store().fuel().spend(1) {
                return Ok(Poll::Pending);
            }
        }
        Ok(Poll::Ready(()))
    }

    fn copy(self, source: Span<'s>, target: Span<'s>) -> Result<Poll<()>, Fault> {
        // Overlapping ranges copy from the end that is not overwritten first.
        let ahead = target.as_ptr().addr().wrapping_sub(source.as_ptr().addr());
        let backwards = ahead < source.len();
        self.in_pieces(target, |done, length| {
            let at = if backwards { target.len() as u64 - done - length } else { done };
            target.slice(at, length)?.copy_from(source.slice(at, length)?)
        })
    }

    fn in_pieces(
        self,
        whole: Span<'s>,
        work: impl Fn(u64, u64) -> Result<(), Fault>,
    ) -> Result<Poll<()>, Fault> {
        let (done, total) = (self.progress(), whole.len() as u64);
        while done.get() < total {
            let length = PIECE.min(total - done.get());
            work(done.get(), length)?;
            done.update(|done| done + length);
            if !self.store().fuel().spend_on_bytes(length as usize) && done.get() < total {
                return Ok(Poll::Pending);
            }
        }
        Ok(Poll::Ready(()))
    }

    /// A function that gives the range at each of the places of `command`.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn ranges(self, command: Recorded<'s>) -> impl Fn(usize) -> Result<BufferRange<'s>, Fault> {
        let (places, (buffers, table)) = (command.places(), self.table(self.0.slots()));
        #[cfg_attr(not(target_os = "none"), inline(always))]
        move |index| {
            let place = places(index);
            let base = if let Some(buffer) = place.buffer {
                BufferRange::whole(buffer)
            } else {
                let index = place.binding as usize;
                let Entry { offset, length } = table.get(index).ok_or(Fault::OutOfBounds)?.get();
                let buffer = buffers.at(index).get().ok_or(Fault::NullRef)?;
                BufferRange::from_parts(Buffer::assume(buffer), offset, length)
            };
            #[cfg(feature = "device-memory")]
            if base.parts().0.is_on_device() {
                self.check_device(base.parts().0)?;
            }
            base.part(place.offset, place.length)
        }
    }

    #[cfg(feature = "device-memory")]
    #[inline(never)]
    fn check_device(self, buffer: Buffer<'s>) -> Result<(), Fault> {
        let is_ours = |(device, ..): (u32, u64, u64)| {
            u64::from(device) == { self.0.record::<Header>().get().device }
        };
        if buffer.device_place().is_none_or(is_ours) { Ok(()) } else { Err(Fault::WrongMemory) }
    }

    #[inline(never)]
    fn range(self, command: Recorded<'s>, index: usize) -> Result<BufferRange<'s>, Fault> {
        self.ranges(command)(index)
    }

    #[inline]
    fn progress(self) -> &'s Cell<u64> {
        self.0.record()
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn table(self, slots: Slots<'s>) -> (Slots<'s>, &'s [Cell<Entry>]) {
        let buffers = slots.skip(FIRST_BINDING);
        (buffers, self.0.array(size_of::<Header>(), buffers.iter().len()))
    }
}

impl<'s> Dispatch<'s> {
    /// What [`Device::load_executable`](super::Device::load_executable) gave.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn executable(self) -> Result<Object<'s>, Fault> {
        self.command.object().slot(EXECUTABLE).require()
    }

    /// The kernel's number. The program chose it, so the device must check it.
    pub fn kernel(self) -> u32 {
        self.command.record().kernel
    }

    /// How many workgroups there are along x, y and z. Any may be zero.
    ///
    /// A device with memory of its own must first look at [`Dispatch::indirect_workgroups`].
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn workgroups(self) -> Result<[u32; 3], Fault> {
        match self.indirect_workgroups()? {
            Some(counts) => counts.span()?.get(0),
            None => Ok(self.command.record().words),
        }
    }

    /// Where the three `u32` counts are, if they are read when the dispatch runs.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn indirect_workgroups(self) -> Result<Option<BufferRange<'s>>, Fault> {
        let is_indirect = self.command.record().operation == DISPATCH_INDIRECT;
        is_indirect.then(|| self.submission.range(self.command, self.binding_count())).transpose()
    }

    /// The dispatch's 32-bit constants.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn constants(self) -> Span<'s> {
        Span::of_cells(self.command.constants()).read_only()
    }

    /// The buffers that the kernel works on.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn bindings(self) -> impl ExactSizeIterator<Item = Result<BufferRange<'s>, Fault>> {
        (0..self.binding_count()).map(cfg_select! {
            target_os = "none" => move |index| self.submission.range(self.command, index),
            _ => self.submission.ranges(self.command),
        })
    }

    /// A slot for the device's own use: null at first, and kept until the dispatch is done.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn state(self) -> Slot<'s> {
        self.submission.0.slot(DEVICE_STATE)
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn binding_count(self) -> usize {
        let record = self.command.record();
        usize::from(record.places) - usize::from(record.operation == DISPATCH_INDIRECT)
    }
}
