//! `.npy` files, built here from NumPy's description of the format.

use yuree_core::{ElementType, Shape, TensorType};
use yuree_std::{HostTensor, npy, text};

fn file(version: u8, descr: &str, fortran_order: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header =
        format!("{{'descr': {descr}, 'fortran_order': {fortran_order}, 'shape': {shape}, }}  \n");
    let length = (header.len() as u32).to_le_bytes();
    let length = &length[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], length, header.as_bytes(), data].concat()
}

fn plain(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    file(1, &format!("'{descr}'"), "False", shape, data)
}

fn printed(outcome: Result<HostTensor, yuree_std::Error>) -> String {
    outcome.map_or_else(
        |error| error.to_string(),
        |tensor| text::display(&tensor.view(), 99).to_string(),
    )
}

fn read(file: &[u8]) -> String {
    printed(npy::read(&mut &file[..]))
}

#[test]
fn every_version_is_read() {
    for version in 1..=3 {
        assert_eq!(
            read(&file(version, "'<i2'", "False", "(2,)", &[1, 0, 254, 255])),
            "2xsi16=1 -2"
        );
    }
}

#[test]
fn every_kind_of_element_is_read() {
    assert_eq!(read(&plain("|b1", "(2,)", &[1, 0])), "2xi1=01 00");
    assert_eq!(read(&plain("|u1", "()", &[200])), "ui8=200");
    assert_eq!(read(&plain("<u8", "(1,)", &[255; 8])), "1xui64=18446744073709551615");
    assert_eq!(read(&plain("<f2", "(1, 1)", &[0x00, 0x3e])), "1x1xf16=[1.5]");
    assert_eq!(read(&plain("<f4", "(0, 3)", &[])), "0x3xf32=");
}

#[test]
fn big_endian_elements_are_swapped() {
    assert_eq!(read(&plain(">f8", "()", &2.5f64.to_be_bytes())), "f64=2.5");
    assert_eq!(read(&plain(">c8", "()", &[1, 2, 3, 4, 5, 6, 7, 8])), "cf64=0403020108070605");
}

#[test]
fn fortran_order_is_transposed() {
    let data = [0, 6, 2, 8, 4, 10, 1, 7, 3, 9, 5, 11];
    assert_eq!(
        read(&file(1, "'|i1'", "True", "(2, 3, 2)", &data)),
        "2x3x2xsi8=[[0 1][2 3][4 5]][[6 7][8 9][10 11]]"
    );
}

#[test]
fn a_stated_type_gives_meaning_to_bits_but_converts_nothing() {
    let read_as = |descr, dims: &[usize], element| {
        printed(npy::read_as(
            &mut &plain(descr, "(2,)", &[0xc0, 0x3f, 0, 0xc0])[..],
            TensorType { shape: Shape::new(dims).unwrap(), element },
        ))
    };
    assert_eq!(read_as("<V2", &[2], ElementType::BF16), "2xbf16=1.5 -2");
    assert_eq!(read_as("<u2", &[1, 2], ElementType::BF16), "1x2xbf16=[1.5 -2]");
    assert!(read_as("<f2", &[2], ElementType::BF16).contains("holds 2xf16, not 2xbf16"));
    assert!(read_as("<u2", &[2], ElementType::F16).contains("astype(numpy.float16)"));
    assert!(read_as("<f2", &[3], ElementType::F16).contains("correct the shape"));
}

#[test]
fn bad_files_are_refused_with_their_cause() {
    for (file, cause) in [
        (b"1.0 2.0".to_vec(), "not a .npy file"),
        (plain("<f4", "(2,)", &[0; 7]), "takes 8 bytes, but the file has 7"),
        (plain("<U3", "(1,)", &[0; 12]), "<U3"),
        (plain("|O", "(1,)", &[]), "|O"),
        (plain("|V0", "(1,)", &[]), "|V0"),
        (plain("<f4", "(100000, 100000)", &[]), "4 GiB"),
        (plain("<f4", "(4294967296, 4294967296, 0)", &[]), "impossible"),
        (plain("<f4", "(-1,)", &[]), "impossible"),
        (file(1, "[('x', '<f4')]", "False", "(1,)", &[0; 4]), "records"),
        (file(1, &"[".repeat(50_000), "False", "()", &[]), "records"),
        (file(9, "'<f4'", "False", "()", &[0; 4]), "version"),
    ] {
        assert!(read(&file).contains(cause), "{cause}: {}", read(&file));
    }
}

#[test]
fn a_file_cut_or_changed_anywhere_is_no_panic() {
    let whole = file(1, "'>i2'", "True", "(2, 1)", &[1; 4]);
    for index in 0..whole.len() {
        assert!(npy::read(&mut &whole[..index]).is_err());
        for byte in [0, b'0', b'9', b'(', b'V', 0xff] {
            let mut changed = whole.clone();
            changed[index] = byte;
            read(&changed);
        }
    }
}

#[test]
fn written_files_follow_the_format() {
    for (text, descr, data) in [
        ("2xi16=1 -2", "'<i2'", &[1, 0, 254, 255][..]),
        ("i1=1", "'|b1'", &[1]),
        ("1xbf16=1.5", "'<V2'", &[0xc0, 0x3f]),
        ("1xf8E5M2=1", "'|V1'", &[0x3c]),
    ] {
        let mut file = Vec::new();
        npy::write(&mut file, &text.parse::<HostTensor>().unwrap().view()).unwrap();
        let (header, rest) =
            file.split_at(10 + usize::from(u16::from_le_bytes([file[8], file[9]])));
        assert!(header.starts_with(b"\x93NUMPY\x01\x00") && header.ends_with(b"\n"));
        assert!(String::from_utf8_lossy(header).contains(descr), "{text}");
        assert_eq!(rest, data);
    }
    let packed: HostTensor = "2xi4=21".parse().unwrap();
    assert!(npy::write(Vec::new(), &packed.view()).unwrap_err().to_string().contains(".bin"));
}
