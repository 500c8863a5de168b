//! The loops over a strip's lanes.
//!
//! Each function checks once that its lanes and its operand have the sizes it is about to use.

#![allow(unsafe_code)]

use core::marker::PhantomData;

use bytemuck::Pod;
use yuree_core::Fault;
use yuree_core::memory::Span;
use yuree_core::vm::isa::{Op, Scalar, ScalarVisitor};

use super::tiling::Tiling;

/// Arithmetic goes in chunks of this many lanes. Those past a strip's end hold stale values.
pub const CHUNK: usize = 16;
/// A uniform value is one chunk, which stands for all.
pub const SPLAT_BYTES: usize = CHUNK * size_of::<u64>();
/// Loads, stores and folds go in groups of this many elements.
const GROUP: usize = 8;

/// One value's lanes, in scratch memory.
#[derive(Clone, Copy)]
pub struct Lanes<'s> {
    start: *mut u8,
    /// A whole number of chunks.
    capacity: usize,
    /// Applied to each lane's number: all ones, or zero for a uniform value.
    mask: usize,
    size: usize,
    scratch: PhantomData<Span<'s>>,
}

impl<'s> Lanes<'s> {
    #[inline(always)]
    pub fn varying(
        scratch: Span<'s>,
        offset: usize,
        capacity: usize,
        is_wide: bool,
    ) -> Result<Self, Fault> {
        let (size, capacity) = (if is_wide { 8 } else { 4 }, capacity / CHUNK * CHUNK);
        let bytes = scratch.slice(offset as u64, capacity as u64 * size as u64)?;
        assert!(bytes.is_writable());
        Ok(Self { start: bytes.as_ptr(), capacity, mask: usize::MAX, size, scratch: PhantomData })
    }

    #[inline(always)]
    pub fn uniform(scratch: Span<'s>, offset: usize, is_wide: bool) -> Result<Self, Fault> {
        let chunk = Self::varying(scratch, offset, CHUNK, is_wide)?;
        Ok(Self { capacity: usize::MAX / CHUNK * CHUNK, mask: 0, ..chunk })
    }

    /// Sets the first chunk, which is all of a uniform value.
    #[inline(always)]
    pub fn fill(self, bits: u64) {
        match self.size {
            4 => self.typed(CHUNK).set_chunk(0, [bits as u32; CHUNK]),
            _ => self.typed(CHUNK).set_chunk(0, [bits; CHUNK]),
        }
    }

    #[inline(always)]
    pub fn bits(self, lane: usize) -> u64 {
        match self.size {
            4 => self.typed::<u32>(lane + 1).get(lane).into(),
            _ => self.typed(lane + 1).get(lane),
        }
    }

    #[inline(always)]
    fn set_bits(self, lane: usize, bits: u64) {
        match self.size {
            4 => self.typed(lane + 1).set(lane, bits as u32),
            _ => self.typed(lane + 1).set(lane, bits),
        }
    }

    /// A view for reaching the first `count` lanes, and the rest of their last chunk.
    #[inline(always)]
    fn typed<T: Pod>(self, count: usize) -> Typed<T> {
        assert!(size_of::<T>() == self.size && count <= self.capacity);
        Typed { start: self.start.cast(), mask: self.mask }
    }
}

/// Lanes of a known type. Within this file, only lanes that [`Lanes::typed`] checked are reached.
#[derive(Clone, Copy)]
struct Typed<T> {
    start: *mut T,
    mask: usize,
}

impl<T: Pod> Typed<T> {
    #[inline(always)]
    fn get(self, lane: usize) -> T {
        // SAFETY: see the type's comment.
        unsafe { self.start.add(lane & self.mask).read_unaligned() }
    }

    #[inline(always)]
    fn set(self, lane: usize, value: T) {
        // SAFETY: see the type's comment.
        unsafe { self.start.add(lane & self.mask).write_unaligned(value) }
    }

