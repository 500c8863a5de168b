//! Runs a plan: checks its bounds and that its iterations are independent, then picks a kernel.

use core::cell::Cell;

use yuree_core::Fault;
use yuree_core::memory::{Buffer, Handle, Span, Store};
use yuree_core::vm::isa::Op;
use yuree_core::vm::{Frame, Registers};

use super::Outcome;
use super::launch::Launch;
use super::node::{NONE, Node, Role, element_size};
use super::pattern::{FactorNodes, Shape};
use super::plan::{Plan, Summary};
use super::stages;
use super::strips::{self, Halt, Mode};
use super::values::{Extent, Values, class};
use crate::linalg::{Contraction, Factor, InstructionSet, Numbers, Pace, Space, Usage};

/// A plan with the values and the buffers of one run.
pub struct Nest<'n, 's> {
    pub summary: Summary,
    /// The varying nodes.
    pub steps: &'s [Cell<Node>],
    pub values: &'n Values<'s>,
    pub space: &'n Space<'s>,
    registers: Registers<'s>,
}

/// Runs the nest at the frame's position, from where it paused. Nothing is written if it is refused.
///
/// A plan that was made for all workgroups needs their `launch`.
pub fn run<'s>(
    plan: Plan<'s>,
    frame: Frame<'s>,
    launch: Option<Launch<'_>>,
    instructions: InstructionSet,
) -> Result<Outcome, Fault> {
    let (store, summary, registers) = (frame.object().store(), plan.summary(), frame.registers());
    store.fuel().spend(plan.nodes().len() as u64);
    let values = Values::new(store, plan)?;
    // An index has a stride for each lane of a wide vector.
    let mut extent = None;
    instructions.vectorise(
        #[inline(always)]
        || extent = values.evaluate(registers, launch),
    );
    let Some(Extent { grid, end }) = extent else { return Ok(Outcome::Refused) };
    let (before, steps) = plan.nodes().split_at(summary.first_varying.into());
    let stage = launch.filter(|it| it.reach.is_stage());
    if let Some(stage) = stage
        && !stages::share_scratch(store, before, &values, registers, stage)?
    {
        return Ok(Outcome::Refused);
    }
    // An input that is written moves, which must happen before any address is taken.
    for target in steps.iter().map(Cell::get).filter(|node| node.role == Role::STORE) {
        match registers.slot(target.register).require::<Buffer>() {
            Ok(buffer) if buffer.is_read_only_input() => match stage {
                Some(_) => return Ok(Outcome::Refused),
                None => drop(buffer.writable_span()?),
            },
            _ => {}
        }
    }
    let mut space = Space::new(grid);
    if add_operands(&mut space, steps, &values, registers).is_none() || !space.arrange() {
        return Ok(Outcome::Refused);
    }
    if launch.is_some_and(|it| !it.suits(space.iterations())) {
        return Ok(Outcome::Refused);
    }
    let nest = Nest { summary, steps, values: &values, space: &space, registers };
    let stages_after = match stage.map(|it| stages::after(&nest, it)) {
        Some(None) => return Ok(Outcome::Refused),
        stages => stages.flatten(),
    };
    let outcome =
        match nest.execute(store, instructions, &mut Pace::new(frame.progress(), store.fuel())) {
            Ok(()) => {
                // The interpreter takes the loop's exit itself, when it sees this counter.
                registers.set_bits(class(end.0), end.0.register, end.1);
                if let Some((stage, stages)) = stage.zip(stages_after) {
                    stage.stages.set(stages);
                }
                let multiplies = summary.pattern.shape == Shape::CONTRACTION;
                Outcome::Done {
                    multiply_adds: if multiplies { space.iterations() } else { 0 },
                    covered: launch.and_then(Launch::finishes),
                }
            }
            Err(Halt::Refused) => Outcome::Refused,
            Err(Halt::Paused) => return Ok(Outcome::Paused),
            Err(Halt::Fault(fault)) => return Err(fault),
        };
    frame.progress().set(0);
    Ok(outcome)
}

fn add_operands<'s>(
    space: &mut Space<'s>,
    steps: &[Cell<Node>],
    values: &Values<'s>,
    registers: Registers<'s>,
) -> Option<()> {
    for node in steps.iter().map(Cell::get).filter(|node| node.role.is_operand()) {
        let index = values.index(node.arguments[0]);
        if node.role == Role::INDEX {
            space.add_index(&index)?;
        } else {
            let usage = if node.role == Role::STORE { Usage::Write } else { Usage::Read };
            space.add(buffer(registers, node).ok()?, element_size(node.op())?, &index, usage)?;
        }
    }
    Some(())
}

