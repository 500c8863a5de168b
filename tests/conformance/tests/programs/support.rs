//! Running a test once for each way in which the driver can run a kernel.

use std::thread;

use yuree_core::{Call, Element, Outputs, Runtime, Step, Tensor, Value};
use yuree_vmla::{Engine, Vectors, Vmla};

/// Ample for every fixture.
pub const ARENA_BYTES: usize = 256 << 10;

/// The bytes of `fixtures/NAME.vmfb`.
macro_rules! fixture {
    ($name:literal) => {
        include_bytes!(concat!("../../fixtures/", $name, ".vmfb"))
    };
}

/// Runs `test` with a new device of each kind.
pub fn on_each_device(test: impl Fn(&mut Vmla<'static>)) {
    let lifted = || Vmla::new().with_engine(Engine::Lifted);
    let devices = [
        ("the reference engine", Vmla::new().with_engine(Engine::Reference)),
        ("portable vectors", lifted().with_vectors(Vectors::Portable)),
        ("the best vectors", lifted().with_vectors(Vectors::Best)),
    ];
    for (name, mut device) in devices {
        let _note = OnFailure(name);
        test(&mut device);
    }
}

/// Runs `test` with `module` loaded on each kind of device.
pub fn on_each_runtime(module: &'static [u8], test: impl Fn(&mut Runtime<'_>)) {
    on_each_device(|device| {
        let mut arena = dirty_arena(ARENA_BYTES);
        let mut runtime = Runtime::new(&mut arena, device);
        runtime.load(module).unwrap();
        test(&mut runtime);
    });
}

/// An arena that shows up any reliance on memory being zero.
pub fn dirty_arena(bytes: usize) -> Vec<u8> {
    vec![0xA5; bytes]
}

/// Names the case that was running, if a test fails while this is alive.
pub struct OnFailure<'a>(pub &'a str);

impl Drop for OnFailure<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            eprintln!("  with {}", self.0);
        }
    }
}

pub fn tensor<'d, T: Element>(shape: &[usize], data: &'d [T]) -> Value<'d> {
    Tensor::new(shape, data).unwrap().into()
}

pub fn vector<T: Element>(data: &[T]) -> Value<'_> {
    tensor(&[data.len()], data)
}

/// Calls a function whose only result is a tensor, and returns that tensor's elements.
#[track_caller]
pub fn call<T: Element>(runtime: &mut Runtime<'_>, function: &str, inputs: &[Value<'_>]) -> Vec<T> {
    let outputs = runtime.call(function, inputs).unwrap();
    assert_eq!(outputs.len(), 1);
    outputs.slice(0).unwrap().to_vec()
}

/// Runs a call to its end, `fuel` at a time. Also returns how often it paused.
pub fn finish_in_slices<'r>(mut call: Call<'r, '_>, fuel: u64) -> (Outputs<'r>, u64) {
    let mut pauses = 0;
    loop {
        match call.run(fuel).unwrap() {
            Step::Paused(paused) => call = paused,
            Step::Done(outputs) => return (outputs, pauses),
        }
        pauses += 1;
        assert!(pauses < 10_000_000, "no progress with {fuel} fuel at a time");
    }
}

#[track_caller]
pub fn assert_close(actual: &[f32], expected: &[f32]) {
    assert_eq!(actual.len(), expected.len());
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        let is_close = (actual - expected).abs() <= 1e-4;
        assert!(is_close, "element {index} is {actual}, not {expected}");
    }
}
