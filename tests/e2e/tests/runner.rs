//! What the runner makes of wrong answers, known failures and bad flags.

#![cfg(feature = "vmla")]

mod common;

use std::fs;

use common::Folder;

const BOTH_ENGINES: &str = "--target-backends=vmla,vmla-reference";

/// The program's first case expects [6, -2], which becomes [6, 7].
fn with_a_wrong_answer() -> Folder {
    let folder = Folder::new();
    folder.add("3.14", |plan| {
        plan["cases"][0]["calls"][0]["results"][0]["tensor"]["data"] = "0600000007000000".into();
    });
    folder
}

fn list_as_known(folder: &Folder, case: &str) {
    let entry = format!("[[failure]]\ncases = ['{case}']\nbackends = ['vmla']\nreason = 'Why.'");
    fs::write(folder.0.path().join("manifest.toml"), entry).unwrap();
}

#[track_caller]
fn assert_fails((passed, report): (bool, String), lines: &[&str]) {
    assert!(!passed && lines.iter().all(|line| report.contains(line)), "{report}");
}

#[test]
fn a_mismatch_shows_the_element_the_agreement_and_a_command() {
    let lines = [
        "FAILED 3.14/doublings",
        "1 of 2 elements differ; the worst, at [1], is -2, not 7",
        "agreement: reference; vmla = vmla-reference",
        "rerun: yuree-e2e . --target-backends=vmla,vmla-reference --only=3.14/doublings",
    ];
    let folder = with_a_wrong_answer();
    assert_fails(folder.run(&[BOTH_ENGINES]), &lines);
    assert_fails(folder.run(&[BOTH_ENGINES, "--only=3.14/doublings"]), &lines);
    assert!(folder.run(&[BOTH_ENGINES, "--only=3.14/project"]).0);
}

#[test]
fn a_known_failure_counts_only_on_its_backend() {
    let folder = with_a_wrong_answer();
    list_as_known(&folder, "3.14/doublings");
    assert!(folder.run(&["--target-backends=vmla"]).0);
    assert_fails(folder.run(&[BOTH_ENGINES]), &["  vmla-reference: call 1"]);
}

#[test]
fn the_manifest_may_not_go_stale() {
    let folder = with_a_wrong_answer();
    list_as_known(&folder, "3.14");
    assert_fails(folder.run(&["--target-backends=vmla"]), &["FAILED 3.14/project", "it passed"]);
    list_as_known(&folder, "3.14/gone");
    assert_fails(folder.run(&["--target-backends=vmla"]), &["`3.14/gone`, which is no program"]);
}

#[test]
fn a_missing_module_is_a_failure() {
    let folder = with_a_wrong_answer();
    fs::remove_file(folder.0.path().join("3.14/vmvx.vmfb")).unwrap();
    assert_fails(folder.run(&[BOTH_ENGINES]), &["FAILED 3.14/project", "cannot load the module"]);
}

#[test]
fn running_nothing_is_a_failure() {
    assert_fails(Folder::new().run(&[BOTH_ENGINES]), &["holds no PROGRAM/plan.json"]);
    let outcome = with_a_wrong_answer().run(&[BOTH_ENGINES, "--only=3.14/typo"]);
    assert_fails(outcome, &["there is no `3.14/typo`", "3.14/project"]);
}
