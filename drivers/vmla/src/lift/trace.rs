//! Follows a loop nest through the bytecode, and turns its registers into a graph.
//!
//! A nest is a single path: down through each loop's header, through the body, and back up through
//! each loop's step. A header does nothing but compare its counter with a bound. Only the innermost
//! loop stores. Anything else gives `None`, and leaves the loop to the interpreter, which may still
//! reach an inner loop that is a nest.

use core::cell::Cell;

use bytemuck::{Pod, Zeroable};
use yuree_core::vm::isa::{Class, Cursor, Edge, Field, Op, Operand, REF_BIT};

use super::graph::Graph;
use super::kernel::Scratches;
use super::liveness::{Liveness, RegisterSet, words};
use super::node::{Form, Id, NONE, Role, element_size, is_constant, is_less_than};
use crate::linalg::MOST_DIMS;
use crate::observer::Obstacle;

/// What one number register holds.
#[derive(Clone, Copy, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Word {
    /// A node; or with `part` as [`Word::ENTRY`], the register that had this word at the start.
    source: u16,
    /// Which 32 bits of the node.
    part: u8,
    /// How many loops were open when it was written.
    depth: u8,
}

impl Word {
    const ENTRY: u8 = 2;
    /// Left by a loop that has ended, or by a header's comparison.
    const UNKNOWN: Self = Self { source: NONE, part: 3, depth: 0 };
}

/// A block that compares a counter with a bound, and goes into the loop or out of it.
#[derive(Clone, Copy)]
pub struct Header<'c> {
    pub offset: u32,
    compare: Op,
    counter: u16,
    bound: u16,
    flag: u16,
    body: Edge<'c>,
    pub exit: Edge<'c>,
}

impl<'c> Header<'c> {
    pub fn at(code: &'c [u8], offset: u32) -> Option<Self> {
        let mut cursor = Cursor::new(code, offset + 1);
        let compare = cursor.op().filter(|&op| is_less_than(op))?;
        let (counter, bound, flag) = (cursor.u16(), cursor.u16(), cursor.u16());
        (cursor.op() == Some(Op::CondBr) && cursor.u16() == flag).then_some(())?;
        Some(Self {
            offset,
            compare,
            counter,
            bound,
            flag,
            body: cursor.edge(),
            exit: cursor.edge(),
        })
    }

    fn class(&self) -> Class {
        if self.compare.fields()[0] == Field::In(Class::Wide) { Class::Wide } else { Class::Word }
    }
}

struct Loop<'t> {
    header: Header<'t>,
    counter: Id,
    live: RegisterSet<'t>,
}

pub struct Tracer<'t, 's> {
    pub(super) code: &'t [u8],
    pub(super) liveness: &'t Liveness<'s>,
    pub(super) graph: &'t mut Graph<'s>,
    pub(super) registers: &'t [Cell<Word>],
    /// How many loops over the grid lie around the nest.
    pub(super) outer_loops: usize,
    pub(super) scratches: Scratches,
    open: heapless::Vec<Loop<'t>, MOST_DIMS>,
    /// The offsets of the headers, outermost first.
    headers: heapless::Vec<u32, MOST_DIMS>,
    /// The first node after the innermost loop, once that has ended.
    after_innermost: Option<usize>,
}

impl<'t, 's> Tracer<'t, 's> {
    /// `registers` is room for one word for each of the function's.
    pub fn new(
        code: &'t [u8],
        liveness: &'t Liveness<'s>,
        graph: &'t mut Graph<'s>,
        registers: &'t [Cell<Word>],
    ) -> Self {
        for (word, source) in registers.iter().zip(0..) {
            word.set(Word { source, part: Word::ENTRY, depth: 0 });
        }
        let (open, headers) = Default::default();
        Self {
            code,
            liveness,
            graph,
            registers,
            outer_loops: 0,
            scratches: Scratches::default(),
            open,
            headers,
            after_innermost: None,
        }
    }

    /// Builds the graph of the nest that `header` starts, and gives the offsets of all its headers.
    /// Each instruction is paid for from `budget`.
    pub fn trace(
        &mut self,
        header: Header<'t>,
        budget: &mut usize,
    ) -> Option<heapless::Vec<u32, MOST_DIMS>> {
        let mut edge = self.open_loop(header)?;
        loop {
            self.follow(edge, budget)?;
            edge = if edge.target == self.open.last()?.header.offset {
                let exit = self.close_loop()?;
                if self.open.is_empty() {
                    break;
                }
                exit
            } else if let Some(inner) = Header::at(self.code, edge.target) {
                self.open_loop(inner)?
            } else {
                self.block(edge.target, budget)?
            };
        }
        self.graph.mark_outer_loads(self.after_innermost.take()?);
        self.has_stored().then_some(core::mem::take(&mut self.headers))
    }

    pub(super) fn follow(&mut self, edge: Edge<'t>, budget: &mut usize) -> Option<()> {
        *budget = budget.checked_sub(1 + edge.copies().count())?;
        edge.copies()
            .try_for_each(|(from, to)| self.write(to, self.registers.get(usize::from(from))?.get()))
    }

