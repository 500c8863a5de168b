//! IREE's parameter archives: one or more headers, each with entries, their names and their data.

use core::ops::{ControlFlow, Range};

use super::flatbuffer::array;
use crate::parameters::{Parameter, ParameterIndex};

const MAGIC: &[u8] = b"IRPA";
const HEADER_SIZE: usize = 88;
const ENTRY_ALIGNMENT: usize = 16;
const TRUNCATED: &str = "it is truncated or damaged; copy or save it again";

/// Byte offsets in a header. The ranges count from the header's start.
mod header {
    pub const MAJOR_VERSION: usize = 4;
    pub const NEXT: usize = 16;
    pub const ENTRY_COUNT: usize = 32;
    pub const ENTRIES: usize = 40;
    pub const NAMES: usize = 56;
    pub const STORAGE: usize = 72;
}

/// Byte offsets in an entry, and its types.
mod entry {
    pub const TYPE: usize = 8;
    pub const NAME: usize = 20;
    pub const BODY: usize = 60;
    pub const PATTERN: usize = 68;
    pub const PATTERN_LENGTH: usize = 84;

    pub const SKIPPED: u32 = 0;
    pub const SPLAT: u32 = 1;
    pub const DATA: u32 = 2;
}

/// The index that an archive holds, searched in place.
pub struct Irpa;

impl ParameterIndex for Irpa {
    fn find(&self, file: &[u8], wanted: &[u8]) -> Option<Parameter> {
        let mut found = None;
        let mut visit = |name: &[u8], parameter| {
            found = (name == wanted).then_some(parameter);
            if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        walk(file, &mut visit).ok().and(found)
    }
}

/// The number of headers and entries in `file`, or what is wrong if one cannot be read.
pub fn check(file: &[u8]) -> Result<usize, &'static str> {
    walk(file, &mut |_, _| ControlFlow::Continue(()))
}

fn walk(
    file: &[u8],
    visit: &mut dyn FnMut(&[u8], Parameter) -> ControlFlow<()>,
) -> Result<usize, &'static str> {
    let (mut start, mut records) = (0, 0);
    loop {
        records += 1;
        if !file[start..].starts_with(MAGIC) {
            return Err(if start == 0 { "it does not start with IRPA" } else { TRUNCATED });
        }
        let fields = file[start..].get(..HEADER_SIZE).ok_or(TRUNCATED)?;
        if array(fields, header::MAJOR_VERSION) != Some([0; 2]) {
            return Err("its version is not 0; save it again with IREE 3");
        }
        let segment = |at| part(&(start..file.len()), fields, at);
        let (names, storage) = (segment(header::NAMES)?, segment(header::STORAGE)?);
        let mut entries = &file[segment(header::ENTRIES)?];
        for _ in 0..number(fields, header::ENTRY_COUNT)? {
            records += 1;
            // Headers that shared their entries could make this take quadratic time.
            if records > file.len() / entry::BODY {
                return Err(TRUNCATED);
            }
            let record = entries.get(..number(entries, 0)?).filter(|it| it.len() >= entry::BODY);
            let record = record.ok_or(TRUNCATED)?;
            if let Some(parameter) = parameter(record, &storage)?
                && visit(&file[part(&names, record, entry::NAME)?], parameter).is_break()
            {
                return Ok(records);
            }
            let size = record.len().next_multiple_of(ENTRY_ALIGNMENT);
            entries = entries.get(size..).unwrap_or_default();
        }
        match number(fields, header::NEXT)? {
            0 => return Ok(records),
            next if next < file.len() - start => start += next,
            _ => return Err(TRUNCATED),
        }
    }
}

fn parameter(record: &[u8], storage: &Range<usize>) -> Result<Option<Parameter>, &'static str> {
    Ok(Some(match array(record, entry::TYPE).map(u32::from_le_bytes) {
        Some(entry::SKIPPED) => return Ok(None),
        Some(entry::DATA) => Parameter::Stored(part(storage, record, entry::BODY)?),
        Some(entry::SPLAT) => {
            let length = array(record, entry::BODY).map(u64::from_le_bytes).ok_or(TRUNCATED)?;
            let period = record.get(entry::PATTERN_LENGTH).copied().unwrap_or(0);
            let bytes: [u8; 16] = array(record, entry::PATTERN).ok_or(TRUNCATED)?;
            if !matches!(period, 1 | 2 | 4 | 8 | 16) {
                return Err(TRUNCATED);
            }
            let pattern = core::array::from_fn(|at| bytes[at % usize::from(period)]);
            Parameter::Splat { length, pattern }
        }
        _ => return Err("an entry refers to another file; join them with iree-convert-parameters"),
    }))
}

/// The part of `whole` whose offset and length are stored at `at`.
fn part(whole: &Range<usize>, fields: &[u8], at: usize) -> Result<Range<usize>, &'static str> {
    let (offset, length) = (number(fields, at)?, number(fields, at + 8)?);
    if length == 0 {
        return Ok(0..0);
    }
    let end = offset.checked_add(length).filter(|&end| end <= whole.len()).ok_or(TRUNCATED)?;
    Ok(whole.start + offset..whole.start + end)
}

fn number(fields: &[u8], at: usize) -> Result<usize, &'static str> {
    array(fields, at).and_then(|bytes| u64::from_le_bytes(bytes).try_into().ok()).ok_or(TRUNCATED)
}
