//! Finds a [`Choice`] in comparisons and selections, however they are spelt, by working out what
//! they give in each case.

use yuree_core::vm::isa::Op;

use super::build::Graph;
use super::nodes::Nodes;
use crate::layer::{Choice, Id, NONE, Operation, Ordered, Relation};
use crate::observer::Obstacle;

/// How deep a condition may be.
const DEPTH: u8 = 6;
const LESS: u8 = Relation::Less.bit();
const EQUAL: u8 = Relation::Equal.bit();
const GREATER: u8 = Relation::Greater.bit();
const FIRST_IS_NAN: u8 = Relation::FirstIsNan.bit() | Relation::BothAreNan.bit();
const SECOND_IS_NAN: u8 = Relation::SecondIsNan.bit() | Relation::BothAreNan.bit();

/// Two numbers that are compared. Each method gives a bit for each [`Relation`] between them.
pub struct Comparison<'c> {
    pub nodes: Nodes<'c>,
    pub pair: [Id; 2],
    /// What they have been compared as so far.
    pub numbers: Option<Ordered>,
    /// Two integers that may be compared too, and whether the second is taken to be the lesser.
    pub labels: Option<([Id; 2], bool)>,
}

impl Comparison<'_> {
    /// Where `id` is the second of `options` and not the first, if it is always one of them.
    pub fn picks(&mut self, id: Id, options: [Id; 2]) -> Option<u8> {
        self.picks_within(id, options, DEPTH)
    }

    fn picks_within(&mut self, id: Id, options: [Id; 2], depth: u8) -> Option<u8> {
        if let Some(index) = options.iter().position(|&it| it == id) {
            return Some(index as u8 * Relation::ALL);
        }
        let depth = depth.checked_sub(1)?;
        let (condition, yes, no) = match self.nodes.operation(id) {
            Operation::Choose { first, second, choice } => {
                (self.compares(first, second, choice.numbers, choice.second_wins)?, second, first)
            }
            Operation::Compute { arguments: [a, b, c], op } => {
                let mut order =
                    |numbers, relations| Some((self.compares(a, b, numbers, relations)?, b, a));
                match op {
                    Op::SelectI32 | Op::SelectI64 | Op::SelectF32 | Op::SelectF64 => {
                        (self.holds(a, depth)?, b, c)
                    }
                    Op::MaxI32S => order(Ordered::I32, LESS)?,
                    Op::MinI32S => order(Ordered::I32, GREATER)?,
                    Op::MaxI32U => order(Ordered::U32, LESS)?,
                    Op::MinI32U => order(Ordered::U32, GREATER)?,
                    Op::MaxI64S => order(Ordered::I64, LESS)?,
                    Op::MinI64S => order(Ordered::I64, GREATER)?,
                    _ => return None,
                }
            }
            _ => return None,
        };
        Some(
            condition & self.picks_within(yes, options, depth)?
                | !condition & self.picks_within(no, options, depth)?,
        )
    }

    /// Where `id` is 1, if it is 0 elsewhere.
    fn holds(&mut self, id: Id, depth: u8) -> Option<u8> {
        use Op::*;
        use Ordered::*;
        const UNORDERED: u8 = Relation::UNORDERED;
        if let Some(bits) = self.nodes.constant(id) {
            return (bits <= 1).then_some(bits as u8 * Relation::ALL);
        }
        let ((op, [a, b, c]), depth) = (self.nodes.instruction(id)?, depth.checked_sub(1)?);
        if let Some(([first, second], second_is_less)) = self.labels
            && matches!(op, CmpLtI32S | CmpLtI64S)
            && ([a, b] == [first, second] || [a, b] == [second, first])
        {
            // Where the labels are equal it makes no difference which is picked.
            return Some(u8::from(second_is_less == (a == second)) * Relation::ALL);
        }
        let (numbers, relations) = match op {
            AndI32 => return Some(self.holds(a, depth)? & self.holds(b, depth)?),
            OrI32 => return Some(self.holds(a, depth)? | self.holds(b, depth)?),
            XorI32 => return Some(self.holds(a, depth)? ^ self.holds(b, depth)?),
            CmpNzI32 => return self.holds(a, depth),
            SelectI32 => {
                let condition = self.holds(a, depth)?;
                return Some(
                    condition & self.holds(b, depth)? | !condition & self.holds(c, depth)?,
                );
            }
            CmpNanF32 | CmpNanF64 => {
                self.agree(if op == CmpNanF32 { F32 } else { F64 })?;
                let second = self.picks_within(a, self.pair, depth)?;
                return Some(second & SECOND_IS_NAN | !second & FIRST_IS_NAN);
            }
            CmpLtF32O | CmpLtF64O => (None, LESS),
            CmpLtF32U | CmpLtF64U => (None, LESS | UNORDERED),
            CmpLteF32O | CmpLteF64O => (None, LESS | EQUAL),
            CmpLteF32U | CmpLteF64U => (None, LESS | EQUAL | UNORDERED),
            CmpEqF32O | CmpEqF64O => (None, EQUAL),
            CmpEqF32U | CmpEqF64U => (None, EQUAL | UNORDERED),
            CmpNeF32O | CmpNeF64O => (None, LESS | GREATER),
            CmpNeF32U | CmpNeF64U => (None, LESS | GREATER | UNORDERED),
            CmpLtI32S => (Some(I32), LESS),
            CmpLtI32U => (Some(U32), LESS),
            CmpLtI64S => (Some(I64), LESS),
            CmpEqI32 => (Some(self.numbers.filter(|&it| it == U32).unwrap_or(I32)), EQUAL),
            CmpEqI64 => (Some(I64), EQUAL),
            _ => return None,
        };
        let floats = if self.nodes.step(a).is_wide() { F64 } else { F32 };
        self.compares(a, b, numbers.unwrap_or(floats), relations)
    }

    /// Where `a` stands to `b` in one of `relations`.
    fn compares(&mut self, a: Id, b: Id, numbers: Ordered, relations: u8) -> Option<u8> {
        self.agree(numbers)?;
        let [first, second] = self.pair;
        let has = |relation: u8| if relations & relation != 0 { Relation::ALL } else { 0 };
        let with_itself = |nan: u8| has(EQUAL) & !nan | has(Relation::BothAreNan.bit()) & nan;
        Some(match [a, b] {
            pair if pair == [first, second] => relations,
            pair if pair == [second, first] => {
                Choice { numbers, second_wins: relations }.swapped().second_wins ^ Relation::ALL
            }
            pair if pair == [first; 2] => with_itself(FIRST_IS_NAN),
            pair if pair == [second; 2] => with_itself(SECOND_IS_NAN),
            _ => return None,
        })
    }

    fn agree(&mut self, numbers: Ordered) -> Option<()> {
        (*self.numbers.get_or_insert(numbers) == numbers).then_some(())
    }
}

