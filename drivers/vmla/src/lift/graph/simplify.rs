//! Shorter ways to the same bits.

use yuree_core::vm::isa::Op;

use super::build::Graph;
use super::nodes::Nodes;
use super::ops::gives_wide;
use super::ranges::range_of;
use crate::layer::{Id, NONE, Narrow, Operation, Rescale};
use crate::observer::Obstacle;

impl Graph<'_> {
    /// A node with the value of `op`, if one is at hand or simpler.
    pub(super) fn simplify(&mut self, op: Op, arguments: [Id; 3]) -> Result<Option<Id>, Obstacle> {
        use Op::*;
        let ([a, b, c], nodes) = (arguments, self.nodes());
        let bits = arguments.map(|id| if id == NONE { Some(0) } else { nodes.constant(id) });
        if let [Some(a), Some(b), Some(c)] = bits {
            let result = op.evaluate([a, b, c]).map_err(|_| Obstacle::FAILS)?;
            return self.constant(result, gives_wide(op)).map(Some);
        }
        let narrow = |size, is_signed| Narrow { size, is_signed };
        Ok(Some(match op {
            AndI32 if bits[0] == Some(0) => a,
            AndI32 if bits[1] == Some(0) => b,
            AddI32 | SubI32 | AddI64 if bits[1] == Some(0) => a,
            BitcastI32F32 | BitcastF32I32 | BitcastI64F64 | BitcastF64I64 => a,
            SelectI32 | SelectI64 | SelectF32 | SelectF64 if let Some(condition) = bits[0] => {
                if condition != 0 {
                    b
                } else {
                    c
                }
            }
            SelectF32 | SelectF64 => return self.choice(op, arguments),
            ExtI8I32S => return self.extension(a, narrow(1, true)),
            ExtI8I32U | TruncI32I8 => return self.extension(a, narrow(1, false)),
            ExtI16I32S => return self.extension(a, narrow(2, true)),
            ExtI16I32U | TruncI32I16 => return self.extension(a, narrow(2, false)),
            TruncI64I32
                if let Some((ExtI32I64S | ExtI32I64U, [word, ..])) = nodes.instruction(a) =>
            {
                word
            }
            TruncI64I32 => return self.rescale(a),
            MinI32S | MaxI32S => return self.clamp(op, a, b),
            FpowiF32 if let Some(exponent @ (2 | 3)) = bits[1] => {
                let square = self.compute(MulF32, &[a, a])?;
                if exponent == 2 { square } else { self.compute(MulF32, &[a, square])? }
            }
            _ => return Ok(None),
        }))
    }

    /// `value` without the extensions that leave its low `size` bytes as they are.
    pub fn low_bytes(&self, mut value: Id, size: u8) -> Id {
        loop {
            value = match self.nodes().instruction(value) {
                Some((Op::ExtI8I32S | Op::ExtI8I32U, [inner, ..])) if size == 1 => inner,
                Some((Op::ExtI16I32S | Op::ExtI16I32U, [inner, ..])) if size <= 2 => inner,
                _ => return value,
            };
        }
    }

    fn extension(&mut self, value: Id, narrow: Narrow) -> Result<Option<Id>, Obstacle> {
        let (value, is_signed) = (self.low_bytes(value, narrow.size), narrow.is_signed);
        let is_whole = |view: u8| self.views[usize::from(view)].size == narrow.size;
        let operation = match self.nodes().operation(value) {
            _ if range_of(self.nodes(), value).is_within(narrow) => return Ok(Some(value)),
            Operation::Load { view, .. } if is_whole(view) => Operation::Load { view, is_signed },
            _ => Operation::Compute {
                arguments: [value, NONE, NONE],
                op: narrow.extension().unwrap_or(Op::Block),
            },
        };
        self.add(operation, false).map(Some)
    }

    /// Takes minimums and maximums with constants together.
    fn clamp(&mut self, op: Op, a: Id, b: Id) -> Result<Option<Id>, Obstacle> {
        let nodes = self.nodes();
        let (value, bound) = match (nodes.constant(a), nodes.constant(b)) {
            (_, Some(bound)) => (a, bound as i32),
            (Some(bound), _) => (b, bound as i32),
            _ => return Ok(None),
        };
        let (value, [low, high]) = nodes.clamp(value).unwrap_or((value, [i32::MIN, i32::MAX]));
        let [low, high] =
            [low, high].map(|it| if op == Op::MinI32S { it.min(bound) } else { it.max(bound) });
        let (low, high) = (self.constant(low as u64, false)?, self.constant(high as u64, false)?);
        self.add(Operation::Clamp { value, low, high }, false).map(Some)
    }

    fn rescale(&mut self, shifted: Id) -> Result<Option<Id>, Obstacle> {
        let Some((mut rescale, value, multiplier, shift)) =
            super::rescale::recognise(self.nodes(), shifted)
        else {
            return Ok(None);
        };
        let multiplier = match self.nodes().constant(multiplier) {
            Some(bits) => self.constant(bits, false)?,
            None => multiplier,
        };
        rescale.is_unsigned &= range_of(self.nodes(), value).least < 0;
        let [factor, amount] = [multiplier, shift].map(|id| self.nodes().constant(id));
        if let Some(amount) = amount {
            rescale.rounds_twice &= amount > Rescale::SHORT_SHIFT.into();
            // Quantised additions move their terms up by multiplying by a power of two.
            let power = factor.filter(|it| it.is_power_of_two() && *it < 1 << 31).map(u64::ilog2);
            if let Some(distance) = power.and_then(|it| u64::from(it).checked_sub(amount)) {
                let distance = self.constant(distance, false)?;
                return self.compute(Op::ShlI32, &[value, distance]).map(Some);
            }
        }
        self.add(Operation::Rescale { value, multiplier, shift, rescale }, false).map(Some)
    }
}

impl Nodes<'_> {
    /// The value that `id` clamps, and the constant bounds, of which the first is not the greater.
    pub fn clamp(self, id: Id) -> Option<(Id, [i32; 2])> {
        let Operation::Clamp { value, low, high } = self.operation(id) else { return None };
        Some((value, [self.constant(low)? as i32, self.constant(high)? as i32]))
    }
}
