//! Parameter files, mapped and not copied.

use std::path::Path;

use yuree_core::parameters::ParameterFile;

use crate::{Error, MappedFile};

/// An open file of weights.
pub struct Parameters {
    scope: String,
    bytes: MappedFile,
}

impl Parameters {
    /// Opens the file at `path`, for the parameters that a module names under `scope`.
    pub fn open(scope: &str, path: impl AsRef<Path>) -> Result<Self, Error> {
        let parameters = Self { scope: scope.into(), bytes: MappedFile::open(path)? };
        parameters.file()?;
        Ok(parameters)
    }

    /// The file, for [`Runtime::add_parameters`](yuree_core::Runtime::add_parameters).
    pub fn file(&self) -> Result<ParameterFile<'_>, Error> {
        Ok(ParameterFile::irpa(&self.scope, &self.bytes)?)
    }
}
