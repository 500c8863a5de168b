//! Builds a nest's graph, working out each value's form and simplifying on the way.
//!
//! Each method gives `None` when the nest cannot be lifted.

use core::cell::Cell;

use yuree_core::vm::isa::Op;

use super::choice::Choice;
use super::constants::Constants;
use super::launch::GRID_LOOPS;
use super::node::{Form, Id, NONE, Node, Role, element_size, is_division, is_less_than};
use super::rescale::{Multiplier, Rescale};
use crate::observer::Obstacle;

pub struct Graph<'s> {
    nodes: &'s [Cell<Node>],
    count: usize,
    /// Whether to take quotients and remainders of affine values to be affine, as they are in a
    /// loop that the compiler collapsed from several. The nest checks that when it starts.
    splits_loops: bool,
    has_split: bool,
    spans_grid: bool,
    constants: &'s Constants<'s>,
    /// Why the nest cannot be lifted, once a method has given `None`.
    pub obstacle: Obstacle,
}

impl<'s> Graph<'s> {
    pub fn new(room: &'s [Cell<Node>], constants: &'s Constants<'s>, splits_loops: bool) -> Self {
        let obstacle = Obstacle::IRREGULAR;
        Self {
            nodes: room,
            count: 0,
            splits_loops,
            has_split: false,
            spans_grid: false,
            constants,
            obstacle,
        }
    }

    /// Gives `None`, because of `obstacle`, unless the condition holds.
    pub fn require(&mut self, holds: bool, obstacle: Obstacle) -> Option<()> {
        if !holds {
            self.obstacle = obstacle;
        }
        holds.then_some(())
    }

    /// The bits of a value that is the same in every run.
    pub fn known(&self, id: Id) -> Option<u64> {
        match self.node(id) {
            node if node.role == Role::INPUT => self.constants.get(node.register, node.words),
            node => node.constant_bits(),
        }
    }

