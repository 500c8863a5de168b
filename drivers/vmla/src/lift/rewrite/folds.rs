//! Finds the accumulators that fold their terms by one operation, and chooses how a reduction's
//! terms and outputs go into lanes.

use yuree_core::vm::isa::Op;

use super::import::{Import, import, nodes_of};
use crate::layer::{
    Choice, Header, Id, Kind, Layer, MOST_ACCUMULATORS, Narrow, Operation, Relation, Section,
};
use crate::lift::graph::{Comparison, Graph, Nodes, is_commutative, range_of};
use crate::observer::{Obstacle, require};

/// With fewer lanes than this, starting each step costs more than its arithmetic.
const FEW_LANES: u64 = 8;
/// With fewer outputs than this, a recurrence runs no faster in strips than in the interpreter.
const LEAST_OUTPUTS: u64 = 4;
/// So few outputs leave room in a strip for several terms of each.
const FEW_OUTPUTS: u64 = 256;

/// How one accumulator takes in a term. The ids are the layer's.
#[derive(Clone, Copy)]
pub struct Fold {
    pub combine: Combine,
    /// How the accumulator is read.
    narrow: Narrow,
    /// The bits that are kept after each term, by a bitwise fold.
    mask: Option<u32>,
}

#[derive(Clone, Copy)]
pub enum Combine {
    By(Op, Id),
    /// Adds the product of two values.
    AddProduct {
        add: Op,
        multiply: Op,
        factors: [Id; 2],
    },
    Select(Choice, Id),
}

/// Reads `layer` into the graph in its best form, and gives its header.
#[inline(never)]
pub fn specialise(graph: &mut Graph<'_>, layer: Layer<'_>) -> Result<Header, Obstacle> {
    let updates: heapless::Vec<_, MOST_ACCUMULATORS> = updates(layer).collect();
    let folds: Option<heapless::Vec<_, MOST_ACCUMULATORS>> =
        updates.iter().map(|&update| Fold::of(layer, update)).collect();
    let is_scan =
        layer.section(Section::Terms).iter().any(|step| step.is_effect() && step.view().is_some());
    let folds = folds.filter(|folds| {
        !is_scan || matches!(folds[0].combine, Combine::By(..) | Combine::AddProduct { .. })
    });
    let (mut header, is_along) = (*layer.header, suits_terms(layer));
    let argument =
        if folds.is_none() && is_along && !is_scan { Argument::of(layer, &updates) } else { None };

    let outputs = header.count(header.parallel_dims());
    header.kind = match (&folds, &argument) {
        (Some(_), _) | (_, Some(_)) if is_along => Kind::AlongTerms,
        (Some(_), _) if !is_scan && outputs <= FEW_OUTPUTS => Kind::OverOutputs,
        _ => {
            require(outputs >= LEAST_OUTPUTS, Obstacle::RECURRENCE).map(|()| Kind::AcrossOutputs)?
        }
    };
    graph.truncate(0, 0);
    let mut scanned = None;
    import(graph, layer, &|view| Ok(*view), &mut |graph, section, step| {
        let mut new = |id: Id| graph.note(id.into()).copied();
        match (section, step.operation(), &folds, &argument) {
            (Section::Prologue, Operation::Assign { value, number }, Some(folds), _) => {
                let fold = &folds[usize::from(number)];
                let value = graph.narrowed(value, fold.narrow)?;
                let value = fold.masked(graph, value)?;
                graph.effect(section, Operation::Assign { value, number })?;
            }
            (Section::Prologue, Operation::Assign { value, number }, _, Some(argument))
                if number == argument.number =>
            {
                let value = graph.narrowed(value, argument.narrow)?;
                graph.effect(section, Operation::Assign { value, number })?;
            }
            (Section::Terms, Operation::Assign { number, .. }, Some(folds), _) => {
                scanned = folds[usize::from(number)].add_to(graph, number, is_scan)?;
            }
            (Section::Terms, Operation::Store { view, .. }, Some(_), _) => {
                let (value, view) =
                    (scanned.ok_or(Obstacle::IRREGULAR)?, graph.view(*layer.view(view))?);
                graph.effect(section, Operation::Store { value, view })?;
            }
            (Section::Terms, Operation::Assign { number, .. }, _, Some(it)) => {
                if number == it.number {
                    let (term, label, choice, follow) =
                        (new(it.term)?, new(it.label)?, it.choice, it.follow);
                    graph.effect(
                        section,
                        Operation::Argument { term, label, number, choice, follow },
                    )?;
                }
            }
            _ => return Ok(Import::Keep),
        }
        Ok(Import::Drop)
    })?;
    Ok(header)
}

