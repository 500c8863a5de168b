//! Reads instructions from bytecode, at any alignment.

use super::table::{F32_PREFIX, F64_PREFIX, FIRST_F32};
use super::{Class, Field, Op};

/// A position in a function's bytecode.
///
/// Reading past the end gives zeros and never panics; [`Cursor::overran`] tells afterwards.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'c> {
    code: &'c [u8],
    /// Narrower than an address on hosts, where adding to it then needs no check for overflow.
    position: u32,
}

impl<'c> Cursor<'c> {
    /// A cursor `position` bytes into the function whose bytecode is `code`.
    #[inline]
    pub fn new(code: &'c [u8], position: u32) -> Self {
        Self { code, position }
    }

    /// The offset from the start of the function.
    #[inline]
    pub fn position(&self) -> u32 {
        self.position
    }

    /// Moves to another offset in the same function.
    #[inline]
    pub fn seek(&mut self, position: u32) {
        self.position = position;
    }

    /// Whether a read went past the end.
    pub fn overran(&self) -> bool {
        self.position as usize > self.code.len()
    }

    /// Whether only padding is left. Meaningful after the end of a block.
    pub fn at_padding(&self) -> bool {
        self.code.iter().skip(self.position as usize).all(|&byte| byte == 0)
    }

    /// Reads an opcode with its prefix. `None` if no instruction has it.
    #[inline]
    pub fn op(&mut self) -> Option<Op> {
        match self.byte() {
            opcode if u16::from(opcode) < FIRST_F32 => Op::decode(None, opcode),
            prefix @ (F32_PREFIX | F64_PREFIX) => Op::decode(Some(prefix), self.byte()),
            _ => None,
        }
    }

    /// Reads the operands of `op`, whose opcode was read last.
    pub fn operands(&mut self, op: Op) -> Operands<'_, 'c> {
        Operands { cursor: self, fields: op.fields().iter(), cases_left: 0 }
    }

    /// Reads a register's number, or a count.
    #[inline]
    pub fn u16(&mut self) -> u16 {
        u16::from_le_bytes(self.array())
    }

    /// Reads several registers' numbers.
    #[inline]
    pub fn registers<const N: usize>(&mut self) -> [u16; N] {
        let pairs = self.bytes(2 * N).as_chunks().0;
        pairs.try_into().map_or([0; N], |pairs: [[u8; 2]; N]| bytemuck::cast(pairs))
    }

    /// Reads an offset, a table position or a 32-bit constant.
    #[inline]
    pub fn u32(&mut self) -> u32 {
        u32::from_le_bytes(self.array())
    }

    /// Reads a 64-bit constant.
    #[inline]
    pub fn u64(&mut self) -> u64 {
        u64::from_le_bytes(self.array())
    }

    /// Reads a list of registers.
    #[inline]
    pub fn list(&mut self) -> RegisterList<'c> {
        self.counted(2)
    }

    /// Reads a branch target and its copies.
    #[inline]
    pub fn edge(&mut self) -> Edge<'c> {
        Edge { target: self.u32(), copies: self.counted(4) }
    }

    /// The operands of `op`, one of the four calls, whose opcode was read last.
    #[inline(always)]
    pub(crate) fn call(self, op: Op) -> Option<CallOperands<'c>> {
        let start = self.position as usize;
        let function =
            u32::from_le_bytes(*self.code.get(start..start.wrapping_add(4))?.as_array()?);
        // Lists start at even offsets, so from here on positions count pairs of bytes.
        let (pairs, mut at) = (self.code.as_chunks().0, start.div_ceil(2) + 2);
        let list = |at: &mut usize| {
            let first = *at + 1;
            *at = first + usize::from(u16::from_le_bytes(*pairs.get(*at)?));
            pairs.get(first..*at).map(RegisterList)
        };
        let is_variadic = matches!(op, Op::CallVariadic | Op::CallVariadicYieldable);
        let segments = if is_variadic { list(&mut at)? } else { RegisterList::default() };
        let arguments = list(&mut at)?;
        let mut target = None;
        if matches!(op, Op::CallYieldable | Op::CallVariadicYieldable) {
            target = Some(u32::from_le_bytes(*pairs.get(at..at + 2)?.as_flattened().as_array()?));
            at += 2;
        }
        let (result_list, results) = (2 * at as u32, list(&mut at)?);
        let next = target.unwrap_or(2 * at as u32);
        Some(CallOperands { function, segments, arguments, results, result_list, next })
    }

    /// Reads a string.
    #[inline]
    pub fn text(&mut self) -> &'c [u8] {
        let length = self.u16();
        self.bytes(length.into())
    }

    #[inline]
    fn counted(&mut self, item_size: usize) -> RegisterList<'c> {
        self.position = self.position.wrapping_add(1) & !1;
        let count = usize::from(self.u16());
        RegisterList(self.bytes(count * item_size).as_chunks().0)
    }

    #[inline]
    fn bytes(&mut self, length: usize) -> &'c [u8] {
        let start = self.position as usize;
        self.position = self.position.wrapping_add(length as u32);
        self.code.get(start..start.wrapping_add(length)).unwrap_or_else(|| {
            core::hint::cold_path();
            &[]
        })
    }

    #[inline]
    fn byte(&mut self) -> u8 {
        let byte = self.code.get(self.position as usize).copied();
        self.position = self.position.wrapping_add(1);
        byte.unwrap_or_else(|| {
            core::hint::cold_path();
            0
        })
    }

    #[inline]
    fn array<const N: usize>(&mut self) -> [u8; N] {
        self.bytes(N).try_into().unwrap_or([0; N])
    }
}