    /// `N` lanes from `lane` on. A uniform value's are all alike, so its first serve.
    #[inline(always)]
    fn chunk<const N: usize>(self, lane: usize) -> [T; N] {
        // SAFETY: see the type's comment; `N` is at most `CHUNK`.
        unsafe { self.start.add(lane & self.mask).cast::<[T; N]>().read_unaligned() }
    }

    #[inline(always)]
    fn set_chunk<const N: usize>(self, lane: usize, values: [T; N]) {
        // SAFETY: as for `chunk`.
        unsafe { self.start.add(lane & self.mask).cast::<[T; N]>().write_unaligned(values) }
    }
}

/// Applies a scalar instruction to `count` lanes.
#[inline(always)]
pub fn compute(
    op: Op,
    inputs: [Lanes<'_>; 3],
    output: Lanes<'_>,
    count: usize,
) -> Result<(), Fault> {
    op.visit(Compute { inputs, output, count })
}

struct Compute<'s> {
    inputs: [Lanes<'s>; 3],
    output: Lanes<'s>,
    count: usize,
}

impl Compute<'_> {
    #[inline(always)]
    fn chunks<R: Pod>(&self, chunk: impl Fn(usize) -> [R; CHUNK]) -> Result<(), Fault> {
        let output = self.output.typed(self.count);
        for index in 0..self.count.div_ceil(CHUNK) {
            output.set_chunk(index * CHUNK, chunk(index * CHUNK));
        }
        Ok(())
    }

    #[inline(always)]
    fn input<T: Pod>(&self, index: usize) -> Typed<T> {
        self.inputs[index].typed(self.count)
    }
}

/// `core::array::from_fn`, which is not always inlined.
#[inline(always)]
fn array_of<T: Pod, const N: usize>(item: impl Fn(usize) -> T) -> [T; N] {
    let mut items = [T::zeroed(); N];
    for (index, place) in items.iter_mut().enumerate() {
        *place = item(index);
    }
    items
}

impl ScalarVisitor for Compute<'_> {
    type Output = Result<(), Fault>;

    #[inline(always)]
    fn unary<A: Scalar, R: Scalar>(self, f: impl Fn(A) -> R) -> Self::Output {
        let a = self.input(0);
        self.chunks(
            #[inline(always)]
            |lane| {
                let a: [A; CHUNK] = a.chunk(lane);
                array_of(
                    #[inline(always)]
                    |it| f(a[it]),
                )
            },
        )
    }

    #[inline(always)]
    fn binary<A: Scalar, B: Scalar, R: Scalar>(self, f: impl Fn(A, B) -> R) -> Self::Output {
        let (a, b) = (self.input(0), self.input(1));
        self.chunks(
            #[inline(always)]
            |lane| {
                let (a, b): ([A; CHUNK], [B; CHUNK]) = (a.chunk(lane), b.chunk(lane));
                array_of(
                    #[inline(always)]
                    |it| f(a[it], b[it]),
                )
            },
        )
    }

    #[inline(always)]
    fn ternary<A: Scalar, B: Scalar>(self, f: impl Fn(A, B, B) -> B) -> Self::Output {
        let (a, b, c) = (self.input(0), self.input(1), self.input(2));
        self.chunks(
            #[inline(always)]
            |lane| {
                let (a, b, c): ([A; CHUNK], [B; CHUNK], [B; CHUNK]) =
                    (a.chunk(lane), b.chunk(lane), c.chunk(lane));
                array_of(
                    #[inline(always)]
                    |it| f(a[it], b[it], c[it]),
                )
            },
        )
    }

    #[inline(never)]
    fn slow_unary<A: Scalar>(self, f: fn(A) -> A) -> Self::Output {
        let (a, output) = (self.input(0), self.output.typed(self.count));
        (0..self.count).for_each(|lane| output.set(lane, f(a.get(lane))));
        Ok(())
    }

    #[inline(never)]
    fn slow_binary<A: Scalar, B: Scalar>(self, f: fn(A, B) -> A) -> Self::Output {
        let (a, b, output) = (self.input(0), self.input(1), self.output.typed(self.count));
        (0..self.count).for_each(|lane| output.set(lane, f(a.get(lane), b.get(lane))));
        Ok(())
    }

    /// Stale lanes could hold a zero, so only the strip's own are divided.
    #[inline(never)]
    fn dividing<A: Scalar>(self, f: impl Fn(A, A) -> A) -> Self::Output {
        let (a, b, output) =
            (self.input::<A>(0), self.input::<A>(1), self.output.typed(self.count));
        for lane in 0..self.count {
            if b.get(lane).to_register() == 0 {
                return Err(Fault::DivisionByZero);
            }
            output.set(lane, f(a.get(lane), b.get(lane)));
        }
        Ok(())
    }

    fn other(self) -> Self::Output {
        Err(Fault::Unsupported)
    }
}

