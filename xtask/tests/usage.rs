//! Wrong requests are refused before anything is installed or compiled.

use std::process::Command;

#[track_caller]
fn assert_refused(arguments: &[&str], status: i32, message: &str) {
    let mut xtask = Command::new(env!("CARGO_BIN_EXE_xtask"));
    let output = xtask.args(arguments).output().unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{stderr}");
    assert!(stderr.starts_with("error: "), "{stderr}");
    assert!(stderr.contains(message), "{stderr}");
}

#[test]
fn drivers_that_do_not_exist() {
    assert_refused(&["build", "--drivers=all,vlma"], 2, "unknown driver `vlma`; choose from vmla");
    assert_refused(&["test", "--drivers=metal"], 2, "choose from vmla, cpu, cuda, vulkan, `all`");
}

#[test]
fn drivers_that_a_target_cannot_have() {
    let on_firmware = ["build", "--drivers=all,CUDA", "--target=thumbv7em-none-eabihf"];
    assert_refused(&on_firmware, 1, "cannot have `cuda`, which needs to load NVIDIA's library");
    assert_refused(&on_firmware, 1, "choose from vmla, cpu, `all`");
    let on_wasm = ["build", "--drivers=cpu", "--target=wasm32-unknown-unknown"];
    assert_refused(&on_wasm, 1, "choose from vmla, `all`");
}

#[test]
fn other_names_that_do_not_exist() {
    assert_refused(&["size", "smallest"], 2, "possible values: kws-m4");
    assert_refused(&["build", "--without=verifier"], 2, "possible values: f32");
    assert_refused(&["build", "--target=x86"], 1, "unknown target `x86`");
}

#[test]
fn folders_without_the_wanted_files() {
    assert_refused(&["bench", "--models=missing"], 1, "`missing`");
    assert_refused(&["test", "--models=src"], 1, "src holds no models");
    assert_refused(&["fixtures", "src"], 1, "holds no fixtures/NAME.mlir");
}
