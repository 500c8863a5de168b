//! Commands, flags and flag files.

use crate::harness::{Folder, Outcome, YUREE, yuree};

const ONE: &str = "--module=echo.vmfb --function=one";

#[test]
fn run_is_the_default_command_and_the_module_may_be_positional() {
    for start in
        ["run echo.vmfb", "run --module=echo.vmfb", "--module=echo.vmfb", "--module echo.vmfb"]
    {
        yuree(&format!("{start} --function=one --input=2xi8=1,255"))
            .prints("EXEC @one\nresult[0]: hal.buffer_view\n2xi8=1 -1");
    }
}

#[test]
fn wrong_usage_exits_with_2_and_prints_no_result() {
    for (line, word) in [
        ("", "Usage"),
        ("walk", "walk"),
        ("run", "no module"),
        ("run echo.vmfb --inputs=1", "--input"),
        ("run echo.vmfb", "--function=NAME"),
        ("run echo.vmfb --threads=0", "--threads"),
        ("run echo.vmfb --arena=5G", "up to 4G"),
        ("run echo.vmfb --engine=fast", "reference"),
        ("run echo.vmfb --output=result.npy", "@FILE"),
        ("run echo.vmfb --expected_rtol=-1", "0 or more"),
        ("bench echo.vmfb --duration=nan", "seconds"),
        ("--module=echo.vmfb --input=2xf32=1 2", "quotes"),
        ("--flagfile=", "needs a path"),
    ] {
        let outcome = yuree(line);
        outcome.reports(2, &[word]);
        assert_eq!(outcome.stdout, "");
    }
}

#[test]
fn an_unknown_function_lists_every_export() {
    yuree("run echo.vmfb --function=main")
        .reports(1, &["`main`", "one", "two", "scalars", "list", "bytes", "nothing"]);
}

#[test]
fn a_wrong_count_shows_the_signature() {
    yuree(ONE).reports(1, &["takes 1 --input value, but got 0", "func @one("]);
    yuree(&format!("{ONE} --input=f32=1 --input=2")).reports(1, &["but got 2"]);
    yuree(&format!("{ONE} --input=f32=1 --output=- --output=-")).reports(1, &["1 --output value"]);
}

#[test]
fn a_bad_value_names_its_flag() {
    yuree(&format!("{ONE} --input=1xi8=256")).reports(1, &["--input=1xi8=256", "-128 to 255"]);
}

#[test]
fn a_missing_parameter_file_is_named() {
    yuree(&format!("{ONE} --parameters=model=w.irpa")).reports(1, &["parameters w.irpa"]);
}

#[test]
fn tuning_flags_are_ignored_and_missing_features_warn() {
    let line = format!(
        "{ONE} --input=f32=1 --task_topology_group_count=4 --device_allocator=caching --threads=8"
    );
    yuree(&format!("{line} --trace_execution=false")).prints("f32=1");
    yuree(&format!("{line} --trace_execution")).reports(0, &["--trace_execution is not supported"]);
}

#[test]
fn a_flag_file_is_read_as_editors_save_it() {
    let folder = Folder::new();
    folder.write("outer", "\u{feff}# Comment\r\n\r\n  // Another\r\n--function=\"one\" \r\n--flagfile=inner\r\n--input 'f32=2'");
    folder.write("inner", "# Old line ends\r--module = echo.vmfb\r--input=2xi32=[1 2]\n");
    folder
        .yuree("--flagfile=outer --function=two")
        .prints("2xi32=1 2\nresult[1]: hal.buffer_view\nf32=2");
    folder.yuree("run --function=two --flagfile outer").reports(1, &["`one` takes 1"]);
}

#[test]
fn a_bad_flag_file_is_named() {
    let folder = Folder::new();
    folder.write("loop", "--flagfile=loop");
    folder.write("stray", "# Comment\nmodel.vmfb");
    folder.yuree("--flagfile=loop").reports(2, &["include itself"]);
    folder.yuree("--flagfile=stray").reports(2, &["stray:2", "model.vmfb"]);
    folder.yuree("--flagfile=absent").reports(1, &["absent"]);
}

#[test]
fn expected_outputs_decide_the_status() {
    let check = |flags: &str| yuree(&format!("{ONE} --input=2xf32=1,100 {flags}"));
    for flags in [
        "--expected_output=2xf32=1.00005,100",
        "--expected_output=(ignored)",
        "--expected_output=2xf32=1.4,100 --expected_f32_threshold=0.5f",
        "--expected_output=2xf32=1,101 --expected_rtol=0.01",
    ] {
        check(flags).prints("[SUCCESS] all function outputs matched their expected values.");
    }
    for flags in [
        "--expected_output=2xf32=1,101",
        "--expected_output=2xi32=1,100",
        "--expected_output=2xf32=1.00005,100 --equality_mode=exact",
    ] {
        let outcome = check(flags);
        outcome.reports(1, &["did not match"]);
        assert!(
            outcome.stdout.contains("[FAILED] result[0]")
                && outcome.stdout.contains("actual:\n2xf32=1 100\n")
        );
    }
}

#[test]
fn plain_numbers_are_compared_too() {
    let line = "run echo.vmfb --function=scalars --input=-1 --input=2 --input=3 --input=4 \
        --expected_output=-1 --expected_output=(ignored) --expected_output=3.00001";
    yuree(&format!("{line} --expected_output=4")).reports(0, &[]);
    yuree(&format!("{line} --expected_output=5")).reports(1, &["1 of 4"]);
}

#[test]
fn a_closed_pipe_changes_neither_files_nor_the_status() {
    let folder = Folder::new();
    let line =
        "run echo.vmfb --function=two --input=9000xf32 --input=i8=7 --output=- --output=@last.bin";
    let closed_pipe = || std::io::pipe().unwrap().1;
    let outcome = Outcome::of(folder.command(YUREE, line).stdout(closed_pipe()));
    assert_eq!((outcome.status, outcome.stderr.as_str()), (Some(0), ""));
    assert_eq!(folder.read("last.bin"), [7]);
    Outcome::of(folder.command(YUREE, "run absent").stderr(closed_pipe())).reports(1, &[]);
}

#[test]
fn devices_lists_the_drivers_of_the_build() {
    let outcome = yuree("devices");
    assert_eq!(outcome.status, Some(0));
    assert_eq!(outcome.stdout.contains("vmla://0"), cfg!(feature = "vmla"));
    assert_eq!(yuree("--list_devices"), outcome);
}

#[cfg(not(feature = "vmla"))]
#[test]
fn a_module_with_kernels_needs_a_driver() {
    yuree("run add.vmfb --input=4xf32 --input=4xf32").reports(1, &["vmvx-bytecode-fb"]);
}

#[test]
fn each_shell_gets_its_completions() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        let script = yuree(&format!("completions {shell}")).stdout;
        assert!(script.contains("expected_output") && script.contains("compile"), "{shell}");
    }
}
