//! The `hal.*` imports, on the vmla device.

mod buffers;
mod commands;
#[path = "../common/mod.rs"]
mod common;
mod devices;
mod fences;
mod queue;

use yuree_conformance::assembler::{assemble, assemble_with};
use yuree_core::{Error, Fault};

/// Every program starts with a device, its allocator, an executable, a fence `done`, the buffer `a`
/// of eight zeros, the buffer `b` that holds "01234567", and the read-only buffer `constant`.
const PRELUDE: &str = r#"
    device = call hal.devices.get 0
    allocator = call hal.device.allocator device
    executable = call hal.executable.create device, -1, "vmvx-bytecode-fb", $kernels, null
    done = call hal.fence.create device, 0
    a = call hal.allocator.allocate allocator, -1, 48, 3075, 8
    b = call hal.allocator.allocate allocator, -1, 48, 3075, 8
    call hal.buffer.store 0x33323130, b, 0, 4
    call hal.buffer.store 0x37363534, b, 4, 4
    constant = call hal.allocator.import allocator, 0, -1, 48, 3075, "abcdefgh", 0, 8"#;

/// `add` adds its constant to byte `x` of binding 0, into binding 1. `mark` counts the visits of
/// each workgroup in binding 0, and `spin` never ends.
const KERNELS: &str = r#"
    export add(ARGUMENTS) attributes(binding_count = "2", constant_count = "1")
      from = list.get.ref bindings, 0, !vm.buffer
      to = list.get.ref bindings, 1, !vm.buffer
      at = ext.i32.i64.u x
      amount = buffer.load.i32 constants, 0
      byte = buffer.load.i8.u from, at
      byte = add.i32 byte, amount
      buffer.store.i8 to, at, byte
      return
    export mark(ARGUMENTS) attributes(binding_count = "1")
      visits = list.get.ref bindings, 0, !vm.buffer
      index = fma.i32 z, count_y, y
      index = fma.i32 index, count_x, x
      at = ext.i32.i64.u index
      count = buffer.load.i8.u visits, at
      count = add.i32 count, 1
      buffer.store.i8 visits, at, count
      return
    export spin(ARGUMENTS)
      br again
    again:
      br again"#;
const KERNEL_ARGUMENTS: &str = "local: ref, constants: ref, bindings: ref, x: i32, y: i32, z: i32, \
    size_x: i32, size_y: i32, size_z: i32, count_x: i32, count_y: i32, count_z: i32";

fn module(source: &str) -> Vec<u8> {
    let kernels = assemble(&KERNELS.replace("ARGUMENTS", KERNEL_ARGUMENTS));
    assemble_with(&source.replace("PRELUDE", PRELUDE), &[("kernels", &kernels)])
}

fn run(results: &str, body: &str) -> Result<String, Error> {
    common::run(&module(&format!("export main() -> {results}; PRELUDE; {body}")))
}

#[track_caller]
fn gives(results: &str, body: &str, expected: &str) {
    assert_eq!(run(results, body).as_deref(), Ok(expected), "{body}");
}

/// Checks what `body` leaves in the buffer `a`, and that it signals `done`.
#[track_caller]
fn writes(body: &str, expected: &str) {
    let body = format!(
        "{body}; status = call.yieldable hal.fence.await -1, 0, [done], end; end:; return status, a"
    );
    gives("i32, ref", &body, &format!("0, <{expected}>"));
}

#[track_caller]
fn fails(body: &str, expected: Fault) {
    assert_eq!(run("", &format!("{body}; return")), Err(expected.into()), "{body}");
}
