//! Everything that a running program can reach: the arena, the module and borrowed inputs.

#![allow(unsafe_code)]

use core::cell::Cell;

use super::allocator::Allocator;
use super::{Kind, Slot, Slots, Span};
use crate::{Defect, Error, Fault, Fuel, limits};

/// The arena's start is rounded up to this, so that offsets decide alignment.
pub(super) const ALIGNMENT: usize = 64;
const FIRST_LINKED: usize = 2 + limits::BORROWED_INPUTS;
const FIRST_PARAMETERS: usize =
    FIRST_LINKED + if cfg!(feature = "linking") { limits::MODULES - 1 } else { 0 };
const REGIONS: usize =
    FIRST_PARAMETERS + if cfg!(feature = "parameters") { limits::PARAMETER_FILES } else { 0 };

/// The memory and the fuel of a runtime.
// The fields in most use come first, where short instructions reach them.
#[repr(C)]
pub struct Store<'a> {
    fuel: Fuel,
    pub(super) allocator: Allocator<'a>,
    regions: [Span<'a>; REGIONS],
    roots: [Cell<u32>; Root::COUNT],
    /// The words in tensors and in scratch: now, and when the peak was reached.
    shares: Cell<[u32; 2]>,
    peak_shares: Cell<[u32; 2]>,
    report: Cell<Option<Error>>,
}

// SAFETY: the store has sole use of the arena, the module is constant, and `Store::borrow` keeps
// inputs on their thread. The cells and spans that it hands out borrow it, so none outlives a move.
unsafe impl Send for Store<'_> {}

/// Which piece of memory a buffer's bytes lie in. Buffers keep this and an offset, not an address.
#[derive(Clone, Copy, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Region(u8);

impl Region {
    pub const ARENA: Self = Self(0);
    pub const MODULE: Self = Self(1);
    /// A device's own memory, of which the host sees nothing.
    pub const DEVICE: Self = Self(u8::MAX);

    /// The module that is linked on top of `count` others.
    #[cfg(feature = "linking")]
    pub fn linked(count: usize) -> Self {
        Self((FIRST_LINKED + count - 1) as u8)
    }

    #[cfg(feature = "parameters")]
    pub fn parameters(file: usize) -> Self {
        Self((FIRST_PARAMETERS + file) as u8)
    }

    /// One of the regions that a call's inputs are borrowed into.
    pub fn input(index: usize) -> Option<Self> {
        (index < limits::BORROWED_INPUTS).then(|| Self(Self::MODULE.0 + 1 + index as u8))
    }

    pub fn is_input(self) -> bool {
        (Self::MODULE.0 + 1..FIRST_LINKED as u8).contains(&self.0)
    }
}

/// The refs that keep all other objects alive.
#[derive(Clone, Copy)]
pub(crate) enum Root {
    Instance,
    /// The innermost frame of the call in progress, or the results of the last one.
    Call,
    /// The buffers over the call's borrowed inputs.
    Borrowed,
    /// The latest of the chain of allocations in devices' own memory.
    #[cfg(feature = "device-memory")]
    Allocations,
    Device(usize),
}

impl Root {
    const COUNT: usize = 4 + limits::DEVICES;
}

/// How much of the arena is taken, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct MemoryUse {
    /// In use now.
    pub used: usize,
    /// The least arena, aligned to 64 bytes, that suffices for all that was done since the load.
    pub peak: usize,
    /// The part of the peak that held tensors: inputs that were kept, intermediates and results.
    pub peak_tensors: usize,
    /// The part of the peak that held kernels' temporaries. The rest is the runtime's own.
    pub peak_scratch: usize,
    /// The usable size of the arena.
    pub capacity: usize,
}

impl<'a> Store<'a> {
    pub(crate) fn new(arena: &'a mut [u8]) -> Self {
        let skip = arena.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        let aligned = arena.get_mut(skip..).unwrap_or_default();
        let (_, words, _) = bytemuck::pod_align_to_mut::<u8, u32>(aligned);
        let usable = words.len().min(Allocator::MOST_WORDS);
        Self::over(Cell::from_mut(&mut words[..usable]).as_slice_of_cells())
    }

    fn over(words: &'a [Cell<u32>]) -> Self {
        let mut regions = [Span::constant(&[]); REGIONS];
        regions[usize::from(Region::ARENA.0)] = Span::of_cells(words);
        Self {
            allocator: Allocator::new(words),
            regions,
            roots: Default::default(),
            shares: Cell::default(),
            peak_shares: Cell::default(),
            fuel: Fuel::default(),
            report: Cell::new(None),
        }
    }

    /// Forgets every object, cycles included, and every file.
    pub(crate) fn reset(&mut self) {
        self.allocator = Allocator::new(self.allocator.words());
        self.regions[usize::from(Region::MODULE.0)..].fill(Span::constant(&[]));
        self.roots = Default::default();
        (self.shares, self.peak_shares) = Default::default();
    }

