//! What a layer computes, one value or effect at a time.

use bytemuck::{Pod, Zeroable};
use yuree_core::vm::isa::Op;

use super::choice::{Choice, Ordered};
use super::rescale::Rescale;

/// A step's position in its layer.
pub type Id = u16;
pub const NONE: Id = Id::MAX;

/// An [`Operation`] as it is stored.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C, align(4))]
pub struct Step {
    /// The inputs, and after them the operation's other fields.
    fields: [u16; 4],
    tag: u8,
    /// Where the value's lanes are kept. Constants are numbered apart.
    pub slot: u8,
    /// A bit for each dimension that the value depends on, and [`WIDE`].
    flags: u16,
}

const WIDE: u16 = 1 << 15;

/// How the low bytes of a word stand for a number.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Narrow {
    pub size: u8,
    pub is_signed: bool,
}

impl Narrow {
    /// The instruction that extends such a number to a word, if it is shorter.
    pub fn extension(self) -> Option<Op> {
        match (self.size, self.is_signed) {
            (1, true) => Some(Op::ExtI8I32S),
            (1, false) => Some(Op::ExtI8I32U),
            (2, true) => Some(Op::ExtI16I32S),
            (2, false) => Some(Op::ExtI16I32U),
            _ => None,
        }
    }
}

/// Values are 32 or 64 bits wide. Narrower elements are extended as they are loaded.
#[derive(Clone, Copy, PartialEq)]
pub enum Operation {
    Constant(u64),
    Load {
        view: u8,
        is_signed: bool,
    },
    Index {
        view: u8,
    },
    /// An accumulator as the previous term left it, read as its memory would be.
    Accumulator {
        number: u8,
        narrow: Narrow,
    },
    /// An accumulator after the last term, or a contraction's finished sum.
    Total {
        number: u8,
    },
    Gather {
        index: Id,
        view: u8,
        is_signed: bool,
    },
    /// A scalar instruction. Arguments that it does not take are [`NONE`].
    Compute {
        arguments: [Id; 3],
        op: Op,
    },
    Rescale {
        value: Id,
        multiplier: Id,
        shift: Id,
        rescale: Rescale,
    },
    /// The signed maximum with `low`, then the minimum with `high`.
    Clamp {
        value: Id,
        low: Id,
        high: Id,
    },
    Choose {
        first: Id,
        second: Id,
        choice: Choice,
    },
    /// As [`Operation::Fold`], and gives each result on the way.
    Scan {
        term: Id,
        number: u8,
        op: Op,
    },
    /// Sets an accumulator.
    Assign {
        value: Id,
        number: u8,
    },
    /// Combines an accumulator with a term, by a commutative instruction.
    Fold {
        term: Id,
        number: u8,
        op: Op,
    },
    /// Chooses between an accumulator, which is first, and a term.
    Select {
        term: Id,
        number: u8,
        choice: Choice,
    },
    /// As [`Operation::Select`] for accumulator `number`, while the other of the first two takes
    /// `label` as `follow` says: its first table holds where that is less than the label it has.
    Argument {
        term: Id,
        label: Id,
        number: u8,
        choice: Choice,
        follow: [u8; 2],
    },
    Store {
        value: Id,
        view: u8,
    },
    /// Needs a value only because working it out may fail.
    Check {
        value: Id,
    },
    /// Stores `value`, or combines it with what is there.
    Scatter {
        value: Id,
        index: Id,
        view: u8,
        op: Option<Op>,
    },
}

impl Operation {
    /// Whether it computes with floats.
    pub fn has_floats(self) -> bool {
        use Operation::*;
        match self {
            Compute { op, .. }
            | Fold { op, .. }
            | Scan { op, .. }
            | Scatter { op: Some(op), .. } => op.encoding().0.is_some(),
            Choose { .. } => true,
            Select { choice, .. } | Argument { choice, .. } => {
                matches!(choice.numbers, Ordered::F32 | Ordered::F64)
            }
            _ => false,
        }
    }
}

