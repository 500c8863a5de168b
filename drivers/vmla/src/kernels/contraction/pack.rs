//! Rearranges factors into the words that the tiles multiply.

use core::mem::MaybeUninit;

use bytemuck::Zeroable;

use super::geometry::{Geometry, MOST_BLOCK_TERMS};
use super::words::{Encoding, Floats, Pairs, Quads, Words, vector_of};
use super::write;
use crate::kernels::pass::Pass;
use crate::kernels::simd::{Job, Simd};
use crate::kernels::tile::{Runs, seek};
use crate::layer::{Contraction, Dims, Factor};

/// A block of terms, as offsets from the first term of all.
pub struct Terms {
    pub first: u32,
    pub count: usize,
    /// The last is there twice, to fill a pair.
    pub left: [MaybeUninit<i32>; MOST_BLOCK_TERMS + 1],
    right: [MaybeUninit<i32>; MOST_BLOCK_TERMS + 1],
    /// The size of the innermost dimension of terms, and how much of it is left from the first.
    run: usize,
    first_run: usize,
    /// Whether the left factor and the right one are dense along that dimension.
    are_dense: [bool; 2],
}

impl Terms {
    #[inline(always)]
    pub fn new() -> Self {
        let (left, right) = ([MaybeUninit::uninit(); _], [MaybeUninit::uninit(); _]);
        Self { first: 0, count: 0, left, right, run: 0, first_run: 0, are_dense: [false; 2] }
    }

    /// Moves to `count` terms of the pass from `first`, and says whether those are new.
    #[inline]
    pub fn seek(
        &mut self,
        pass: &Pass<'_>,
        contraction: &Contraction,
        first: u32,
        count: u32,
    ) -> bool {
        let is_new = (self.first, self.count) != (first, count as usize);
        if is_new {
            self.fill(pass, contraction, first, count as usize);
        }
        is_new
    }

    #[inline(never)]
    fn fill(&mut self, pass: &Pass<'_>, contraction: &Contraction, first: u32, count: usize) {
        let (dims, mut position) = (pass.layer.header.serial_dims(), [0; _]);
        seek(&mut position, pass.sizes(), dims.clone(), first);
        let views =
            [contraction.left, contraction.right].map(|factor| pass.layer.view(factor.view));
        for (view, table) in views.into_iter().zip([&mut self.left, &mut self.right]) {
            let start = dims.clone().map(|dim| position[dim] as i32 * view.strides[dim]).sum();
            let runs = Runs::new(pass.sizes(), &view.strides, dims.clone(), position, count)
                .starting_at(start);
            let last = fill_offsets(table, runs);
            table[count].write(last);
        }
        let inner = dims.end - 1;
        (self.first, self.count, self.run) = (first, count, pass.sizes()[inner] as usize);
        self.first_run = self.run - position[inner] as usize;
        self.are_dense = views.map(|view| view.is_dense(inner));
    }

    #[inline(always)]
    fn offsets<'t>(&self, table: &'t [MaybeUninit<i32>]) -> &'t [i32] {
        // SAFETY: `fill` wrote so many in both tables.
        unsafe { table[..self.count].assume_init_ref() }
    }
}

/// Writes the offset of each position, and gives the last.
#[cfg_attr(not(bare), inline(always))]
pub fn fill_offsets(mut table: &mut [MaybeUninit<i32>], runs: Runs<'_>) -> i32 {
    let (stride, mut last) = (runs.stride as i32, 0);
    for (start, length) in runs {
        let (run, rest) = table.split_at_mut(length);
        let mut offset = start as i32;
        for entry in run {
            entry.write(offset);
            offset = offset.wrapping_add(stride);
        }
        (table, last) = (rest, offset.wrapping_sub(stride));
    }
    last
}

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
#[inline]
pub unsafe fn rows(
    geometry: &Geometry,
    from: Source,
    rows: &[i32],
    terms: &Terms,
    to: &mut [MaybeUninit<u8>],
) {
    let stride = geometry.row_stride as usize;
    assert!(to.len() >= rows.len() * stride && terms.count <= geometry.block_terms as usize);
    let rows = Rows { from, rows, terms, to: to.as_mut_ptr().cast(), stride };
    match geometry.encoding {
        Encoding::Quads if cfg!(any(avx, neon)) => geometry.instructions.run((rows, Quads)),
        _ => geometry.instructions.run((rows, Pairs)),
    }
}

