//! Follows a whole kernel that is a row of nests, and plans each for a [`launch`](super::launch).

use core::cell::Cell;

use yuree_core::Fault;
use yuree_core::memory::{Owned, Store};
use yuree_core::vm::isa::{Class, Cursor, Edge, Op, Operand, ref_index};

use super::constants::Constants;
use super::launch::Reach;
use super::node::{Form, Id, Role, element_size};
use super::plan::Plan;
use super::stages;
use super::trace::{Header, Tracer};

/// The ref register in which a kernel gets the dispatch's constants.
const CONSTANTS: usize = 1;
const MOST_NESTS: usize = 4;

/// A kernel's nests, in order.
pub struct Nests<'s> {
    /// The offset of each one's header, and its plan.
    plans: heapless::Vec<(u32, Owned<'s, Plan<'s>>), MOST_NESTS>,
    /// Whether these plans serve a single workgroup as well as plans of its own would.
    pub suit_one: bool,
}

impl<'s> Nests<'s> {
    /// Each header with the ways to run its plan, in the order to try them.
    pub fn sites(&self) -> impl Iterator<Item = (u32, Reach, Plan<'s>)> {
        self.plans.iter().zip(1..).flat_map(|((header, plan), number)| {
            let reaches: &[Reach] = match self.plans.len() {
                1 if self.suit_one => &[Reach::ALL],
                1 => &[Reach::ALL, Reach::ALL_BUT_LAST],
                count if number < count => &[Reach::EARLY_STAGE],
                _ => &[Reach::LAST_STAGE],
            };
            let reaches = reaches.iter().chain(self.suit_one.then_some(&Reach::ONE_OF_ALL));
            reaches.map(|&reach| (*header, reach, **plan))
        })
    }
}

/// The ref registers that hold a buffer which the workgroup allocated, each with its size.
#[derive(Default)]
pub struct Scratches(heapless::Vec<(usize, Id), MOST_NESTS>);

impl Scratches {
    pub fn size_of(&self, register: u16) -> Option<Id> {
        self.0.iter().find(|it| it.0 == ref_index(register)).map(|it| it.1)
    }
}

struct Kernel<'k, 't, 's> {
    tracer: &'k mut Tracer<'t, 's>,
    budget: usize,
    has_constants: bool,
}

/// `None` unless the kernel is nothing but nests, with arithmetic between them.
///
/// `ids` is room for an id for each node.
pub fn plan<'s>(
    store: &'s Store<'s>,
    tracer: &mut Tracer<'_, '_>,
    constants: &Constants<'_>,
    ids: &[Cell<Id>],
) -> Result<Option<Nests<'s>>, Fault> {
    let (code, liveness) = (tracer.code, tracer.liveness);
    // A kernel that never reads its position is meant for one workgroup.
    if !(0..3).any(|axis| liveness.at(0).contains(axis)) {
        return Ok(None);
    }
    let mut kernel = Kernel { tracer, budget: code.len(), has_constants: true };
    let mut next = kernel.start_grid().and_then(|()| kernel.block(0)).map(|edge| (0, edge));
    let mut nests = Nests { plans: heapless::Vec::new(), suit_one: true };
    while let Some(header) = next.take().and_then(|(from, edge)| kernel.next_header(from, edge)) {
        constants.reach(code, liveness, liveness.block_at(header.offset));
        let before = kernel.tracer.graph.nodes().len();
        if kernel.tracer.trace(header, &mut kernel.budget).is_none() {
            break;
        }
        let graph = &kernel.tracer.graph;
        let (nodes, is_last) = (graph.nodes(), only_returns(code, header.exit));
        // What is one number to a workgroup takes lanes here, unless it is linear in the position.
        let is_linear = nodes[..before].iter().all(|node| node.get().form != Form::VARYING);
        let gathers = nodes.iter().any(|node| node.get().role == Role::GATHER);
        let is_alone = is_last && nests.plans.is_empty();
        let can_run = match is_alone {
            // Only stages share scratch out.
            true => kernel.tracer.scratches.0.is_empty(),
            false => is_linear && (is_last || !gathers && stages::writes_only_scratch(nodes)),
        };
        if !can_run {
            break;
        }
        nests.suit_one &= is_linear && !gathers && !graph.has_assumed() && !graph.has_split();
        let Some(plan) = Plan::new(store, nodes, before, ids)? else { break };
        if nests.plans.push((header.offset, plan)).is_err() {
            break;
        } else if is_last {
            return Ok(Some(nests));
        }
        kernel.tracer.graph.truncate(before);
        next = Some((header.offset, header.exit));
    }
    Ok(None)
}

