//! The wrapping that CUDA and Vulkan executables have in common.

use yuree_core::format::flatbuffer::Table;

use crate::Error;

/// Since IREE 3.9: the magic, a `u32` version, the `u64` length of the rest, and zeros.
const HEADER_LENGTH: usize = 64;

/// The root table of an executable whose flatbuffer has the identifier `magic`.
pub fn root<'a>(code: &'a [u8], magic: [u8; 4]) -> Result<Table<'a>, Error> {
    let buffer = if code.starts_with(&magic) { after_header(code)? } else { code };
    let root = Table::behind(buffer, 0).filter(|_| array(buffer, 4) == Some(magic));
    root.ok_or(Error::Damaged("it has the wrong identifier"))
}

/// The text in `field`, which names a kernel.
pub fn name(table: Table<'_>, field: usize) -> Option<&str> {
    let name = str::from_utf8(table.bytes(field)?).ok()?;
    (!name.is_empty() && !name.contains(char::is_control)).then_some(name)
}

fn array<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    bytes.get(at..)?.first_chunk().copied()
}

fn after_header(code: &[u8]) -> Result<&[u8], Error> {
    let rest = array(code, 8).and_then(|length| {
        code.get(HEADER_LENGTH..)?.get(..u64::from_le_bytes(length).try_into().ok()?)
    });
    match array(code, 4).map_or(0, u32::from_le_bytes) {
        0 => rest.ok_or(Error::Damaged("it is cut short")),
        version => Err(Error::HeaderVersion(version)),
    }
}
