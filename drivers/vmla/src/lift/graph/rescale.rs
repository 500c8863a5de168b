//! Finds a [`Rescale`] in the dozen 64-bit instructions that the compiler spells it with.

use yuree_core::vm::isa::Op;

use super::nodes::Nodes;
use crate::layer::{Id, Rescale};

/// The form, the value, the multiplier and the shift, if `shifted` is a rescale's last step. A
/// constant multiplier has yet to be narrowed to 32 bits.
pub fn recognise(nodes: Nodes<'_>, shifted: Id) -> Option<(Rescale, Id, Id, Id)> {
    let [sum, shift, _] = nodes.arguments(shifted, Op::ShrI64S)?;
    let (sum, nudge) = without_nudge(nodes, sum, shift)?;
    let [a, b, rounding] = nodes.arguments(sum, Op::FmaI64)?;
    is_half(nodes, rounding, shift).then_some(())?;
    [[a, b], [b, a]].into_iter().find_map(|[wide, multiplier]| {
        let unsigned = nodes.arguments(wide, Op::ExtI32I64U);
        let [value, ..] = unsigned.or(nodes.arguments(wide, Op::ExtI32I64S))?;
        let form = Rescale { is_unsigned: unsigned.is_some(), rounds_twice: nudge.is_some() };
        let multiplier = match nodes.arguments(multiplier, Op::ExtI32I64S) {
            Some([narrow, ..]) => narrow,
            None => i32::try_from(nodes.constant(multiplier)? as i64).ok().and(Some(multiplier))?,
        };
        let is_right = nudge.is_none_or(|nudge| is_nudge(nodes, nudge, value, form).is_some());
        is_right.then_some((form, value, multiplier, shift))
    })
}

/// The sum before it is nudged for a long shift, and the nudge if there is one.
fn without_nudge(nodes: Nodes<'_>, sum: Id, shift: Id) -> Option<(Id, Option<Id>)> {
    let (nudged, plain) = match nodes.arguments(sum, Op::SelectI64) {
        Some([is_long, nudged, plain]) => {
            let [bound, tested, _] = nodes.arguments(is_long, Op::CmpLtI32U)?;
            (is(nodes, bound, Rescale::SHORT_SHIFT.into()) && tested == shift)
                .then_some((nudged, Some(plain)))?
        }
        None if nodes.constant(shift).is_some_and(|it| it > Rescale::SHORT_SHIFT.into()) => {
            (sum, None)
        }
        None => return Some((sum, None)),
    };
    let Some([a, b, _]) = nodes.arguments(nudged, Op::AddI64) else {
        return plain.is_none().then_some((sum, None));
    };
    let (sum, nudge) = if nodes.arguments(a, Op::FmaI64).is_some() { (a, b) } else { (b, a) };
    plain.is_none_or(|plain| plain == sum).then_some((sum, Some(nudge)))
}

fn is_half(nodes: Nodes<'_>, rounding: Id, shift: Id) -> bool {
    let from_shift = || {
        let [power, once, _] = nodes.arguments(rounding, Op::ShrI64U)?;
        let [one, amount, _] = nodes.arguments(power, Op::ShlI64)?;
        Some(is(nodes, once, 1) && is(nodes, one, 1) && amount == shift)
    };
    let as_constant =
        || Some(nodes.constant(rounding)? == Rescale::half(nodes.constant(shift)? as u32));
    from_shift().or_else(as_constant).unwrap_or(false)
}

fn is_nudge(nodes: Nodes<'_>, nudge: Id, value: Id, form: Rescale) -> Option<()> {
    let [is_positive, up, down] = nodes.arguments(nudge, Op::SelectI64)?;
    let [is_negative, one, _] = nodes.arguments(is_positive, Op::XorI32)?;
    let less = if form.is_unsigned { Op::CmpLtI32U } else { Op::CmpLtI32S };
    let [tested, zero, _] = nodes.arguments(is_negative, less)?;
    let constants = [(up, Rescale::NUDGE), (down, -Rescale::NUDGE), (one, 1), (zero, 0)];
    (tested == value && constants.iter().all(|&(id, it)| is(nodes, id, it))).then_some(())
}

fn is(nodes: Nodes<'_>, id: Id, value: i64) -> bool {
    nodes.constant(id) == Some(value as u64)
}
