//! Byte buffers. Loads, stores and fills count in elements; the rest count in bytes.

use std::hash::Hasher;

use yuree_core::{Error, Fault};

use crate::common::run;
use crate::{assemble, fails, gives, number_types, zero};

#[test]
fn a_new_buffer_is_zero_even_where_an_old_one_was() {
    gives(
        "export main() -> i64, ref, ref
           old = buffer.alloc 5, 0
           buffer.fill.i8 old, 0, 5, 255
           discard.refs [old]
           new = buffer.alloc 5, 64
           length = buffer.length new
           empty = buffer.alloc 0, 0
           return length, new, empty",
        "5, <0000000000>, <>",
    );
}

#[test]
fn narrow_loads_extend_little_endian_bytes() {
    gives(
        "export main() -> i32, i32, i32, i32, i32
           b = buffer.alloc 8, 0
           buffer.store.i64 b, 0, 0x8877665584332211
           signed = buffer.load.i8.s b, 3
           unsigned = buffer.load.i8.u b, 3
           signed_pair = buffer.load.i16.s b, 1
           unsigned_pair = buffer.load.i16.u b, 1
           word = buffer.load.i32 b, 1
           return signed, unsigned, signed_pair, unsigned_pair, word",
        &format!("-124, 132, {}, {}, {}", 0x8433_u16 as i16, 0x8433, 0x8877_6655_u32 as i32),
    );
}

#[test]
fn narrow_stores_and_fills_touch_only_their_elements() {
    for (instruction, expected) in [
        ("buffer.store.i8 b, 1, 0x11223344", "<0044000000000000>"),
        ("buffer.store.i16 b, 1, 0x11223344", "<0000443300000000>"),
        ("buffer.fill.i8 b, 1, 3, 0x11223344", "<0044444400000000>"),
        ("buffer.fill.i16 b, 1, 2, 0x11223344", "<0000443344330000>"),
        ("buffer.fill.i32 b, 2, 0, 0x11223344", "<0000000000000000>"),
    ] {
        gives(
            &format!("export main() -> ref; b = buffer.alloc 8, 0; {instruction}; return b"),
            expected,
        );
    }
}

#[test]
fn every_type_is_stored_filled_and_loaded() {
    for (ty, first, second) in number_types() {
        gives(
            &format!(
                "export main() -> {ty}, {ty}, {ty}, {ty}
                   buffer = buffer.alloc 40000, 0
                   buffer.fill.{ty} buffer, 1, 4000, {first}
                   buffer.store.{ty} buffer, 4001, {second}
                   a = buffer.load.{ty} buffer, 0
                   b = buffer.load.{ty} buffer, 4000
                   c = buffer.load.{ty} buffer, 4001
                   d = buffer.load.{ty} buffer, 4002
                   return a, b, c, d"
            ),
            &format!("{0}, {first}, {second}, {0}", zero(ty)),
        );
    }
}

#[test]
fn a_clone_is_a_writable_copy() {
    gives(
        r#"export main() -> ref, ref
             original = const.ref.rodata "abcd"
             clone = buffer.clone original, 1, 2, 0
             buffer.store.i8 clone, 0, 0
             return original, clone"#,
        "<61626364>, <0063>",
    );
}

