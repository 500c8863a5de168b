//! A checked program in its arena.

#![allow(unsafe_code)]

use core::cell::Cell;
use core::task::Poll;

use yuree_core::limits::RANK;
use yuree_core::{Element, Fuel, Tensor};

use super::error::ModelError;
use super::file::{Port, Program};
use super::format::{ALIGNMENT, StateRecord};
use super::layers::Stored;
#[cfg(packs)]
use super::packing::Packing;
use crate::kernels::{InstructionSet, Machine};
use crate::layer::Convolution;
use crate::options::Vectors;

/// Vectors that straddle two lines of a host's cache are slower.
const BEST_ALIGNMENT: usize = if cfg!(bare) { ALIGNMENT } else { 64 };

/// Runs a `.vmla` program, with no heap and no bytecode.
///
/// Inputs and results are in the arena, and share its bytes with other tensors. So write the whole
/// of every input before each run, and read the results before writing the next input.
///
/// ```
/// use yuree_vmla::{Model, Program};
///
/// const PROGRAM: &[u8] = include_bytes!("../../../../examples/digits/digits.vmla");
/// let mut arena = [0; Program::arena_bytes_of(PROGRAM)];
/// let mut model = Model::new(PROGRAM, &mut arena)?;
///
/// model.input_mut::<f32>(0)?.fill(0.0);
/// model.run()?;
/// let probabilities: &[f32] = model.output(1)?;
/// assert!((probabilities.iter().sum::<f32>() - 1.0).abs() < 1e-5);
/// # Ok::<(), yuree_vmla::ModelError>(())
/// ```
pub struct Model<'m> {
    program: Program<'m>,
    memory: &'m mut [u8],
    phase: Phase,
    /// A bit for each input that has been written since the last run.
    written: u64,
    /// The layer that is next or paused, and how far it has got.
    layer: u32,
    done: u64,
    vectors: Vectors,
    #[cfg(packs)]
    packing: Packing<'m>,
    #[cfg(packs)]
    observer: Option<&'m mut dyn crate::Observer>,
    #[cfg(feature = "threads")]
    workers: Option<&'m dyn yuree_core::Workers>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    TakingInputs,
    Paused,
    HoldingResults,
}

impl<'m> Model<'m> {
    /// Checks `program`, which is used in place, and clears as much of `arena` as it needs.
    ///
    /// The program is not trusted: whatever its bytes, it can only compute in the arena.
    #[inline(never)]
    pub fn new(program: &'m [u8], arena: &'m mut [u8]) -> Result<Self, ModelError> {
        let program = Program::parse(program)?;
        let (header, needed) = (program.header(), program.arena_bytes());
        let spare = arena.len().checked_sub(needed).ok_or(ModelError::OutOfMemory { needed })?;
        let alignment = if spare >= BEST_ALIGNMENT { BEST_ALIGNMENT } else { ALIGNMENT };
        let start = arena.as_ptr().addr().wrapping_neg() % alignment;
        let memory =
            arena.get_mut(start..start + header.memory_bytes as usize + Convolution::OVERRUN);
        let memory = memory.ok_or(ModelError::OutOfMemory { needed })?;
        memory.fill(0);
        for index in 0..header.layers.count {
            let memory = Cell::from_mut(&mut *memory).as_slice_of_cells();
            Stored { program, entry: program.entry(index)?, memory }.check()?;
        }
        let mut model = Self {
            program,
            memory,
            phase: Phase::TakingInputs,
            written: 0,
            layer: 0,
            done: 0,
            vectors: Vectors::Best,
            #[cfg(packs)]
            packing: Packing::default(),
            #[cfg(packs)]
            observer: None,
            #[cfg(feature = "threads")]
            workers: None,
        };
        model.start_state().ok_or(ModelError::Malformed)?;
        Ok(model)
    }

