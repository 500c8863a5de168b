//! A device that notes each command as layers, and runs only those whose inputs are all known.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;

use yuree_core::Fault;
use yuree_core::hal::{self, BufferRange, Command, Device, DeviceMemory, DeviceRange, Submission};
use yuree_core::memory::{Buffer, Object, Owned, Span, Store};
use yuree_vmla::Vmla;
use yuree_vmla::unstable::format::MOST_MEMORY_BYTES;
use yuree_vmla::unstable::{self, Usage};

use super::layers;
use super::memory::Memory;
use crate::program::graph::{Operand, Slice};
use crate::program::strided::Strided;

const MOST_LAYERS: usize = 1 << 16;
const DEPENDS_ON_DATA: &str = "the function's shapes, offsets or control flow depend on its data";

#[derive(Default)]
pub struct Recording {
    pub memory: Memory,
    /// As it was before the first call.
    pub initial: Memory,
    pub calls: Vec<Call>,
    refusal: Option<String>,
}

#[derive(Default)]
pub struct Call {
    /// The allocations before this one were there when the call began.
    pub first_allocation: usize,
    pub inputs: Vec<Slice>,
    pub outputs: Vec<Slice>,
    pub layers: Vec<Noted>,
    /// The allocations that are left after it with bytes that are not constant.
    pub kept: Vec<usize>,
    input_count: usize,
    notes_values: bool,
    /// What the host has read since the last command, and whether each was known.
    reads: Vec<(Slice, bool)>,
}

pub struct Noted {
    pub layer: Strided,
    /// For each view, the bytes that it reads if they are the same in every call.
    pub values: Vec<Option<Arc<[u8]>>>,
}

/// The recording, which the caller can reach while a runtime holds the device.
#[derive(Default)]
pub struct Log(Mutex<Recording>);

impl Log {
    fn open(&self) -> MutexGuard<'_, Recording> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn refusal(&self) -> Option<String> {
        let mut recording = self.open();
        // A call that fails on what it has read fails for want of real data.
        recording.check_reads().ok();
        recording.refusal.take()
    }

    pub fn begin_call(&self, input_count: usize, notes_values: bool) {
        let recording = &mut *self.open();
        if recording.calls.is_empty() {
            recording.initial = recording.memory.clone();
        }
        let first_allocation = recording.memory.allocations.len();
        recording.calls.push(Call {
            first_allocation,
            input_count,
            notes_values,
            ..Call::default()
        });
    }

    /// The runtime reads the results last of all.
    pub fn end_call(&self, results: usize) -> Result<(), &'static str> {
        let Recording { memory, calls, .. } = &mut *self.open();
        let call = calls.last_mut().ok_or(DEPENDS_ON_DATA)?;
        let (others, outputs) = call.reads.split_at(
            call.reads.len().checked_sub(results).ok_or("a result is not on the device")?,
        );
        if others.iter().any(|&(_, is_known)| !is_known) {
            return Err(DEPENDS_ON_DATA);
        }
        call.outputs = outputs.iter().map(|it| it.0).collect();
        // What one call leaves is state to the next, even if it has been a constant so far.
        for Noted { layer, .. } in &call.layers {
            let written = layer.views.iter().zip(&layer.operands).filter(|it| it.0.usage.writes());
            written.filter_map(|it| it.1.slice()).for_each(|slice| memory.set_known(slice, false));
        }
        call.kept = (0..memory.allocations.len())
            .filter(|&it| !memory.allocations[it].unknown.is_empty())
            .collect();
        Ok(())
    }

    pub fn finish(&self) -> Recording {
        std::mem::take(&mut self.open())
    }
}

impl Recording {
    pub fn refuse(&mut self, reason: impl Into<String>) -> Fault {
        self.refusal = Some(reason.into());
        Fault::Unsupported
    }

    /// A command after a read may depend on what was read.
    pub fn check_reads(&mut self) -> Result<(), Fault> {
        let reads = self.calls.last_mut().map(|call| std::mem::take(&mut call.reads));
        match reads.into_iter().flatten().all(|(_, is_known)| is_known) {
            true => Ok(()),
            false => Err(self.refuse(DEPENDS_ON_DATA)),
        }
    }

    pub fn add(&mut self, layer: Strided) -> Result<(), Fault> {
        self.check_reads()?;
        if self.calls.last().is_some_and(|call| call.layers.len() == MOST_LAYERS) {
            return Err(self.refuse(format!("a call has more than {MOST_LAYERS} layers")));
        }
        let memory = &mut self.memory;
        let slices =
            || layer.operands.iter().enumerate().filter_map(|(view, it)| Some((view, it.slice()?)));
        // A scatter that combines reads what it writes.
        let reads = |view: usize| layer.views[view].usage != Usage::Write;
        let mut values = vec![None; layer.views.len()];
        if self.calls.last().is_some_and(|call| call.notes_values) {
            for (view, slice) in slices().filter(|it| !layer.views[it.0].usage.writes()) {
                if memory.is_known(slice) && !layer.is_in_place(view) {
                    values[view] = memory.bytes(slice).map(Arc::from);
                }
            }
        }
        let is_known = slices().all(|(view, slice)| !reads(view) || memory.is_known(slice));
        // One that fails now fails in the program too.
        let is_known =
            is_known && unstable::run(layer.layer(), &layers::buffers(&layer, memory)).is_ok();
        for (view, slice) in slices().filter(|it| layer.views[it.0].usage.writes()) {
            if !is_known || layer.covers(view) {
                memory.set_known(slice, is_known);
            }
        }
        match self.calls.last_mut() {
            Some(call) => call.layers.push(Noted { layer, values }),
            None if is_known => {}
            None => return Err(Fault::OutOfBounds),
        }
        Ok(())
    }

