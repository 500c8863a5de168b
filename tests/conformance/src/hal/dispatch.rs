//! Loading and running the kernels of `kernels.mlir`.

use super::rig::{Checked, Rig, execute, record};
use super::{Check, Needs};

pub const CHECKS: &[Check] = &[
    ("kernels get their constants and ranges", Needs::Running, constants),
    ("each workgroup runs once", Needs::Running, workgroups),
    ("kernels and transfers see each other's work", Needs::Running, ordered),
    ("run again with other bindings", Needs::Running, reuse),
    ("indirect counts are read when it runs", Needs::Running, indirect),
    ("empty grids do nothing", Needs::Loading, empty_grids),
    ("wrong arguments are an error", Needs::Loading, wrong_arguments),
    ("a damaged executable is an error", Needs::Loading, damaged),
];

fn word(bytes: &[u8], index: usize) -> u32 {
    u32::from_le_bytes(bytes.as_chunks().0[index])
}

/// What the kernel `scale` does with `count` workgroups.
fn scale(source: &[u8], target: &mut [u8], count: usize, factor: u32, addend: u32) {
    for (index, slot) in target.as_chunks_mut().0[..count].iter_mut().enumerate() {
        *slot = word(source, index).wrapping_mul(factor).wrapping_add(addend).to_le_bytes();
    }
}

/// What the kernel `mark` does.
fn mark(visits: &mut [u8], [x, y, z]: [usize; 3]) {
    for index in (0..64).filter(|index| index % 4 < x && index / 4 % 4 < y && index / 16 < z) {
        visits.as_chunks_mut().0[index] = word(visits, index).wrapping_add(1).to_le_bytes();
    }
}

fn with_kernels(lines: &[impl AsRef<str>]) -> String {
    format!("KERNELS; {}", execute(lines))
}

fn constants(rig: &mut Rig<'_>) -> Checked {
    let lines = [
        "dispatch executable, scale, 64, 1, 1, 0, [3, -5], [0 0 a 256 256, 0 0 b 768 -1]",
        "dispatch executable, scale, 7, 1, 1, 0, [0x10001, 9], [0 0 a 0 256, 0 0 b 256 256]",
    ];
    rig.does(&with_kernels(&lines), |a, b| {
        scale(&a[256..], &mut b[768..], 64, 3, 5u32.wrapping_neg());
        scale(a, &mut b[256..], 7, 0x10001, 9);
    })
}

fn workgroups(rig: &mut Rig<'_>) -> Checked {
    let grids = [(0, [4, 4, 4]), (256, [1, 1, 1]), (512, [2, 3, 4]), (768, [4, 1, 2])];
    let lines = grids.map(|(at, [x, y, z])| {
        format!("dispatch executable, mark, {x}, {y}, {z}, 0, [], [0 0 a {at} 256]")
    });
    rig.does(&with_kernels(&lines), |a, _| {
        grids.into_iter().for_each(|(at, grid)| mark(&mut a[at..], grid));
    })
}

fn ordered(rig: &mut Rig<'_>) -> Checked {
    let round = [
        "dispatch executable, scale, 64, 1, 1, 0, [5, 1], [0 0 a 0 256, 0 0 b 0 256]",
        "dispatch executable, mark, 4, 4, 4, 0, [], [0 0 b 0 256]",
        "fill_buffer b, 3, 6, 0, 0xab, 1, 0",
        "copy_buffer 0, 0, b, 1, a, 0, 255, 0",
    ];
    rig.does(&with_kernels(&round.repeat(8)), |a, b| {
        for _ in 0..8 {
            scale(a, b, 64, 5, 1);
            mark(b, [4; 3]);
            b[3..9].fill(0xab);
            a[..255].copy_from_slice(&b[1..256]);
        }
    })
}

fn reuse(rig: &mut Rig<'_>) -> Checked {
    let line =
        "dispatch executable, scale, 64, 1, 1, 0, [7, 2], [0 0 null 0 256, 0 1 null 256 256]";
    let run = "call hal.device.queue.execute.indirect device, -1, null, null, commands, 0,";
    let there_and_back = format!("{run} [a 256 256, b 0 512]; {run} [b 256 256, a 0 512];");
    let body = format!(
        "KERNELS; {} {} call hal.device.queue.barrier device, -1, null, done, 0",
        record(&[line]),
        there_and_back.repeat(4)
    );
    rig.does(&body, |a, b| {
        for _ in 0..4 {
            scale(&a[256..], &mut b[256..], 64, 7, 2);
            scale(&b[256..], &mut a[256..], 64, 7, 2);
        }
    })
}

fn indirect(rig: &mut Rig<'_>) -> Checked {
    let dispatch = "dispatch.indirect executable, mark, 0, b, 4, 0, [], [0 0 a 0 256]";
    let lines =
        ["fill_buffer b, 4, 12, 0, 2, 4, 0", dispatch, "fill_buffer b, 8, 4, 0, 3, 4, 0", dispatch];
    rig.does(&with_kernels(&lines), |a, b| {
        b[4..16].copy_from_slice([2, 3, 2].map(u32::to_le_bytes).as_flattened());
        mark(a, [2, 2, 2]);
        mark(a, [2, 3, 2]);
    })
}

fn empty_grids(rig: &mut Rig<'_>) -> Checked {
    let lines = [
        "dispatch executable, mark, 0, 1, 1, 0, [], [0 0 a 0 256]",
        "dispatch executable, mark, 4, 0, 4, 0, [], [0 0 a 0 256]",
        "dispatch executable, mark, -1, -1, 0, 0, [], [0 0 a 0 256]",
        "fill_buffer b, 0, 12, 0, 0, 4, 0",
        "dispatch.indirect executable, mark, 0, b, 0, 0, [], [0 0 a 0 256]",
    ];
    rig.does(&with_kernels(&lines), |_, b| b[..12].fill(0))
}

fn wrong_arguments(rig: &mut Rig<'_>) -> Checked {
    let dispatches = [
        "mark, 1, 1, 1, 0, [], []",
        "scale, 1, 1, 1, 0, [1], [0 0 a 0 256, 0 0 b 0 256]",
        "99, 1, 1, 1, 0, [], [0 0 a 0 256]",
    ];
    for rest in dispatches {
        rig.refuses(&with_kernels(&[format!("dispatch executable, {rest}")]))?;
    }
    rig.refuses(r#"KERNELS; other = call hal.executable.lookup.function executable, "other""#)
}

fn damaged(rig: &mut Rig<'_>) -> Checked {
    rig.refuses("executable = call hal.executable.create device, -1, $format, $a, null")?;
    let whole = rig.kernels;
    let outcome = [0, 12, 80].into_iter().try_for_each(|length| {
        rig.kernels = &whole[..length.min(whole.len() / 2)];
        rig.refuses("KERNELS")
    });
    rig.kernels = whole;
    outcome
}
