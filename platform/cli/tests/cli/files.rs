//! Modules, inputs and results in files.

use std::fs::File;

use crate::harness::{Folder, Outcome, YUREE};

const ONE: &str = "run echo.vmfb --function=one";
const TWO: &str = "run echo.vmfb --function=two";

#[test]
fn a_module_comes_from_standard_input_or_is_preloaded() {
    let folder = Folder::new();
    let module = File::open(folder.path("echo.vmfb")).unwrap();
    Outcome::of(folder.command(YUREE, "--module=- --function=nothing").stdin(module))
        .prints("EXEC @nothing");
    folder.yuree("run echo.vmfb --module_mode=preload --function=nothing").prints("EXEC @nothing");
}

#[test]
fn other_files_given_as_the_module_are_recognised() {
    let folder = Folder::new();
    for (name, contents, words) in [
        ("a.bin", &b"\x1c\0\0\0TFL3\0\0"[..], ["TensorFlow Lite", "yuree compile"]),
        ("b.TFLITE", b"?", ["TensorFlow Lite", "damaged"]),
        ("c.bin", b"\x08\x08\x12\x07pytorch", ["ONNX", "yuree compile"]),
        ("d.onnx", b"?", ["ONNX", "damaged"]),
        ("e.bin", b"ML\xefR\x0d", ["MLIR", "yuree compile"]),
        ("f.vmfb", &folder.read("add.mlir"), ["MLIR", "yuree compile"]),
        ("g.vmfb", b"", ["g.vmfb", "empty"]),
        ("h.vmfb", &folder.read("add.vmfb")[..999], ["h.vmfb", "truncated"]),
    ] {
        folder.write(name, contents);
        folder.yuree(&format!("run {name}")).reports(1, &words);
    }
    folder.yuree("run absent.vmfb").reports(1, &["cannot read the module absent.vmfb"]);
}

#[test]
fn several_arrays_share_a_file() {
    let folder = Folder::new();
    folder
        .yuree(&format!("{TWO} --input=2xf32=1,2 --input=ui8=3 --output=@a.npy --output=+a.npy"))
        .prints("EXEC @two");
    for inputs in
        ["--input=*a.npy", "--input=@a.npy --input=+a.npy", "--input=2xf32=@a.npy --input=*a.npy"]
    {
        folder
            .yuree(&format!("{TWO} {inputs}"))
            .prints("2xf32=1 2\nresult[1]: hal.buffer_view\nui8=3");
    }
    folder
        .yuree(&format!("{TWO} --input=@a.npy --input=@a.npy --output= --output=-"))
        .prints("2xf32=1 2");
    folder
        .yuree(&format!("{TWO} --input=*a.npy --input=+a.npy"))
        .reports(1, &["a.npy", "no array is left"]);
}

#[test]
fn a_npy_header_is_never_read_as_data() {
    let folder = Folder::new();
    folder.yuree(&format!("{ONE} --input=4xf32=1,2,3,4 --output=@o.npy")).reports(0, &[]);
    folder.yuree(&format!("{ONE} --input=4xf32=@o.npy")).prints("4xf32=1 2 3 4");
    folder.yuree(&format!("{ONE} --input=4xi32=@o.npy")).reports(1, &["holds 4xf32, not 4xi32"]);
}

#[test]
fn raw_files_hold_the_elements_alone() {
    let folder = Folder::new();
    folder.write("a.bin", "longer than the result");
    folder
        .yuree(&format!("{TWO} --input=2xi16=1,-2 --input=i8=9 --output=@a.bin --output=+a.bin"))
        .reports(0, &[]);
    assert_eq!(folder.read("a.bin"), [1, 0, 254, 255, 9]);
    folder.yuree(&format!("{TWO} --input=4xi8=@a.bin --input=i8=+a.bin")).prints("i8=9");
    folder
        .yuree(&format!("{ONE} --input=2xi8=@a.bin"))
        .reports(0, &["last 3 bytes of a.bin were not read"]);
    folder.yuree(&format!("{ONE} --input=2xi32=@a.bin")).reports(1, &["takes 8 bytes"]);
    folder.yuree(&format!("{ONE} --input=@a.bin")).reports(1, &["4xf32=@FILE"]);
}

#[test]
fn a_result_may_replace_its_input() {
    let folder = Folder::new();
    folder.write("a.bin", [1, 2]);
    folder
        .yuree(&format!("{TWO} --input=i8=@a.bin --input=i8=+a.bin --output= --output=@a.bin"))
        .reports(0, &[]);
    assert_eq!(folder.read("a.bin"), [2]);
}

#[test]
fn a_failure_leaves_the_output_file_alone() {
    let folder = Folder::new();
    folder.write("kept.npy", "old");
    for flags in [
        "--function=list --input=1 --input=2",
        "--function=one --input=2xi4=21",
        "--function=one --input=f32=1 --fuel=0",
    ] {
        folder.yuree(&format!("run echo.vmfb {flags} --output=@kept.npy")).reports(1, &[]);
        assert_eq!(folder.read("kept.npy"), b"old");
    }
    folder
        .yuree(&format!("{ONE} --input=f32=1 --output=@absent/a.npy"))
        .reports(1, &["cannot write absent/a.npy"]);
}

#[cfg(unix)]
#[test]
fn an_output_keeps_its_link_and_its_permissions() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::new();
    folder.write("private", "");
    fs::set_permissions(folder.path("private"), Permissions::from_mode(0o600)).unwrap();
    symlink("target", folder.path("link")).unwrap();
    folder
        .yuree(&format!("{TWO} --input=i8=1 --input=i8=2 --output=@private --output=@link"))
        .reports(0, &[]);
    assert_eq!((folder.read("private"), folder.read("target")), (vec![1], vec![2]));
    assert_eq!(fs::metadata(folder.path("private")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_buffer_is_saved_as_an_array_of_bytes() {
    let folder = Folder::new();
    folder.yuree("run echo.vmfb --function=bytes --output=@a.npy").reports(0, &[]);
    folder.yuree(&format!("{ONE} --input=@a.npy")).prints("3xsi8=1 2 3");
}
