//! Calls between bytecode functions.

use yuree_core::{Error, Fault, Value, limits};

use crate::common::call;
use crate::{gives, with_runtime};

#[test]
fn wide_arguments_and_results_are_aligned_among_the_others() {
    gives(
        r#"export main() -> i64, ref, f32, i64, ref, i32
             a, b, c, d, e, f = call reverse 1, "x", 0x200000003, 4.5, null, -6
             return a, b, c, d, e, f
           func reverse(a: i32, b: ref, c: i64, d: f32, e: ref, f: i64) -> i64, ref, f32, i64, ref, i32
             return f, e, d, c, b, a"#,
        "-6, null, 4.5, 8589934595, <78>, 1",
    );
}

#[test]
fn exports_take_the_same_arguments() {
    let source = "export reverse(a: i32, b: ref, c: i64, d: f32, e: ref) -> ref, f32, i64, ref, i32
                    return e, d, c, b, a";
    with_runtime(source, |runtime| {
        let inputs =
            [1.into(), Value::Bytes(b"x"), (3i64 << 32).into(), 4.5f32.into(), Value::Null];
        assert_eq!(
            call(runtime, "reverse", &inputs, 1).as_deref(),
            Ok("null, 4.5, 12884901888, <78>, 1")
        );
    });
}

#[test]
fn results_may_replace_the_arguments() {
    gives(
        r#"export main() -> i32, i32, ref, ref
             br start(a = 1, b = 2)
           start:
             x = buffer.clone "x", 0, 1, 0
             y = buffer.clone "y", 0, 1, 0
             a, b, x, y = call swap a, b, x, ~y
             return a, b, x, y
           func swap(a: i32, b: i32, x: ref, y: ref) -> i32, i32, ref, ref
             return b, a, ~y, ~x"#,
        "2, 1, <79>, <78>",
    );
}

#[test]
fn a_callee_has_registers_of_its_own() {
    gives(
        "export main() -> i32, i32
           kept = const.i32 5
           call scribble kept
           fresh = call peek
           return kept, fresh
         func scribble(a: i32); a = const.i32 77; return
         func peek() -> i32; return %i0",
        "5, 0",
    );
}

#[test]
fn a_yieldable_call_resumes_with_the_results() {
    gives(
        "export main() -> i64
           x = call.yieldable double 0x100000001, resumed
         skipped:
           return -1
         resumed:
           return x
         func double(x: i64) -> i64
           yield next
         next:
           x = add.i64 x, x
           return x",
        "8589934594",
    );
}

#[test]
fn recursion_works_up_to_the_depth_limit() {
    let source = "export depth(n: i32) -> i32
                    held = buffer.alloc 8, 0
                    cond_br n, deeper, bottom
                  deeper:
                    n = sub.i32 n, 1
                    n = call depth n
                    n = add.i32 n, 1
                    return n
                  bottom:
                    return 1";
    with_runtime(source, |runtime| {
        let (limit, before) = (limits::CALL_DEPTH as i32, runtime.memory().used);
        for n in [limit, i32::MAX] {
            let outcome = call(runtime, "depth", &[n.into()], 100);
            assert!(matches!(outcome, Err(Error::Limit { .. })), "{outcome:?}");
            assert_eq!(runtime.memory().used, before);
        }
        assert_eq!(call(runtime, "depth", &[(limit - 1).into()], 100), Ok(limit.to_string()));
    });
}

#[test]
fn frames_that_outgrow_the_arena_are_an_error() {
    with_runtime("export main(); %i16000 = const.i32 1; call main; return", |runtime| {
        let before = runtime.memory().used;
        let outcome = call(runtime, "main", &[], u64::MAX);
        assert!(matches!(outcome, Err(Error::OutOfMemory { .. })), "{outcome:?}");
        assert_eq!(runtime.memory().used, before);
    });
}

#[test]
fn calls_without_loops_still_spend_fuel() {
    // 2^40 calls, and no branch.
    let levels: String =
        (0..40).map(|n| format!("export f{n}(); call f{0}; call f{0}; return;", n + 1)).collect();
    with_runtime(&(levels + "func f40(); return"), |runtime| {
        let outcome = runtime.start("f0", &[]).unwrap().finish_within(10_000);
        assert_eq!(outcome.err(), Some(Error::OutOfFuel));
    });
}

#[test]
fn optional_imports_may_be_absent() {
    let imports = "import nowhere.absent 0i_i optional; import hal.devices.count 0v_i optional;";
    gives(
        &format!(
            "{imports} export main() -> i32, i32
               absent = import.resolved nowhere.absent
               present = import.resolved hal.devices.count
               return absent, present"
        ),
        "0, 1",
    );
    crate::fails(&format!("{imports} x = call nowhere.absent 1"), Fault::AbsentImport);
}

#[test]
fn required_imports_must_be_there_with_their_signature() {
    for (import, signature) in
        [("nowhere.absent", "0i_i"), ("hal.absent", "0v_v"), ("hal.devices.count", "0v_I")]
    {
        let module =
            crate::assemble(&format!("import {import} {signature}; export main(); return"));
        match crate::common::run(&module) {
            Err(Error::MissingImport { name, .. }) => assert_eq!(name.to_string(), import),
            other => panic!("{import}: {other:?}"),
        }
    }
}
