//! The table of instructions, for bytecode version 17.
//!
//! A code above `0xFF` is a prefix byte and an opcode byte. Where upstream's runtime departs from
//! the source operation that the compiler lowers to an instruction, the source's meaning stands.

use super::Class::{Ref, Wide, Word};
use super::Field::{
    self, Cases, Choices, Edge, Function, Global, Immediate, In, Inputs, Out, Outputs, Rodata,
    Segments, Target, Text, Type,
};
use super::scalar::{Float, Scalar, ScalarVisitor};
use super::{division, math};

pub(super) const F32_PREFIX: u8 = 0xE0;
pub(super) const F64_PREFIX: u8 = 0xE1;
pub(super) const FIRST_F32: u16 = 0x89;
const FIRST_F64: u16 = FIRST_F32 + 0x3F;
const COUNT: usize = FIRST_F64 as usize + 0x41;

/// Numbers the instructions without gaps, so that matching on them is one jump.
const fn dense(code: u16) -> u16 {
    match code.to_be_bytes() {
        [F32_PREFIX, opcode] => FIRST_F32 + opcode as u16,
        [F64_PREFIX, opcode] => FIRST_F64 + opcode as u16,
        _ => code,
    }
}

/// Whether both are numbers, and different ones.
#[inline(always)]
fn differ<T: PartialOrd>(a: T, b: T) -> bool {
    a.lt(&b) | a.gt(&b)
}

/// The fields of all instructions, with each distinct row of them stored once.
struct Shapes {
    fields: [Field; 176],
    /// Where each instruction's row starts, and its length.
    places: [[u8; 2]; COUNT],
}

static SHAPES: Shapes = {
    let mut shapes = Shapes { fields: [Text; _], places: [[0; 2]; COUNT] };
    let (mut op, mut stored) = (0, 0);
    while op < COUNT {
        let row = Op::ALL[op].listed_fields();
        let (mut start, mut matched) = (0, 0);
        while matched < row.len() {
            if start + matched == stored {
                (shapes.fields[stored], stored) = (row[matched], stored + 1);
            }
            let is_same = shapes.fields[start + matched].code() == row[matched].code();
            (start, matched) = if is_same { (start, matched + 1) } else { (start + 1, 0) };
        }
        shapes.places[op] = [start as u8, row.len() as u8];
        op += 1;
    }
    shapes
};

