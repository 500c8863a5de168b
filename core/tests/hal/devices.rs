//! Devices, executables and channels.

use yuree_core::{Error, Fault};

use crate::{fails, gives, run};

#[test]
fn there_is_one_device() {
    gives(
        "i32, i32, ref, ref",
        "count = call hal.devices.count
         again = call hal.devices.get 0
         same = cmp.eq.ref device, again
         second = call hal.devices.get 1
         negative = call hal.devices.get -1
         return count, same, second, negative",
        "1, 1, null, null",
    );
}

#[test]
fn queries_say_whether_the_key_is_known_and_its_value() {
    for (category, key, expected) in [
        ("hal.device.id", "local*", "1, 1"),
        ("hal.device.id", "cuda", "1, 0"),
        ("hal.executable.format", "vmvx-bytecode-fb", "1, 1"),
        ("hal.executable.format", "vmvx", "1, 0"),
        ("no.such.category", "key", "0, 0"),
    ] {
        let body = format!(
            r#"known, value = call hal.device.query.i64 device, "{category}", "{key}"; return known, value"#
        );
        gives("i32, i64", &body, expected);
    }
}

#[test]
fn select_picks_a_candidate() {
    gives(
        "i32, i64",
        "chosen, affinity = call hal.allocator.select 48, 3075, 0, [device, 5]
         same = cmp.eq.ref chosen, device
         return same, affinity",
        "1, 5",
    );
    fails("chosen, affinity = call hal.allocator.select 48, 3075, 0, []", Fault::InvalidArgument);
}

#[test]
fn executables_need_a_known_format_sound_code_and_real_names() {
    let foreign = run(
        "",
        r#"x = call hal.executable.create device, -1, "cuda-nvptx-fb", $kernels, null; return"#,
    );
    assert!(matches!(foreign, Err(Error::NoDevice { .. })), "{foreign:?}");
    let garbage = run(
        "",
        r#"x = call hal.executable.create device, -1, "vmvx-bytecode-fb", "this is no module", null; return"#,
    );
    assert!(matches!(garbage, Err(Error::NotAModule | Error::Malformed(_))), "{garbage:?}");
    let unknown = run("", r#"x = call hal.executable.lookup.function executable, "ad"; return"#);
    assert!(matches!(unknown, Err(Error::Malformed(_))), "{unknown:?}");
}

#[test]
fn collectives_are_unsupported() {
    for body in [
        "x = call hal.channel.create device, -1, 0, null, null, 0, 1",
        "x = call hal.channel.split null, 0, 0, 0",
        "rank, count = call hal.channel.rank_and_count null",
        "commands = call hal.command_buffer.create device, 1, 3, -1, 0
         call hal.command_buffer.collective commands, null, 0, 0, 0, 0, a, b, 0, 8, 0, 8, 8",
    ] {
        fails(body, Fault::Unsupported);
    }
}

#[test]
fn objects_are_not_mistaken_for_each_other() {
    for body in [
        "x = call hal.device.allocator allocator",
        "x = call hal.buffer.length done",
        r#"x = call hal.buffer.length "a vm.buffer""#,
        "x = buffer.length a",
        "x = call hal.buffer_view.rank a",
        "x = call hal.fence.query a",
        "call hal.command_buffer.finalize executable",
        "call hal.device.queue.read device, -1, null, done, b, 0, a, 0, 8, 0",
    ] {
        fails(body, Fault::WrongType);
    }
    fails("x = call hal.buffer.length null", Fault::NullRef);
}
