//! Each mistake gives an error that explains it, and the next call works.

use yuree_core::{Defect, Error, Runtime, Value};

use crate::support::{ARENA_BYTES, call, dirty_arena, on_each_device, on_each_runtime, tensor};

const MODULE: &[u8] = fixture!("signatures");
const FACTORS: [f32; 6] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];

#[test]
fn a_wrong_shape() {
    for (shape, given) in [(&[3, 2][..], "3x2xf32"), (&[6], "6xf32"), (&[1, 2, 3], "1x2x3xf32")] {
        let inputs = [factors(), tensor(shape, &FACTORS)];
        assert_refused("multiply", &inputs, &["2x3xf32", given], |error| {
            matches!(error, Error::TensorMismatch { .. })
        });
    }
}

#[test]
fn a_wrong_element_type() {
    let inputs = [tensor(&[2, 3], &[1_i32; 6]), factors()];
    assert_refused("multiply", &inputs, &["2x3xf32", "2x3xi32"], |error| {
        matches!(error, Error::TensorMismatch { .. })
    });
}

#[test]
fn a_scalar_in_place_of_a_tensor() {
    assert_refused("multiply", &[factors(), Value::F32(1.0)], &["f32"], |error| {
        matches!(error, Error::InputType { index: 1, .. })
    });
}

#[test]
fn a_wrong_number_of_inputs() {
    assert_refused("multiply", &[factors()], &["2", "1"], |error| {
        matches!(error, Error::InputCount { expected: 2, given: 1 })
    });
    assert_refused("multiply", &[factors(), factors(), factors()], &["2", "3"], |error| {
        matches!(error, Error::InputCount { expected: 2, given: 3 })
    });
}

#[test]
fn an_unknown_function() {
    assert_refused("main", &[], &["main", "multiply", "identity"], |error| {
        matches!(error, Error::UnknownFunction { .. })
    });
}

#[test]
fn a_result_read_as_what_it_is_not() {
    on_each_runtime(MODULE, |runtime| {
        let outputs = runtime.call("multiply", &[factors(), factors()]).unwrap();
        let message = outputs.slice::<i32>(0).unwrap_err().to_string();
        assert!(message.contains("f32") && message.contains("i32"), "{message}");
        assert!(outputs.get(1).is_err());
        assert_eq!(outputs.slice::<f32>(0).unwrap(), FACTORS.map(|factor| factor * factor));
    });
}

#[test]
fn a_call_with_no_module() {
    on_each_runtime(MODULE, |runtime| {
        runtime.unload();
        assert_eq!(runtime.call("constant", &[]).err(), Some(Error::NotLoaded));
        runtime.load(MODULE).unwrap();
        assert_works(runtime);
    });
}

#[test]
fn a_file_that_is_no_module() {
    on_each_runtime(MODULE, |runtime| {
        let source = include_bytes!("../../fixtures/signatures.mlir");
        assert_eq!(runtime.load(source), Err(Error::NotAModule));
        runtime.load(MODULE).unwrap();
        assert_works(runtime);
    });
}

#[test]
fn a_file_cut_at_any_length() {
    assert_cuts_are_noticed(fixture!("no_zip"));
    assert_cuts_are_noticed(fixture!("async_external"));
}

/// A cut may go unnoticed only where it loses nothing that a runtime reads: padding, debug
/// information and the ZIP directory.
fn assert_cuts_are_noticed(module: &[u8]) {
    let square =
        |runtime: &mut Runtime<'_>| call::<f32>(runtime, "square", &[tensor(&[4], &[3.0_f32; 4])]);
    on_each_device(|device| {
        let mut arena = dirty_arena(ARENA_BYTES);
        let mut runtime = Runtime::new(&mut arena, device);
        for length in 0..module.len() {
            match runtime.load(&module[..length]) {
                Err(Error::Malformed(Defect::Truncated)) => {}
                // The identifier that marks a bare module ends at byte 12.
                Err(Error::NotAModule) if length < 12 => {}
                Ok(()) if length > module.len() / 2 => assert_eq!(square(&mut runtime), [9.0; 4]),
                other => panic!("{length} of {} bytes gave {other:?}", module.len()),
            }
            if length % 100 == 0 {
                runtime.load(module).unwrap();
                assert_eq!(square(&mut runtime), [9.0; 4]);
            }
        }
    });
}

#[track_caller]
fn assert_refused(
    function: &str,
    inputs: &[Value<'_>],
    words: &[&str],
    is_right: fn(&Error) -> bool,
) {
    on_each_runtime(MODULE, |runtime| {
        let baseline = runtime.memory().used;
        let error = runtime.call(function, inputs).unwrap_err();
        assert!(is_right(&error), "{error:?}");
        let message = error.to_string();
        assert!(words.iter().all(|word| message.contains(word)), "{message}");
        assert_eq!(runtime.memory().used, baseline);
        assert_works(runtime);
    });
}

fn assert_works(runtime: &mut Runtime<'_>) {
    let squares: Vec<f32> = call(runtime, "multiply", &[factors(), factors()]);
    assert_eq!(squares, [1.0, 4.0, 9.0, 16.0, 25.0, 36.0]);
}

fn factors() -> Value<'static> {
    tensor(&[2, 3], &FACTORS)
}
