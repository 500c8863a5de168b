//! The records of a `.vmla` file, which `docs/program-format.md` specifies.

use core::ops::Range;

use bytemuck::{CheckedBitPattern, NoUninit, Pod, Zeroable};
use crc::{CRC_32_ISO_HDLC, Crc, Table};
use yuree_core::ElementType;

pub const MAGIC: [u8; 4] = *b"VMLA";
pub const VERSION: u32 = 1;
/// The checksum covers all from here on.
pub const FIRST_SUMMED_BYTE: usize = 12;
/// The memory of a program is aligned to this, which suits any element.
pub const ALIGNMENT: usize = 8;
pub const MOST_MEMORY_BYTES: u32 = 1 << 30;
pub const MOST_INPUTS: u32 = 64;
pub const MOST_OPERANDS: usize = 24;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FileHeader {
    pub magic: [u8; 4],
    pub version: u32,
    pub checksum: u32,
    pub length: u32,
    /// For state, tensors and scratch.
    pub memory_bytes: u32,
    /// Of [`PortRecord`]s.
    pub inputs: List,
    pub outputs: List,
    /// Of [`StateRecord`]s.
    pub state: List,
    /// Of [`Entry`]s.
    pub layers: List,
    /// That of the function.
    pub name: List,
}

/// Records that follow one another in the file, or the bytes of UTF-8 text.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct List {
    pub start: u32,
    pub count: u32,
}

/// Bytes of the file or of the memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Place {
    pub start: u32,
    pub length: u32,
}

/// An input or a result.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PortRecord {
    pub place: Place,
    pub element: ElementType,
    /// Zero if it is not quantised.
    pub scale: f32,
    pub zero_point: i32,
    /// Text with each size and an `x` after it.
    pub shape: List,
    pub name: List,
}

/// What the next bytes of the memory hold after a reset.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct StateRecord {
    pub length: u32,
    /// Bytes that repeat until there are so many.
    pub pattern: List,
}

/// One layer. Its record says nothing of where its operands are, so many entries can share one.
#[derive(Clone, Copy, NoUninit, CheckedBitPattern)]
#[repr(C)]
pub struct Entry {
    pub kind: EntryKind,
    /// How many operands are in the file, how many in the memory are read, and how many written.
    pub constants: u8,
    pub reads: u8,
    pub writes: u8,
    pub record: u32,
    /// Where the operands' [`Place`]s are, in that order.
    pub places: u32,
    pub scratch: Place,
}

#[derive(Clone, Copy, PartialEq, Eq, NoUninit, CheckedBitPattern)]
#[repr(u8)]
pub enum EntryKind {
    /// A [`Layer`](crate::layer::Layer), whose buffers are the operands.
    Strided,
    /// A [`Convolution`](crate::layer::Convolution): weights, scales, input, output.
    Convolution,
    /// With no record: 256 bytes, input, output.
    Table,
    /// A [`Sum`](crate::layer::Sum): two inputs, output.
    Sum,
}

impl Entry {
    pub fn operands(&self) -> usize {
        usize::from(self.constants) + usize::from(self.reads) + usize::from(self.writes)
    }
}

impl Place {
    /// It is past any memory if its end would wrap.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start.saturating_add(self.length) as usize
    }

    pub fn overlaps(self, other: Self) -> bool {
        let (one, other) = (self.range(), other.range());
        one.start.max(other.start) < one.end.min(other.end)
    }
}

/// The CRC-32 of zlib.
pub fn checksum(bytes: &[u8]) -> u32 {
    /// Each table takes 1 KiB.
    const TABLES: usize = if cfg!(bare) { 1 } else { 16 };
    static CRC: Crc<u32, Table<TABLES>> = Crc::<u32, Table<TABLES>>::new(&CRC_32_ISO_HDLC);
    CRC.checksum(bytes)
}

/// Writes the checksum of a whole file into its header, if it has one.
pub fn seal(file: &mut [u8]) {
    if let Some((start, summed)) = file.split_at_mut_checked(FIRST_SUMMED_BYTE) {
        start[core::mem::offset_of!(FileHeader, checksum)..]
            .copy_from_slice(&checksum(summed).to_le_bytes());
    }
}
