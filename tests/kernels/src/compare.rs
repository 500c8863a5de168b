//! Runs generated kernels on both engines and reports the smallest one on which they differ.

use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};

use yuree_core::hal::Driver;
use yuree_vmla::{Engine, Vectors, Vmla, Work};

use crate::dispatch::{Dispatch, Setup};
use crate::kernel::Kernel;
use crate::memory::{Contents, F32, Placement};

pub type Family = fn(&mut Kernel);

/// What the cases of one test came to, so that it can check that it tested what it meant to.
#[derive(Debug, Default)]
pub struct Tally {
    pub cases: u64,
    pub errors: u64,
    pub with_layers: u64,
    pub with_one_layer: u64,
}

/// The engines agree, no case fails, and the reference engine runs no loop for the lifted one.
pub fn lifts(family: Family) {
    let tally = compare(family, Placement::Apart, |work| work.interpreted_branches == 0);
    assert_eq!(tally.errors, 0, "{tally:?}");
    assert!(tally.with_layers > tally.cases / 2, "{tally:?}");
}

/// As [`lifts`], but for a recurrence with too few outputs to gain from it.
pub fn lifts_unless_serial(family: Family) {
    let tally = compare(family, Placement::Apart, |work| {
        work.interpreted_branches == 0
            || work.reason().is_some_and(|it| it.starts_with("each term depends"))
    });
    assert_eq!(tally.errors, 0, "{tally:?}");
    assert!(tally.with_layers > tally.cases * 3 / 4, "{tally:?}");
}

/// The engines agree, whichever of them runs the loops, and most cases succeed.
pub fn agrees(family: Family) {
    let tally = compare(family, Placement::Apart, |_| true);
    assert!(tally.errors < tally.cases / 2, "{tally:?}");
}

/// The engines agree on which cases fail, and there are cases of both kinds.
pub fn agrees_on_errors(family: Family) {
    let tally = compare(family, Placement::Apart, |_| true);
    assert!((1..tally.cases).contains(&tally.errors), "{tally:?}");
}

pub fn compare(family: Family, placement: Placement, is_expected: fn(&Work) -> bool) -> Tally {
    let first = setting("YUREE_TEST_SEED", 0);
    compare_seeds(family, placement, is_expected, first..first + setting("YUREE_TEST_CASES", 120))
}

pub fn compare_seeds(
    family: Family,
    placement: Placement,
    is_expected: fn(&Work) -> bool,
    seeds: Range<u64>,
) -> Tally {
    let mut tally = Tally { cases: seeds.end - seeds.start, ..Tally::default() };
    let mut failures = Vec::new();
    for seed in seeds {
        let mut kernel = Kernel::new(seed);
        family(&mut kernel);
        let fuel = 1 << kernel.rng.u32(..14);
        let case = Case {
            fuel: kernel.rng.u64(fuel..2 * fuel),
            has_inexact_sums: kernel.has_inexact_sums,
            may_not_end: kernel.is_mutated,
            has_empty_loop: kernel.has_empty_loop,
            sums_overlapping_floats: placement == Placement::Overlapping
                && (kernel.buffers.iter())
                    .any(|it| it.element == F32 && it.contents != Contents::Bits),
            dispatch: kernel.into_dispatch(placement),
        };
        let verdict = catch_unwind(AssertUnwindSafe(|| case.check(&mut tally, is_expected)));
        if let Err(why) = verdict.unwrap_or(Err("a panic".to_owned())) {
            failures.push((seed, format!("{why}\n{}", case.dispatch)));
        }
    }
    if let Some((seed, report)) = failures.iter().min_by_key(|(_, report)| report.len()) {
        panic!(
            "{} of {} cases failed with bindings {placement:?}. \
             Rerun the shortest with YUREE_TEST_SEED={seed} YUREE_TEST_CASES=1.\n{report}",
            failures.len(),
            tally.cases,
        );
    }
    tally
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| {
        text.parse().unwrap_or_else(|_| panic!("{name} must be a whole number"))
    })
}

