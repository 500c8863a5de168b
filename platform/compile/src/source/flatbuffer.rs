//! FlatBuffers, read with no schema. A table is its position in the file, and a field its number.

/// `None` is something out of bounds. An absent field reads as zero, or as empty.
#[derive(Clone, Copy)]
pub struct File<'b>(pub &'b [u8]);

impl<'b> File<'b> {
    pub fn root(self) -> Option<usize> {
        self.follow(0)
    }

    /// The position of a field, if it is present.
    fn field(self, table: usize, number: usize) -> Option<usize> {
        let vtable = table.checked_add_signed((self.i32(table)? as isize).checked_neg()?)?;
        let entry = |at| Some(usize::from(u16::from_le_bytes(self.array(vtable + at)?)));
        let slot = Some(4 + 2 * number).filter(|&slot| Some(slot) < entry(0))?;
        entry(slot).filter(|&offset| offset != 0).map(|offset| table + offset)
    }

    pub fn byte(self, table: usize, number: usize) -> u8 {
        self.field(table, number).and_then(|at| self.0.get(at).copied()).unwrap_or(0)
    }

    pub fn index(self, table: usize, number: usize) -> Option<usize> {
        self.field(table, number).map_or(Some(0), |at| self.i32(at)?.try_into().ok())
    }

    pub fn text(self, table: usize, number: usize) -> String {
        String::from_utf8_lossy(self.vector(table, number, 1).unwrap_or_default().1).into()
    }

    pub fn table(self, table: usize, number: usize) -> Option<usize> {
        self.follow(self.field(table, number)?)
    }

    pub fn tables(self, table: usize, number: usize) -> Option<Vec<usize>> {
        let (start, bytes) = self.vector(table, number, 4)?;
        (start..start + bytes.len()).step_by(4).map(|at| self.follow(at)).collect()
    }

    pub fn numbers<T, const N: usize>(
        self,
        table: usize,
        number: usize,
        decode: fn([u8; N]) -> T,
    ) -> Option<Vec<T>> {
        Some(self.vector(table, number, N)?.1.as_chunks().0.iter().copied().map(decode).collect())
    }

    pub fn indices(self, table: usize, number: usize) -> Option<Vec<usize>> {
        let numbers = self.numbers(table, number, i32::from_le_bytes)?;
        numbers.into_iter().map(|index| index.try_into().ok()).collect()
    }

    /// The position and the bytes of a vector's elements.
    fn vector(self, table: usize, number: usize, element_size: usize) -> Option<(usize, &'b [u8])> {
        let Some(field) = self.field(table, number) else { return Some((0, &[])) };
        let start = self.follow(field)? + 4;
        let length = usize::try_from(self.i32(start - 4)?).ok()?.checked_mul(element_size)?;
        Some((start, self.0.get(start..)?.get(..length)?))
    }

    fn follow(self, at: usize) -> Option<usize> {
        at.checked_add(self.i32(at)?.try_into().ok()?)
    }

    fn i32(self, at: usize) -> Option<i32> {
        self.array(at).map(i32::from_le_bytes)
    }

    fn array<const N: usize>(self, at: usize) -> Option<[u8; N]> {
        self.0.get(at..)?.first_chunk().copied()
    }
}
