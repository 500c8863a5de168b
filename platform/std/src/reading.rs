//! Reading no more of a file than is needed or allowed.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

/// Reads a whole file, or fails if it has over `most` bytes. A regular file fails unread.
///
/// ```
/// # let path = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
/// assert!(yuree_std::read_at_most(path, 1 << 20)?.starts_with(b"[package]"));
/// assert!(yuree_std::read_at_most(path, 8).is_err());
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn read_at_most(path: impl AsRef<Path>, most: u64) -> io::Result<Vec<u8>> {
    let file = File::open(path)?;
    read_within(&file, length_of(&file)?, most)
}

/// The first bytes of a regular file that is too large to read before its format is known.
pub fn start_of_large_file(path: impl AsRef<Path>) -> io::Result<Option<Vec<u8>>> {
    const LARGE: u64 = 64 << 20;
    // Opening a named pipe and closing it again would end its writer.
    if !path.as_ref().metadata().is_ok_and(|it| it.is_file() && it.len() > LARGE) {
        return Ok(None);
    }
    let mut start = vec![0; 4096];
    File::open(path)?.read_exact(&mut start)?;
    Ok(Some(start))
}

/// `None` for a pipe or a device, and for a file of `/proc`, which claims to be empty.
pub(crate) fn length_of(file: &File) -> io::Result<Option<u64>> {
    let metadata = file.metadata()?;
    Ok(Some(metadata.len()).filter(|&length| metadata.is_file() && length > 0))
}

pub(crate) fn read_within(
    source: impl Read,
    length: Option<u64>,
    most: u64,
) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if length.is_some_and(|length| length > most)
        || source.take(most + 1).read_to_end(&mut bytes)? as u64 > most
    {
        let limit = match most >> 30 {
            0 => format!("{} MiB", most >> 20),
            gibibytes => format!("{gibibytes} GiB"),
        };
        return Err(io::Error::new(
            ErrorKind::FileTooLarge,
            format!("it is over the limit of {limit}"),
        ));
    }
    Ok(bytes)
}

/// A file, and as much of its start as has been asked for.
#[derive(Debug)]
pub(crate) struct Prefix {
    pub file: File,
    pub length: Option<u64>,
    pub bytes: Vec<u8>,
}

impl Prefix {
    pub fn open(path: impl AsRef<Path>) -> io::Result<Self> {
        let file = File::open(path)?;
        Ok(Self { length: length_of(&file)?, file, bytes: Vec::new() })
    }

    /// Reads on until there are `end` bytes or the file ends, and says whether any were added.
    pub fn extend_to(&mut self, end: usize) -> io::Result<bool> {
        let more = end.saturating_sub(self.bytes.len()) as u64;
        Ok((&self.file).take(more).read_to_end(&mut self.bytes)? > 0)
    }

    /// The whole file, unless it has over `most` bytes.
    pub fn whole(&self, most: u64) -> io::Result<Vec<u8>> {
        read_within(self.bytes.chain(&self.file), self.length, most)
    }
}
