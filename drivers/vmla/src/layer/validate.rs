//! Checks the steps of a layer that the lifter did not make.
//!
//! The kernels assert what they rely on, so a layer that passes cannot make them panic.

use yuree_core::vm::isa::{Class, Field, Op};

use super::choice::Ordered;
use super::contraction::{Factor, Numbers};
use super::header::{Kind, Section};
use super::layout::Layer;
use super::limits::{MOST_ACCUMULATORS, MOST_CONSTANTS, MOST_DIMS, MOST_SLOTS};
use super::step::{Operation, Step};
use super::view::Usage;

/// Why a layer cannot run.
#[derive(Clone, Copy)]
pub enum Flaw {
    Malformed,
    /// It needs the cargo feature of this name.
    Needs(&'static str),
}

/// Checks all of `layer` that [`Checked::in_bounds`](super::Checked::in_bounds) does not.
pub fn validate(layer: Layer<'_>) -> Result<(), Flaw> {
    let header = layer.header;
    require(
        header.section_ends.is_sorted()
            && usize::from(header.section_ends[0]) <= MOST_CONSTANTS
            && (1..=MOST_SLOTS).contains(&header.slots)
            && (1..=2).contains(&header.accumulator_words)
            && usize::from(header.rank) <= MOST_DIMS,
    )?;
    let is_flat = header.parallel == header.rank;
    match header.kind {
        Kind::Fill | Kind::Copy => require(is_flat && is_move(layer))?,
        Kind::Map | Kind::Scatter => require(is_flat)?,
        Kind::AcrossOutputs | Kind::OverOutputs | Kind::AlongTerms => require(!is_flat)?,
        Kind::Contraction => {
            let contraction = &header.contraction;
            if contraction.numbers == Numbers::Floats {
                needs(cfg!(feature = "f32"), "f32")?;
            }
            let is_small =
                |it: Factor| u32::from(it.zero_point.unsigned_abs()) <= Factor::MOST_ZERO_POINT;
            require(is_small(contraction.left) && is_small(contraction.right))?;
            require(!contraction.finish.rescales || header.slots >= 3 * header.accumulator_words)?;
        }
    }
    for section in [Section::Constants, Section::Prologue, Section::Terms, Section::Epilogue] {
        let ids = header.section(section);
        for id in ids.clone() {
            let step = layer.steps[id];
            // A bit for each input that has 64 bits.
            let mut wide = 0;
            for (&input, bit) in step.inputs().iter().zip(0..) {
                let source = layer.steps[..id].get(usize::from(input)).ok_or(Flaw::Malformed)?;
                let is_at_hand = usize::from(input) >= ids.start || source.constant().is_some();
                require(is_at_hand && !source.is_effect())?;
                wide |= u8::from(source.is_wide()) << bit;
            }
            require(
                step.is_known() && step.constant().is_some() == (section == Section::Constants),
            )?;
            require(match section {
                Section::Constants => usize::from(step.slot) == id,
                _ => step.is_effect() || has_slot(layer, step.slot, step.is_wide()),
            })?;
            validate_step(layer, step, wide, section == Section::Terms)?;
        }
    }
    Ok(())
}

fn validate_step(layer: Layer<'_>, step: Step, wide: u8, is_term: bool) -> Result<(), Flaw> {
    use Operation::*;
    let (is_wide, is_first_wide) = (step.is_wide(), wide & 1 != 0);
    let has_view = |view: u8, is_wide: bool, allows: fn(Usage) -> bool| {
        let view = layer.views.get(usize::from(view));
        view.is_some_and(|it| allows(it.usage) && (it.size == 8) == is_wide)
    };
    let has_accumulator = |number: u8, is_wide: bool| {
        usize::from(number) < MOST_ACCUMULATORS
            && has_slot(layer, number * layer.header.accumulator_words, is_wide)
    };
    let folds = |number: u8| is_term && has_accumulator(number, is_first_wide);
    needs(cfg!(feature = "f32") || !step.operation().has_floats(), "f32")?;
    require(match step.operation() {
        Constant(_) | Check { .. } => true,
        Load { view, .. } => has_view(view, is_wide, Usage::reads),
        Index { view } => usize::from(view) < layer.views.len(),
        Store { view, .. } => has_view(view, is_first_wide, |it| it == Usage::Write),
        Gather { view, .. } => is_first_wide && has_view(view, is_wide, |it| it == Usage::Gather),
        Scatter { view, op, .. } => {
            op.map_or(Ok(()), is_built)?;
            has_view(view, is_first_wide, |it| it == Usage::Scatter)
        }
        Total { .. } => !(is_wide && layer.header.kind == Kind::Contraction),
        Accumulator { number, narrow } => {
            has_accumulator(number, is_wide) && !(is_wide && narrow.extension().is_some())
        }
        Assign { number, .. } => has_accumulator(number, is_first_wide),
        Compute { op, .. } => {
            is_built(op)?;
            has_type(op, step.inputs().len(), wide, is_wide)
        }
        Rescale { .. } | Clamp { .. } => wide == 0 && !is_wide,
        Choose { choice, .. } => {
            needs(cfg!(feature = "f64") || !is_wide, "f64")?;
            is_wide == (choice.numbers == Ordered::F64) && wide == 3 * u8::from(is_wide)
        }
        Fold { number, op, .. } | Scan { number, op, .. } => {
            is_built(op)?;
            folds(number)
                && has_type(op, 2, 3 * wide, is_first_wide)
                && (step.is_effect() || is_wide == is_first_wide)
        }
        operation @ (Select { number, choice, .. } | Argument { number, choice, .. }) => {
            let has_labels = matches!(operation, Argument { .. });
            needs(cfg!(feature = "f64") || choice.numbers != Ordered::F64, "f64")?;
            folds(number)
                && is_first_wide == matches!(choice.numbers, Ordered::F64 | Ordered::I64)
                && (!has_labels || has_accumulator(number ^ 1, wide & 2 != 0))
        }
    })
}

/// Whether the steps are a constant or a load, and a store of it.
fn is_move(layer: Layer<'_>) -> bool {
    let [value, store] = layer.steps else { return false };
    let size = |view: u8| layer.views.get(usize::from(view)).map(|it| it.size);
    match (value.operation(), store.operation()) {
        (Operation::Constant(_), Operation::Store { .. }) => true,
        (Operation::Load { view: from, .. }, Operation::Store { view, .. }) => {
            size(from) == size(view)
        }
        _ => false,
    }
}

fn has_slot(layer: Layer<'_>, slot: u8, is_wide: bool) -> bool {
    slot.saturating_add(is_wide.into()) < layer.header.slots
}

/// Whether `op` takes so many inputs, of which those with a bit in `wide` have 64 bits.
fn has_type(op: Op, inputs: usize, wide: u8, is_result_wide: bool) -> bool {
    let (fields, all) = (op.fields(), wide | u8::from(is_result_wide) << inputs);
    let is_wide = |field: &Field| matches!(field, Field::In(Class::Wide) | Field::Out(Class::Wide));
    op.is_scalar()
        && fields.len() == inputs + 1
        && fields.iter().rev().fold(0, |bits, field| bits << 1 | u8::from(is_wide(field))) == all
}

fn is_built(op: Op) -> Result<(), Flaw> {
    op.missing_feature().map_or(Ok(()), |feature| Err(Flaw::Needs(feature)))
}

fn needs(is_there: bool, feature: &'static str) -> Result<(), Flaw> {
    if is_there { Ok(()) } else { Err(Flaw::Needs(feature)) }
}

fn require(holds: bool) -> Result<(), Flaw> {
    if holds { Ok(()) } else { Err(Flaw::Malformed) }
}
