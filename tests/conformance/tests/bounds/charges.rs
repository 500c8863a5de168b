//! Fuel bounds work, since an instruction that does much costs much.

use yuree_conformance::assembler::{assemble, assemble_with};
use yuree_core::{Error, Runtime, Step, Tensor, Tracer};

use crate::{number, with_module};

const FUEL: u64 = 200_000;
const BYTES: u64 = 64 << 10;
/// Two `vm.buffer`s and a `hal.buffer` of 64 KiB, and what queues need.
const PRELUDE: &str = "
    a = buffer.alloc 65536, 0
    b = buffer.alloc 65536, 0
    list = list.alloc i32, 0
    device = call hal.devices.get 0
    allocator = call hal.device.allocator device
    data = call hal.allocator.allocate allocator, -1, 48, 3075, 65536";
const IMPORTS: &str = "
    import hal_inline.buffer.allocate.initialized 0irII_rr
    import io_parameters.gather 0rIrrrrrrr_v
    import io_parameters.load 0rIrrrIiirrr_r
    import tensorlist.set 0rir_v";
/// A thousand requests, each for no bytes of the parameter `scale`.
const REQUESTS: &str = "
    keys = buffer.alloc 8000, 0
    buffer.fill.i64 keys, 0, 1000, 0x500000000
    transfers = buffer.alloc 24000, 0";

#[test]
fn bytes_that_are_made_moved_or_read() {
    let statements = [
        "c = buffer.alloc 65536, 0",
        "c = buffer.clone a, 0, 65536, 0",
        "buffer.copy a, 0, b, 0, 65536",
        "buffer.fill.i16 a, 0, 32768, 1",
        "same = buffer.compare a, 0, b, 0, 65536",
        "hash = buffer.hash a, 0, 65536",
        "list.resize list, 8192; list.resize list, 0",
        "other = list.alloc i64, 8192",
        "call large_frame",
        "c = call hal.allocator.allocate allocator, -1, 48, 3075, 65536",
        "c, d = call hal_inline.buffer.allocate.initialized 0, a, 0, 65536",
        "call hal.device.queue.fill device, -1, null, null, data, 0, 65536, 1, 1, 0",
        "call hal.device.queue.update device, -1, null, null, a, 0, data, 0, 65536, 0",
        "c = call hal.command_buffer.create device, 0, 3, -1, 0
         call hal.command_buffer.update_buffer c, a, 0, data, 0, 65536, 0, 0",
        "c = list.alloc !hal.buffer_view, 1; list.resize c, 1
         view = call hal.buffer_view.create data, 0, 65536, 0x10000008, 1, [65536]
         call tensorlist.set c, 0, view",
    ];
    for statement in statements {
        let rest = "func large_frame(); registers 16384 0; return";
        costs_at_least(BYTES / 64, statement, rest, &[]);
    }
}

#[test]
fn long_lists_of_registers() {
    let many = |text: &str| text.repeat(4_000);
    let results = format!("func results() -> {}; return {}", many("i32 "), many("0 "));
    let statements = [
        format!("br next({}); next:", many("count = count, ")),
        format!("break next({}); next:", many("a = a, ")),
        format!("br_table 3999, next, [{}]; next:", many("next ")),
        format!("discard.refs [{}]", many("list ")),
        format!("c = switch.ref 0, !vm.buffer, a, [{}]", many("a ")),
        format!("trace \"many\", [{}]", many("a ")),
        format!("{} = call results", many("word ")),
        format!("status = call hal.fence.await 0, 0, [{}]", many("null ")),
    ];
    for statement in statements {
        costs_at_least(1_000, &statement, &results, &[]);
    }
}

#[test]
fn matching_a_long_pattern() {
    let query = "known, value = call hal.device.query.i64 device, \"hal.device.id\", $pattern";
    costs_at_least(1_000, query, "", &[("pattern", &[b'?'; 1_000])]);
}

#[test]
fn loading_kernels_that_have_large_tables_and_little_code() {
    let kernels = assemble_with("export f(); return", &[("empty", &[][..]); 2_000]);
    let load = "c = call hal.executable.create device, -1, \"vmvx-bytecode-fb\", $kernels, null";
    costs_at_least(2_000, load, "", &[("kernels", &kernels)]);
}

