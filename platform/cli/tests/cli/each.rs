//! `yuree run --each`.

use crate::harness::Folder;

#[test]
fn each_row_is_a_call_and_the_results_are_stacked() {
    let folder = Folder::new();
    let run = "run add.vmfb --each --input=2x4xf32=1,2,3,4,5,6,7,8 --input=2x4xf32=10";
    folder.yuree(run).prints("2x4xf32=[11 12 13 14][15 16 17 18]");
    folder.yuree(&format!("{run} --output=@sums.npy")).reports(0, &[]);
    folder.yuree(&format!("{run} --expected_output=@sums.npy")).matches();
    folder.yuree(&format!("{run} --expected_output=2x4xf32=11")).reports(1, &["did not match"]);
}

#[test]
fn inputs_that_count_no_calls_or_different_ones_are_refused() {
    let folder = Folder::new();
    for (inputs, words) in [
        (
            "--input=2x4xf32 --input=3x4xf32",
            "input 0 counts 2 calls along its first axis, but input 1",
        ),
        ("--input=0x4xf32 --input=0x4xf32", "input 0 is 0x4xf32, which has no first axis"),
    ] {
        folder.yuree(&format!("run add.vmfb --each {inputs}")).reports(2, &["--each", words]);
    }
    let numbers = "run effects.vmfb --function=divide --each --input=6 --input=3";
    folder.yuree(numbers).reports(2, &["no --input is a tensor"]);
}

#[test]
fn a_call_that_fails_is_named_and_nothing_is_written() {
    let folder = Folder::new();
    let run = "run add.vmfb --each --input=2x5xf32 --input=2x5xf32 --output=@sums.npy";
    folder.yuree(run).reports(1, &["in call 1 of 2", "must be 4xf32"]);
    assert!(!folder.path("sums.npy").exists());
}

#[test]
fn a_ring_buffer_needs_room_only_for_itself_and_its_window() {
    let Some(folder) = Folder::with_files_of("tflite_models.py") else { return };
    folder.yuree("compile delay.tflite -o m.vmfb").reports(0, &["Checked"]);
    let outcome = folder.yuree("run m.vmfb --each --input=4x1xf32=1,2,3,4 --arena=530K");
    outcome.prints("4x3xf32=[0 0 1][0 1 2][1 2 3][2 3 4]");
}

#[test]
fn the_calls_share_their_state_and_a_batch_gives_each_a_batch_of_one() {
    let Some(folder) = Folder::with_files_of("tflite_models.py") else { return };
    for shape in ["3x1x2", "3x2"] {
        let outcome =
            folder.yuree(&format!("run total.tflite --each --input={shape}xf32=1,2,3,4,5,6"));
        assert!(
            outcome.stdout.ends_with("3x1x2xf32=[[11 22]][[14 26]][[19 32]]\n"),
            "{outcome:#?}"
        );
    }
}