#[test]
fn copies_may_overlap() {
    for (copy, expected) in [
        ("b, 0, b, 1, 3", "<3030313234>"),
        ("b, 1, b, 0, 3", "<3132333334>"),
        (r#""xy", 1, b, 4, 1"#, "<3031323379>"),
    ] {
        gives(
            &format!(
                r#"export main() -> ref; b = buffer.clone "01234", 0, 5, 0; buffer.copy {copy}; return b"#
            ),
            expected,
        );
    }
}

#[test]
fn compare_says_whether_ranges_are_equal() {
    for (ranges, expected) in
        [("1, RIGHT, 0, 2", "1"), ("1, RIGHT, 0, 3", "0"), ("0, RIGHT, 3, 0", "1")]
    {
        let ranges = ranges.replace("RIGHT", r#""bcx""#);
        gives(
            &format!(r#"export main() -> i32; x = buffer.compare "abcd", {ranges}; return x"#),
            expected,
        );
    }
}

#[test]
fn hash_is_siphash_2_4() {
    let text = "the quick brown fox";
    for length in [0, 7, 8, 17] {
        // The only SipHash in the standard library whose rounds are fixed.
        #[expect(deprecated)]
        let mut hasher =
            std::hash::SipHasher::new_with_keys(0x0706_0504_0302_0100, 0x0f0e_0d0c_0b0a_0908);
        hasher.write(&text.as_bytes()[2..][..length]);
        let source =
            format!(r#"export main() -> i64; x = buffer.hash "{text}", 2, {length}; return x"#);
        gives(&source, &(hasher.finish() as i64).to_string());
    }
}

/// Each access with `AT` for a position or a length, and the least value that overruns 15 bytes.
const READS: [(&str, i64); 12] = [
    ("x = buffer.load.i8.s b, AT", 15),
    ("x = buffer.load.i8.u b, AT", 15),
    ("x = buffer.load.i16.s b, AT", 7),
    ("x = buffer.load.i16.u b, AT", 7),
    ("x = buffer.load.i32 b, AT", 3),
    ("x = buffer.load.f32 b, AT", 3),
    ("x = buffer.load.i64 b, AT", 1),
    ("x = buffer.clone b, AT, 2, 0", 14),
    ("x = buffer.hash b, 2, AT", 14),
    ("x = buffer.compare b, AT, b, 0, 2", 14),
    ("x = buffer.compare b, 0, b, AT, 2", 14),
    ("x = buffer.compare b, 1, b, 2, AT", 14),
];
const WRITES: [(&str, i64); 11] = [
    ("buffer.store.i8 b, AT, 1", 15),
    ("buffer.store.i16 b, AT, 1", 7),
    ("buffer.store.i32 b, AT, 1", 3),
    ("buffer.store.f32 b, AT, 1.0", 3),
    ("buffer.store.i64 b, AT, 1", 1),
    ("buffer.fill.i8 b, 2, AT, 1", 14),
    ("buffer.fill.i16 b, AT, 2, 1", 6),
    ("buffer.fill.i32 b, 1, AT, 1", 3),
    ("buffer.fill.i64 b, AT, 1, 1", 1),
    ("buffer.copy b, AT, b, 0, 2", 14),
    ("buffer.copy b, 0, b, AT, 2", 14),
];

#[test]
fn accesses_reach_the_end_and_no_further() {
    for (access, first_bad) in READS.into_iter().chain(WRITES) {
        let body =
            |at: i64| format!("b = buffer.alloc 15, 0; {}", access.replace("AT", &at.to_string()));
        gives(&format!("export main(); {}; return", body(first_bad - 1)), "");
        // The powers of two wrap to zero when they are narrowed, or multiplied by an element's size.
        for at in [first_bad, -1, 1 << 30, 1 << 32, 1 << 61, 1 << 62, i64::MIN, i64::MAX] {
            fails(&body(at), Fault::OutOfBounds);
        }
    }
}

#[test]
fn constants_cannot_be_written() {
    for (access, first_bad) in WRITES {
        let access = access.replace("AT", &(first_bad - 1).to_string());
        fails(&format!(r#"b = const.ref.rodata "fifteen letters"; {access}"#), Fault::ReadOnly);
    }
}

#[test]
fn only_buffers_are_buffers() {
    for (access, _) in READS.into_iter().chain(WRITES).chain([("x = buffer.length b", 0)]) {
        let access = access.replace("AT", "0");
        fails(&format!("b = const.ref.zero; {access}"), Fault::NullRef);
        fails(&format!("b = list.alloc i64, 9; list.resize b, 9; {access}"), Fault::WrongType);
    }
}

#[test]
fn a_buffer_larger_than_the_arena_is_an_error() {
    for length in [1_i64 << 20, (1 << 32) - 1, 1 << 32, i64::MAX, -1] {
        match run(&assemble(&format!("export main(); b = buffer.alloc {length}, 0; return"))) {
            Err(Error::OutOfMemory { wanted, free }) => {
                assert!(wanted >= length as u64 && free < 1 << 20)
            }
            other => panic!("{length}: {other:?}"),
        }
    }
}

#[test]
fn freed_buffers_are_used_again() {
    gives(
        "export main()
           br again(n = 100)
         again:
           b = buffer.alloc 300000, 0
           n = sub.i32 n, 1
           cond_br n, again, done
         done:
           return",
        "",
    );
}
