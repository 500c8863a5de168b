//! Reads flatbuffer tables without trusting them.
//!
//! Whatever points outside the buffer reads as absent. The module's checks then find what is
//! missing, and since they use these same readers, what they pass is what runs.

/// A table: fields found by number through its vtable.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    buffer: &'a [u8],
    at: usize,
}

impl<'a> Table<'a> {
    /// The table that the offset stored at `at` leads to.
    pub fn behind(buffer: &'a [u8], at: usize) -> Option<Self> {
        Some(Self { buffer, at: follow(buffer, at)? })
    }

    /// A `uint32` or `int32` field. One that has its default value is absent.
    pub fn u32(self, field: usize) -> Option<u32> {
        array(self.buffer, self.field(field)?).map(u32::from_le_bytes)
    }

    /// A struct that is stored inline, as its `N` bytes.
    pub fn inline<const N: usize>(self, field: usize) -> Option<[u8; N]> {
        array(self.buffer, self.field(field)?)
    }

    /// A `uint64` field.
    pub fn u64(self, field: usize) -> Option<u64> {
        array(self.buffer, self.field(field)?).map(u64::from_le_bytes)
    }

    /// A field that is a table.
    pub fn table(self, field: usize) -> Option<Self> {
        Self::behind(self.buffer, self.field(field)?)
    }

    /// Whether the field is present.
    pub fn has(self, field: usize) -> bool {
        self.field(field).is_some()
    }

    /// Where the items of a vector lie, if all of them are in the buffer.
    pub(crate) fn vector(self, field: usize, item_size: usize) -> Option<Vector> {
        let at = follow(self.buffer, self.field(field)?)?;
        let count = u32::from_le_bytes(array(self.buffer, at)?);
        let start = at + 4;
        let fits = (count as usize).checked_mul(item_size)? <= self.buffer.len() - start;
        fits.then_some(Vector { start: start as u32, count })
    }

    /// A string, or a vector of bytes.
    pub fn bytes(self, field: usize) -> Option<&'a [u8]> {
        self.items(field, 1)
    }

    /// The bytes of a vector of numbers or structs.
    pub fn items(self, field: usize, item_size: usize) -> Option<&'a [u8]> {
        let vector = self.vector(field, item_size)?;
        self.buffer.get(vector.start as usize..)?.get(..vector.len() * item_size)
    }

    /// The tables of a vector. An absent vector has none.
    pub fn tables(self, field: usize) -> impl Iterator<Item = Self> {
        let vector = self.vector(field, 4).unwrap_or_default();
        (0..vector.count).map_while(move |index| vector.table(self.buffer, index))
    }

    /// Where in the buffer a field is stored, if it is present.
    pub fn field(self, field: usize) -> Option<usize> {
        let back = i32::from_le_bytes(array(self.buffer, self.at)?);
        let vtable = self.at.checked_add_signed((back as isize).checked_neg()?)?;
        let entry = 4 + 2 * field;
        if entry + 2 > u16::from_le_bytes(array(self.buffer, vtable)?).into() {
            return None;
        }
        let offset = u16::from_le_bytes(array(self.buffer, vtable + entry)?);
        (offset != 0).then_some(self.at + usize::from(offset))
    }
}

/// The place of a vector's items in a buffer.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Vector {
    pub start: u32,
    pub count: u32,
}

impl Vector {
    pub fn len(self) -> usize {
        self.count as usize
    }

    /// Item `index` of a vector of tables.
    pub fn table(self, buffer: &[u8], index: u32) -> Option<Table<'_>> {
        (index < self.count).then_some(())?;
        Table::behind(buffer, self.start as usize + 4 * index as usize)
    }
}

#[inline]
pub(crate) fn array<const N: usize>(buffer: &[u8], at: usize) -> Option<[u8; N]> {
    buffer.get(at..)?.first_chunk().copied()
}

fn follow(buffer: &[u8], at: usize) -> Option<usize> {
    at.checked_add(u32::from_le_bytes(array(buffer, at)?) as usize)
}
