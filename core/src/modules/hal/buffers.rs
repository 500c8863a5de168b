//! Allocating and importing buffers, and reaching their bytes.

use core::cell::Cell;

use super::{Hal, Hint32, Hint64};
use crate::Fault;
use crate::hal::{Allocator, BufferRange, DeviceRef, File, HalBuffer};
use crate::memory::{Buffer, Kind, Owned, Span};
use crate::vm::native::{Context, Ignored};

/// The bit of a file's access that allows writing.
const ACCESS_WRITE: u32 = 2;

pub type NewBuffer<'s> = Result<Owned<'s, HalBuffer<'s>>, Fault>;
/// A queue affinity, memory types and a buffer usage.
type Placement = (Hint64, Hint32, Hint32);

pub fn allocate<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    allocator: Allocator<'s>,
    _: Placement,
    length: u64,
) -> NewBuffer<'s> {
    hal.allocate(context.store(), allocator.device(), length)
}

/// Weights stay where the module is, unless the device cannot use them there.
pub fn import<'s>(
    hal: &mut Hal,
    _: Context<'s>,
    (allocator, _may_fail): (Allocator<'s>, Hint32),
    _: Placement,
    (source, offset, length): (Buffer<'s>, u64, u64),
) -> NewBuffer<'s> {
    hal.import(allocator.device(), BufferRange::whole(source).part(offset, length)?)
}

pub fn file_from_memory<'s>(
    _: &mut Hal,
    _: Context<'s>,
    (_, access): (Ignored<(DeviceRef<'s>, i64)>, u32),
    (source, offset, length): (Buffer<'s>, u64, u64),
    _: Hint32,
) -> Result<Owned<'s, File<'s>>, Fault> {
    let file = BufferRange::whole(source).part(offset, length)?.share(Kind::FILE)?;
    if access & ACCESS_WRITE == 0 {
        file.forbid_writes();
    }
    Ok(file.assume())
}

pub fn assert<'s>(
    _: &mut Hal,
    _: Context<'s>,
    (buffer, _): (HalBuffer<'s>, Ignored<(Buffer<'s>, Allocator<'s>)>),
    least_length: u64,
    _: (Hint32, Hint32),
) -> Result<(), Fault> {
    if least_length <= buffer.bytes().len() { Ok(()) } else { Err(Fault::OutOfBounds) }
}

pub fn preserve(_: &mut Hal, _: Context, buffer: HalBuffer) -> Result<(), Fault> {
    buffer.bytes().preserve(1);
    Ok(())
}

/// Says whether the caller was the allocation's last owner.
pub fn discard(_: &mut Hal, _: Context, buffer: HalBuffer) -> Result<i32, Fault> {
    Ok((buffer.bytes().preserve(-1) == -1).into())
}

pub fn is_terminal(_: &mut Hal, _: Context, buffer: HalBuffer) -> Result<i32, Fault> {
    Ok((buffer.bytes().preserve(0) == 0).into())
}

/// A part of a constant is a writable copy. The compiler folds the range of any other constant into
/// offsets, but cuts a `util.unfoldable_constant` out in each call, and may update it in place.
pub fn subspan<'s>(
    hal: &mut Hal,
    _: Context<'s>,
    (buffer, offset, length): (HalBuffer<'s>, u64, u64),
) -> NewBuffer<'s> {
    let (part, whole) = (buffer.range(offset, length)?, buffer.bytes());
    if whole.is_writable() || whole.is_read_only_input() {
        return Ok(part.share(Kind::HAL_BUFFER)?.assume());
    }
    hal.duplicate(part)
}

pub fn length(_: &mut Hal, _: Context, buffer: HalBuffer) -> Result<u64, Fault> {
    Ok(buffer.bytes().len())
}

pub fn load(hal: &mut Hal, _: Context, source: (HalBuffer, u64, u32)) -> Result<u32, Fault> {
    let (source, word) = (word_at(source)?, [Cell::new(0u32)]);
    hal.read(source, Span::of_cells(&word).slice(0, source.len())?)?;
    Ok(word[0].get())
}

pub fn store(
    hal: &mut Hal,
    _: Context,
    value: u32,
    target: (HalBuffer, u64, u32),
) -> Result<(), Fault> {
    let target = word_at(target)?;
    hal.write(Span::constant(&value.to_le_bytes()).slice(0, target.len())?, target)
}

fn word_at((buffer, offset, length): (HalBuffer<'_>, u64, u32)) -> Result<BufferRange<'_>, Fault> {
    if length > 4 {
        return Err(Fault::InvalidArgument);
    }
    buffer.range(offset, length.into())
}
