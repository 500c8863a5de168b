//! Minimums, maximums and clamps, which the compiler spells as comparisons and selections.

use yuree_core::vm::isa::Op;

use super::graph::Graph;
use super::node::{Form, Id, Node, Role};

/// Two to four instructions taken as one. Each does with NaN and the zeros just what they did.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Choice {
    Lesser,
    Greater,
    /// The greater of two floats, or the first if the second is NaN.
    GreaterNumber,
    /// The greater of two floats, or one that is NaN.
    Maximum,
    /// A float between a lower and an upper bound.
    ClampFloat,
    /// The same for a signed 32-bit integer.
    ClampInteger,
}

impl Choice {
    /// The choice is kept in place of a node's register.
    pub fn of(node: Node) -> Option<Self> {
        use Choice::*;
        let all = [Lesser, Greater, GreaterNumber, Maximum, ClampFloat, ClampInteger];
        all.get(usize::from(node.register)).copied().filter(|_| node.role == Role::CHOICE)
    }

    /// The choice that `op` completes, and its arguments.
    pub fn recognise(graph: &Graph<'_>, op: Op, [a, b, c]: [Id; 3]) -> Option<(Self, [Id; 3])> {
        let earlier = |id: Id, choice: Self| {
            (Self::of(graph.node(id)) == Some(choice)).then(|| graph.sources(id))
        };
        if op == Op::MinI32S {
            let [value, low, _] = graph.arguments(a, Op::MaxI32S)?;
            // With other bounds, the minimum may be a fold.
            let are_fixed = [low, b].iter().all(|&it| graph.node(it).form == Form::UNIFORM);
            return are_fixed.then_some((Self::ClampInteger, [value, low, b]));
        }
        if let Some([tested, ..]) = graph.arguments(a, Op::CmpNanF32) {
            let pair = earlier(c, Self::Greater)?;
            let choice = if tested == b { Self::Maximum } else { Self::GreaterNumber };
            return (pair[0] == b && pair.contains(&tested)).then_some((choice, pair));
        }
        let pair @ [first, second, _] = graph.arguments(a, Op::CmpLtF32U)?;
        if [b, c] == [first, second] {
            return Some((Self::Lesser, pair));
        }
        ([b, c] == [second, first]).then(|| match earlier(second, Self::Lesser) {
            Some([value, high, _]) => (Self::ClampFloat, [value, first, high]),
            None => (Self::Greater, pair),
        })
    }
}

#[inline(always)]
pub fn lesser(a: f32, b: f32) -> f32 {
    if a >= b { b } else { a }
}

#[inline(always)]
pub fn greater(a: f32, b: f32) -> f32 {
    if a >= b { a } else { b }
}

#[inline(always)]
pub fn greater_number(a: f32, b: f32) -> f32 {
    if (a >= b) | b.is_nan() { a } else { b }
}

#[inline(always)]
pub fn maximum(a: f32, b: f32) -> f32 {
    if (a >= b) | a.is_nan() { a } else { b }
}
