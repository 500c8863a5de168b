//! A module leaves nothing behind, and finds nothing that another left.

use yuree_conformance::assembler::assemble;
use yuree_core::{Error, Runtime, Tensor, Value};

use crate::{ENGINES, dispatching, kernel, nest, number, with_arena};

const ARENA_BYTES: usize = 64 << 10;
const CYCLES: &str = "
    export main(input: ref)
      one = list.alloc !vm.opaque, 2; list.resize one, 2
      other = list.alloc !vm.opaque, 1; list.resize other, 1
      list.set.ref one, 0, other
      list.set.ref one, 1, input
      list.set.ref other, 0, one
      return";

/// Fills all the memory that it can get with ones, and keeps it.
const HOARDER: &str = "
    globals 0 1
    export main()
      br again
    again:
      bytes = buffer.alloc 200, 0
      buffer.fill.i8 bytes, 0, 200, 0xFF
      link = list.alloc !vm.opaque, 3; list.resize link, 3
      earlier = global.load.ref 0, !vm.list<?>
      list.set.ref link, 0, earlier
      list.set.ref link, 1, bytes
      list.set.i64 link, 2, -1
      global.store.ref 0, !vm.list<?>, link
      br again";

/// Gives each kind of memory that a program can read without having written it.
const SNOOPER: &str = "
    globals 8 1
    export main() -> i64, i64, i64, ref, ref, ref, ref, ref
      registers 400 400
      global = global.load.i64 0
      object = global.load.ref 0, !vm.opaque
      list = list.alloc i64, 40; list.resize list, 40
      element = list.get.i64 list, 39
      bytes = buffer.alloc 9001, 0
      device = call hal.devices.get 0
      allocator = call hal.device.allocator device
      data = call hal.allocator.allocate allocator, -1, 48, 3075, 9001
      queued = call hal.device.queue.alloca device, -1, null, null, 0, 48, 3075, 9001, 0
      return %w198, global, element, %r199, object, bytes, data, queued";

#[test]
fn cycles_of_lists_last_only_until_the_next_load() {
    let input = Value::from(Tensor::new(&[100], &[1.0_f32; 100]).unwrap());
    with_arena(ARENA_BYTES, ENGINES[0], &[&assemble(CYCLES)], |runtime, modules| {
        let calls_until_full = |runtime: &mut Runtime<'_>| {
            let count = (0..1_000).take_while(|_| runtime.call("main", &[input]).is_ok()).count();
            assert!(matches!(runtime.call("main", &[input]), Err(Error::OutOfMemory { .. })));
            count
        };
        runtime.load(modules[0]).unwrap();
        let (loaded, count) = (runtime.memory().used, calls_until_full(runtime));
        runtime.load(modules[0]).unwrap();
        assert_eq!((runtime.memory().used, calls_until_full(runtime)), (loaded, count));
        runtime.unload();
        assert!(count > 0 && runtime.memory().used == 0);
    });
}

#[test]
fn a_new_module_finds_only_zeros() {
    after_the_hoarder(&assemble(SNOOPER), |runtime| {
        let outputs = runtime.call("main", &[]).unwrap();
        for index in 0..outputs.len() {
            match outputs.get(index).unwrap() {
                Value::I64(0) | Value::Null => {}
                Value::Bytes(bytes) => assert!(bytes == [0; 9001], "result {index}"),
                other => panic!("result {index} is {other:?}"),
            }
        }
    });
}

#[test]
fn a_new_kernel_finds_only_zeros() {
    let gather = "found = buffer.load.i32 data, 0; word = buffer.load.i32 local, i0
        found = or.i32 found, word; buffer.store.i32 data, 0, found";
    let source = kernel(0, &nest(0, &[2_000], gather))
        .replace("(ARGUMENTS)", "(ARGUMENTS) attributes(local_memory = \"8000\")");
    after_the_hoarder(&dispatching(&source, 4), |runtime| {
        assert_eq!(runtime.call("main", &[]).map(number), Ok(0));
    });
}

fn after_the_hoarder(module: &[u8], test: impl Fn(&mut Runtime<'_>)) {
    for engine in ENGINES {
        with_arena(ARENA_BYTES, engine, &[&assemble(HOARDER), module], |runtime, modules| {
            runtime.load(modules[0]).unwrap();
            assert!(matches!(runtime.call("main", &[]), Err(Error::OutOfMemory { .. })));
            assert!(runtime.memory().used > ARENA_BYTES - 512);
            runtime.load(modules[1]).unwrap();
            test(runtime);
        });
    }
}