/// What follows the opcode of a call.
pub(crate) struct CallOperands<'c> {
    pub function: u32,
    pub segments: RegisterList<'c>,
    pub arguments: RegisterList<'c>,
    pub results: RegisterList<'c>,
    /// Where `results` is in the function.
    pub result_list: u32,
    /// Where the function goes on after the call.
    pub next: u32,
}

/// Register numbers, or segment lengths, in the bytecode.
#[derive(Clone, Copy, Debug, Default)]
pub struct RegisterList<'c>(&'c [[u8; 2]]);

impl<'c> RegisterList<'c> {
    /// How many there are.
    #[inline]
    pub fn len(self) -> usize {
        self.0.len()
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.is_empty()
    }

    /// The one at `index`.
    #[inline]
    pub fn get(self, index: usize) -> Option<u16> {
        self.0.get(index).copied().map(u16::from_le_bytes)
    }

    /// Each in turn.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = u16> + 'c {
        self.0.iter().copied().map(u16::from_le_bytes)
    }
}

/// A way from one block to another.
#[derive(Clone, Copy, Debug)]
pub struct Edge<'c> {
    /// The offset of the block that it leads to.
    pub target: u32,
    copies: RegisterList<'c>,
}

impl<'c> Edge<'c> {
    /// The source and destination of each copy, in the order they are made. A 64-bit value takes two.
    #[inline]
    pub fn copies(self) -> impl ExactSizeIterator<Item = (u16, u16)> + 'c {
        let pairs = self.copies.0.as_chunks().0.iter();
        pairs.map(|&[from, to]| (u16::from_le_bytes(from), u16::from_le_bytes(to)))
    }
}

/// A decoded [`Field`].
#[derive(Clone, Copy, Debug)]
pub enum Operand<'c> {
    /// A register that is read.
    In(Class, u16),
    /// A register that is written.
    Out(Class, u16),
    /// A constant's bits.
    Immediate(u64),
    /// A global's byte offset, or for refs its number.
    Global(Class, u32),
    /// A position in the type table.
    Type(u32),
    /// A constant segment's number.
    Rodata(u32),
    /// A function's or import's number.
    Function(u32),
    /// Registers of one class that are read.
    Choices(Class, RegisterList<'c>),
    /// Registers of any class that are read.
    Inputs(RegisterList<'c>),
    /// Registers of any class that are written.
    Outputs(RegisterList<'c>),
    /// The lengths of variadic arguments.
    Segments(RegisterList<'c>),
    /// A successor of the block. Targets and each of a table's cases come as edges too.
    Edge(Edge<'c>),
    /// A string.
    Text(&'c [u8]),
}

/// The operands of one instruction. Its cursor reaches the next instruction when they run out.
#[derive(Debug)]
pub struct Operands<'r, 'c> {
    cursor: &'r mut Cursor<'c>,
    fields: core::slice::Iter<'static, Field>,
    cases_left: u16,
}

impl<'c> Iterator for Operands<'_, 'c> {
    type Item = Operand<'c>;

    fn next(&mut self) -> Option<Operand<'c>> {
        let cursor = &mut *self.cursor;
        if self.cases_left > 0 {
            self.cases_left -= 1;
            return Some(Operand::Edge(cursor.edge()));
        }
        Some(match *self.fields.next()? {
            Field::In(class) => Operand::In(class, cursor.u16()),
            Field::Out(class) => Operand::Out(class, cursor.u16()),
            Field::Immediate(Class::Wide) => Operand::Immediate(cursor.u64()),
            Field::Immediate(_) => Operand::Immediate(cursor.u32().into()),
            Field::Global(class) => Operand::Global(class, cursor.u32()),
            Field::Type => Operand::Type(cursor.u32()),
            Field::Rodata => Operand::Rodata(cursor.u32()),
            Field::Function => Operand::Function(cursor.u32()),
            Field::Choices(class) => Operand::Choices(class, cursor.list()),
            Field::Inputs => Operand::Inputs(cursor.list()),
            Field::Outputs => Operand::Outputs(cursor.list()),
            Field::Segments => Operand::Segments(cursor.list()),
            Field::Target => {
                Operand::Edge(Edge { target: cursor.u32(), copies: RegisterList::default() })
            }
            Field::Edge => Operand::Edge(cursor.edge()),
            Field::Text => Operand::Text(cursor.text()),
            Field::Cases => {
                self.cases_left = cursor.u16();
                return self.next();
            }
        })
    }
}
