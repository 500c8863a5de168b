//! Files used in place.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Deref;
use std::path::Path;

use memmap2::Mmap;

/// The bytes of a file, which the operating system pages in as they are used.
#[derive(Debug)]
pub struct MappedFile(Contents);

#[derive(Debug)]
enum Contents {
    Mapped(Mmap),
    Copied(Vec<u8>),
}

impl MappedFile {
    /// Maps a regular file. Anything else, such as a pipe, is read to its end.
    ///
    /// As with a shared library, the file must not be rewritten in place while it is mapped.
    /// Renaming another file over it does no harm. [`Self::read`] has no such condition.
    #[allow(unsafe_code)]
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let file = File::open(path)?;
        if !file.metadata()?.is_file() {
            return Self::read(file);
        }
        // SAFETY: the mapping is read-only, so its bytes change only if the file is rewritten in
        // place. No portable call can prevent that, so it is a documented condition of use.
        let mapping = unsafe { Mmap::map(&file) }?;
        Ok(Self(Contents::Mapped(mapping)))
    }

    /// Copies all that `source` holds into memory.
    pub fn read(mut source: impl Read) -> io::Result<Self> {
        let mut bytes = Vec::new();
        source.read_to_end(&mut bytes)?;
        Ok(Self(Contents::Copied(bytes)))
    }
}

impl Deref for MappedFile {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.0 {
            Contents::Mapped(mapping) => mapping,
            Contents::Copied(bytes) => bytes,
        }
    }
}
