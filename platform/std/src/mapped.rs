//! Files in pages of memory.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use memmap2::{Mmap, MmapMut};

use crate::reading::{length_of, read_within};

/// The most that is read from a pipe, which may never end.
const MOST_FROM_STREAM: u64 = 4 << 30;

/// The bytes of a file, read-only and aligned to a page.
#[derive(Debug)]
pub struct MappedFile(Mmap);

impl MappedFile {
    /// Reads a file into memory. What happens to the file afterwards makes no difference.
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let file = File::open(path)?;
        match length_of(&file)? {
            Some(length) => Self::filled(file, length),
            None => Self::read(file),
        }
    }

    /// Maps a regular file, which the operating system then pages in as it is used. Anything else,
    /// such as a pipe, is read.
    ///
    /// # Safety
    /// As with a shared library, nothing may write to the file or shorten it while it is mapped.
    /// Renaming another file over it does no harm.
    #[allow(unsafe_code)]
    pub unsafe fn map(path: impl AsRef<Path>) -> io::Result<Self> {
        let file = File::open(path)?;
        if length_of(&file)?.is_none() {
            return Self::read(file);
        }
        // SAFETY: the mapping is read-only, and the caller keeps the file as it is.
        unsafe { Mmap::map(&file) }.map(Self)
    }

    /// Copies all that `source` holds into memory, up to 4 GiB.
    pub fn read(source: impl Read) -> io::Result<Self> {
        let bytes = read_within(source, None, MOST_FROM_STREAM)?;
        Self::filled(&bytes[..], bytes.len() as u64)
    }

    fn filled(mut source: impl Read, length: u64) -> io::Result<Self> {
        let length = length.try_into().map_err(|_| io::ErrorKind::FileTooLarge)?;
        let mut pages = MmapMut::map_anon(length)?;
        // Large pages are quicker to fill and to stream weights from. The system may decline.
        #[cfg(target_os = "linux")]
        pages.advise(memmap2::Advice::HugePage).ok();
        source.read_exact(&mut pages)?;
        pages.make_read_only().map(Self)
    }
}

impl Deref for MappedFile {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}
