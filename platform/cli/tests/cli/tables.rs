//! Tensors in text files.

use crate::harness::{Folder, Outcome};

const ONE: &str = "run echo.vmfb --function=one";

fn read(name: &str, text: &str, tensor: &str) -> Outcome {
    let folder = Folder::new();
    folder.write(name, text);
    folder.yuree(&format!("{ONE} --input={tensor}=@{name}"))
}

#[test]
fn leading_zeros_are_octal_only_in_a_literal() {
    read("a.csv", "007,010\n-09,0x10\n", "2x2xi32").prints("2x2xi32=[7 10][-9 16]");
    Folder::new().yuree(&format!("{ONE} --input=i32=010")).prints("i32=8");
}

#[test]
fn cells_are_never_shifted() {
    for (name, text, tensor, words) in [
        ("a.csv", "1,,3\n4,5,6,7\n", "2x3xi32", "line 1: a cell is empty"),
        ("a.csv", "1,2,3\n,5,6,7\n", "6xi32", "line 2: a cell is empty"),
        ("a.csv", "1;\"\";3\n", "2xi32", "line 1: a cell is empty"),
        ("a.tsv", "1\t\t3\n4\t5\t\n", "2x2xi32", "line 1: a cell is empty"),
        (
            "a.csv",
            "1,2,\n3,4,5,6\n",
            "2x3xi32",
            "line 2: the row has 4 values, but the first has 2",
        ),
        ("a.txt", "1 2\n3 4 5 6\n", "2x3xi32", "line 2: the row has 4"),
        ("a.csv", "1,2,3\n4,5,6\n", "3x2xi32", "the table is 2x3"),
        ("a.txt", "[[1, 2, 3], [4, 5, 6]]", "1x3x2xi32", "the table is 2x3"),
    ] {
        read(name, text, tensor).reports(1, &[words]);
    }
}

#[test]
fn every_layout_that_keeps_the_order_is_read() {
    for (name, text) in [
        ("a.csv", "1,2,3,4,5,6"),
        ("a.csv", "1\n2\n3\n4\n5\n6\n"),
        ("a.csv", ",,,\n,1,2,3,\n\n,4,5,6,\n,,,\n"),
        ("a.txt", "1\t\t2\t3\n  4  5\t\t6\n"),
        ("a.txt", "[[1, 2,\n  3],\n [4, 5,\n  6]]\n"),
        ("a.txt", "[[1, 2, 3], [4, 5, 6]]"),
    ] {
        read(name, text, "1x2x3x1xi8").reports(0, &[]);
        read(name, text, "2x3xi8").prints("2x3xi8=[1 2 3][4 5 6]");
    }
    read("a.txt", "1, 2, 3, 4,\n5, 6\n", "1x6xi8").prints("1x6xi8=[1 2 3 4 5 6]");
}

#[test]
fn a_result_is_saved_as_a_table_that_reads_back_exactly() {
    let folder = Folder::new();
    folder.yuree(&format!("{ONE} --input=2x2xi16=1,-2,3,4 --output=@a.csv")).reports(0, &[]);
    assert_eq!(folder.read("a.csv"), b"1,-2\n3,4\n");
    for tensor in [
        "2x3xf32=0.1,1e-40,3.4028235e38,-inf,16777215,-0",
        "2xf64=0.1,1e300",
        "2xbf16=1.5,3e30",
        "2xi1=0,1",
        "ui8=200",
    ] {
        let kind = tensor.split_once('=').unwrap().0;
        for name in ["b.csv", "b.TSV", "b.txt"] {
            folder.yuree(&format!("{ONE} --input={tensor} --output=@{name}")).reports(0, &[]);
            let check =
                format!("--input={kind}=@{name} --expected_output={tensor} --equality_mode=exact");
            folder.yuree(&format!("{ONE} {check}")).matches();
        }
    }
}