fn only_returns(code: &[u8], edge: Edge<'_>) -> bool {
    let mut cursor = Cursor::new(code, edge.target + 1);
    let mut op = cursor.op();
    if op == Some(Op::DiscardRefs) {
        cursor.list();
        op = cursor.op();
    }
    op == Some(Op::Return)
}

impl<'t> Kernel<'_, 't, '_> {
    /// A kernel's numbers are the workgroup's position, its size and the counts, each along x, y, z.
    fn start_grid(&mut self) -> Option<()> {
        let tracer = &mut *self.tracer;
        (tracer.registers.len() >= 9).then_some(())?;
        tracer.outer_loops = 3;
        let one = tracer.graph.constant(1, 1)?;
        for axis in 0..3 {
            let [position, count] = tracer.graph.workgroup(axis)?;
            for (first, value) in [(0, position), (3, one), (6, count)] {
                tracer.write_value(first + axis, value)?;
            }
        }
        Some(())
    }

    /// Follows `edge`, out of the block at `from`, up to a nest.
    fn next_header(&mut self, mut from: u32, mut edge: Edge<'t>) -> Option<Header<'t>> {
        // The interpreter stops at a header only after a forward branch.
        while edge.target > from {
            self.tracer.follow(edge, &mut self.budget)?;
            if let Some(header) = Header::at(self.tracer.code, edge.target) {
                return Some(header);
            }
            (from, edge) = (edge.target, self.block(edge.target)?);
        }
        None
    }

    /// Follows a block outside the nests. The refs that it leaves are scratch, or are the same in
    /// every workgroup.
    fn block(&mut self, offset: u32) -> Option<Edge<'t>> {
        let mut cursor = Cursor::new(self.tracer.code, offset + 1);
        loop {
            self.budget = self.budget.checked_sub(1)?;
            match cursor.op()? {
                Op::Br => return Some(cursor.edge()),
                Op::DiscardRefs => drop(cursor.list()),
                op @ (Op::ListGetRef | Op::ConstRefRodata | Op::BufferAlloc) => {
                    self.make_ref(op, &mut cursor)?
                }
                Op::BufferLoadI32 | Op::BufferLoadF32 => {
                    let [buffer, index, result] = cursor.registers();
                    (self.has_constants && ref_index(buffer) == CONSTANTS).then_some(())?;
                    let index = self.uniform(Class::Wide, index)?;
                    let value = self.tracer.graph.dispatch_constant(index)?;
                    self.tracer.write_value(result, value)?;
                }
                op if element_size(op).is_some() => return None,
                op => self.tracer.instruction(op, &mut cursor)?,
            }
        }
    }

    fn make_ref(&mut self, op: Op, cursor: &mut Cursor<'t>) -> Option<()> {
        let mut first_number = None;
        for operand in cursor.operands(op) {
            match operand {
                Operand::In(class @ (Class::Word | Class::Wide), register) => {
                    first_number = first_number.or(Some(self.uniform(class, register)?));
                }
                Operand::Out(_, register) => {
                    let (target, scratches) = (ref_index(register), &mut self.tracer.scratches.0);
                    self.has_constants &= target != CONSTANTS;
                    scratches.retain(|it| it.0 != target);
                    if op == Op::BufferAlloc {
                        let bytes = self.tracer.graph.known(first_number?).unwrap_or(0);
                        (bytes <= stages::MOST_SCRATCH_BYTES / 2).then_some(())?;
                        scratches.push((target, first_number?)).ok()?;
                    }
                }
                _ => {}
            }
        }
        Some(())
    }

    fn uniform(&mut self, class: Class, register: u16) -> Option<Id> {
        let id = self.tracer.read(class, register)?;
        (self.tracer.graph.node(id).form == Form::UNIFORM).then_some(id)
    }
}
