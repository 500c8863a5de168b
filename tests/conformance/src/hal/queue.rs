//! Operations on the queue itself, and their order.

use super::rig::{Checked, LENGTH, Rig};
use super::{Check, Needs};

pub const CHECKS: &[Check] = &[
    ("work follows its chain of fences", Needs::Nothing, chain),
    ("an update takes its bytes at once", Needs::Nothing, update),
    ("files are read and written", Needs::Nothing, files),
    ("released memory keeps its contents for earlier work", Needs::Nothing, transients),
];

/// The text that does `operations` one after another, the last of them signalling `done`.
fn in_order(operations: &[String]) -> String {
    let mut text =
        String::from("before = call hal.fence.create device, 0; call hal.fence.signal before\n");
    for operation in operations {
        let (head, arguments) = operation.split_once(" @ ").expect("an operation has a queue");
        text += &format!(
            "after = call hal.fence.create device, 0
             {head} device, -1, before, after, {arguments}
             before = call hal.fence.join 0, [after]\n"
        );
    }
    text + "call hal.device.queue.barrier device, -1, before, done, 0"
}

fn chain(rig: &mut Rig<'_>) -> Checked {
    const ROUNDS: usize = 40;
    let operations = (0..ROUNDS).flat_map(|round| {
        [
            format!("call hal.device.queue.copy @ a, 1, b, 0, {}, 0", LENGTH - 1),
            format!("call hal.device.queue.fill @ b, {round}, 2, {round}, 1, 0"),
            format!("call hal.device.queue.copy @ b, 0, a, 0, {LENGTH}, 0"),
        ]
    });
    rig.does(&in_order(&Vec::from_iter(operations)), |a, b| {
        for round in 0..ROUNDS {
            b[..LENGTH - 1].copy_from_slice(&a[1..]);
            b[round..][..2].fill(round as u8);
            a.copy_from_slice(b);
        }
    })
}

/// Each update comes from the same bytes, which the program changes straight afterwards.
fn update(rig: &mut Rig<'_>) -> Checked {
    let rounds = (0..20).map(|round| {
        format!(
            "buffer.fill.i8 bytes, 0, 16, {round}
             call hal.device.queue.update device, -1, null, null, bytes, 0, a, {}, 16, 0\n",
            round * 16
        )
    });
    let body = format!(
        "bytes = buffer.clone $a, 0, 16, 0; {} call hal.device.queue.barrier device, -1, null, done, 0",
        String::from_iter(rounds)
    );
    rig.does(&body, |a, _| (0..20).zip(a.chunks_mut(16)).for_each(|(round, it)| it.fill(round)))
}

fn files(rig: &mut Rig<'_>) -> Checked {
    let operations = [
        "call hal.device.queue.fill @ a, 10, 10, 0xee, 1, 0",
        "call hal.device.queue.write @ a, 5, file, 2, 30, 0",
        "call hal.device.queue.read @ file, 0, b, 101, 64, 0",
    ];
    let body = format!(
        "bytes = buffer.clone $b, 0, 64, 0
         file = call hal.ex.file.from_memory device, -1, 3, bytes, 0, 64, 0; {}",
        in_order(&operations.map(String::from))
    );
    rig.does(&body, |a, b| {
        a[10..20].fill(0xee);
        b.copy_within(..64, 101);
        b[103..133].copy_from_slice(&a[5..35]);
    })
}

fn transients(rig: &mut Rig<'_>) -> Checked {
    let operations = (0..8).flat_map(|round| {
        [
            "x = call hal.device.queue.alloca @ 0, 48, 3075, 128, 0".to_owned(),
            format!("call hal.device.queue.update @ $b, {round}, x, 0, 128, 0"),
            format!("call hal.device.queue.copy @ x, 0, a, {}, 128, 0", round * 128),
            "call hal.device.queue.dealloca @ ~x, 0".to_owned(),
        ]
    });
    rig.does(&in_order(&Vec::from_iter(operations)), |a, b| {
        a.chunks_mut(128).zip(b.windows(128)).for_each(|(to, from)| to.copy_from_slice(from));
    })
}
