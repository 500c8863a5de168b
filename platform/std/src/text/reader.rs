//! Lists of values, some of which come from files.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::path::{Path, PathBuf};

use yuree_core::{ElementType, Shape, TensorType, ValueType};

use super::file::{Member, ValueFile};
use super::names;
use super::tensor::{parse_elements, parse_type, tokens};
use crate::{Error, HostTensor, HostValue};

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
    members: BTreeMap<usize, Member>,
    files: BTreeMap<PathBuf, ValueFile>,
}

#[derive(Clone, Copy, PartialEq)]
enum Seek {
    Start,
    Next,
}

impl<'t> Reader<'t> {
    /// A reader of values of these types. Checking how many were given is left to the caller.
    pub fn new(types: &'t [ValueType]) -> Self {
        Self { types, values: Vec::new(), members: BTreeMap::new(), files: BTreeMap::new() }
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
            while !self.file(path)?.is_at_end() {
                let tensor = self.read_file(Seek::Next, path, None)?;
                self.push(tensor)?;
            }
            return Ok(());
        }
        if let Some(text) = text.strip_prefix('&') {
            let storage = self.read_tensor(text)?;
            self.values.push(HostValue::Storage(storage));
            return Ok(());
        }
        let tensor = self.read_tensor(text).map_err(|error| {
            let name = text.split_once('=').filter(|_| has_type).map_or(text, |(_, rest)| rest);
            if Path::new(name).is_file() { Error::BareFileName(name.into()) } else { error }
        })?;
        self.push(tensor)
    }

    /// The raw files that were not read to their end, with the bytes left in each.
    ///
    /// This often means that a file holds another type than it was said to.
    pub fn unread_bytes(&self) -> impl Iterator<Item = (&Path, usize)> {
        let files = self.files.iter().map(|(path, file)| (path.as_path(), file.unread_bytes()));
        files.filter(|&(_, bytes)| bytes > 0)
    }

    /// Fails if a `.npz` was read by position but not to its end, which leaves open what was meant.
    pub fn check_archives(&self) -> Result<(), Error> {
        let mut files = self.files.iter();
        files.try_for_each(|(path, file)| file.check_all_read().map_err(in_file(path)))
    }

    /// The name of the value at `index`, if it came from a `.npz`.
    pub fn name(&self, index: usize) -> Option<&str> {
        self.members.get(&index).map(|member| &*member.name)
    }

    /// The values read.
    pub fn into_values(self) -> Vec<HostValue> {
        self.values
    }

    /// The values read, with the arrays of a `.npz` in the places that their names ask for.
    ///
    /// `wanted` has the names of each place, the usual one first. Arrays of which none has such a
    /// name stay in their order, and it is an error if only some have.
    pub fn into_values_by_name(self, wanted: &[Vec<&str>]) -> Result<Vec<HostValue>, Error> {
        let Some(places) = names::places(&self.members, self.values.len(), wanted)? else {
            return Ok(self.values);
        };
        let mut placed = Vec::from_iter(places.into_iter().zip(self.values));
        placed.sort_by_key(|&(place, _)| place);
        Ok(placed.into_iter().map(|(_, value)| value).collect())
    }

    fn read_tensor(&mut self, text: &str) -> Result<HostTensor, Error> {
        if let Some((seek, path)) = file_reference(text) {
            return self.read_file(seek, path, None);
        }
        let Some((kind, contents)) = text.split_once('=') else {
            return match self.next_type().map(ValueType::element) {
                Some(Some(element)) => parse_number(element, text),
                // One value too many: let it through, so that the count is what gets reported.
                None if text.parse::<f64>().is_ok() => parse_number(ElementType::F64, text),
                _ => text.parse(),
            };
        };
        let tensor_type = parse_type(kind)?;
        match file_reference(contents.trim()) {
            Some((seek, path)) => self.read_file(seek, path, Some(tensor_type)),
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

    fn read_file(
        &mut self,
        seek: Seek,
        path: &str,
        stated: Option<TensorType>,
    ) -> Result<HostTensor, Error> {
        let index = self.values.len();
        let file = self.file(path)?;
        if seek == Seek::Start {
            file.rewind();
        }
        let tensor = file.read(stated).map_err(in_file(path))?;
        let member = file.last_member().map(|member| (index, member));
        self.members.extend(member);
        Ok(tensor)
    }

    fn file(&mut self, path: &str) -> Result<&mut ValueFile, Error> {
        Ok(match self.files.entry(path.into()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(ValueFile::open(path).map_err(in_file(path))?),
        })
    }
}

fn in_file(path: impl Into<PathBuf>) -> impl FnOnce(Error) -> Error {
    |cause| Error::InFile { path: path.into(), cause: Box::new(cause) }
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
