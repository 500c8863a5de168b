//! Rust functions imported by bytecode.

use std::task::Poll;

use yuree_core::memory::{Buffer, Handle, Kind, Owned};
use yuree_core::vm::native::{Context, Repeated};
use yuree_core::{Error, Fault, Runtime, Step, native_module};

use crate::assemble;
use crate::common::{call, show};

const IMPORTS: &str = "
    import ledger.add 0I_I
    import ledger.mix 0iIfr_rfIi
    import ledger.weigh 0iCiDICIrDi_I
    import ledger.wait 0ir_r
    import ledger.wait_for_all 0CiD_i
    import ledger.refuse 0r_v;";

#[derive(Default)]
struct Ledger {
    total: i64,
    polls: u32,
}

native_module! {
    impl for Ledger as "ledger" {
        "add" => add,
        "mix" => mix,
        "weigh" => weigh,
        "wait" => wait,
        "wait_for_all" => wait_for_all,
        "refuse" => refuse,
    }
}

fn add(ledger: &mut Ledger, _: Context, amount: i64) -> Result<i64, Fault> {
    ledger.total += amount;
    Ok(ledger.total)
}

type MaybeBuffer<'s> = Option<Owned<'s, Buffer<'s>>>;

fn mix<'s>(
    _: &mut Ledger,
    _: Context<'s>,
    (a, b, c, d): (i32, i64, f32, Option<Buffer<'s>>),
) -> Result<(MaybeBuffer<'s>, f32, i64, i32), Fault> {
    Ok((d.map(Handle::retain), c, b, a))
}

/// Strings its arguments together as decimal digits; a buffer counts as its length.
fn weigh<'s>(
    _: &mut Ledger,
    _: Context<'s>,
    first: i32,
    numbers: Repeated<'s, i32>,
    middle: i64,
    pairs: Repeated<'s, (i64, Buffer<'s>)>,
    last: i32,
) -> Result<i64, Fault> {
    let mut digits = vec![i64::from(first)];
    for number in numbers {
        digits.push(number?.into());
    }
    digits.push(middle);
    for pair in pairs {
        let (number, buffer) = pair?;
        digits.extend([number, buffer.len() as i64]);
    }
    digits.push(last.into());
    Ok(digits.iter().fold(0, |all, digit| all * 10 + digit))
}

/// Pauses `times` times, and then gives a copy of `text`.
fn wait<'s>(
    ledger: &mut Ledger,
    context: Context<'s>,
    times: u32,
    text: Buffer<'s>,
) -> Result<Poll<Owned<'s, Buffer<'s>>>, Fault> {
    if is_early(ledger, context, times) {
        return Ok(Poll::Pending);
    }
    Buffer::copy_of(context.store(), Kind::BUFFER, text.span()).map(Poll::Ready)
}

fn wait_for_all(
    ledger: &mut Ledger,
    context: Context,
    times: Repeated<u32>,
) -> Result<Poll<u32>, Fault> {
    let total = times.sum::<Result<u32, Fault>>()?;
    Ok(if is_early(ledger, context, total) { Poll::Pending } else { Poll::Ready(total) })
}

fn is_early(ledger: &mut Ledger, context: Context, times: u32) -> bool {
    ledger.polls += 1;
    context.progress().update(|polls| polls + 1);
    context.progress().get() <= times.into()
}

fn refuse(_: &mut Ledger, _: Context, _: Buffer) -> Result<(), Fault> {
    Err(Fault::InvalidArgument)
}

