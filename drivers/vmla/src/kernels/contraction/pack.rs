//! Rearranges factors into the words that the tiles multiply.

use core::mem::MaybeUninit;

use bytemuck::Zeroable;

use super::geometry::Geometry;
use super::memory::{read, write};
use super::tables::Terms;
use super::words::{Encoding, Floats, Pairs, Quads, Words, vector_of};
use crate::kernels::pass::Pass;
use crate::kernels::simd::{Job, Simd};
use crate::layer::{Dims, Factor};

/// A factor's first element, and the address up to which it may be read to fill a vector.
#[derive(Clone, Copy)]
pub struct Source {
    pub factor: Factor,
    pub first: *const u8,
    pub end: usize,
}

impl Source {
    #[inline(always)]
    fn holds(&self, from: *const u8, bytes: usize) -> bool {
        from.addr() + bytes <= self.end
    }
}

/// Packs the terms of each row of bytes, at [`Geometry::row_stride`]. The caller vouches for them.
///
/// Says whether they are quads that [might saturate](Simd::QUADS_SATURATE).
#[inline]
pub unsafe fn rows(
    pass: &Pass<'_>,
    geometry: &Geometry,
    from: Source,
    rows: &[i32],
    terms: &Terms<'_>,
    to: &mut [MaybeUninit<u8>],
) -> bool {
    let stride = geometry.row_stride as usize;
    assert!(to.len() >= rows.len() * stride && terms.count <= geometry.block_terms as usize);
    let runs = terms.runs(pass, from.factor.view);
    let rows = &Rows { from, rows, terms, runs, to: to.as_mut_ptr().cast(), stride };
    match geometry.encoding {
        Encoding::Quads if cfg!(any(avx, neon)) => geometry.instructions(pass).run((rows, Quads)),
        _ => geometry.instructions(pass).run((rows, Pairs)),
    }
}

struct Rows<'r> {
    from: Source,
    rows: &'r [i32],
    terms: &'r Terms<'r>,
    runs: Option<[usize; 2]>,
    /// Each row has a vector to spare at its end.
    to: *mut u8,
    stride: usize,
}

impl<W: Words> Job for (&Rows<'_>, W) {
    type Output = bool;

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) -> bool {
        let Rows { from, rows, terms, runs, to, stride } = *self.0;
        if W::GROUP == 4 && S::QUADS_ARE_SIGNED.is_none() {
            return false;
        }
        let factor = if W::GROUP == 4 { Quads::left::<S>(from.factor).0 } else { from.factor };
        let (field, in_vector) = (4 / W::GROUP, S::WIDTH * W::GROUP);
        let furthest = rows.iter().fold(i32::MIN, |furthest, &row| furthest.max(row));
        let (mut most, mut is_unsure) = (simd.splat(0), false);
        // SAFETY: the caller of `rows` vouches for the terms, and it has checked the room. What a
        // vector writes past its run is written again by the next run, or is spare.
        unsafe {
            if !terms.count.is_multiple_of(W::GROUP) {
                (0..rows.len())
                    .for_each(|row| write(to.add(row * stride + terms.count / W::GROUP * 4), 0u32));
            }
            let (offsets, mut term, [mut run, later_run]) =
                (terms.offsets[0], 0, runs.unwrap_or([terms.count; 2]));
            while term < terms.count {
                let length = run.min(terms.count - term);
                let (start, to) = (from.first.offset(offsets[term] as isize), to.add(term * field));
                // Rows at the end of the view have no room to read a whole last vector.
                let (rounded, mut whole) = (length.next_multiple_of(in_vector), rows.len());
                let room = from.end.wrapping_sub(start.addr() + rounded) as isize;
                if runs.is_none() {
                    whole = 0;
                } else if furthest as isize > room {
                    whole = rows.iter().take_while(|&&row| row as isize <= room).count();
                }
                for done in (0..rounded).step_by(in_vector) {
                    let (start, mut to) = (start.wrapping_add(done), to.add(done * field));
                    for &row in &rows[..whole] {
                        let vector = W::along(simd, factor, start.offset(row as isize));
                        most = if W::GROUP == 4 { simd.watch_quads(most, vector) } else { most };
                        write(to, vector);
                        to = to.wrapping_add(stride);
                    }
                }
                // Neighbours that are in different runs are not seen together.
                is_unsure |= term % 2 != 0;
                for (index, &row) in rows.iter().enumerate().skip(whole) {
                    let (to, mut before) = (to.add(index * stride), 0);
                    for (index, &offset) in offsets[term..][..length].iter().enumerate() {
                        let bits =
                            W::one(factor, from.first.offset(row as isize + offset as isize));
                        if field == 1 {
                            write(to.add(index), bits as u8);
                            is_unsure |= core::mem::replace(&mut before, bits) + bits > 256;
                        } else {
                            write(to.add(2 * index), bits as u16)
                        }
                    }
                }
                (term, run) = (term + length, later_run);
            }
        }
        W::GROUP == 4 && S::QUADS_SATURATE && (is_unsure || simd.would_saturate(most))
    }
}

