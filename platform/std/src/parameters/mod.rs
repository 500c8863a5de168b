//! Files of weights, in the three formats that IREE's tools read.

mod gguf;

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;

use safetensors::SafeTensors;
use yuree_core::parameters::{Parameter, ParameterFile, ParameterIndex};

use crate::{Error, MappedFile, start_of_large_file};

/// An `.irpa`, `.safetensors` or `.gguf` file, and the scope that a module knows it by.
///
/// ```
/// use yuree_core::Runtime;
/// use yuree_std::{HostMemory, Parameters};
///
/// # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures"))?;
/// let weights = Parameters::open("model", "weights.safetensors")?;
///
/// let mut memory = HostMemory::growing()?;
/// let mut runtime = Runtime::without_device(&mut memory);
/// runtime.add_parameters(weights.file()?)?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Parameters {
    scope: String,
    bytes: MappedFile,
    /// An `.irpa` archive has none, since the runtime searches it in place.
    index: Option<Index>,
}

/// Where each parameter lies in its file.
#[derive(Debug, Default)]
struct Index(HashMap<Vec<u8>, Range<usize>>);

impl Parameters {
    /// Reads a file. The contents decide the format, whatever the name is.
    pub fn open(scope: &str, path: impl AsRef<Path>) -> Result<Self, Error> {
        if let Some(Err(error @ Error::NotParameters)) =
            start_of_large_file(&path)?.as_deref().map(Index::of)
        {
            return Err(error);
        }
        Self::new(scope, MappedFile::open(path)?)
    }

    /// Takes a file that is in memory, or that [`MappedFile::map`] has mapped.
    pub fn new(scope: &str, bytes: MappedFile) -> Result<Self, Error> {
        Ok(Self { scope: scope.into(), index: Index::of(&bytes)?, bytes })
    }

    /// What [`Runtime::add_parameters`](yuree_core::Runtime::add_parameters) takes.
    pub fn file(&self) -> Result<ParameterFile<'_>, Error> {
        match &self.index {
            Some(index) => Ok(ParameterFile::new(&self.scope, &self.bytes, index)),
            None => Ok(ParameterFile::irpa(&self.scope, &self.bytes)?),
        }
    }
}

impl Index {
    fn of(file: &[u8]) -> Result<Option<Self>, Error> {
        match file {
            [b'I', b'R', b'P', b'A', ..] => Ok(ParameterFile::irpa("", file).map(|_| None)?),
            [b'G', b'G', b'U', b'F', ..] => gguf::index(file).map(Some).map_err(Error::Gguf),
            [_, _, _, _, 0, 0, 0, 0, b'{', ..] => Self::of_safetensors(file).map(Some),
            _ if file.starts_with(b"version https://git-lfs") => Err(Error::LfsPointer),
            _ => Err(Error::NotParameters),
        }
    }

    fn of_safetensors(file: &[u8]) -> Result<Self, Error> {
        let (header_length, header) = SafeTensors::read_metadata(file)
            .map_err(|error| Error::Safetensors(error.to_string().escape_debug().collect()))?;
        let data = size_of::<u64>() + header_length;
        let entries = header.tensors().into_iter().map(|(name, tensor)| {
            let (start, end) = tensor.data_offsets;
            (name.into_bytes(), data + start..data + end)
        });
        Ok(Self(entries.collect()))
    }
}

impl ParameterIndex for Index {
    fn find(&self, _file: &[u8], name: &[u8]) -> Option<Parameter> {
        self.0.get(name).cloned().map(Parameter::Stored)
    }
}
