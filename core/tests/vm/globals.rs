//! Globals: numbers at byte offsets, and refs by number.

use yuree_core::{Fault, Value};

use crate::common::call;
use crate::{fails, gives, number_types, with_runtime, zero};

#[test]
fn direct_and_indirect_accesses_reach_the_same_number() {
    for (ty, first, second) in number_types() {
        gives(
            &format!(
                "globals 24 0
                 export main() -> {ty}, {ty}, {ty}
                   global.store.{ty} 8, {first}
                   global.store.indirect.{ty} 16, {second}
                   untouched = global.load.{ty} 0
                   a = global.load.indirect.{ty} 8
                   b = global.load.{ty} 16
                   return untouched, a, b"
            ),
            &format!("{}, {first}, {second}", zero(ty)),
        );
    }
}

#[test]
fn indirect_accesses_stay_inside_the_globals() {
    for (ty, value, _) in number_types() {
        let first_bad = if ty.ends_with("32") { 13 } else { 9 };
        for offset in [first_bad, 16, -1, -4, -8, i32::MAX] {
            fails(
                &format!("globals 16 2; x = global.load.indirect.{ty} {offset}"),
                Fault::OutOfBounds,
            );
            fails(
                &format!("globals 16 2; global.store.indirect.{ty} {offset}, {value}"),
                Fault::OutOfBounds,
            );
        }
    }
    for number in [2, -1, 1 << 30] {
        fails(
            &format!("globals 16 2; x = global.load.indirect.ref {number}, !vm.buffer"),
            Fault::OutOfBounds,
        );
        fails(
            &format!(r#"globals 16 2; global.store.indirect.ref {number}, !vm.buffer, "a""#),
            Fault::OutOfBounds,
        );
    }
}

#[test]
fn ref_globals_hold_their_objects_until_replaced() {
    gives(
        r#"globals 0 3
           export main() -> ref, ref, ref
             a = buffer.clone "a", 0, 1, 0
             global.store.ref 1, !vm.buffer, ~a
             global.store.indirect.ref 2, !vm.buffer, "b"
             untouched = global.load.ref 0, !vm.buffer
             a = global.load.indirect.ref 1, !vm.buffer
             b = global.load.ref 2, !vm.buffer
             global.store.ref 1, !vm.buffer, null
             global.store.indirect.ref 2, !vm.buffer, null
             return untouched, a, b"#,
        "null, <61>, <62>",
    );
}

#[test]
fn ref_globals_check_their_type() {
    fails(r#"globals 0 1; global.store.ref 0, !vm.list<?>, "a""#, Fault::WrongType);
}

#[test]
fn state_starts_from_init_and_lasts_between_calls() {
    let source = "globals 4 1
        export __init()
          global.store.i32 0, 100
          log = list.alloc i32, 0
          global.store.ref 0, !vm.list<i32>, ~log
          return
        export add(amount: i32) -> ref
          total = global.load.i32 0
          total = add.i32 total, amount
          global.store.i32 0, total
          log = global.load.ref 0, !vm.list<i32>
          size = list.size log
          longer = add.i32 size, 1
          list.resize log, longer
          list.set.i32 log, size, total
          return log";
    with_runtime(source, |runtime| {
        assert_eq!(call(runtime, "add", &[Value::I32(1)], 1).as_deref(), Ok("[101]"));
        assert_eq!(call(runtime, "add", &[Value::I32(20)], 1).as_deref(), Ok("[101, 121]"));
    });
}

#[test]
fn a_borrowed_input_kept_in_a_global_outlives_the_borrow() {
    let source = "globals 0 1
        export keep(bytes: ref); global.store.ref 0, !vm.buffer, bytes; return
        export recall() -> ref; bytes = global.load.ref 0, !vm.buffer; return bytes";
    with_runtime(source, |runtime| {
        let mut bytes = vec![1, 2, 3];
        call(runtime, "keep", &[Value::Bytes(&bytes)], u64::MAX).unwrap();
        bytes.fill(9);
        assert_eq!(call(runtime, "recall", &[], u64::MAX).as_deref(), Ok("<010203>"));
    });
}
