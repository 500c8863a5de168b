//! Moves the start of a contraction's epilogue, and if it can the whole, into its [`Finish`].

use yuree_core::vm::isa::Op;

use crate::layer::{Finish, Header, Id, Numbers, Operation, Relation, Section};
use crate::lift::graph::{Graph, Nodes, is_commutative};
use crate::observer::Obstacle;

const MOST_BIAS_TERMS: usize = 6;
/// How many steps a value for each column may take.
const DEPTH: u8 = 8;

/// The steps that follow one another from the sum, each of which is the only use of the last.
#[derive(Clone, Copy)]
struct Chain<'c> {
    graph: &'c Graph<'c>,
    nodes: Nodes<'c>,
    column: usize,
    end: Id,
}

/// What a rescale needs for each column.
struct Channels {
    /// Each with the instruction that takes it in.
    bias: heapless::Vec<(Op, Id), MOST_BIAS_TERMS>,
    multiplier: Id,
    shift: Id,
}

pub fn move_into_registers(graph: &mut Graph<'_>, header: &mut Header) -> Result<(), Obstacle> {
    graph.mark_needed().map_err(|_| Obstacle::FAILS)?;
    let Some(total) = graph.nodes().steps.iter().position(|step| step.is_total()) else {
        return Ok(());
    };
    let mut chain = Chain {
        graph,
        nodes: graph.nodes(),
        column: header.parallel_dims().end - 1,
        end: total as Id,
    };
    let contraction = &mut header.contraction;
    let (finish, mut channels) = (&mut contraction.finish, None);
    if contraction.numbers == Numbers::Floats {
        chain.take_addends(finish, Op::AddF32);
        chain.take_float_bounds(finish, &mut contraction.start);
    } else {
        channels = chain.take_rescale(finish);
        if channels.is_none() {
            chain.take_addends(finish, Op::AddI32);
        }
    }
    let end = chain.end;
    match chain.target(finish) {
        Some(target) => {
            finish.target = target;
            graph.effects.clear();
        }
        None => graph.replace(end, Operation::Total { number: 0 }),
    }

    let Some(Channels { bias, multiplier, shift }) = channels else { return Ok(()) };
    let start = graph.constant(contraction.start.into(), false)?;
    let bias =
        bias.iter().try_fold(start, |sum, &(op, term)| match graph.nodes().constant(sum) {
            Some(0) if op == Op::AddI32 => Ok(term),
            _ => graph.compute(op, &[sum, term]),
        })?;
    let mut values = [bias, multiplier, shift].into_iter().zip(0..);
    values.try_for_each(|(value, number)| {
        graph.effect(Section::Prologue, Operation::Assign { value, number })
    })
}

