//! Why a command failed, and the exit status that follows.

use std::fmt::Display;
use std::io;

use crate::console;

#[derive(Debug)]
pub enum Failure {
    /// The flags are wrong.
    Usage(String),
    /// A file, a value or the call is wrong.
    Error(String),
}

impl Failure {
    pub fn into_message(self) -> String {
        let (Self::Usage(message) | Self::Error(message)) = self;
        message
    }

    /// Prints the message, and gives the exit status.
    pub fn report(self) -> u8 {
        let (message, status) = match self {
            Self::Error(message) => (message, 1),
            Self::Usage(message) => (message, 2),
        };
        console::note(format_args!("error: {message}"));
        status
    }
}

/// File errors go through [`Context`] to gain their path, which leaves errors of printing.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Error(format!("cannot print the results: {error}"))
    }
}

impl From<yuree_compile::Error> for Failure {
    fn from(error: yuree_compile::Error) -> Self {
        match error {
            yuree_compile::Error::Options(message) => Self::Usage(message),
            error => Self::Error(error.to_string()),
        }
    }
}

/// Says what was being done when an error came.
pub trait Context<T> {
    fn context(self, subject: impl Display) -> Result<T, Failure>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context(self, subject: impl Display) -> Result<T, Failure> {
        self.map_err(|error| Failure::Error(format!("{subject}: {error}")))
    }
}
