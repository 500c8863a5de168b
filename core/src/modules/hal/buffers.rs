//! Allocating and importing buffers, and reaching their bytes.

use super::{Hal, Hint32, Hint64};
use crate::Fault;
use crate::hal::{Allocator, BufferRange, DeviceRef, File, HalBuffer};
use crate::memory::{Buffer, Kind, Owned, Span};
use crate::vm::native::Context;

/// The bit of a file's access that allows writing.
const ACCESS_WRITE: u32 = 2;

pub(super) type NewBuffer<'s> = Result<Owned<'s, HalBuffer<'s>>, Fault>;
/// A queue affinity, memory types and a buffer usage.
type Placement = (Hint64, Hint32, Hint32);

pub(super) fn allocate<'s>(
    _: &mut Hal,
    context: Context<'s>,
    _: Allocator<'s>,
    _: Placement,
    length: u64,
) -> NewBuffer<'s> {
    Ok(Buffer::new(context.store(), Kind::HAL_BUFFER, length)?.assume())
}

/// Shares the source's bytes, so weights stay where the module is.
pub(super) fn import<'s>(
    _: &mut Hal,
    _: Context<'s>,
    (_, _may_fail): (Allocator<'s>, Hint32),
    _: Placement,
    (source, offset, length): (Buffer<'s>, u64, u64),
) -> NewBuffer<'s> {
    Ok(BufferRange::whole(source).part(offset, length)?.share(Kind::HAL_BUFFER)?.assume())
}

pub(super) fn file_from_memory<'s>(
    _: &mut Hal,
    _: Context<'s>,
    (_, _, access): (DeviceRef<'s>, Hint64, u32),
    (source, offset, length): (Buffer<'s>, u64, u64),
    _: Hint32,
) -> Result<Owned<'s, File<'s>>, Fault> {
    let file = BufferRange::whole(source).part(offset, length)?.share(Kind::FILE)?;
    if access & ACCESS_WRITE == 0 {
        file.forbid_writes();
    }
    Ok(file.assume())
}

pub(super) fn assert<'s>(
    _: &mut Hal,
    _: Context<'s>,
    (buffer, _message, _): (HalBuffer<'s>, Buffer<'s>, Allocator<'s>),
    least_length: u64,
    _: (Hint32, Hint32),
) -> Result<(), Fault> {
    buffer.bytes().span().slice(0, least_length).map(drop)
}

pub(super) fn preserve(_: &mut Hal, _: Context, buffer: HalBuffer) -> Result<(), Fault> {
    buffer.bytes().preserve(1);
    Ok(())
}

/// Says whether the caller was the allocation's last owner.
pub(super) fn discard(_: &mut Hal, _: Context, buffer: HalBuffer) -> Result<i32, Fault> {
    Ok((buffer.bytes().preserve(-1) == -1).into())
}

pub(super) fn is_terminal(_: &mut Hal, _: Context, buffer: HalBuffer) -> Result<i32, Fault> {
    Ok((buffer.bytes().preserve(0) == 0).into())
}

pub(super) fn subspan<'s>(
    _: &mut Hal,
    _: Context<'s>,
    (buffer, offset, length): (HalBuffer<'s>, u64, u64),
) -> NewBuffer<'s> {
    Ok(buffer.range(offset, length)?.share(Kind::HAL_BUFFER)?.assume())
}

pub(super) fn length(_: &mut Hal, _: Context, buffer: HalBuffer) -> Result<u64, Fault> {
    Ok(buffer.bytes().len())
}

pub(super) fn load(_: &mut Hal, _: Context, source: (HalBuffer, u64, u32)) -> Result<u32, Fault> {
    let bytes = word_at(source)?.bytes().enumerate();
    Ok(bytes.fold(0, |word, (index, byte)| word | u32::from(byte) << (8 * index)))
}

pub(super) fn store(
    _: &mut Hal,
    _: Context,
    value: u32,
    target: (HalBuffer, u64, u32),
) -> Result<(), Fault> {
    let target = word_at(target)?;
    target.copy_from(Span::constant(&value.to_le_bytes()[..target.len()]))
}

fn word_at((buffer, offset, length): (HalBuffer<'_>, u64, u32)) -> Result<Span<'_>, Fault> {
    if length > 4 {
        return Err(Fault::InvalidArgument);
    }
    buffer.bytes().span().slice(offset, length.into())
}