impl Graph<'_> {
    /// The selection of floats as one choice, if it is one.
    pub(super) fn choice(
        &mut self,
        op: Op,
        [condition, yes, no]: [Id; 3],
    ) -> Result<Option<Id>, Obstacle> {
        let nodes = self.nodes();
        let inner = |id: Id| match nodes.operation(id) {
            Operation::Choose { first, second, .. } => [first, second],
            _ => [NONE; 2],
        };
        let numbers = if op == Op::SelectF32 { Ordered::F32 } else { Ordered::F64 };
        let found = [inner(no), inner(yes), [no, yes]]
            .into_iter()
            .filter(|[a, b]| a != b)
            .find_map(|pair| {
                let mut comparison =
                    Comparison { nodes, pair, numbers: Some(numbers), labels: None };
                let condition = comparison.holds(condition, DEPTH)?;
                let second_wins = condition & comparison.picks(yes, pair)?
                    | !condition & comparison.picks(no, pair)?;
                Some((pair, Choice { numbers, second_wins }))
            });
        let Some(([mut first, mut second], mut choice)) = found else { return Ok(None) };
        if nodes.constant(first).is_some() {
            (first, second, choice) = (second, first, choice.swapped());
        }
        // A constant that is a number leaves two cases out, which may as well be like the third.
        if numbers == Ordered::F32
            && nodes.constant(second).is_some_and(|it| !f32::from_bits(it as u32).is_nan())
        {
            let unordered =
                if choice.takes_second(Relation::FirstIsNan) { Relation::UNORDERED } else { 0 };
            choice.second_wins = choice.second_wins & !Relation::UNORDERED | unordered;
        }
        self.add(Operation::Choose { first, second, choice }, numbers == Ordered::F64).map(Some)
    }
}
