//! Lists of values, some of which come from files.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use yuree_core::{ElementType, Shape, TensorType, ValueType};

use super::tensor::{parse_elements, parse_type, tokens};
use crate::tensor::take_data;
use crate::value::scalar_element;
use crate::{Error, HostTensor, HostValue, MappedFile, npy};

/// Reads a function's arguments or expected results, keeping its place in each file.
///
/// ```
/// use yuree_core::ValueType;
/// use yuree_std::{HostValue, text::Reader};
///
/// let mut reader = Reader::new(&[ValueType::Ref, ValueType::I64]);
/// reader.read("3xf32=0.5")?;
/// reader.read("7")?;
/// let values = reader.into_values();
/// assert!(matches!(values[..], [HostValue::Tensor(_), HostValue::I64(7)]));
/// # Ok::<(), yuree_std::Error>(())
/// ```
#[derive(Debug)]
pub struct Reader<'t> {
    types: &'t [ValueType],
    values: Vec<HostValue>,
    files: BTreeMap<PathBuf, OpenFile>,
}

#[derive(Debug)]
struct OpenFile {
    bytes: MappedFile,
    position: usize,
    furthest: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Seek {
    Start,
    Next,
}

impl<'t> Reader<'t> {
    /// A reader of values of these types. Checking how many were given is left to the caller.
    pub fn new(types: &'t [ValueType]) -> Self {
        Self { types, values: Vec::new(), files: BTreeMap::new() }
    }

    /// Reads the next value, or any number of them for `*FILE`.
    pub fn read(&mut self, text: &str) -> Result<(), Error> {
        let text = text.trim();
        if matches!(text, "(null)" | "(ignored)") {
            self.values.push(HostValue::Null);
            return Ok(());
        }
        // `*16=ABCD` is no file, but a tensor of one opaque element.
        let has_type = text.split_once('=').is_some_and(|(kind, _)| parse_type(kind).is_ok());
        if let Some(path) = text.strip_prefix('*').filter(|_| !has_type) {
            let read_next =
                |bytes: &mut &[u8]| (!bytes.is_empty()).then(|| npy::read(bytes)).transpose();
            while let Some(tensor) = self.in_file(Seek::Next, path, read_next)? {
                self.push(tensor)?;
            }
            return Ok(());
        }
        if let Some(text) = text.strip_prefix('&') {
            let storage = self.read_tensor(text)?;
            self.values.push(HostValue::Storage(storage));
            return Ok(());
        }
        let tensor = self.read_tensor(text)?;
        self.push(tensor)
    }

    /// The raw files that were not read to their end, with the bytes left in each.
    ///
    /// This often means that a file holds another type than it was said to.
    pub fn unread_bytes(&self) -> impl Iterator<Item = (&Path, usize)> {
        self.files
            .iter()
            .filter(|(_, file)| !npy::is_npy(&file.bytes) && file.furthest < file.bytes.len())
            .map(|(path, file)| (path.as_path(), file.bytes.len() - file.furthest))
    }

    /// The values read.
    pub fn into_values(self) -> Vec<HostValue> {
        self.values
    }

    fn read_tensor(&mut self, text: &str) -> Result<HostTensor, Error> {
        if let Some((seek, path)) = file_reference(text) {
            return self.in_file(seek, path, npy::read);
        }
        let Some((kind, contents)) = text.split_once('=') else {
            return match self.next_type().map(scalar_element) {
                Some(Some(element)) => parse_number(element, text),
                // One value too many: let it through, so that the count is what gets reported.
                None if text.parse::<f64>().is_ok() => parse_number(ElementType::F64, text),
                _ => text.parse(),
            };
        };
        let tensor_type = parse_type(kind)?;
        match file_reference(contents.trim()) {
            Some((seek, path)) => self.in_file(seek, path, |bytes| read_typed(bytes, tensor_type)),
            None => parse_elements(tensor_type, contents),
        }
    }

    fn next_type(&self) -> Option<ValueType> {
        self.types.get(self.values.len()).copied()
    }

    fn push(&mut self, tensor: HostTensor) -> Result<(), Error> {
        let value = HostValue::from_tensor(tensor, self.next_type().unwrap_or(ValueType::Ref))?;
        self.values.push(value);
        Ok(())
    }

    fn in_file<T>(
        &mut self,
        seek: Seek,
        path: &str,
        read: impl FnOnce(&mut &[u8]) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let locate = |cause| Error::InFile { path: path.into(), cause: Box::new(cause) };
        let file = match self.files.entry(path.into()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let bytes = MappedFile::open(path).map_err(|error| locate(error.into()))?;
                entry.insert(OpenFile { bytes, position: 0, furthest: 0 })
            }
        };
        let mut rest = &file.bytes[if seek == Seek::Start { 0 } else { file.position }..];
        let value = read(&mut rest).map_err(locate)?;
        file.position = file.bytes.len() - rest.len();
        file.furthest = file.furthest.max(file.position);
        Ok(value)
    }
}

/// Splits `@PATH` or `+PATH`. A plus before a number is its sign.
fn file_reference(text: &str) -> Option<(Seek, &str)> {
    if let Some(path) = text.strip_prefix('@') {
        return Some((Seek::Start, path));
    }
    let path = text.strip_prefix('+')?;
    let is_number = tokens(path).all(|token| token.parse::<f64>().is_ok());
    (!is_number).then_some((Seek::Next, path))
}

fn parse_number(element: ElementType, text: &str) -> Result<HostTensor, Error> {
    if tokens(text).count() != 1 {
        return Err(Error::NotAScalar { wanted: element, given: format!("`{text}`") });
    }
    parse_elements(TensorType { shape: Shape::default(), element }, text)
}

/// Reads a tensor of a stated type from raw bytes, or from the array if they are a `.npy` file.
fn read_typed(bytes: &mut &[u8], tensor_type: TensorType) -> Result<HostTensor, Error> {
    if npy::is_npy(bytes) {
        return npy::read_as(bytes, tensor_type);
    }
    let data = take_data(bytes, tensor_type)?;
    let mut tensor = HostTensor::zeros(tensor_type)?;
    tensor.bytes_mut().copy_from_slice(data);
    Ok(tensor)
}
