//! `yuree verify`, and the check that compiling makes.

use std::fs;

use crate::harness::{Folder, Outcome, YUREE};

fn tflite_models() -> Option<Folder> {
    Folder::with_files_of("tflite_models.py")
}

#[test]
fn with_a_mend_switched_off_compile_sees_the_mismatch_and_writes_nothing() {
    let Some(folder) = Folder::with_files_of("onnx_models.py") else { return };
    let unmended = "compile clip.onnx -o m.vmfb --without_mend=clip";
    folder.yuree(unmended).reports(1, &["on vmla", "does not match onnxruntime", "of `y` is"]);
    assert!(!folder.path("m.vmfb").exists());

    folder.yuree(&format!("{unmended} --no_verify")).reports(0, &["Not checked"]);
    folder.yuree("verify clip.onnx m.vmfb").reports(1, &["m.vmfb does not match onnxruntime"]);
    // It is right below 128.
    let outcome = folder.yuree("verify clip.onnx m.vmfb --input=32xui8=20");
    outcome.prints("m.vmfb matches onnxruntime in 1 call");

    folder
        .yuree("compile clip.onnx -o m.vmfb")
        .reports(0, &["Checked on vmla against onnxruntime"]);
    folder.yuree("verify clip.onnx m.vmfb").prints("m.vmfb matches onnxruntime in 2 calls");
}

#[test]
fn a_model_with_state_is_checked_past_its_first_call() {
    let Some(folder) = tflite_models() else { return };
    folder.yuree("compile total.tflite -o m.vmfb").reports(0, &["Checked"]);
    folder.yuree("verify total.tflite m.vmfb").prints("m.vmfb matches LiteRT in 40 calls");
    let given = "verify total.tflite m.vmfb --input=1x2xf32=1,2";
    folder.yuree(given).prints("m.vmfb matches LiteRT in 20 calls");
    // Its first call is that of the running total.
    folder.yuree("compile forgetful.tflite -o m.vmfb").reports(0, &["Checked"]);
    folder.yuree("verify total.tflite m.vmfb").reports(1, &["of `y (call 2)` is"]);
}

#[test]
fn micro_is_the_reference_for_what_litert_lacks() {
    let Some(folder) = tflite_models() else { return };
    let outcome = folder.yuree("compile add_n.tflite -o m.vmfb");
    outcome.reports(0, &["Checked on vmla against TensorFlow Lite Micro"]);
}

#[test]
fn an_onnx_module_is_verified_with_its_own_shapes_and_weights() {
    let Some(folder) = Folder::with_files_of("onnx_models.py") else { return };
    let line = "compile split.onnx -o m.vmfb --shape=batch=2 --external_weights=w.irpa";
    folder.yuree(line).reports(0, &["Checked on vmla against onnxruntime"]);
    let verify = "verify split.onnx m.vmfb --parameters=w.irpa";
    folder.yuree(verify).prints("m.vmfb matches onnxruntime in 2 calls");
    folder.write("split.data", vec![0; folder.read("split.data").len()]);
    folder.yuree(verify).reports(1, &["does not match onnxruntime"]);
}

#[test]
fn each_signature_is_called_by_its_name_with_its_own_inputs() {
    let Some(folder) = tflite_models() else { return };
    folder.yuree("compile signatures.tflite -o m.vmfb --shape=value=3x2").reports(0, &["Checked"]);
    folder.yuree("verify signatures.tflite m.vmfb").prints("m.vmfb matches LiteRT in 4 calls");
    folder.yuree("run m.vmfb --function=twice --input=3x2xf32=4").prints("3x2xf32=[8 8][8 8][8 8]");
    let report = folder.yuree("inspect m.vmfb").stdout;
    assert!(["value", "left", "right", "total"].iter().all(|it| report.contains(it)), "{report}");

    let sum = "--input=2x2xf32=1 --input=2x2xf32=2 --expected_output=2x2xf32=3";
    folder.yuree(&format!("run signatures.tflite --function=sum {sum}")).matches();
    folder.yuree(&format!("run signatures.tflite {sum}")).reports(2, &["twice", "sum"]);
}

#[test]
fn one_line_says_why_a_module_was_not_checked() {
    let Some(folder) = tflite_models() else { return };
    let unchecked = |line: &str, reason: &str| {
        let mut command = folder.command(YUREE, &format!("compile -o m.vmfb {line}"));
        let outcome = Outcome::of(command.env("PYTHONPATH", folder.path("packages")));
        outcome.reports(0, &[&format!("\nNot checked: {reason}\nWrote ")]);
    };
    unchecked("add.mlir", "MLIR has no runtime of its own");
    unchecked("int8.tflite --driver=cpu --target=cortex-m4", "the kernels for cpu cannot run here");

    fs::create_dir(folder.path("packages")).unwrap();
    folder.write("packages/ai_edge_litert.py", "raise ModuleNotFoundError(name=__name__)");
    unchecked("int8.tflite", "LiteRT is not installed: pip install ai-edge-litert");
    folder.yuree("verify add.mlir").reports(1, &["cannot verify add.mlir: MLIR has no runtime"]);
}
