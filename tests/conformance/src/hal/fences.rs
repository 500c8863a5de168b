//! Waiting, time-outs and failures. Statuses are IREE's codes.

use super::rig::{Checked, Rig, call, same_results};
use super::{Check, Needs};

const DEADLINE_EXCEEDED: i32 = 4;
const DATA_LOSS: i32 = 15;

pub const CHECKS: &[Check] = &[
    ("the host sees the work that it waited for", Needs::Nothing, wait),
    ("a wait for a pending fence times out", Needs::Nothing, time_out),
    ("a failure passes down the queue, and stops its work", Needs::Nothing, failure),
    ("an endless wait is an error", Needs::Nothing, deadlock),
];

fn wait(rig: &mut Rig<'_>) -> Checked {
    let body = "one = call hal.fence.create device, 0
        other = call hal.fence.create device, 0
        call hal.device.queue.fill device, -1, null, one, a, 0, 512, 0x11, 1, 0
        call hal.device.queue.fill device, -1, null, other, a, 512, 512, 0x22, 1, 0
        both = call hal.fence.join 0, [one, other]
        waited = call.yieldable hal.fence.await -1, 0, [both], ready
      ready:
        word = call hal.buffer.load a, 510, 4
        call hal.buffer.store word, b, 0, 4
        call hal.fence.signal done";
    rig.does(body, |a, b| {
        a[..512].fill(0x11);
        a[512..].fill(0x22);
        b[..4].copy_from_slice(&a[510..514]);
    })
}

fn time_out(rig: &mut Rig<'_>) -> Checked {
    let module = rig.module(
        "export main() -> i32, i32; SETUP
           never = call hal.fence.create device, 0
           call hal.device.queue.fill device, -1, null, done, a, 0, 8, 1, 1, 0
           late = call.yieldable hal.fence.await 1, 0, [done, never], next
         next:
           in_time = call.yieldable hal.fence.await 10000, 0, [done], end
         end:
           return late, in_time",
    );
    let results = rig.with(&module, |runtime| call(runtime, "main", &[]))?;
    same_results(&results, &[DEADLINE_EXCEEDED, 0].map(|it| it.to_le_bytes().to_vec()))
}

fn failure(rig: &mut Rig<'_>) -> Checked {
    let body = format!(
        "failed = call hal.fence.create device, 0
         middle = call hal.fence.create device, 0
         call hal.fence.fail failed, {DATA_LOSS}
         call hal.device.queue.fill device, -1, failed, middle, a, 0, 8, 1, 1, 0
         call hal.device.queue.copy device, -1, middle, done, a, 0, b, 0, 8, 0"
    );
    rig.ends_with(DATA_LOSS, &body, |_, _| ())
}

fn deadlock(rig: &mut Rig<'_>) -> Checked {
    rig.refuses("status = call.yieldable hal.fence.await -1, 0, [done], end; end:")
}
