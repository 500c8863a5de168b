//! Allocations, and copies between them and the host.

use yuree_core::Fault;
use yuree_core::hal::{DeviceMemory, DeviceRange};
use yuree_core::memory::{Span, Store};

use crate::device::Stop;
use crate::pool::Pool;
use crate::{Backend, Error, Gpu, LARGEST_TRANSFER, Place};

/// Set in the tokens of imported ranges.
const IMPORTED: u64 = 1 << 63;

impl<B: Backend> Gpu<B> {
    /// The token for a [`DeviceTensor`](yuree_core::DeviceTensor) in the application's own memory.
    ///
    /// # Safety
    /// `place` must be a range that the backend can use in every way that it uses its own blocks,
    /// for as long as any call or any global of a module has the tensor.
    #[allow(unsafe_code)]
    pub unsafe fn import(&mut self, place: Place) -> u64 {
        self.imports.push(place);
        IMPORTED | (self.imports.len() - 1) as u64
    }

    pub(crate) fn resolve(
        pool: &Pool,
        imports: &[Place],
        range: DeviceRange,
    ) -> Result<Place, Fault> {
        let whole = match range.allocation.checked_sub(IMPORTED) {
            Some(index) => {
                usize::try_from(index).ok().and_then(|index| imports.get(index)).copied()
            }
            None => pool.get(range.allocation),
        };
        let end = range.offset.saturating_add(range.length);
        let whole = whole.filter(|whole| end <= whole.length).ok_or(Fault::OutOfBounds)?;
        Ok(whole.part(range.offset, range.length))
    }

    pub(crate) fn place(&self, range: DeviceRange) -> Result<Place, Fault> {
        Self::resolve(&self.pool, &self.imports, range)
    }

    /// The token and the place of a new allocation.
    pub(crate) fn take(&mut self, length: u64) -> Result<(u64, Place), B::Error> {
        if let Some(taken) = self.pool.take(length) {
            return Ok(taken);
        }
        // Blocks that are unused are too small, and growing buffers would pile them up.
        if self.pool.has_unused() {
            self.backend.wait()?;
            self.replays.clear();
            self.pool.remove_unused().for_each(|block| self.backend.free(block));
        }
        for size in self.pool.block_lengths(length) {
            if let Some(block) = self.backend.allocate(size)? {
                self.pool.add(block, size);
                break;
            }
        }
        let full = Error::OutOfMemory { wanted: length, held: self.pool.held() };
        Ok(self.pool.take(length).ok_or(full)?)
    }

    pub(crate) fn upload(&mut self, source: Span<'_>, target: Place) -> Result<(), Stop<B::Error>> {
        for (done, piece) in target.pieces(LARGEST_TRANSFER) {
            self.backend.write(piece, source.slice(done, piece.length)?).map_err(Stop::Device)?;
        }
        Ok(())
    }

    pub(crate) fn download(
        &mut self,
        source: Place,
        target: Span<'_>,
    ) -> Result<(), Stop<B::Error>> {
        if !target.is_writable() {
            return Err(Fault::ReadOnly.into());
        }
        for (done, piece) in source.pieces(LARGEST_TRANSFER) {
            self.backend.read(piece, target.slice(done, piece.length)?).map_err(Stop::Device)?;
        }
        Ok(())
    }
}

impl<B: Backend> DeviceMemory for Gpu<B> {
    fn allocate(&mut self, store: &Store<'_>, length: u64) -> Result<u64, Fault> {
        let taken = self.take(length).map_err(Stop::Device);
        self.report(store, taken).map(|(token, _)| token)
    }

    fn release(&mut self, allocation: u64) {
        self.pool.give_back(allocation);
    }

    fn read(
        &mut self,
        store: &Store<'_>,
        source: DeviceRange,
        target: Span<'_>,
    ) -> Result<(), Fault> {
        let outcome = self.download(self.place(source)?, target);
        self.report(store, outcome)
    }

    fn write(
        &mut self,
        store: &Store<'_>,
        source: Span<'_>,
        target: DeviceRange,
    ) -> Result<(), Fault> {
        let outcome = self.upload(source, self.place(target)?);
        self.report(store, outcome)
    }
}
