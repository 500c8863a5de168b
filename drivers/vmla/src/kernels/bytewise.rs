//! Maps over dense signed bytes. The output may start where an input does, or before.

use core::cell::Cell;
use core::ops::Range;
use core::task::Poll;

use super::machine::Machine;
use super::simd::array_of;
use super::tasks::OPERATIONS_PER_UNIT;
use crate::layer::Sum;

/// The elements in a task.
const PIECE: usize = if cfg!(bare) { 512 } else { 8192 };
/// So many are loaded before any is stored, which lets the compiler use vectors.
const CHUNK: usize = if cfg!(bare) { 1 } else { 32 };
/// What an element costs, as multiply-adds.
const OPERATIONS: usize = 16;

pub type Bytes<'b> = &'b [Cell<u8>];

/// Gives each byte of `input` its entry in `table`.
pub fn look_up(
    table: &[u8; 256],
    [input, output]: [Bytes<'_>; 2],
    machine: &Machine<'_>,
    done: &mut u64,
) -> Poll<()> {
    in_pieces(output.len(), machine, done, &|piece| {
        for (from, to) in input[piece.clone()].iter().zip(&output[piece]) {
            to.set(table[usize::from(from.get())]);
        }
    })
}

pub fn add(sum: Sum, tensors: [Bytes<'_>; 3], machine: &Machine<'_>, done: &mut u64) -> Poll<()> {
    in_pieces(tensors[2].len(), machine, done, &|piece| {
        let [first, second, output] = tensors.map(|it| it[piece.clone()].as_chunks::<CHUNK>());
        machine.instructions.vectorise(
            #[inline(always)]
            move || {
                add_chunks(sum, [first.0, second.0, output.0]);
                if CHUNK > 1 {
                    add_chunks::<1>(sum, [first.1, second.1, output.1].map(|it| it.as_chunks().0));
                }
            },
        );
    })
}

#[inline(always)]
fn add_chunks<const N: usize>(sum: Sum, [first, second, output]: [&[[Cell<u8>; N]]; 3]) {
    for ((first, second), output) in first.iter().zip(second).zip(output) {
        let bytes: [i8; N] = array_of(
            #[inline(always)]
            |at| sum.apply(first[at].get() as i8, second[at].get() as i8),
        );
        output.iter().zip(bytes).for_each(|(to, byte)| to.set(byte as u8));
    }
}

fn in_pieces(
    length: usize,
    machine: &Machine<'_>,
    done: &mut u64,
    work: &dyn Fn(Range<usize>),
) -> Poll<()> {
    loop {
        let piece = *done as usize..length.min(*done as usize + PIECE);
        *done = piece.end as u64;
        work(piece.clone());
        let has_fuel =
            machine.fuel.spend(1 + (piece.len() * OPERATIONS) as u64 / OPERATIONS_PER_UNIT);
        match piece.end == length {
            true => return Poll::Ready(()),
            false if has_fuel => {}
            false => return Poll::Pending,
        }
    }
}
