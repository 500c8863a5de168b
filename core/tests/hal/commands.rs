//! Direct, indirect and reused command buffers.

use yuree_core::{Error, Fault, Runtime};
use yuree_vmla::Vmla;

use crate::common::{ARENA_BYTES, call};
use crate::{fails, module, writes};

const BEGIN: &str = r#"
    add = call hal.executable.lookup.function executable, "add"
    mark = call hal.executable.lookup.function executable, "mark"
    commands = call hal.command_buffer.create device, 0, 3, -1, 2"#;

/// Records `lines`, each of which is a command's name and its arguments after the command buffer.
fn record(lines: &str) -> String {
    let calls = lines.lines().chain(["finalize"]).map(|line| {
        let (name, arguments) = line.trim().split_once(' ').unwrap_or((line.trim(), ""));
        format!("call hal.command_buffer.{name} commands, {arguments};")
    });
    format!("{BEGIN}; {}", calls.collect::<String>())
}

fn direct(lines: &str) -> String {
    format!("{} call hal.device.queue.execute device, -1, null, done, commands, 0", record(lines))
}

fn indirect(lines: &str, table: &str) -> String {
    format!(
        "{} call hal.device.queue.execute.indirect device, -1, null, done, commands, 0, [{table}]",
        record(lines)
    )
}

#[test]
fn transfers_run_in_order() {
    let commands = r#"begin_debug_group "label"
        fill_buffer a, 0, 8, 0, 0xeeff, 2, 0
        execution_barrier 28, 13, 0
        update_buffer "wxyz", 1, b, 0, 2, 0, 0
        execution_barrier 28, 13, 0
        advise_buffer b, 0, 0, 0, 0
        flush_buffer 0, b, 0, 8
        invalidate_buffer 0, b, 0, 8
        copy_buffer 0, 0, b, 1, a, 3, 3, 0
        end_debug_group"#;
    writes(&direct(commands), "ffeeff793233ffee");
    writes(&direct(""), "0000000000000000");
}

#[test]
fn nothing_runs_before_it_is_submitted() {
    writes(
        &format!("{} call hal.fence.signal done", record("fill_buffer a, 0, 8, 0, 1, 1, 0")),
        "0000000000000000",
    );
}

#[test]
fn an_update_takes_its_bytes_when_it_is_recorded() {
    writes(
        &format!(
            r#"source = buffer.clone "ab", 0, 2, 0
               {}
               buffer.fill.i8 source, 0, 2, 0
               call hal.device.queue.execute device, -1, null, done, commands, 0"#,
            record("update_buffer source, 0, a, 0, 2, 0, 0")
        ),
        "6162000000000000",
    );
}

#[test]
fn a_dispatch_gets_its_constants_and_ranges() {
    writes(
        &direct("dispatch executable, add, 3, 1, 1, 0, [0x10], [0 0 ~b 4 3, 0 0 a 1 -1]"),
        "0044454600000000",
    );
    writes(
        &direct("dispatch executable, add, 1, 1, 1, 0, [1], [0 0 constant 7 1, 0 0 a 7 1]"),
        "0000000000000069",
    );
}

#[test]
fn each_workgroup_runs_once() {
    for (counts, expected) in [
        ("2, 2, 2", "0101010101010101"),
        ("1, 3, 2", "0101010101010000"),
        ("0, 1, 1", "0000000000000000"),
        ("-1, -1, 0", "0000000000000000"),
    ] {
        writes(
            &direct(&format!("dispatch executable, mark, {counts}, 0, [], [0 0 a 0 8]")),
            expected,
        );
    }
}

#[test]
fn an_indirect_dispatch_reads_its_counts_when_it_runs() {
    let counts = "counts = call hal.allocator.allocate allocator, -1, 48, 3075, 16";
    let commands = |place: &str| {
        format!(
            "fill_buffer counts, 4, 8, 0, 2, 4, 0
             fill_buffer counts, 12, 4, 0, 1, 4, 0
             execution_barrier 28, 13, 0
             dispatch.indirect executable, mark, {place}, 0, [], [0 0 a 0 8]"
        )
    };
    writes(&format!("{counts}; {}", direct(&commands("0, counts, 4"))), "0101010100000000");
    writes(
        &format!("{counts}; {}", indirect(&commands("1, null, 0"), "b 0 8, counts 4 12")),
        "0101010100000000",
    );
    fails(&format!("{counts}; {}", direct(&commands("0, counts, 8"))), Fault::OutOfBounds);
}