macro_rules! instructions {
    (
        general { $($code:literal $name:ident $mnemonic:literal [$($field:expr),*];)* }
        scalar { $($scalar_code:literal $scalar:ident $scalar_mnemonic:literal
            $form:ident($($operand:ident: $type:ty),*) -> $result:ty = $meaning:expr;)* }
    ) => {
        /// An instruction of the virtual machine.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u16)]
        pub enum Op {
            $(#[doc = concat!("`vm.", $mnemonic, "`")] $name = dense($code),)*
            $(#[doc = concat!("`vm.", $scalar_mnemonic, "`")] $scalar = dense($scalar_code),)*
        }

        impl Op {
            /// Every instruction, at the position that `op as usize` gives.
            pub const ALL: &[Op; COUNT] = &{
                let mut all = [Op::Block; COUNT];
                $(all[Op::$name as usize] = Op::$name;)*
                $(all[Op::$scalar as usize] = Op::$scalar;)*
                all
            };

            /// The instruction for which `op as u16` is `number`.
            #[inline]
            #[allow(non_upper_case_globals)]
            pub const fn numbered(number: u16) -> Option<Op> {
                // This compiles to one comparison, where `ALL` would be a table in flash.
                $(const $name: u16 = Op::$name as u16;)*
                $(const $scalar: u16 = Op::$scalar as u16;)*
                match number {
                    $($name => Some(Op::$name),)*
                    $($scalar => Some(Op::$scalar),)*
                    _ => None,
                }
            }

            /// The instruction's name, without `vm.` before it.
            pub const fn mnemonic(self) -> &'static str {
                match self {
                    $(Op::$name => $mnemonic,)*
                    $(Op::$scalar => $scalar_mnemonic,)*
                }
            }

            const fn listed_fields(self) -> &'static [Field] {
                match self {
                    $(Op::$name => &[$($field),*],)*
                    $(Op::$scalar => &[$(In(<$type>::CLASS),)* Out(<$result>::CLASS)],)*
                }
            }

            /// Whether the instruction only computes one number from others.
            pub const fn is_scalar(self) -> bool {
                matches!(self, $(Op::$scalar)|*)
            }

            /// Hands the meaning of a scalar instruction to `visitor`.
            #[inline(always)]
            pub fn visit<V: ScalarVisitor>(self, visitor: V) -> V::Output {
                match self {
                    $(Op::$scalar if const { Op::$scalar.missing_feature().is_none() } => {
                        visitor.$form(#[inline(always)] |$($operand: $type),*| -> $result { $meaning })
                    })*
                    _ => visitor.other(),
                }
            }
        }
    };
}

impl Op {
    /// The instruction for an opcode, after `prefix` if it has one.
    #[inline(always)]
    pub(super) fn decode(prefix: Option<u8>, opcode: u8) -> Option<Op> {
        let (first, end) = match prefix {
            None => (0, FIRST_F32),
            Some(F32_PREFIX) => (FIRST_F32, FIRST_F64),
            Some(_) => (FIRST_F64, COUNT as u16),
        };
        Some(first + u16::from(opcode)).filter(|&number| number < end).and_then(Self::numbered)
    }

    /// What follows the opcode, in order.
    #[inline]
    pub fn fields(self) -> &'static [Field] {
        let [start, count] = SHAPES.places[self as usize].map(usize::from);
        SHAPES.fields.get(start..start + count).unwrap_or_default()
    }

    /// The prefix byte, if there is one, and the opcode.
    pub const fn encoding(self) -> (Option<u8>, u8) {
        match self as u16 {
            code @ ..FIRST_F32 => (None, code as u8),
            code @ FIRST_F32..FIRST_F64 => (Some(F32_PREFIX), (code - FIRST_F32) as u8),
            code => (Some(F64_PREFIX), (code - FIRST_F64) as u8),
        }
    }

    /// The cargo feature that the instruction needs, if this build leaves it out.
    pub const fn missing_feature(self) -> Option<&'static str> {
        match self {
            Self::BufferHash if !cfg!(feature = "hash") => Some("hash"),
            _ if self as u16 >= FIRST_F64 && !cfg!(feature = "f64") => Some("f64"),
            _ => None,
        }
    }

    /// Whether the instruction is the last of its block.
    pub const fn ends_block(self) -> bool {
        use Op::*;
        matches!(self, Br | CondBr | BrTable | Return | Fail | Yield | Break | CondBreak)
            || matches!(self, CallYieldable | CallVariadicYieldable)
    }
}

