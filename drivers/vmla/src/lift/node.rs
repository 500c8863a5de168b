//! The values and effects of a loop nest, as a graph.

use bytemuck::{Pod, Zeroable};
use yuree_core::vm::isa::Op;

/// A node's position in its graph.
pub type Id = u16;
pub const NONE: Id = Id::MAX;

#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Role(u8);

impl Role {
    /// What `register` holds when the nest starts.
    pub const INPUT: Self = Self(0);
    /// A number, whose bits take the place of the arguments and the register.
    pub const CONSTANT: Self = Self(1);
    /// A scalar instruction.
    pub const COMPUTE: Self = Self(2);
    /// A loop's counter, in `register`. Its arguments are the start, the bound and the step.
    pub const COUNTER: Self = Self(3);
    /// A comparison that the plan takes to be false in every iteration.
    pub const ASSUME: Self = Self(4);
    /// A uniform value in every lane.
    pub const SPLAT: Self = Self(5);
    /// An affine value in lanes.
    pub const INDEX: Self = Self(6);
    /// A load from the buffer in `register`, at a uniform or affine index.
    pub const LOAD: Self = Self(7);
    /// A load like that outside the innermost loop, which the plan moves inside it.
    pub const OUTER_LOAD: Self = Self(8);
    /// A load at a varying index.
    pub const GATHER: Self = Self(9);
    /// A store of the second argument, at a uniform or affine index.
    pub const STORE: Self = Self(10);
    /// A [`Rescale`](super::rescale::Rescale) of a value, by a multiplier and a shift.
    pub const RESCALE: Self = Self(11);
    /// A [`Choice`](super::choice::Choice) among two or three values.
    pub const CHOICE: Self = Self(12);
    /// The number of workgroups along the axis that `register` names.
    pub const WORKGROUP_COUNT: Self = Self(13);
    /// The constant of the dispatch at the index that its argument gives.
    pub const DISPATCH_CONSTANT: Self = Self(14);
    /// An index into a workgroup's [scratch](super::stages) in `register`, moved to that
    /// workgroup's part of it. The second argument is the size of a part.
    pub const SCRATCH_INDEX: Self = Self(15);
    /// The workgroup's position along the axis that `register` names.
    pub const WORKGROUP: Self = Self(16);

    pub fn is_load(self) -> bool {
        self == Self::LOAD || self == Self::OUTER_LOAD
    }

    /// Whether the node is an operand of the nest's [`Space`](crate::linalg::Space).
    pub fn is_operand(self) -> bool {
        self.is_load() || self == Self::STORE || self == Self::INDEX
    }
}

/// How a value changes over the nest. Each form includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub struct Form(u8);

impl Form {
    /// Not at all: worked out once when the nest starts.
    pub const UNIFORM: Self = Self(0);
    /// By a stride for each loop: the strides are worked out when the nest starts.
    pub const AFFINE: Self = Self(1);
    /// In any other way: worked out for each iteration, in strips.
    pub const VARYING: Self = Self(2);
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    pub arguments: [Id; 3],
    pub register: u16,
    op: u16,
    pub role: Role,
    pub form: Form,
    /// 2 for a 64-bit value, 1 for a 32-bit one, 0 for an effect.
    pub words: u8,
    /// A bit for each loop that the value depends on.
    pub loops: u8,
    /// Where a varying value's lanes are kept.
    pub slot: u8,
    /// Its position among the operands, if it is one.
    pub operand: u8,
}

impl Node {
    pub fn new(role: Role, op: Op, form: Form, words: u8, given: &[Id]) -> Self {
        let mut arguments = [NONE; 3];
        arguments[..given.len()].copy_from_slice(given);
        Self { arguments, op: op as u16, role, form, words, ..Self::zeroed() }
    }

    pub fn constant(bits: u64, words: u8) -> Self {
        let [a, b, c, register] = bytemuck::cast(bits);
        Self { register, ..Self::new(Role::CONSTANT, Op::Block, Form::UNIFORM, words, &[a, b, c]) }
    }

    pub fn with_register(self, register: u16) -> Self {
        Self { register, ..self }
    }

    pub fn with_loops(self, loops: u8) -> Self {
        Self { loops, ..self }
    }

    pub fn with_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub fn constant_bits(self) -> Option<u64> {
        let [a, b, c] = self.arguments;
        (self.role == Role::CONSTANT).then(|| bytemuck::cast([a, b, c, self.register]))
    }

    #[inline(always)]
    pub fn op(self) -> Op {
        Op::numbered(self.op).unwrap_or(Op::Block)
    }

    /// The instruction, if the node computes one.
    pub fn computes(self) -> Option<Op> {
        (self.role == Role::COMPUTE).then(|| self.op())
    }

    /// The nodes that this one uses.
    pub fn inputs(self) -> impl Iterator<Item = Id> + Clone {
        self.arguments.into_iter().filter(move |&id| id != NONE && self.role != Role::CONSTANT)
    }

    pub fn is_wide(self) -> bool {
        self.words == 2
    }

    /// Whether the node fails when a divisor is zero.
    pub fn divides(self) -> bool {
        self.computes().is_some_and(is_division)
    }
}

pub fn is_division(op: Op) -> bool {
    is_quotient(op) || matches!(op, Op::RemI32S | Op::RemI32U | Op::RemI64S | Op::RemI64U)
}

pub fn is_quotient(op: Op) -> bool {
    matches!(op, Op::DivI32S | Op::DivI32U | Op::DivI64S | Op::DivI64U)
}

pub fn is_less_than(op: Op) -> bool {
    matches!(op, Op::CmpLtI32S | Op::CmpLtI32U | Op::CmpLtI64S | Op::CmpLtI64U)
}

/// The size of the element that `op` loads or stores, if it does either.
#[inline(always)]
pub fn element_size(op: Op) -> Option<usize> {
    use Op::*;
    Some(match op {
        BufferLoadI8U | BufferLoadI8S | BufferStoreI8 => 1,
        BufferLoadI16U | BufferLoadI16S | BufferStoreI16 => 2,
        BufferLoadI32 | BufferLoadF32 | BufferStoreI32 | BufferStoreF32 => 4,
        BufferLoadI64 | BufferLoadF64 | BufferStoreI64 | BufferStoreF64 => 8,
        _ => return None,
    })
}

pub fn is_constant(op: Op) -> bool {
    use Op::*;
    matches!(op, ConstI32 | ConstI64 | ConstF32 | ConstF64)
        || matches!(op, ConstI32Zero | ConstI64Zero | ConstF32Zero | ConstF64Zero)
}