/// The tags of the operations, which are ordered so that effects come last.
mod tag {
    pub const CONSTANT: u8 = 0;
    pub const LOAD: u8 = 1;
    pub const INDEX: u8 = 2;
    pub const ACCUMULATOR: u8 = 3;
    pub const TOTAL: u8 = 4;
    pub const GATHER: u8 = 5;
    pub const COMPUTE: u8 = 6;
    pub const RESCALE: u8 = 7;
    pub const CLAMP: u8 = 8;
    pub const CHOOSE: u8 = 9;
    pub const SCAN: u8 = 10;
    pub const ASSIGN: u8 = 11;
    pub const FOLD: u8 = 12;
    pub const SELECT: u8 = 13;
    pub const ARGUMENT: u8 = 14;
    pub const STORE: u8 = 15;
    pub const CHECK: u8 = 16;
    pub const SCATTER: u8 = 17;
}

impl Step {
    #[cfg_attr(not(bare), inline(always))]
    pub fn new(operation: Operation, is_wide: bool) -> Self {
        use Operation::*;
        let pair = |low: u8, high: u8| u16::from_le_bytes([low, high]);
        let (tag, fields) = match operation {
            Constant(bits) => (tag::CONSTANT, bytemuck::cast(bits)),
            Load { view, is_signed } => (tag::LOAD, [0, 0, 0, pair(view, is_signed.into())]),
            Index { view } => (tag::INDEX, [0, 0, 0, view.into()]),
            Accumulator { number, narrow } => (
                tag::ACCUMULATOR,
                [0, 0, pair(narrow.size, narrow.is_signed.into()), number.into()],
            ),
            Total { number } => (tag::TOTAL, [0, 0, 0, number.into()]),
            Gather { index, view, is_signed } => {
                (tag::GATHER, [index, 0, 0, pair(view, is_signed.into())])
            }
            Compute { arguments: [a, b, c], op } => (tag::COMPUTE, [a, b, c, op as u16]),
            Rescale { value, multiplier, shift, rescale } => {
                let form = pair(rescale.is_unsigned.into(), rescale.rounds_twice.into());
                (tag::RESCALE, [value, multiplier, shift, form])
            }
            Clamp { value, low, high } => (tag::CLAMP, [value, low, high, 0]),
            Choose { first, second, choice } => (tag::CHOOSE, [first, second, choice.bits(), 0]),
            Scan { term, number, op } => (tag::SCAN, [term, 0, op as u16, number.into()]),
            Assign { value, number } => (tag::ASSIGN, [value, 0, 0, number.into()]),
            Fold { term, number, op } => (tag::FOLD, [term, 0, op as u16, number.into()]),
            Select { term, number, choice } => {
                (tag::SELECT, [term, 0, choice.bits(), number.into()])
            }
            Argument { term, label, number, choice, follow: [less, other] } => {
                (tag::ARGUMENT, [term, label, choice.bits(), pair(less | number << 7, other)])
            }
            Store { value, view } => (tag::STORE, [value, 0, 0, view.into()]),
            Check { value } => (tag::CHECK, [value, 0, 0, 0]),
            Scatter { value, index, view, op } => {
                (tag::SCATTER, [value, index, op.map_or(NONE, |op| op as u16), view.into()])
            }
        };
        Self { fields, tag, slot: 0, flags: if is_wide { WIDE } else { 0 } }
    }

