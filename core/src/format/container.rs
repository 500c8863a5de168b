//! Finds the flatbuffer in a `.vmfb`, which is usually a ZIP file with the module stored first.

use core::ops::Range;

use super::flatbuffer::array;
use crate::{Defect, Error};

const ZIP_MAGIC: &[u8] = b"PK\x03\x04";
const ZIP_NAME_LENGTH: usize = 26;
const ZIP_EXTRA_LENGTH: usize = 28;
const ZIP_NAME: usize = 30;
const ENTRY_NAME: &[u8] = b"module.fb";
const IDENTIFIER: [u8; 4] = *b"IREE";
/// Constants stored outside the flatbuffer start at the next multiple of this.
const RODATA_ALIGNMENT: usize = 64;

/// The range of the flatbuffer without its size prefix, and where the constants after it start.
pub fn locate(file: &[u8]) -> Result<(Range<usize>, usize), Error> {
    let is_zip = file.starts_with(ZIP_MAGIC);
    let prefix = if is_zip { first_entry(file)? } else { 0 };
    match array(file, prefix + 8) {
        Some(IDENTIFIER) => {}
        None if is_zip || file.is_empty() => return Err(Defect::Truncated.into()),
        _ => return Err(Error::NotAModule),
    }
    let length = array(file, prefix).map_or(0, u32::from_le_bytes) as usize;
    let start = prefix + 4;
    if length > file.len() - start {
        return Err(Defect::Truncated.into());
    }
    Ok((start..start + length, (start + length).next_multiple_of(RODATA_ALIGNMENT)))
}

fn first_entry(file: &[u8]) -> Result<usize, Error> {
    let length_at = |at| array(file, at).map(u16::from_le_bytes).ok_or(Defect::Truncated);
    let name_end = ZIP_NAME + usize::from(length_at(ZIP_NAME_LENGTH)?);
    if file.get(ZIP_NAME..name_end).ok_or(Defect::Truncated)? != ENTRY_NAME {
        return Err(Error::NotAModule);
    }
    Ok(name_end + usize::from(length_at(ZIP_EXTRA_LENGTH)?))
}
