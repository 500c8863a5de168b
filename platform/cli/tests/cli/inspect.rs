//! The reports of `yuree inspect`.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{Folder, skip, yuree};

/// The fixtures, and two modules from elsewhere in the workspace.
fn folder() -> Folder {
    Folder::new()
        .with_module("examples/digits/digits.vmfb")
        .with_module("tests/conformance/fixtures/state.vmfb")
}

fn report(line: &str) -> Value {
    let outcome = folder().yuree(&format!("inspect --json {line}"));
    outcome.reports(0, &[]);
    serde_json::from_str(&outcome.stdout).unwrap()
}

#[track_caller]
fn assert_least_arena(command: &str, bytes: &Value) {
    let (folder, bytes) = (folder(), bytes.as_u64().unwrap());
    folder.yuree(&format!("{command} --arena={bytes}")).reports(0, &[]);
    folder.yuree(&format!("{command} --arena={}", bytes - 1)).reports(1, &["arena is full"]);
}

#[test]
fn the_contents_are_those_of_the_source() {
    let report = report("digits.vmfb");
    let [export] = &report["exports"].as_array().unwrap()[..] else { panic!("{report}") };
    assert_eq!(export["name"], "predict");
    assert_eq!(export["inputs"], json!(["tensor<8x8xf32>"]));
    assert_eq!(export["results"], json!(["tensor<i32>", "tensor<10xf32>"]));
    assert_eq!(report["executable_formats"], json!(["vmvx-bytecode-fb"]));
    // The two matrices. The compiler puts the small biases into the kernels.
    assert_eq!(report["weight_bytes"], (64 * 32 + 32 * 10) * 4);
    let import = json!({"name": "hal.devices.count", "convention": "0v_i", "optional": false});
    assert!(report["imports"].as_array().unwrap().contains(&import));
}

#[test]
fn arena_bytes_is_the_least_arena_for_each_engine() {
    for (module, inputs) in [
        ("digits.vmfb", "--input=8x8xf32=0.5"),
        ("add.vmfb", "--input=4xf32=1 --input=4xf32=2"),
        ("effects.vmfb --function=square_in_place", "--input=4xf32=3"),
        ("torch.vmfb --function=main", "--input=2x3xf32=1 --input=3xi32=2"),
    ] {
        for engine in ["", "--engine=reference"] {
            let report = report(&format!("{module} {engine}"));
            let command = format!("bench {module} {inputs} {engine} --duration=0");
            assert_least_arena(&command, &report["arena_bytes"]);
        }
    }
}

#[test]
fn arena_bytes_is_the_least_arena_for_real_models() {
    let Some(models) = std::env::var_os("YUREE_MODELS") else {
        return skip("the memory need of real models, as YUREE_MODELS is not set");
    };
    let folder = Folder::new();
    folder.write("kws.vmfb", fs::read(Path::new(&models).join("kws_int8/model.vmfb")).unwrap());
    let report: Value =
        serde_json::from_str(&folder.yuree("inspect --json kws.vmfb").stdout).unwrap();
    let bytes = report["arena_bytes"].as_u64().unwrap();
    // `bench` calls several times.
    let command = "bench kws.vmfb --duration=0 --input=1x49x10x1xi8=7";
    folder.yuree(&format!("{command} --arena={bytes}")).reports(0, &[]);
    folder.yuree(&format!("{command} --arena={}", bytes - 1)).reports(1, &["arena is full"]);
}

#[test]
fn dynamic_shapes_need_inputs_and_then_size_the_tensors() {
    let outcome = yuree("inspect --json effects.vmfb --function=negate");
    outcome.reports(0, &["dynamic shape", "--function=negate", "--input"]);
    assert!(outcome.stdout.contains(r#""arena_bytes":null"#));

    let flags = "effects.vmfb --function=negate --input=10000xf32";
    let report = report(flags);
    assert_least_arena(&format!("run {flags} --output="), &report["arena_bytes"]);
    for engine in ["lifted", "reference"] {
        let part = |name: &str| report["memory"][engine][format!("{name}_bytes")].as_u64().unwrap();
        // The input is borrowed, which leaves the result.
        assert!((40_000..40_256).contains(&part("tensor")), "{report}");
        assert_eq!(part("runtime") + part("tensor") + part("scratch"), part("arena"));
    }
}

#[test]
fn types_are_found_where_the_compiler_records_none() {
    let text = yuree("inspect torch.vmfb").stdout;
    for line in [
        "arena    unknown",
        "  main(tensor<2x3xf32>, tensor<3xi32>) -> (tensor<2x3xf32>)",
        "  dynamic(tensor<?xf32>) -> (ref)",
    ] {
        assert!(text.lines().any(|it| it == line), "no `{line}` in {text}");
    }
}

#[test]
fn the_arena_holds_on_every_call_of_a_function_that_keeps_state() {
    let flags = "state.vmfb --function=add_to_total --input=4xi32=1";
    assert_least_arena(&format!("bench {flags} --duration=0.02"), &report(flags)["arena_bytes"]);
}

#[test]
fn a_failure_on_zeros_is_reported_and_one_on_given_inputs_is_an_error() {
    yuree("inspect --json effects.vmfb --function=divide").reports(0, &["on zeros", "by zero"]);
    yuree("inspect add.vmfb --input=3xf32 --input=4xf32").reports(1, &["must be 4xf32"]);
    yuree("inspect effects.vmfb --function=count_to --input=1 --input=0 --fuel=1000")
        .reports(1, &["--fuel=1000"]);
    yuree("inspect effects.vmfb --input=1").reports(2, &["--function=NAME"]);
}

#[test]
fn a_module_for_another_device_is_still_described() {
    let folder = Folder::new();
    let mut module = folder.read("add.vmfb");
    let at = module.windows(16).position(|bytes| bytes == b"vmvx-bytecode-fb").unwrap();
    module[at..at + 16].copy_from_slice(b"cuda-bytecode-fb");
    folder.write("other.vmfb", module);
    let outcome = folder.yuree("inspect other.vmfb");
    outcome.reports(0, &[]);
    for words in ["[cuda-bytecode-fb]", "add(tensor<4xf32>, tensor<4xf32>)", "no device runs"] {
        assert!(outcome.stdout.contains(words), "{outcome:#?}");
    }
}

#[test]
fn the_disassembly_has_the_module_and_its_kernels() {
    let text = yuree("inspect --disassemble add.vmfb").stdout;
    let (host, kernels) = text.split_once(" in constant ").unwrap();
    for words in ["func @add(ref, ref) -> (ref)", "vm.call @hal.devices.count", "\"input0\""] {
        assert!(host.contains(words), "no `{words}` in {host}");
    }
    for words in ["func @add_dispatch_0", "vm.buffer.load.f32", "vm.add.f32", "vm.cond_br"] {
        assert!(kernels.contains(words), "no `{words}` in {kernels}");
    }
}

#[test]
fn damaged_bytecode_is_shown_up_to_the_damage() {
    let folder = Folder::new();
    let mut module = folder.read("add.vmfb");
    // The kernel's `vm.add.f32`.
    let at = module.windows(2).rposition(|bytes| bytes == [0xE0, 0x0A]).unwrap();
    module[at + 1] = 0xFF;
    folder.write("damaged.vmfb", module);
    let outcome = folder.yuree("inspect --disassemble damaged.vmfb");
    outcome.reports(1, &["unknown opcode"]);
    assert!(outcome.stdout.contains("vm.buffer.load.f32"));
    folder.yuree("inspect damaged.vmfb").reports(1, &["unknown opcode"]);
}