#[test]
fn lifting_a_nest_anew_each_time() {
    let slices = |unused: usize| {
        let nest = "unused = add.i64 i0, i0;".repeat(unused) + crate::INCREMENT;
        let body = format!(
            "count = const.i32 0; br again; again:; {}; count = add.i32 count, 1
             more = cmp.ne.i32 count, 100; cond_br more, again, end; end:",
            crate::nest(0, &[1024], &nest)
        );
        let module = crate::dispatching(&crate::kernel(0, &body), 4096);
        with_module(&module, |runtime| pauses(runtime, 10_000)).unwrap()
    };
    // Following 2,000 more instructions 100 times takes 20 slices. Interpreting them would take 20,000.
    let more = slices(2_000) - slices(0);
    assert!((15..60).contains(&more), "{more}");
}

#[test]
fn a_request_for_many_parameters_pauses_between_them() {
    let requests = [
        "call io_parameters.gather device, -1, null, null, \"model\", data, keys, \"scale\", transfers",
        "list = call io_parameters.load device, -1, null, null, \"model\", -1, 48, 3075, keys, \"scale\", transfers",
    ];
    for request in requests {
        let source = format!("{IMPORTS}; export main(); {PRELUDE}; {REQUESTS}; {request}; return");
        let pauses = with_module(&assemble(&source), |runtime| pauses(runtime, 1)).unwrap();
        assert!(pauses >= 1_000, "{request}: {pauses}");
    }
}

#[test]
fn tracing_many_tensors_pauses_between_them_and_shows_each_once() {
    struct Indices(Vec<usize>);
    impl Tracer for Indices {
        fn trace(&mut self, _key: &str, index: usize, _tensor: Tensor<'_>) {
            self.0.push(index);
        }
    }
    let module = assemble(&format!(
        "export main(); {PRELUDE}
         view = call hal.buffer_view.create data, 0, 65536, 0x10000008, 1, [65536]
         call hal.buffer_view.trace \"key\", [{}]; return",
        "view ".repeat(50)
    ));
    let (mut arena, mut device) = (vec![0; 1 << 20], yuree_vmla::Vmla::new());
    let mut indices = Indices(Vec::new());
    let mut runtime = Runtime::new(&mut arena, &mut device);
    runtime.set_tracer(&mut indices);
    runtime.load(&module).unwrap();
    assert!(pauses(&mut runtime, BYTES).unwrap() >= 49);
    drop(runtime);
    assert_eq!(indices.0, Vec::from_iter(0..50));
}

#[test]
fn initialisers_run_under_fuel() {
    let endless = "export __init(); br again; again:; br again\n";
    let (module, mut arena) = (assemble(endless), [0; 4096]);
    let mut runtime = Runtime::without_device(&mut arena);
    let outcome = runtime.start_load(&module).unwrap().finish_within(FUEL).err();
    assert_eq!(outcome, Some(Error::OutOfFuel));
    assert!(runtime.module().is_none() && runtime.memory().used == 0);

    let of_kernels = crate::dispatching(&(crate::kernel(0, "") + endless), 4);
    let outcome =
        with_module(&of_kernels, |it| it.start("main", &[])?.finish_within(FUEL).map(drop));
    assert_eq!(outcome, Err(Error::OutOfFuel));
}

/// Repeats `statement` until the fuel is spent, and looks at how often that was.
#[track_caller]
fn costs_at_least(units: u64, statement: &str, functions: &str, data: &[(&str, &[u8])]) {
    let source = format!(
        "{IMPORTS}; globals 4 0
         export main(); {PRELUDE}; count = const.i32 0; br again
         again:; {statement}; count = add.i32 count, 1; global.store.i32 0, count; br again
         export count() -> i32; count = global.load.i32 0; return count
         {functions}"
    );
    let count = with_module(&assemble_with(&source, data), |runtime| {
        assert_eq!(runtime.start("main", &[])?.finish_within(FUEL).err(), Some(Error::OutOfFuel));
        runtime.call("count", &[]).map(number)
    });
    let count = count.unwrap() as u64;
    assert!((1..=FUEL / units).contains(&count), "{count} times: {statement:.60}");
}

fn pauses(runtime: &mut Runtime<'_>, fuel: u64) -> Result<u64, Error> {
    let (mut call, mut pauses) = (runtime.start("main", &[])?, 0);
    while let Step::Paused(paused) = call.run(fuel)? {
        (call, pauses) = (paused, pauses + 1);
    }
    Ok(pauses)
}
