//! Transfers and allocations on the device's queue.

use yuree_core::{Error, Fault};

use crate::{fails, gives, run, writes};

/// The arguments that start every operation: no fence to wait for, and `done` to signal.
const QUEUE: &str = "device, -1, null, done";

#[test]
fn fill_repeats_patterns_of_each_size() {
    for (range, size, expected) in [
        ("1, 3", 1, "0011111100000000"),
        ("2, 4", 2, "0000112211220000"),
        ("4, 4", 4, "0000000011223344"),
        ("0, 8", 8, "1122334455667788"),
        ("8, 0", 1, "0000000000000000"),
    ] {
        writes(
            &format!(
                "call hal.device.queue.fill {QUEUE}, a, {range}, 0x8877665544332211, {size}, 0"
            ),
            expected,
        );
    }
    fails(&format!("call hal.device.queue.fill {QUEUE}, a, 0, 6, 1, 3, 0"), Fault::InvalidArgument);
    fails(&format!("call hal.device.queue.fill {QUEUE}, a, 0, 6, 1, 4, 0"), Fault::InvalidArgument);
    fails(&format!("call hal.device.queue.fill {QUEUE}, a, 6, 4, 1, 1, 0"), Fault::OutOfBounds);
    fails(&format!("call hal.device.queue.fill {QUEUE}, constant, 0, 8, 1, 1, 0"), Fault::ReadOnly);
}

#[test]
fn update_copy_and_read_move_a_range() {
    let file = r#"file = call hal.ex.file.from_memory device, -1, 1, "..01234567", 2, 8, 0"#;
    for (operation, source) in [("update", r#""01234567""#), ("copy", "b"), ("read", "file")] {
        let transfer = |rest: &str| {
            format!("{file}; call hal.device.queue.{operation} {QUEUE}, {source}, {rest}, 0")
        };
        writes(&transfer("5, a, 1, 3"), "0035363700000000");
        fails(&transfer("6, a, 1, 3"), Fault::OutOfBounds);
        fails(&transfer("0, a, 6, 3"), Fault::OutOfBounds);
        fails(&transfer("-1, a, 0, 3"), Fault::OutOfBounds);
        fails(&transfer("0, constant, 0, 3"), Fault::ReadOnly);
    }
}

#[test]
fn write_needs_a_writable_file() {
    let write = |access: u32| {
        format!(
            "memory = buffer.alloc 6, 0
             file = call hal.ex.file.from_memory device, -1, {access}, memory, 1, 4, 0
             call hal.device.queue.write {QUEUE}, b, 2, file, 1, 3, 0"
        )
    };
    gives("ref", &format!("{}; return memory", write(3)), "<000032333400>");
    fails(&write(1), Fault::ReadOnly);
}

#[test]
fn long_transfers_finish_across_pauses() {
    gives(
        "i32, i32, i32, i32",
        "long = call hal.allocator.allocate allocator, -1, 48, 3075, 100000
         filled = call hal.fence.create device, 0
         call hal.device.queue.fill device, -1, null, filled, long, 0, 40000, 0x04030201, 4, 0
         call hal.device.queue.copy device, -1, filled, done, long, 1, long, 50000, 40000, 0
         status = call.yieldable hal.fence.await -1, 0, [done], end
       end:
         first = call hal.buffer.load long, 49999, 2
         middle = call hal.buffer.load long, 70001, 1
         last = call hal.buffer.load long, 89998, 2
         return status, first, middle, last",
        "0, 512, 3, 4",
    );
}

#[test]
fn alloca_barrier_and_dealloca_pass_the_signal_along() {
    writes(
        "allocated = call hal.fence.create device, 0
         filled = call hal.fence.create device, 0
         passed = call hal.fence.create device, 0
         copied = call hal.fence.create device, 0
         temporary = call hal.device.queue.alloca device, -1, null, allocated, 0, 48, 3075, 4, 0
         call hal.device.queue.fill device, -1, allocated, filled, temporary, 0, 4, 7, 2, 0
         call hal.device.queue.barrier device, -1, filled, passed, 0
         call hal.device.queue.copy device, -1, passed, copied, temporary, 0, a, 0, 4, 0
         call hal.device.queue.dealloca device, -1, copied, done, ~temporary, 0
         call hal.device.queue.flush device, -1",
        "0700070000000000",
    );
}

#[test]
fn allocations_larger_than_the_arena_are_errors() {
    for length in [1_i64 << 20, 1 << 32, -1] {
        for body in [
            format!("x = call hal.device.queue.alloca {QUEUE}, 0, 48, 3075, {length}, 0; return"),
            format!("x = call hal.allocator.allocate allocator, -1, 48, 3075, {length}; return"),
        ] {
            let outcome = run("", &body);
            assert!(matches!(outcome, Err(Error::OutOfMemory { .. })), "{body}: {outcome:?}");
        }
    }
}
