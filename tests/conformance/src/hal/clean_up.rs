//! Letting go of memory, of calls and of modules, with work still queued.

use yuree_core::{Step, Value};

use super::rig::{ANYWHERE, Checked, Rig, call, execute, same, same_results, start};
use super::{Check, Needs};

pub const CHECKS: &[Check] = &[
    ("memory comes back after each call", Needs::Nothing, growing_buffers),
    ("a call can be abandoned at any point", Needs::Nothing, abandon),
    ("a module can be replaced while its kernels run", Needs::Loading, replace),
];

/// All these buffers together would not fit in the arena.
fn growing_buffers(rig: &mut Rig<'_>) -> Checked {
    let module = rig.module(&format!(
        "export main(length: i64) -> ref, ref; SETUP
           x = call hal.allocator.allocate allocator, {ANYWHERE}, length
           call hal.device.queue.copy device, -1, null, null, a, 0, x, 0, 8, 0
           call hal.device.queue.copy device, -1, null, done, x, 0, a, 0, 8, 0
           return a, b"
    ));
    rig.with(&module, |runtime| {
        let mut lengths = [2, 2, 2, 6, 6, 6, 14, 2, 30, 30, 30, 2].into_iter().map(|it| it << 20);
        lengths
            .try_for_each(|it| same_results(&call(runtime, "main", &[Value::I64(it)])?, &start()))
    })
}

fn abandon(rig: &mut Rig<'_>) -> Checked {
    let work =
        execute(&["fill_buffer a, 0, -1, 0, 1, 1, 0", "copy_buffer 0, 0, a, 0, b, 0, 512, 0"]);
    let module = rig.module(&format!(
        "export work(); SETUP; {work} br again; again:; {work} br again
         export fresh() -> ref, ref; SETUP; return a, b"
    ));
    rig.with(&module, |runtime| {
        call(runtime, "fresh", &[])?;
        let before = runtime.memory().used;
        for fuel in (0..12).map(|power| 1 << power) {
            let step = runtime.start("work", &[]).and_then(|call| call.run(fuel));
            let has_paused = step.map(|step| matches!(step, Step::Paused(_)));
            same("whether the endless call paused", has_paused, Ok(true))?;
            same_results(&call(runtime, "fresh", &[])?, &start())?;
        }
        same("the arena in use", runtime.memory().used, before)
    })
}

fn replace(rig: &mut Rig<'_>) -> Checked {
    let work = execute(&["dispatch executable, mark, 4, 4, 4, 0, [], [0 0 a 0 256]"]);
    // A call that fails does not wait for its work.
    let module = rig.module(&format!(
        r#"export main(); SETUP; KERNELS; {work} word = call hal.buffer.load a, 0, 5; return"#
    ));
    for _ in 0..4 {
        rig.with(&module, |runtime| {
            (0..3).try_for_each(|_| {
                same("whether it failed", runtime.call("main", &[]).is_err(), true)
            })
        })?;
    }
    rig.does("call hal.fence.signal done", |_, _| ())
}
