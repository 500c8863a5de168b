//! What the command line makes of the names and types that a module records.

use serde_json::{Value, json};

use crate::harness::Folder;

const SUBTRACT: &str = "run ordered.vmfb --function=subtract";

fn named() -> Folder {
    Folder::new().with_module("tests/conformance/fixtures/named.vmfb")
}

/// Saves `values` as `arr_0` and `arr_1`.
fn save(folder: &Folder, name: &str, [first, second]: [i8; 2]) {
    let flags =
        format!("--input=1xi8={first} --input=1xi8={second} --output=@{name} --output=@{name}");
    folder.yuree(&format!("run echo.vmfb --function=two {flags}")).reports(0, &[]);
}

#[test]
fn an_archive_is_matched_by_name() {
    let folder = Folder::new();
    save(&folder, "in.npz", [3, 10]);
    save(&folder, "out.npz", [10, 7]);
    for inputs in [
        "*in.npz",
        "@in.npz --input=+in.npz",
        "@in.npz:arr_0 --input=@in.npz:arr_1",
        "@in.npz:arr_1 --input=1xi8=3",
    ] {
        folder.yuree(&format!("{SUBTRACT} --input={inputs} --output=- --output=")).prints("1xi8=7");
    }
    folder.yuree(&format!("{SUBTRACT} --input=*in.npz --expected_output=*out.npz")).matches();
    let twice = "--input=@in.npz:arr_1 --input=@in.npz:arr_1 --output=- --output=";
    folder.yuree(&format!("{SUBTRACT} {twice}")).prints("1xi8=0");
}

#[test]
fn one_archive_takes_all_results_under_their_names() {
    let folder = named();
    let inputs = "--input=1x1xui8=6 --input=2.5 --input=1x1xui8=3";
    folder
        .yuree(&format!("run named.vmfb --function=mask {inputs} --output=@all.npz"))
        .reports(0, &[]);
    let echo = |name| {
        folder.yuree(&format!("run echo.vmfb --function=one --input=@all.npz:{name} --output=-"))
    };
    echo("kept").prints("1x1xsi8=[2]");
    echo("arr_0").prints("f32=2.5");
}

#[test]
fn names_that_partly_match_are_an_error() {
    let folder = Folder::new();
    save(&folder, "in.npz", [3, 10]);
    let partly = "run ordered.vmfb --function=partly";
    folder
        .yuree(&format!("{partly} --input=*in.npz"))
        .reports(1, &["(arr_0, arr_1)", "(arr_1, b)"]);
    folder
        .yuree(&format!("{partly} --input=1xi8=1 --input=@in.npz:arr_1"))
        .reports(1, &["only some"]);
    folder.yuree(&format!("{partly} --input=@in.npz:arr_1 --input=@in.npz:arr_0")).prints("1xi8=7");
}

#[test]
fn inputs_must_have_the_stored_signs_and_agree_in_named_sizes() {
    Folder::new()
        .yuree(&format!("{SUBTRACT} --input=1xui8=200 --input=1xi8=1"))
        .reports(1, &["`arr_1`", "must hold i8, but is 1xui8"]);
    named()
        .yuree("run named.vmfb --function=mask --input=1x128xui8 --input=1 --input=1x100xui8")
        .reports(1, &["`sequence length` is 128 in input 0, but 100 in input 2"]);
}

#[test]
fn a_float64_array_is_refused_by_a_function_that_only_returns_it() {
    let folder = named();
    folder.yuree("run echo.vmfb --function=one --input=2x2xf64=1 --output=@a.npy").reports(0, &[]);
    folder
        .yuree("run named.vmfb --function=swap --input=@a.npy --input=2xi32")
        .reports(1, &["left must be ?x?xf32, but is 2x2xf64", "astype(numpy.float32)"]);
}

#[test]
fn inspect_shows_the_stored_signature() {
    let text = named().yuree("inspect named.vmfb").stdout;
    for line in [
        "  mask(tensor<?x?xui8>, f32, tensor<?x?xui8>) -> (tensor<?x?xui8>, f32)",
        "    input  0  ids: ui8[batch, sequence length], scale 0.1, zero point -128",
        "    input  1  gain",
        "    result 0  kept: ui8[batch, sequence length], scale 0.00390625, zero point 0",
        "  swap(tensor<?x?xf32>, tensor<2xi32>) -> (tensor<2xi32>, tensor<?x?xf32>)",
    ] {
        assert!(text.lines().any(|it| it == line), "no `{line}` in {text}");
    }
    let report: Value =
        serde_json::from_str(&named().yuree("inspect --json named.vmfb").stdout).unwrap();
    let mask = &report["exports"][0];
    assert_eq!(mask["input_specs"][2]["shape"], json!([null, "sequence length"]));
    let kept = json!({
        "name": "kept", "element": "ui8", "shape": ["batch", "sequence length"],
        "scale": 0.00390625, "zero_point": 0,
    });
    assert_eq!(mask["result_specs"][0], kept);
}
