//! Signalling, joining and failing fences. Statuses are IREE's codes.

use yuree_core::Fault;

use crate::{fails, gives};

const DEADLINE_EXCEEDED: i32 = 4;
const DATA_LOSS: i32 = 15;
const DEFERRED: i32 = 17;

/// Checks the status of `fence` after `body`, which has the pending fences `done` and `other`.
#[track_caller]
fn ends_as(body: &str, fence: &str, status: i32) {
    let waited = if status == DEFERRED { DEADLINE_EXCEEDED } else { status };
    gives(
        "i32, i32",
        &format!(
            "other = call hal.fence.create device, 0
             {body}
             queried = call hal.fence.query {fence}
             waited = call.yieldable hal.fence.await 0, 0, [{fence}], end
           end:
             return queried, waited"
        ),
        &format!("{status}, {waited}"),
    );
}

#[test]
fn a_fence_is_pending_until_it_is_signalled_or_failed() {
    ends_as("", "done", DEFERRED);
    ends_as("call hal.fence.signal other", "done", DEFERRED);
    ends_as("call hal.fence.signal done", "done", 0);
    ends_as(&format!("call hal.fence.fail done, {DATA_LOSS}"), "done", DATA_LOSS);
}

#[test]
fn a_join_waits_for_all_and_fails_with_any() {
    let join = "inner = call hal.fence.join 0, [done, null, done]; both = call hal.fence.join 0, [~inner, other]";
    ends_as(&format!("{join}; call hal.fence.signal done"), "both", DEFERRED);
    ends_as(&format!("{join}; call hal.fence.signal other"), "both", DEFERRED);
    ends_as(
        &format!("{join}; call hal.fence.signal ~done; call hal.fence.signal ~other"),
        "both",
        0,
    );
    ends_as(
        &format!("{join}; call hal.fence.signal done; call hal.fence.fail other, {DATA_LOSS}"),
        "both",
        DATA_LOSS,
    );
    ends_as(&format!("call hal.fence.fail done, {DATA_LOSS}; {join}"), "both", DATA_LOSS);
    ends_as(&format!("{join}; call hal.fence.signal both"), "other", 0);
}

#[test]
fn waiting_for_nothing_succeeds() {
    gives(
        "i32, i32",
        "nothing = call hal.fence.join 0, []
         first = call hal.fence.await -1, 0, [nothing, null]
         second = call hal.fence.await -1, 0, []
         return first, second",
        "0, 0",
    );
}

#[test]
fn work_behind_a_failed_fence_is_skipped_and_fails_too() {
    gives(
        "i32, ref",
        &format!(
            "broken = call hal.fence.create device, 0
             call hal.fence.fail broken, {DATA_LOSS}
             call hal.device.queue.copy device, -1, broken, done, b, 0, a, 0, 8, 0
             status = call hal.fence.await -1, 0, [done]
             return status, a"
        ),
        &format!("{DATA_LOSS}, <0000000000000000>"),
    );
}

#[test]
fn waiting_for_ever_is_an_error() {
    fails("status = call.yieldable hal.fence.await -1, 0, [done], end; end:", Fault::Deadlock);
    fails("call hal.device.queue.barrier device, -1, done, null, 0", Fault::Deadlock);
}
