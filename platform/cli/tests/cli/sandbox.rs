//! Only `--device` lets a module's machine code run.

use crate::harness::Folder;

#[test]
fn native_kernels_need_their_device_named() {
    let folder = Folder::new().with_module("drivers/cpu/tests/fixtures/square.vmfb");
    for command in [
        "run",
        "bench --duration=0",
        "run --fuel=99999 --arena=1M",
        "run --device=",
        "run --device=://0",
    ] {
        let outcome = folder.yuree(&format!("{command} square.vmfb --input=2xf32=2,3"));
        outcome.reports(1, &["outside the sandbox", "add --device=cpu"]);
    }
    for device in ["cpu", "local-sync"] {
        folder
            .yuree(&format!("run square.vmfb --input=2xf32=2,3 --device={device}"))
            .prints("2xf32=4 9");
    }
}

#[test]
fn a_module_with_both_kinds_of_kernel_runs_in_the_sandbox() {
    let folder = Folder::new();
    for (flags, engine) in
        [("", "lifted"), ("--engine=reference", "reference"), ("--device=cpu", "native")]
    {
        let outcome = folder.yuree(&format!(
            "bench both.vmfb --input=64xf32=3 --duration=0 --profile --json {flags}"
        ));
        assert!(outcome.stdout.contains(&format!(r#""engine":"{engine}""#)), "{outcome:#?}");
    }
}

#[test]
fn native_kernels_in_an_imported_module_do_not_run_either() {
    let folder = Folder::new().with_module("drivers/cpu/tests/fixtures/square.vmfb");
    folder
        .yuree("run --module=square.vmfb --module=add.vmfb --input=4xf32 --input=4xf32")
        .reports(1, &["cannot load square.vmfb", "embedded-elf-x86_64"]);
}
