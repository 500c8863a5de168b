//! Allocation, and the host's access to buffers.

use yuree_core::Tensor;

use super::rig::{ANYWHERE, Checked, LENGTH, Rig, call, noise, same_results, start};
use super::{Check, Needs};

pub const CHECKS: &[Check] = &[
    ("buffers of any size are apart", Needs::Nothing, are_apart),
    ("words are stored and loaded", Needs::Nothing, store_and_load),
    ("a subspan shares its buffer's bytes", Needs::Nothing, subspan),
    ("constants are imported", Needs::Nothing, import),
    ("a large tensor goes in and comes back", Needs::Nothing, round_trip),
    ("state lasts from call to call", Needs::Nothing, state),
    ("too large a buffer is an error", Needs::Nothing, too_large),
];

fn are_apart(rig: &mut Rig<'_>) -> Checked {
    let lengths = [0, 1, 3, 255, 256, 257, 4097, (5 << 20) + 1, 7];
    let (mut body, mut names) = (String::new(), Vec::new());
    for (index, length) in lengths.iter().enumerate() {
        body += &format!(
            "x{index} = call hal.allocator.allocate allocator, {ANYWHERE}, {length}
             call hal.device.queue.fill device, -1, null, null, x{index}, 0, {length}, {index}, 1, 0\n"
        );
        names.push(format!("x{index}"));
    }
    let (types, names) = (vec!["ref"; names.len()].join(", "), names.join(", "));
    let module = rig.module(&format!("export main() -> {types}; SETUP; {body} return {names}"));
    let expected = Vec::from_iter((0..).zip(lengths).map(|(index, length)| vec![index; length]));
    same_results(&rig.with(&module, |runtime| call(runtime, "main", &[]))?, &expected)
}

fn store_and_load(rig: &mut Rig<'_>) -> Checked {
    let moves = [(1, 7, 0), (2, 9, 3), (4, 21, 8), (4, 1020, 1019)];
    let body = moves.map(|(size, from, to)| {
        format!(
            "word = call hal.buffer.load a, {from}, {size}
             call hal.buffer.store word, b, {to}, {size}\n"
        )
    });
    rig.does(&(body.concat() + "call hal.fence.signal done"), |a, b| {
        for (size, from, to) in moves {
            b[to..][..size].copy_from_slice(&a[from..][..size]);
        }
    })
}

fn subspan(rig: &mut Rig<'_>) -> Checked {
    let body = "outer = call hal.buffer.subspan a, 100, 50
        inner = call hal.buffer.subspan ~outer, 3, 20
        call hal.device.queue.fill device, -1, null, done, inner, 2, -1, 0x5a, 1, 0";
    rig.does(body, |a, _| a[105..123].fill(0x5a))
}

fn import(rig: &mut Rig<'_>) -> Checked {
    let body = format!(
        "constant = call hal.allocator.import allocator, 0, {ANYWHERE}, $b, 5, 300
         call hal.device.queue.copy device, -1, null, done, constant, 1, a, 0, 299, 0"
    );
    rig.does(&body, |a, b| a[..299].copy_from_slice(&b[6..305]))
}

/// The tensor is larger than the staging memory of the project's own drivers.
fn round_trip(rig: &mut Rig<'_>) -> Checked {
    let data = noise(3, (11 << 20) + 5);
    let module = rig.module(&format!(
        "export main(view: ref) -> ref; SETUP
           source = call hal.buffer_view.buffer view
           length = call hal.buffer.length source
           target = call hal.allocator.allocate allocator, {ANYWHERE}, length
           call hal.device.queue.copy device, -1, null, done, source, 0, target, 0, length, 0
           return target"
    ));
    let input = Tensor::new(&[data.len()], &data).map_err(|error| error.to_string())?;
    let results = rig.with(&module, |runtime| call(runtime, "main", &[input.into()]))?;
    same_results(&results, &[data])
}

fn state(rig: &mut Rig<'_>) -> Checked {
    let module = rig.module(&format!(
        "globals 0 1
         export begin(); SETUP; global.store.ref 0, !hal.buffer, a; return
         export rotate() -> ref; SETUP
           kept = global.load.ref 0, !hal.buffer
           call hal.device.queue.copy device, -1, null, null, kept, 0, b, 1, {last}, 0
           call hal.device.queue.copy device, -1, null, null, kept, {last}, b, 0, 1, 0
           call hal.device.queue.copy device, -1, null, done, b, 0, kept, 0, {LENGTH}, 0
           return kept",
        last = LENGTH - 1
    ));
    let [mut expected, _] = start();
    rig.with(&module, |runtime| {
        call(runtime, "begin", &[])?;
        (0..5).try_for_each(|_| {
            expected.rotate_right(1);
            same_results(&call(runtime, "rotate", &[])?, std::slice::from_ref(&expected))
        })
    })
}

fn too_large(rig: &mut Rig<'_>) -> Checked {
    [1i64 << 50, -1].into_iter().try_for_each(|length| {
        rig.refuses(&format!("x = call hal.allocator.allocate allocator, {ANYWHERE}, {length}"))
    })
}
