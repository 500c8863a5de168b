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
    assert_refused(&["test", "--drivers=CUDA"], 2, "no `cuda` driver yet; choose from vmla");
}

#[test]
fn targets_that_cannot_run_the_command_line() {
    assert_refused(&["build", "--target=thumbv7em-none-eabihf"], 1, "examples/bare");
    assert_refused(&["build", "--target=x86"], 1, "unknown target `x86`");
}

#[test]
fn folders_without_the_wanted_files() {
    assert_refused(&["bench", "--models=missing"], 1, "`missing`");
    assert_refused(&["test", "--models=src"], 1, "src holds no models");
    assert_refused(&["fixtures", "src"], 1, "holds no fixtures/NAME.mlir");
}
