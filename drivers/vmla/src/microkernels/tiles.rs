//! Microkernels for matrices stored as tiles, which `--iree-opt-data-tiling` brings in.

use yuree_core::Fault;
use yuree_core::memory::Buffer;
use yuree_core::vm::native::Context;

use super::Microkernels;
use super::elementwise::Strided;
use super::layers::{Place, Runner};
use super::outcome::{Progress, Stopped};
use crate::layer::Numbers;

// The low byte of a call's flags is a type or a role, and the bits above it are options.
const LOW_BYTE: u32 = 0xFF;
const FLOATS: u32 = 1;
const BYTES: u32 = 2;
const INTEGERS: u32 = 3;
const ACCUMULATE: u32 = 0x100;
const TRANSPOSE_INNER: u32 = 0x100;
const TRANSPOSE_OUTER: u32 = 0x200;
const LEFT: u32 = 1;
const RIGHT: u32 = 2;
const RESULT: u32 = 3;

/// The tile that we ask for: rows, columns and depth.
const TILE: (i64, i64, i64) = (8, 8, 4);

/// A buffer, an offset, and the stride of rows of tiles.
type Panels<'s> = (Buffer<'s>, i64, i64);
/// The number of tiles along each side, and the size of each side of a tile.
type Tiling = (u64, u64, u64, u64);

pub(super) fn tile_sizes(
    _: &mut Microkernels,
    _: Context,
    (_rows, _columns, flags): (i64, i64, u32),
) -> Result<(i64, i64), Fault> {
    let (rows, columns, depth) = TILE;
    match flags & LOW_BYTE {
        LEFT => Ok((rows, depth)),
        RIGHT => Ok((columns, depth)),
        RESULT => Ok((rows, columns)),
        _ => Err(Fault::InvalidArgument),
    }
}

/// Multiplies a matrix of `m` by `k` tiles with the transpose of one of `n` by `k` tiles.
pub(super) fn mmt4d<'s>(
    kernels: &mut Microkernels,
    context: Context<'s>,
    (left, right, output): (Panels<'s>, Panels<'s>, Panels<'s>),
    (m, n, k): (u64, u64, u64),
    (m0, n0, k0, flags): (u32, u32, u32, u32),
) -> Progress {
    let numbers = match flags & LOW_BYTE {
        FLOATS => Numbers::Floats,
        BYTES => Numbers::Bytes,
        _ => return Err(Fault::InvalidArgument),
    };
    let sizes = [m, n, m0.into(), n0.into(), k, k0.into()];
    let [m0, n0, k0] = [m0, n0, k0].map(i64::from);
    let progress = kernels.paced(context, &sizes[..4], |runner| {
        let sums = Place(output.0, output.1, &[output.2, m0.wrapping_mul(n0), n0, 1]);
        if flags & ACCUMULATE == 0 {
            runner.fill(&sizes[..4], sums, 4, 0)?;
        }
        if sizes.contains(&0) {
            return Ok(());
        }
        let rows = Place(left.0, left.1, &[left.2, 0, k0, 0, m0.wrapping_mul(k0), 1]);
        let columns = Place(right.0, right.1, &[0, right.2, 0, k0, n0.wrapping_mul(k0), 1]);
        runner.contract(&sizes, numbers, [rows, columns, sums])
    })?;
    if progress.is_ready() {
        let count = sizes.into_iter().fold(1, u64::saturating_mul);
        kernels.multiply_adds = kernels.multiply_adds.saturating_add(count);
    }
    Ok(progress)
}

/// Cuts a matrix into tiles, and pads those that reach past its edges.
pub(super) fn pack<'s>(
    kernels: &mut Microkernels,
    context: Context<'s>,
    (matrix, tiles): (Strided<'s>, Strided<'s>),
    (rows, columns): (u64, u64),
    tiling: Tiling,
    (padding, flags): (u64, u32),
) -> Progress {
    let layout = Layout::new(matrix, tiles, tiling, flags)?;
    let sizes = layout.sides.map(|side| [side.tiles, side.length]);
    kernels.paced(context, sizes.as_flattened(), |runner| {
        if layout.sides.map(Side::extent) != [rows, columns] {
            let strides = layout.sides.map(|side| side.tiled);
            runner.fill(
                sizes.as_flattened(),
                Place(tiles.0, tiles.1, strides.as_flattened()),
                layout.size,
                padding,
            )?;
        }
        layout.copy([rows, columns], Direction::IntoTiles, runner)
    })
}

