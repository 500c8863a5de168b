//! `yuree check`, and modules that import from one another.

#![cfg(feature = "vmla")]

#[allow(dead_code, reason = "the other tests use the rest")]
#[path = "cli/harness.rs"]
mod harness;

use harness::yuree;

const LINKED: &str = "run --module=library.vmfb --module=client.vmfb";

#[test]
fn check_runs_every_test_afresh_and_says_what_differs() {
    let outcome = yuree("check checks.vmfb");
    outcome.reports(1, &["2 of 4 tests failed", "`helper` takes arguments"]);
    for line in [
        "[FAILED] wrong_integers\n",
        "element 1 is -2, not 3\n",
        "element 0 is 0.1, not 0.2\n",
        "[PASSED] fresh\n",
        "[PASSED] fresh_again\n",
    ] {
        assert!(outcome.stdout.contains(line), "no {line:?} in {outcome:#?}");
    }
}

#[test]
fn check_can_run_one_test() {
    yuree("check checks.vmfb --function=fresh").prints("[SUCCESS] 1 of 1 tests passed.");
    yuree("check checks.vmfb --function=stale").reports(1, &["no function `stale`", "fresh"]);
}

#[test]
fn check_does_not_pass_a_module_without_tests() {
    yuree("check add.vmfb").reports(1, &["no test to run in add.vmfb"]);
}

#[test]
fn a_module_uses_the_kernels_and_state_of_another() {
    yuree(&format!("{LINKED} --function=twice --input=2xf32=3,-5")).prints("2xf32=12 20");
}

#[test]
fn numbers_and_errors_cross_between_modules() {
    let divide_by = |divisor| {
        yuree(&format!("{LINKED} --function=print_quotient --input={divisor} --input=50000000000"))
    };
    divide_by(-5).prints("-10000000000\nresult[0]: i32=-5");
    divide_by(0).reports(1, &["division by zero"]);
}

#[test]
fn an_imported_module_must_come_first() {
    let words =
        ["cannot load client.vmfb", "imports `library.", "load the module that has it first"];
    yuree("run client.vmfb --function=twice --input=2xf32=0").reports(1, &words);
    let swapped = "run --module=client.vmfb --module=library.vmfb --function=divide";
    yuree(&format!("{swapped} --input=1 --input=1")).reports(1, &words);
}
