//! Microkernels over two-dimensional strided tiles.

use core::cell::Cell;

use yuree_core::Fault;
use yuree_core::memory::{Buffer, Span};
use yuree_core::vm::isa::{Op, Scalar, ScalarVisitor};
use yuree_core::vm::native::Context;

use super::Microkernels;
use super::table::Progress;
use crate::linalg::{Affine, Axis, Grid, Space, Usage, Walker};

/// The most elements in one task.
const PIECE: usize = 64;

/// A buffer, an offset, and the strides of rows and of columns.
pub(super) type Strided<'s> = (Buffer<'s>, i64, i64, i64);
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

pub(super) fn copy<'s, const SIZE: usize>(
    kernels: &mut Microkernels,
    context: Context<'s>,
    input: Strided<'s>,
    output: Strided<'s>,
    (rows, columns): Sizes,
) -> Progress {
    kernels.paced(context, &[rows, columns], |pace| {
        let mut space = checked(&[input], output, SIZE, (rows, columns))?;
        space.arrange();
        Ok(space.copy(0, 1, pace)?)
    })
}

pub(super) fn fill<'s>(
    kernels: &mut Microkernels,
    context: Context<'s>,
    value: u32,
    (buffer, offset, row_stride): (Buffer<'s>, i64, i64),
    (rows, columns): Sizes,
) -> Progress {
    kernels.paced(context, &[rows, columns], |pace| {
        let mut space = checked(&[], (buffer, offset, row_stride, 1), 4, (rows, columns))?;
        space.arrange();
        Ok(space.fill(0, value.into(), pace)?)
    })
}

/// A space of the inputs and then the output, if all lie inside their buffers.
fn checked<'s>(
    inputs: &[Strided<'s>],
    output: Strided<'s>,
    size: usize,
    (rows, columns): Sizes,
) -> Result<Space<'s>, Fault> {
    let mut space = Space::new(Grid::new(&[rows, columns]).ok_or(Fault::OutOfBounds)?);
    let operands = inputs.iter().map(|&input| (input, Usage::Read)).chain([(output, Usage::Write)]);
    for ((buffer, offset, row_stride, column_stride), usage) in operands {
        add(&mut space, buffer, size, &Affine::new(offset, &[row_stride, column_stride]), usage)?;
    }
    Ok(space)
}

/// As [`Space::add`], with the reason if it fails.
pub(super) fn add<'s>(
    space: &mut Space<'s>,
    buffer: Buffer<'s>,
    size: usize,
    index: &Affine,
    usage: Usage,
) -> Result<(), Fault> {
    let span = if usage == Usage::Write { buffer.writable_span()? } else { buffer.span() };
    space.add(span, size, index, usage).ok_or(Fault::OutOfBounds)
}

#[inline(never)]
fn map<'s>(
    kernels: &mut Microkernels,
    context: Context<'s>,
    tiles: [Strided<'s>; 3],
    (rows, columns): Sizes,
    op: Op,
) -> Progress {
    kernels.paced(context, &[rows, columns], |pace| {
        checked(&tiles[..2], tiles[2], 4, (rows, columns))?;
        let rows = Axis { size: rows as usize, strides: tiles.map(|tile| tile.2 as isize) };
        let row = Axis { size: columns as usize, strides: tiles.map(|tile| tile.3 as isize) };
        let axes = [rows, row.in_steps_of(PIECE)];
        let tasks = pace.phase(axes[0].size as u64 * axes[1].size as u64);
        let mut pieces = Walker::new(&axes, tasks.start);
        for _ in tasks {
            let count = PIECE.min(row.size - pieces.inner_position() * PIECE);
            let offsets = pieces.advance();
            let [left, right, output] = core::array::from_fn(|tile| Run {
                span: tiles[tile].0.span(),
                first: offsets[tile] + tiles[tile].1 as isize,
                stride: row.strides[tile],
            });
            let (mut words, mut others) = ([0; PIECE], [0; PIECE]);
            left.read(&mut words[..count])?;
            right.read(&mut others[..count])?;
            op.visit(Apply { words: &mut words[..count], others: &others[..count] })?;
            output.write(&words[..count])?;
            pace.finish_task(4 * count)?;
        }
        Ok(())
    })
}

/// Part of a row of a tile.
struct Run<'s> {
    span: Span<'s>,
    first: isize,
    stride: isize,
}

impl Run<'_> {
    fn read(&self, words: &mut [u32]) -> Result<(), Fault> {
        if self.stride == 1 {
            let source = self.span.elements(4, self.first as u64, words.len() as u64)?;
            return Span::of_cells(Cell::from_mut(words).as_slice_of_cells()).copy_from(source);
        }
        for (word, index) in words.iter_mut().zip(0..) {
            *word = self.span.get((self.first + index * self.stride) as u64)?;
        }
        Ok(())
    }

    fn write(&self, words: &[u32]) -> Result<(), Fault> {
        if self.stride == 1 {
            let target = self.span.elements(4, self.first as u64, words.len() as u64)?;
            return target.copy_from(Span::constant(bytemuck::cast_slice(words)));
        }
        let mut places = words.iter().zip(0..);
        places.try_for_each(|(&word, index)| {
            self.span.set((self.first + index * self.stride) as u64, word)
        })
    }
}

/// Replaces each of `words` with the result of a 32-bit instruction on it and one of `others`.
struct Apply<'w> {
    words: &'w mut [u32],
    others: &'w [u32],
}

impl ScalarVisitor for Apply<'_> {
    type Output = Result<(), Fault>;

    fn unary<A: Scalar, R: Scalar>(self, f: impl Fn(A) -> R) -> Self::Output {
        self.binary(|a, _: u32| f(a))
    }

    fn binary<A: Scalar, B: Scalar, R: Scalar>(self, f: impl Fn(A, B) -> R) -> Self::Output {
        if const { size_of::<(A, B, R)>() > size_of::<[u32; 3]>() } {
            return self.other();
        }
        for (word, &other) in self.words.iter_mut().zip(self.others) {
            let (a, b) = (A::from_register((*word).into()), B::from_register(other.into()));
            *word = f(a, b).to_register() as u32;
        }
        Ok(())
    }

    fn ternary<A: Scalar, B: Scalar>(self, _: impl Fn(A, B, B) -> B) -> Self::Output {
        self.other()
    }

    fn dividing<A: Scalar>(self, f: impl Fn(A, A) -> A) -> Self::Output {
        if self.others.contains(&0) { Err(Fault::DivisionByZero) } else { self.binary(f) }
    }

    fn other(self) -> Self::Output {
        Err(Fault::Unsupported)
    }
}
