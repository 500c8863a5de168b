//! Finding devices, asking what they support, and loading executables on them.

use super::{Hal, Hint32, Hint64};
use crate::hal::{Allocator, DeviceRef, Executable};
use crate::memory::{Buffer, Handle, Object, Owned, Span};
use crate::vm::native::{Context, Ignored, Repeated};
use crate::{Error, Fault, Text, limits};

type NewDevice<'s> = Owned<'s, DeviceRef<'s>>;

pub fn count(hal: &mut Hal, _: Context) -> Result<u32, Fault> {
    Ok(hal.devices.len() as u32)
}

pub fn get<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    index: u32,
) -> Result<Option<NewDevice<'s>>, Fault> {
    if hal.device(index).is_err() {
        return Ok(None);
    }
    Ok(Some(DeviceRef::get(context.store(), index)?.retain()))
}

/// All devices share the arena, so the first candidate is as good as any.
pub fn select<'s>(
    _: &mut Hal,
    _: Context<'s>,
    _: (Hint32, Hint32, Hint64),
    mut candidates: Repeated<'s, (DeviceRef<'s>, i64)>,
) -> Result<(NewDevice<'s>, i64), Fault> {
    let (device, affinity) = candidates.next().ok_or(Fault::InvalidArgument)??;
    Ok((device.retain(), affinity))
}

pub fn allocator<'s>(
    _: &mut Hal,
    _: Context<'s>,
    device: DeviceRef<'s>,
) -> Result<Owned<'s, Allocator<'s>>, Fault> {
    device.allocator()
}

/// Gives whether the key is known, and its value.
pub fn query<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    device: DeviceRef<'s>,
    (category, key): (Buffer<'s>, Buffer<'s>),
) -> Result<(i32, i64), Fault> {
    let (device, category, key) = (hal.device(device.index())?, category.span(), key.span());
    context.store().fuel().spend(key.len() as u64);
    let value = if key.len() > limits::NAME_LENGTH {
        None
    } else if category.equals("hal.device.id") {
        Some(device.identifiers().iter().any(|name| matches_glob(name, key)).into())
    } else if category.equals("hal.executable.format") {
        Some(device.formats().iter().any(|format| key.equals(format)).into())
    } else {
        device.query(category, key)
    };
    Ok((value.is_some().into(), value.unwrap_or(0)))
}

pub fn create_executable<'s>(
    hal: &mut Hal,
    _: Context<'s>,
    (device, _): (DeviceRef<'s>, Hint64),
    (format, code, constants): (Buffer<'s>, Buffer<'s>, Option<Buffer<'s>>),
) -> Result<Owned<'s, Executable<'s>>, Fault> {
    let (driver, format) = (hal.device(device.index())?, format.span());
    if !driver.formats().iter().any(|known| format.equals(known)) {
        let formats = Text::from_bytes(format.bytes());
        let supported = Text::list(driver.formats().iter().copied());
        return Err(code.object().store().report(Error::NoDevice { formats, supported }));
    }
    Executable::new(device, *driver.load_executable(format, code, constants)?)
}

pub fn find_kernel<'s>(
    hal: &mut Hal,
    context: Context<'s>,
    executable: Executable<'s>,
    name: Buffer<'s>,
) -> Result<u64, Fault> {
    let name = name.span().as_constant().ok_or(Fault::InvalidArgument)?;
    match hal.device(executable.device())?.find_kernel(executable.loaded()?, name) {
        Some(kernel) => Ok(kernel.into()),
        None => Err(context.store().report_defect(crate::Defect::Reference)),
    }
}

pub fn create_channel<'s>(
    _: &mut Hal,
    _: Context<'s>,
    _: Ignored<(DeviceRef<'s>, i64, i64)>,
    _: Ignored<(Buffer<'s>, Buffer<'s>, i32, i32)>,
) -> Result<Owned<'s, Object<'s>>, Fault> {
    Err(Fault::Unsupported)
}

pub fn split_channel<'s>(
    _: &mut Hal,
    _: Context<'s>,
    _: Ignored<(Object<'s>, i32, i32, i64)>,
) -> Result<Owned<'s, Object<'s>>, Fault> {
    Err(Fault::Unsupported)
}

pub fn channel_rank_and_count(
    _: &mut Hal,
    _: Context,
    _: Ignored<Object>,
) -> Result<(i32, i32), Fault> {
    Err(Fault::Unsupported)
}

/// Whether `name` matches `pattern`, in which `*` is any run of bytes and `?` any one.
fn matches_glob(name: &str, pattern: Span<'_>) -> bool {
    // Bit `n` is set while the pattern so far can match the first `n` bytes of the name.
    let mut reached = 1u32;
    for wanted in pattern.bytes() {
        reached = if wanted == b'*' {
            reached | reached.wrapping_neg()
        } else {
            let bits =
                name.bytes().zip(0..31).filter(|&(byte, _)| wanted == byte || wanted == b'?');
            (reached & bits.fold(0, |all, (_, bit)| all | 1 << bit)) << 1
        };
    }
    reached.unbounded_shr(name.len() as u32) & 1 != 0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn globs_match_as_in_a_shell() {
        let matches =
            |pattern: &str| matches_glob("local-sync", Span::constant(pattern.as_bytes()));
        assert!(
            ["local*", "*", "local-sync", "l?cal*c", "*-*", "local-sync*"].map(matches)
                == [true; 6]
        );
        assert!(["local", "", "cuda*", "local-sync?", "*task"].map(matches) == [false; 5]);
    }
}
