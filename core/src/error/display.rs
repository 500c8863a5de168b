//! The words for each error. Firmware that never formats an error does not link them.

use core::fmt::{Display, Formatter, Result};

use super::{Defect, Error, Fault};
use crate::Shape;

const RECOMPILE: &str = "compile it again with IREE 3.0 to 3.14";

impl Display for Error {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::NotAModule => f.write_str(
                "not an IREE module: give the .vmfb file that iree-compile makes from the model",
            ),
            Self::Malformed(defect) => {
                write!(f, "the module is damaged: {defect}; copy or compile it again")
            }
            Self::UnsupportedVersion { major, minor } => {
                write!(
                    f,
                    "the module has bytecode version {major}.{minor}, not 15.0 to 17.0: {RECOMPILE}"
                )
            }
            Self::MissingFeature { feature } => write!(
                f,
                "the module needs the cargo feature `{feature}`, which this build leaves out"
            ),
            Self::NarrowIntegers => f.write_str(
                "iree-compile made kernels that misread the sign of 8-bit or 16-bit integers, and \
                 would give wrong results: compile the model with `yuree compile`, which mends that",
            ),
            Self::MissingImport { name, signature } => write!(
                f,
                "the module imports `{name}` with signature {signature}, which this runtime lacks: \
                 load the module that has it first, or {RECOMPILE}"
            ),
            Self::NoDevice { formats, supported } => {
                let is_arm = formats.contains("embedded-elf-unknown");
                let gloss = if is_arm { " (the compiler's name for Cortex-M kernels)" } else { "" };
                write!(
                    f,
                    "no device runs the module's kernels: it holds [{formats}]{gloss}, and this \
                     build runs [{supported}]; for the vmla driver, compile with \
                     --iree-hal-local-target-device-backends=vmvx"
                )
            }
            Self::UnknownDriver { name, drivers } => {
                write!(f, "no driver is called `{name}`: this build has [{drivers}]")
            }
            Self::UnknownDevice { index, count } => {
                write!(f, "no device has number {index}: the driver has {count}, counted from 0")
            }
            Self::Device { driver, message } => write!(f, "{driver}: {message}"),
            Self::MissingScope { scope } => write!(
                f,
                "the module reads parameters from scope `{scope}`: give it a file for that scope"
            ),
            Self::MissingParameter { scope, name } => write!(
                f,
                "no file of scope `{scope}` has the parameter `{name}`: \
                 give the file that was saved with this module"
            ),
            Self::ShortParameter { name, expected, given } => write!(
                f,
                "the module reads {expected} bytes of the parameter `{name}`, which has {given}: \
                 check its shape and element type"
            ),
            Self::BadArchive { reason } => write!(f, "not a usable .irpa archive: {reason}"),
            Self::NotLoaded => f.write_str("no module is loaded: load one first"),
            Self::UnknownFunction { name, exports } => {
                write!(f, "the module has no function `{name}`: it exports [{exports}]")
            }
            Self::InputCount { expected, given } => {
                write!(f, "wrong number of inputs: the function takes {expected}, and got {given}")
            }
            Self::InputType { index, expected, given } => {
                write!(f, "input {index} must be {expected}, but is {given}")
            }
            Self::TensorMismatch { input, expected, given } => {
                write!(f, "{input} must be ")?;
                for size in expected.shape.dims() {
                    if size == Shape::DYNAMIC { f.write_str("?x") } else { write!(f, "{size}x") }?;
                }
                write!(f, "{}, but is {given}", expected.element)
            }
            Self::SizeMismatch { dimension, first, expected, index, given } => {
                write!(
                    f,
                    "the dimension `{dimension}` is {expected} in input {first}, but {given} in input \
                     {index}: give both the same size"
                )
            }
            Self::RankTooLow { least, given } => {
                write!(f, "a tensor must have at least {least} dimensions, but is {given}")
            }
            Self::DataLength { tensor, expected, given } => {
                write!(f, "a {tensor} tensor takes {expected} bytes, but its data has {given}")
            }
            Self::ElementMismatch { requested, actual } => {
                write!(f, "the tensor's elements are {actual}, and cannot be read as {requested}")
            }
            Self::Misaligned => {
                f.write_str("the tensor's data is not aligned for its type: read it with `bytes`")
            }
            Self::NoSuchOutput { index, count } => {
                write!(f, "there is no result {index}: the function gave {count}, counted from 0")
            }
            Self::NotATensor { index } => {
                write!(f, "result {index} is not a tensor: read it with `get`")
            }
            Self::Limit { what, most } => write!(f, "too many {what}: the limit is {most}"),
            Self::OutOfMemory { wanted, free } => write!(
                f,
                "the arena is full: {wanted} bytes wanted in one piece, {free} free; \
                 give the runtime a larger arena"
            ),
            Self::OutOfFuel => {
                f.write_str("the call spent its fuel before it finished: give it more fuel")
            }
            Self::Failed { status, message } => {
                write!(f, "the program failed with status {status}: {message}")
            }
            Self::Fault(fault) => fault.fmt(f),
        }
    }
}

impl Display for Fault {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(match self {
            Self::DivisionByZero => "integer division by zero: check the inputs used as divisors",
            Self::OutOfBounds => "access out of bounds: check the inputs used as indices or sizes",
            Self::ReadOnly => "the program wrote to one of its constants or parameters: \
                 replace any util.unfoldable_constant with an arith.constant",
            Self::NullRef => "use of a null ref: check that no input is null",
            Self::WrongType => "a ref or list element has the wrong type: check the inputs' kinds",
            Self::InvalidArgument => "the program passed an invalid argument to the runtime",
            Self::WrongState => "the program used a command buffer in the wrong state",
            Self::Deadlock => "the program waits for a fence that nothing will signal",
            Self::AbsentImport => "the program called an optional import that this runtime lacks",
            Self::Unsupported => "unsupported operation: Yuree has no collectives or channels",
            Self::WrongMemory => {
                "a buffer is not in the memory of the device that uses it: give a GPU program one device"
            }
            Self::Reported => "a native function failed without reporting why",
        })
    }
}

impl Display for Defect {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        f.write_str(match self {
            Self::Truncated => "the file is truncated",
            Self::Table => "a table is missing, points outside it, or has too long a name or list",
            Self::Signature => "a signature is invalid or too long, or a call does not match it",
            Self::Opcode => "it has an unknown opcode",
            Self::Register => "an instruction uses a register that its function lacks",
            Self::Branch => "a branch does not lead to the start of a block",
            Self::Block => "a block has no start or no end",
            Self::Reference => "an instruction names something that the module lacks",
        })
    }
}
