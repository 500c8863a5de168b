//! Workgroups on several threads give what they give on one.
#![cfg(feature = "threads")]

use std::sync::Mutex;

use yuree_conformance::assembler::{assemble, assemble_with};
use yuree_core::{Error, Fault, Runtime, Tasks, Tensor, Workers};
use yuree_vmla::Vmla;

const WORKGROUPS: usize = 12;
const WORKERS: usize = 3;

/// Each workgroup divides 1000 by its own eight elements, in place.
const KERNEL: &str = r#"
    export divide(local: ref, constants: ref, bindings: ref, x: i32, y: i32, z: i32, a: i32, b: i32, c: i32, d: i32, e: i32, f: i32)
      data = list.get.ref bindings, 0, !vm.buffer
      row = fma.i32 z, 2, y; group = fma.i32 row, 3, x; wide = ext.i32.i64.u group
      i = mul.i64 wide, 8; end = add.i64 i, 8
      br header
    header:
      more = cmp.lt.i64.s i, end
      cond_br more, body, done
    body:
      old = buffer.load.i32 data, i; new = div.i32.s 1000, old
      buffer.store.i32 data, i, new
      i = add.i64 i, 1
      br header
    done:
      return"#;

const HOST: &str = r#"
    export main(view: ref) -> ref
      device = call hal.devices.get 0
      executable = call hal.executable.create device, -1, "vmvx-bytecode-fb", $kernel, null
      data = call hal.buffer_view.buffer view
      commands = call hal.command_buffer.create device, 1, 3, -1, 0
      call hal.command_buffer.dispatch commands, executable, 0, 3, 2, 2, 0, [], [0, 0, data, 0, -1]
      call hal.command_buffer.finalize commands
      call hal.device.queue.execute device, -1, null, null, commands, 0
      return view"#;

/// Deals the tasks out in turn, and counts them.
#[derive(Default)]
struct Dealer(Mutex<u32>);

// SAFETY: each worker gets its own tasks once, and the scope waits for all.
#[allow(unsafe_code)]
unsafe impl Workers for Dealer {
    fn count(&self) -> usize {
        WORKERS
    }

    fn spread(&self, tasks: u32, _: &mut u32, job: &(dyn Fn(usize, Tasks<'_>) + Sync)) {
        *self.0.lock().unwrap() += tasks;
        std::thread::scope(|scope| {
            for worker in 0..WORKERS {
                scope.spawn(move || job(worker, &mut (worker as u32..tasks).step_by(WORKERS)));
            }
        });
    }
}

/// The result, and how many workgroups went to the workers.
fn divide(input: &[i32], arena_bytes: usize, fuel: Option<u64>) -> (Result<Vec<i32>, Error>, u32) {
    let module = assemble_with(HOST, &[("kernel", &assemble(KERNEL))]);
    let (dealer, mut arena) = (Dealer::default(), vec![0xA5; arena_bytes]);
    let mut device = Vmla::new().with_workers(&dealer);
    let mut runtime = Runtime::new(&mut arena, &mut device);
    runtime.load(&module).unwrap();
    let call =
        runtime.start("main", &[Tensor::new(&[input.len()], input).unwrap().into()]).unwrap();
    let outputs = match fuel {
        Some(fuel) => call.finish_within(fuel),
        None => call.finish(),
    };
    let result = outputs.map(|outputs| outputs.slice(0).unwrap().to_vec());
    (result, *dealer.0.lock().unwrap())
}

fn input() -> Vec<i32> {
    (1..).take(8 * WORKGROUPS).collect()
}

fn expected() -> Result<Vec<i32>, Error> {
    Ok(input().iter().map(|divisor| 1000 / divisor).collect())
}

#[test]
fn the_first_workgroup_copies_a_read_only_input_and_the_rest_are_spread() {
    assert_eq!(divide(&input(), 8 << 20, None), (expected(), WORKGROUPS as u32 - 1));
}

#[test]
fn a_budget_or_a_small_arena_keeps_the_work_on_one_thread() {
    assert_eq!(divide(&input(), 8 << 20, Some(1 << 30)), (expected(), 0));
    assert_eq!(divide(&input(), 1 << 20, None), (expected(), 0));
}

#[test]
fn a_fault_on_a_worker_fails_the_call() {
    let mut input = input();
    input[8 * 5] = 0;
    assert_eq!(divide(&input, 8 << 20, None).0, Err(Fault::DivisionByZero.into()));
}
