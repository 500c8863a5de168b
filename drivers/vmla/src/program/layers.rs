//! Checks and runs one layer of a program.
//!
//! The convolution kernel uses raw pointers, and relies on the check here for its safety.

#![allow(unsafe_code)]

use core::cell::Cell;
use core::task::Poll;

use yuree_core::Fault;
use yuree_core::memory::Span;

use super::error::ModelError;
use super::file::Program;
use super::format::{ALIGNMENT, Entry, EntryKind, MOST_OPERANDS, Place};
use crate::kernels::convolution::{self, Native, Operands};
use crate::kernels::{self, Halt, Machine, Packed, Progress, bytewise, compact};
use crate::layer::{Checked, Convolution, Header, Layer, validate};

pub type Spans<'s> = heapless::Vec<Span<'s>, MOST_OPERANDS>;

/// A layer of a program, and the memory that it runs in.
pub struct Stored<'s> {
    pub program: Program<'s>,
    pub entry: Entry,
    /// Aligned, and with an [overrun](Convolution::OVERRUN) past what the program may use.
    pub memory: &'s [Cell<u8>],
}

impl<'s> Stored<'s> {
    /// It may change the scratch.
    #[inline(never)]
    pub fn check(&self) -> Result<(), ModelError> {
        let (entry, usable) = (&self.entry, self.memory.len().saturating_sub(Convolution::OVERRUN));
        require(
            entry.scratch.range().end <= usable
                && (entry.scratch.start as usize).is_multiple_of(ALIGNMENT),
        )?;
        for operand in 0..entry.operands() {
            let place = self.place(operand)?;
            require(match operand < entry.constants.into() {
                true => self.program.slice(place).is_ok(),
                false => place.range().end <= usable && !place.overlaps(entry.scratch),
            })?;
        }
        match (entry.kind, entry.constants, entry.reads, entry.writes) {
            (EntryKind::Strided, ..) => self.run_strided(None).map(drop),
            (EntryKind::Convolution, 2, 1, 1) => self.check_convolution(),
            (EntryKind::Table, 1, 1, 1) => {
                require(self.place(0)?.length == 256)?;
                self.check_bytewise(1)
            }
            (EntryKind::Sum, 0, 2, 1) => {
                self.program.read::<crate::layer::Sum>(entry.record)?;
                self.check_bytewise(0)?;
                self.check_bytewise(1)
            }
            _ => Err(ModelError::Malformed),
        }
    }

    fn check_convolution(&self) -> Result<(), ModelError> {
        let convolution: Convolution = self.program.read(self.entry.record)?;
        require(
            convolution.is_valid() && self.entry.scratch.length >= convolution.scratch_bytes(),
        )?;
        let (weights, input, output) = (self.place(0)?, self.place(2)?, self.place(3)?);
        let distance = output.start as i32 - input.start as i32;
        let [most, least] = convolution.overlap_limits();
        require(
            weights.length == convolution.weight_bytes()
                && weights.range().end + Convolution::OVERRUN <= self.program.bytes.len()
                && self.place(1)?.length == convolution.scale_bytes()
                && input.length == convolution.input_bytes()
                && output.length == convolution.output_bytes()
                && (!output.overlaps(input) || distance <= most || distance >= least),
        )
    }

    fn check_bytewise(&self, input: usize) -> Result<(), ModelError> {
        let (input, output) = (self.place(input)?, self.place(2)?);
        require(
            input.length == output.length
                && (output.start <= input.start || !output.overlaps(input)),
        )
    }

    /// Runs as far as the fuel allows. `done` is zero at first, and is kept while it is paused.
    ///
    /// # Safety
    /// [`Stored::check`] must have passed it, with as much memory.
    #[inline(always)]
    pub unsafe fn run(
        &self,
        machine: &Machine<'_>,
        done: &mut u64,
    ) -> Result<Poll<()>, ModelError> {
        match self.entry.kind {
            EntryKind::Strided => self.run_strided(Some((machine, done))),
            // SAFETY: the caller's promise.
            EntryKind::Convolution => unsafe { self.run_convolution(machine, done) },
            EntryKind::Table | EntryKind::Sum => self.run_bytewise(machine, done),
        }
    }

    #[inline(never)]
    unsafe fn run_convolution(
        &self,
        machine: &Machine<'_>,
        done: &mut u64,
    ) -> Result<Poll<()>, ModelError> {
        let convolution: Convolution = self.program.read(self.entry.record)?;
        // Kernels may read past their operands, so the pointers are those of all the bytes.
        let (file, memory) = (self.program.bytes.as_ptr(), Span::of_cells(self.memory).as_ptr());
        let start = |operand| self.place(operand).map(|it| it.start as usize);
        let operands = Operands {
            weights: file.wrapping_add(start(0)?),
            scales: file.wrapping_add(start(1)?),
            input: memory.wrapping_add(start(2)?),
            output: memory.wrapping_add(start(3)?),
            scratch: memory.wrapping_add(self.entry.scratch.start as usize),
        };
        // SAFETY: the check saw to all that the kernel asks.
        Ok(unsafe { convolution::run::<Native>(&convolution, &operands, machine.fuel, done) })
    }

