//! Microkernels over two-dimensional strided tiles.

use yuree_core::memory::Buffer;
use yuree_core::vm::isa::Op;
use yuree_core::vm::native::{Arguments, Context, Letters, Parameter};

use super::Microkernels;
use super::layers::Place;
use super::outcome::Progress;

/// A buffer, an offset, and the strides of rows and of columns.
#[derive(Clone, Copy)]
pub(super) struct Strided<'s>(pub Buffer<'s>, pub i64, pub i64, pub i64);

impl<'s> Parameter<'s> for Strided<'s> {
    const LETTERS: Letters = <(Buffer<'s>, i64, i64, i64)>::LETTERS;

    /// One copy serves dozens of microkernels.
    #[inline(never)]
    fn read(arguments: &mut Arguments<'s>) -> Self {
        let (buffer, offset, row_stride, column_stride) = Parameter::read(arguments);
        Self(buffer, offset, row_stride, column_stride)
    }
}

type Sizes = (u64, u64);

/// Applies the scalar instruction with number `OP`.
pub(super) fn unary<'s, const OP: usize>(
    kernels: &mut Microkernels,
    context: Context<'s>,
    input: Strided<'s>,
    output: Strided<'s>,
    sizes: Sizes,
) -> Progress {
    map(kernels, context, [input, input, output], sizes, Op::ALL[OP])
}

/// Applies the scalar instruction with number `OP`.
pub(super) fn binary<'s, const OP: usize>(
    kernels: &mut Microkernels,
    context: Context<'s>,
    (left, right, output): (Strided<'s>, Strided<'s>, Strided<'s>),
    sizes: Sizes,
) -> Progress {
    map(kernels, context, [left, right, output], sizes, Op::ALL[OP])
}

pub(super) fn copy<'s, const SIZE: u8>(
    kernels: &mut Microkernels,
    context: Context<'s>,
    input: Strided<'s>,
    output: Strided<'s>,
    (rows, columns): Sizes,
) -> Progress {
    let strides = [input, output].map(|tile| [tile.2, tile.3]);
    let places = [Place(input.0, input.1, &strides[0]), Place(output.0, output.1, &strides[1])];
    kernels.paced(context, &[rows, columns], |runner| runner.copy(&[rows, columns], places, SIZE))
}

pub(super) fn fill<'s>(
    kernels: &mut Microkernels,
    context: Context<'s>,
    value: u32,
    (buffer, offset, row_stride): (Buffer<'s>, i64, i64),
    (rows, columns): Sizes,
) -> Progress {
    let target = Place(buffer, offset, &[row_stride, 1]);
    kernels.paced(context, &[rows, columns], |runner| {
        runner.fill(&[rows, columns], target, 4, value.into())
    })
}

#[inline(never)]
fn map<'s>(
    kernels: &mut Microkernels,
    context: Context<'s>,
    tiles: [Strided<'s>; 3],
    (rows, columns): Sizes,
    op: Op,
) -> Progress {
    let strides = tiles.map(|tile| [tile.2, tile.3]);
    let places = [0, 1, 2].map(|it| Place(tiles[it].0, tiles[it].1, &strides[it]));
    kernels.paced(context, &[rows, columns], |runner| runner.apply(&[rows, columns], op, places))
}
