//! The instruction set, described once.
//!
//! [`Op`] comes from one table that gives each instruction's encoding, name and operands and, for
//! scalar instructions, its meaning. The decoder, the verifier, the interpreter and the drivers'
//! lifters all work from that table.

#![forbid(unsafe_code)]

mod decode;
mod division;
pub(crate) mod math;
mod scalar;
mod table;

pub(crate) use decode::CallOperands;
pub use decode::{Cursor, Edge, Operand, Operands, RegisterList};
pub use scalar::{Scalar, ScalarVisitor};
pub use table::Op;

/// Set in a register number that names a ref register.
pub const REF_BIT: u16 = 0x8000;
/// Set in a ref operand's register number at its last use: the instruction takes the ref over.
pub const MOVE_BIT: u16 = 0x4000;
/// Set in a function number that names an import.
pub const IMPORT_BIT: u32 = 0x8000_0000;

/// The position of a ref register in its bank.
#[inline]
pub const fn ref_index(register: u16) -> usize {
    (register & !(REF_BIT | MOVE_BIT)) as usize
}

/// What a register holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// An `i32` or `f32`, in one register.
    Word,
    /// An `i64` or `f64`, in a pair of registers that starts at an even number.
    Wide,
    /// A ref, in the bank of ref registers.
    Ref,
}

/// One field of an instruction's encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// A register that is read: a `u16`.
    In(Class),
    /// A register that is written: a `u16`.
    Out(Class),
    /// A constant of 4 or 8 bytes.
    Immediate(Class),
    /// A global's byte offset, or for refs its number: a `u32`.
    Global(Class),
    /// A position in the module's type table: a `u32`.
    Type,
    /// A constant segment's number: a `u32`.
    Rodata,
    /// A function's or import's number: a `u32`.
    Function,
    /// A list of registers of one class that are read.
    Choices(Class),
    /// A list of registers of any class that are read.
    Inputs,
    /// A list of registers of any class that are written.
    Outputs,
    /// A list with the length of each variadic argument, and `0xFFFF` for each of the others.
    Segments,
    /// A block's offset: a `u32`.
    Target,
    /// A block's offset, then a list of pairs of registers to copy on the way there.
    Edge,
    /// A `u16` count, then that many edges.
    Cases,
    /// A `u16` length, then that many bytes.
    Text,
}

impl Field {
    /// A number that no other field has, since constants cannot use `==`.
    const fn code(self) -> u8 {
        match self {
            Self::In(class) => class as u8,
            Self::Out(class) => 3 + class as u8,
            Self::Immediate(class) => 6 + class as u8,
            Self::Global(class) => 9 + class as u8,
            Self::Choices(class) => 12 + class as u8,
            Self::Type => 15,
            Self::Rodata => 16,
            Self::Function => 17,
            Self::Inputs => 18,
            Self::Outputs => 19,
            Self::Segments => 20,
            Self::Target => 21,
            Self::Edge => 22,
            Self::Cases => 23,
            Self::Text => 24,
        }
    }
}
