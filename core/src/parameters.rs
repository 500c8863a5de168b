//! Weights that are kept in files of their own, and used in place.
//!
//! ```
//! use yuree_core::Error;
//! use yuree_core::parameters::ParameterFile;
//!
//! let refusal = ParameterFile::irpa("model", b"not an archive");
//! assert!(matches!(refusal, Err(Error::BadArchive { .. })));
//! ```

use core::ops::Range;

use crate::Error;
use crate::format::irpa;

/// A file of parameters, for [`Runtime::add_parameters`](crate::Runtime::add_parameters).
#[derive(Clone, Copy)]
pub struct ParameterFile<'a> {
    pub(crate) scope: &'a str,
    pub(crate) bytes: &'a [u8],
    index: &'a dyn ParameterIndex,
    /// How many records a search may read, which the program pays for.
    pub(crate) records: usize,
}

impl<'a> ParameterFile<'a> {
    /// An `.irpa` archive, for the parameters that a module names under `scope`.
    pub fn irpa(scope: &'a str, bytes: &'a [u8]) -> Result<Self, Error> {
        let records = irpa::check(bytes).map_err(|reason| Error::BadArchive { reason })?;
        Ok(Self { records, ..Self::new(scope, bytes, &irpa::Irpa) })
    }

    /// A file in any other format, whose contents `index` knows.
    pub fn new(scope: &'a str, bytes: &'a [u8], index: &'a dyn ParameterIndex) -> Self {
        Self { scope, bytes, index, records: 1 }
    }

    /// The parameter called `name`.
    pub fn find(&self, name: &[u8]) -> Option<Parameter> {
        self.index.find(self.bytes, name)
    }
}

/// Finds parameters in a file.
pub trait ParameterIndex: Sync {
    /// The parameter of `file` that is called `name`.
    fn find(&self, file: &[u8], name: &[u8]) -> Option<Parameter>;
}

/// The bytes of one parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Parameter {
    /// This range of the file, at any alignment.
    Stored(Range<usize>),
    /// A pattern that repeats.
    Splat {
        /// The parameter's length in bytes.
        length: u64,
        /// Its first bytes.
        pattern: [u8; 16],
    },
}
