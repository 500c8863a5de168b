//! `.vmla` programs through each command.

use crate::harness::Folder;

const THREE: &str = "--input=@sample.npy --expected_output=i32=3 --expected_output=@expected.npy";

/// With `digits.vmla`, made there from its module.
fn folder() -> Folder {
    let files = ["digits.vmfb", "sample.npy", "expected.npy"];
    let folder = files
        .iter()
        .fold(Folder::new(), |it, name| it.with_module(&format!("examples/digits/{name}")));
    let mut compile = folder.command(crate::harness::YUREE, "compile digits.vmfb -o digits.vmla");
    // It needs none of IREE's tools.
    crate::harness::Outcome::of(compile.env("YUREE_IREE_BIN", "none"))
        .reports(0, &["Wrote digits.vmla"]);
    folder
}

fn json(folder: &Folder, line: &str) -> serde_json::Value {
    serde_json::from_str(&folder.yuree(line).stdout).unwrap()
}

#[test]
fn a_program_runs_in_the_arena_that_inspect_gives() {
    let folder = folder();
    folder.yuree(&format!("run digits.vmla {THREE}")).matches();
    let report = json(&folder, "inspect digits.vmla --json");
    assert_eq!(report["input_specs"][0]["shape"], serde_json::json!([8, 8]));
    let arena = report["arena_bytes"].as_u64().unwrap();
    folder.yuree(&format!("run digits.vmla {THREE} --arena={arena}")).matches();
    let starved = folder.yuree(&format!("run digits.vmla {THREE} --arena={}", arena - 1));
    starved.reports(1, &[&format!("needs {arena} bytes"), "raise --arena"]);
    assert!(folder.yuree("inspect digits.vmla").stdout.contains("multiply-adds"));
}

#[test]
fn bench_profiles_each_layer() {
    let folder = folder();
    let report =
        json(&folder, "bench digits.vmla --input=@sample.npy --duration=0.01 --profile --json");
    let layers = json(&folder, "inspect digits.vmla --json")["layers"].as_array().unwrap().len();
    assert_eq!(report["kernels"].as_array().unwrap().len(), layers);
}

#[test]
fn each_call_of_a_series_sees_the_state_of_the_last() {
    let folder = Folder::new().with_module("tests/conformance/fixtures/state.vmfb");
    folder.yuree("compile state.vmfb -o total.vmla").reports(2, &["--function"]);
    folder.yuree("compile state.vmfb -o total.vmla --function=add_to_total").reports(0, &[]);
    folder.yuree("run total.vmla --each --input=2x4xi32=1 --expected_output=2x4xi32=11,21,31,41,12,22,32,42").matches();
}

#[test]
fn mistakes_are_named() {
    let folder = folder();
    let mut file = folder.read("digits.vmla");
    folder.write("short.vmla", &file[..1000]);
    file[512..1024].fill(0xFF);
    folder.write("erased.vmla", file);
    for (line, status, words) in [
        ("run erased.vmla --input=@sample.npy", 1, "damaged"),
        ("inspect short.vmla", 1, "cut short"),
        ("run digits.vmla --input=4x16xf32=0", 1, "8x8xf32"),
        ("run digits.vmla --input=8x8xf64=0", 1, "astype"),
        ("run digits.vmla", 1, "takes 1 --input"),
        ("run digits.vmla --input=@sample.npy --fuel=1", 1, "raise --fuel"),
        ("run digits.vmla --input=@sample.npy --device=cpu", 2, "leave out --device"),
        ("run digits.vmla --input=@sample.npy --function=other", 1, "the program is predict"),
        ("check digits.vmla", 1, "is a .vmla program"),
        ("compile digits.vmfb -o other.vmfb", 2, "-o FILE.vmla"),
        ("compile digits.vmfb -o other.vmla --driver=cpu", 2, "vmla alone"),
    ] {
        folder.yuree(line).reports(status, &[words]);
    }
    assert!(!folder.path("other.vmla").exists());
}

#[test]
fn the_memory_plan_is_drawn_with_its_inputs_and_results() {
    let folder = folder();
    folder.yuree("inspect digits.vmla --svg=plan.svg").reports(0, &[]);
    let picture = String::from_utf8(folder.read("plan.svg")).unwrap();
    for title in ["input of 256 bytes", "result of 4 bytes", "result of 40 bytes"] {
        assert!(picture.contains(title), "no `{title}` in {picture}");
    }
    folder.yuree("inspect digits.vmla --svg=digits.vmla").reports(2, &["choose another name"]);
    folder.yuree("inspect digits.vmfb --svg=plan.svg").reports(2, &["only a program"]);
}
