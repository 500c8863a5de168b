//! Multiplies factors of any kind where they lie, four columns at a time.

use core::mem::MaybeUninit;

use super::block::{Block, COLUMNS, Sums};
use crate::kernels::tile::Runs;
use crate::layer::{Factor, Numbers};

const WIDTH: usize = 4;

/// Writes the sums of a block.
#[inline(never)]
pub fn multiply(block: &Block<'_>, starts: &[u32; COLUMNS], sums: &mut Sums) {
    let (pass, contraction, columns) = (block.pass, block.contraction(), block.tile.columns);
    let factors = [contraction.left, contraction.right];
    let ((left, left_step), (right, right_step)) =
        (block.columns(factors[0].view), block.columns(factors[1].view));
    let table = &mut [MaybeUninit::uninit(); _];
    let rows = &block.rows(factors[0].view, table)[..block.tile.rows];
    for sums in sums.chunks_exact_mut(columns).take(rows.len()) {
        sums.copy_from_slice(&starts[..columns]);
    }
    let runs = |factor: Factor| {
        let (strides, dims) = (&block.view(factor.view).strides, pass.layer.header.serial_dims());
        Runs::new(pass.sizes(), strides, dims, [0; _], block.term_count() as usize)
    };
    let (lefts, rights) = (runs(factors[0]), runs(factors[1]));
    let term_steps = [lefts.stride, rights.stride];
    for ((left_offset, terms), (right_offset, _)) in lefts.zip(rights) {
        for (&row, sums) in rows.iter().zip(sums.chunks_exact_mut(columns)) {
            let left = left.wrapping_offset(left_offset as isize + row as isize);
            let first = [left.cast_const(), right.wrapping_offset(right_offset as isize)];
            let run = Run { first, column_steps: [left_step, right_step], term_steps, terms };
            // SAFETY: the run's terms and columns are the block's.
            unsafe {
                match contraction.numbers {
                    Numbers::Floats if cfg!(feature = "f32") => run.add_floats(sums),
                    _ => run.add_bytes(factors, sums),
                }
            }
        }
    }
}

/// Terms at even distances, for one row. The caller of each method vouches for them, in as many
/// columns as there are sums.
#[derive(Clone, Copy)]
struct Run {
    first: [*const u8; 2],
    column_steps: [isize; 2],
    term_steps: [isize; 2],
    terms: usize,
}

// The steps of the usual layouts are spelled out, so that they become constants of the loops.
#[allow(clippy::undocumented_unsafe_blocks)]
impl Run {
    #[inline(never)]
    unsafe fn add_floats(self, sums: &mut [u32]) {
        let Self {
            first: [left, right], column_steps: [left_step, right_step], term_steps, ..
        } = self;
        let is_aligned =
            (left.addr() | right.addr() | (right_step | term_steps[0] | term_steps[1]) as usize)
                .is_multiple_of(4);
        let sums = bytemuck::cast_slice_mut::<_, f32>(sums);
        let aligned = |from: *const u8| unsafe { from.cast::<f32>().read() };
        let add = |sum: f32, left: f32, right: f32| sum + left * right;
        unsafe {
            if is_aligned && left_step == 0 && term_steps == [4, 4] {
                Self { column_steps: [0, right_step], term_steps: [4, 4], ..self }
                    .add::<_, 4>(sums, aligned, aligned, add)
            } else if is_aligned && left_step == 0 && right_step == 4 {
                Self { column_steps: [0, 4], ..self }.add::<_, 1>(sums, aligned, aligned, add)
            } else {
                let unaligned = |from: *const u8| from.cast::<f32>().read_unaligned();
                self.add::<_, 1>(sums, unaligned, unaligned, add)
            }
        }
    }

    #[inline(never)]
    unsafe fn add_bytes(self, [left, right]: [Factor; 2], sums: &mut [u32]) {
        let number = |factor: Factor| {
            let flip = if factor.is_signed { 0x80 } else { 0 };
            let zero = i32::from(factor.zero_point) + flip;
            move |from: *const u8| (i32::from(unsafe { from.read() }) ^ flip) - zero
        };
        let sums = bytemuck::cast_slice_mut::<_, i32>(sums);
        let add = |sum: i32, left: i32, right: i32| sum.wrapping_add(left * right);
        unsafe {
            if right.is_plain() && self.column_steps[0] == 0 && self.term_steps == [1, 1] {
                let plain = |from: *const u8| from.cast::<i8>().read().into();
                Self { column_steps: [0, self.column_steps[1]], term_steps: [1, 1], ..self }
                    .add::<_, 4>(sums, number(left), plain, add)
            } else {
                self.add::<_, 1>(sums, number(left), number(right), add)
            }
        }
    }

    /// Takes `N` terms at a time while there are that many.
    #[inline(always)]
    unsafe fn add<T: Copy, const N: usize>(
        self,
        sums: &mut [T],
        left: impl Fn(*const u8) -> T,
        right: impl Fn(*const u8) -> T,
        add: impl Fn(T, T, T) -> T,
    ) {
        let Self { mut first, column_steps, term_steps, terms } = self;
        let moved = |places: [*const u8; 2], steps: [isize; 2], count: usize| {
            [
                places[0].wrapping_offset(count as isize * steps[0]),
                places[1].wrapping_offset(count as isize * steps[1]),
            ]
        };
        let product = |sum: T, places: [*const u8; 2]| add(sum, left(places[0]), right(places[1]));
        for sums in sums.chunks_mut(WIDTH) {
            let (mut at, mut rest) = (first, terms);
            if let Ok(whole) = <&mut [T; WIDTH]>::try_from(&mut *sums) {
                let mut tile = *whole;
                while rest >= N {
                    unrolled!(term in N => unrolled!(column in WIDTH => {
                        tile[column] = product(tile[column], moved(moved(at, term_steps, term), column_steps, column));
                    }));
                    (at, rest) = (moved(at, term_steps, N), rest - N);
                }
                *whole = tile;
            }
            for (column, sum) in sums.iter_mut().enumerate().filter(|_| rest != 0) {
                let at = moved(at, column_steps, column);
                *sum = (0..rest).fold(*sum, |sum, term| product(sum, moved(at, term_steps, term)));
            }
            first = moved(first, column_steps, WIDTH);
        }
    }
}