struct Rows<'r> {
    from: Source,
    rows: &'r [i32],
    terms: &'r Terms,
    /// Each row has a vector to spare at its end.
    to: *mut u8,
    stride: usize,
}

impl<W: Words> Job for (Rows<'_>, W) {
    type Output = ();

    #[inline(always)]
    fn run<S: Simd>(self, simd: S) {
        let Rows { from, rows, terms, to, stride } = self.0;
        if W::GROUP == 4 && S::QUADS_ARE_SIGNED.is_none() {
            return;
        }
        let factor = if W::GROUP == 4 { Quads::left::<S>(from.factor).0 } else { from.factor };
        let (offsets, field, in_vector) =
            (terms.offsets(&terms.left), 4 / W::GROUP, S::WIDTH * W::GROUP);
        // SAFETY: the caller of `rows` vouches for the terms, and it has checked the room. What a
        // vector writes past its run is written again by the next run, or is spare.
        unsafe {
            if !terms.count.is_multiple_of(W::GROUP) {
                (0..rows.len())
                    .for_each(|row| write(to.add(row * stride + terms.count / W::GROUP * 4), 0u32));
            }
            let (mut term, mut run) = (0, terms.first_run);
            while term < terms.count {
                let length =
                    if terms.are_dense[0] { run.min(terms.count - term) } else { terms.count };
                let (start, mut to) =
                    (from.first.offset(offsets[term] as isize), to.add(term * field));
                let rounded = length.next_multiple_of(in_vector);
                for &row in rows {
                    let start = start.offset(row as isize);
                    if terms.are_dense[0] && from.holds(start, rounded) {
                        let mut done = 0;
                        while {
                            write(to.add(done * field), W::along(simd, factor, start.add(done)));
                            done += in_vector;
                            done < length
                        } {}
                    } else {
                        for (index, &offset) in offsets[term..][..length].iter().enumerate() {
                            let bits =
                                W::one(factor, from.first.offset(row as isize + offset as isize));
                            if field == 1 {
                                write(to.add(index), bits as u8)
                            } else {
                                write(to.add(2 * index), bits as u16)
                            }
                        }
                    }
                    to = to.wrapping_add(stride);
                }
                (term, run) = (term + length, terms.run);
            }
        }
    }
}

/// Packs the right factor's terms for the panel at `position`, which the caller vouches for.
#[inline(never)]
pub unsafe fn panel(
    pass: &Pass<'_>,
    geometry: &Geometry,
    position: &Dims,
    terms: &Terms,
    to: &mut [MaybeUninit<u8>],
) {
    assert!(to.len() >= geometry.panel_bytes(terms.count as u32));
    let (contraction, column_dim) = (&pass.layer.header.contraction, geometry.row_dims.end);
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
        to: to.as_mut_ptr().cast(),
        stride: geometry.panel_columns as usize * 4,
    };
    match geometry.encoding {
        Encoding::Floats => geometry.instructions.run((panel, Floats)),
        Encoding::Quads if cfg!(any(avx, neon)) => geometry.instructions.run((panel, Quads)),
        _ => geometry.instructions.run((panel, Pairs)),
    }
}

struct Panel<'p> {
    from: Source,
    left: Factor,
    columns: usize,
    column_stride: isize,
    terms: &'p Terms,
    to: *mut u8,
    /// From one word's vectors to the next's.
    stride: usize,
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
        let (offsets, factor, last_lane) =
            (terms.offsets(&terms.right), from.factor, self.columns - column - 1);
        let (first, start) = (
            from.first.wrapping_offset(column as isize * column_stride),
            self.to.wrapping_add(4 * column),
        );
        let at = |lane: usize, term: usize| {
            first.wrapping_offset(
                lane.min(last_lane) as isize * column_stride + offsets[term] as isize,
            )
        };
        let (mut to, mut term, mut run_end) = (start, 0, terms.first_run);
        // SAFETY: the caller's promise. Each read is of elements, or is known to stay in the view.
        unsafe {
            while term < terms.count {
                while run_end <= term {
                    run_end += terms.run;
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
                } else if terms.are_dense[1]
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
                        super::read(start.add(word * stride)),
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