instructions! {
    general {
        0x00 GlobalLoadI32 "global.load.i32" [Global(Word), Out(Word)];
        0x01 GlobalStoreI32 "global.store.i32" [Global(Word), In(Word)];
        0x02 GlobalLoadIndirectI32 "global.load.indirect.i32" [In(Word), Out(Word)];
        0x03 GlobalStoreIndirectI32 "global.store.indirect.i32" [In(Word), In(Word)];
        0x04 GlobalLoadI64 "global.load.i64" [Global(Wide), Out(Wide)];
        0x05 GlobalStoreI64 "global.store.i64" [Global(Wide), In(Wide)];
        0x06 GlobalLoadIndirectI64 "global.load.indirect.i64" [In(Word), Out(Wide)];
        0x07 GlobalStoreIndirectI64 "global.store.indirect.i64" [In(Word), In(Wide)];
        0x08 GlobalLoadRef "global.load.ref" [Global(Ref), Type, Out(Ref)];
        0x09 GlobalStoreRef "global.store.ref" [Global(Ref), Type, In(Ref)];
        0x0A GlobalLoadIndirectRef "global.load.indirect.ref" [In(Word), Type, Out(Ref)];
        0x0B GlobalStoreIndirectRef "global.store.indirect.ref" [In(Word), Type, In(Ref)];
        0x0C ConstI32Zero "const.i32.zero" [Out(Word)];
        0x0D ConstI32 "const.i32" [Immediate(Word), Out(Word)];
        0x0E ConstI64Zero "const.i64.zero" [Out(Wide)];
        0x0F ConstI64 "const.i64" [Immediate(Wide), Out(Wide)];
        0x10 ConstRefZero "const.ref.zero" [Out(Ref)];
        0x11 ConstRefRodata "const.ref.rodata" [Rodata, Out(Ref)];
        0x12 ListAlloc "list.alloc" [Type, In(Word), Out(Ref)];
        0x13 ListReserve "list.reserve" [In(Ref), In(Word)];
        0x14 ListSize "list.size" [In(Ref), Out(Word)];
        0x15 ListResize "list.resize" [In(Ref), In(Word)];
        0x16 ListGetI32 "list.get.i32" [In(Ref), In(Word), Out(Word)];
        0x17 ListSetI32 "list.set.i32" [In(Ref), In(Word), In(Word)];
        0x18 ListGetI64 "list.get.i64" [In(Ref), In(Word), Out(Wide)];
        0x19 ListSetI64 "list.set.i64" [In(Ref), In(Word), In(Wide)];
        0x1A ListGetRef "list.get.ref" [In(Ref), In(Word), Type, Out(Ref)];
        0x1B ListSetRef "list.set.ref" [In(Ref), In(Word), In(Ref)];
        0x1E SelectRef "select.ref" [In(Word), Type, In(Ref), In(Ref), Out(Ref)];
        0x1F SwitchI32 "switch.i32" [In(Word), In(Word), Choices(Word), Out(Word)];
        0x20 SwitchI64 "switch.i64" [In(Word), In(Wide), Choices(Wide), Out(Wide)];
        0x21 SwitchRef "switch.ref" [In(Word), Type, In(Ref), Choices(Ref), Out(Ref)];
        0x53 CmpEqRef "cmp.eq.ref" [In(Ref), In(Ref), Out(Word)];
        0x54 CmpNeRef "cmp.ne.ref" [In(Ref), In(Ref), Out(Word)];
        0x55 CmpNzRef "cmp.nz.ref" [In(Ref), Out(Word)];
        0x56 Br "br" [Edge];
        0x57 CondBr "cond_br" [In(Word), Edge, Edge];
        0x58 Call "call" [Function, Inputs, Outputs];
        0x59 CallVariadic "call.variadic" [Function, Segments, Inputs, Outputs];
        0x5A Return "return" [Inputs];
        0x5B Fail "fail" [In(Word), Text];
        0x5C ImportResolved "import.resolved" [Function, Out(Word)];
        0x5D Yield "yield" [Edge];
        0x5E Trace "trace" [Text, Inputs];
        0x5F Print "print" [Text, Inputs];
        0x60 CondBreak "cond_break" [In(Word), Edge];
        0x61 Break "break" [Edge];
        0x62 BufferLoadI8U "buffer.load.i8.u" [In(Ref), In(Wide), Out(Word)];
        0x63 BufferLoadI8S "buffer.load.i8.s" [In(Ref), In(Wide), Out(Word)];
        0x64 BufferLoadI16U "buffer.load.i16.u" [In(Ref), In(Wide), Out(Word)];
        0x65 BufferLoadI16S "buffer.load.i16.s" [In(Ref), In(Wide), Out(Word)];
        0x66 BufferLoadI32 "buffer.load.i32" [In(Ref), In(Wide), Out(Word)];
        0x67 BufferLoadI64 "buffer.load.i64" [In(Ref), In(Wide), Out(Wide)];
        0x68 BufferStoreI8 "buffer.store.i8" [In(Ref), In(Wide), In(Word)];
        0x69 BufferStoreI16 "buffer.store.i16" [In(Ref), In(Wide), In(Word)];
        0x6A BufferStoreI32 "buffer.store.i32" [In(Ref), In(Wide), In(Word)];
        0x6B BufferStoreI64 "buffer.store.i64" [In(Ref), In(Wide), In(Wide)];
        0x6C BufferAlloc "buffer.alloc" [In(Wide), In(Word), Out(Ref)];
        0x6D BufferClone "buffer.clone" [In(Ref), In(Wide), In(Wide), In(Word), Out(Ref)];
        0x6E BufferLength "buffer.length" [In(Ref), Out(Wide)];
        0x6F BufferCopy "buffer.copy" [In(Ref), In(Wide), In(Ref), In(Wide), In(Wide)];
        0x70 BufferCompare "buffer.compare" [In(Ref), In(Wide), In(Ref), In(Wide), In(Wide), Out(Word)];
        0x71 BufferFillI8 "buffer.fill.i8" [In(Ref), In(Wide), In(Wide), In(Word)];
        0x72 BufferFillI16 "buffer.fill.i16" [In(Ref), In(Wide), In(Wide), In(Word)];
        0x73 BufferFillI32 "buffer.fill.i32" [In(Ref), In(Wide), In(Wide), In(Word)];
        0x74 BufferFillI64 "buffer.fill.i64" [In(Ref), In(Wide), In(Wide), In(Wide)];
        0x79 Block "block" [];
        0x82 CastAnyRef "cast.any.ref" [In(Ref), Type, Out(Ref)];
        0x83 BrTable "br_table" [In(Word), Edge, Cases];
        0x84 BufferHash "buffer.hash" [In(Ref), In(Wide), In(Wide), Out(Wide)];
        0x85 DiscardRefs "discard.refs" [Choices(Ref)];
        0x86 AssignRef "assign.ref" [In(Ref), Out(Ref)];
        0x87 CallYieldable "call.yieldable" [Function, Inputs, Target, Outputs];
        0x88 CallVariadicYieldable "call.variadic.yieldable" [Function, Segments, Inputs, Target, Outputs];
        0xE000 GlobalLoadF32 "global.load.f32" [Global(Word), Out(Word)];
        0xE001 GlobalStoreF32 "global.store.f32" [Global(Word), In(Word)];
        0xE002 GlobalLoadIndirectF32 "global.load.indirect.f32" [In(Word), Out(Word)];
        0xE003 GlobalStoreIndirectF32 "global.store.indirect.f32" [In(Word), In(Word)];
        0xE004 ConstF32Zero "const.f32.zero" [Out(Word)];
        0xE005 ConstF32 "const.f32" [Immediate(Word), Out(Word)];
        0xE006 ListGetF32 "list.get.f32" [In(Ref), In(Word), Out(Word)];
        0xE007 ListSetF32 "list.set.f32" [In(Ref), In(Word), In(Word)];
        0xE009 SwitchF32 "switch.f32" [In(Word), In(Word), Choices(Word), Out(Word)];
        0xE033 BufferLoadF32 "buffer.load.f32" [In(Ref), In(Wide), Out(Word)];
        0xE034 BufferStoreF32 "buffer.store.f32" [In(Ref), In(Wide), In(Word)];
        0xE035 BufferFillF32 "buffer.fill.f32" [In(Ref), In(Wide), In(Wide), In(Word)];
        0xE100 GlobalLoadF64 "global.load.f64" [Global(Wide), Out(Wide)];
        0xE101 GlobalStoreF64 "global.store.f64" [Global(Wide), In(Wide)];
        0xE102 GlobalLoadIndirectF64 "global.load.indirect.f64" [In(Word), Out(Wide)];
        0xE103 GlobalStoreIndirectF64 "global.store.indirect.f64" [In(Word), In(Wide)];
        0xE104 ConstF64Zero "const.f64.zero" [Out(Wide)];
        0xE105 ConstF64 "const.f64" [Immediate(Wide), Out(Wide)];
        0xE106 ListGetF64 "list.get.f64" [In(Ref), In(Word), Out(Wide)];
        0xE107 ListSetF64 "list.set.f64" [In(Ref), In(Word), In(Wide)];
        0xE109 SwitchF64 "switch.f64" [In(Word), In(Wide), Choices(Wide), Out(Wide)];
        0xE139 BufferLoadF64 "buffer.load.f64" [In(Ref), In(Wide), Out(Wide)];
        0xE13A BufferStoreF64 "buffer.store.f64" [In(Ref), In(Wide), In(Wide)];
        0xE13B BufferFillF64 "buffer.fill.f64" [In(Ref), In(Wide), In(Wide), In(Wide)];
    }
    scalar {
        0x1C SelectI32 "select.i32" ternary(a: i32, b: i32, c: i32) -> i32 = if a != 0 { b } else { c };
        0x1D SelectI64 "select.i64" ternary(a: i32, b: i64, c: i64) -> i64 = if a != 0 { b } else { c };
        0x22 AddI32 "add.i32" binary(a: i32, b: i32) -> i32 = a.wrapping_add(b);
        0x23 SubI32 "sub.i32" binary(a: i32, b: i32) -> i32 = a.wrapping_sub(b);
        0x24 MulI32 "mul.i32" binary(a: i32, b: i32) -> i32 = a.wrapping_mul(b);
        0x25 DivI32S "div.i32.s" dividing(a: i32, b: i32) -> i32 = a.wrapping_div(b);
        0x26 DivI32U "div.i32.u" dividing(a: u32, b: u32) -> u32 = a / b;
        0x27 RemI32S "rem.i32.s" dividing(a: i32, b: i32) -> i32 = a.wrapping_rem(b);
        0x28 RemI32U "rem.i32.u" dividing(a: u32, b: u32) -> u32 = a % b;
        0x29 FmaI32 "fma.i32" ternary(a: i32, b: i32, c: i32) -> i32 = a.wrapping_mul(b).wrapping_add(c);
        0x2A AddI64 "add.i64" binary(a: i64, b: i64) -> i64 = a.wrapping_add(b);
        0x2B SubI64 "sub.i64" binary(a: i64, b: i64) -> i64 = a.wrapping_sub(b);
        0x2C MulI64 "mul.i64" binary(a: i64, b: i64) -> i64 = a.wrapping_mul(b);
        0x2D DivI64S "div.i64.s" dividing(a: i64, b: i64) -> i64 = division::signed(a, b).0;
        0x2E DivI64U "div.i64.u" dividing(a: u64, b: u64) -> u64 = division::unsigned(a, b).0;
        0x2F RemI64S "rem.i64.s" dividing(a: i64, b: i64) -> i64 = division::signed(a, b).1;
        0x30 RemI64U "rem.i64.u" dividing(a: u64, b: u64) -> u64 = division::unsigned(a, b).1;
        0x31 FmaI64 "fma.i64" ternary(a: i64, b: i64, c: i64) -> i64 = a.wrapping_mul(b).wrapping_add(c);
        0x32 NotI32 "not.i32" unary(a: i32) -> i32 = !a;
        0x33 AndI32 "and.i32" binary(a: i32, b: i32) -> i32 = a & b;
        0x34 OrI32 "or.i32" binary(a: i32, b: i32) -> i32 = a | b;
        0x35 XorI32 "xor.i32" binary(a: i32, b: i32) -> i32 = a ^ b;
        0x36 NotI64 "not.i64" unary(a: i64) -> i64 = !a;
        0x37 AndI64 "and.i64" binary(a: i64, b: i64) -> i64 = a & b;
        0x38 OrI64 "or.i64" binary(a: i64, b: i64) -> i64 = a | b;
        0x39 XorI64 "xor.i64" binary(a: i64, b: i64) -> i64 = a ^ b;
        0x3A ShlI32 "shl.i32" binary(a: i32, b: u32) -> i32 = a.wrapping_shl(b);
        0x3B ShrI32S "shr.i32.s" binary(a: i32, b: u32) -> i32 = a.wrapping_shr(b);
        0x3C ShrI32U "shr.i32.u" binary(a: u32, b: u32) -> u32 = a.wrapping_shr(b);
        0x3D ShlI64 "shl.i64" binary(a: i64, b: u32) -> i64 = a.wrapping_shl(b);
        0x3E ShrI64S "shr.i64.s" binary(a: i64, b: u32) -> i64 = a.wrapping_shr(b);
        0x3F ShrI64U "shr.i64.u" binary(a: u64, b: u32) -> u64 = a.wrapping_shr(b);
        0x40 TruncI32I8 "trunc.i32.i8" unary(a: i32) -> i32 = a & 0xFF;
        0x41 TruncI32I16 "trunc.i32.i16" unary(a: i32) -> i32 = a & 0xFFFF;
        0x42 TruncI64I32 "trunc.i64.i32" unary(a: i64) -> i32 = a as i32;
        0x43 ExtI8I32S "ext.i8.i32.s" unary(a: i32) -> i32 = (a as i8).into();
        0x44 ExtI8I32U "ext.i8.i32.u" unary(a: i32) -> i32 = a & 0xFF;
        0x45 ExtI16I32S "ext.i16.i32.s" unary(a: i32) -> i32 = (a as i16).into();
        0x46 ExtI16I32U "ext.i16.i32.u" unary(a: i32) -> i32 = a & 0xFFFF;
        0x47 ExtI32I64S "ext.i32.i64.s" unary(a: i32) -> i64 = a.into();
        0x48 ExtI32I64U "ext.i32.i64.u" unary(a: u32) -> u64 = a.into();
        0x49 CmpEqI32 "cmp.eq.i32" binary(a: i32, b: i32) -> i32 = (a == b).into();
        0x4A CmpNeI32 "cmp.ne.i32" binary(a: i32, b: i32) -> i32 = (a != b).into();
        0x4B CmpLtI32S "cmp.lt.i32.s" binary(a: i32, b: i32) -> i32 = (a < b).into();
        0x4C CmpLtI32U "cmp.lt.i32.u" binary(a: u32, b: u32) -> i32 = (a < b).into();
        0x4D CmpNzI32 "cmp.nz.i32" unary(a: i32) -> i32 = (a != 0).into();
        0x4E CmpEqI64 "cmp.eq.i64" binary(a: i64, b: i64) -> i32 = (a == b).into();
        0x4F CmpNeI64 "cmp.ne.i64" binary(a: i64, b: i64) -> i32 = (a != b).into();
        0x50 CmpLtI64S "cmp.lt.i64.s" binary(a: i64, b: i64) -> i32 = (a < b).into();
        0x51 CmpLtI64U "cmp.lt.i64.u" binary(a: u64, b: u64) -> i32 = (a < b).into();
        0x52 CmpNzI64 "cmp.nz.i64" unary(a: i64) -> i32 = (a != 0).into();
        0x75 CtlzI32 "ctlz.i32" unary(a: u32) -> u32 = a.leading_zeros();
        0x76 CtlzI64 "ctlz.i64" unary(a: u64) -> u64 = a.leading_zeros().into();
        0x77 AbsI32 "abs.i32" unary(a: i32) -> i32 = a.wrapping_abs();
        0x78 AbsI64 "abs.i64" unary(a: i64) -> i64 = a.wrapping_abs();
        0x7A MinI32S "min.i32.s" binary(a: i32, b: i32) -> i32 = a.min(b);
        0x7B MinI32U "min.i32.u" binary(a: u32, b: u32) -> u32 = a.min(b);
        0x7C MaxI32S "max.i32.s" binary(a: i32, b: i32) -> i32 = a.max(b);
        0x7D MaxI32U "max.i32.u" binary(a: u32, b: u32) -> u32 = a.max(b);
        0x7E MinI64S "min.i64.s" binary(a: i64, b: i64) -> i64 = a.min(b);
        0x7F MinI64U "min.i64.u" binary(a: u64, b: u64) -> u64 = a.min(b);
        0x80 MaxI64S "max.i64.s" binary(a: i64, b: i64) -> i64 = a.max(b);
        0x81 MaxI64U "max.i64.u" binary(a: u64, b: u64) -> u64 = a.max(b);
        0xE008 SelectF32 "select.f32" ternary(a: i32, b: f32, c: f32) -> f32 = if a != 0 { b } else { c };
        0xE00A AddF32 "add.f32" binary(a: f32, b: f32) -> f32 = a + b;
        0xE00B SubF32 "sub.f32" binary(a: f32, b: f32) -> f32 = a - b;
        0xE00C MulF32 "mul.f32" binary(a: f32, b: f32) -> f32 = a * b;
        0xE00D DivF32 "div.f32" binary(a: f32, b: f32) -> f32 = a / b;
        0xE00E RemF32 "rem.f32" slow_binary(a: f32, b: f32) -> f32 = division::float_remainder(a, b);
        0xE00F FmaF32 "fma.f32" ternary(a: f32, b: f32, c: f32) -> f32 = a * b + c;
        0xE010 AbsF32 "abs.f32" unary(a: f32) -> f32 = a.abs();
        0xE011 NegF32 "neg.f32" unary(a: f32) -> f32 = -a;
        0xE012 CeilF32 "ceil.f32" unary(a: f32) -> f32 = math::ceil(a);
        0xE013 FloorF32 "floor.f32" unary(a: f32) -> f32 = math::floor(a);
        0xE014 CastSi32F32 "cast.si32.f32" unary(a: i32) -> f32 = a as f32;
        0xE015 CastUi32F32 "cast.ui32.f32" unary(a: u32) -> f32 = a as f32;
        0xE016 CastF32Si32 "cast.f32.si32" unary(a: f32) -> i32 = a as i32;
        0xE017 CastF32Ui32 "cast.f32.ui32" unary(a: f32) -> u32 = a as u32;
        0xE018 BitcastI32F32 "bitcast.i32.f32" unary(a: u32) -> u32 = a;
        0xE019 BitcastF32I32 "bitcast.f32.i32" unary(a: u32) -> u32 = a;
        0xE01A AtanF32 "atan.f32" slow_unary(a: f32) -> f32 = math::atan2(a, 1.0);
        0xE01B Atan2F32 "atan2.f32" slow_binary(a: f32, b: f32) -> f32 = math::atan2(a, b);
        0xE01C CosF32 "cos.f32" slow_unary(a: f32) -> f32 = math::cos(a);
        0xE01D SinF32 "sin.f32" slow_unary(a: f32) -> f32 = math::sin(a);
        0xE01E ExpF32 "exp.f32" unary(a: f32) -> f32 = math::exp(a);
        0xE01F Exp2F32 "exp2.f32" unary(a: f32) -> f32 = math::exp2(a);
        0xE020 Expm1F32 "expm1.f32" unary(a: f32) -> f32 = math::expm1(a);
        0xE021 LogF32 "log.f32" unary(a: f32) -> f32 = math::log(a);
        0xE022 Log10F32 "log10.f32" slow_unary(a: f32) -> f32 = libm::log10f(a);
        0xE023 Log1pF32 "log1p.f32" unary(a: f32) -> f32 = math::log1p(a);
        0xE024 Log2F32 "log2.f32" unary(a: f32) -> f32 = math::log2(a);
        0xE025 PowF32 "pow.f32" binary(a: f32, b: f32) -> f32 = math::pow(a, b);
        0xE026 RsqrtF32 "rsqrt.f32" slow_unary(a: f32) -> f32 = 1.0 / math::sqrt(a);
        0xE027 SqrtF32 "sqrt.f32" slow_unary(a: f32) -> f32 = math::sqrt(a);
        0xE028 TanhF32 "tanh.f32" unary(a: f32) -> f32 = math::tanh(a);
        0xE029 ErfF32 "erf.f32" unary(a: f32) -> f32 = math::erf(a);
        0xE02A CmpEqF32O "cmp.eq.f32.o" binary(a: f32, b: f32) -> i32 = (a == b).into();
        0xE02B CmpEqF32U "cmp.eq.f32.u" binary(a: f32, b: f32) -> i32 = (!differ(a, b)).into();
        0xE02C CmpNeF32O "cmp.ne.f32.o" binary(a: f32, b: f32) -> i32 = differ(a, b).into();
        0xE02D CmpNeF32U "cmp.ne.f32.u" binary(a: f32, b: f32) -> i32 = (a != b).into();
        0xE02E CmpLtF32O "cmp.lt.f32.o" binary(a: f32, b: f32) -> i32 = (a < b).into();
        0xE02F CmpLtF32U "cmp.lt.f32.u" binary(a: f32, b: f32) -> i32 = (!a.ge(&b)).into();
        0xE030 CmpLteF32O "cmp.lte.f32.o" binary(a: f32, b: f32) -> i32 = (a <= b).into();
        0xE031 CmpLteF32U "cmp.lte.f32.u" binary(a: f32, b: f32) -> i32 = (!a.gt(&b)).into();
        0xE032 CmpNanF32 "cmp.nan.f32" unary(a: f32) -> i32 = a.is_nan().into();
        0xE036 RoundF32 "round.f32" unary(a: f32) -> f32 = math::round(a);
        0xE037 MinF32 "min.f32" binary(a: f32, b: f32) -> f32 = a.least(b);
        0xE038 MaxF32 "max.f32" binary(a: f32, b: f32) -> f32 = a.greatest(b);
        0xE039 RoundF32Even "round.f32.even" unary(a: f32) -> f32 = math::round_even(a);
        0xE03A CastF32Si64 "cast.f32.si64" unary(a: f32) -> i64 = a as i64;
        0xE03B CastF32Ui64 "cast.f32.ui64" unary(a: f32) -> u64 = a as u64;
        0xE03C CastSi64F32 "cast.si64.f32" unary(a: i64) -> f32 = a as f32;
        0xE03D CastUi64F32 "cast.ui64.f32" unary(a: u64) -> f32 = a as f32;
        0xE03E FpowiF32 "fpowi.f32" slow_binary(a: f32, b: i64) -> f32 = a.whole_power(b);
        0xE108 SelectF64 "select.f64" ternary(a: i32, b: f64, c: f64) -> f64 = if a != 0 { b } else { c };
        0xE10A AddF64 "add.f64" binary(a: f64, b: f64) -> f64 = a + b;
        0xE10B SubF64 "sub.f64" binary(a: f64, b: f64) -> f64 = a - b;
        0xE10C MulF64 "mul.f64" binary(a: f64, b: f64) -> f64 = a * b;
        0xE10D DivF64 "div.f64" binary(a: f64, b: f64) -> f64 = a / b;
        0xE10E RemF64 "rem.f64" slow_binary(a: f64, b: f64) -> f64 = libm::fmod(a, b);
        0xE10F FmaF64 "fma.f64" ternary(a: f64, b: f64, c: f64) -> f64 = a * b + c;
        0xE110 AbsF64 "abs.f64" unary(a: f64) -> f64 = a.abs();
        0xE111 NegF64 "neg.f64" unary(a: f64) -> f64 = -a;
        0xE112 CeilF64 "ceil.f64" slow_unary(a: f64) -> f64 = libm::ceil(a);
        0xE113 FloorF64 "floor.f64" slow_unary(a: f64) -> f64 = libm::floor(a);
        0xE114 TruncF64F32 "trunc.f64.f32" unary(a: f64) -> f32 = a as f32;
        0xE115 ExtF32F64 "ext.f32.f64" unary(a: f32) -> f64 = a.into();
        0xE116 CastSi32F64 "cast.si32.f64" unary(a: i32) -> f64 = a.into();
        0xE117 CastUi32F64 "cast.ui32.f64" unary(a: u32) -> f64 = a.into();
        0xE118 CastF64Si32 "cast.f64.si32" unary(a: f64) -> i32 = a as i32;
        0xE119 CastF64Ui32 "cast.f64.ui32" unary(a: f64) -> u32 = a as u32;
        0xE11A CastSi64F64 "cast.si64.f64" unary(a: i64) -> f64 = a as f64;
        0xE11B CastUi64F64 "cast.ui64.f64" unary(a: u64) -> f64 = a as f64;
        0xE11C CastF64Si64 "cast.f64.si64" unary(a: f64) -> i64 = a as i64;
        0xE11D CastF64Ui64 "cast.f64.ui64" unary(a: f64) -> u64 = a as u64;
        0xE11E BitcastI64F64 "bitcast.i64.f64" unary(a: u64) -> u64 = a;
        0xE11F BitcastF64I64 "bitcast.f64.i64" unary(a: u64) -> u64 = a;
        0xE120 AtanF64 "atan.f64" slow_unary(a: f64) -> f64 = libm::atan(a);
        0xE121 Atan2F64 "atan2.f64" slow_binary(a: f64, b: f64) -> f64 = libm::atan2(a, b);
        0xE122 CosF64 "cos.f64" slow_unary(a: f64) -> f64 = libm::cos(a);
        0xE123 SinF64 "sin.f64" slow_unary(a: f64) -> f64 = libm::sin(a);
        0xE124 ExpF64 "exp.f64" slow_unary(a: f64) -> f64 = libm::exp(a);
        0xE125 Exp2F64 "exp2.f64" slow_unary(a: f64) -> f64 = libm::exp2(a);
        0xE126 Expm1F64 "expm1.f64" slow_unary(a: f64) -> f64 = libm::expm1(a);
        0xE127 LogF64 "log.f64" slow_unary(a: f64) -> f64 = libm::log(a);
        0xE128 Log10F64 "log10.f64" slow_unary(a: f64) -> f64 = libm::log10(a);
        0xE129 Log1pF64 "log1p.f64" slow_unary(a: f64) -> f64 = libm::log1p(a);
        0xE12A Log2F64 "log2.f64" slow_unary(a: f64) -> f64 = libm::log2(a);
        0xE12B PowF64 "pow.f64" slow_binary(a: f64, b: f64) -> f64 = libm::pow(a, b);
        0xE12C RsqrtF64 "rsqrt.f64" slow_unary(a: f64) -> f64 = 1.0 / libm::sqrt(a);
        0xE12D SqrtF64 "sqrt.f64" slow_unary(a: f64) -> f64 = libm::sqrt(a);
        0xE12E TanhF64 "tanh.f64" slow_unary(a: f64) -> f64 = libm::tanh(a);
        0xE12F ErfF64 "erf.f64" slow_unary(a: f64) -> f64 = libm::erf(a);
        0xE130 CmpEqF64O "cmp.eq.f64.o" binary(a: f64, b: f64) -> i32 = (a == b).into();
        0xE131 CmpEqF64U "cmp.eq.f64.u" binary(a: f64, b: f64) -> i32 = (!differ(a, b)).into();
        0xE132 CmpNeF64O "cmp.ne.f64.o" binary(a: f64, b: f64) -> i32 = differ(a, b).into();
        0xE133 CmpNeF64U "cmp.ne.f64.u" binary(a: f64, b: f64) -> i32 = (a != b).into();
        0xE134 CmpLtF64O "cmp.lt.f64.o" binary(a: f64, b: f64) -> i32 = (a < b).into();
        0xE135 CmpLtF64U "cmp.lt.f64.u" binary(a: f64, b: f64) -> i32 = (!a.ge(&b)).into();
        0xE136 CmpLteF64O "cmp.lte.f64.o" binary(a: f64, b: f64) -> i32 = (a <= b).into();
        0xE137 CmpLteF64U "cmp.lte.f64.u" binary(a: f64, b: f64) -> i32 = (!a.gt(&b)).into();
        0xE138 CmpNanF64 "cmp.nan.f64" unary(a: f64) -> i32 = a.is_nan().into();
        0xE13C RoundF64 "round.f64" slow_unary(a: f64) -> f64 = libm::round(a);
        0xE13D MinF64 "min.f64" binary(a: f64, b: f64) -> f64 = a.least(b);
        0xE13E MaxF64 "max.f64" binary(a: f64, b: f64) -> f64 = a.greatest(b);
        0xE13F RoundF64Even "round.f64.even" slow_unary(a: f64) -> f64 = libm::roundeven(a);
        0xE140 FpowiF64 "fpowi.f64" slow_binary(a: f64, b: i64) -> f64 = a.whole_power(b);
    }
}
