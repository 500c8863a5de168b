//! What a register holds in a trial, and what an instruction makes of it.

use bytemuck::{Pod, Zeroable};

use super::rules::{Making, Reading, Rule};
use super::samples::Samples;
use super::trial::Misread;
use crate::vm::isa::Op;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
pub(super) struct Value {
    pub bits: u64,
    /// 8 or 16 for a narrow integer, and 0 for any other value.
    width: u16,
    flags: u16,
}

/// The bits mean nothing: they come from a global, a call or an operation with no defined result.
const UNKNOWN: u16 = 1;
/// It is a sample, or made from one.
const SAMPLED: u16 = 2;
/// In other trials its upper bits may not be copies of its sign.
const COMPUTED: u16 = 4;

impl Value {
    pub const UNKNOWN: Self = Self { bits: 0, width: 0, flags: UNKNOWN | COMPUTED };

    pub const fn constant(bits: u64) -> Self {
        Self { bits, width: 0, flags: 0 }
    }

    /// Whether it is other than zero, if that is known.
    pub fn truth(self) -> Option<bool> {
        (self.flags & UNKNOWN == 0).then_some(self.bits as u32 != 0)
    }

    /// What `op` gives for `operands`, of which it has the first few and the rest are zero. Sets
    /// `is_in_doubt` if it might misread other samples.
    pub fn result(
        op: Op,
        operands: [Self; 3],
        samples: &mut Samples,
        is_in_doubt: &mut bool,
    ) -> Result<Self, Misread> {
        let Rule { reading, making, .. } = Rule::of(op);
        let [a, b, c] = operands;
        match making {
            Making::Constant => return Ok(a),
            Making::Load8 | Making::Load16 | Making::LoadInteger | Making::LoadFloat => {
                return Ok(Self::sample(op, making, samples));
            }
            // Either choice of an unknown condition will do.
            Making::Choice if op == Op::SelectI32 => {
                let is_first = a.truth().unwrap_or_else(|| samples.below(2) == 0);
                let chosen = if is_first { b } else { c };
                let flags = chosen.flags | (b.flags | c.flags) & !UNKNOWN;
                return Ok(Self { width: b.width.max(c.width), flags, ..chosen });
            }
            _ => {}
        }

        let (width, mut flags) = (a.width.max(b.width).max(c.width), a.flags | b.flags | c.flags);
        let bits = op.evaluate([a.bits, b.bits, c.bits]).unwrap_or_else(|_| {
            flags |= UNKNOWN;
            0
        });
        if width != 0 {
            let takes_loads =
                matches!(reading, Reading::Signed | Reading::Alike) && making != Making::Index;
            *is_in_doubt |= reading != Reading::LowBits && (flags & COMPUTED != 0 || !takes_loads);
            let operands = Narrow { a: a.bits as u32, b: b.bits as u32, spare: 32 - width as u32 };
            if operands.are_undefined(reading, making) {
                flags |= UNKNOWN;
            }
            if flags & UNKNOWN == 0 && operands.are_misread(op, bits as u32) {
                return Err(Misread);
            }
        }

        let width = match making {
            Making::Truncation => 8 << u16::from(op == Op::TruncI32I16),
            // This is also how integers of 1, 2 and 4 bits are widened, perhaps to a whole word.
            Making::Mask if b.flags & SAMPLED == 0 && matches!(b.bits as u32, 1 | 3 | 15) => 0,
            Making::Index if bits as i32 >= 0 => 0,
            Making::Whole => 0,
            _ => width,
        };
        Ok(Self { bits, width, flags: flags | if making == Making::Choice { 0 } else { COMPUTED } })
    }

    fn sample(op: Op, making: Making, samples: &mut Samples) -> Self {
        let width = match making {
            Making::Load8 => 8,
            Making::Load16 => 16,
            _ => 0,
        };
        // Wider numbers often have to be small to get through a clamp.
        let size = if width == 0 { 8 << samples.below(3) } else { width };
        let number = samples.integer(size);
        let bits = match op {
            Op::BufferLoadF32 => (number as f32 / 4.0).to_bits().into(),
            Op::BufferLoadF64 if cfg!(feature = "f64") => (f64::from(number) / 4.0).to_bits(),
            _ => i64::from(number) as u64,
        };
        Self { bits, width: width as u16, flags: SAMPLED | if width == 0 { COMPUTED } else { 0 } }
    }
}

/// The first two operands of an instruction on narrow integers.
#[derive(Clone, Copy)]
struct Narrow {
    a: u32,
    b: u32,
    /// How many bits of a register lie above them.
    spare: u32,
}

impl Narrow {
    /// Whether the source program leaves the result open: a shift by the whole width, or the least
    /// integer divided by -1.
    fn are_undefined(self, reading: Reading, making: Making) -> bool {
        let Self { a, b, spare } = self;
        match making {
            Making::Shift => b << spare >> spare >= 32 - spare,
            Making::Quotient => {
                reading == Reading::Signed && a << spare == 1 << 31 && !b << spare == 0
            }
            _ => false,
        }
    }

    /// Whether `op`, which gave `result`, took them for other numbers than they are.
    fn are_misread(self, op: Op, result: u32) -> bool {
        let (Rule { reading, making, .. }, given) = (Rule::of(op), [self.a, self.b]);
        let signed = given.map(|it| ((it << self.spare) as i32 >> self.spare) as u32);
        let unsigned = given.map(|it| it << self.spare >> self.spare);
        let [a, b] = match reading {
            Reading::LowBits => return false,
            Reading::Signed => signed,
            Reading::Unsigned => unsigned,
            // Two samples are seldom equal, so the result of an equality would show too little.
            Reading::Alike => return given != signed && given != unsigned,
            Reading::IndexLimit => return self.a.min(self.b) >= 1 << (31 - self.spare),
            Reading::Wrong => return true,
        };
        let spare = if making == Making::Whole { 0 } else { self.spare };
        let right = op.evaluate([a.into(), b.into(), 0]);
        right.is_ok_and(|right| (right as u32 ^ result) << spare != 0)
    }
}