    #[inline(always)]
    pub fn operation(self) -> Operation {
        use Operation::*;
        let [a, b, c, last] = self.fields;
        let [low, high] = last.to_le_bytes();
        let op = |number| Op::numbered(number).unwrap_or(Op::Block);
        match self.tag {
            tag::CONSTANT => Constant(bytemuck::cast(self.fields)),
            tag::LOAD => Load { view: low, is_signed: high != 0 },
            tag::INDEX => Index { view: low },
            tag::ACCUMULATOR => {
                Accumulator { number: low, narrow: Narrow { size: c as u8, is_signed: c > 0xFF } }
            }
            tag::TOTAL => Total { number: low },
            tag::GATHER => Gather { index: a, view: low, is_signed: high != 0 },
            tag::COMPUTE => Compute { arguments: [a, b, c], op: op(last) },
            tag::RESCALE => {
                let rescale = self::Rescale { is_unsigned: low != 0, rounds_twice: high != 0 };
                Rescale { value: a, multiplier: b, shift: c, rescale }
            }
            tag::CLAMP => Clamp { value: a, low: b, high: c },
            tag::CHOOSE => Choose { first: a, second: b, choice: Choice::from_bits(c) },
            tag::SCAN => Scan { term: a, number: low, op: op(c) },
            tag::ASSIGN => Assign { value: a, number: low },
            tag::FOLD => Fold { term: a, number: low, op: op(c) },
            tag::SELECT => Select { term: a, number: low, choice: Choice::from_bits(c) },
            tag::ARGUMENT => {
                let (choice, follow) = (Choice::from_bits(c), [low & 0x7F, high]);
                Argument { term: a, label: b, number: low >> 7, choice, follow }
            }
            tag::STORE => Store { value: a, view: low },
            tag::CHECK => Check { value: a },
            _ => Scatter { value: a, index: b, view: low, op: Op::numbered(c) },
        }
    }

    /// Whether [`Step::new`] could have made its tag.
    pub fn is_known(self) -> bool {
        self.tag <= tag::SCATTER
    }

    /// The steps whose values it uses.
    #[inline]
    pub fn inputs(&self) -> &[Id] {
        &self.fields[..self.input_count()]
    }

    pub fn inputs_mut(&mut self) -> &mut [Id] {
        let count = self.input_count();
        &mut self.fields[..count]
    }

    #[inline]
    fn input_count(&self) -> usize {
        match self.tag {
            ..=tag::TOTAL => 0,
            tag::COMPUTE => {
                1 + usize::from(self.fields[1] != NONE) + usize::from(self.fields[2] != NONE)
            }
            tag::RESCALE | tag::CLAMP => 3,
            tag::CHOOSE | tag::ARGUMENT | tag::SCATTER => 2,
            _ => 1,
        }
    }

    /// The view that it reads or writes.
    #[inline]
    pub fn view(self) -> Option<u8> {
        matches!(self.tag, tag::LOAD | tag::INDEX | tag::GATHER | tag::STORE | tag::SCATTER)
            .then_some(self.fields[3] as u8)
    }

    /// For a step that has a [view](Step::view).
    pub fn set_view(&mut self, view: u8) {
        self.fields[3] = self.fields[3] & 0xFF00 | u16::from(view);
    }

    #[inline]
    pub fn constant(self) -> Option<u64> {
        (self.tag == tag::CONSTANT).then(|| bytemuck::cast(self.fields))
    }

    /// The same, where it lies.
    #[inline]
    pub fn constant_bytes(&self) -> Option<&[u8]> {
        (self.tag == tag::CONSTANT).then(|| bytemuck::bytes_of(&self.fields))
    }

    #[inline]
    pub fn is_total(self) -> bool {
        self.tag == tag::TOTAL
    }

    #[inline]
    pub fn is_load(self) -> bool {
        self.tag == tag::LOAD
    }

    /// Whether it changes a buffer.
    #[inline]
    pub fn writes(self) -> bool {
        matches!(self.tag, tag::STORE | tag::SCATTER)
    }

    /// Whether it changes something and gives no value.
    #[inline]
    pub fn is_effect(self) -> bool {
        self.tag >= tag::ASSIGN
    }

    /// Whether the value has 64 bits.
    #[inline]
    pub fn is_wide(self) -> bool {
        self.flags & WIDE != 0
    }

    /// A bit for each dimension along which the value may change.
    #[inline]
    pub fn moving_dims(self) -> u16 {
        self.flags & !WIDE
    }

    pub fn set_moving_dims(&mut self, dims: u16) {
        self.flags = self.flags & WIDE | dims & !WIDE;
    }
}
