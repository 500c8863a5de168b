//! What can go wrong, with its details and without allocation.

mod display;
mod kind;
mod text;

use crate::{ElementType, TensorType, ValueType};
pub use kind::ErrorKind;
pub use text::Text;

/// Why loading or calling failed. The runtime stays usable after any of these.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Error {
    /// The bytes do not start as a `.vmfb` does.
    NotAModule,
    /// The module is damaged.
    Malformed(Defect),
    /// The module's bytecode comes from a compiler that is too old or too new.
    UnsupportedVersion {
        /// The bytecode's major version.
        major: u16,
        /// Its minor version.
        minor: u16,
    },
    /// The module needs a cargo feature that this build leaves out.
    MissingFeature {
        /// The feature's name.
        feature: &'static str,
    },
    /// The compiler made kernels that misread 8-bit or 16-bit integers, and would give wrong results.
    NarrowIntegers,
    /// The module needs a function that no native module has.
    MissingImport {
        /// The function's full name.
        name: Text<62>,
        /// The signature that the module expects.
        signature: Text<30>,
    },
    /// No device runs the module's kernels.
    NoDevice {
        /// The executable formats that the module holds.
        formats: Text<26>,
        /// The formats that the devices at hand run.
        supported: Text<91>,
    },
    /// No driver of this build has that name.
    UnknownDriver {
        /// What was asked for.
        name: Text<46>,
        /// The drivers of this build.
        drivers: Text<46>,
    },
    /// The driver has no device with that number.
    UnknownDevice {
        /// What was asked for.
        index: usize,
        /// How many devices the driver has.
        count: usize,
    },
    /// A device failed. [`Runtime::device_error`](crate::Runtime::device_error) has the details.
    Device {
        /// The driver's name.
        driver: &'static str,
        /// What went wrong, in short.
        message: Text<94>,
    },
    /// The module reads parameters from a scope that no file was given for.
    MissingScope {
        /// The scope, which may be empty.
        scope: Text<62>,
    },
    /// No file of the scope has a parameter that the module reads.
    MissingParameter {
        /// The scope.
        scope: Text<22>,
        /// The parameter's name.
        name: Text<86>,
    },
    /// A parameter is shorter than the module expects.
    ShortParameter {
        /// The parameter's name.
        name: Text<86>,
        /// The bytes that the module reads.
        expected: u64,
        /// The bytes that it has.
        given: u64,
    },
    /// A parameter archive cannot be read.
    BadArchive {
        /// Why not.
        reason: &'static str,
    },
    /// No module is loaded.
    NotLoaded,
    /// The module exports no function of that name.
    UnknownFunction {
        /// What was asked for.
        name: Text<30>,
        /// The module's public functions.
        exports: Text<82>,
    },
    /// The function takes another number of inputs.
    InputCount {
        /// How many it takes.
        expected: usize,
        /// How many it got.
        given: usize,
    },
    /// A number was given for a tensor, or the reverse, or a number of another type.
    InputType {
        /// The input's position.
        index: usize,
        /// What the function takes.
        expected: ValueType,
        /// What it got.
        given: ValueType,
    },
    /// A tensor has another shape or element type than the function takes.
    TensorMismatch {
        /// The input's name in the signature, or else one such as `input0`.
        input: Text<22>,
        /// What the function takes. A dynamic size is [`Shape::DYNAMIC`](crate::Shape::DYNAMIC).
        /// On bare metal, and with no signature, it is the size that the function read instead.
        expected: TensorType,
        /// What it got.
        given: TensorType,
    },
    /// Two dimensions of the inputs have one name, but not one size.
    SizeMismatch {
        /// The name.
        dimension: Text<62>,
        /// The position of the first input that has it.
        first: usize,
        /// Its size there.
        expected: usize,
        /// The position of the input that differs.
        index: usize,
        /// Its size there.
        given: usize,
    },
    /// A tensor has fewer dimensions than the function reads.
    RankTooLow {
        /// The least rank that would do.
        least: usize,
        /// What the function got.
        given: TensorType,
    },
    /// A tensor's data does not fill its shape exactly.
    DataLength {
        /// The shape and element type.
        tensor: TensorType,
        /// The bytes that they take.
        expected: u64,
        /// The bytes given.
        given: u64,
    },
    /// A tensor was read as another element type than it has.
    ElementMismatch {
        /// The type asked for.
        requested: ElementType,
        /// The type that it has.
        actual: ElementType,
    },
    /// A tensor made from bytes was read as a slice of a type that the bytes are not aligned for.
    Misaligned,
    /// The function gave fewer results than that.
    NoSuchOutput {
        /// The position asked for.
        index: usize,
        /// How many results there are.
        count: usize,
    },
    /// The result is a number, a list or some other object.
    NotATensor {
        /// The result's position.
        index: usize,
    },
    /// Something is larger than one of the [`limits`](crate::limits).
    Limit {
        /// What was counted.
        what: &'static str,
        /// The most that is allowed.
        most: usize,
    },
    /// The arena has no block large enough.
    OutOfMemory {
        /// The size of the block, in bytes.
        wanted: u64,
        /// The bytes not in use, which need not be in one piece.
        free: u64,
    },
    /// The call spent its fuel before it finished.
    OutOfFuel,
    /// The program ended itself with `vm.fail`.
    Failed {
        /// IREE's status code.
        status: i32,
        /// The program's own words.
        message: Text<112>,
    },
    /// The program did something that it may not.
    Fault(Fault),
}

/// What a running program did wrong.
///
/// This is the error inside the runtime, of native functions and of drivers. It is one word, so
/// that results travel in registers. An [`Error`] with details goes through
/// [`Store::report`](crate::memory::Store::report).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
#[repr(usize)]
pub enum Fault {
    /// An integer was divided by zero.
    DivisionByZero,
    /// An index or a range lies outside its buffer, list or table.
    OutOfBounds,
    /// A constant or a parameter was written.
    ReadOnly,
    /// A null ref was used.
    NullRef,
    /// A ref or a list element has another type than its use needs.
    WrongType,
    /// A native function got an argument that makes no sense.
    InvalidArgument,
    /// A command buffer was recorded after it was finalised, or submitted before.
    WrongState,
    /// The program waits for a fence that nothing can signal any more.
    Deadlock,
    /// An optional import that is absent was called.
    AbsentImport,
    /// The operation is one that Yuree does not have, such as a collective.
    Unsupported,
    /// A buffer was used on a device that cannot reach its memory.
    WrongMemory,
    /// Stands for the error last given to [`Store::report`](crate::memory::Store::report).
    Reported,
}

/// How a module is damaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
pub enum Defect {
    /// The file ends before the module does.
    Truncated,
    /// A table is missing, or points outside the module.
    Table,
    /// A signature cannot be read, or a call or return does not match it.
    Signature,
    /// An opcode is unknown.
    Opcode,
    /// A register is outside its function's frame, or in the wrong bank.
    Register,
    /// A branch leads to something other than the start of a block.
    Branch,
    /// A block has no start or no end.
    Block,
    /// An instruction names a global, type, constant or function that the module lacks.
    Reference,
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<Defect> for Error {
    fn from(defect: Defect) -> Self {
        Self::Malformed(defect)
    }
}

impl core::error::Error for Error {}

// From 128 bytes on, Clippy's default lints would warn in every embedder's crate.
const _: () = assert!(size_of::<Error>() < 128);
