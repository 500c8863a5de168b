//! The lifted engine against the reference engine, on seeded random loop nests.
//!
//! Each test runs 120 seeds. Set `YUREE_TEST_CASES` for more, and `YUREE_TEST_SEED` to start
//! elsewhere. A failure prints the shortest kernel that showed it.

use yuree_kernels::compare::{
    Family, agrees, agrees_on_errors, compare, lifts, lifts_unless_serial,
};
use yuree_kernels::kernel::Kernel;
use yuree_kernels::memory::Placement;
use yuree_kernels::*;

macro_rules! families {
    ($check:ident: $($module:ident::$family:ident),* $(,)?) => {$(
        #[test]
        fn $family() {
            $check($module::$family);
        }
    )*};
}

families!(lifts:
    regular::fill, regular::copy, regular::elementwise, regular::several_stores, regular::in_place,
    regular::outer_loads, regular::requantisation,
    regular::collapsed, choices::choices, choices::greatest_of_rows, choices::small_powers,
    folds::booleans, folds::arguments, folds::long_sums, folds::shift,
);
families!(lifts_unless_serial: regular::reduction, folds::scan);
families!(agrees:
    regular::collapsed_unevenly, regular::constant_requantisation, contractions::other_integers, contractions::irregular,
    hazards::carried_in_memory, hazards::carried_in_registers, hazards::read_after_the_loop,
    hazards::colliding_stores, hazards::stores_to_one_buffer, hazards::argmax, hazards::gather,
    hazards::dependent_bounds, hazards::tangle, regular::counters_as_data,
    grids::short_last_tile, grids::shared_outputs, folds::scatter_rows,
    unusual::index_arithmetic, unusual::deep_nests, unusual::wide_bodies, unusual::repeated_updates,
);
families!(agrees_on_errors:
    hazards::gather_out_of_range, hazards::scatter, hazards::division, hazards::extreme_addresses,
    grids::stages,
);
#[cfg(feature = "f64")]
families!(agrees: regular::elementwise_f64);

macro_rules! contractions {
    ($($name:ident: $($shape:ident),*;)*) => {$(
        mod $name {
            use crate::contractions::{self, $($shape),*};

            #[test]
            fn float() {
                crate::lifts(|k| {
                    let shape = k.pick(&[$($shape),*]);
                    contractions::float(k, shape);
                });
            }

            #[test]
            fn int8() {
                crate::lifts(|k| {
                    let shape = k.pick(&[$($shape),*]);
                    contractions::int8(k, shape);
                });
            }
        }
    )*};
}

contractions! {
    matmul: MATMUL, BATCHED;
    transposed_matmul: TRANSPOSED_LEFT, TRANSPOSED_RIGHT;
    vector_products: MATVEC, VECMAT, DOT, OUTER_PRODUCT;
    convolution: CONVOLUTION_HWC, CONVOLUTION_FHWC, CONVOLUTION_CHW;
    depthwise: DEPTHWISE_HWC, DEPTHWISE_CHW, DEPTHWISE_MULTIPLIED;
}

/// Any nest that would be lifted if its bindings allowed.
fn any_regular(k: &mut Kernel) {
    let families: [Family; _] = [
        regular::fill,
        regular::copy,
        regular::copy,
        regular::elementwise,
        regular::several_stores,
        regular::in_place,
        regular::outer_loads,
        regular::reduction,
        regular::requantisation,
        regular::collapsed,
        hazards::gather,
        grids::whole_tiles,
        grids::short_last_tile,
        grids::layer,
        grids::stages,
        folds::arguments,
        folds::scan,
        folds::scatter_rows,
        layers::quantised,
    ];
    k.pick(&families)(k);
}

#[test]
fn small_workgroups_run_as_one_nest() {
    let tally = compare(grids::whole_tiles, Placement::Apart, |work| work.layers == 1);
    assert_eq!(tally.errors, 0, "{tally:?}");
}

#[test]
fn a_fill_a_reduction_and_an_epilogue_run_as_one_layer() {
    let tally = compare(grids::layer, Placement::Apart, |work| work.layers == 1);
    assert_eq!(tally.errors, 0, "{tally:?}");
}

fn is_one_layer(family: Family) {
    let tally = compare(family, Placement::Apart, |work| work.interpreted_branches == 0);
    assert_eq!(tally.errors, 0, "{tally:?}");
    assert!(tally.with_one_layer > tally.cases * 3 / 4, "{tally:?}");
}

families!(is_one_layer: layers::float, layers::inexact_float, layers::quantised);

#[test]
fn a_last_stage_that_overwrites_what_the_first_reads() {
    for family in [grids::layer, grids::stages, layers::quantised] {
        let tally = compare(family, Placement::Overlapping, |_| true);
        assert!(tally.errors < tally.cases / 2, "{tally:?}");
    }
}

#[test]
fn mutated_kernels() {
    agrees_on_errors(|k| {
        let families: [Family; 6] = [
            any_regular,
            any_regular,
            contractions::any,
            hazards::carried_in_registers,
            unusual::index_arithmetic,
            unusual::repeated_updates,
        ];
        // An edit could make a sum of floats inexact, or lay bare the payload of a NaN.
        while k.buffers.is_empty() || k.body().contains("f32") {
            *k = Kernel::new(k.rng.u64(..));
            k.pick(&families)(k);
        }
        k.is_mutated = true;
    });
}

#[test]
fn overlapping_bindings() {
    for family in
        [any_regular, regular::copy, contractions::any, unusual::repeated_updates, hazards::tangle]
    {
        let tally = compare(family, Placement::Overlapping, |_| true);
        assert!(tally.errors < tally.cases / 2, "{tally:?}");
    }
}

#[test]
fn a_binding_that_is_too_short() {
    for family in [any_regular, contractions::any, hazards::tangle] {
        let tally = compare(family, Placement::Short, |_| true);
        assert!(tally.errors > tally.cases / 2, "{tally:?}");
    }
}

#[test]
fn stores_to_a_read_only_input_go_to_a_copy() {
    for family in [any_regular, contractions::any, hazards::tangle] {
        let tally = compare(family, Placement::ReadOnly, |_| true);
        assert!(tally.errors < tally.cases / 2, "{tally:?}");
    }
}
