//! Kernels that the module holds as an ELF file, which needs no operating system's loader.

use core::ops::Range;
use core::ptr::NonNull;

use super::{Loader, format_for_host};
use crate::{Access, ElfImage, Error, Query};

/// On aarch64, code finds its data by the number of a 4 KiB page.
const LEAST_ALIGNMENT: usize = if cfg!(target_arch = "aarch64") { 4096 } else { 64 };
pub(super) const FORMAT: &str = format_for_host!("embedded-elf-");

/// Memory that code can be loaded into, which the platform supplies.
///
/// The loader writes an image, then protects each segment, and only then runs it. So no byte needs
/// to be writable and executable at once, if the platform has the means to forbid that.
///
/// # Safety
/// Memory from `reserve` must be valid, and used by nothing else, until `release`.
pub unsafe trait ExecutableMemory: Send {
    /// The unit of protection in bytes, a power of two.
    fn page_size(&self) -> usize;

    /// Gives `length` writable bytes that start at a multiple of `alignment`, or `None` if there is
    /// no room. The length is a whole number of pages. The contents do not matter.
    fn reserve(&mut self, length: usize, alignment: usize) -> Option<NonNull<u8>>;

    /// Allows only reading and `access` in `pages`, and says whether it could.
    ///
    /// For [`Access::Execute`] it must also write the data cache back and invalidate the
    /// instruction cache, where the processor has them. The loader adds the barriers that a
    /// processor with no caches needs.
    ///
    /// # Safety
    /// `pages` must be whole pages from `reserve`, to which no reference exists.
    unsafe fn protect(&mut self, pages: NonNull<[u8]>, access: Access) -> bool;

    /// Takes back all the memory that was reserved.
    fn release(&mut self);
}

/// Loads the compiler's default format for this architecture into the platform's memory.
///
/// An image is larger than its file, because segments keep their distances: some 132 KiB on Arm
/// and 16 KiB on RISC-V, plus the code. On small parts, prefer [`StaticLibraries`](super::StaticLibraries).
#[derive(Debug, Default)]
pub struct EmbeddedElf<M>(M);

impl<M: ExecutableMemory> EmbeddedElf<M> {
    /// A loader that puts kernels in `memory`.
    pub const fn new(memory: M) -> Self {
        Self(memory)
    }
}

impl<M: ExecutableMemory> Loader for EmbeddedElf<M> {
    fn formats(&self) -> &'static [&'static str] {
        // Embedded code keeps to the System V calling convention on every operating system.
        if cfg!(windows) { &[] } else { &[FORMAT] }
    }

    unsafe fn load(&mut self, _format: &str, code: &[u8]) -> Result<Query, Error> {
        let elf = ElfImage::parse(code)?;
        if !elf.is_for_host() {
            return Err(Error::Architecture { built_for: elf.architecture() });
        }
        let page = self.0.page_size();
        let segments = elf.segments().map(|(place, access)| (whole_pages(place, page), access));
        let mut neighbours = segments.clone().zip(segments.clone().skip(1));
        if neighbours.any(|((low, first), (high, second))| low.end > high.start && first != second)
        {
            return Err(Error::PageSize { bytes: page });
        }

        let bytes = elf.length().next_multiple_of(page);
        let start = self.0.reserve(bytes, page.max(LEAST_ALIGNMENT));
        let start = start.ok_or(Error::Memory { bytes })?;
        // SAFETY: the platform has given these bytes to us alone.
        let image = unsafe { NonNull::slice_from_raw_parts(start, bytes).as_mut() };
        elf.write(image, start.expose_provenance().get() as u64)?;
        for (place, access) in segments {
            // SAFETY: these are whole pages of the image, whose slice is no longer used.
            let is_protected = unsafe {
                let pages = NonNull::slice_from_raw_parts(start.add(place.start), place.len());
                self.0.protect(pages, access)
            };
            if !is_protected {
                return Err(Error::Protection);
            }
        }
        discard_fetched_instructions();
        // SAFETY: the address is in the image's code, and the caller trusts what is there.
        Ok(unsafe { core::mem::transmute::<NonNull<u8>, Query>(start.add(elf.query())) })
    }

    fn unload(&mut self) {
        self.0.release();
    }
}

fn whole_pages(place: Range<usize>, page: usize) -> Range<usize> {
    place.start & !(page - 1)..place.end.next_multiple_of(page)
}

/// Makes this processor finish its writes, and fetch what follows afresh.
fn discard_fetched_instructions() {
    cfg_select! {
        any(target_arch = "aarch64", all(target_arch = "arm", target_os = "none")) => {
            // SAFETY: barriers change no state.
            unsafe { core::arch::asm!("dsb sy", "isb sy", options(nostack, preserves_flags)) }
        }
        any(target_arch = "riscv32", target_arch = "riscv64") => {
            // SAFETY: barriers change no state.
            unsafe { core::arch::asm!("fence.i", options(nostack, preserves_flags)) }
        }
        _ => {}
    }
}
