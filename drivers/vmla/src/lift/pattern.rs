//! Recognises the bodies that have kernels of their own, by their structure alone.

use core::cell::Cell;

use bytemuck::{Pod, Zeroable};
use yuree_core::vm::isa::Op;

use super::choice::Choice;
use super::node::{Id, NONE, Node, Role, element_size};

/// Zero for a body that is none of these.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Shape(u16);

impl Shape {
    /// Stores a uniform value.
    pub const FILL: Self = Self(1);
    /// Stores what it loads.
    pub const COPY: Self = Self(2);
    /// Combines a value with an accumulator in memory, in a way whose order does not matter.
    pub const FOLD: Self = Self(3);
    /// A fold that adds the product of two loads.
    pub const CONTRACTION: Self = Self(4);
}

/// What a body with one store does.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Pattern {
    pub shape: Shape,
    pub store: Id,
    /// For folds and contractions, the load of the accumulator.
    pub accumulator: Id,
    pub factors: [FactorNodes; 2],
}

/// A load, perhaps of a byte that is extended and moved by a zero point.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FactorNodes {
    pub load: Id,
    /// The uniform value that is subtracted or added, or `NONE`.
    pub zero_point: Id,
    pub is_added: u8,
    pub is_signed: u8,
}

impl Pattern {
    pub fn of(nodes: &[Cell<Node>], first_varying: usize) -> Self {
        Body { nodes, steps: &nodes[first_varying..] }.pattern().unwrap_or(Self::zeroed())
    }
}

struct Body<'b> {
    nodes: &'b [Cell<Node>],
    steps: &'b [Cell<Node>],
}

impl Body<'_> {
    fn pattern(&self) -> Option<Pattern> {
        (self.count(|it| it.role == Role::STORE) == 1).then_some(())?;
        let store = self.nodes.iter().position(|it| it.get().role == Role::STORE)? as Id;
        let (target, size) = (self.node(store), element_size(self.node(store).op()));
        let value = self.node(target.arguments[1]);
        let pattern = |shape| Pattern { shape, store, ..Pattern::zeroed() };
        if self.steps.len() == 2 && value.role == Role::SPLAT {
            return Some(pattern(Shape::FILL));
        } else if self.steps.len() == 2 && value.role.is_load() && element_size(value.op()) == size
        {
            return Some(pattern(Shape::COPY));
        }

        let is_whole = size == Some(4 * usize::from(value.words));
        let is_accumulator = |id: Id| {
            let load = self.node(id);
            (load.role, load.register, element_size(load.op()))
                == (Role::LOAD, target.register, size)
                && self.uses(id) == 1
        };
        let [a, b, _] = value.arguments;
        if matches!(Choice::of(value), Some(Choice::GreaterNumber | Choice::Maximum)) {
            let is_fold = is_whole
                && is_accumulator(a)
                && self.uses(target.arguments[1]) == 1
                && self.node(b).role != Role::SPLAT;
            return is_fold.then_some(Pattern { accumulator: a, ..pattern(Shape::FOLD) });
        }
        let combine = value.computes().filter(|&op| is_whole && folds(op))?;
        // Where both could be, the likelier accumulator is the one with the store's own index.
        let order = if self.node(b).arguments[0] == target.arguments[0] {
            [(b, a), (a, b)]
        } else {
            [(a, b), (b, a)]
        };
        let (accumulator, term) = order.into_iter().find(|&(it, _)| is_accumulator(it))?;
        (self.uses(target.arguments[1]) == 1 && self.node(term).role != Role::SPLAT)
            .then_some(())?;
        Some(match self.factors(combine, self.node(term)) {
            Some(factors) => Pattern { accumulator, factors, ..pattern(Shape::CONTRACTION) },
            None => Pattern { accumulator, ..pattern(Shape::FOLD) },
        })
    }

    fn factors(&self, combine: Op, term: Node) -> Option<[FactorNodes; 2]> {
        // These would go unchecked, since a contraction runs no strips.
        (self.count(|it| it.role == Role::GATHER || it.divides()) == 0).then_some(())?;
        let [a, b, _] = term.arguments;
        match (combine, term.computes()?) {
            (Op::AddF32, Op::MulF32) => Some([self.float_factor(a)?, self.float_factor(b)?]),
            (Op::AddI32, Op::MulI32) => Some([self.byte_factor(a)?, self.byte_factor(b)?]),
            _ => None,
        }
    }

    fn float_factor(&self, load: Id) -> Option<FactorNodes> {
        let is_word =
            self.node(load).role.is_load() && element_size(self.node(load).op()) == Some(4);
        is_word.then_some(FactorNodes { load, zero_point: NONE, ..FactorNodes::zeroed() })
    }

    fn byte_factor(&self, id: Id) -> Option<FactorNodes> {
        let is_splat = |id: Id| self.node(id).role == Role::SPLAT;
        let uniform = |splat: Id| self.node(splat).arguments[0];
        let (value, zero_point, is_added) =
            match (self.node(id).computes(), self.node(id).arguments) {
                (Some(Op::SubI32), [value, shift, _]) if is_splat(shift) => {
                    (value, uniform(shift), 0)
                }
                (Some(Op::AddI32), [value, shift, _] | [shift, value, _]) if is_splat(shift) => {
                    (value, uniform(shift), 1)
                }
                _ => (id, NONE, 0),
            };
        let outer = self.node(value);
        let is_extended = matches!(outer.computes(), Some(Op::ExtI8I32S | Op::ExtI8I32U));
        let load = if is_extended { outer.arguments[0] } else { value };
        let is_signed = matches!(outer.op(), Op::ExtI8I32S | Op::BufferLoadI8S).into();
        let is_byte =
            self.node(load).role.is_load() && element_size(self.node(load).op()) == Some(1);
        is_byte.then_some(FactorNodes { load, zero_point, is_added, is_signed })
    }

    fn uses(&self, id: Id) -> usize {
        self.steps.iter().flat_map(|it| it.get().inputs()).filter(|&input| input == id).count()
    }

    fn count(&self, matches: impl Fn(Node) -> bool) -> usize {
        self.steps.iter().filter(|it| matches(it.get())).count()
    }

    fn node(&self, id: Id) -> Node {
        self.nodes[usize::from(id)].get()
    }
}

/// Whether [`super::strips`] can fold with `op`.
fn folds(op: Op) -> bool {
    matches!(op, Op::AddI32 | Op::AddI64 | Op::AddF32 | Op::MinI32S | Op::MaxI32S)
}
