//! Reads nodes, to match patterns in them.

use yuree_core::vm::isa::Op;

use crate::layer::{Id, Operation, Step, View};

/// The nodes of a graph or the steps of a layer, for reading.
#[derive(Clone, Copy)]
pub struct Nodes<'n> {
    pub steps: &'n [Step],
    pub views: &'n [View],
}

impl Nodes<'_> {
    pub fn step(self, id: Id) -> Step {
        self.steps[usize::from(id)]
    }

    #[cfg_attr(bare, inline(never))]
    pub fn operation(self, id: Id) -> Operation {
        self.step(id).operation()
    }

    pub fn constant(self, id: Id) -> Option<u64> {
        self.step(id).constant()
    }

    /// The instruction of `id` and its arguments, if it is one.
    pub fn instruction(self, id: Id) -> Option<(Op, [Id; 3])> {
        match self.step(id).operation() {
            Operation::Compute { arguments, op } => Some((op, arguments)),
            _ => None,
        }
    }

    /// The arguments of `id`, if it computes `op`.
    pub fn arguments(self, id: Id, op: Op) -> Option<[Id; 3]> {
        self.instruction(id).filter(|it| it.0 == op).map(|it| it.1)
    }

    /// The other argument of `id` and the constant one, if it computes `op` of two such.
    pub fn with_constant(self, id: Id, op: Op) -> Option<(Id, u64)> {
        let [a, b, _] = self.arguments(id, op)?;
        let is_commutative = !matches!(op, Op::SubI32 | Op::SubF32);
        self.constant(b)
            .map(|bits| (a, bits))
            .or(self.constant(a).filter(|_| is_commutative).map(|bits| (b, bits)))
    }
}
