//! Modules with random bits flipped end in a result or an error, within their fuel and memory.
//!
//! Set `YUREE_TEST_CASES` to try more than the usual number of seeds.

use std::panic::{AssertUnwindSafe, catch_unwind};

use fastrand::Rng;
use yuree_conformance::assembler::{assemble, assemble_with};
use yuree_core::{Error, Runtime};
use yuree_vmla::Vmla;

use crate::common::show;

const FUEL: u64 = 20_000;

const OBJECTS: &str = r#"
    globals 8 1
    export __init()
      list = list.alloc !vm.opaque, 2
      list.resize list, 3
      global.store.ref 0, !vm.list<?>, ~list
      return
    export main() -> i64, ref
      list = global.load.ref 0, !vm.list<?>
      bytes = buffer.clone "some text", 1, 8, 0
      list.set.ref list, 0, bytes
      br test(n = 3)
    test:
      br_table n, step, [done, step]
    step:
      n = sub.i32 n, 1
      total, bytes = call.yieldable accumulate n, ~bytes, test
    done:
      bytes = list.get.ref list, 0, !vm.buffer
      return total, ~bytes
    func accumulate(n: i32, bytes: ref) -> i64, ref
      at = ext.i32.i64.u n
      buffer.fill.i8 bytes, at, 1, 0x21
      total = global.load.indirect.i64 0
      total = switch.i64 n, total, [total, 5, 7]
      total = div.i64.s total, 2
      global.store.i64 0, total
      return total, bytes"#;

const KERNEL: &str = r#"
    export kernel(local: ref, constants: ref, bindings: ref, x: i32, y: i32, z: i32, ARGUMENTS) attributes(binding_count = "2", constant_count = "1")
      input = list.get.ref bindings, 0, !vm.buffer
      output = list.get.ref bindings, 1, !vm.buffer
      scale = buffer.load.i32 constants, 0
      row = const.i64 0
      br rows
    rows:
      more = cmp.lt.i64.s row, 2
      column = const.i64 0
      cond_br more, columns, done
    columns:
      more = cmp.lt.i64.s column, 4
      cond_br more, body, next_row
    body:
      at = fma.i64 row, 4, column
      byte = buffer.load.i8.s input, at
      sum = buffer.load.i32 output, row
      sum = fma.i32 byte, scale, sum
      buffer.store.i32 output, row, sum
      column = add.i64 column, 1
      br columns
    next_row:
      row = add.i64 row, 1
      br rows
    done:
      return"#;

const DISPATCH: &str = r#"
    export main() -> ref
      device = call hal.devices.get 0
      allocator = call hal.device.allocator device
      input = call hal.allocator.import allocator, 0, -1, 48, 3075, "01234567", 0, 8
      ready = call hal.fence.create device, 0
      output = call hal.device.queue.alloca device, -1, null, ready, 0, 48, 3075, 8, 0
      executable = call hal.executable.create device, -1, "vmvx-bytecode-fb", $kernel, null
      kernel = call hal.executable.lookup.function executable, "kernel"
      commands = call hal.command_buffer.create device, 0, 3, -1, 1
      call hal.command_buffer.fill_buffer commands, null, 0, 8, 0, 0, 4, 0
      call hal.command_buffer.dispatch commands, executable, kernel, 1, 1, 1, 0, [-1], [0 0 input 0 8, 0 0 null 0 8]
      call hal.command_buffer.finalize commands
      done = call hal.fence.create device, 0
      call hal.device.queue.execute.indirect device, -1, ready, done, commands, 0, [output 0 8]
      status = call.yieldable hal.fence.await -1, 0, [done], finished
    finished:
      view = call hal.buffer_view.create output, 0, 8, 0x10000020, 1, [2]
      return view"#;

#[test]
fn lists_buffers_and_calls() {
    survives_damage(&assemble(OBJECTS), "1, <2121212074657874>");
}

#[test]
fn a_dispatch_and_its_kernel() {
    let unused: String = (0..6).map(|index| format!("unused{index}: i32 ")).collect();
    let kernel = assemble(&KERNEL.replace("ARGUMENTS", &unused));
    // The sums of "0123" and "4567" are 198 and 214.
    survives_damage(&assemble_with(DISPATCH, &[("kernel", &kernel)]), "2xi32<3affffff2affffff>");
}

fn survives_damage(sound: &[u8], expected: &str) {
    let seeds = std::env::var("YUREE_TEST_CASES").map_or(10_000, |text| text.parse().unwrap());
    let mut arena = vec![0; 256 << 10];
    let (mut refused, mut failed, mut finished) = (0, 0, 0);
    // Fewer would not reach each of the outcomes.
    for seed in 0..u64::max(seeds, 1000) {
        let (mut rng, mut damaged) = (Rng::with_seed(seed), sound.to_vec());
        for _ in 0..rng.u8(1..=3) {
            damaged[rng.usize(..sound.len())] ^= 1 << rng.u8(..8);
        }
        let attempt = AssertUnwindSafe(|| {
            let mut device = Vmla::new();
            let mut runtime = Runtime::new(&mut arena, &mut device);
            match load(&mut runtime, &damaged)
                .map(|()| runtime.start("main", &[])?.finish_within(FUEL).map(drop))
            {
                Err(error) => refused += usize::from(!error.to_string().is_empty()),
                Ok(Err(error)) => failed += usize::from(!error.to_string().is_empty()),
                Ok(Ok(())) => finished += 1,
            }
            runtime.load(sound).unwrap();
            assert_eq!(show(runtime.call("main", &[]).unwrap()), expected);
        });
        assert!(catch_unwind(attempt).is_ok(), "seed {seed} panicked");
    }
    assert!(refused > 0 && failed > 0 && finished > 0, "{refused}, {failed}, {finished}");
}

fn load<'a>(runtime: &mut Runtime<'a>, module: &'a [u8]) -> Result<(), Error> {
    runtime.start_load(module)?.finish_within(FUEL).map(drop)
}
