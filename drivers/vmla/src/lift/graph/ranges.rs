//! What values a 32-bit integer can take.

use yuree_core::vm::isa::Op;

use super::nodes::Nodes;
use crate::layer::{Id, Narrow, Operation};

/// How many steps back to look.
const DEPTH: u8 = 4;

/// Of the word as a signed number.
#[derive(Clone, Copy)]
pub struct Range {
    pub least: i64,
    pub greatest: i64,
}

impl Range {
    const ANY: Self = Self { least: i32::MIN as i64, greatest: i32::MAX as i64 };

    fn of(narrow: Narrow) -> Self {
        let bits = 8 * narrow.size;
        match narrow.is_signed {
            _ if bits >= 32 => Self::ANY,
            true => Self { least: -(1 << (bits - 1)), greatest: (1 << (bits - 1)) - 1 },
            false => Self { least: 0, greatest: (1 << bits) - 1 },
        }
    }

    pub fn is_within(self, narrow: Narrow) -> bool {
        self.fits(Self::of(narrow))
    }

    fn fits(self, other: Self) -> bool {
        other.least <= self.least && self.greatest <= other.greatest
    }
}

pub fn range_of(nodes: Nodes<'_>, id: Id) -> Range {
    range(nodes, id, DEPTH).filter(|it| it.fits(Range::ANY)).unwrap_or(Range::ANY)
}

/// The range that the value would have if nothing wrapped.
fn range(nodes: Nodes<'_>, id: Id, depth: u8) -> Option<Range> {
    let of = |id| range(nodes, id, depth.checked_sub(1)?).filter(|it| it.fits(Range::ANY));
    let between = |least: i64, greatest: i64| Some(Range { least, greatest });
    let narrow = |size, is_signed| Some(Range::of(Narrow { size, is_signed }));
    match nodes.operation(id) {
        Operation::Constant(bits) => between((bits as i32).into(), (bits as i32).into()),
        Operation::Load { view, is_signed } | Operation::Gather { view, is_signed, .. } => {
            narrow(nodes.views[usize::from(view)].size, is_signed)
        }
        Operation::Clamp { .. } => {
            nodes.clamp(id).and_then(|(_, [low, high])| between(low.into(), high.into()))
        }
        Operation::Compute { arguments: [a, b, _], op } => match op {
            Op::ExtI8I32S | Op::ExtI8I32U => narrow(1, op == Op::ExtI8I32S),
            Op::ExtI16I32S | Op::ExtI16I32U => narrow(2, op == Op::ExtI16I32S),
            Op::AddI32 => of(a)
                .zip(of(b))
                .and_then(|(a, b)| between(a.least + b.least, a.greatest + b.greatest)),
            Op::SubI32 => of(a)
                .zip(of(b))
                .and_then(|(a, b)| between(a.least - b.greatest, a.greatest - b.least)),
            Op::ShlI32 => {
                let (a, distance) = (of(a)?, nodes.constant(b)? % 32);
                between(a.least << distance, a.greatest << distance)
            }
            _ => None,
        },
        _ => None,
    }
}