/// Each accumulator's number, with its value after a term.
pub fn updates(layer: Layer<'_>) -> impl Iterator<Item = (u8, Id)> {
    layer.section(Section::Terms).iter().filter_map(|step| match step.operation() {
        Operation::Assign { value, number } => Some((number, value)),
        _ => None,
    })
}

/// Whether successive terms make better lanes than successive outputs do.
fn suits_terms(layer: Layer<'_>) -> bool {
    let header = layer.header;
    let (terms, outputs) = (header.dims().end - 1, header.parallel_dims().next_back());
    let loads = layer.section(Section::Terms).iter().filter_map(|step| step.view());
    let reads_better = loads.map(|view| layer.view(view)).any(|view| {
        view.is_strided() && view.is_dense(terms) && !outputs.is_some_and(|dim| view.is_dense(dim))
    });
    let has_few = outputs.is_none_or(|dim| u64::from(header.sizes[dim]) < FEW_LANES);
    header.count(header.parallel_dims()) < LEAST_OUTPUTS
        || u64::from(header.sizes[terms]) >= FEW_LANES && (has_few || reads_better)
}

impl Fold {
    /// `None` unless nothing but the fold itself sees the accumulator before the last term.
    pub fn of(layer: Layer<'_>, (number, mut value): (u8, Id)) -> Option<Self> {
        use Op::*;
        let (nodes, terms) = (nodes_of(layer), layer.section(Section::Terms));
        let uses = |id: Id| {
            terms
                .iter()
                .filter(|it| !it.is_effect())
                .flat_map(|it| it.inputs())
                .filter(|&&it| it == id)
                .count()
        };
        let is_assigned = |id: Id| updates(layer).any(|it| it.0 != number && it.1 == id);
        let unmasked = |id: Id| {
            nodes
                .with_constant(id, AndI32)
                .map_or((id, None), |(inner, mask)| (inner, Some(mask as u32)))
        };
        let (accumulator, narrow) = only_accumulator(layer, number)?;
        (uses(value) == 0
            && uses(accumulator) == 1
            && !is_assigned(value)
            && !is_assigned(accumulator))
        .then_some(())?;
        let (outer, mask) = unmasked(value);
        if outer != accumulator && mask.is_some() {
            (uses(outer) == 1 && !is_assigned(outer)).then_some(())?;
            value = outer;
        }
        let mask = mask.filter(|_| value == outer);
        let is_accumulator = |id: Id| {
            id == accumulator
                || mask.is_some()
                    && unmasked(id) == (accumulator, mask)
                    && uses(id) == 1
                    && !is_assigned(id)
        };

        let combine = match nodes.operation(value) {
            Operation::Choose { first, second, choice } if first == accumulator => {
                Combine::Select(choice, second)
            }
            Operation::Choose { first, second, choice } if second == accumulator => {
                Combine::Select(choice.swapped(), first)
            }
            Operation::Compute { arguments: [a, b, c], op } => match op {
                FmaI32 | FmaI64 | FmaF32 | FmaF64 if c == accumulator => {
                    let (add, multiply) = match op {
                        FmaI32 => (AddI32, MulI32),
                        FmaI64 => (AddI64, MulI64),
                        FmaF32 => (AddF32, MulF32),
                        _ => (AddF64, MulF64),
                    };
                    Combine::AddProduct { add, multiply, factors: [a, b] }
                }
                _ if is_commutative(op) && is_accumulator(a) => Combine::By(op, b),
                _ if is_commutative(op) && is_accumulator(b) => Combine::By(op, a),
                _ => return None,
            },
            _ => return None,
        };
        // The low bits of a sum, a product or a bitwise result come from low bits alone.
        let is_exact = match combine {
            Combine::By(AndI32 | OrI32 | XorI32, _) => true,
            _ if mask.is_some() => false,
            Combine::By(AddI32 | MulI32, _) | Combine::AddProduct { add: AddI32, .. } => true,
            Combine::By(MinI32S | MinI32U | MaxI32S | MaxI32U, term) => {
                range_of(nodes, term).is_within(narrow)
            }
            _ => narrow.size >= 4,
        };
        is_exact.then_some(Self { combine, narrow, mask })
    }