    /// Lends memory that only buys speed, and [resets](Model::reset) the model. A host then packs
    /// the weights for its vector instructions in the first run, and is many times faster.
    ///
    /// [`Program::packing_bytes`] is enough. With less, some layers run as on a microcontroller.
    ///
    /// ```
    /// # let file = include_bytes!("../../../../examples/digits/digits.vmla");
    /// let program = yuree_vmla::Program::parse(file)?;
    /// let mut arena = vec![0; program.arena_bytes()];
    /// let mut packing = vec![0; program.packing_bytes()];
    /// let model = yuree_vmla::Model::new(file, &mut arena)?.with_packing(&mut packing);
    /// # Ok::<(), yuree_vmla::ModelError>(())
    /// ```
    #[cfg(packs)]
    pub fn with_packing(mut self, memory: &'m mut [u8]) -> Self {
        self.packing = Packing::new(self.program, memory);
        self.reset();
        self
    }

    /// Uses only these vector instructions, and [resets](Model::reset) the model.
    pub fn with_vectors(mut self, vectors: Vectors) -> Self {
        self.vectors = vectors;
        #[cfg(packs)]
        self.packing.clear();
        self.reset();
        self
    }

    /// Splits each large layer's outputs among `workers`. Results do not depend on their number.
    #[cfg(feature = "threads")]
    pub fn with_workers(self, workers: &'m dyn yuree_core::Workers) -> Self {
        Self { workers: Some(workers), ..self }
    }

    /// Reports each layer to `observer`, by its number and its kind.
    #[cfg(packs)]
    pub fn with_observer(self, observer: &'m mut dyn crate::Observer) -> Self {
        Self { observer: Some(observer), ..self }
    }

