//! A result can be an input of the next call, without leaving the arena.

use yuree_core::Value::Output;
use yuree_core::{Error, Runtime, Value};

use crate::support::{call, on_each_runtime, vector};

const MODULE: &[u8] = fixture!("feedback");

fn address(runtime: &mut Runtime<'_>, function: &str, inputs: &[Value<'_>]) -> usize {
    runtime.call(function, inputs).unwrap().slice::<i32>(0).unwrap().as_ptr().addr()
}

fn doubled(runtime: &mut Runtime<'_>, inputs: &[Value<'_>]) -> Vec<i32> {
    runtime.call("double", inputs).unwrap().slice(0).unwrap().to_vec()
}

#[test]
fn a_result_is_passed_where_it_lies() {
    on_each_runtime(MODULE, |runtime| {
        let values = Vec::from_iter(0..1000);
        let first = address(runtime, "same", &[vector(&values)]);
        for _ in 0..3 {
            assert_eq!(address(runtime, "same", &[Output(0)]), first);
        }
        assert_eq!(call::<i32>(runtime, "same", &[Output(0)]), values);
    });
}

#[test]
fn results_can_go_round_for_ever() {
    on_each_runtime(MODULE, |runtime| {
        runtime.call("double", &[vector(&[0; 4]), vector(&[1, 2, 3, 4])]).unwrap();
        // The arena would not hold what each call leaked.
        for _ in 0..20_000 {
            runtime.call("double", &[Output(0), Output(1)]).unwrap();
        }
        assert_eq!(doubled(runtime, &[Output(1), Output(0)]), [2, 4, 6, 8]);
    });
}

#[test]
fn an_update_in_place_reaches_no_other_argument_constant_or_global() {
    on_each_runtime(MODULE, |runtime| {
        runtime.call("same", &[vector(&[1, 2, 3, 4])]).unwrap();
        let outputs = runtime.call("double", &[Output(0), Output(0)]).unwrap();
        assert_eq!(outputs.slice::<i32>(0).unwrap(), [2, 4, 6, 8]);
        assert_eq!(outputs.slice::<i32>(1).unwrap(), [1, 2, 3, 4]);

        runtime.call("keep", &[Output(1)]).unwrap();
        for source in ["constant", "recall"] {
            for _ in 0..2 {
                assert_eq!(call::<i32>(runtime, source, &[]), [1, 2, 3, 4], "{source}");
                assert_eq!(
                    doubled(runtime, &[Output(0), vector(&[0; 4])]),
                    [2, 4, 6, 8],
                    "{source}"
                );
            }
        }
    });
}

#[test]
fn a_result_that_is_no_tensor_is_refused_and_the_others_are_kept() {
    on_each_runtime(MODULE, |runtime| {
        let mut error = |index| runtime.call("same", &[Output(index)]).unwrap_err();
        assert_eq!(error(0), Error::NoSuchOutput { index: 0, count: 0 });

        runtime.call("number", &[]).unwrap();
        assert_eq!(runtime.call("same", &[Output(0)]).unwrap_err(), Error::NotATensor { index: 0 });

        runtime.call("constant", &[]).unwrap();
        let error = runtime.call("same", &[Output(1)]).unwrap_err();
        assert_eq!(error, Error::NoSuchOutput { index: 1, count: 1 });
        assert_eq!(call::<i32>(runtime, "same", &[Output(0)]), [1, 2, 3, 4]);
    });
}
