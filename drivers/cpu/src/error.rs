//! Why the driver refused a module or failed a call.

use core::fmt;

use yuree_core::{Fault, Text};

/// Why the driver refused a module or failed a call.
///
/// The runtime gives a summary as [`yuree_core::Error::Device`]. With the `messages` feature,
/// [`Runtime::device_error`](yuree_core::Runtime::device_error) gives this.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages describe the variants and their fields")]
pub enum Error {
    Architecture {
        built_for: &'static str,
    },
    Features {
        missing: Text<62>,
    },
    Elf(&'static str),
    UndefinedSymbol {
        name: Text<62>,
    },
    Memory {
        bytes: usize,
    },
    PageSize {
        bytes: usize,
    },
    Protection,
    NotLinked {
        name: Text<62>,
    },
    #[cfg(feature = "std")]
    System {
        reason: std::string::String,
    },
    Version,
    Sanitiser,
    Constants {
        wanted: u32,
        given: u32,
    },
    MissingImport {
        name: Text<62>,
    },
    Arguments {
        kernel: Text<62>,
    },
    Grid {
        counts: [u32; 3],
    },
    Kernel {
        kernel: Text<62>,
        status: i32,
    },
}

const MISMATCH: &str = "build the module and its kernels in one run of the compiler";

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Architecture { built_for } => write!(
                f,
                "the kernels are built for {built_for}: set --iree-llvmcpu-target-triple for this \
                 machine"
            ),
            Self::Features { missing } => write!(
                f,
                "this processor lacks [{missing}], which the kernels are built for: compile here \
                 with --iree-llvmcpu-target-cpu=host, or anywhere with =generic"
            ),
            Self::Elf(reason) => {
                write!(
                    f,
                    "the kernels' ELF file is unusable, as {reason}: copy or compile it again"
                )
            }
            Self::UndefinedSymbol { name } => write!(
                f,
                "the kernels use `{name}`, which they do not define: link them into the program \
                 with --iree-llvmcpu-link-static"
            ),
            Self::Memory { bytes } => {
                write!(f, "the kernels need {bytes} bytes of executable memory: supply more")
            }
            Self::PageSize { bytes } => write!(
                f,
                "the kernels' code and data would share a page of {bytes} bytes: use smaller \
                 pages, or static libraries"
            ),
            Self::Protection => f.write_str(
                "the system does not let memory become executable: use static libraries, or the \
                 vmla driver",
            ),
            Self::NotLinked { name } => write!(
                f,
                "the library `{name}` is not linked: link the object file that the compiler wrote \
                 with this module, and list its query function"
            ),
            #[cfg(feature = "std")]
            Self::System { reason } => write!(
                f,
                "cannot load the kernels' system library ({reason}): check that the temporary \
                 folder may hold programs, or compile with --iree-llvmcpu-link-embedded=true"
            ),
            Self::Version => f.write_str(
                "the kernels have neither library version 5 nor 6: compile them with IREE 3.0 to \
                 3.14",
            ),
            Self::Sanitiser => f.write_str(
                "the kernels need a sanitiser's runtime: compile without --iree-llvmcpu-sanitize",
            ),
            Self::Constants { wanted, given } => write!(
                f,
                "the kernels take {wanted} executable constants, but got {given}: {MISMATCH}"
            ),
            Self::MissingImport { name } => {
                write!(f, "the kernels import `{name}`: supply it with `Cpu::with_imports`")
            }
            Self::Arguments { kernel } => {
                write!(f, "kernel `{kernel}` got too few bindings or constants: {MISMATCH}")
            }
            Self::Grid { counts: [x, y, z] } => write!(
                f,
                "a dispatch has {x}x{y}x{z} workgroups, but the limits are 65535 along z and \
                 4294967295 in all: use smaller inputs"
            ),
            Self::Kernel { kernel, status } => {
                write!(f, "kernel `{kernel}` failed with status {status}")
            }
        }
    }
}

impl core::error::Error for Error {}

/// The driver's own error, or the runtime's.
pub(crate) enum Failure {
    Driver(Error),
    Runtime(Fault),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Driver(error)
    }
}

impl From<Fault> for Failure {
    fn from(fault: Fault) -> Self {
        Self::Runtime(fault)
    }
}