    /// Gives the running value of a scan.
    fn add_to(
        &self,
        graph: &mut Graph<'_>,
        number: u8,
        is_scan: bool,
    ) -> Result<Option<Id>, Obstacle> {
        let mut new = |id: Id| graph.note(id.into()).copied();
        let (op, term) = match self.combine {
            Combine::Select(choice, term) => {
                let term = new(term)?;
                return graph
                    .effect(Section::Terms, Operation::Select { term, number, choice })
                    .map(|()| None);
            }
            Combine::By(op, term) => (op, new(term)?),
            Combine::AddProduct { add, multiply, factors: [a, b] } => {
                let factors = [new(a)?, new(b)?];
                (add, graph.compute(multiply, &factors)?)
            }
        };
        let term = self.masked(graph, term)?;
        match is_scan {
            true => graph
                .add(Operation::Scan { term, number, op }, graph.nodes().step(term).is_wide())
                .map(Some),
            false => {
                graph.effect(Section::Terms, Operation::Fold { term, number, op }).map(|()| None)
            }
        }
    }

    fn masked(&self, graph: &mut Graph<'_>, value: Id) -> Result<Id, Obstacle> {
        match self.mask {
            Some(mask)
                if graph.nodes().with_constant(value, Op::AndI32).map(|it| it.1)
                    != Some(mask.into()) =>
            {
                let mask = graph.constant(mask.into(), false)?;
                graph.compute(Op::AndI32, &[value, mask])
            }
            _ => Ok(value),
        }
    }
}

/// The step that reads accumulator `number`, and how it does, if there is just one.
fn only_accumulator(layer: Layer<'_>, number: u8) -> Option<(Id, Narrow)> {
    let mut reads = layer.steps.iter().zip(0..).filter_map(|(step, id)| match step.operation() {
        Operation::Accumulator { number: it, narrow } if it == number => Some((id, narrow)),
        _ => None,
    });
    reads.next().filter(|_| reads.next().is_none())
}

/// Two accumulators that keep an extreme term and its label, as an argmax does.
struct Argument {
    number: u8,
    narrow: Narrow,
    term: Id,
    label: Id,
    choice: Choice,
    follow: [u8; 2],
}

impl Argument {
    fn of(layer: Layer<'_>, updates: &[(u8, Id)]) -> Option<Self> {
        let &[first, second] = updates else { return None };
        Self::with_key(layer, first, second).or_else(|| Self::with_key(layer, second, first))
    }

    fn with_key(
        layer: Layer<'_>,
        (number, next_key): (u8, Id),
        (other, next_label): (u8, Id),
    ) -> Option<Self> {
        let nodes = nodes_of(layer);
        let ((key, narrow), (kept, label_narrow)) =
            (only_accumulator(layer, number)?, only_accumulator(layer, other)?);
        let rival = |next: Id| {
            nodes.step(next).inputs().iter().rev().copied().find(|&it| is_term(nodes, it, 8))
        };
        let (term, label) = (rival(next_key)?, rival(next_label)?);
        let mut comparison = Comparison { nodes, pair: [key, term], numbers: None, labels: None };
        let second_wins = comparison.picks(next_key, [key, term])?;
        let mut follow = [0; 2];
        for (table, is_less) in follow.iter_mut().zip([true, false]) {
            comparison.labels = Some(([kept, label], is_less));
            *table = comparison.picks(next_label, [kept, label])?;
        }
        let (choice, unequal) = (
            Choice { numbers: comparison.numbers?, second_wins },
            Relation::Less.bit() | Relation::Greater.bit(),
        );
        let follows = choice.is_maximum().is_some()
            && follow.iter().all(|table| (table ^ second_wins) & unequal == 0);
        (follows
            && label_narrow.size >= 4
            && (narrow.size >= 4 || range_of(nodes, term).is_within(narrow)))
        .then_some(Self { number, narrow, term, label, choice, follow })
    }
}

/// Whether `id` is known to depend on no accumulator.
fn is_term(nodes: Nodes<'_>, id: Id, depth: u8) -> bool {
    !matches!(nodes.operation(id), Operation::Accumulator { .. })
        && nodes
            .step(id)
            .inputs()
            .iter()
            .all(|&input| depth > 0 && is_term(nodes, input, depth - 1))
}