/// Calls `$function` with the element type and the lane type of a load instruction.
macro_rules! with_load_types {
    ($op:expr, $function:ident($($argument:expr),*)) => {
        match $op {
            Op::BufferLoadI8U => $function::<u8, u32>($($argument),*),
            Op::BufferLoadI8S => $function::<i8, i32>($($argument),*),
            Op::BufferLoadI16U => $function::<u16, u32>($($argument),*),
            Op::BufferLoadI16S => $function::<i16, i32>($($argument),*),
            Op::BufferLoadI32 | Op::BufferLoadF32 => $function::<u32, u32>($($argument),*),
            _ => $function::<u64, u64>($($argument),*),
        }
    };
}

#[inline(always)]
pub fn load(op: Op, tile: &Tiling<'_, '_>, operand: u8, lanes: Lanes<'_>) {
    with_load_types!(op, load_as(tile, operand, lanes));
}

#[inline(always)]
fn load_as<T: Pod, L: Pod + From<T>>(tile: &Tiling<'_, '_>, operand: u8, lanes: Lanes<'_>) {
    let (block, lanes) = (tile.block(operand).joined(), lanes.typed::<L>(tile.lanes()));
    assert!(block.operand.size() == size_of::<T>());
    let (stride, columns) = (block.column_stride as isize, block.columns);
    let grouped =
        if stride == 0 || stride == size_of::<T>() as isize { columns / GROUP } else { 0 };
    for row in 0..block.rows {
        // SAFETY: the tile lies inside the space, whose operands are in bounds.
        unsafe {
            let (from, first) =
                (block.operand.start().offset(block.row(row) as isize), row * columns);
            for group in 0..grouped {
                let elements = match stride {
                    0 => [from.cast::<T>().read_unaligned(); GROUP],
                    _ => from.cast::<[T; GROUP]>().add(group).read_unaligned(),
                };
                lanes.set_chunk::<GROUP>(first + group * GROUP, array_of(|it| elements[it].into()));
            }
            for column in grouped * GROUP..columns {
                let element = from.offset(column as isize * stride).cast::<T>().read_unaligned();
                lanes.set(first + column, element.into());
            }
        }
    }
}

#[inline(always)]
pub fn store(tile: &Tiling<'_, '_>, operand: u8, lanes: Lanes<'_>) {
    match tile.block(operand).operand.size() {
        1 => store_as(tile, operand, lanes, |word: u32| word as u8),
        2 => store_as(tile, operand, lanes, |word: u32| word as u16),
        4 => store_as(tile, operand, lanes, |word: u32| word),
        _ => store_as(tile, operand, lanes, |wide: u64| wide),
    }
}