    /// The program, which has the names, shapes, scales and zero points of the inputs and results.
    pub fn program(&self) -> Program<'m> {
        self.program
    }

    /// The elements of an input, to be written. What they hold before that is of no use.
    pub fn input_mut<T: Element>(&mut self, index: usize) -> Result<&mut [T], ModelError> {
        check_element::<T>(&self.input_port(index)?)?;
        let bytes = self.input_bytes_mut(index)?;
        bytemuck::try_cast_slice_mut(bytes).map_err(|_| ModelError::Malformed)
    }

    /// As [`Model::input_mut`], as little-endian bytes.
    pub fn input_bytes_mut(&mut self, index: usize) -> Result<&mut [u8], ModelError> {
        let place = self.input_port(index)?.place();
        if self.phase == Phase::Paused {
            return Err(ModelError::Paused);
        }
        (self.phase, self.written) = (Phase::TakingInputs, self.written | 1 << index);
        self.memory.get_mut(place).ok_or(ModelError::Malformed)
    }

    /// The elements of a result of the last run.
    pub fn output<T: Element>(&self, index: usize) -> Result<&[T], ModelError> {
        check_element::<T>(&self.output_port(index)?)?;
        bytemuck::try_cast_slice(self.output_bytes(index)?).map_err(|_| ModelError::Malformed)
    }

    /// As [`Model::output`], with its shape and type.
    pub fn output_tensor(&self, index: usize) -> Result<Tensor<'_>, ModelError> {
        let (port, bytes) = (self.output_port(index)?, self.output_bytes(index)?);
        let dims: heapless::Vec<usize, { RANK + 1 }> = port.dims().collect();
        Tensor::from_bytes(&dims, port.element(), bytes).map_err(|_| ModelError::Malformed)
    }

    /// As [`Model::output`], as little-endian bytes.
    pub fn output_bytes(&self, index: usize) -> Result<&[u8], ModelError> {
        let place = self.output_port(index)?.place();
        match self.phase {
            Phase::HoldingResults => self.memory.get(place).ok_or(ModelError::Malformed),
            Phase::Paused => Err(ModelError::Paused),
            Phase::TakingInputs => Err(ModelError::NoResults),
        }
    }

    /// Runs the program to its end, however long that takes, or finishes a paused run.
    pub fn run(&mut self) -> Result<(), ModelError> {
        // No machine lives to spend the largest budget.
        self.run_for(u64::MAX).map(drop)
    }

    /// Starts a run or goes on with one, and pauses once `fuel` is spent. A unit pays for 16
    /// multiply-adds. Each call makes some progress, and overruns by one small task at most.
    ///
    /// If a layer fails, the state may be half updated: [reset](Model::reset) it.
    ///
    /// ```
    /// # const PROGRAM: &[u8] = include_bytes!("../../../../examples/digits/digits.vmla");
    /// # let mut arena = [0; yuree_vmla::Program::arena_bytes_of(PROGRAM)];
    /// # let mut model = yuree_vmla::Model::new(PROGRAM, &mut arena)?;
    /// # model.input_mut::<f32>(0)?.fill(0.0);
    /// let mut pauses = 0;
    /// while model.run_for(10)?.is_pending() {
    ///     pauses += 1;
    /// }
    /// assert!(pauses > 0 && model.output::<i32>(0).is_ok());
    /// # Ok::<(), yuree_vmla::ModelError>(())
    /// ```
    #[inline(never)]
    pub fn run_for(&mut self, fuel: u64) -> Result<Poll<()>, ModelError> {
        if self.phase != Phase::Paused {
            let index = self.written.trailing_ones();
            if index < self.program.header().inputs.count {
                return Err(ModelError::InputMissing { index: index as usize });
            }
            (self.written, self.layer, self.done) = (0, 0, 0);
        }
        self.phase = Phase::TakingInputs;
        let machine = Machine {
            instructions: InstructionSet::of(self.vectors),
            fuel: &Fuel::new(fuel),
            #[cfg(feature = "threads")]
            workers: self.workers,
        };
        let (program, layers) = (self.program, self.program.header().layers.count);
        let memory = Cell::from_mut(&mut *self.memory).as_slice_of_cells();
        while self.layer < layers {
            let stored = Stored { program, entry: program.entry(self.layer)?, memory };
            #[cfg(packs)]
            self.observer.iter_mut().filter(|_| self.done == 0).for_each(|it| it.started());
            // SAFETY: `new` checked each layer, in this memory.
            let progress = unsafe {
                cfg_select! {
                    packs => self.packing.run(&stored, self.layer, &machine, &mut self.done),
                    _ => stored.run(&machine, &mut self.done),
                }
            }?;
            if progress.is_ready() {
                #[cfg(packs)]
                self.observer.iter_mut().for_each(|it| program.report(self.layer, *it));
                (self.layer, self.done) = (self.layer + 1, 0);
            }
            if self.layer < layers && (progress.is_pending() || !machine.fuel.spend(1)) {
                self.phase = Phase::Paused;
                return Ok(Poll::Pending);
            }
        }
        self.phase = Phase::HoldingResults;
        Ok(Poll::Ready(()))
    }

    /// Puts the state back as it was at first, and drops any inputs, results or paused run.
    pub fn reset(&mut self) {
        (self.phase, self.written) = (Phase::TakingInputs, 0);
        self.start_state();
    }

    #[inline(never)]
    fn start_state(&mut self) -> Option<()> {
        let (program, mut rest) = (self.program, &mut *self.memory);
        let state = program.header().state;
        for index in 0..state.count {
            let record: StateRecord = program.item(state, index).ok()?;
            let pattern = program.list_bytes(record.pattern).ok()?;
            let bytes = rest.split_off_mut(..record.length as usize)?;
            bytes.iter_mut().zip(pattern.iter().cycle()).for_each(|(byte, value)| *byte = *value);
        }
        Some(())
    }

    #[inline(never)]
    fn input_port(&self, index: usize) -> Result<Port<'m>, ModelError> {
        self.program.port(self.program.header().inputs, index)
    }

    #[inline(never)]
    fn output_port(&self, index: usize) -> Result<Port<'m>, ModelError> {
        self.program.port(self.program.header().outputs, index)
    }
}

/// Unlike a module, a program knows the sign of its integers.
fn check_element<T: Element>(port: &Port<'_>) -> Result<(), ModelError> {
    let actual = port.element();
    let is_truth = actual == yuree_core::ElementType::I1 && size_of::<T>() == 1;
    if actual == T::TYPE || is_truth { Ok(()) } else { Err(ModelError::ElementMismatch { actual }) }
}
