//! One run through a function, on samples and with its loops cut short.

use core::cell::Cell;

use super::samples::Samples;
use super::value::Value;
use crate::Fuel;
use crate::vm::isa::{Cursor, Edge, Op, Operand};

/// How often the second trial goes round a loop: enough to count past any byte.
const LONG_LOOP: u32 = 260;
/// The instructions that a trial may follow, for each byte of code and each round of its loops.
const STEPS_PER_BYTE: u32 = 1;

/// An instruction took a narrow integer for another number.
pub(super) struct Misread;

pub(super) struct Trial<'t> {
    /// The numbers of ref registers lie past its end.
    registers: &'t [Cell<Value>],
    samples: Samples,
    /// Whether other trials might find a misreading that this one does not.
    is_in_doubt: bool,
    is_first: bool,
    /// How many times to go back to the top of each loop.
    rounds: u32,
    rounds_left: u32,
    /// Whether the next condition is that of a loop which has had its rounds.
    is_leaving: bool,
    /// The end of the last instruction that was reached.
    furthest: u32,
}

impl<'t> Trial<'t> {
    /// Says whether other trials might find a misreading.
    #[inline(never)]
    pub fn run(
        code: &[u8],
        registers: &'t [Cell<Value>],
        number: u32,
        fuel: &Fuel,
    ) -> Result<bool, Misread> {
        // Arguments are those of the first workgroup, or else unknown, in case zero skips a loop.
        let argument = if number % 2 == 1 { Value::constant(0) } else { Value::UNKNOWN };
        registers.iter().for_each(|register| register.set(argument));
        let rounds = if number == 1 { LONG_LOOP } else { 1 };
        let mut trial = Self {
            registers,
            samples: Samples::new(number),
            is_in_doubt: false,
            is_first: number == 0,
            rounds,
            rounds_left: rounds,
            is_leaving: false,
            furthest: 0,
        };
        let mut cursor = Cursor::new(code, 0);
        for _ in 0..(code.len() as u32).saturating_mul(STEPS_PER_BYTE + rounds / 8) {
            match cursor.op() {
                None | Some(Op::Return | Op::Fail) => break,
                Some(op) => trial.step(op, &mut cursor)?,
            }
            fuel.spend(1);
        }
        Ok(trial.is_in_doubt)
    }

    fn step(&mut self, op: Op, cursor: &mut Cursor<'_>) -> Result<(), Misread> {
        let is_new = cursor.position() > self.furthest;
        let (mut operands, mut count, mut taken) = ([Value::constant(0); 3], 0, None);
        for operand in cursor.operands(op) {
            let value = match operand {
                Operand::In(_, register) => self.get(register),
                Operand::Immediate(bits) => Value::constant(bits),
                Operand::Out(_, register) => {
                    let (samples, is_in_doubt) = (&mut self.samples, &mut self.is_in_doubt);
                    let result = Value::result(op, operands, samples, is_in_doubt)?;
                    self.set(register, result);
                    continue;
                }
                Operand::Outputs(list) => {
                    list.iter().for_each(|register| self.set(register, Value::UNKNOWN));
                    continue;
                }
                Operand::Edge(edge) => {
                    if taken.is_none() || !self.takes_first_edge(operands[0], is_new) {
                        taken = Some(edge);
                    }
                    continue;
                }
                _ => continue,
            };
            operands[count % 3] = value;
            count += 1;
        }
        self.furthest = self.furthest.max(cursor.position());
        if let Some(edge) = taken {
            self.follow(edge, cursor);
        }
        Ok(())
    }

    /// The first edge of a loop's condition leads to its body.
    fn takes_first_edge(&mut self, condition: Value, is_new: bool) -> bool {
        if is_new {
            self.rounds_left = self.rounds;
        }
        !core::mem::take(&mut self.is_leaving)
            && condition.truth().unwrap_or_else(|| {
                self.rounds_left = self.rounds_left.min(1);
                self.is_first || self.samples.below(8) != 0
            })
    }

    fn follow(&mut self, edge: Edge<'_>, cursor: &mut Cursor<'_>) {
        edge.copies().for_each(|(from, to)| self.set(to, self.get(from)));
        if edge.target < cursor.position() {
            self.is_leaving = self.rounds_left == 0;
            self.rounds_left = self.rounds_left.saturating_sub(1);
        }
        // Other samples may lead through the code that this skips.
        self.is_in_doubt |= edge.target > self.furthest;
        cursor.seek(edge.target);
    }

    #[inline(never)]
    fn get(&self, register: u16) -> Value {
        self.registers.get(usize::from(register)).map_or(Value::UNKNOWN, Cell::get)
    }

    /// Inlined, a copy between registers would link `memmove`, which takes 1.5 KiB of flash.
    #[inline(never)]
    fn set(&self, register: u16, value: Value) {
        if let Some(cell) = self.registers.get(usize::from(register)) {
            cell.set(value);
        }
    }
}
