//! A file that values are read from, and the place reached in it.

use std::io::{BufReader, Seek, SeekFrom};
use std::path::Path;

use yuree_core::TensorType;

use super::table::{self, Separator};
use crate::reading::Prefix;
use crate::tensor::take_data;
use crate::{Error, HostTensor, npy, npz};

const MOST_TEXT_BYTES: u64 = 1 << 30;
/// How far past a value a file is read, to hold the next array's header or show that there is none.
const READ_AHEAD: usize = 1 << 20;

#[derive(Debug)]
pub(super) struct ValueFile {
    contents: Contents,
    /// In bytes, or in an archive's arrays.
    position: usize,
    furthest: usize,
    /// Whether the user named one array of an archive.
    is_chosen: bool,
}

#[derive(Debug)]
enum Contents {
    /// Raw elements, or `.npy` arrays one after another.
    Bytes(Prefix),
    Archive(Vec<(String, Vec<u8>)>),
    Text(String, Separator),
}

/// The name of an array in a `.npz`.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Member {
    pub name: String,
    /// Whether it was asked for by that name, and not taken because it came next.
    pub is_chosen: bool,
}

impl ValueFile {
    /// Opens `PATH`, or one array as `PATH.npz:NAME`.
    pub(super) fn open(reference: &str) -> Result<Self, Error> {
        let (path, array) = match reference.to_ascii_lowercase().rfind(".npz:") {
            Some(at) if !Path::new(reference).exists() => {
                (Path::new(&reference[..at + 4]), Some(&reference[at + 5..]))
            }
            _ => (Path::new(reference), None),
        };
        let mut file = Prefix::open(path)?;
        file.extend_to(READ_AHEAD)?;
        let contents = if npy::is_npy(&file.bytes) && array.is_none() {
            Contents::Bytes(file)
        } else if path.extension().is_some_and(|it| it.eq_ignore_ascii_case("npz")) {
            Contents::Archive(unpack(&mut file, array)?)
        } else if let Some(separator) = Separator::of_name(path) {
            let bytes = file.whole(MOST_TEXT_BYTES).map_err(Error::of_text_file)?;
            Contents::Text(String::from_utf8(bytes).map_err(|_| Error::NotUtf8)?, separator)
        } else {
            match npz::is_npz(&file.bytes).then(|| unpack(&mut file, None)) {
                // Raw data may start with any four bytes.
                None | Some(Err(Error::Npz(_))) => Contents::Bytes(file),
                Some(arrays) => Contents::Archive(arrays?),
            }
        };
        Ok(Self { contents, position: 0, furthest: 0, is_chosen: array.is_some() })
    }

    pub(super) fn rewind(&mut self) {
        self.position = 0;
    }

    pub(super) fn is_at_end(&self) -> bool {
        self.position == self.length()
    }

    /// The array that was read last, if the file is an archive.
    pub(super) fn last_member(&self) -> Option<Member> {
        let Contents::Archive(arrays) = &self.contents else { return None };
        let name = arrays.get(self.position.checked_sub(1)?)?.0.clone();
        Some(Member { name, is_chosen: self.is_chosen })
    }

    /// Reads the next tensor, whose type must be `stated` unless the file records it.
    pub(super) fn read(&mut self, stated: Option<TensorType>) -> Result<HostTensor, Error> {
        let (tensor, position) = match &mut self.contents {
            Contents::Bytes(file) => read_at(file, self.position, stated)?,
            Contents::Archive(arrays) => {
                let (_, array) = arrays.get(self.position).ok_or(Error::NoArrayLeft)?;
                (read_array(&mut &array[..], stated)?, self.position + 1)
            }
            Contents::Text(..) if self.position > 0 => return Err(Error::NoArrayLeft),
            Contents::Text(text, separator) => {
                (table::parse(text, *separator, stated.ok_or(Error::UntypedText)?)?, 1)
            }
        };
        (self.position, self.furthest) = (position, self.furthest.max(position));
        Ok(tensor)
    }

    /// How many bytes at the end of a raw file were never read.
    pub(super) fn unread_bytes(&self) -> usize {
        match &self.contents {
            Contents::Bytes(file) if !npy::is_npy(&file.bytes) => {
                self.length().saturating_sub(self.furthest)
            }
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
            Contents::Bytes(file) => file.length.map_or(file.bytes.len(), |length| length as usize),
            Contents::Archive(arrays) => arrays.len(),
            Contents::Text(..) => 1,
        }
    }
}

/// Leaves `file` as it was, in case it is no archive after all.
fn unpack(file: &mut Prefix, only: Option<&str>) -> Result<Vec<(String, Vec<u8>)>, Error> {
    if file.length.is_none() {
        file.bytes = file.whole(npz::MAX_BYTES)?;
        return npz::unpack(&file.bytes, only);
    }
    let arrays = npz::unpack_from(BufReader::new(&file.file), only);
    file.file.seek(SeekFrom::Start(file.bytes.len() as u64))?;
    arrays
}

/// The tensor at `position`, and the position after it.
fn read_at(
    file: &mut Prefix,
    position: usize,
    stated: Option<TensorType>,
) -> Result<(HostTensor, usize), Error> {
    loop {
        let mut rest = &file.bytes[position..];
        match read_bytes(&mut rest, stated) {
            Ok(tensor) => {
                let end = file.bytes.len() - rest.len();
                file.extend_to(end.saturating_add(READ_AHEAD))?;
                return Ok((tensor, end));
            }
            Err(Error::ShortFile { wanted, left, .. })
                if file.extend_to(file.bytes.len().saturating_add(wanted - left))? => {}
            Err(error) => return Err(error),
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