/// Packs the right factor's terms for the panel at `position`, which the caller vouches for.
#[inline(never)]
pub unsafe fn panel(
    pass: &Pass<'_>,
    geometry: &Geometry,
    position: &Dims,
    terms: &Terms<'_>,
    to: &mut [MaybeUninit<u8>],
) {
    let sliver_bytes = geometry.sliver_bytes(terms.count as u32);
    assert!(to.len() >= (geometry.panel_columns / geometry.sliver_columns) as usize * sliver_bytes);
    let (contraction, column_dim) = (&pass.layer.header.contraction, geometry.column_dim());
    let view = pass.layer.view(contraction.right.view);
    let panel = Panel {
        from: Source {
            factor: contraction.right,
            first: pass.address(view, position),
            end: pass.checked.addresses(view).end,
        },
        left: contraction.left,
        columns: geometry.panel_columns.min(geometry.columns - position[column_dim]) as usize,
        column_stride: view.strides[column_dim] as isize,
        terms,
        runs: terms.runs(pass, contraction.right.view),
        to: to.as_mut_ptr().cast(),
        stride: geometry.sliver_columns as usize * 4,
        sliver_bytes,
    };
    match geometry.encoding {
        Encoding::Floats => geometry.instructions(pass).run((panel, Floats)),
        Encoding::Quads if cfg!(any(avx, neon)) => geometry.instructions(pass).run((panel, Quads)),
        _ => geometry.instructions(pass).run((panel, Pairs)),
    }
}

struct Panel<'p> {
    from: Source,
    left: Factor,
    columns: usize,
    column_stride: isize,
    terms: &'p Terms<'p>,
    runs: Option<[usize; 2]>,
    to: *mut u8,
    /// From one word's vectors to the next's.
    stride: usize,
    sliver_bytes: usize,
}

impl<W: Words> Job for (Panel<'_>, W) {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        if W::GROUP == 4 && S::QUADS_ARE_SIGNED.is_none() {
            return;
        }
        for column in (0..self.0.columns).step_by(S::WIDTH) {
            // SAFETY: the caller of `panel` vouches for the columns, and it has checked the room.
            unsafe { self.0.pack_vector::<S, W>(simd, column) };
        }
    }
}

impl Panel<'_> {
    /// Lanes past the last column get other elements of the factor, whose sums are never stored.
    #[inline(always)]
    unsafe fn pack_vector<S: Simd, W: Words>(&self, simd: S, column: usize) {
        let Self { from, terms, column_stride, stride, .. } = *self;
        let (offsets, [first_run, run]) = (terms.offsets[1], self.runs.unwrap_or([1; 2]));
        let (factor, last_lane) = (from.factor, self.columns - column - 1);
        let (first, start) = (
            from.first.wrapping_offset(column as isize * column_stride),
            self.to.wrapping_add(4 * column / stride * self.sliver_bytes + 4 * column % stride),
        );
        let at = |lane: usize, term: usize| {
            first.wrapping_offset(
                lane.min(last_lane) as isize * column_stride + offsets[term] as isize,
            )
        };
        let (mut to, mut term, mut run_end) = (start, 0, first_run);
        // SAFETY: the caller's promise. Each read is of elements, or is known to stay in the view.
        unsafe {
            while term < terms.count {
                while run_end <= term {
                    run_end += run;
                }
                let left = terms.count - term;
                let has_lanes = |index| {
                    last_lane >= S::WIDTH - 1 || from.holds(at(0, term + index), S::WIDTH * W::SIZE)
                };
                let vector = if S::WIDTH > 1
                    && column_stride == W::SIZE as isize
                    && left >= W::GROUP
                    && (0..W::GROUP).all(has_lanes)
                {
                    W::across(
                        simd,
                        factor,
                        #[inline(always)]
                        |index| at(0, term + index),
                    )
                } else if self.runs.is_some()
                    && column_stride != 0
                    && left.min(run_end - term) >= S::WIDTH * W::GROUP
                {
                    let mut square = S::Square::zeroed();
                    for (lane, line) in square.as_mut().iter_mut().enumerate() {
                        *line = W::along(simd, factor, at(lane, term));
                    }
                    for &vector in simd.transpose(square).as_ref() {
                        write(to, vector);
                        (to, term) = (to.wrapping_add(stride), term + W::GROUP);
                    }
                    continue;
                } else if S::WIDTH > 1 && column_stride == 0 {
                    simd.splat(W::word(
                        factor,
                        left,
                        #[inline(always)]
                        |index| at(0, term + index),
                    ))
                } else {
                    vector_of::<S>(
                        #[inline(always)]
                        |lane| {
                            W::word(
                                factor,
                                left,
                                #[inline(always)]
                                |index| at(lane, term + index),
                            )
                        },
                    )
                };
                write(to, vector);
                (to, term) = (to.wrapping_add(stride), term + W::GROUP);
            }
            if W::GROUP == 4 {
                let mut sums = [simd.splat(0)];
                for word in 0..terms.count.div_ceil(4) {
                    sums[0] = W::multiply_add(
                        simd,
                        simd.splat(0x0101_0101),
                        read(start.add(word * stride)),
                        sums[0],
                    );
                }
                let (sums, lack): (&[i32], _) =
                    (bytemuck::cast_slice(&sums), Quads::left::<S>(self.left).1);
                write(
                    to,
                    vector_of::<S>(
                        #[inline(always)]
                        |lane| sums[lane].wrapping_mul(lack) as u32,
                    ),
                );
            }
        }
    }
}