/// Joins tiles into a matrix, leaving their padding out.
pub(super) fn unpack<'s>(
    kernels: &mut Microkernels,
    context: Context<'s>,
    (tiles, matrix): (Strided<'s>, Strided<'s>),
    tiling: Tiling,
    (rows, columns, flags): (u64, u64, u32),
) -> Progress {
    let layout = Layout::new(matrix, tiles, tiling, flags)?;
    kernels.paced(context, &[rows, columns], |runner| {
        layout.copy([rows, columns], Direction::OutOfTiles, runner)
    })
}

/// How a matrix and its tiles lie in memory.
struct Layout<'s> {
    matrix: Strided<'s>,
    tiles: Strided<'s>,
    /// Along the matrix's rows, and along its columns.
    sides: [Side; 2],
    size: u8,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    IntoTiles,
    OutOfTiles,
}

#[derive(Clone, Copy)]
struct Side {
    tiles: u64,
    length: u64,
    /// In the tiled form, the stride from tile to tile and the stride inside one.
    tiled: [i64; 2],
}

impl Side {
    fn extent(self) -> u64 {
        self.tiles.saturating_mul(self.length)
    }

    /// The first tile, the number of tiles and the length, of the whole tiles in `size` elements
    /// and of the part after them.
    fn parts(self, size: u64) -> impl Iterator<Item = (i64, u64, u64)> {
        let whole = size / self.length;
        let parts = [(0, whole, self.length), (whole as i64, 1, size % self.length)];
        parts.into_iter().filter(|&(_, tiles, length)| tiles != 0 && length != 0)
    }
}

impl<'s> Layout<'s> {
    fn new(
        matrix: Strided<'s>,
        tiles: Strided<'s>,
        tiling: Tiling,
        flags: u32,
    ) -> Result<Self, Fault> {
        let size = match flags & LOW_BYTE {
            FLOATS | INTEGERS => 4,
            BYTES => 1,
            _ => return Err(Fault::InvalidArgument),
        };
        // The tiles of a row follow one another, whatever stride is given for them.
        let mut outer = [(tiling.0, tiles.2), (tiling.1, tiling.2.wrapping_mul(tiling.3) as i64)];
        let mut inner = [(tiling.2, tiling.3 as i64), (tiling.3, 1)];
        if flags & TRANSPOSE_OUTER != 0 {
            outer.reverse();
        }
        if flags & TRANSPOSE_INNER != 0 {
            inner.reverse();
        }
        let side = |it: usize| Side {
            tiles: outer[it].0,
            length: inner[it].0,
            tiled: [outer[it].1, inner[it].1],
        };
        Ok(Self { matrix, tiles, sides: [side(0), side(1)], size })
    }

    /// Copies a matrix of `sizes`.
    fn copy(
        &self,
        sizes: [u64; 2],
        direction: Direction,
        runner: &mut Runner<'_>,
    ) -> Result<(), Stopped> {
        let [down, across] = self.sides;
        if sizes[0] > down.extent() || sizes[1] > across.extent() {
            return Err(Fault::OutOfBounds.into());
        }
        let flat = |side: Side, stride: i64| [stride.wrapping_mul(side.length as i64), stride];
        let forms = [
            (self.matrix, [flat(down, self.matrix.2), flat(across, self.matrix.3)]),
            (self.tiles, [down.tiled, across.tiled]),
        ];
        for (top, tile_rows, height) in down.parts(sizes[0]) {
            for (left, tile_columns, width) in across.parts(sizes[1]) {
                let mut places = forms.each_ref().map(|(Strided(buffer, offset, ..), strides)| {
                    let corner = top
                        .wrapping_mul(strides[0][0])
                        .wrapping_add(left.wrapping_mul(strides[1][0]));
                    Place(*buffer, offset.wrapping_add(corner), strides.as_flattened())
                });
                if direction == Direction::OutOfTiles {
                    places.reverse();
                }
                runner.copy(&[tile_rows, height, tile_columns, width], places, self.size)?;
            }
        }
        Ok(())
    }
}