impl Chain<'_> {
    fn next(&self) -> Option<(Id, Operation)> {
        self.graph.only_user(self.end).map(|id| (id, self.nodes.operation(id)))
    }

    /// The next step, its instruction and its other argument, if it takes the chain's end as its
    /// first or may as well.
    fn next_instruction(&self) -> Option<(Id, Op, Id)> {
        let (id, Operation::Compute { arguments: [a, b, _], op }) = self.next()? else {
            return None;
        };
        let other = if a == self.end { b } else { a };
        (a == self.end || is_commutative(op)).then_some((id, op, other))
    }

    fn take_addends(&mut self, finish: &mut Finish, add: Op) {
        for addend in &mut finish.addends {
            let Some((id, _, other)) = self.next_instruction().filter(|it| it.1 == add) else {
                return;
            };
            let Operation::Load { view, .. } = self.nodes.operation(other) else { return };
            let place = &self.nodes.views[usize::from(view)];
            if place.size != 4 || ![0, 4].contains(&place.strides[self.column]) {
                return;
            }
            (*addend, self.end) = (view, id);
        }
    }

    fn take_float_bounds(&mut self, finish: &mut Finish, start: &mut u32) {
        let mut bounds = [f32::NEG_INFINITY, f32::INFINITY];
        while let Some((id, is_low, takes_equal, bits)) = self.next_float_bound() {
            let (bound, mut tighter) = (f32::from_bits(bits), bounds);
            tighter[usize::from(!is_low)] = bound;
            // The kernels keep a sum that equals a bound, which matters only for a zero's sign. Sums
            // that start from plus zero are never minus zero.
            let changes_sign = takes_equal && bound == 0.0;
            let is_right = !changes_sign || is_low && bits == 0 && f32::from_bits(*start) == 0.0;
            if !(is_right
                && bounds[usize::from(!is_low)].is_infinite()
                && bound.is_finite()
                && tighter[0] < tighter[1])
            {
                return;
            }
            *start = if changes_sign { 0 } else { *start };
            (bounds, self.end) = (tighter, id);
            (finish.clamps, finish.bounds) = (true, bounds.map(f32::to_bits));
        }
    }

    /// The next step if it is a minimum or a maximum that keeps a NaN: whether it is a lower bound,
    /// whether it takes the bound when the two are equal, and the bound.
    fn next_float_bound(&self) -> Option<(Id, bool, bool, u32)> {
        let (id, is_low, takes_equal, bound) = match self.next()? {
            (id, Operation::Choose { first, second, choice })
                if first == self.end && !choice.takes_second(Relation::FirstIsNan) =>
            {
                (id, choice.is_maximum()?, choice.takes_second(Relation::Equal), second)
            }
            _ => {
                let (id, op, other) =
                    self.next_instruction().filter(|it| matches!(it.1, Op::MinF32 | Op::MaxF32))?;
                (id, op == Op::MaxF32, true, other)
            }
        };
        Some((id, is_low, takes_equal, self.nodes.constant(bound)? as u32))
    }

    /// Takes a bias, a rescale, a zero point and a clamp, or nothing.
    fn take_rescale(&mut self, finish: &mut Finish) -> Option<Channels> {
        let (mut chain, mut bias) = (*self, heapless::Vec::new());
        while let Some((id, op @ (Op::AddI32 | Op::SubI32), term)) = chain.next_instruction() {
            bias.push((op, term)).ok().filter(|()| chain.is_per_column(term, DEPTH))?;
            chain.end = id;
        }
        let (id, Operation::Rescale { value, multiplier, shift, rescale }) = chain.next()? else {
            return None;
        };
        let is_usual = value == chain.end
            && !rescale.is_unsigned
            && [multiplier, shift].iter().all(|&it| chain.is_per_column(it, DEPTH));
        is_usual.then_some(())?;
        (self.end, finish.rescales, finish.rounds_twice) = (id, true, rescale.rounds_twice);
        if let Some((id, _)) = self.next()
            && let Some((_, zero_point)) = self.nodes.offset(id)
        {
            (self.end, finish.zero_point) = (id, zero_point);
        }
        if let Some((id, _)) = self.next()
            && let Some((_, bounds)) = self.nodes.clamp(id)
        {
            (self.end, finish.clamps, finish.bounds) = (id, true, bounds.map(|it| it as u32));
        }
        Some(Channels { bias, multiplier, shift })
    }

    /// The view that the chain's end is stored to, if that is all that is left to do.
    fn target(&self, finish: &Finish) -> Option<u8> {
        let (_, Operation::Store { view, .. }) = self.next()? else { return None };
        let (place, [low, high]) =
            (&self.nodes.views[usize::from(view)], finish.bounds.map(|it| it as i32));
        let are_bytes = finish.rescales
            && finish.clamps
            && (low >= -128 && high <= 127 || low >= 0 && high <= 255);
        let fits = place.size == 4 || place.size == 1 && are_bytes;
        (fits && self.graph.effects.len() == 1 && place.is_dense(self.column)).then_some(view)
    }

    fn is_per_column(&self, id: Id, depth: u8) -> bool {
        let step = self.nodes.step(id);
        let moving =
            step.view().map_or(0, |view| self.nodes.views[usize::from(view)].moving_dims());
        moving & !(1 << self.column) == 0
            && !step.is_total()
            && step.inputs().iter().all(|&input| depth > 0 && self.is_per_column(input, depth - 1))
    }
}
