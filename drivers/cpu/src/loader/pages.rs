//! Executable memory from the operating system.

use core::ptr::NonNull;
use std::vec::Vec;

use memmap2::MmapMut;
use region::Protection;

use super::ExecutableMemory;
use crate::Access;

/// Anonymous mappings, in which no page is ever writable and executable at once.
#[derive(Debug, Default)]
pub struct MappedPages(Vec<MmapMut>);

// SAFETY: each mapping is given out once, and is kept until `release`.
unsafe impl ExecutableMemory for MappedPages {
    fn page_size(&self) -> usize {
        region::page::size()
    }

    fn reserve(&mut self, length: usize, alignment: usize) -> Option<NonNull<u8>> {
        let mut mapping =
            MmapMut::map_anon(length).ok().filter(|_| alignment <= self.page_size())?;
        let start = NonNull::new(mapping.as_mut_ptr());
        self.0.push(mapping);
        start
    }

    unsafe fn protect(&mut self, pages: NonNull<[u8]>, access: Access) -> bool {
        let (start, length) = (pages.cast::<u8>().as_ptr(), pages.len());
        let protection = match access {
            Access::Read => Protection::READ,
            Access::Write => Protection::READ_WRITE,
            Access::Execute => Protection::READ_EXECUTE,
        };
        // SAFETY: the pages are part of one of our mappings, and no reference to them exists.
        unsafe {
            region::protect(start, length, protection).is_ok()
                && (access != Access::Execute || clear_cache::clear_cache(start, start.add(length)))
        }
    }

    fn release(&mut self) {
        self.0.clear();
    }
}
