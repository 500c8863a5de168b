//! A nest's graph in its final form, kept in the arena.

use core::cell::Cell;

use bytemuck::{Pod, Zeroable};
use yuree_core::Fault;
use yuree_core::memory::{Handle, Owned, Slot, Slots, Span, Store};

use super::launch::Reach;
use super::node::{Form, Id, NONE, Node, Role};
use super::pattern::Pattern;
use super::slots::{self, Room};
use crate::linalg::MOST_OPERANDS;

yuree_core::handle! {
    /// A [`Summary`], then the uniform nodes, the affine ones and the varying ones.
    pub struct Plan: PRIVATE
}

yuree_core::handle! {
    /// Where in a function a plan applies. Layers of one kind have equal plans, and share them.
    pub struct Site: PRIVATE
}

impl<'s> Site<'s> {
    /// `header` is the offset of the outermost loop's header in its function.
    pub fn new(header: u32, reach: Reach, plan: Plan<'s>) -> Result<Owned<'s, Self>, Fault> {
        let site: Owned<Self> = plan.0.store().create([header, bytemuck::cast(reach)], 0, 2)?;
        site.object().slot(1).set(plan);
        Ok(site)
    }

    /// Makes the sites of `chain` again, now that the analysis has freed the memory below them,
    /// which would otherwise stay a hole too small for a tensor. Equal plans become one.
    pub fn move_down(mut chain: Slot<'s>, known: Slots<'s>) -> Result<(), Fault> {
        let mut rest = chain.take();
        while let Some(old) = rest.map(Owned::assume::<Self>) {
            let site = Self::new(old.header(), old.reach(), old.plan()?.kept_among(known)?)?;
            chain.set(*site);
            (chain, rest) = (site.next(), old.next().take());
        }
        Ok(())
    }

    pub fn header(self) -> u32 {
        self.0.record().get()
    }

    pub fn reach(self) -> Reach {
        self.0.record::<[Reach; 2]>().get()[1]
    }

    pub fn plan(self) -> Result<Plan<'s>, Fault> {
        self.0.slot(1).require()
    }

    /// The function's next site.
    pub fn next(self) -> Slot<'s> {
        self.0.slot(0)
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Summary {
    pub first_affine: Id,
    pub first_varying: Id,
    node_count: Id,
    pub pattern: Pattern,
    pub room: Room,
    padding: u16,
}

impl<'s> Plan<'s> {
    /// Makes a plan of `graph`, which is changed on the way. `None` if the nest is too large.
    ///
    /// The interpreter has worked out the first `settled` nodes, for one workgroup, by the time that
    /// the nest starts. `ids` is room for an id for each node.
    pub fn new(
        store: &'s Store<'s>,
        graph: &[Cell<Node>],
        settled: usize,
        ids: &[Cell<Id>],
    ) -> Result<Option<Owned<'s, Self>>, Fault> {
        let ids = &ids[..graph.len()];
        mark_needed(graph, settled, ids);
        find_dependences(graph);
        let [first_affine, first_varying, node_count] = renumber(graph, ids);
        let summary = Summary { first_affine, first_varying, node_count, ..Summary::zeroed() };
        let plan: Owned<Self> =
            store.create(summary, u64::from(node_count) * size_of::<Node>() as u64, 0)?;

        let (nodes, mut operands) = (plan.nodes(), 0);
        for (node, id) in graph.iter().zip(ids).filter(|(_, id)| id.get() != NONE) {
            let mut node = node.get();
            let count = node.inputs().count();
            for argument in &mut node.arguments[..count] {
                *argument = ids[usize::from(*argument)].get();
            }
            node.operand = operands as u8;
            operands += usize::from(node.role.is_operand());
            nodes[usize::from(id.get())].set(node);
        }
        let room = slots::assign(nodes, first_varying.into(), ids);
        let Some(room) = room.filter(|_| operands <= MOST_OPERANDS) else { return Ok(None) };
        let pattern = Pattern::of(nodes, first_varying.into());
        plan.object().record().set(Summary { room, pattern, ..summary });
        Ok(Some(plan))
    }

