//! Status codes, and the words that go with them.

use core::ffi::{CStr, c_char};
use core::fmt::{self, Write};

use yuree_core::{Error, ErrorKind};

/// How a function ended. After a failure `yuree_message` has the details, and the runtime stays usable.
pub type Status = u32;

/// Success.
pub const YUREE_OK: Status = 0;
/// The fuel ran out, and `yuree_run` goes on from there. This is no failure.
pub const YUREE_PAUSED: Status = 1;
/// A pointer, a name, an index or an input is wrong.
pub const YUREE_INVALID_ARGUMENT: Status = 2;
/// No module is loaded, or a call is paused, or none is.
pub const YUREE_WRONG_STATE: Status = 3;
/// The bytes are no module or program, or a damaged one.
pub const YUREE_BAD_MODULE: Status = 4;
/// The module needs a version, a feature, an import or a device that this runtime lacks.
pub const YUREE_UNSUPPORTED: Status = 5;
/// The arena is too small.
pub const YUREE_OUT_OF_MEMORY: Status = 6;
/// The call did not finish within its fuel.
pub const YUREE_OUT_OF_FUEL: Status = 7;
/// The program, or the device that ran it, failed.
pub const YUREE_FAILED: Status = 8;

/// A few fixed words for `status`.
// SAFETY: the prefix keeps this name, like all the library's others, to itself.
#[unsafe(no_mangle)]
pub extern "C" fn yuree_status_text(status: Status) -> *const c_char {
    text(status).as_ptr()
}

fn text(status: Status) -> &'static CStr {
    match status {
        YUREE_OK => c"success",
        YUREE_PAUSED => c"paused",
        YUREE_INVALID_ARGUMENT => c"invalid argument",
        YUREE_WRONG_STATE => c"wrong state",
        YUREE_BAD_MODULE => c"bad module",
        YUREE_UNSUPPORTED => c"unsupported",
        YUREE_OUT_OF_MEMORY => c"the arena is too small",
        YUREE_OUT_OF_FUEL => c"out of fuel",
        YUREE_FAILED => c"failed",
        _ => c"unknown status",
    }
}

pub(crate) enum Failure {
    Runtime(Error),
    #[cfg(feature = "vmla")]
    Program(yuree_vmla::ModelError),
    /// A mistake that Rust's types would have ruled out.
    Misuse(Status, &'static str),
    /// A driver's or the operating system's own words.
    #[cfg(feature = "std")]
    Described(Status, std::string::String),
}

impl Failure {
    pub const PAUSED: Self = Self::state("a call is paused: run it to its end, or cancel it");
    pub const NO_CALL: Self = Self::state("no call is in progress: start one first");
    pub const NO_RESULTS: Self =
        Self::state("there are no results: read them right after a call is done");
    pub const INPUT_IN_ARENA: Self =
        Self::argument("an input lies in the arena: pass a result as YUREE_OUTPUT, or copy it out");
    pub const NO_FUNCTION: Self = Self::argument("the model has no function at `index`");

    #[cfg(feature = "std")]
    pub fn described(status: Status, reason: impl std::string::ToString) -> Self {
        Self::Described(status, reason.to_string())
    }

    pub const fn argument(reason: &'static str) -> Self {
        Self::Misuse(YUREE_INVALID_ARGUMENT, reason)
    }

    pub const fn state(reason: &'static str) -> Self {
        Self::Misuse(YUREE_WRONG_STATE, reason)
    }

    pub fn status(&self) -> Status {
        let kind = match self {
            Self::Runtime(error) => error.kind(),
            #[cfg(feature = "vmla")]
            Self::Program(error) => error.kind(),
            Self::Misuse(status, _) => return *status,
            #[cfg(feature = "std")]
            Self::Described(status, _) => return *status,
        };
        match kind {
            ErrorKind::InvalidArgument => YUREE_INVALID_ARGUMENT,
            ErrorKind::WrongState => YUREE_WRONG_STATE,
            ErrorKind::BadFile => YUREE_BAD_MODULE,
            ErrorKind::Unsupported => YUREE_UNSUPPORTED,
            ErrorKind::OutOfMemory => YUREE_OUT_OF_MEMORY,
            ErrorKind::OutOfFuel => YUREE_OUT_OF_FUEL,
            ErrorKind::Failed => YUREE_FAILED,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Runtime(error)
    }
}

#[cfg(feature = "vmla")]
impl From<yuree_vmla::ModelError> for Failure {
    fn from(error: yuree_vmla::ModelError) -> Self {
        Self::Program(error)
    }
}

/// The last failure's words, as a C string.
#[derive(Default)]
pub(crate) struct Message(heapless::Vec<u8, 320, u16>);

impl Message {
    pub fn set(&mut self, failure: &Failure) {
        self.0.clear();
        // What does not fit is cut off.
        let _ = match failure {
            Failure::Runtime(error) if cfg!(feature = "messages") => write!(self, "{error}"),
            #[cfg(feature = "vmla")]
            Failure::Program(error) if cfg!(feature = "messages") => write!(self, "{error}"),
            Failure::Misuse(_, reason) => self.write_str(reason),
            #[cfg(feature = "std")]
            Failure::Described(_, reason) => self.write_str(reason),
            _ => self.write_str(text(failure.status()).to_str().unwrap_or_default()),
        };
        self.0.truncate(self.0.capacity() - 1);
        self.0.extend([0]);
    }

    pub fn as_ptr(&self) -> *const c_char {
        if self.0.is_empty() { c"".as_ptr() } else { self.0.as_ptr().cast() }
    }
}

impl Write for Message {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.bytes().try_for_each(|byte| self.0.push(byte)).map_err(|_| fmt::Error)
    }
}
