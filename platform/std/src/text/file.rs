//! A file that values are read from, and the place reached in it.

use std::ffi::OsStr;
use std::path::Path;

use yuree_core::TensorType;

use super::table;
use crate::tensor::take_data;
use crate::{Error, HostTensor, MappedFile, npy, npz};

#[derive(Debug)]
pub(super) struct ValueFile {
    contents: Contents,
    /// In bytes, or in an archive's arrays.
    position: usize,
    furthest: usize,
}

#[derive(Debug)]
enum Contents {
    /// Raw elements, or `.npy` arrays one after another.
    Bytes(MappedFile),
    Archive(Vec<(String, Vec<u8>)>),
    Text(String),
}

impl ValueFile {
    /// Opens `PATH`, or one array as `PATH.npz:NAME`.
    pub(super) fn open(reference: &str) -> Result<Self, Error> {
        let (path, array) = match reference.to_ascii_lowercase().rfind(".npz:") {
            Some(at) if !Path::new(reference).exists() => {
                (&reference[..at + 4], Some(&reference[at + 5..]))
            }
            _ => (reference, None),
        };
        let bytes = MappedFile::open(path)?;
        let extension = Path::new(path).extension().map(OsStr::to_ascii_lowercase);
        let contents = match extension.as_deref().and_then(OsStr::to_str) {
            _ if npy::is_npy(&bytes) && array.is_none() => Contents::Bytes(bytes),
            Some("npz") => Contents::Archive(npz::unpack(&bytes, array)?),
            Some("txt" | "csv" | "tsv") => {
                Contents::Text(str::from_utf8(&bytes).map_err(|_| Error::NotUtf8)?.into())
            }
            _ => match npz::is_npz(&bytes).then(|| npz::unpack(&bytes, None)) {
                // Raw data may start with any four bytes.
                None | Some(Err(Error::Npz(_))) => Contents::Bytes(bytes),
                Some(arrays) => Contents::Archive(arrays?),
            },
        };
        Ok(Self { contents, position: 0, furthest: 0 })
    }

    pub(super) fn rewind(&mut self) {
        self.position = 0;
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.position == self.length()
    }

    /// The name of the array that was read last.
    pub(super) fn last_name(&self) -> Option<&str> {
        let Contents::Archive(arrays) = &self.contents else { return None };
        Some(&arrays.get(self.position.checked_sub(1)?)?.0)
    }

    /// Reads the next tensor, whose type must be `stated` unless the file records it.
    pub(super) fn read(&mut self, stated: Option<TensorType>) -> Result<HostTensor, Error> {
        let (tensor, position) = match &self.contents {
            Contents::Bytes(bytes) => {
                let mut rest = &bytes[self.position..];
                (read_bytes(&mut rest, stated)?, bytes.len() - rest.len())
            }
            Contents::Archive(arrays) => {
                let (_, array) = arrays.get(self.position).ok_or(Error::NoArrayLeft)?;
                (read_array(&mut &array[..], stated)?, self.position + 1)
            }
            Contents::Text(_) if self.is_at_end() => return Err(Error::NoArrayLeft),
            Contents::Text(text) => (table::parse(text, stated.ok_or(Error::UntypedText)?)?, 1),
        };
        (self.position, self.furthest) = (position, self.furthest.max(position));
        Ok(tensor)
    }

    /// How many bytes at the end of a raw file were never read.
    pub(super) fn unread_bytes(&self) -> usize {
        match &self.contents {
            Contents::Bytes(bytes) if !npy::is_npy(bytes) => bytes.len() - self.furthest,
            _ => 0,
        }
    }

    /// Fails for an archive of which only the first arrays were read: they may be the wrong ones.
    pub(super) fn check_all_read(&self) -> Result<(), Error> {
        match &self.contents {
            Contents::Archive(arrays) if self.furthest < arrays.len() => {
                Err(Error::UnreadArrays { held: npz::list(arrays.iter().map(|array| &*array.0)) })
            }
            _ => Ok(()),
        }
    }

    fn length(&self) -> usize {
        match &self.contents {
            Contents::Bytes(bytes) => bytes.len(),
            Contents::Archive(arrays) => arrays.len(),
            Contents::Text(_) => 1,
        }
    }
}

fn read_array(bytes: &mut &[u8], stated: Option<TensorType>) -> Result<HostTensor, Error> {
    match stated {
        Some(tensor_type) => npy::read_as(bytes, tensor_type),
        None => npy::read(bytes),
    }
}

fn read_bytes(bytes: &mut &[u8], stated: Option<TensorType>) -> Result<HostTensor, Error> {
    let Some(tensor_type) = stated.filter(|_| !npy::is_npy(bytes)) else {
        return read_array(bytes, stated);
    };
    let data = take_data(bytes, tensor_type)?;
    let mut tensor = HostTensor::zeros(tensor_type)?;
    tensor.bytes_mut().copy_from_slice(data);
    Ok(tensor)
}
