//! Finds what one call leaves for the next, by comparing three calls in a row.
//!
//! A module seldom updates a variable in place. It writes a new buffer and keeps that instead, so the
//! same operand of the next call shows where the new value went.

use std::collections::BTreeMap;

use rangemap::RangeSet;

use super::device::{Call, Recording};
use crate::program::graph::Slice;

const UNSTEADY: &str = "the function does not do the same in each call";

/// Bytes that the second call finds in place.
pub struct Piece {
    pub before: Slice,
    /// Where it leaves those that the third call finds instead.
    pub after: Slice,
    pub initial: Vec<u8>,
}

/// An allocation of another call, and how much further along it the same bytes are.
type Counterpart = (usize, isize);

pub fn pieces(recording: &Recording) -> Result<Vec<Piece>, &'static str> {
    let [first, second, third] = &recording.calls[..] else { return Err(UNSTEADY) };
    if !(is_alike(first, second) && is_alike(second, third)) {
        return Err(UNSTEADY);
    }
    let mut found = BTreeMap::<(usize, [Counterpart; 2]), RangeSet<usize>>::new();
    for ((earlier, (slice, is_constant)), later) in
        slices(first).zip(slices(second)).zip(slices(third))
    {
        let [earlier, later] = [earlier.0, later.0];
        let is_old = [(earlier, first), (slice, second), (later, third)]
            .map(|(it, call)| it.tensor < call.first_allocation);
        let counterpart =
            |other: Slice| (other.tensor, other.start as isize - slice.start as isize);
        match is_old {
            [false, false, false] if earlier.start == slice.start && later.start == slice.start => {
            }
            [true, true, true] if is_constant && earlier == slice && later == slice => {}
            [true, true, true] if !is_constant => {
                found
                    .entry((slice.tensor, [earlier, later].map(counterpart)))
                    .or_default()
                    .insert(slice.range());
            }
            _ => return Err(UNSTEADY),
        }
    }
    let mut pieces = Vec::<Piece>::new();
    for ((tensor, counterparts), ranges) in found {
        for range in ranges {
            let before = Slice { tensor, start: range.start, length: range.len() };
            let [initial, after] = counterparts.map(|(tensor, shift)| Slice {
                tensor,
                start: range.start.wrapping_add_signed(shift),
                ..before
            });
            if pieces.iter().any(|it| it.before.overlaps(before)) {
                return Err(UNSTEADY);
            }
            pieces.push(Piece {
                before,
                after,
                initial: recording.initial.bytes(initial).ok_or(UNSTEADY)?,
            });
        }
    }
    // A buffer that no layer of the next call reads may yet be read by a later one.
    let is_passed_on = |&allocation: &usize| pieces.iter().any(|it| it.after.tensor == allocation);
    let is_written =
        |it: &Piece| it.after == it.before || it.after.tensor >= second.first_allocation;
    match second.kept.iter().all(is_passed_on) && pieces.iter().all(is_written) {
        true => Ok(pieces),
        false => Err("the function keeps a tensor that its next call does not read"),
    }
}

fn is_alike(one: &Call, other: &Call) -> bool {
    one.layers.len() == other.layers.len()
        && one.layers.iter().zip(&other.layers).all(|(one, other)| {
            let (one, other) = (&one.layer, &other.layer);
            (one.header, &one.views, &one.steps) == (other.header, &other.views, &other.steps)
                && one
                    .operands
                    .iter()
                    .map(|it| it.constant())
                    .eq(other.operands.iter().map(|it| it.constant()))
        })
        && slices(one).map(|it| it.0.length).eq(slices(other).map(|it| it.0.length))
}

/// All that a call touches, and whether each is read as a constant.
fn slices(call: &Call) -> impl Iterator<Item = (Slice, bool)> {
    let operands = call.layers.iter().flat_map(|it| it.layer.operands.iter().zip(&it.values));
    let operands =
        operands.filter_map(|(operand, value)| Some((operand.slice()?, value.is_some())));
    operands.chain(call.outputs.iter().map(|&it| (it, false))).filter(|it| it.0.length != 0)
}
