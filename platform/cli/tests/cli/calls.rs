//! Calls that run kernels, and the limits on them.

use crate::harness::{Folder, yuree};

const ADD: &str = "run add.vmfb --input=4xf32=1,2,3,4 --input=4xf32=0.5";
const SUM: &str = "EXEC @add\nresult[0]: hal.buffer_view\n4xf32=1.5 2.5 3.5 4.5";

#[test]
fn every_way_to_name_the_device_and_engine_gives_the_sum() {
    for flags in [
        "",
        "--device=vmla",
        "--device=vmla://0",
        "--device=local-sync",
        "--device=local-task://",
        "--engine=reference",
        "--engine=lifted",
        "--vectors=portable",
        "--vectors=avx2",
        "--device=local-sync --device=local-task",
    ] {
        yuree(&format!("{ADD} {flags}")).prints(SUM);
    }
    yuree(&format!("{ADD} --device=abacus")).reports(1, &["abacus", "vmla"]);
}

#[test]
fn functions_write_their_arguments() {
    yuree("run effects.vmfb --function=square_in_place --input=4xf32=1,2,3,4")
        .prints("4xf32=1 4 9 16");
    yuree("run effects.vmfb --function=square_into --input=4xf32=3 --input=&4xf32")
        .prints("4xf32=9 9 9 9");
}

#[test]
fn a_tensor_in_the_place_of_storage_gets_advice() {
    yuree("run effects.vmfb --function=square_into --input=4xf32 --input=4xf32")
        .reports(1, &["&SHAPExTYPE", "%input1: !hal.buffer"]);
}

#[test]
fn traces_go_to_standard_error() {
    let outcome = yuree("run effects.vmfb --function=traced --input=2x2xi32=1,2,3,4 --output=");
    assert_eq!(
        outcome.stderr,
        "=== before and after ===\n2x2xi32=[1 2][3 4]\n2x2xi32=[2 4][6 8]\n\n"
    );
    assert_eq!(outcome.stdout, "EXEC @traced\n");
}

#[test]
fn a_wrong_shape_names_both() {
    yuree("run add.vmfb --input=4xf32 --input=2x2xf32").reports(1, &["4xf32", "2x2xf32"]);
}

#[test]
fn a_float64_array_names_both_types_and_the_fix() {
    let folder = Folder::new();
    folder.yuree("run echo.vmfb --function=one --input=4xf64=1 --output=@a.npy").reports(0, &[]);
    folder
        .yuree("run add.vmfb --input=@a.npy --input=4xf32")
        .reports(1, &["4xf64", "4xf32", "astype(numpy.float32)"]);
}

#[test]
fn a_trap_is_an_error_that_writes_nothing() {
    let folder = Folder::new();
    folder.write("kept.npy", "old");
    folder
        .yuree("run effects.vmfb --function=divide --input=1 --input=0 --output=@kept.npy")
        .reports(1, &["`divide` failed", "zero"]);
    assert_eq!(folder.read("kept.npy"), b"old");
}

#[test]
fn fuel_stops_a_load_and_an_endless_call() {
    let count = "run effects.vmfb --function=count_to --input=10";
    yuree(&format!("{count} --input=3 --fuel=100000")).prints("result[0]: i32=12");
    yuree(&format!("{count} --input=0 --fuel=100000"))
        .reports(1, &["`count_to` failed", "--fuel=100000"]);
    yuree(&format!("{count} --input=3 --fuel=1")).reports(1, &["cannot load", "--fuel=1"]);
}

#[test]
fn the_arena_bounds_memory() {
    yuree(&format!("{ADD} --arena=1M --print_statistics")).reports(0, &["bytes at the peak"]);
    yuree(&format!("{ADD} --print_statistics=false")).prints(SUM);
    for bytes in [0, 64] {
        yuree(&format!("{ADD} --arena={bytes}")).reports(1, &["raise --arena"]);
    }
    let negate =
        "run effects.vmfb --function=negate --input=300000xf32=1 --output_max_element_count=1";
    yuree(&format!("{negate} --arena=1M")).reports(1, &["`negate` failed", "raise --arena"]);
    yuree(negate).prints("300000xf32=-1...");
}

#[cfg(target_os = "linux")]
#[test]
fn memory_grows_under_an_address_space_limit() {
    use crate::harness::{Outcome, YUREE};

    let folder = Folder::new();
    let mut shell = folder.command("sh", "-c");
    shell.args(["ulimit -v 200000 && exec \"$@\"", "sh", YUREE]).args(ADD.split(' '));
    Outcome::of(&mut shell).prints(SUM);
}

#[test]
fn a_function_may_take_many_tensors() {
    let unused = "--input=f32=0 ".repeat(15);
    yuree(&format!("run effects.vmfb --function=square_sixteenth {unused} --input=4xf32=3"))
        .prints("4xf32=9 9 9 9");
}
