//! Valid kernels, which the two engines must run to the same bytes or both refuse.

use yuree_kernels::compare::{Family, compare_seeds};
use yuree_kernels::kernel::Kernel;
use yuree_kernels::memory::Placement;
use yuree_kernels::{choices, contractions, folds, grids, hazards, layers, regular, unusual};

use crate::targets::Target;

/// An input is a byte for the family, a byte for what is done to it, and the generator's seed.
pub const TARGET: Target = Target {
    check,
    seeds: |_| (0..FAMILIES.len() as u8).map(|family| vec![family, 0, family, 0, 0, 0]).collect(),
};

macro_rules! families {
    ($($family:path),* $(,)?) => {
        &[$(($family, |kernel| mutated(kernel, $family))),*]
    };
}

/// Each family, as it is and with small random edits.
const FAMILIES: &[(Family, Family)] = families![
    choices::choices,
    choices::greatest_of_rows,
    choices::small_powers,
    contractions::any,
    contractions::irregular,
    contractions::other_integers,
    folds::arguments,
    folds::booleans,
    folds::long_sums,
    folds::scan,
    folds::scatter_rows,
    folds::shift,
    grids::layer,
    grids::shared_outputs,
    grids::short_last_tile,
    grids::stages,
    grids::whole_tiles,
    hazards::argmax,
    hazards::carried_in_memory,
    hazards::carried_in_registers,
    hazards::colliding_stores,
    hazards::dependent_bounds,
    hazards::division,
    hazards::extreme_addresses,
    hazards::gather,
    hazards::gather_out_of_range,
    hazards::read_after_the_loop,
    hazards::scatter,
    hazards::stores_to_one_buffer,
    hazards::tangle,
    layers::float,
    layers::inexact_float,
    layers::quantised,
    regular::collapsed,
    regular::collapsed_unevenly,
    regular::constant_requantisation,
    regular::copy,
    regular::counters_as_data,
    regular::elementwise,
    regular::elementwise_f64,
    regular::fill,
    regular::in_place,
    regular::outer_loads,
    regular::reduction,
    regular::requantisation,
    regular::several_stores,
    unusual::deep_nests,
    unusual::index_arithmetic,
    unusual::repeated_updates,
    unusual::wide_bodies,
];

fn check(input: &[u8]) -> bool {
    let Some(&[family, treatment, ref seed @ ..]) = input.first_chunk::<6>() else { return false };
    let (plain, mutated) = FAMILIES[usize::from(family) % FAMILIES.len()];
    let (family, placement) = match treatment % 8 {
        0..3 => (plain, Placement::Apart),
        3 => (plain, Placement::Overlapping),
        4 => (plain, Placement::Short),
        5 => (plain, Placement::ReadOnly),
        _ => (mutated, Placement::Apart),
    };
    let seed = u32::from_le_bytes(*seed).into();
    compare_seeds(family, placement, |_| true, seed..seed + 1).errors == 0
}

/// Kernels with floats are left as they are, since an edit could make a sum inexact.
fn mutated(kernel: &mut Kernel, family: Family) {
    family(kernel);
    let body = kernel.body();
    kernel.is_mutated = !body.contains("f32") && !body.contains("f64");
}
