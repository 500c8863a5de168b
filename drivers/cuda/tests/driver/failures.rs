//! Makes each call fail in turn.

use std::collections::BTreeSet;

use yuree_conformance::assembler::assemble;
use yuree_core::{Error, Runtime};
use yuree_cuda_double::{Code, Double, State};

use crate::{MODULE, driver, multiply, scale, with_runtime};

const UNKNOWN: Code = 999;
/// With the fixture, this reaches every function that the driver has.
const TRANSFERS: &str = "export main() -> ref
    device = call hal.devices.get 0
    allocator = call hal.device.allocator device
    x = call hal.allocator.allocate allocator, -1, 48, 3075, 64
    call hal.device.queue.fill device, -1, null, null, x, 3, 9, 7, 1, 0
    call hal.device.queue.copy device, -1, null, null, x, 0, x, 1, 32, 0
    return x";

fn whole_life(double: &Double) -> Result<(), Box<dyn std::error::Error>> {
    let (mut cuda, mut arena, transfers) = (driver(double), vec![0; 1 << 16], assemble(TRANSFERS));
    cuda.list()?;
    let mut device = cuda.device(0)?;
    let mut runtime = Runtime::new(&mut arena, &mut device);
    runtime.load(&transfers)?;
    (0..2).try_for_each(|_| runtime.call("main", &[]).map(drop))?;
    runtime.load(MODULE)?;
    (0..3).try_for_each(|_| scale(&mut runtime))?;
    Ok(multiply(&mut runtime, [2, 3, 4])?)
}

/// Whether call `at` is part of destroying something, which has nobody to report to.
fn is_clean_up(calls: &[&str], at: usize) -> bool {
    let call = match calls[at] {
        "cuCtxPushCurrent_v2" => calls[at + 1],
        "cuCtxPopCurrent_v2" => calls[at - 1],
        call => call,
    };
    ["Destroy", "Free", "Unload", "Release"].iter().any(|word| call.contains(word))
}

#[test]
fn any_failure_is_an_error_and_leaks_nothing() {
    let double = Double::new();
    whole_life(&double).unwrap();
    double.assert_clean();
    let calls = double.with(|state| state.calls.clone());
    // All that the driver resolves, but for the two that describe errors.
    assert_eq!(BTreeSet::from_iter(&calls).len(), 40);

    for (at, call) in calls.iter().enumerate() {
        double.with(|state| {
            *state = State::FRESH;
            state.failure = Some((at, UNKNOWN));
        });
        let (outcome, is_clean_up) = (whole_life(&double), is_clean_up(&calls, at));
        let function = call.trim_end_matches("_v2");
        match outcome {
            Ok(()) => assert!(is_clean_up, "the failure of call {at}, {call}, was lost"),
            Err(error) => {
                assert!(error.to_string().contains(function), "call {at}, {call}: {error}")
            }
        }
        double.with(|state| {
            assert!(state.violations.is_empty(), "call {at}, {call}: {:?}", state.violations);
            assert!(!state.holds_context(), "call {at}, {call}, left the context");
            // What cannot be destroyed for want of the context goes when that is released.
            let is_stranded = is_clean_up && function == "cuCtxPushCurrent";
            assert!(
                is_stranded || state.leaks().is_empty(),
                "call {at}, {call}: {:?}",
                state.leaks()
            );
        });
    }
}

#[test]
fn a_runtime_works_again_after_a_failure() {
    let double = Double::new();
    with_runtime(&double, MODULE, |runtime| {
        for (size, function) in
            (2..).zip(["cuLaunchKernel", "cuGraphAddKernelNode", "cuGraphLaunch"])
        {
            double.with(|state| state.failure_of = Some((function, UNKNOWN)));
            let failures = (0..4).filter(|_| multiply(runtime, [size, 2, 2]).is_err()).count();
            assert_eq!(failures, 1, "{function}");
        }
        assert_eq!(double.with(|state| state.launches.len()), 9);
    });
}

#[test]
fn a_kernel_that_faults_fails_its_call() {
    let double = Double::new();
    let (mut arena, mut device) = (vec![0; 1 << 16], driver(&double).device(0).unwrap());
    let mut runtime = Runtime::new(&mut arena, &mut device);
    runtime.load(MODULE).unwrap();
    double.with(|state| state.kernel_faults = true);
    for _ in 0..2 {
        let Err(Error::Device { driver: "cuda", message }) = scale(&mut runtime) else { panic!() };
        assert!(message.contains("CUDA_ERROR_ILLEGAL_ADDRESS"), "{message}");
    }
    drop(runtime);
    drop(device);
    double.assert_clean();
}
