//! Starts a tile's sums, and finishes and stores them while they are in registers.
//!
//! The caller of each unsafe function vouches that the tile's rows are in each table, and that its
//! columns are in the panel.

use super::channels::{Channels, method};
use super::words::Words;
use super::{read, write};
use crate::kernels::simd::Simd;
use crate::layer::Finish;

/// The first column of each row of a block.
#[derive(Clone, Copy)]
pub struct Place {
    pub first: *mut u8,
    pub rows: *const i32,
}

impl Place {
    #[inline(always)]
    pub unsafe fn row(self, row: usize) -> *mut u8 {
        // SAFETY: the caller vouches for the row.
        self.first.wrapping_offset(unsafe { self.rows.add(row).read() } as isize)
    }
}

/// A [`Finish`] with the places of one block.
pub struct Output {
    pub finish: Finish,
    /// Null unless it rescales.
    pub channels: *const u8,
    /// Each with whether it is dense along the columns.
    pub addends: [Option<(Place, bool)>; 2],
    pub target: Place,
    pub stores_bytes: bool,
    /// For sums that have more terms to come.
    pub sums: Place,
}

/// Where a tile is in its block.
#[derive(Clone, Copy)]
pub struct Corner {
    pub row: usize,
    pub column: usize,
    /// How many lanes of a vector are columns. Only a tile one vector wide may have fewer than all.
    pub lanes: usize,
}

pub type Sums<S, const R: usize, const V: usize> = [[<S as Simd>::Vector; V]; R];

impl Corner {
    #[inline(always)]
    fn is_full<S: Simd, const V: usize>(self) -> bool {
        V > 1 || S::WIDTH == 1 || self.lanes == S::WIDTH
    }

    /// The tile's words at `place`.
    #[inline(always)]
    pub unsafe fn load<S: Simd, const R: usize, const V: usize>(
        self,
        simd: S,
        place: Place,
    ) -> Sums<S, R, V> {
        let mut words = [[simd.splat(0); V]; R];
        // SAFETY: see the top of the file.
        unsafe {
            unrolled!(row in R => {
                let from = place.row(self.row + row).add(4 * self.column);
                if self.is_full::<S, V>() {
                    words[row] = read(from);
                } else {
                    words[row][0] = simd.read_some(from, self.lanes);
                }
            });
        }
        words
    }

    #[inline(always)]
    pub unsafe fn store<S: Simd, const R: usize, const V: usize>(
        self,
        simd: S,
        place: Place,
        words: Sums<S, R, V>,
    ) {
        // SAFETY: see the top of the file.
        unsafe {
            unrolled!(row in R => {
                let to = place.row(self.row + row).add(4 * self.column);
                if self.is_full::<S, V>() {
                    unrolled!(vector in V => write(to.add(vector * size_of::<S::Vector>()), words[row][vector]));
                } else {
                    simd.write_some(to, self.lanes, words[row][0]);
                }
            });
        }
    }
}

impl Output {
    /// What each vector's sums start from.
    #[inline(always)]
    pub unsafe fn start<S: Simd, W: Words, const V: usize>(
        &self,
        simd: S,
        column: usize,
        bits: u32,
    ) -> [S::Vector; V] {
        let mut start = [simd.splat(bits); V];
        if W::GROUP > 1 && self.finish.rescales {
            // SAFETY: see the top of the file.
            unrolled!(vector in V => start[vector] = unsafe { self.channels::<S>(column, vector).bias::<S>() });
        }
        start
    }