    fn copy(&mut self, source: Operand, target: Slice) -> Result<(), Fault> {
        match source {
            _ if target.length == 0 => Ok(()),
            // The layer would read what it has written.
            Operand::Tensor(source) if source.overlaps(target) => {
                let between = self.memory.allocate(target.length);
                self.copy(Operand::Tensor(source), between)?;
                self.copy(Operand::Tensor(between), target)?;
                self.memory.release(between.tensor);
                Ok(())
            }
            _ => self.add(Strided::copy(source, target)),
        }
    }

    fn read(&mut self, source: Slice, target: Span<'_>) -> Result<(), Fault> {
        if let Some(call) = self.calls.last_mut() {
            call.reads.push((source, self.memory.is_known(source)));
        }
        target.copy_from(self.memory.span(source))
    }
}

pub struct Recorder<'r> {
    log: &'r Log,
    /// It loads the kernels.
    vmla: Vmla<'r>,
}

impl<'r> Recorder<'r> {
    pub fn new(log: &'r Log) -> Self {
        Self { log, vmla: Vmla::new() }
    }
}

impl Device for Recorder<'_> {
    fn identifiers(&self) -> &[&str] {
        self.vmla.identifiers()
    }

    fn formats(&self) -> &[&str] {
        self.vmla.formats()
    }

    fn memory(&mut self) -> Option<&mut dyn DeviceMemory> {
        Some(self)
    }

    fn load_executable<'s>(
        &mut self,
        format: Span<'s>,
        code: Buffer<'s>,
        constants: Option<Buffer<'s>>,
    ) -> Result<Owned<'s, Object<'s>>, Fault> {
        self.vmla.load_executable(format, code, constants)
    }

    fn find_kernel(&self, executable: Object<'_>, name: &[u8]) -> Option<u32> {
        self.vmla.find_kernel(executable, name)
    }

    fn submit(&mut self, submission: Submission<'_>) -> Result<Poll<()>, Fault> {
        let mut recording = self.log.open();
        while let Some(command) = submission.command()? {
            match command {
                Command::Fill { target, .. } if target.is_empty() => {}
                Command::Fill { target, pattern, size } => {
                    recording.add(Strided::fill(on_device(target)?, pattern, size, [1, 0]))?
                }
                Command::Copy { source, target } => match (source.memory()?, target.memory()?) {
                    (hal::Memory::Host(from), hal::Memory::Host(to)) => to.copy_from(from)?,
                    (hal::Memory::Device(from), hal::Memory::Host(to)) => {
                        recording.read(slice(from), to)?
                    }
                    (hal::Memory::Host(from), _) => {
                        recording.copy(constant(from), on_device(target)?)?
                    }
                    (hal::Memory::Device(from), _) => {
                        recording.copy(Operand::Tensor(slice(from)), on_device(target)?)?
                    }
                },
                Command::Dispatch(dispatch) if dispatch.indirect_workgroups()?.is_some() => {
                    return Err(recording.refuse(DEPENDS_ON_DATA));
                }
                Command::Dispatch(dispatch) => {
                    layers::record(&mut recording, &self.vmla, dispatch)?
                }
            }
            submission.advance();
        }
        Ok(Poll::Ready(()))
    }
}

impl DeviceMemory for Recorder<'_> {
    fn allocate(&mut self, _: &Store<'_>, length: u64) -> Result<u64, Fault> {
        let mut recording = self.log.open();
        if length > MOST_MEMORY_BYTES.into() {
            return Err(recording.refuse("a buffer is larger than 1 GiB"));
        }
        Ok(recording.memory.allocate(length as usize).tensor as u64)
    }

    fn release(&mut self, allocation: u64) {
        self.log.open().memory.release(allocation as usize);
    }

    fn read(&mut self, _: &Store<'_>, source: DeviceRange, target: Span<'_>) -> Result<(), Fault> {
        self.log.open().read(slice(source), target)
    }

    /// The runtime writes the inputs first of all.
    fn write(&mut self, _: &Store<'_>, source: Span<'_>, target: DeviceRange) -> Result<(), Fault> {
        let (recording, target) = (&mut *self.log.open(), slice(target));
        match recording.calls.last_mut() {
            None => recording.memory.span(target).copy_from(source),
            Some(call) if call.inputs.len() < call.input_count => {
                call.inputs.push(target);
                recording.memory.set_known(target, false);
                Ok(())
            }
            Some(_) => recording.copy(constant(source), target),
        }
    }
}

pub fn on_device(range: BufferRange<'_>) -> Result<Slice, Fault> {
    range.on_device().map(slice)
}

pub fn constant(bytes: Span<'_>) -> Operand {
    Operand::Constant(bytes.bytes().collect())
}

fn slice(range: DeviceRange) -> Slice {
    Slice {
        tensor: range.allocation as usize,
        start: range.offset as usize,
        length: range.length as usize,
    }
}
