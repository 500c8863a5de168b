//! The fuzzer's checks on seeded random damage, which need no fuzzer.
//!
//! Set `YUREE_TEST_CASES` for more cases, and `YUREE_TEST_SEED` to start elsewhere.

mod damage;
mod models;

use std::path::Path;

use yuree_fuzz::targets::call::{Caps, run};
use yuree_fuzz::targets::{self, Target, seeds};
use yuree_vmla::Engine;

#[test]
fn call() {
    survives_damage(targets::CALL, 1_000);
}

#[test]
fn elf() {
    survives_damage(targets::ELF, 2_000);
}

#[test]
fn module() {
    survives_damage(targets::MODULE, 4_000);
}

#[test]
fn parameters() {
    survives_damage(targets::PARAMETERS, 2_000);
}

#[test]
fn program() {
    survives_damage(targets::PROGRAM, 3_000);
}

#[test]
fn values() {
    survives_damage(targets::VALUES, 10_000);
}

/// A seed that failed early would keep the fuzzer from all that follows in it.
#[test]
fn the_written_seeds_run_to_their_end() {
    for (index, program) in seeds::written_programs().iter().enumerate() {
        for engine in [Engine::Reference, Engine::Lifted] {
            let calls = run(program, engine, Caps::FOR_FIXTURES, 0).calls;
            assert!(!calls.is_empty() && calls.iter().all(Result::is_ok), "{index}: {calls:?}");
        }
    }
}

fn survives_damage(target: Target, cases: u64) {
    let sound = (target.seeds)(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../.."));
    let (mut accepted, mut refused) = (0, 0);
    damage::each_seed(cases, |rng| {
        let file = &sound[rng.usize(..sound.len())];
        let anywhere = 0..file.len();
        let is_accepted = (target.check)(&damage::copy_of(file, &[anywhere], rng));
        *if is_accepted { &mut accepted } else { &mut refused } += 1;
    });
    assert!(accepted > 0 && refused > 0, "{accepted} accepted, {refused} refused");
}