    fn open_loop(&mut self, header: Header<'t>) -> Option<Edge<'t>> {
        let is_first = self.after_innermost.is_none() && !self.has_stored();
        self.graph.require(is_first, Obstacle::SEVERAL_NESTS)?;
        let depth = self.outer_loops + self.open.len();
        self.graph.require(depth < MOST_DIMS, Obstacle::TOO_LARGE)?;
        self.graph.mark_outer_loads(0);
        let class = header.class();
        self.headers.push(header.offset).ok()?;
        let ends = [self.read(class, header.counter)?, self.read(class, header.bound)?];
        let counter = self.graph.counter(header.compare, header.counter, &ends, depth)?;
        self.open.push(Loop { header, counter, live: self.liveness.at(header.offset) }).ok()?;
        self.write_value(header.counter, counter)?;
        self.write(header.flag, Word::UNKNOWN)?;
        // A bound that shared the counter's registers would move with it.
        (header.bound != header.counter).then_some(header.body)
    }

    fn close_loop(&mut self) -> Option<Edge<'t>> {
        let Loop { header, counter, .. } = self.open.pop()?;
        let next = self.read(header.class(), header.counter)?;
        self.graph.close_counter(counter, next)?;
        let inside =
            self.registers.iter().filter(|word| usize::from(word.get().depth) > self.open.len());
        inside.for_each(|word| word.set(Word::UNKNOWN));
        self.after_innermost.get_or_insert(self.graph.nodes().len());
        Some(header.exit)
    }

    /// Follows a block to the plain branch that ends it.
    fn block(&mut self, offset: u32, budget: &mut usize) -> Option<Edge<'t>> {
        let mut cursor = Cursor::new(self.code, offset + 1);
        loop {
            *budget = budget.checked_sub(1)?;
            match cursor.op()? {
                Op::Br => return Some(cursor.edge()),
                op => self.instruction(op, &mut cursor)?,
            }
        }
    }

    pub(super) fn instruction(&mut self, op: Op, cursor: &mut Cursor<'t>) -> Option<()> {
        let is_simple = op.is_scalar() || is_constant(op) || element_size(op).is_some();
        self.graph.require(is_simple, Obstacle::BRANCH_OR_CALL)?;
        let mut arguments = heapless::Vec::<Id, 3>::new();
        let (mut buffer, mut bits, mut output) = (0, 0, None);
        for operand in cursor.operands(op) {
            match operand {
                Operand::In(Class::Ref, register) => buffer = register,
                Operand::In(class, register) => arguments.push(self.read(class, register)?).ok()?,
                Operand::Immediate(immediate) => bits = immediate,
                Operand::Out(class, register) => output = Some((words(class) as u8, register)),
                _ => return None,
            }
        }
        if let Some(size) = element_size(op).and(self.scratches.size_of(buffer)) {
            arguments[0] = self.graph.scratch_index(op, buffer, [arguments[0], size])?;
        }
        let Some((words, register)) = output else {
            self.graph.require(self.after_innermost.is_none(), Obstacle::SEVERAL_NESTS)?;
            let &[index, value] = &arguments[..] else { return None };
            return self.graph.store(op, buffer, index, value);
        };
        let value = match op {
            _ if is_constant(op) => self.graph.constant(bits, words)?,
            _ if element_size(op).is_some() => self.graph.load(op, words, buffer, arguments[0])?,
            _ => self.graph.compute(op, words, &arguments)?,
        };
        self.write_value(register, value)
    }

    pub(super) fn read(&mut self, class: Class, register: u16) -> Option<Id> {
        let held = &self.registers[usize::from(register)..][..words(class)];
        let Word { source, part, .. } = held[0].get();
        let all_hold = |word: &dyn Fn(u8) -> (u16, u8)| {
            held.iter()
                .map(Cell::get)
                .zip(0..)
                .all(|(it, index)| (it.source, it.part) == word(index))
        };
        if part == Word::ENTRY && !self.graph.spans_grid() {
            let is_whole = all_hold(&|index| (source + u16::from(index), Word::ENTRY));
            return is_whole.then(|| self.graph.input(source, held.len() as u8))?;
        }
        let is_whole = all_hold(&|index| (source, index));
        is_whole.then_some(())?;
        let node = self.graph.node(source);
        (usize::from(node.words) == held.len()).then_some(())?;
        // The interpreter has this value ready when a nest starts. Reading it from there leaves a
        // layer's own numbers out of its plan, which other layers can then share.
        let is_at_hand = self.graph.spans_grid()
            && !self.headers.is_empty()
            && node.form == Form::UNIFORM
            && held.iter().all(|word| word.get().depth == 0);
        if is_at_hand { self.graph.input(register, node.words) } else { Some(source) }
    }

    pub(super) fn write_value(&mut self, register: u16, source: Id) -> Option<()> {
        (0..self.graph.node(source).words).try_for_each(|part| {
            self.write(register + u16::from(part), Word { source, part, depth: 0 })
        })
    }

    fn write(&mut self, register: u16, word: Word) -> Option<()> {
        let carries = |open: &Loop<'_>| {
            let is_counter = usize::from(register.wrapping_sub(open.header.counter))
                < words(open.header.class());
            open.live.contains(register) && !is_counter
        };
        let is_local = register & REF_BIT == 0 && !self.open.iter().any(carries);
        self.graph.require(is_local, Obstacle::CARRIED_VALUE)?;
        self.registers[usize::from(register)].set(Word { depth: self.open.len() as u8, ..word });
        Some(())
    }

    fn has_stored(&self) -> bool {
        self.graph.nodes().iter().any(|node| node.get().role == Role::STORE)
    }
}