struct Case {
    dispatch: Dispatch,
    fuel: u64,
    /// Such a nest does no work, so it need not be lifted.
    has_empty_loop: bool,
    may_not_end: bool,
    has_inexact_sums: bool,
    sums_overlapping_floats: bool,
}

impl Case {
    fn check(&self, tally: &mut Tally, is_expected: fn(&Work) -> bool) -> Result<(), String> {
        let module = self.dispatch.assemble();
        if self.may_not_end && !self.dispatch.ends_within(&module, 1_000_000) {
            return Ok(());
        }
        let reference = |fuel| Setup::of(Engine::Reference, Vectors::Best, fuel);
        let mut expected = self.dispatch.run(&module, reference(u64::MAX));
        assert_eq!(expected.work.layers, 0, "the reference engine ran a layer");
        tally.errors += u64::from(expected.tensors.is_err());

        let mut setups = vec![reference(self.fuel + 50)];
        for vectors in instruction_sets() {
            let plain = Setup::of(Engine::Lifted, vectors, u64::MAX);
            let equipped = Setup { is_equipped: true, ..plain };
            let pausing = if self.fuel.is_multiple_of(2) { plain } else { equipped };
            setups.extend([plain, equipped, Setup { fuel: self.fuel, ..pausing }]);
        }
        for (index, setup) in setups.into_iter().enumerate() {
            let outcome = self.dispatch.run(&module, setup);
            let (work, is_plain) = (outcome.work, index % 3 == 1);
            let fail =
                |why: String| Err(format!("{setup:?}: {why}\n{work:?}, {:?}", work.reason()));
            // Each instruction set rounds in its own way, and then always in that way.
            if self.has_inexact_sums && is_plain {
                expected.tensors = outcome.tensors.clone();
            }
            match (&expected.tensors, &outcome.tensors) {
                (Ok(expected), Ok(_)) if self.sums_overlapping_floats && has_grown(expected) => {}
                (Ok(expected), Ok(given)) if expected != given => {
                    return fail(first_difference(expected, given));
                }
                (Ok(_), Err(error)) => return fail(format!("unexpected error: {error}")),
                (Err(error), Ok(_)) => return fail(format!("missed the error: {error}")),
                _ => {}
            }
            if is_plain && !self.has_empty_loop && !is_expected(&work) {
                return fail("the nest was not lifted".to_owned());
            }
            tally.with_layers += u64::from(index == 1 && work.layers > 0);
            tally.with_one_layer += u64::from(index == 1 && work.layers == 1);
        }
        Ok(())
    }
}

/// One choice for each instruction set that this machine has.
fn instruction_sets() -> Vec<Vectors> {
    let name = |vectors| {
        let mut name = String::new();
        Vmla::new().with_vectors(vectors).devices(&mut |it| name = it.to_owned()).ok();
        name
    };
    let mut sets = vec![Vectors::Best, Vectors::Avx2, Vectors::Portable, Vectors::Firmware];
    sets.dedup_by_key(|vectors| name(*vectors));
    sets
}

/// Whether sums that feed on their own results have grown until their order could matter.
fn has_grown(tensors: &[Vec<u8>]) -> bool {
    let (floats, _) = tensors[0].as_chunks();
    !floats.iter().all(|&bytes| f32::from_le_bytes(bytes).abs() < 1024.0)
}

fn first_difference(expected: &[Vec<u8>], given: &[Vec<u8>]) -> String {
    let tensor = (0..expected.len()).find(|&at| expected[at] != given[at]).unwrap();
    let (expected, given) = (&expected[tensor], &given[tensor]);
    let differing: Vec<usize> =
        (0..expected.len()).filter(|&at| expected[at] != given[at]).collect();
    let shown = differing[0]..expected.len().min(differing[0] + 16);
    format!(
        "{} bytes of tensor {tensor} differ; at {shown:?} expected {:02x?}, given {:02x?}",
        differing.len(),
        &expected[shown.clone()],
        &given[shown.clone()],
    )
}
