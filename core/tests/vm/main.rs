//! The instruction set and the verifier, through modules written for the purpose.

mod buffers;
mod calls;
#[path = "../common/mod.rs"]
mod common;
mod control;
mod damage;
mod globals;
mod lists;
mod math;
mod natives;
mod refs;
mod scalars;
mod verifier;

use yuree_conformance::assembler::assemble;
use yuree_core::{Error, Runtime};

#[track_caller]
fn gives(source: &str, expected: &str) {
    assert_eq!(common::run(&assemble(source)).as_deref(), Ok(expected), "{source}");
}

/// Checks the error from a `main` that has these instructions and no results.
#[track_caller]
fn fails(body: &str, expected: impl Into<Error>) {
    let source = format!("export main(); {body}; return");
    assert_eq!(common::run(&assemble(&source)), Err(expected.into()), "{source}");
}

/// Loads `source` into a runtime of its own, for a test that makes several calls.
fn with_runtime(source: &str, test: impl FnOnce(&mut Runtime<'_>)) {
    let module = assemble(source);
    let mut arena = vec![0xCD; common::ARENA_BYTES];
    let mut runtime = Runtime::without_device(&mut arena);
    runtime.load(&module).unwrap();
    test(&mut runtime);
}

/// The types of number that this build has instructions for, each with two telling values.
fn number_types() -> impl Iterator<Item = (&'static str, &'static str, &'static str)> {
    let all = [
        ("i32", "-2147483648", "7"),
        ("i64", "-81985529216486896", "4294967297"),
        ("f32", "-1.5", "3e38"),
        ("f64", "0.1", "-1e300"),
    ];
    all.into_iter().filter(|(name, ..)| cfg!(feature = "f64") || *name != "f64")
}

/// The zero of a type of number, as results are written.
fn zero(ty: &str) -> &'static str {
    if ty.starts_with('f') { "0.0" } else { "0" }
}
