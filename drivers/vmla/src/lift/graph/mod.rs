//! The steps of one layer while it is built, each simplified as it is added.

mod choice;
mod emit;
mod ranges;
mod rescale;
mod simplify;

use yuree_core::vm::isa::{Class, Field, Op};

pub use choice::Comparison;
pub use ranges::range_of;

use super::require;
use crate::layer::{Id, MOST_VIEWS, NONE, Narrow, Operation, Section, Step, View};
use crate::observer::Obstacle;

const MOST_EFFECTS: usize = 24;

pub struct Graph<'g> {
    room: &'g mut [Step],
    count: usize,
    /// Two numbers for each node, for whoever is copying nodes in or out.
    ids: &'g mut [[Id; 2]],
    pub views: heapless::Vec<View, MOST_VIEWS>,
    /// The nodes that change something, in order.
    pub effects: heapless::Vec<(Section, Id), MOST_EFFECTS>,
}

/// The nodes of a graph or the steps of a layer, for reading.
#[derive(Clone, Copy)]
pub struct Nodes<'n> {
    pub steps: &'n [Step],
    pub views: &'n [View],
}

impl Nodes<'_> {
    pub fn step(self, id: Id) -> Step {
        self.steps[usize::from(id)]
    }

    #[cfg_attr(bare, inline(never))]
    pub fn operation(self, id: Id) -> Operation {
        self.step(id).operation()
    }

    pub fn constant(self, id: Id) -> Option<u64> {
        self.step(id).constant()
    }

    /// The instruction of `id` and its arguments, if it is one.
    pub fn instruction(self, id: Id) -> Option<(Op, [Id; 3])> {
        match self.step(id).operation() {
            Operation::Compute { arguments, op } => Some((op, arguments)),
            _ => None,
        }
    }

    /// The arguments of `id`, if it computes `op`.
    pub fn arguments(self, id: Id, op: Op) -> Option<[Id; 3]> {
        self.instruction(id).filter(|it| it.0 == op).map(|it| it.1)
    }

    /// The other argument of `id` and the constant one, if it computes `op` of two such.
    pub fn with_constant(self, id: Id, op: Op) -> Option<(Id, u64)> {
        let [a, b, _] = self.arguments(id, op)?;
        let is_commutative = !matches!(op, Op::SubI32 | Op::SubF32);
        self.constant(b)
            .map(|bits| (a, bits))
            .or(self.constant(a).filter(|_| is_commutative).map(|bits| (b, bits)))
    }
}

impl<'g> Graph<'g> {
    pub fn new(room: &'g mut [Step], ids: &'g mut [[Id; 2]]) -> Self {
        Self { room, count: 0, ids, views: heapless::Vec::new(), effects: heapless::Vec::new() }
    }

    pub fn nodes(&self) -> Nodes<'_> {
        Nodes { steps: &self.room[..self.count], views: &self.views }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    /// Keeps so many nodes and views, and no effects.
    pub fn truncate(&mut self, nodes: usize, views: usize) {
        self.count = self.count.min(nodes);
        self.views.truncate(views);
        self.effects.clear();
    }

    /// Puts an operation in the place of another. Its inputs must come before it.
    pub fn replace(&mut self, id: Id, operation: Operation) {
        let step = &mut self.room[usize::from(id)];
        *step = Step::new(operation, step.is_wide());
    }

    /// A number that the caller keeps for `id`, until the graph is emitted.
    pub fn note(&mut self, id: usize) -> Result<&mut Id, Obstacle> {
        self.ids.get_mut(id).map(|ids| &mut ids[0]).ok_or(Obstacle::TOO_LARGE)
    }

    pub fn view(&mut self, view: View) -> Result<u8, Obstacle> {
        let known = self.views.iter().position(|it| *it == view);
        if known.is_none() {
            self.views.push(view).map_err(|_| Obstacle::TOO_LARGE)?;
        }
        Ok(known.unwrap_or(self.views.len() - 1) as u8)
    }

    pub fn constant(&mut self, bits: u64, is_wide: bool) -> Result<Id, Obstacle> {
        self.add(Operation::Constant(if is_wide { bits } else { (bits as u32).into() }), is_wide)
    }

    /// `arguments` has as many as the instruction takes.
    pub fn compute(&mut self, op: Op, arguments: &[Id]) -> Result<Id, Obstacle> {
        let arguments = core::array::from_fn(|index| arguments.get(index).copied().unwrap_or(NONE));
        match self.simplify(op, arguments)? {
            Some(simpler) => Ok(simpler),
            None => self.add(Operation::Compute { arguments, op }, gives_wide(op)),
        }
    }

    /// `value` as it would be after a store and a load.
    pub fn narrowed(&mut self, value: Id, narrow: Narrow) -> Result<Id, Obstacle> {
        narrow.extension().map_or(Ok(value), |op| self.compute(op, &[value]))
    }

    pub fn effect(&mut self, section: Section, operation: Operation) -> Result<(), Obstacle> {
        let id = self.push(Step::new(operation, false))?;
        self.effects.push((section, id)).map_err(|_| Obstacle::TOO_LARGE)
    }

    /// Adds a value, unless the graph has it already.
    #[inline(never)]
    pub fn add(&mut self, operation: Operation, is_wide: bool) -> Result<Id, Obstacle> {
        self.add_step(Step::new(operation, is_wide))
    }

    pub fn add_step(&mut self, step: Step) -> Result<Id, Obstacle> {
        let first = step.inputs().iter().max().map_or(0, |&input| usize::from(input));
        let known = self.room[first..self.count].iter().position(|it| *it == step);
        known.map_or_else(|| self.push(step), |offset| Ok((first + offset) as Id))
    }

    pub fn push(&mut self, step: Step) -> Result<Id, Obstacle> {
        require(self.count < self.room.len(), Obstacle::TOO_LARGE)?;
        self.room[self.count] = step;
        self.count += 1;
        Ok(self.count as Id - 1)
    }
}

pub fn gives_wide(op: Op) -> bool {
    op.fields().last() == Some(&Field::Out(Class::Wide))
}

pub fn is_division(op: Op) -> bool {
    is_quotient(op) || matches!(op, Op::RemI32S | Op::RemI32U | Op::RemI64S | Op::RemI64U)
}

pub fn is_quotient(op: Op) -> bool {
    matches!(op, Op::DivI32S | Op::DivI32U | Op::DivI64S | Op::DivI64U)
}