/// Runs `test` on `source`, checks that it leaks nothing, and gives the native module's last state.
fn with_ledger(source: &str, test: impl FnOnce(&mut Runtime<'_>)) -> Ledger {
    let module = assemble(&format!("{IMPORTS} {source}"));
    let (mut arena, mut ledger) = (vec![0; 1 << 16], Ledger::default());
    let mut runtime = Runtime::without_device(&mut arena);
    runtime.add_module(&mut ledger).unwrap();
    runtime.load(&module).unwrap();
    let before = runtime.memory().used;
    test(&mut runtime);
    assert_eq!(runtime.memory().used, before);
    drop(runtime);
    ledger
}

#[track_caller]
fn main_gives(source: &str, expected: Result<&str, Fault>) -> Ledger {
    let expected = expected.map(str::to_owned).map_err(Error::from);
    with_ledger(source, |runtime| assert_eq!(call(runtime, "main", &[], 1), expected))
}

#[test]
fn state_lasts_between_calls_and_belongs_to_the_embedder() {
    let source = "export __init(); x = call ledger.add 100; return
                  export main() -> i64; x = call ledger.add 0x100000000; return x";
    let ledger = with_ledger(source, |runtime| {
        assert_eq!(call(runtime, "main", &[], 1).as_deref(), Ok("4294967396"));
        assert_eq!(call(runtime, "main", &[], 1).as_deref(), Ok("8589934692"));
    });
    assert_eq!(ledger.total, 8589934692);
}

#[test]
fn arguments_and_results_of_each_type() {
    main_gives(
        r#"export main() -> ref, f32, i64, i32, ref
             x = buffer.clone "x", 0, 1, 0
             x, c, b, a = call ledger.mix 1, -2, 3.5, ~x
             none, %i0, %w2, %i1 = call ledger.mix 0, 0, 0.0, null
             return x, c, b, a, none"#,
        Ok("<78>, 3.5, -2, 1, null"),
    );
}

#[test]
fn variadic_groups_of_any_length() {
    for (arguments, digits) in [
        (r#"1, [2, 3], 4, [5 "sixsix", 7 ""], 8"#, "123456708"),
        (r#"1, [], 2, [3 "four"], 5"#, "12345"),
        ("1, [2, 3, 4], 5, [], 6", "123456"),
        ("1, [], 2, [], 3", "123"),
    ] {
        main_gives(
            &format!("export main() -> i64; x = call ledger.weigh {arguments}; return x"),
            Ok(digits),
        );
    }
}

#[test]
fn a_pending_function_pauses_the_call_and_keeps_its_arguments() {
    let source = r#"export main() -> ref, i32
                      text = buffer.clone "x", 0, 1, 0
                      text = call.yieldable ledger.wait 3, ~text, second
                    second:
                      total = call.yieldable ledger.wait_for_all [1, 0, 4], third
                    third:
                      text = call ledger.wait 2, ~text
                      return text, total"#;
    let ledger = with_ledger(source, |runtime| {
        let (mut call, mut pauses) = (runtime.start("main", &[]).unwrap(), 0);
        let outputs = loop {
            match call.run(1_000_000).unwrap() {
                Step::Paused(paused) => (call, pauses) = (paused, pauses + 1),
                Step::Done(outputs) => break show(outputs),
            }
        };
        assert_eq!((outputs.as_str(), pauses), ("<78>, 5", 10));
    });
    assert_eq!(ledger.polls, 13);
}

#[test]
fn a_whole_call_polls_until_the_function_is_ready() {
    let source =
        "export main() -> i32; x = call.yieldable ledger.wait_for_all [5], next; next:; return x";
    with_ledger(source, |runtime| assert_eq!(show(runtime.call("main", &[]).unwrap()), "5"));
}

#[test]
fn faults_end_the_call_and_free_its_refs() {
    for (argument, fault) in
        [("~bytes", Fault::InvalidArgument), ("null", Fault::NullRef), ("~list", Fault::WrongType)]
    {
        let source = format!(
            "export main(); bytes = buffer.alloc 9, 0; list = list.alloc i32, 1; call ledger.refuse {argument}; return"
        );
        main_gives(&source, Err(fault));
    }
    main_gives(
        "export main(); x = call ledger.weigh 1, [], 2, [3 null], 4; return",
        Err(Fault::NullRef),
    );
}