    #[inline]
    pub fn summary(self) -> Summary {
        self.0.record().get()
    }

    #[inline]
    pub fn nodes(self) -> &'s [Cell<Node>] {
        self.0.array(size_of::<Summary>(), self.summary().node_count.into())
    }

    /// An equal plan among `known`, or else a copy of this one, which takes its place there.
    fn kept_among(self, known: Slots<'s>) -> Result<Self, Fault> {
        let words = self.words();
        let hash = words.iter().fold(0u32, |hash, it| hash.wrapping_mul(31).wrapping_add(it.get()));
        let place = known.at(hash as usize % known.iter().len());
        if !place.require().is_ok_and(|other: Self| other.words() == words) {
            let copy = self.0.store().allocate(Self::KIND, size_of_val(words) as u64, 0)?;
            Span::of_cells(copy.array::<u32>(0, words.len())).copy_from(Span::of_cells(words))?;
            place.put(Some(copy));
        }
        place.require()
    }

    fn words(self) -> &'s [Cell<u32>] {
        self.0.array(0, (size_of::<Summary>() + size_of_val(self.nodes())) / 4)
    }
}

/// Leaves `NONE` in `marks` for each node that neither has an effect, nor can fail, nor is used.
fn mark_needed(graph: &[Cell<Node>], settled: usize, marks: &[Cell<Id>]) {
    let mark_inputs = |node: Node| node.inputs().for_each(|id| marks[usize::from(id)].set(0));
    for (id, (node, mark)) in graph.iter().map(Cell::get).zip(marks).enumerate() {
        let is_pure = [
            Role::INPUT,
            Role::CONSTANT,
            Role::COMPUTE,
            Role::SPLAT,
            Role::INDEX,
            Role::RESCALE,
            Role::CHOICE,
            Role::WORKGROUP,
        ];
        let has_not_failed = id < settled && node.form == Form::UNIFORM;
        let is_optional = has_not_failed || (is_pure.contains(&node.role) && !node.divides());
        mark.set(if is_optional { NONE } else { 0 });
    }
    // A counter's step is the one argument that can come after its user.
    graph.iter().map(Cell::get).filter(|node| node.role == Role::COUNTER).for_each(mark_inputs);
    for (node, mark) in graph.iter().zip(marks).rev() {
        if mark.get() != NONE {
            mark_inputs(node.get());
        }
    }
}

/// Finds the loops that each node depends on. A load from a buffer that the nest writes may see a
/// new value in any iteration.
fn find_dependences(graph: &[Cell<Node>]) {
    let nodes = || graph.iter().map(Cell::get);
    let every_loop = nodes().fold(0, |all, node| all | node.loops);
    for cell in graph.iter().filter(|node| node.get().role != Role::COUNTER) {
        let node = cell.get();
        let is_written =
            || nodes().any(|it| it.role == Role::STORE && it.register == node.register);
        let inherited =
            node.inputs().fold(node.loops, |all, id| all | graph[usize::from(id)].get().loops);
        let always_runs = [Role::LOAD, Role::STORE].contains(&node.role) && is_written();
        cell.set(node.with_loops(if always_runs { every_loop } else { inherited }));
    }
}

/// Turns marks into new ids, form by form, and gives the end of each form's nodes.
fn renumber(graph: &[Cell<Node>], marks: &[Cell<Id>]) -> [Id; 3] {
    let mut next = 0;
    [Form::UNIFORM, Form::AFFINE, Form::VARYING].map(|form| {
        for (node, mark) in graph.iter().zip(marks) {
            if node.get().form == form && mark.get() != NONE {
                mark.set(next);
                next += 1;
            }
        }
        next
    })
}
