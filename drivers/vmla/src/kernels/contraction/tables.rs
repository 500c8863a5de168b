//! The tables of rows and terms that the tiles read.

use core::mem::MaybeUninit;
use core::ops::Range;

use super::geometry::{MOST_BLOCK_TERMS, MOST_ROWS, TILE_ROWS};
use crate::kernels::offsets::{fill, fill_run};
use crate::kernels::pass::Pass;
use crate::layer::Contraction;

/// How many more times the last offset of a table is there.
pub const SPARE: usize = TILE_ROWS;

pub type RowTable = [MaybeUninit<i32>; MOST_ROWS + SPARE];
pub type TermTable = [MaybeUninit<i32>; MOST_BLOCK_TERMS + SPARE];

/// The views that have a table of rows: the left factor, the target and the addends.
#[inline]
pub fn row_views(contraction: &Contraction) -> [u8; 4] {
    let [first, second] = contraction.finish.addends;
    [contraction.left.view, contraction.finish.target, first, second]
}

/// Writes the offsets of so many `rows` that follow one another.
#[inline]
pub fn fill_evenly(table: &mut [MaybeUninit<i32>], rows: usize, stride: usize) {
    let (run, spare) = table[..rows + SPARE].split_at_mut(rows);
    spare.fill(MaybeUninit::new(fill_run(run, 0, stride as i32)));
}

/// A block of terms.
#[derive(Clone, Copy)]
pub struct Terms<'t> {
    pub first: u32,
    pub count: usize,
    /// Each factor's offsets, with spare ones. The right one's are there only to pack panels.
    pub offsets: [&'t [i32]; 2],
}

impl<'t> Terms<'t> {
    /// The block from `first`, with its tables written into `tables`.
    pub fn find(tables: &'t mut [TermTable; 2], pass: &Pass<'_>, numbers: Range<u32>) -> Self {
        let (header, [left, right]) = (pass.layer.header, tables);
        let Contraction { left: one, right: other, .. } = header.contraction;
        let fill =
            |table, view| fill::<SPARE>(table, pass, view, header.serial_dims(), numbers.clone());
        let offsets = [fill(left, one.view), fill(right, other.view)];
        Self { first: numbers.start, count: numbers.len(), offsets }
    }

    /// How many terms follow one another in memory in `view`: first, and from then on.
    #[inline]
    pub fn runs(&self, pass: &Pass<'_>, view: u8) -> Option<[usize; 2]> {
        let inner = pass.layer.header.dims().end - 1;
        let run = pass.sizes()[inner];
        let first = if self.first == 0 { run } else { run - self.first % run };
        pass.layer.view(view).is_dense(inner).then_some([first as usize, run as usize])
    }
}
