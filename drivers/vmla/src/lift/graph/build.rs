//! Adds nodes, views and effects to a graph.

use yuree_core::vm::isa::Op;

use super::nodes::Nodes;
use super::ops::gives_wide;
use crate::layer::{Id, MOST_VIEWS, NONE, Narrow, Operation, Section, Step, View};
use crate::observer::{Obstacle, require};

const MOST_EFFECTS: usize = 24;

pub struct Graph<'g> {
    pub(super) room: &'g mut [Step],
    pub(super) count: usize,
    /// Two numbers for each node, for whoever is copying nodes in or out.
    pub(super) ids: &'g mut [[Id; 2]],
    pub views: heapless::Vec<View, MOST_VIEWS>,
    /// The nodes that change something, in order.
    pub effects: heapless::Vec<(Section, Id), MOST_EFFECTS>,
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
