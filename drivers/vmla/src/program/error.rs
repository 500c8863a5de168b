//! Why a program cannot be loaded or run.

use core::fmt;

use yuree_core::{ElementType, ErrorKind, Fault};

use super::format::VERSION;
use crate::layer::Flaw;

/// Why a program cannot be loaded or run. A [`Model`](crate::Model) stays usable after any of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum ModelError {
    /// The bytes do not start as a `.vmla` file does.
    NotAProgram,
    /// A newer Yuree made the file.
    UnsupportedVersion {
        /// That of its format.
        version: u32,
    },
    /// The file is cut short.
    Truncated,
    /// The file's checksum does not match.
    Damaged,
    /// The checksum matches, but the file breaks the rules of the format.
    Malformed,
    /// The program needs a cargo feature of `yuree-vmla` that this build leaves out.
    MissingFeature {
        /// The feature's name.
        feature: &'static str,
    },
    /// The arena is too small.
    OutOfMemory {
        /// What [`Program::arena_bytes`](crate::Program::arena_bytes) gives.
        needed: usize,
    },
    /// There is no input or result with that number.
    NoSuchTensor {
        /// How many there are.
        count: usize,
    },
    /// The tensor has elements of another type.
    ElementMismatch {
        /// The type that it has.
        actual: ElementType,
    },
    /// An input has not been written since the last run, which used it up.
    InputMissing {
        /// The input's number.
        index: usize,
    },
    /// No run has ended since an input was last written.
    NoResults,
    /// A run is paused.
    Paused,
    /// A layer failed.
    Fault(Fault),
}

impl ModelError {
    /// Its family, as for a module's errors.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::NotAProgram | Self::Truncated | Self::Damaged | Self::Malformed => {
                ErrorKind::BadFile
            }
            Self::UnsupportedVersion { .. } | Self::MissingFeature { .. } => ErrorKind::Unsupported,
            Self::OutOfMemory { .. } => ErrorKind::OutOfMemory,
            Self::NoSuchTensor { .. }
            | Self::ElementMismatch { .. }
            | Self::InputMissing { .. } => ErrorKind::InvalidArgument,
            Self::NoResults | Self::Paused => ErrorKind::WrongState,
            Self::Fault(_) => ErrorKind::Failed,
        }
    }
}

impl From<Flaw> for ModelError {
    fn from(flaw: Flaw) -> Self {
        match flaw {
            Flaw::Malformed => Self::Malformed,
            Flaw::Needs(feature) => Self::MissingFeature { feature },
        }
    }
}

impl fmt::Display for ModelError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotAProgram => {
                f.write_str("not a program: make one with `yuree compile MODEL -o FILE.vmla`")
            }
            Self::UnsupportedVersion { version } => write!(
                f,
                "the program has format version {version}, and this Yuree reads version {VERSION}: \
                 update Yuree, or compile the model again"
            ),
            Self::Truncated => f.write_str("the program is cut short: copy the whole file again"),
            Self::Damaged => {
                f.write_str("the program is damaged, as its checksum shows: copy the file again")
            }
            Self::Malformed => {
                f.write_str("the program breaks the rules of its format: compile the model again")
            }
            Self::MissingFeature { feature } => {
                write!(f, "the program needs yuree-vmla's `{feature}` feature: build with it")
            }
            Self::OutOfMemory { needed } => {
                write!(f, "the arena is too small: the program needs {needed} bytes")
            }
            Self::NoSuchTensor { count } => {
                write!(f, "no such input or result: there are {count}, numbered from 0")
            }
            Self::ElementMismatch { actual } => {
                write!(f, "the tensor's elements are {actual}: ask for that type")
            }
            Self::InputMissing { index } => {
                write!(f, "input {index} is not set: write every input before each run")
            }
            Self::NoResults => {
                f.write_str("there are no results: read them after a run, before the next input")
            }
            Self::Paused => f.write_str("a run is paused: finish it, or reset the model"),
            Self::Fault(fault) => fault.fmt(f),
        }
    }
}

impl core::error::Error for ModelError {}
