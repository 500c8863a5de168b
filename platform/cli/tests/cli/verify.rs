//! `yuree verify`, and the check that compiling makes.

use std::fs;

use crate::harness::{Folder, Outcome, YUREE};

fn tflite_models() -> Option<Folder> {
    Folder::with_files_of("tflite_models.py")
}

#[test]
fn with_a_mend_switched_off_compile_sees_the_mismatch_and_writes_nothing() {
    let Some(folder) = tflite_models() else { return };
    let unmended = "compile quantize.tflite -o m.vmfb --without_mend=quantize";
    folder.yuree(unmended).reports(1, &["on vmla", "does not match LiteRT", "of `y` is"]);
    assert!(!folder.path("m.vmfb").exists());

    folder.yuree(&format!("{unmended} --no_verify")).reports(0, &["Not checked"]);
    folder.yuree("verify quantize.tflite m.vmfb").reports(1, &["m.vmfb does not match LiteRT"]);
    // It is right within the range.
    let outcome = folder.yuree("verify quantize.tflite m.vmfb --input=1x32xf32=0.3");
    outcome.prints("m.vmfb matches LiteRT in 1 call");

    folder
        .yuree("compile quantize.tflite -o m.vmfb")
        .reports(0, &["Checked on vmla against LiteRT"]);
    folder.yuree("verify quantize.tflite m.vmfb").prints("m.vmfb matches LiteRT in 2 calls");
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
