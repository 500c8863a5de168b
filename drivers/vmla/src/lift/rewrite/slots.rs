//! Decides which dimensions each value depends on, and where it keeps its lanes.

use crate::layer::{Id, MOST_SLOTS, NONE, Operation, Section, Step};
use crate::lift::graph::Graph;
use crate::lift::list::LayerMut;
use crate::observer::{Obstacle, require};

/// The accumulators come first. After them, a value that is computed less often than it is used
/// keeps a slot to itself, and the others share theirs once their last user has run.
///
/// The graph lends its notes.
#[inline(never)]
pub fn assign(layer: &mut LayerMut<'_>, graph: &mut Graph<'_>) -> Result<(), Obstacle> {
    let LayerMut { header, views, steps } = layer;
    let starts = steps[header.section(Section::Prologue)].iter().filter(|step| step.is_effect());
    let is_wide = starts.clone().any(|step| steps[usize::from(step.inputs()[0])].is_wide());
    header.accumulator_words = 1 + u8::from(is_wide);
    let first_slot = (starts.count() as u8).max(1) * header.accumulator_words;
    header.slots = first_slot;
    steps[header.section(Section::Constants)]
        .iter_mut()
        .zip(0..)
        .for_each(|(step, slot)| step.slot = slot);

    for section in [Section::Prologue, Section::Terms, Section::Epilogue] {
        let ids = header.section(section);
        let dims = if section == Section::Terms { header.dims() } else { header.parallel_dims() };
        let all_dims = dims.filter(|&dim| header.sizes[dim] > 1).fold(0, |all, dim| all | 1 << dim);
        for id in ids.clone() {
            let step = steps[id];
            let own = match step.operation() {
                Operation::Accumulator { .. }
                | Operation::Total { .. }
                | Operation::Scan { .. } => all_dims,
                _ if step.is_effect() => all_dims,
                _ => {
                    step.view().map_or(0, |view| views[usize::from(view)].moving_dims() & all_dims)
                }
            };
            let moving =
                inputs(&step, ids.start).fold(own, |dims, input| dims | steps[input].moving_dims());
            steps[id].set_moving_dims(moving);
            *graph.note(id)? = id as Id;
            for input in inputs(&step, ids.start) {
                let last_user = graph.note(input)?;
                let is_hoisted = steps[input].moving_dims() != moving || *last_user == NONE;
                *last_user = if is_hoisted { NONE } else { id as Id };
            }
        }

        let (mut free, mut end) = (0u64, first_slot);
        for id in ids.clone() {
            let (step, words) = (steps[id], 1 + u8::from(steps[id].is_wide()));
            let reusable = if step.is_wide() { free & free >> 1 } else { free };
            steps[id].slot = match step.operation() {
                Operation::Total { number } => number * header.accumulator_words,
                _ if step.is_effect() => 0,
                _ if reusable != 0 && *graph.note(id)? != NONE => reusable.trailing_zeros() as u8,
                _ => {
                    end += words;
                    end - words
                }
            };
            require(end <= MOST_SLOTS, Obstacle::TOO_LARGE)?;
            free &= !bits(steps[id]);
            // Inputs are freed only now, so that a result never overwrites lanes it has yet to read.
            for input in inputs(&step, ids.start) {
                if *graph.note(input)? == id as Id {
                    free |= bits(steps[input]);
                }
            }
        }
        header.slots = header.slots.max(end);
    }
    Ok(())
}

/// Those that are not constants.
fn inputs(step: &Step, first: usize) -> impl Iterator<Item = usize> {
    step.inputs().iter().map(|&input| usize::from(input)).filter(move |&input| input >= first)
}

/// A bit for each slot of the step's own.
fn bits(step: Step) -> u64 {
    if step.is_effect() || step.is_total() {
        0
    } else {
        (1 + 2 * u64::from(step.is_wide())) << step.slot
    }
}