    pub fn nodes(&self) -> &'s [Cell<Node>] {
        &self.nodes[..self.count]
    }

    pub fn node(&self, id: Id) -> Node {
        self.nodes[usize::from(id)].get()
    }

    /// The arguments of `id`, as they were before they were put in lanes.
    pub fn sources(&self, id: Id) -> [Id; 3] {
        let node = self.node(id);
        let mut arguments = node.arguments;
        for argument in &mut arguments[..node.inputs().count()] {
            let lanes = self.node(*argument);
            if lanes.role == Role::SPLAT || lanes.role == Role::INDEX {
                *argument = lanes.arguments[0];
            }
        }
        arguments
    }

    /// The [sources](Graph::sources) of `id`, if it computes `op`.
    pub fn arguments(&self, id: Id, op: Op) -> Option<[Id; 3]> {
        (self.node(id).computes() == Some(op)).then(|| self.sources(id))
    }

    /// Whether some quotient or remainder was taken to be affine.
    pub fn has_split(&self) -> bool {
        self.has_split
    }

    /// Whether some comparison was taken to be false.
    pub fn has_assumed(&self) -> bool {
        self.find(|node| node.role == Role::ASSUME).is_some()
    }

    /// Whether the outer loops are a dispatch's workgroups.
    pub fn spans_grid(&self) -> bool {
        self.spans_grid
    }

    /// Drops the nodes after the first `count`.
    pub fn truncate(&mut self, count: usize) {
        self.count = self.count.min(count);
    }

    pub fn input(&mut self, register: u16, words: u8) -> Option<Id> {
        let is_same = |it: Node| (it.role, it.register, it.words) == (Role::INPUT, register, words);
        let node = Node::new(Role::INPUT, Op::Block, Form::UNIFORM, words, &[]);
        self.find(is_same).or_else(|| self.push(node.with_register(register)))
    }

    pub fn constant(&mut self, bits: u64, words: u8) -> Option<Id> {
        self.push(Node::constant(bits, words))
    }

    /// The workgroup's position along `axis`, and the number of workgroups there.
    pub fn workgroup(&mut self, axis: u16) -> Option<[Id; 2]> {
        self.spans_grid = true;
        let node = |role, form| Node::new(role, Op::Block, form, 1, &[]).with_register(axis);
        let position = node(Role::WORKGROUP, Form::AFFINE).with_loops(1 << axis);
        Some([self.push(position)?, self.push(node(Role::WORKGROUP_COUNT, Form::UNIFORM))?])
    }

    pub fn dispatch_constant(&mut self, index: Id) -> Option<Id> {
        self.push(Node::new(Role::DISPATCH_CONSTANT, Op::Block, Form::UNIFORM, 1, &[index]))
    }

    /// Where `access` finds element `index` of scratch that has `size` bytes for each workgroup.
    pub fn scratch_index(&mut self, access: Op, buffer: u16, [index, size]: [Id; 2]) -> Option<Id> {
        (self.node(index).form != Form::VARYING).then_some(())?;
        let node = Node::new(Role::SCRATCH_INDEX, access, Form::AFFINE, 2, &[index, size]);
        let is_same = |it: Node| {
            (it.role, it.register, it.arguments) == (node.role, buffer, node.arguments)
                && element_size(it.op()) == element_size(access)
        };
        self.find(is_same).or_else(|| self.push(node.with_register(buffer).with_loops(GRID_LOOPS)))
    }

    /// The counter of the loop at `depth`, which runs while `compare` holds. `ends` are its start
    /// and its bound; the step may come later.
    pub fn counter(&mut self, compare: Op, register: u16, ends: &[Id], depth: usize) -> Option<Id> {
        let is_fixed = ends.iter().all(|&end| self.node(end).form == Form::UNIFORM);
        self.require(is_fixed, Obstacle::DEPENDENT_BOUND)?;
        let node = Node::new(Role::COUNTER, compare, Form::AFFINE, self.node(ends[0]).words, ends);
        self.push(node.with_register(register).with_loops(1 << depth))
    }

    /// Takes the counter's step from `next`, its value at the end of an iteration.
    pub fn close_counter(&mut self, counter: Id, next: Id) -> Option<()> {
        let sum = self.node(next);
        matches!(sum.computes(), Some(Op::AddI32 | Op::AddI64)).then_some(())?;
        let step = match sum.arguments {
            [first, step, _] | [step, first, _] if first == counter => step,
            _ => return None,
        };
        let mut node = self.node(counter);
        node.arguments[2] = step;
        self.nodes[usize::from(counter)].set(node);
        (self.node(step).form == Form::UNIFORM).then_some(())
    }

    pub fn compute(&mut self, op: Op, words: u8, arguments: &[Id]) -> Option<Id> {
        let mut node = Node::new(Role::COMPUTE, op, Form::UNIFORM, words, arguments);
        if let Some(simpler) = self.simplify(node) {
            return Some(simpler);
        }
        node.form = self.form_of(node);
        self.has_split |= node.form == Form::AFFINE && is_division(op);
        if node.form == Form::VARYING {
            for argument in &mut node.arguments[..arguments.len()] {
                *argument = self.in_lanes(*argument)?;
            }
        }
        self.push(node)
    }

    pub fn load(&mut self, op: Op, words: u8, buffer: u16, index: Id) -> Option<Id> {
        let role = if self.node(index).form == Form::VARYING { Role::GATHER } else { Role::LOAD };
        self.push(Node::new(role, op, Form::VARYING, words, &[index]).with_register(buffer))
    }

    /// Notes that the loads from node `first` on lie outside the innermost loop.
    pub fn mark_outer_loads(&self, first: usize) {
        for node in self.nodes()[first..].iter().filter(|node| node.get().role == Role::LOAD) {
            node.set(node.get().with_role(Role::OUTER_LOAD));
        }
    }

    pub fn store(&mut self, op: Op, buffer: u16, index: Id, mut value: Id) -> Option<()> {
        self.require(self.node(index).form != Form::VARYING, Obstacle::COMPUTED_STORE)?;
        let stored = self.node(value);
        let [a, b, c] = stored.arguments;
        let accumulates = |it: Node| it.role == Role::LOAD && it.register == buffer;
        match (stored.computes(), element_size(op)?) {
            (Some(Op::TruncI32I8), 1) | (Some(Op::TruncI32I16), ..=2) => value = a,
            // Apart, the product and the sum fit both the contraction and the fold patterns.
            (Some(fused @ (Op::FmaI32 | Op::FmaF32)), _) if accumulates(self.node(c)) => {
                let is_float = fused == Op::FmaF32;
                let (mul, add) =
                    if is_float { (Op::MulF32, Op::AddF32) } else { (Op::MulI32, Op::AddI32) };
                let product = self.compute(mul, 1, &[a, b])?;
                value = self.compute(add, 1, &[product, c])?;
            }
            _ => {}
        }
        let value = self.in_lanes(value)?;
        let node = Node::new(Role::STORE, op, Form::VARYING, 0, &[index, value]);
        self.push(node.with_register(buffer)).map(drop)
    }

    fn form_of(&self, node: Node) -> Form {
        use Op::*;
        let [a, b, c] =
            node.arguments.map(|id| if id == NONE { Form::UNIFORM } else { self.node(id).form });
        let is_linear = match node.op() {
            AddI32 | AddI64 | SubI32 | SubI64 | TruncI64I32 | ExtI32I64S | ExtI32I64U => true,
            MulI32 | MulI64 | FmaI32 | FmaI64 => a == Form::UNIFORM || b == Form::UNIFORM,
            ShlI32 | ShlI64 => b == Form::UNIFORM,
            op => self.splits_loops && is_division(op) && b == Form::UNIFORM,
        };
        match a.max(b).max(c) {
            Form::AFFINE if !is_linear => Form::VARYING,
            form => form,
        }
    }

    /// A node that has the value that `node` would have, if one is at hand or simpler.
    fn simplify(&mut self, node: Node) -> Option<Id> {
        use Op::*;
        let [a, b, c] = node.arguments;
        let first = self.node(a);
        let bits = |id: Id| if id == NONE { Some(0) } else { self.node(id).constant_bits() };
        if let [Some(a), Some(b), Some(c)] = node.arguments.map(bits) {
            return self.constant(node.op().evaluate([a, b, c]).ok()?, node.words);
        }
        let loads = |op: Op| first.role != Role::COMPUTE && first.op() == op;
        match node.op() {
            AndI32 if bits(a) == Some(0) => Some(a),
            AndI32 if bits(b) == Some(0) => Some(b),
            SelectF32 | MinI32S if first.form == Form::VARYING => self.choice(node),
            FpowiF32 if let Some(exponent @ (2 | 3)) = self.known(b) => {
                let square = self.compute(MulF32, 1, &[a, a])?;
                if exponent == 2 { Some(square) } else { self.compute(MulF32, 1, &[a, square]) }
            }
            // A workgroup's size is the lesser of what is left and a whole tile.
            MinI64S if self.spans_grid && first.form == Form::AFFINE => {
                self.assume_false(CmpLtI64S, a, b).map(|_| b)
            }
            SelectI32 | SelectI64 | SelectF32 | SelectF64 => {
                Some(if bits(a)? != 0 { b } else { c })
            }
            ExtI8I32S if loads(BufferLoadI8S) => Some(a),
            ExtI8I32U if loads(BufferLoadI8U) => Some(a),
            ExtI16I32S if loads(BufferLoadI16S) => Some(a),
            ExtI16I32U if loads(BufferLoadI16U) => Some(a),
            BitcastI32F32 | BitcastF32I32 | BitcastI64F64 | BitcastF64I64 => Some(a),
            TruncI64I32 if matches!(first.computes(), Some(ExtI32I64S | ExtI32I64U)) => {
                Some(first.arguments[0])
            }
            TruncI64I32 if first.form == Form::VARYING => self.rescale(a),
            op if self.splits_loops && is_less_than(op) => self.assume_false(op, a, b),
            _ => None,
        }
    }

    fn rescale(&mut self, shifted: Id) -> Option<Id> {
        let (form, value, multiplier, shift) = Rescale::recognise(self, shifted)?;
        let multiplier = match multiplier {
            Multiplier::Node(id) => id,
            Multiplier::Constant(bits) => self.constant((bits as u32).into(), 1)?,
        };
        let arguments = [self.in_lanes(value)?, self.in_lanes(multiplier)?, self.in_lanes(shift)?];
        let node = Node::new(Role::RESCALE, Op::Block, Form::VARYING, 1, &arguments);
        self.push(node.with_register(form.bits()))
    }

    fn choice(&mut self, last: Node) -> Option<Id> {
        let (choice, mut arguments) = Choice::recognise(self, last.op(), last.arguments)?;
        for argument in arguments.iter_mut().filter(|it| **it != NONE) {
            *argument = self.in_lanes(*argument)?;
        }
        let node = Node::new(Role::CHOICE, Op::Block, Form::VARYING, 1, &arguments);
        self.push(node.with_register(choice as u16))
    }

    /// Floor division tests its dividend, its divisor and its remainder for being negative. In a
    /// collapsed loop none ever is.
    fn assume_false(&mut self, op: Op, a: Id, b: Id) -> Option<Id> {
        let divides_by_it =
            |it: Node| it.form == Form::AFFINE && it.divides() && it.arguments[1] == a;
        let is_index = self.node(a).form == Form::AFFINE || self.find(divides_by_it).is_some();
        (is_index && self.node(b).form == Form::UNIFORM).then_some(())?;
        self.push(Node::new(Role::ASSUME, op, Form::AFFINE, 0, &[a, b]))?;
        self.constant(0, 1)
    }

    /// The value of `id` as a varying node.
    fn in_lanes(&mut self, id: Id) -> Option<Id> {
        let node = self.node(id);
        let role = match node.form {
            Form::UNIFORM => Role::SPLAT,
            Form::AFFINE => Role::INDEX,
            _ => return Some(id),
        };
        self.find(|it| it.role == role && it.arguments[0] == id)
            .or_else(|| self.push(Node::new(role, Op::Block, Form::VARYING, node.words, &[id])))
    }

    fn find(&self, matches: impl Fn(Node) -> bool) -> Option<Id> {
        self.nodes().iter().position(|node| matches(node.get())).map(|id| id as Id)
    }

    fn push(&mut self, node: Node) -> Option<Id> {
        self.require(self.count < self.nodes.len(), Obstacle::TOO_LARGE)?;
        self.nodes[self.count].set(node);
        self.count += 1;
        Some(self.count as Id - 1)
    }
}
