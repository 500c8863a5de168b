//! Any bytes as a `.vmla` program, with the checksum made to match.

use yuree_vmla::unstable::format::seal;
use yuree_vmla::{Model, ModelError, Program};

use super::accepted;

const MOST_ARENA_BYTES: usize = 1 << 20;
const PACKING_BYTES: usize = 1 << 19;
const SLICES: usize = 40;
const FUEL: u64 = 500;

pub fn check(input: &[u8]) -> bool {
    // At an odd address, and with no bytes after it that could be read unnoticed.
    let mut file = [&[0][..], input].concat().into_boxed_slice();
    let file = &mut file[1..];
    seal(file);
    let Some(program) = accepted(Program::parse(file)) else { return false };
    for port in program.inputs().chain(program.outputs()) {
        assert!(port.place().end < program.arena_bytes() && port.dims().count() < 12);
    }
    let layers =
        program.layers().map(|it| it.constant_bytes() + it.reads().chain(it.writes()).count());
    std::hint::black_box((layers.count(), program.state_bytes(), program.packing_bytes()));
    if program.arena_bytes() > MOST_ARENA_BYTES {
        return false;
    }
    // What the memory held before must make no difference.
    [0, PACKING_BYTES].map(|packing_bytes| {
        let [one, other] = [0x00, 0xA7].map(|stale| run(program, packing_bytes, stale));
        assert_eq!(one, other);
        accepted(one).is_some()
    })[0]
}

/// The results of two calls, as far as they end within their fuel.
fn run(program: Program<'_>, packing_bytes: usize, stale: u8) -> Result<Vec<Vec<u8>>, ModelError> {
    let (mut arena, mut packing) = (vec![stale; program.arena_bytes()], vec![stale; packing_bytes]);
    let mut model = Model::new(program.bytes(), &mut arena)?.with_packing(&mut packing);
    let mut results = Vec::new();
    for call in 0..2u8 {
        for index in 0..program.inputs().count() {
            let bytes = model.input_bytes_mut(index)?.iter_mut().enumerate();
            bytes.for_each(|(at, byte)| *byte = (at as u8).wrapping_mul(37) ^ call);
        }
        let mut slices = (0..SLICES).map(|_| model.run_for(FUEL));
        if slices.find(|it| *it != Ok(std::task::Poll::Pending)).transpose()?.is_none() {
            break;
        }
        for index in 0..program.outputs().count() {
            accepted(model.output_tensor(index));
            results.push(model.output_bytes(index)?.to_vec());
        }
    }
    Ok(results)
}
