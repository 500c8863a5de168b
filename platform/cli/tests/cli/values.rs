//! Inputs as people save and type them.

use std::path::Path;

use crate::harness::{Folder, Outcome, TESTS, YUREE, tool};

const ONE: &str = "run echo.vmfb --function=one";
const TWO: &str = "run echo.vmfb --function=two --output=- --output=-";

fn one(folder: &Folder, value: &str) -> Outcome {
    Outcome::of(
        folder.command(YUREE, ONE).arg(format!("--input={value}")).env("HOME", folder.path("")),
    )
}

#[test]
fn a_literal_may_be_pasted_from_anywhere() {
    let folder = Folder::new();
    for value in [
        "2x2xf32=1, -2, 3, 4,",
        "2x2xf32=[[ 1. -2.]\r\n [ 3.  4.]]\r\n",
        "2x2xf32=((1, -2), (3, 4))",
        "2x2xf32={1.0f, -2.0f, 3.0f, 4.0f}",
        "2 × 2 × f32 = 1\u{a0}−2\t3 4",
        "tensor<2x2xf32>=1e0,-2,+3,4",
    ] {
        one(&folder, value).prints("2x2xf32=[1 -2][3 4]");
    }
    one(&folder, "7xf32=[0. 1. 2. ... 7. 8. 9.]").reports(1, &["left elements out"]);
}

#[test]
fn a_literal_may_take_several_lines_of_a_flag_file() {
    let folder = Folder::new();
    folder.write("flags", "--input=\"2x2xi32=[[1, 2],\r\n  [3,\r\n-4]]\" \\\r\n--output=- \\\r\n");
    folder.yuree(&format!("{ONE} --flagfile=flags")).prints("2x2xi32=[1 2][3 -4]");
    folder.write("flags", b"\xff\xfe-\0-\0");
    folder.yuree("--flagfile=flags").reports(1, &["flags", "not UTF-8"]);
}

#[test]
fn a_path_may_hold_spaces_accents_and_equals_signs() {
    let folder = Folder::new();
    for name in ["résumé 1.npy", "lr=0.1 2xf32=3.NPY", "a b=c.npz"] {
        let mut save = folder.command(YUREE, &format!("{ONE} --input=2xf32=1,2"));
        Outcome::of(save.arg(format!("--output=@{name}"))).reports(0, &[]);
        for start in ["@", "*", "+", "2xf32=@", "@~/", "2xf32=@~/"] {
            one(&folder, &format!("{start}{name}")).prints("2xf32=1 2");
        }
        one(&folder, name).reports(1, &[&format!("write @{name}")]);
    }
}

#[test]
fn a_text_file_is_never_read_as_raw_bytes() {
    let folder = Folder::new();
    folder.write("a.csv", "\u{feff}1,2\r\n3,4\r\n");
    one(&folder, "2x2xi16=@a.csv").prints("2x2xi16=[1 2][3 4]");
    one(&folder, "3xi16=@a.csv").reports(1, &["takes 3 values, but the text has 4"]);
    folder.write("b.csv", "\"1\";2\n3;4\n");
    one(&folder, "2x2xi16=@b.csv").prints("2x2xi16=[1 2][3 4]");
    for (text, words) in [
        ("1,2\n(3),4", "line 2: `(3)`"),
        ("1,5;2,5", "decimal commas"),
        ("a,b\n1,2\n3,4", "line 1: `a`"),
    ] {
        folder.write("b.csv", text);
        one(&folder, "4xf32=@b.csv").reports(1, &[words]);
    }
    one(&folder, "@a.csv").reports(1, &["type stated"]);
    folder
        .write("a.txt", "# Made by savetxt\n1.000000000000000000e+00 -2.000000000000000000e+01\n");
    one(&folder, "2xi32=@a.txt").prints("2xi32=1 -20");
}

#[test]
fn archives_go_to_and_from_numpy() {
    let Some(python) = tool("python") else { return };
    let folder = Folder::new();
    let script = |job| {
        Outcome::of(
            folder.command(&python, "").arg(Path::new(TESTS).join("numpy_arrays.py")).arg(job),
        )
    };
    script("save_archives").reports(0, &[]);
    for file in ["stored.npz", "compressed.npz"] {
        for inputs in ["*F", "@F +F", "@F:ids @F:mask", "2xi64=@F:ids *F:mask"] {
            let flags = format!(" {inputs}").replace(' ', " --input=").replace('F', file);
            folder.yuree(&format!("{TWO} {flags}")).prints(match inputs.contains("i64") {
                true => "2xi64=5 6\nhal.buffer_view\n2xi1=01 00",
                false => "2xsi64=5 6\nhal.buffer_view\n2xi1=01 00",
            });
        }
        one(&folder, &format!("@{file}")).reports(1, &["holds ids, mask", "@FILE.npz:NAME"]);
        one(&folder, &format!("@{file}:x")).reports(1, &["no array `x`", "ids, mask"]);
    }
    one(&folder, "@model.pt").reports(1, &["torch.save"]);
    folder
        .yuree("run echo.vmfb --function=two --input=*stored.npz --output=@copy.npz --output=+copy.npz")
        .reports(0, &[]);
    script("check_archive").prints("equal");
}

#[test]
fn a_damaged_or_huge_archive_is_refused() {
    let folder = Folder::new();
    let save = "--input=ui8=77 --input=ui8=1 --output=@a.npz --output=+a.npz";
    folder.yuree(&format!("run echo.vmfb --function=two {save}")).reports(0, &[]);
    let whole = folder.read("a.npz");
    let find = |bytes: &[u8]| whole.windows(bytes.len()).rposition(|it| it == bytes).unwrap();

    folder.write("a.npz", &whole[..whole.len() - 9]);
    one(&folder, "*a.npz").reports(1, &["cannot be read"]);
    let mut changed = whole.clone();
    changed[find(b"\nM") + 1] = 78;
    folder.write("a.npz", changed);
    one(&folder, "*a.npz").reports(1, &["cannot be read", "checksum"]);
    // The upper half of the unpacked size, in the last entry's ZIP64 field.
    let mut huge = whole.clone();
    huge[find(b"arr_1.npy\x01\x00") + 17] = 1;
    folder.write("a.npz", huge);
    one(&folder, "*a.npz").reports(1, &["4 GiB"]);
}

#[test]
fn a_list_that_holds_itself_is_printed_in_part() {
    let outcome = Folder::new().yuree("run cycle.vmfb");
    outcome.prints("...");
    assert_eq!(outcome.stdout.matches("child_list").count(), 1024);
}