    #[inline(never)]
    fn run_bytewise(&self, machine: &Machine<'_>, done: &mut u64) -> Result<Poll<()>, ModelError> {
        let (input, output) = (self.cells(self.place(1)?)?, self.cells(self.place(2)?)?);
        Ok(match self.entry.kind {
            EntryKind::Table => {
                let table = self.program.slice(self.place(0)?)?.first_chunk();
                bytewise::look_up(
                    table.ok_or(ModelError::Malformed)?,
                    [input, output],
                    machine,
                    done,
                )
            }
            _ => {
                let tensors = [self.cells(self.place(0)?)?, input, output];
                bytewise::add(self.program.read(self.entry.record)?, tensors, machine, done)
            }
        })
    }

    /// Only checks the layer, unless it is given a machine.
    #[inline(never)]
    fn run_strided(&self, run: Option<(&Machine<'_>, &mut u64)>) -> Result<Poll<()>, ModelError> {
        let mut buffers = Spans::new();
        self.find_buffers(&mut buffers)?;
        let (record, scratch) = (self.record()?, Span::of_cells(self.cells(self.entry.scratch)?));
        let lane_words = scratch.len().checked_sub(record.len()).ok_or(ModelError::Malformed)? / 4;
        // The file may lie at any alignment, so the layer is copied to the start of the scratch.
        // SAFETY: the scratch is aligned, and no buffer reaches it. Nothing else runs in this memory.
        let (words, lanes) = unsafe {
            let start = scratch.as_ptr();
            start.copy_from_nonoverlapping(record.as_ptr(), record.len());
            let lanes = core::slice::from_raw_parts_mut(start.add(record.len()).cast(), lane_words);
            (core::slice::from_raw_parts(start.cast(), record.len() / 8), lanes)
        };
        let layer = Layer::read(words).ok_or(ModelError::Malformed)?;
        if run.is_none() {
            if cfg!(feature = "general") { validate(layer) } else { compact::check(layer) }?;
            require(4 * lane_words >= compact::scratch_bytes(layer.header, 1))?;
        }
        let checked = in_any_order(layer, &buffers).ok_or(ModelError::Malformed)?;
        match run {
            None => Ok(Poll::Ready(())),
            Some((machine, done)) if cfg!(feature = "general") => run_checked(
                &checked,
                &Packed::default(),
                machine,
                Progress { tasks_done: done, cost: &mut 0 },
            ),
            Some((machine, done)) => {
                compact::run(&checked, lanes, machine.fuel, done).map_err(ModelError::Fault)
            }
        }
    }

    /// That of a strided layer.
    pub fn record(&self) -> Result<&'s [u8], ModelError> {
        let header: Header = self.program.read(self.entry.record)?;
        self.program.slice(Place { start: self.entry.record, length: 8 * header.words() as u32 })
    }

    pub fn find_buffers(&self, buffers: &mut Spans<'s>) -> Result<(), ModelError> {
        for operand in 0..self.entry.operands() {
            buffers.push(self.span(operand)?).map_err(|_| ModelError::Malformed)?;
        }
        Ok(())
    }

    pub fn span(&self, operand: usize) -> Result<Span<'s>, ModelError> {
        let place = self.place(operand)?;
        Ok(match operand.checked_sub(self.entry.constants.into()) {
            None => Span::constant(self.program.slice(place)?),
            Some(read) if read < self.entry.reads.into() => {
                Span::of_cells(self.cells(place)?).read_only()
            }
            Some(_) => Span::of_cells(self.cells(place)?),
        })
    }

    #[inline(never)]
    pub fn place(&self, operand: usize) -> Result<Place, ModelError> {
        self.program.place(&self.entry, operand)
    }

    fn cells(&self, place: Place) -> Result<&'s [Cell<u8>], ModelError> {
        self.memory.get(place.range()).ok_or(ModelError::Malformed)
    }
}

/// A host does better where it can show that the order of a layer's outputs does not matter.
#[inline(always)]
pub fn in_any_order<'c>(layer: Layer<'c>, buffers: &'c [Span<'c>]) -> Option<Checked<'c>> {
    let unordered = if cfg!(bare) { None } else { Checked::new(layer, buffers) };
    unordered
        .filter(|it| !it.verdict().needs_rehearsal)
        .or_else(|| Checked::in_bounds(layer, buffers))
}

#[inline(always)]
pub fn run_checked(
    checked: &Checked<'_>,
    packed: &Packed<'_>,
    machine: &Machine<'_>,
    progress: Progress<'_>,
) -> Result<Poll<()>, ModelError> {
    kernels::run(checked, packed, machine, progress).map_err(|halt| match halt {
        Halt::Fault(fault) => ModelError::Fault(fault),
        Halt::Refused => ModelError::Fault(Fault::Unsupported),
    })
}

fn require(holds: bool) -> Result<(), ModelError> {
    if holds { Ok(()) } else { Err(ModelError::Malformed) }
}
