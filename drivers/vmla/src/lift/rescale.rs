//! Fixed-point rescaling, as quantised models do it: a dozen 64-bit instructions taken as one.

use yuree_core::vm::isa::Op;

use super::graph::Graph;
use super::node::{Id, Node};

/// With a longer shift than this, rounding twice differs from rounding once.
const SHORT_SHIFT: u32 = 31;
const NUDGE: i64 = 1 << 30;

/// A multiplication in 64 bits and a shift that rounds: TOSA's `apply_scale`.
#[derive(Clone, Copy)]
pub struct Rescale {
    /// Whether the value is extended with zeros.
    pub is_unsigned: bool,
    pub rounds_twice: bool,
}

/// A multiplier that is in the graph, or one that has yet to be narrowed to 32 bits.
pub enum Multiplier {
    Node(Id),
    Constant(i32),
}

impl Rescale {
    #[inline(always)]
    pub fn apply(self, value: i32, multiplier: i32, shift: u32) -> i32 {
        let wide = if self.is_unsigned { i64::from(value as u32) } else { value.into() };
        let nudge = if self.rounds_twice && shift > SHORT_SHIFT { NUDGE as i32 } else { 0 };
        let nudge = if value < 0 && !self.is_unsigned { -nudge } else { nudge };
        let sum = (wide * i64::from(multiplier)).wrapping_add(half(shift) as i64);
        sum.wrapping_add(nudge.into()).wrapping_shr(shift) as i32
    }

    /// The form is kept in place of a node's register.
    pub fn bits(self) -> u16 {
        u16::from(self.is_unsigned) | u16::from(self.rounds_twice) << 1
    }

    pub fn of(node: Node) -> Self {
        Self { is_unsigned: node.register & 1 != 0, rounds_twice: node.register & 2 != 0 }
    }

    /// The form, the value, the multiplier and the shift, if `shifted` is a rescale's last step.
    pub fn recognise(graph: &Graph<'_>, shifted: Id) -> Option<(Self, Id, Multiplier, Id)> {
        let body = Body(graph);
        let [sum, shift, _] = body.arguments(shifted, Op::ShrI64S)?;
        let (sum, nudge) = body.without_nudge(sum, shift)?;
        let [a, b, rounding] = body.arguments(sum, Op::FmaI64)?;
        body.is_half(rounding, shift).then_some(())?;
        [[a, b], [b, a]].into_iter().find_map(|[wide, multiplier]| {
            let unsigned = body.arguments(wide, Op::ExtI32I64U);
            let [value, ..] = unsigned.or(body.arguments(wide, Op::ExtI32I64S))?;
            let form = Self { is_unsigned: unsigned.is_some(), rounds_twice: nudge.is_some() };
            let multiplier = match body.arguments(multiplier, Op::ExtI32I64S) {
                Some([narrow, ..]) => Multiplier::Node(narrow),
                None => Multiplier::Constant((graph.known(multiplier)? as i64).try_into().ok()?),
            };
            let is_right = nudge.is_none_or(|nudge| body.is_nudge(nudge, value, form).is_some());
            is_right.then_some((form, value, multiplier, shift))
        })
    }
}

#[inline(always)]
fn half(shift: u32) -> u64 {
    1u64.wrapping_shl(shift) >> 1
}

struct Body<'b>(&'b Graph<'b>);

impl Body<'_> {
    /// The sum before it is nudged for a long shift, and the nudge if there is one.
    fn without_nudge(&self, sum: Id, shift: Id) -> Option<(Id, Option<Id>)> {
        let (nudged, plain) = match self.arguments(sum, Op::SelectI64) {
            Some([is_long, nudged, plain]) => {
                let [bound, tested, _] = self.arguments(is_long, Op::CmpLtI32U)?;
                (self.is(bound, SHORT_SHIFT.into()) && tested == shift)
                    .then_some((nudged, Some(plain)))?
            }
            None if self.0.known(shift).is_some_and(|it| it > SHORT_SHIFT.into()) => (sum, None),
            None => return Some((sum, None)),
        };
        let Some([a, b, _]) = self.arguments(nudged, Op::AddI64) else {
            return plain.is_none().then_some((sum, None));
        };
        let (sum, nudge) = if self.arguments(a, Op::FmaI64).is_some() { (a, b) } else { (b, a) };
        plain.is_none_or(|plain| plain == sum).then_some((sum, Some(nudge)))
    }

    fn is_half(&self, rounding: Id, shift: Id) -> bool {
        let from_shift = || {
            let [power, once, _] = self.arguments(rounding, Op::ShrI64U)?;
            let [one, amount, _] = self.arguments(power, Op::ShlI64)?;
            Some(self.is(once, 1) && self.is(one, 1) && amount == shift)
        };
        let as_constant = || Some(self.0.known(rounding)? == half(self.0.known(shift)? as u32));
        from_shift().or_else(as_constant).unwrap_or(false)
    }

    fn is_nudge(&self, nudge: Id, value: Id, form: Rescale) -> Option<()> {
        let [is_positive, up, down] = self.arguments(nudge, Op::SelectI64)?;
        let [is_negative, one, _] = self.arguments(is_positive, Op::XorI32)?;
        let less = if form.is_unsigned { Op::CmpLtI32U } else { Op::CmpLtI32S };
        let [tested, zero, _] = self.arguments(is_negative, less)?;
        let constants = [(up, NUDGE), (down, -NUDGE), (one, 1), (zero, 0)];
        (tested == value && constants.iter().all(|&(id, it)| self.is(id, it))).then_some(())
    }

    fn arguments(&self, id: Id, op: Op) -> Option<[Id; 3]> {
        self.0.arguments(id, op)
    }

    fn is(&self, id: Id, value: i64) -> bool {
        self.0.known(id) == Some(value as u64)
    }
}