    /// The rows that fill up a tile repeat the last, so nothing is stored before all is loaded.
    #[inline(always)]
    pub unsafe fn finish<S: Simd, W: Words, const R: usize, const V: usize>(
        &self,
        simd: S,
        corner: Corner,
        mut sums: Sums<S, R, V>,
    ) {
        macro_rules! each_sum {
            ($row:ident, $vector:ident, $sum:ident => $result:expr) => {
                unrolled!($vector in V => unrolled!($row in R => {
                    let $sum = sums[$row][$vector];
                    sums[$row][$vector] = $result;
                }))
            };
        }
        let Finish { zero_point, bounds: [low, high], mut clamps, .. } = self.finish;
        // SAFETY: see the top of the file.
        unsafe {
            if W::GROUP > 1 && self.finish.rescales {
                let (channels, mut method) =
                    (|vector| self.channels::<S>(corner.column, vector), method::UNSIGNED);
                unrolled!(vector in V => method |= channels(vector).method::<S>());
                match method {
                    method::UNSIGNED if !cfg!(bare) => {
                        each_sum!(row, vector, sum => channels(vector).rescale::<S, false>(simd, sum))
                    }
                    method::UNSIGNED | method::SIGNED if self.finish.rounds_twice => {
                        each_sum!(row, vector, sum => channels(vector).rescale::<S, true>(simd, sum))
                    }
                    _ => {
                        // Working on a copy lets the sums themselves stay in registers.
                        let mut spilled = sums;
                        channels(0).rescale_singly(
                            bytemuck::cast_slice_mut(&mut spilled),
                            S::WIDTH,
                            V,
                            self.finish.rounds_twice,
                        );
                        sums = spilled;
                    }
                }
                // Unsigned bytes are moved into the range of signed ones, and back as they are stored.
                let moved = if self.stores_bytes && high as i32 > 127 { 128 } else { 0 };
                let [zero_point, low, high] =
                    [zero_point, low as i32, high as i32].map(|it| it.wrapping_sub(moved));
                each_sum!(row, vector, sum => simd.add_i32(sum, simd.splat(zero_point as u32)));
                clamps &= !(self.stores_bytes && (low, high) == (-128, 127));
                if clamps {
                    each_sum!(row, vector, sum => simd.clamp_i32(sum, simd.splat(low as u32), simd.splat(high as u32)));
                }
                if self.stores_bytes {
                    return self.store_bytes(simd, corner, sums, moved as u32 * 0x0101_0101);
                }
            } else {
                for &(place, is_dense) in self.addends.iter().flatten() {
                    if is_dense {
                        let words = corner.load::<S, R, V>(simd, place);
                        each_sum!(row, vector, sum => W::add(simd, sum, words[row][vector]));
                    } else {
                        each_sum!(row, vector, sum => W::add(simd, sum, simd.splat(read(place.row(corner.row + row)))));
                    }
                }
                if W::GROUP == 1 && clamps {
                    each_sum!(row, vector, sum => simd.clamp_f32(sum, simd.splat(low), simd.splat(high)));
                }
            }
            corner.store(simd, self.target, sums);
        }
    }

    /// Narrows four vectors at a time, which are one, two or four rows.
    #[inline(always)]
    unsafe fn store_bytes<S: Simd, const R: usize, const V: usize>(
        &self,
        simd: S,
        corner: Corner,
        sums: Sums<S, R, V>,
        flip: u32,
    ) {
        unrolled!(first in R => if (first * V).is_multiple_of(4) {
            let mut four = [sums[first][0]; 4];
            unrolled!(index in 4 => four[index] = sums[(first + index / V).min(R - 1)][index % V]);
            let bytes = simd.xor(simd.narrow(four), simd.splat(flip));
            unrolled!(row in 4 => if row < 4 / V && first + row < R {
                // SAFETY: see the top of the file.
                unsafe {
                    let to = self.target.row(corner.row + first + row).add(corner.column);
                    match V {
                        4 => write(to, bytes),
                        2 => write(to, bytemuck::cast::<_, [S::BytePairs; 2]>(bytes)[row % 2]),
                        _ if corner.is_full::<S, V>() => write(to, bytemuck::cast::<_, [S::Bytes; 4]>(bytes)[row]),
                        _ => store_some(to, bytemuck::cast::<_, [S::Bytes; 4]>(bytes)[row], corner.lanes),
                    }
                }
            });
        });
    }

    #[inline(always)]
    fn channels<S: Simd>(&self, column: usize, vector: usize) -> Channels {
        Channels::at(self.channels, column + vector * S::WIDTH)
    }
}

#[inline(never)]
unsafe fn store_some<T: bytemuck::Pod>(to: *mut u8, bytes: T, count: usize) {
    // SAFETY: the caller vouches for so many bytes.
    unsafe { to.copy_from_nonoverlapping(bytemuck::bytes_of(&bytes)[..count].as_ptr(), count) };
}
