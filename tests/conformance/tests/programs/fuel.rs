//! Calls pause when their fuel is spent, and can then be resumed or dropped.

use yuree_core::{Error, Runtime, Step, Value};

use crate::model::Model;
use crate::oracle::floats;
use crate::support::{
    ARENA_BYTES, OnFailure, call, dirty_arena, finish_in_slices, on_each_device, on_each_runtime,
    tensor, vector,
};

const LOOPS: &[u8] = fixture!("control_flow");

#[test]
fn an_endless_loop_around_a_kernel_pauses() {
    assert_pauses_for_ever("accumulate", Value::I32(0), Value::I32(1));
}

#[test]
fn an_endless_loop_inside_a_kernel_pauses() {
    assert_pauses_for_ever("accumulate_in_kernel", vector(&[1, 1, 0, 1]), vector(&[1; 4]));
}

#[test]
fn pausing_at_any_size_gives_the_same_bits() {
    let model = Model::digits();
    on_each_device(|device| {
        let mut arena = dirty_arena(ARENA_BYTES);
        let mut runtime = Runtime::new(&mut arena, device);
        runtime.load(&model.module).unwrap();
        let outputs = runtime.call(model.function, &model.inputs()).unwrap();
        model.assert_right(outputs);
        let unpaused = outputs.tensor(1).unwrap().bytes().to_vec();

        for fuel in (1..=64).chain([100, 257, 1_000, 4_099, u64::MAX]) {
            let _note = OnFailure(&format!("{fuel} fuel at a time"));
            let started = runtime.start(model.function, &model.inputs()).unwrap();
            let (outputs, pauses) = finish_in_slices(started, fuel);
            assert_eq!(outputs.tensor(1).unwrap().bytes(), unpaused);
            assert!(pauses > 0 || fuel > 64);
        }
    });
}

#[test]
fn a_long_kernel_pauses_many_times() {
    // A task has two million multiply-adds at most, whatever the processor's vectors.
    let matrix = floats(64 * 4096, 1);
    on_each_runtime(fixture!("dynamic"), |runtime| {
        let inputs = [tensor(&[64, 4096], &matrix), tensor(&[4096, 64], &matrix)];
        let (_, pauses) = finish_in_slices(runtime.start("matmul", &inputs).unwrap(), 1_000);
        assert!(pauses >= 8, "sixteen million multiply-adds paused {pauses} times");
    });
}

#[test]
fn a_call_can_be_dropped_at_any_point() {
    on_each_runtime(fixture!("dynamic"), |runtime| {
        let baseline = runtime.memory().used;
        let matrix = [1.0_f32, 2.0, 3.0, 4.0];
        let inputs = [tensor(&[2, 2], &matrix), tensor(&[2, 2], &matrix)];
        for fuel in 0..100_000 {
            let step = runtime.start("matmul", &inputs).unwrap().run(fuel).unwrap();
            let is_done = matches!(step, Step::Done(_));
            drop(step);
            assert_eq!(runtime.memory().used, baseline, "after {fuel} fuel");
            assert_eq!(call::<f32>(runtime, "matmul", &inputs), [7.0, 10.0, 15.0, 22.0]);
            if is_done {
                return;
            }
        }
        panic!("the call never ended");
    });
}

/// `function` adds its first input to itself in a loop, by the step in its second.
fn assert_pauses_for_ever(function: &str, zero_step: Value<'_>, unit_step: Value<'_>) {
    let endless = [vector(&[1, 2, 3, 4]), zero_step];
    let finite = [vector(&[1, 2, 3, 4]), unit_step];
    on_each_runtime(LOOPS, |runtime| {
        let baseline = runtime.memory().used;
        let mut running = runtime.start(function, &endless).unwrap();
        for _ in 0..100 {
            match running.run(1_000).unwrap() {
                Step::Paused(paused) => running = paused,
                Step::Done(_) => panic!("the loop ended"),
            }
        }
        drop(running);
        assert_eq!(runtime.memory().used, baseline);

        let outcome = runtime.start(function, &endless).unwrap().finish_within(10_000);
        assert_eq!(outcome.err(), Some(Error::OutOfFuel));
        assert_eq!(runtime.memory().used, baseline);
        assert_eq!(call::<i32>(runtime, function, &finite), [4, 8, 12, 16]);
    });
}
