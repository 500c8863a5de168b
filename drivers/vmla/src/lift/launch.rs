//! All the workgroups of a dispatch as one nest.
//!
//! The compiler cuts an elementwise kernel into workgroups of as few as 64 elements, which cost
//! more to start than to run. A kernel that is a single nest therefore gets a plan with three more
//! loops, over the grid. It is tried when the first workgroup reaches the nest.

use core::cell::Cell;

use yuree_core::memory::Span;
use yuree_core::vm::isa::{Class, Cursor, Edge, Op, Operand, ref_index};

use super::node::{Form, Id, Node, Role, element_size};
use super::trace::{Header, Tracer};

/// A larger workgroup pays for its own start, and can go to another thread.
pub const MOST_ITERATIONS: u64 = 2048;
/// The ref register in which a kernel gets the dispatch's constants.
const CONSTANTS: usize = 1;

/// What a kernel's arguments are made from.
#[derive(Clone, Copy)]
pub struct Launch<'s> {
    counts: [u32; 3],
    /// The counts of the workgroups that the nest is to run.
    pub covered: [u32; 3],
    pub constants: Span<'s>,
}

/// The workgroups that a plan covers.
#[derive(Clone, Copy, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub struct Reach(u32);

impl Reach {
    pub const ONE: Self = Self(0);
    pub const ALL: Self = Self(1);
    /// The last of a row of workgroups is often shorter than the others.
    pub const ALL_BUT_LAST: Self = Self(2);
}

impl<'s> Launch<'s> {
    pub fn new(counts: [u32; 3], constants: Span<'s>) -> Self {
        Self { counts, covered: counts, constants }
    }

    /// The part of the grid in `reach`, if that is several workgroups and starts with the first.
    pub fn within(self, reach: Reach) -> Option<Self> {
        let covered = match self.counts {
            [_, 1, 1] | [1, _, 1] | [1, 1, _] if reach == Reach::ALL_BUT_LAST => {
                self.counts.map(|count| count.max(2) - 1)
            }
            counts if reach == Reach::ALL => counts,
            _ => return None,
        };
        (covered != [1; 3]).then_some(Self { covered, ..self })
    }

    pub fn workgroups(self) -> u64 {
        self.covered.iter().fold(1, |product, &count| product.saturating_mul(count.into()))
    }

    /// The grid's counts, and then those covered.
    pub fn count(self, number: u16) -> Option<u32> {
        [self.counts, self.covered].as_flattened().get(usize::from(number)).copied()
    }
}

impl<'t> Tracer<'t, '_> {
    /// Builds the graph of a whole kernel, and gives the offset of its nest's header.
    pub fn trace_kernel(mut self, budget: &mut usize) -> Option<u32> {
        self.start_grid()?;
        let entry = self.prologue(budget)?;
        self.follow(entry, budget)?;
        let header = Header::at(self.code, entry.target)?;
        let mut rest = Cursor::new(self.code, header.exit.target + 1);
        let mut last = rest.op()?;
        if last == Op::DiscardRefs {
            rest.list();
            last = rest.op()?;
        }
        (last == Op::Return).then_some(())?;
        self.trace(header, budget).map(|_| entry.target)
    }

    /// A kernel's numbers are the workgroup's position, its size and the counts, each along x, y, z.
    fn start_grid(&mut self) -> Option<()> {
        (self.registers.len() >= 9).then_some(())?;
        let (zero, one) = (self.graph.constant(0, 1)?, self.graph.constant(1, 1)?);
        for axis in (0..3).rev() {
            let count = self.graph.workgroup_count(axis)?;
            let ends = [zero, self.graph.workgroup_count(3 + axis)?, one];
            let position = self.graph.counter(Op::CmpLtI32S, axis, &ends, self.outer_loops)?;
            self.outer_loops += 1;
            for (first, value) in [(0, position), (3, one), (6, count)] {
                self.write_value(first + axis, value)?;
            }
        }
        Some(())
    }

    /// Follows the entry block. The refs that it leaves are the same in every workgroup.
    fn prologue(&mut self, budget: &mut usize) -> Option<Edge<'t>> {
        let (mut cursor, mut has_constants) = (Cursor::new(self.code, 1), true);
        loop {
            *budget = budget.checked_sub(1)?;
            match cursor.op()? {
                Op::Br => return Some(cursor.edge()),
                Op::DiscardRefs => drop(cursor.list()),
                op @ (Op::ListGetRef | Op::ConstRefRodata) => {
                    for operand in cursor.operands(op) {
                        match operand {
                            Operand::Out(_, target) => {
                                has_constants &= ref_index(target) != CONSTANTS
                            }
                            Operand::In(Class::Word, index) => {
                                self.uniform(Class::Word, index)?;
                            }
                            _ => {}
                        }
                    }
                }
                Op::BufferLoadI32 | Op::BufferLoadF32 => {
                    let [buffer, index, result] = cursor.registers();
                    (has_constants && ref_index(buffer) == CONSTANTS).then_some(())?;
                    let index = self.uniform(Class::Wide, index)?;
                    let value = self.graph.dispatch_constant(index)?;
                    self.write_value(result, value)?;
                }
                op if element_size(op).is_some() => return None,
                op => self.instruction(op, &mut cursor)?,
            }
        }
    }

    fn uniform(&mut self, class: Class, register: u16) -> Option<Id> {
        self.read(class, register).filter(|&id| self.graph.node(id).form == Form::UNIFORM)
    }
}

/// Whether a kernel's graph uses the workgroup's position, and no register that was never written.
pub fn is_worth_a_plan(graph: &[Cell<Node>]) -> bool {
    let nodes = || graph.iter().map(Cell::get);
    let positions = || (0..).zip(nodes()).filter(|(_, it)| it.role == Role::COUNTER).take(3);
    nodes().all(|node| node.role != Role::INPUT)
        && nodes().flat_map(Node::inputs).any(|input| positions().any(|(id, _)| id == input))
}
