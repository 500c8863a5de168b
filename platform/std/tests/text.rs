//! The text form of values, and their comparison. Printed forms are those of `iree-run-module`.

use yuree_core::ValueType;
use yuree_std::text::{self, Reader};
use yuree_std::{HostTensor, HostValue, Mismatch, Tolerance};

fn reprint(text: &str, max_elements: usize) -> String {
    match text.parse::<HostTensor>() {
        Ok(tensor) => text::display(&tensor.view(), max_elements).to_string(),
        Err(error) => format!("error: {error}"),
    }
}

#[test]
fn tensors_are_parsed_and_printed() {
    for (text, printed) in [
        ("2x2xi32=[[1, 2], [3, 4]]", "2x2xi32=[1 2][3 4]"),
        ("3xf32=0.5", "3xf32=0.5 0.5 0.5"),
        ("2xf32", "2xf32=0 0"),
        ("f32=", "f32=0"),
        ("2x0xf32", "2x0xf32=[][]"),
        ("3xi8=255 -128 127", "3xi8=-1 -128 127"),
        ("ui8=255", "ui8=255"),
        ("i64=-9223372036854775808", "i64=-9223372036854775808"),
        ("3xi1=1 false 01", "3xi1=01 00 01"),
        ("2xf16=0.1 70000", "2xf16=0.0999756 INF"),
        ("bf16=3.14159", "bf16=3.14062"),
        ("4xf8E4M3FN=0.3 448 500 -0", "4xf8E4M3FN=0.3125 448 NAN -0"),
        ("2xf8E4M3FNUZ=240 -0", "2xf8E4M3FNUZ=240 0"),
        ("3xf8E8M0FNU=3 0 1.4", "3xf8E8M0FNU=4 5.87747E-39 1"),
        ("cf64=0000803f00000040", "cf64=0000803F00000040"),
    ] {
        assert_eq!(reprint(text, usize::MAX), printed);
    }
}

#[test]
fn elements_past_the_limit_are_elided() {
    assert_eq!(reprint("2x3xi32=1", 2), "2x3xi32=[1 1...][...]");
    assert_eq!(reprint("4xf32", 0), "4xf32=...");
    assert_eq!(reprint("9999999x0xf32", 9), "9999999x0xf32=...");
}

#[test]
fn bad_text_is_refused_with_its_cause() {
    for (text, cause) in [
        ("1xi8=256", "-128 to 255"),
        ("1xi8=-129", "-128 to 255"),
        ("1xsi8=255", "-128 to 127"),
        ("1xui32=-1", "0 to 4294967295"),
        ("1xi32=1.5", "whole numbers"),
        ("1xi32=08", "octal"),
        ("2xf32=1;2", "`1;2`"),
        ("3xf32=1 2", "takes 3 values, or one to repeat, but got 2"),
        ("0xf32=1", "takes 0 values"),
        ("?xf32=1", "`?` is not a dimension"),
        ("2xfloat=1", "`float` is not an element type"),
        ("1.5", "a tensor is wanted"),
        ("999999999x999999999x999999999xf32=1", "4 GiB"),
        ("1x1x1x1x1x1x1x1x1x1x1x1x1xf32", "too many dimensions"),
    ] {
        let message = reprint(text, 0);
        assert!(message.starts_with("error") && message.contains(cause), "{text}: {message}");
    }
}

#[test]
fn numbers_take_the_type_of_their_parameter() {
    use HostValue::{F32, F64, I32, I64};
    let mut reader = Reader::new(&[ValueType::I32, ValueType::I64, ValueType::F32, ValueType::F64]);
    assert!(reader.read("f32=1").unwrap_err().to_string().contains("plain i32"));
    assert!(reader.read("").is_err());
    for text in ["+2", "i64=-3", "4", " 0.1 "] {
        reader.read(text).unwrap();
    }
    assert!(matches!(reader.into_values()[..], [I32(2), I64(-3), F32(4.0), F64(0.1)]));
}

#[test]
fn a_raw_file_is_read_in_pieces() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, [1, 2, 3, 4, 5]).unwrap();
    let path = file.path().display();
    let mut reader = Reader::new(&[ValueType::Ref; 3]);
    for text in [format!("1xi8=@{path}"), format!("2xi8=@{path}"), format!("2xi8=+{path}")] {
        reader.read(&text).unwrap();
    }
    assert!(reader.read(&format!("2xi8=+{path}")).unwrap_err().to_string().contains("has 1 left"));
    assert_eq!(Vec::from_iter(reader.unread_bytes()), [(file.path(), 1)]);
    assert_eq!(
        format!("{:?}", reader.into_values()),
        "[Tensor(1xi8=1), Tensor(2xi8=1 2), Tensor(2xi8=3 4)]"
    );
}

fn compare(expected: &str, actual: &str) -> Result<(), Mismatch> {
    let [expected, actual] = [expected, actual].map(|text| text.parse::<HostTensor>().unwrap());
    Tolerance::DEFAULT.compare_tensors(&expected.view(), &actual.view())
}

#[test]
fn floats_match_within_the_threshold_of_their_type() {
    for (expected, close, far) in [
        ("f32=1", "f32=1.0001", "f32=1.0002"),
        ("f32=1000", "f32=1000.01", "f32=1000.02"),
        ("f64=0", "f64=-0.0001", "f64=0.00011"),
        ("f16=0", "f16=0.0009", "f16=0.0011"),
        ("bf16=0", "bf16=0.009", "bf16=0.011"),
        ("f32=nan", "f32=-nan", "f32=0"),
        ("f32=inf", "f32=inf", "f32=3e38"),
        ("f32=0", "f32=-0", "f32=nan"),
    ] {
        assert_eq!(compare(expected, close), Ok(()));
        assert!(matches!(compare(expected, far), Err(Mismatch::Elements { .. })), "{far}");
    }
}

#[test]
fn shapes_and_types_must_match_apart_from_a_missing_sign() {
    assert_eq!(compare("2xsi8=-1", "2xi8=255"), Ok(()));
    for (expected, actual) in
        [("si8=1", "ui8=1"), ("2x1xf32", "1x2xf32"), ("1xi32", "1xf32"), ("1xi32", "1xi64")]
    {
        assert!(matches!(compare(expected, actual), Err(Mismatch::Type { .. })));
    }
}

#[test]
fn a_mismatch_names_the_first_element_and_counts_all() {
    assert_eq!(
        compare("4xi32=1 2 3 4", "4xi32=1 5 3 6").unwrap_err().to_string(),
        "element at index 1 (5) does not match the expected (2); 2 of 4 differ"
    );
}