#[inline(always)]
fn store_as<L: Pod, T: Pod>(
    tile: &Tiling<'_, '_>,
    operand: u8,
    lanes: Lanes<'_>,
    narrow: impl Fn(L) -> T,
) {
    let (block, lanes) = (tile.block(operand).joined(), lanes.typed::<L>(tile.lanes()));
    assert!(block.operand.size() == size_of::<T>() && block.operand.is_written());
    let (stride, columns) = (block.column_stride as isize, block.columns);
    let grouped = if stride == size_of::<T>() as isize { columns / GROUP } else { 0 };
    for row in 0..block.rows {
        // SAFETY: the tile lies inside the space, whose operands are in bounds.
        unsafe {
            let (to, first) =
                (block.operand.start().offset(block.row(row) as isize), row * columns);
            for group in 0..grouped {
                let values: [L; GROUP] = lanes.chunk(first + group * GROUP);
                to.cast::<[T; GROUP]>()
                    .add(group)
                    .write_unaligned(array_of(|it| narrow(values[it])));
            }
            for column in grouped * GROUP..columns {
                let value = narrow(lanes.get(first + column));
                to.offset(column as isize * stride).cast::<T>().write_unaligned(value);
            }
        }
    }
}

/// Puts a bare index into lanes.
pub fn count(tile: &Tiling<'_, '_>, operand: u8, lanes: Lanes<'_>) {
    let block = tile.block(operand).joined();
    for row in 0..block.rows {
        let mut value = block.row(row);
        for column in 0..block.columns {
            lanes.set_bits(row * block.columns + column, value as u64);
            value = value.wrapping_add(block.column_stride);
        }
    }
}

pub fn gather(
    op: Op,
    source: Span<'_>,
    indices: Lanes<'_>,
    lanes: Lanes<'_>,
    count: usize,
) -> Result<(), Fault> {
    with_load_types!(op, gather_as(source, indices.typed(count), lanes, count))
}

fn gather_as<T: Pod, L: Pod + From<T>>(
    source: Span<'_>,
    indices: Typed<u64>,
    lanes: Lanes<'_>,
    count: usize,
) -> Result<(), Fault> {
    let lanes = lanes.typed::<L>(count);
    for lane in 0..count {
        lanes.set(lane, source.get::<T>(indices.get(lane))?.into());
    }
    Ok(())
}

/// Combines each row of `terms` with the row's one element of the operand.
#[inline(always)]
pub fn fold(op: Op, tile: &Tiling<'_, '_>, operand: u8, terms: Lanes<'_>) {
    match op {
        Op::AddF32 => fold_with(tile, operand, terms, -0.0, |a: f32, b| a + b),
        Op::AddI64 => fold_with(tile, operand, terms, 0, i64::wrapping_add),
        Op::MinI32S => fold_with(tile, operand, terms, i32::MAX, i32::min),
        Op::MaxI32S => fold_with(tile, operand, terms, i32::MIN, i32::max),
        _ => fold_with(tile, operand, terms, 0, i32::wrapping_add),
    }
}

#[inline(always)]
fn fold_with<T: Pod>(
    tile: &Tiling<'_, '_>,
    operand: u8,
    terms: Lanes<'_>,
    neutral: T,
    combine: impl Fn(T, T) -> T,
) {
    let (block, terms) = (tile.block(operand), terms.typed::<T>(tile.lanes()));
    assert!(block.operand.size() == size_of::<T>() && block.operand.is_written());
    for row in 0..block.rows {
        let (first, grouped) = (row * block.columns, block.columns / GROUP);
        let mut partial = [neutral; GROUP];
        for group in 0..grouped {
            let values: [T; GROUP] = terms.chunk(first + group * GROUP);
            partial = array_of(|it| combine(partial[it], values[it]));
        }
        let rest = (grouped * GROUP..block.columns).map(|column| terms.get(first + column));
        let total = partial.into_iter().chain(rest).fold(neutral, &combine);
        // SAFETY: the tile lies inside the space, whose operands are in bounds.
        unsafe {
            let to = block.operand.start().offset(block.row(row) as isize).cast::<T>();
            to.write_unaligned(combine(to.read_unaligned(), total));
        }
    }
}
