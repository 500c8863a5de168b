//! Globals last from call to call, and no longer than the module.

use yuree_core::{Runtime, TensorMut, Value};

use crate::support::{call, on_each_runtime, vector};

const MODULE: &[u8] = fixture!("state");

/// The functions that store a tensor, each with the one that returns it.
const KEEPERS: [(&str, &str); 2] = [("keep", "recall"), ("keep_view", "recall_view")];

#[test]
fn a_scalar_counts_calls_until_the_module_is_loaded_again() {
    on_each_runtime(MODULE, |runtime| {
        assert_eq!([count(runtime), count(runtime), count(runtime)], [1, 2, 3]);
        runtime.load(MODULE).unwrap();
        assert_eq!(count(runtime), 1);
    });
}

#[test]
fn a_tensor_accumulates_from_its_initial_value() {
    on_each_runtime(MODULE, |runtime| {
        for calls in 1..=3 {
            let total: Vec<i32> = call(runtime, "add_to_total", &[vector(&[1, 2, 3, 4])]);
            assert_eq!(total, [1, 2, 3, 4].map(|n| n * (10 + calls)));
        }
    });
}

#[test]
fn a_stored_input_outlives_the_borrow() {
    on_each_runtime(MODULE, |runtime| {
        for (keep, recall) in KEEPERS {
            let mut input = vec![1, 2, 3, 4];
            assert!(runtime.call(keep, &[vector(&input)]).unwrap().is_empty());
            input.fill(-1);
            assert_eq!(call::<i32>(runtime, recall, &[]), [1, 2, 3, 4], "{keep}");
            drop(input);
            assert_eq!(call::<i32>(runtime, recall, &[]), [1, 2, 3, 4], "{keep}");
        }
    });
}

#[test]
fn a_stored_writable_input_outlives_the_borrow() {
    on_each_runtime(MODULE, |runtime| {
        for (keep, recall) in KEEPERS {
            let mut input = [1, 2, 3, 4];
            runtime.call(keep, &[TensorMut::new(&[4], &mut input).unwrap().into()]).unwrap();
            input.fill(-1);
            assert_eq!(call::<i32>(runtime, recall, &[]), [1, 2, 3, 4], "{keep}");
        }
    });
}

/// Forgetting a call ends its borrows in safe code, without running any destructor.
#[test]
fn a_forgotten_call_leaves_no_reference_to_its_input() {
    for fuel in 0..8 {
        on_each_runtime(MODULE, |runtime| {
            let mut input = [1, 2, 3, 4];
            runtime.call("keep_view", &[vector(&input)]).unwrap();
            let started = runtime.start("keep_view", &[vector(&input)]).unwrap();
            std::mem::forget(started.run(fuel).unwrap());
            input.fill(-1);
            let recalled = runtime.call("recall_view", &[]);
            let recalled = recalled.and_then(|outputs| outputs.slice::<i32>(0));
            assert!(matches!(recalled, Ok([1, 2, 3, 4]) | Err(_)), "{recalled:?}");
            assert_eq!(count(runtime), 1);
        });
    }
}

#[test]
fn a_refused_call_leaves_the_state_alone() {
    on_each_runtime(MODULE, |runtime| {
        call::<i32>(runtime, "add_to_total", &[vector(&[1; 4])]);
        assert!(runtime.call("add_to_total", &[vector(&[1; 5])]).is_err());
        assert_eq!(call::<i32>(runtime, "add_to_total", &[vector(&[0; 4])]), [11, 21, 31, 41]);
    });
}

fn count(runtime: &mut Runtime<'_>) -> i32 {
    match runtime.call("count", &[]).unwrap().get(0).unwrap() {
        Value::I32(count) => count,
        other => panic!("the count is {other:?}"),
    }
}
