//! Kernels from a plain `iree-compile` that assume more of a device than they declare.

#![allow(unsafe_code, clippy::undocumented_unsafe_blocks, reason = "the modules are our own")]

use std::sync::Mutex;

use yuree_conformance::skip;
use yuree_core::{Runtime, Tensor};
use yuree_vulkan::{Error, Vulkan};

macro_rules! fixture {
    ($name:literal) => {
        include_bytes!(concat!("fixtures/", $name, ".vmfb"))
    };
}

/// Gives `test` a runtime, and its device's description. The validation layer must stay silent.
fn with_runtime(test: impl FnOnce(&mut Runtime<'_>, &str)) {
    static MESSAGES: Mutex<Vec<String>> = Mutex::new(Vec::new());
    let listen = |message: &str| MESSAGES.lock().unwrap().push(message.to_owned());
    let mut driver = unsafe { Vulkan::new() }.with_validation(listen);
    let description = match driver.list() {
        Err(why @ (Error::Loader(_) | Error::NoDevice | Error::NoValidationLayer)) => {
            return skip(&format!("the Vulkan driver's tests: {why}"));
        }
        listed => listed.unwrap().remove(0),
    };
    let (mut arena, mut device) = (vec![0; 32 << 20], driver.device(0).unwrap());
    test(&mut Runtime::new(&mut arena, &mut device), &description);
    let messages = MESSAGES.lock().unwrap().clone();
    assert_eq!(messages, [""; 0]);
}

#[test]
fn a_reduction_gets_its_subgroups_or_is_refused() {
    let kernels: [(&'static [u8], usize, u32); 3] = [
        (fixture!("subgroups_of_32"), 1024, 32),
        (fixture!("one_subgroup"), 32, 32),
        (fixture!("subgroups_of_8"), 256, 8),
    ];
    with_runtime(|runtime, description| {
        let mut widths = Vec::new();
        for (module, length, width) in kernels {
            if runtime.load(module).is_err() {
                let refusal = runtime.device_error().unwrap().to_string();
                assert!(refusal.contains(&format!("subgroups of {width} threads")), "{refusal}");
                continue;
            }
            widths.push(width);
            let logits = Vec::from_iter((0..2 * length).map(|at| (at * at % 23) as f32 / 8.0));
            let input = Tensor::new(&[2, length], &logits).unwrap();
            let outputs = runtime.call("softmax", &[input.into()]).unwrap();
            for (at, &given) in outputs.slice::<f32>(0).unwrap().iter().enumerate() {
                let row = &logits[at / length * length..][..length];
                let exact = logits[at].exp() / row.iter().map(|it| it.exp()).sum::<f32>();
                assert!((given / exact - 1.0).abs() < 1e-4, "{given} is not {exact}");
            }
        }
        // Its subgroups are as wide as its vectors.
        if description.starts_with("llvmpipe") && description.contains("256 bits") {
            assert_eq!(widths, [8]);
        }
    });
}

#[test]
fn threads_that_repeat_one_update_make_it_once() {
    with_runtime(|runtime, _| {
        runtime.load(fixture!("lockstep")).unwrap();
        let signal = Tensor::new(&[8], &[3.0f32, 1.0, 2.0, 1.0, 1.0, 1.0, 2.0, 1.0]).unwrap();
        let outputs = runtime.call("spectrum", &[signal.into()]).unwrap();
        let bins = outputs.slice::<f32>(0).unwrap();
        let is_right = |(given, exact): (&f32, f32)| (given - exact).abs() < 1e-5;
        assert!(bins.iter().zip([12.0, 2.0, 0.0, 2.0, 4.0]).all(is_right), "{bins:?}");
    });
}

#[test]
fn a_grid_of_more_than_65535_workgroups_runs() {
    with_runtime(|runtime, _| {
        runtime.load(fixture!("large_grids")).unwrap();
        let numbers = Vec::from_iter(0..66_000 * 64);
        let table = Tensor::new(&[70_001, 32], &numbers[..70_001 * 32]).unwrap();
        let row = Tensor::new(&[32], &numbers[..32]).unwrap();
        let outputs = runtime.call("fixed", &[table.into(), row.into()]).unwrap();
        let sums = outputs.slice::<i32>(0).unwrap();
        assert!(sums.iter().copied().eq((0..70_001 * 32).map(|at| at + at % 32)));

        // The second call is a replay.
        for count in [numbers.len(), numbers.len(), 5] {
            let input = Tensor::new(&[count], &numbers[..count]).unwrap();
            let outputs = runtime.call("dynamic", &[input.into()]).unwrap();
            let doubles = outputs.slice::<i32>(0).unwrap();
            assert!(doubles.iter().copied().eq((0..count as i32).map(|at| 2 * at)));
        }
    });
}

#[test]
fn too_much_shared_memory_is_named() {
    // The kernel's two arrays of floats have the length of this `OpConstant`.
    let mut module = fixture!("subgroups_of_8").to_vec();
    let is_eight = |words: &[u8]| words[..4] == [43, 0, 4, 0] && words[12..] == [8, 0, 0, 0];
    let at = module.windows(16).position(is_eight).unwrap();
    module[at + 12..at + 16].copy_from_slice(&(1u32 << 20).to_le_bytes());
    let module = module.leak();
    with_runtime(|runtime, _| {
        runtime.load(module).unwrap_err();
        let refusal = runtime.device_error().unwrap().to_string();
        assert!(refusal.contains("maxComputeSharedMemorySize of 8388608"), "{refusal}");
    });
}

/// They run as SPIR-V 1.5 on every device, as they must on Vulkan 1.2.
#[test]
fn integer_dot_products_run() {
    with_runtime(|runtime, _| {
        runtime.load(fixture!("products")).unwrap();
        let bytes = Vec::from_iter((0..1024).map(|at| (at * 37 % 251) as i8));
        let inputs = [[16, 64], [64, 16]].map(|it| Tensor::new(&it, &bytes).unwrap().into());
        let outputs = runtime.call("multiply", &inputs).unwrap();
        let product = |at: usize, k: usize| {
            i32::from(bytes[at / 16 * 64 + k]) * i32::from(bytes[k * 16 + at % 16])
        };
        let exact = (0..256).map(|at| (0..64).map(|k| product(at, k)).sum::<i32>());
        assert_eq!(outputs.slice::<i32>(0).unwrap(), Vec::from_iter(exact));
    });
}