#[test]
fn table_offsets_add_to_those_of_the_commands() {
    let commands = r#"fill_buffer null, 0, 1, 1, 0xff, 1, 0
        update_buffer "z", 0, null, 1, 1, 1, 0
        copy_buffer 0, 1, null, 1, null, 2, 2, 0
        dispatch executable, add, 2, 1, 1, 0, [0x10], [0 0 null 0 2, 0 1 null 4 -1]"#;
    writes(&indirect(commands, "b 4 4, a 1 6"), "00ff7a3536444500");
}

#[test]
fn a_command_buffer_runs_again_with_another_table() {
    writes(
        &format!(
            "{}
             first = call hal.fence.create device, 0
             second = call hal.fence.create device, 0
             call hal.device.queue.execute.indirect device, -1, null, first, commands, 0, [b 0 2, a 0 2]
             call hal.device.queue.execute.indirect device, -1, first, second, commands, 0, [a 0 2, a 2 2]
             call hal.device.queue.execute.indirect device, -1, second, done, ~commands, 0, [constant 0 8, a 6 2]",
            record("dispatch ~executable, add, 2, 1, 1, 0, [1], [0 0 null 0 2, 0 1 null 0 2]")
        ),
        "3132323300006263",
    );
}

#[test]
fn tables_are_checked_against_the_commands() {
    let fill = "fill_buffer null, 2, 4, 1, 0, 1, 0";
    fails(&indirect(fill, "a 0 8"), Fault::OutOfBounds);
    fails(&indirect(fill, "a 0 8, a 0 5"), Fault::OutOfBounds);
    fails(&indirect(fill, "a 0 8, a 4 8"), Fault::OutOfBounds);
    fails(&indirect(fill, "a 0 8, null 0 8"), Fault::NullRef);
    fails(&indirect(fill, "a 0 8, constant 0 8"), Fault::ReadOnly);
    fails(&direct(fill), Fault::OutOfBounds);
    fails(&record("fill_buffer null, 0, 4, 2, 0, 1, 0"), Fault::OutOfBounds);
}

#[test]
fn a_kernel_stays_inside_its_arguments() {
    let dispatch = |rest: &str| direct(&format!("dispatch executable, {rest}"));
    fails(&dispatch("mark, 5, 1, 1, 0, [], [0 0 a 2 4]"), Fault::OutOfBounds);
    fails(&dispatch("mark, 1, 1, 1, 0, [], [0 0 a 6 4]"), Fault::OutOfBounds);
    fails(&dispatch("mark, 1, 1, 1, 0, [], [0 0 constant 0 8]"), Fault::ReadOnly);
    for rest in [
        "mark, 1, 1, 1, 0, [], []",
        "add, 1, 1, 1, 0, [], [0 0 b 0 8, 0 0 a 0 8]",
        "99, 1, 1, 1, 0, [], []",
        "-1, 1, 1, 1, 0, [], []",
    ] {
        let outcome = crate::run("", &format!("{}; return", dispatch(rest)));
        assert!(matches!(outcome, Err(Error::Fault(_))), "{rest}: {outcome:?}");
    }
}

#[test]
fn recording_ends_with_finalize_and_running_needs_it() {
    fails(&record("finalize\nfill_buffer a, 0, 8, 0, 1, 1, 0"), Fault::WrongState);
    fails(&record("finalize"), Fault::WrongState);
    fails(
        &format!("{BEGIN}; call hal.device.queue.execute device, -1, null, done, commands, 0"),
        Fault::WrongState,
    );
}

#[test]
fn fuel_bounds_endless_kernels_and_huge_grids() {
    let spin = r#"spin = call hal.executable.lookup.function executable, "spin""#;
    let source = format!(
        "export endless(); PRELUDE; {spin}; {}; return
         export huge(); PRELUDE; {}; return
         export short() -> ref; PRELUDE; {}; return a",
        direct("dispatch executable, spin, 1, 1, 1, 0, [], []"),
        direct(
            "dispatch executable, add, 1, 0x7fffffff, 0x7fffffff, 0, [1], [0 0 b 0 8, 0 0 a 0 8]"
        ),
        direct("dispatch executable, mark, 1, 1, 1, 0, [], [0 0 a 0 8]"),
    );
    let (module, mut arena, mut device) = (module(&source), vec![0; ARENA_BYTES], Vmla::new());
    let mut runtime = Runtime::new(&mut arena, &mut device);
    runtime.load(&module).unwrap();
    call(&mut runtime, "short", &[], 1).unwrap();
    let before = runtime.memory().used;
    for function in ["endless", "huge"] {
        let outcome = runtime.start(function, &[]).unwrap().finish_within(100_000);
        assert_eq!(outcome.err(), Some(Error::OutOfFuel), "{function}");
        assert_eq!(runtime.memory().used, before);
        assert_eq!(call(&mut runtime, "short", &[], 1).as_deref(), Ok("<0100000000000000>"));
    }
}
