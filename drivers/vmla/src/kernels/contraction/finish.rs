//! Starts a tile's sums, and finishes and stores them while they are in registers.
//!
//! The caller of each unsafe function vouches that the tile's rows are in each table, and that its
//! columns are in the panel.

use super::channels::{Channels, method};
use super::memory::{read, write};
use super::words::Words;
use crate::kernels::simd::{Simd, array_of};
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
#[derive(Clone, Copy)]
pub struct Output {
    pub finish: Finish,
    /// Null unless it rescales.
    pub channels: *const u8,
    /// That of the columns at hand. See [`Output::for_columns`].
    pub method: u32,
    pub addends: [Option<(Place, Along)>; 2],
    pub target: Place,
    pub stores_bytes: bool,
    /// See [`for_bytes`].
    pub flip: u32,
    /// For sums that have more terms to come.
    pub sums: Place,
}

/// Which way an addend changes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Along {
    Rows,
    Columns,
    Both,
}

/// Narrowing saturates to signed bytes. Unsigned ones are moved into that range, and the bits to
/// flip in each word move them back.
#[inline]
pub fn for_bytes(mut finish: Finish) -> (Finish, u32) {
    let moved = if finish.bounds[1] as i32 > 127 { 128 } else { 0 };
    finish.bounds = finish.bounds.map(|it| it.wrapping_sub(moved));
    finish.zero_point = finish.zero_point.wrapping_sub(moved as i32);
    finish.clamps &= finish.bounds != [-128i32 as u32, 127];
    (finish, moved * 0x0101_0101)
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
        V > 1 || self.lanes == S::WIDTH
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
    /// For the `V` vectors from `column`.
    #[inline(always)]
    pub unsafe fn for_columns<S: Simd, W: Words, const V: usize>(mut self, column: usize) -> Self {
        if W::GROUP > 1 && self.finish.rescales {
            // SAFETY: see the top of the file.
            unrolled!(vector in V => self.method |= unsafe { self.channels::<S>(column, vector).method::<S>() });
        }
        self
    }

    /// The same, if it is that of most convolutions, with what makes it so as constants. A loop that
    /// is inlined for the result has no branches between its tiles, and keeps far more in registers.
    #[inline(always)]
    pub fn if_usual<W: Words>(mut self, method: u32) -> Option<Self> {
        let finish = &mut self.finish;
        if W::GROUP > 1 {
            (finish.rescales && !finish.clamps && self.stores_bytes && self.method == method)
                .then_some(())?;
            (finish.rescales, finish.clamps, self.stores_bytes, self.method) =
                (true, false, true, method);
        } else {
            let [Some((bias, Along::Columns)), None] = self.addends else { return None };
            if !finish.clamps {
                finish.bounds = [f32::NEG_INFINITY.to_bits(), f32::INFINITY.to_bits()];
            }
            (finish.clamps, self.addends) = (true, [Some((bias, Along::Columns)), None]);
        }
        Some(self)
    }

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
        // SAFETY: see the top of the file.
        unsafe {
            if W::GROUP > 1 && self.finish.rescales {
                return self.rescale(simd, corner, sums);
            }
            unrolled!(index in 2 => if let Some((place, along)) = self.addends[index] {
                unrolled!(row in R => {
                    let one = Corner { row: corner.row + row, ..corner };
                    let [words] = match along {
                        Along::Columns => {
                            Corner { row: 0, ..one }.load::<S, 1, V>(simd, Place { rows: &0, ..place })
                        }
                        Along::Rows => [[simd.splat(read(place.row(one.row))); V]],
                        _ => one.load::<S, 1, V>(simd, place),
                    };
                    unrolled!(vector in V => sums[row][vector] = W::add(simd, sums[row][vector], words[vector]));
                });
            });
            if W::GROUP == 1 && self.finish.clamps {
                let [low, high] = self.finish.bounds;
                unrolled!(row in R => unrolled!(vector in V => {
                    sums[row][vector] = simd.clamp_f32(sums[row][vector], simd.splat(low), simd.splat(high));
                }));
            }
            corner.store(simd, self.target, sums);
        }
    }

    /// Finishes four vectors at a time, which are one, two or four rows, so few are live at once.
    #[inline(always)]
    unsafe fn rescale<S: Simd, const R: usize, const V: usize>(
        &self,
        simd: S,
        corner: Corner,
        sums: Sums<S, R, V>,
    ) {
        let Finish { zero_point, bounds: [low, high], clamps, .. } = self.finish;
        let (channels, method) = (|vector| self.channels::<S>(corner.column, vector), self.method);
        // SAFETY: see the top of the file.
        unsafe {
            if method >= method::SINGLY {
                // Copies let the originals stay in registers.
                let (spilled, output) = ([sums], *self);
                return output.rescale_singly(corner, bytemuck::cast_slice(&spilled), S::WIDTH, V);
            }
            unrolled!(first in R => if (first * V).is_multiple_of(4) {
                let mut four = [sums[first][0]; 4];
                macro_rules! each_sum {
                    ($index:ident => $result:expr) => {
                        unrolled!($index in 4 => if first + $index / V < R { four[$index] = $result })
                    };
                }
                each_sum!(index => sums[(first + index / V).min(R - 1)][index % V]);
                if method == method::UNSIGNED {
                    each_sum!(index => channels(index % V).rescale::<S, false>(simd, four[index]));
                } else {
                    each_sum!(index => channels(index % V).rescale::<S, true>(simd, four[index]));
                }
                each_sum!(index => simd.add_i32(four[index], simd.splat(zero_point as u32)));
                if clamps {
                    each_sum!(index => simd.clamp_i32(four[index], simd.splat(low), simd.splat(high)));
                }
                self.store_four::<S, V>(simd, Corner { row: corner.row + first, ..corner }, R - first, four);
            });
        }
    }

    /// Stores as many of the vectors as are in so many `rows`.
    #[inline(always)]
    unsafe fn store_four<S: Simd, const V: usize>(
        &self,
        simd: S,
        corner: Corner,
        rows: usize,
        four: [S::Vector; 4],
    ) {
        // SAFETY: see the top of the file.
        unsafe {
            if !self.stores_bytes {
                unrolled!(row in 4 => if row < 4 / V && row < rows {
                    let words = [array_of::<_, V>(#[inline(always)] |vector| four[(row * V + vector) % 4])];
                    Corner { row: corner.row + row, ..corner }.store(simd, self.target, words);
                });
                return;
            }
            let bytes = simd.xor(simd.narrow(four), simd.splat(self.flip));
            unrolled!(row in 4 => if row < 4 / V && row < rows {
                let to = self.target.row(corner.row + row).add(corner.column);
                match V {
                    4 => write(to, bytes),
                    2 => write(to, bytemuck::cast::<_, [S::BytePairs; 2]>(bytes)[row % 2]),
                    _ if corner.is_full::<S, V>() => write(to, bytemuck::cast::<_, [S::Bytes; 4]>(bytes)[row]),
                    _ => store_some(to, bytemuck::cast::<_, [S::Bytes; 4]>(bytes)[row], corner.lanes),
                }
            });
        }
    }

    /// Finishes rows of so many `vectors` of `width` sums.
    #[cold]
    #[inline(never)]
    unsafe fn rescale_singly(&self, corner: Corner, sums: &[i32], width: usize, vectors: usize) {
        let Finish { zero_point, bounds, clamps, rounds_twice, .. } = self.finish;
        let [low, high] = bounds.map(|it| it as i32);
        for (row, sums) in sums.chunks_exact(width * vectors).enumerate() {
            for (column, &sum) in (corner.column..).zip(&sums[..corner.lanes * vectors]) {
                let channels = Channels::at(self.channels, column - column % width);
                // SAFETY: see the top of the file.
                unsafe {
                    let mut result = channels.rescale_one(sum, column % width, width, rounds_twice);
                    // Here the clamp comes first, since moving a result could wrap it.
                    let moved = i32::from(self.flip as u8);
                    result = result.wrapping_add(zero_point).wrapping_add(moved);
                    result = result.max(i32::MIN + moved) - moved;
                    result = if clamps { result.max(low).min(high) } else { result };
                    let to = self.target.row(corner.row + row);
                    match self.stores_bytes {
                        true => {
                            write(to.add(column), result.clamp(-128, 127) as u8 ^ self.flip as u8)
                        }
                        false => write(to.add(4 * column), result),
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn channels<S: Simd>(&self, column: usize, vector: usize) -> Channels {
        Channels::at(self.channels, column + vector * S::WIDTH)
    }
}

#[cold]
#[inline(never)]
unsafe fn store_some<T: bytemuck::Pod>(to: *mut u8, bytes: T, count: usize) {
    // SAFETY: the caller vouches for so many bytes.
    unsafe { to.copy_from_nonoverlapping(bytemuck::bytes_of(&bytes)[..count].as_ptr(), count) };
}