    /// # Safety
    /// As for [`Runtime::move_arena`](crate::Runtime::move_arena).
    #[cfg(target_arch = "wasm32")]
    pub(crate) unsafe fn move_arena(&mut self, start: *mut u8, bytes: usize) -> Result<(), Error> {
        let bytes = bytes.min(isize::MAX as usize).min(usize::MAX - start.addr());
        let old = self.allocator.words();
        let touched = self.allocator.peak().min(old.len()) * 4;
        if touched > bytes || !super::wasm::reach(start.addr() + (touched + ALIGNMENT).min(bytes)) {
            return Err(Error::OutOfMemory { wanted: touched as u64, free: 0 });
        }
        // SAFETY: the caller gives these addresses up. Those past the memory's end are not touched
        // until the allocator has grown it.
        let words = unsafe {
            start.copy_from(old.as_ptr().cast(), touched);
            core::slice::from_raw_parts(start.cast::<Cell<u32>>(), bytes / 4)
        };
        self.allocator.words = words;
        self.regions[usize::from(Region::ARENA.0)] = Span::of_cells(words);
        Ok(())
    }

    /// Makes where the next call's objects land independent of the calls before it.
    pub(crate) fn sort_free_blocks(&self) {
        self.allocator.sort_lists();
    }

    /// Makes `file` the contents of `region`.
    pub(crate) fn map(&mut self, region: Region, file: &'a [u8]) {
        self.regions[usize::from(region.0)] = Span::constant(file);
    }

    /// Makes `span` the contents of `region`.
    ///
    /// # Safety
    /// Once the span's lifetime has ended, [`Store::end_borrows`] must come before any other use of
    /// the store. Until then, the store must be used on this thread alone.
    pub(crate) unsafe fn borrow(&mut self, region: Region, span: Span<'_>) {
        // SAFETY: the caller removes the span before it could be used out of its lifetime.
        self.regions[usize::from(region.0)] = unsafe { span.outliving() };
    }

    pub(crate) fn end_borrows(&mut self) {
        self.regions[FIRST_LINKED - limits::BORROWED_INPUTS..FIRST_LINKED]
            .fill(Span::constant(&[]));
    }

    #[inline]
    pub(crate) fn region(&self, region: Region) -> Span<'_> {
        self.regions.get(usize::from(region.0)).copied().unwrap_or(Span::constant(&[]))
    }

    pub(crate) fn root(&self, root: Root) -> Slot<'_> {
        Slots::new(self, &self.roots).at(match root {
            Root::Instance => 0,
            Root::Call => 1,
            Root::Borrowed => 2,
            #[cfg(feature = "device-memory")]
            Root::Allocations => 3,
            Root::Device(index) => 4 + index,
        })
    }

    /// The budget of the call in progress.
    #[inline]
    pub fn fuel(&self) -> &Fuel {
        &self.fuel
    }

    /// Keeps `error` for the embedder, and gives the fault that stands for it on the way there.
    #[cold]
    pub fn report(&self, error: impl Into<Error>) -> Fault {
        self.report.set(Some(error.into()));
        Fault::Reported
    }

    /// Reports that there are more of `what` than `most`, unless `count` is within it.
    #[inline]
    pub fn limit(&self, what: &'static str, count: usize, most: usize) -> Result<(), Fault> {
        if count <= most { Ok(()) } else { Err(self.report_limit(what, most)) }
    }

    /// A function of its own keeps the error out of its callers' stack frames.
    #[cold]
    #[inline(never)]
    pub(crate) fn report_limit(&self, what: &'static str, most: usize) -> Fault {
        self.report(Error::Limit { what, most })
    }

    #[cold]
    #[inline(never)]
    pub(crate) fn report_defect(&self, defect: Defect) -> Fault {
        self.report(defect)
    }

    /// The error that `fault` stands for.
    #[cold]
    #[cfg_attr(target_os = "none", inline(never))]
    #[doc(hidden)]
    pub fn explain(&self, fault: Fault) -> Error {
        match self.report.take() {
            Some(error) if fault == Fault::Reported => error,
            _ => Error::Fault(fault),
        }
    }

    /// Counts `words` more, or fewer, in objects of `kind`.
    #[inline]
    pub(super) fn account(&self, kind: Kind, words: i32) {
        let [tensors, scratch] = self.shares.get();
        match kind {
            Kind::HAL_BUFFER => self.shares.set([tensors.wrapping_add_signed(words), scratch]),
            Kind::BUFFER => self.shares.set([tensors, scratch.wrapping_add_signed(words)]),
            _ => {}
        }
    }

    pub(super) fn note_peak(&self) {
        self.peak_shares.set(self.shares.get());
    }

    pub(crate) fn usage(&self) -> MemoryUse {
        let [peak_tensors, peak_scratch] = self.peak_shares.get().map(|words| words as usize * 4);
        MemoryUse {
            peak_tensors,
            peak_scratch,
            used: self.allocator.used() * 4,
            peak: self.allocator.peak() * 4,
            capacity: self.allocator.words().len() * 4,
        }
    }
}
