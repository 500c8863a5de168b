//! The `hal` module: every import that IREE's compiler uses to drive a device.
//!
//! Memory types, buffer usages, queue affinities and most flags are hints for devices with several
//! memories or queues, and go unread.

pub(super) mod buffers;
mod commands;
pub(super) mod devices;
mod fences;
#[cfg(feature = "older-compilers")]
pub(super) mod older;
mod placement;
pub(super) mod queue;
pub(super) mod trace;
pub(super) mod views;

use crate::hal::{BufferView, Device, File, HalBuffer};
use crate::memory::{Buffer, Store};
use crate::vm::native::Ignored;
use crate::{Fault, limits};
pub use trace::Tracer;

/// The state of the `hal` module. What belongs to a program is in the arena instead.
#[derive(Default)]
pub(crate) struct Hal<'a> {
    pub devices: heapless::Vec<&'a mut dyn Device, { limits::DEVICES }>,
    /// Programs pass buffers between devices that share the host's memory, so the strictest counts.
    alignment: usize,
    /// Whether any device's kernels write to buffers without asking.
    has_unchecked_writes: bool,
    pub tracer: Option<&'a mut dyn Tracer>,
    /// The position and type of the input that the function has just refused.
    #[cfg(not(target_os = "none"))]
    pub refused_input: Option<(u32, crate::TensorType)>,
}

impl<'a> Hal<'a> {
    /// Says whether there was room.
    pub fn add_device(&mut self, device: &'a mut dyn Device) -> bool {
        let (alignment, checks_writes) = (device.alignment(), device.checks_writes());
        let is_added = self.devices.push(device).is_ok();
        if is_added {
            self.alignment = self.alignment.max(alignment);
            self.has_unchecked_writes |= !checks_writes;
        }
        is_added
    }

    /// Lets the error name the input that `view` is, if it is one. Firmware has no room for that.
    #[cfg_attr(target_os = "none", expect(unused_variables))]
    pub fn note_refusal(&mut self, view: BufferView<'_>) {
        #[cfg(not(target_os = "none"))]
        {
            self.refused_input = view.input_position().map(|index| (index, view.tensor_type()));
        }
    }

    fn device(&mut self, index: u32) -> Result<&mut (dyn Device + 'a), Fault> {
        Ok(&mut **self.devices.get_mut(index as usize).ok_or(Fault::OutOfBounds)?)
    }

    pub fn wait_for_devices(&mut self, store: &Store<'_>) -> Result<(), Fault> {
        self.devices.iter_mut().try_for_each(|device| device.wait(store))
    }

    pub fn unload(&mut self) {
        self.devices.iter_mut().for_each(|device| device.unload());
    }
}

/// An `i32` argument that makes no difference here.
pub(super) type Hint32 = Ignored<i32>;
/// An `i64` argument that makes no difference here.
pub(super) type Hint64 = Ignored<i64>;

crate::native_table! {
    pub(super) fn table<'a> for Hal<'a> as "hal" {
        "allocator.allocate" => buffers::allocate,
        "allocator.import" => buffers::import,
        "allocator.select" => devices::select,
        "buffer.allocation.discard" => buffers::discard,
        "buffer.allocation.is_terminal" => buffers::is_terminal,
        "buffer.allocation.preserve" => buffers::preserve,
        "buffer.assert" => buffers::assert,
        "buffer.length" => buffers::length,
        "buffer.load" => buffers::load,
        "buffer.store" => buffers::store,
        "buffer.subspan" => buffers::subspan,
        "buffer_view.assert" => views::assert,
        "buffer_view.buffer" => views::buffer,
        "buffer_view.create" => views::create,
        "buffer_view.dim" => views::dim,
        "buffer_view.element_type" => views::element_type,
        "buffer_view.encoding_type" => views::encoding_type,
        "buffer_view.rank" => views::rank,
        "buffer_view.trace" => trace::trace,
        "channel.create" => devices::create_channel,
        "channel.rank_and_count" => devices::channel_rank_and_count,
        "channel.split" => devices::split_channel,
        "command_buffer.advise_buffer" => commands::advise_buffer,
        "command_buffer.begin_debug_group" => commands::begin_debug_group,
        "command_buffer.collective" => commands::collective,
        "command_buffer.copy_buffer" => commands::copy_buffer,
        "command_buffer.create" => commands::create,
        "command_buffer.dispatch" => commands::dispatch,
        "command_buffer.dispatch.indirect" => commands::dispatch_indirect,
        "command_buffer.end_debug_group" => commands::end_debug_group,
        "command_buffer.execution_barrier" => commands::execution_barrier,
        "command_buffer.fill_buffer" => commands::fill_buffer,
        "command_buffer.finalize" => commands::finalise,
        "command_buffer.flush_buffer" => commands::synchronise_buffer,
        "command_buffer.invalidate_buffer" => commands::synchronise_buffer,
        "command_buffer.update_buffer" => commands::update_buffer,
        "device.allocator" => devices::allocator,
        "device.query.i64" => devices::query,
        "device.queue.alloca" => queue::alloca,
        "device.queue.barrier" => queue::barrier,
        "device.queue.copy" => queue::transfer::<HalBuffer, HalBuffer>,
        "device.queue.dealloca" => queue::dealloca,
        "device.queue.execute" => queue::execute,
        "device.queue.execute.indirect" => queue::execute_indirect,
        "device.queue.fill" => queue::fill,
        "device.queue.flush" => queue::flush,
        "device.queue.read" => queue::transfer::<File, HalBuffer>,
        "device.queue.update" => queue::transfer::<Buffer, HalBuffer>,
        "device.queue.write" => queue::transfer::<HalBuffer, File>,
        "devices.count" => devices::count,
        "devices.get" => devices::get,
        "ex.file.from_memory" => buffers::file_from_memory,
        "executable.create" => devices::create_executable,
        "executable.lookup.function" => devices::find_kernel,
        "fence.await" => fences::wait,
        "fence.create" => fences::create,
        "fence.fail" => fences::fail,
        "fence.join" => fences::join,
        "fence.query" => fences::query,
        "fence.signal" => fences::signal,
    }
}
