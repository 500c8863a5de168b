//! A layer's tiles go to the workers, and nothing else does.

use yuree_conformance::assembler::{assemble, assemble_with};
use yuree_core::{Error, Fault, Runtime, Tensor};
use yuree_kernels::dealer::Dealer;
use yuree_vmla::Vmla;

const WORKGROUPS: usize = 12;
const EACH: usize = 800;

/// Each workgroup divides 100,000 by 800 elements, in place, from its number times `STRIDE` on.
const KERNEL: &str = r#"
    export divide(local: ref, constants: ref, bindings: ref, x: i32, y: i32, z: i32, a: i32, b: i32, c: i32, d: i32, e: i32, f: i32)
      data = list.get.ref bindings, 0, !vm.buffer
      row = fma.i32 z, 2, y; group = fma.i32 row, 3, x; wide = ext.i32.i64.u group
      i = mul.i64 wide, STRIDE; end = add.i64 i, 800
      br header
    header:
      more = cmp.lt.i64.s i, end
      cond_br more, body, done
    body:
      old = buffer.load.i32 data, i; new = div.i32.s 100000, old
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

/// The result, and how many tasks went to the workers.
fn divide(input: &[i32], stride: usize, fuel: u64) -> (Result<Vec<i32>, Error>, u32) {
    let kernel = assemble(&KERNEL.replace("STRIDE", &stride.to_string()));
    let module = assemble_with(HOST, &[("kernel", &kernel)]);
    let (dealer, mut arena) = (Dealer::default(), vec![0xA5; 64 << 10]);
    let mut device = Vmla::new().with_workers(&dealer);
    let mut runtime = Runtime::new(&mut arena, &mut device);
    runtime.load(&module).unwrap();
    let call =
        runtime.start("main", &[Tensor::new(&[input.len()], input).unwrap().into()]).unwrap();
    let result = call.finish_within(fuel).map(|outputs| outputs.slice(0).unwrap().to_vec());
    (result, dealer.tasks_dealt())
}

fn input() -> Vec<i32> {
    (1..).take(EACH * WORKGROUPS).collect()
}

fn expected(stride: usize) -> Result<Vec<i32>, Error> {
    let mut data = input();
    for workgroup in 0..WORKGROUPS {
        data[workgroup * stride..][..EACH].iter_mut().for_each(|it| *it = 100_000 / *it);
    }
    Ok(data)
}

#[test]
fn tiles_are_spread_with_or_without_a_budget_and_need_no_more_arena() {
    for fuel in [u64::MAX, 1 << 20] {
        let (result, tasks) = divide(&input(), EACH, fuel);
        assert_eq!(result, expected(EACH));
        assert!(tasks > 2, "{tasks}");
    }
}

#[test]
fn workgroups_that_write_the_same_elements_run_in_their_order() {
    for stride in [0, 1, EACH - 1] {
        assert_eq!(divide(&input(), stride, u64::MAX).0, expected(stride), "{stride}");
    }
}

#[test]
fn a_fault_on_a_worker_fails_the_call() {
    let mut input = input();
    input[EACH * 5] = 0;
    assert_eq!(divide(&input, EACH, u64::MAX).0, Err(Fault::DivisionByZero.into()));
}
