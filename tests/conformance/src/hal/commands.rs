//! Fills, copies and updates in command buffers.

use super::rig::{Checked, Rig, execute, record, start};
use super::{Check, Needs};

pub const CHECKS: &[Check] = &[
    ("fills of each size at any alignment", Needs::Nothing, fills),
    ("copies at any alignment", Needs::Nothing, copies),
    ("copies that overlap", Needs::Nothing, overlapping_copies),
    ("updates at any alignment", Needs::Nothing, updates),
    ("empty ranges and empty command buffers", Needs::Nothing, empty),
    ("each sees what came before its barrier", Needs::Nothing, barriers),
    ("run again with other bindings", Needs::Nothing, reuse),
    ("a range outside its buffer is an error", Needs::Nothing, outside),
];

/// Offsets at each alignment, 64 bytes apart, with lengths of several `size`s.
fn ranges(size: usize) -> impl Iterator<Item = (usize, usize)> + Clone {
    (0..15).map(move |index| (index * 64 + index % 8, [1, 2, 3, 5, 7][index % 5] * size))
}

fn fills(rig: &mut Rig<'_>) -> Checked {
    const PATTERN: u64 = 0x8877_6655_4433_2211;
    [1, 2, 4, 8].into_iter().try_for_each(|size| {
        let lines = ranges(size).map(|(at, length)| {
            format!("fill_buffer a, {at}, {length}, 0, {PATTERN:#x}, {size}, 0")
        });
        let whole = format!("fill_buffer b, 0, -1, 0, {PATTERN:#x}, {size}, 0");
        rig.does(&execute(&Vec::from_iter(lines.chain([whole]))), |a, b| {
            let fill = |bytes: &mut [u8]| {
                bytes
                    .chunks_mut(size)
                    .for_each(|it| it.copy_from_slice(&PATTERN.to_le_bytes()[..size]))
            };
            ranges(size).for_each(|(at, length)| fill(&mut a[at..][..length]));
            fill(b);
        })
    })
}

/// Runs the command that `line` writes for each range, which copies to `a` from what `b` holds.
fn transfers(rig: &mut Rig<'_>, line: fn(usize, usize, usize) -> String) -> Checked {
    let moves = ranges(3).zip(0..).map(|((to, length), index)| (index * 37, to, length));
    let lines = Vec::from_iter(moves.clone().map(|(from, to, length)| line(from, to, length)));
    rig.does(&execute(&lines), |a, b| {
        moves
            .for_each(|(from, to, length)| a[to..][..length].copy_from_slice(&b[from..][..length]));
    })
}

fn copies(rig: &mut Rig<'_>) -> Checked {
    transfers(rig, |from, to, length| format!("copy_buffer 0, 0, b, {from}, a, {to}, {length}, 0"))
}

fn updates(rig: &mut Rig<'_>) -> Checked {
    transfers(rig, |from, to, length| format!("update_buffer $b, {from}, a, {to}, {length}, 0, 0"))
}

fn overlapping_copies(rig: &mut Rig<'_>) -> Checked {
    let lines = [
        "copy_buffer 0, 0, a, 0, a, 3, 900, 0",
        "copy_buffer 0, 0, b, 50, b, 1, 900, 0",
        "copy_buffer 0, 0, b, 8, b, 8, 100, 0",
    ];
    rig.does(&execute(&lines), |a, b| {
        a.copy_within(..900, 3);
        b.copy_within(50..950, 1);
    })
}

fn empty(rig: &mut Rig<'_>) -> Checked {
    let lines = [
        "fill_buffer a, 1024, 0, 0, 0x0102030405, 8, 0",
        "fill_buffer a, 1, 0, 0, 1, 1, 0",
        "copy_buffer 0, 0, a, 5, b, 1024, 0, 0",
        "update_buffer $b, 0, a, 3, 0, 0, 0",
    ];
    rig.does(&execute(&lines), |_, _| ())?;
    rig.does(&execute(&lines[..0]), |_, _| ())
}

fn barriers(rig: &mut Rig<'_>) -> Checked {
    let lines = [
        "fill_buffer a, 0, 512, 0, 7, 1, 0",
        "copy_buffer 0, 0, a, 256, b, 0, 512, 0",
        "update_buffer $a, 0, b, 100, 50, 0, 0",
        "fill_buffer b, 120, 8, 0, 9, 1, 0",
        "copy_buffer 0, 0, b, 0, a, 300, 600, 0",
    ];
    rig.does(&execute(&lines), |a, b| {
        a[..512].fill(7);
        b[..512].copy_from_slice(&a[256..768]);
        b[100..150].copy_from_slice(&start()[0][..50]);
        b[120..128].fill(9);
        a[300..900].copy_from_slice(&b[..600]);
    })
}

fn reuse(rig: &mut Rig<'_>) -> Checked {
    let mut body =
        record(&["copy_buffer 0, 1, null, 1, null, 0, 9, 0", "fill_buffer null, 0, 4, 0, 3, 1, 0"]);
    let rounds = [(0, 0), (0, 0), (0, 0), (64, 0), (0, 33), (64, 0)];
    for (from, to) in rounds {
        body += &format!(
            "call hal.device.queue.execute.indirect device, -1, null, null, commands, 0, \
             [a {from} 10, b {to} 9]\n"
        );
    }
    rig.does(&(body + "call hal.device.queue.barrier device, -1, null, done, 0"), |a, b| {
        for (from, to) in rounds {
            b[to..][..9].copy_from_slice(&a[from + 1..][..9]);
            a[from..][..4].fill(3);
        }
    })
}

fn outside(rig: &mut Rig<'_>) -> Checked {
    let commands =
        record(&["fill_buffer a, 0, 8, 0, 1, 1, 0", "fill_buffer null, 4, 8, 0, 1, 1, 0"]);
    let run = "call hal.device.queue.execute.indirect device, -1, null, done, commands, 0, [b 0 8]";
    rig.refuses(&(commands + run))
}
