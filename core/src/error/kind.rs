//! Errors grouped by what the caller can do about them.

use super::Error;

/// The family of an [`Error`]. C's statuses and Python's exceptions follow these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub enum ErrorKind {
    /// A name, an index or an input is wrong.
    InvalidArgument,
    /// Nothing is loaded.
    WrongState,
    /// The bytes are no model or no weights, or are damaged.
    BadFile,
    /// The model needs a version, a feature, an import, weights or a device that are not there.
    Unsupported,
    /// The arena is too small.
    OutOfMemory,
    /// The call did not finish within its fuel.
    OutOfFuel,
    /// The model, or the device that ran it, failed.
    Failed,
}

impl Error {
    /// Its family.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::NotAModule
            | Self::Malformed(_)
            | Self::NarrowIntegers
            | Self::BadArchive { .. }
            | Self::ShortParameter { .. } => ErrorKind::BadFile,
            Self::UnsupportedVersion { .. }
            | Self::MissingFeature { .. }
            | Self::MissingImport { .. }
            | Self::MissingScope { .. }
            | Self::MissingParameter { .. }
            | Self::NoDevice { .. }
            | Self::Limit { .. } => ErrorKind::Unsupported,
            Self::NotLoaded => ErrorKind::WrongState,
            Self::UnknownDriver { .. }
            | Self::UnknownDevice { .. }
            | Self::UnknownFunction { .. }
            | Self::InputCount { .. }
            | Self::InputType { .. }
            | Self::TensorMismatch { .. }
            | Self::SizeMismatch { .. }
            | Self::RankTooLow { .. }
            | Self::DataLength { .. }
            | Self::ElementMismatch { .. }
            | Self::NoSuchOutput { .. } => ErrorKind::InvalidArgument,
            Self::OutOfMemory { .. } => ErrorKind::OutOfMemory,
            Self::OutOfFuel => ErrorKind::OutOfFuel,
            _ => ErrorKind::Failed,
        }
    }
}