#[inline]
fn buffer(registers: Registers<'_>, node: Node) -> Result<Span<'_>, Fault> {
    Ok(registers.slot(node.register).require::<Buffer>()?.span())
}

impl<'s> Nest<'_, 's> {
    /// The buffer that `node` reads or writes.
    pub fn buffer(&self, node: Node) -> Result<Span<'s>, Fault> {
        buffer(self.registers, node)
    }

    /// Whether some store's range reaches the `length` bytes at `address`.
    pub fn writes_near(&self, address: usize, length: usize) -> bool {
        self.space.operands().iter().any(|it| it.is_written() && it.reaches(address, length))
    }

    fn execute(
        &self,
        store: &'s Store<'s>,
        instructions: InstructionSet,
        pace: &mut Pace<'_>,
    ) -> Result<(), Halt> {
        let (pattern, space) = (self.summary.pattern, self.space);
        let operand = |id| usize::from(self.values.node(id).operand);
        let fed_back = self.loads_of_stored_elements().ok_or(Halt::Refused)?;
        let is_folding = pattern.shape == Shape::FOLD || pattern.shape == Shape::CONTRACTION;
        let folds = is_folding && fed_back == 1 << operand(pattern.accumulator);
        let stored = || self.values.node(self.values.node(pattern.store).arguments[1]);
        match pattern.shape {
            Shape::FILL => {
                let bits = self.values.bits(stored().arguments[0]);
                Ok(space.fill(operand(pattern.store), bits, pace)?)
            }
            Shape::COPY => Ok(space.copy(stored().operand.into(), operand(pattern.store), pace)?),
            Shape::CONTRACTION if folds => {
                let [a, b] = pattern.factors;
                let numbers = match stored().op() {
                    Op::AddF32 => Numbers::Floats,
                    _ => Numbers::Bytes([self.factor(a), self.factor(b)]),
                };
                let operands = [a.load, b.load, pattern.store].map(operand);
                Ok(space.contract(Contraction { operands, numbers }, instructions, pace)?)
            }
            _ => {
                if self.gathers_from_stored_buffers()? {
                    // Indices can be known ahead of the stores only if no load sees a store.
                    if fed_back != 0 {
                        return Err(Halt::Refused);
                    }
                    strips::run(self, Mode::Rehearse, store, instructions, pace)?;
                }
                strips::run(
                    self,
                    if folds { Mode::MayFold } else { Mode::Plain },
                    store,
                    instructions,
                    pace,
                )
            }
        }
    }

    /// A bit for each load that reads what a store writes. `None` unless every such load, and every
    /// store near another, has the very element of that store in each iteration.
    fn loads_of_stored_elements(&self) -> Option<u32> {
        let accesses = || self.steps.iter().map(Cell::get).filter(|it| it.role.is_operand());
        let mut fed_back = 0;
        for store in accesses().filter(|it| it.role == Role::STORE) {
            for other in accesses().filter(|it| it.operand != store.operand) {
                let (a, b) = (store.operand.into(), other.operand.into());
                if self.space.overlap(a, b) {
                    let stays_fresh =
                        other.loops == store.loops || self.space.serial_dims().is_empty();
                    (self.space.coincide(a, b) && other.role != Role::OUTER_LOAD && stays_fresh)
                        .then_some(())?;
                    fed_back |= u32::from(other.role == Role::LOAD) << b;
                }
            }
        }
        Some(fed_back)
    }

    /// The compiler often binds one allocation as both the input and the output.
    fn gathers_from_stored_buffers(&self) -> Result<bool, Halt> {
        let mut any = false;
        for gather in self.steps.iter().map(Cell::get).filter(|it| it.role == Role::GATHER) {
            let span = self.buffer(gather).map_err(|_| Halt::Refused)?;
            any |= self.writes_near(span.as_ptr().addr(), span.len());
        }
        Ok(any)
    }

    fn factor(&self, nodes: FactorNodes) -> Factor {
        let shift =
            if nodes.zero_point == NONE { 0 } else { self.values.bits(nodes.zero_point) as i32 };
        let zero_point = if nodes.is_added != 0 { shift.wrapping_neg() } else { shift };
        Factor { is_signed: nodes.is_signed != 0, zero_point }
    }
}
