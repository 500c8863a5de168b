//! Why there is no module, or no check of it.

use std::fmt::Display;

/// Each message names the cause and the way out.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The drivers, targets, shapes or flags cannot be.
    #[error("{0}")]
    Options(String),
    /// A tool is missing.
    #[error("{0}")]
    Tools(String),
    /// The model is damaged, or cannot be compiled to a module that gives its answers.
    #[error("{0}")]
    Refused(String),
    /// The model's own runtime is missing, or has no answer to compare with.
    #[error("{0}")]
    NoReference(String),
    /// A file cannot be read or written.
    #[error("{0}")]
    File(String),
}

/// Says which file an error is about.
pub(crate) trait Context<T> {
    fn context(self, subject: impl Display) -> Result<T, Error>;
}

impl<T, E: Display> Context<T> for Result<T, E> {
    fn context(self, subject: impl Display) -> Result<T, Error> {
        self.map_err(|error| Error::File(format!("{subject}: {error}")))
    }
}

/// Text from a model, made unable to steer a terminal.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, "?")
}
