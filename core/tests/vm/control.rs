//! Branches, switches, yields and failures.

use yuree_core::{Error, Step, Value};

use crate::common::{call, run};
use crate::{assemble, gives, number_types, with_runtime};

#[test]
fn a_loop_carries_values_on_its_edges() {
    gives(
        "export main() -> i64
           a = const.i64 0
           b = const.i64 1
           br test(n = 90)
         test:
           cond_br n, step, done
         step:
           sum = add.i64 a, b
           fewer = sub.i32 n, 1
           br test(a = b, b = sum, n = fewer)
         done:
           return a",
        "2880067194370816120",
    );
}

#[test]
fn only_the_edge_that_is_taken_copies() {
    for (condition, expected) in [(1, "1, 0"), (-2, "1, 0"), (0, "0, 2")] {
        let source = format!(
            "export main() -> i32, i32; cond_br {condition}, end(a = 1), end(b = 2); end:; return a, b"
        );
        gives(&source, expected);
    }
}

#[test]
fn copies_on_an_edge_happen_in_order() {
    gives(
        "export main() -> i32, i32; br end(a = 1, b = 2, spare = a, a = b, b = spare); end:; return a, b",
        "2, 1",
    );
}

#[test]
fn a_branch_table_falls_to_its_default() {
    for (index, expected) in [(0, "10"), (1, "-5"), (2, "12"), (3, "99"), (-1, "99"), (65536, "99")]
    {
        gives(
            &format!(
                "export main() -> i32
                   br_table {index}, end(x = 99), [end(x = 10), other, end(y = 0, x = 12)]
                 other:
                   return -5
                 end:
                   return x"
            ),
            expected,
        );
    }
    gives("export main() -> i32; br_table 0, end(x = 1), []; end:; return x", "1");
}

#[test]
fn switches_pick_a_value_or_the_default() {
    for (ty, first, second) in number_types() {
        let default = if ty.starts_with('f') { "9.0" } else { "9" };
        for (index, expected) in [(0, first), (1, second), (2, default), (-1, default)] {
            let source = format!(
                "export main() -> {ty}; x = switch.{ty} {index}, {default}, [{first}, {second}]; return x"
            );
            gives(&source, expected);
        }
    }
}

#[test]
fn a_yield_resumes_in_its_block() {
    gives(
        r#"export main() -> i32, ref
             x, text = call inner
             yield last(y = x)
           last:
             return y, text
           func inner() -> i32, ref
             text = assign.ref "a"
             yield next(x = 4)
           next:
             return x, text"#,
        "4, <61>",
    );
}

#[test]
fn debugging_instructions_change_nothing() {
    gives(
        r#"export main() -> i32, i32
             text = assign.ref "a"
             trace "event", [1, text]
             print "message", [2]
             break second(a = 3)
           second:
             cond_break 0, third(b = 4)
           third:
             cond_break 1, fourth
           fourth:
             return a, b"#,
        "3, 4",
    );
}

#[test]
fn fail_carries_its_status_and_message() {
    let source = r#"export main(); held = buffer.alloc 64, 0; call inner held; return
                    func inner(held: ref); fail 9, "the sky is green""#;
    match run(&assemble(source)) {
        Err(Error::Failed { status: 9, message }) => {
            assert_eq!(message.to_string(), "the sky is green")
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn an_endless_loop_runs_out_of_fuel() {
    let source = "export spin(); held = buffer.alloc 64, 0; br again; again:; br again
                  export spin_on_table(); br again; again:; br_table 0, again, [again]
                  export spin_on_yield(); br again; again:; yield again
                  export spin_on_break(); br again; again:; break again
                  export one() -> i32; return 1";
    with_runtime(source, |runtime| {
        let before = runtime.memory().used;
        for function in ["spin", "spin_on_table", "spin_on_yield", "spin_on_break"] {
            let outcome = runtime.start(function, &[]).unwrap().finish_within(10_000);
            assert_eq!(outcome.err(), Some(Error::OutOfFuel), "{function}");
            assert_eq!(runtime.memory().used, before);
            assert_eq!(call(runtime, "one", &[], 10).as_deref(), Ok("1"));
        }
    });
}

#[test]
fn fuel_is_about_one_unit_an_instruction() {
    let source = "export count(n: i32); br step; step:; n = sub.i32 n, 1; cond_br n, step, done; done:; return";
    with_runtime(source, |runtime| {
        let mut call = runtime.start("count", &[Value::I32(50_000)]).unwrap();
        let mut pauses = 0;
        while let Step::Paused(paused) = call.run(1000).unwrap() {
            (call, pauses) = (paused, pauses + 1);
        }
        assert!((50..=200).contains(&pauses), "{pauses} pauses in 100,000 instructions");
    });
}

#[test]
fn an_abandoned_call_frees_its_frames() {
    let source = "export main(); a = buffer.alloc 999, 0; call inner; return
                  func inner(); b = list.alloc i32, 99; br again; again:; br again";
    with_runtime(source, |runtime| {
        let before = runtime.memory().used;
        let paused = matches!(runtime.start("main", &[]).unwrap().run(500), Ok(Step::Paused(_)));
        assert!(paused);
        assert_eq!(runtime.memory().used, before);
    });
}
