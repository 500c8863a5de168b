//! Views of bytes that may overlap, at any alignment.

#![allow(unsafe_code)]

use core::cell::Cell;
use core::marker::PhantomData;

use bytemuck::Pod;

use crate::Fault;

/// Bytes that are read and written by copying, like a `&[Cell<u8>]` that may be read-only.
///
/// Every access is checked. Values are little-endian, as is every target that Yuree builds for.
#[derive(Clone, Copy, Debug)]
pub struct Span<'s> {
    start: *mut u8,
    length: usize,
    access: Access,
    memory: PhantomData<&'s [Cell<u8>]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(usize)]
enum Access {
    /// Made from a `&[u8]`: nothing writes these bytes while the span lives.
    Constant,
    /// Read-only through this span, though another may write the same bytes.
    Read,
    Write,
}

impl<'s> Span<'s> {
    /// A read-only view of `bytes`.
    #[inline]
    pub const fn constant(bytes: &'s [u8]) -> Self {
        let start = bytes.as_ptr().cast_mut();
        Self { start, length: bytes.len(), access: Access::Constant, memory: PhantomData }
    }

    /// A read-only view of `bytes` that [`Span::as_constant`] does not give back.
    pub(crate) const fn borrowed(bytes: &'s [u8]) -> Self {
        Self { access: Access::Read, ..Self::constant(bytes) }
    }

    /// A writable view of `cells`.
    #[inline]
    pub const fn of_cells<T: Pod>(cells: &'s [Cell<T>]) -> Self {
        let start = cells.as_ptr().cast_mut().cast();
        Self { start, length: size_of_val(cells), access: Access::Write, memory: PhantomData }
    }

    /// The length in bytes.
    #[inline]
    pub const fn len(self) -> usize {
        self.length
    }

    /// Whether there are no bytes.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.length == 0
    }

    /// Whether the bytes may be written through this view.
    #[inline]
    pub fn is_writable(self) -> bool {
        self.access == Access::Write
    }

    /// The first byte's address, for kernels. It may be written only if [`Span::is_writable`].
    #[inline]
    pub const fn as_ptr(self) -> *mut u8 {
        self.start
    }

    /// The same bytes, without the right to write them.
    #[inline]
    pub fn read_only(self) -> Self {
        if self.is_writable() { Self { access: Access::Read, ..self } } else { self }
    }

    /// The `length` bytes at `offset`.
    #[inline]
    pub fn slice(self, offset: u64, length: u64) -> Result<Self, Fault> {
        match (self.length as u64).checked_sub(offset) {
            Some(rest) if length <= rest => Ok(Self {
                start: self.start.wrapping_add(offset as usize),
                length: length as usize,
                ..self
            }),
            _ => Err(Fault::OutOfBounds),
        }
    }

    /// The `count` elements of `size` bytes that start at element `index`.
    #[inline]
    pub fn elements(self, size: usize, index: u64, count: u64) -> Result<Self, Fault> {
        self.slice(index.saturating_mul(size as u64), count.saturating_mul(size as u64))
    }

    /// Reads element `index`, taking the bytes as an array of `T`.
    #[inline]
    pub fn get<T: Pod>(self, index: u64) -> Result<T, Fault> {
        let element = self.element::<T>(index)?;
        // SAFETY: `element` is in bounds, and any bytes are a valid `T`.
        Ok(unsafe { element.read_unaligned() })
    }

    /// Writes element `index`, taking the bytes as an array of `T`.
    #[inline]
    pub fn set<T: Pod>(self, index: u64, value: T) -> Result<(), Fault> {
        let element = self.element::<T>(index)?;
        self.check_writable()?;
        // SAFETY: `element` is in bounds, and writable spans come only from cells of plain data.
        unsafe { element.write_unaligned(value) };
        Ok(())
    }

    /// Each byte in turn.
    pub fn bytes(self) -> impl Iterator<Item = u8> + Clone + 's {
        (0..self.length as u64).map_while(move |index| self.get(index).ok())
    }

    /// Up to eight bytes, as a number.
    pub(crate) fn little_endian(self) -> u64 {
        (0..self.length as u64)
            .rev()
            .fold(0, |bits, at| bits << 8 | self.get(at).map_or(0, |it: u8| u64::from(it)))
    }

    /// Whether the bytes are those of `text`.
    pub fn equals(self, text: &str) -> bool {
        self.length == text.len() && self.bytes().eq(text.bytes())
    }

    /// Copies `source`, which must be as long and may overlap.
    #[inline]
    pub fn copy_from(self, source: Span<'_>) -> Result<(), Fault> {
        self.check_writable()?;
        if source.length != self.length {
            return Err(Fault::OutOfBounds);
        }
        let distance = self.start.addr().abs_diff(source.start.addr());
        // SAFETY: both spans are valid for this length, and `self` is writable.
        unsafe {
            if !cfg!(target_os = "none") {
                self.start.copy_from(source.start, self.length);
            } else if distance >= self.length {
                self.start.copy_from_nonoverlapping(source.start, self.length);
            } else {
                // Overlap is rare, and `memmove` would take 1.5 KiB of flash.
                for step in 0..self.length {
                    let at = if self.start < source.start { step } else { self.length - 1 - step };
                    self.start.add(at).write_volatile(source.start.add(at).read());
                }
            }
        }
        Ok(())
    }

    /// Repeats the low `size` bytes of `pattern`. `size` is 1, 2, 4 or 8 and divides the length.
    pub fn fill(self, pattern: u64, size: usize) -> Result<(), Fault> {
        self.check_writable()?;
        let word = match size {
            1 => u64::from(pattern as u8) * 0x0101_0101_0101_0101,
            2 => u64::from(pattern as u16) * 0x0001_0001_0001_0001,
            4 => u64::from(pattern as u32) * 0x0000_0001_0000_0001,
            8 => pattern,
            _ => return Err(Fault::InvalidArgument),
        };
        if self.length & (size - 1) != 0 {
            return Err(Fault::InvalidArgument);
        }
        // SAFETY: the span is valid and writable, and no reference to its bytes is in use while
        // this one lives: others are cells or spans, on this thread.
        let bytes = unsafe { core::slice::from_raw_parts_mut(self.start, self.length) };
        let word = word.to_le_bytes();
        if word == [word[0]; 8] {
            bytes.fill(word[0]);
        } else {
            let (words, rest) = bytes.as_chunks_mut();
            words.fill(word);
            rest.iter_mut().zip(word).for_each(|(byte, value)| *byte = value);
        }
        Ok(())
    }

    /// The bytes as a slice, if they lie in memory that nothing writes, such as a module.
    #[inline]
    pub fn as_constant(self) -> Option<&'s [u8]> {
        // SAFETY: constant spans come from a `&'s [u8]`.
        (self.access == Access::Constant).then(|| unsafe { self.assume_unchanging() })
    }

    /// The bytes as a slice.
    ///
    /// # Safety
    /// Nothing may write the bytes while the slice is in use.
    #[inline]
    pub(crate) unsafe fn assume_unchanging(self) -> &'s [u8] {
        // SAFETY: the span is valid for `'s`, and the caller rules out writes.
        unsafe { core::slice::from_raw_parts(self.start, self.length) }
    }

    /// The same span, with any lifetime.
    ///
    /// # Safety
    /// The result may not be used once `'s` has ended.
    pub(crate) unsafe fn outliving<'t>(self) -> Span<'t> {
        Span { start: self.start, length: self.length, access: self.access, memory: PhantomData }
    }

    #[inline]
    fn element<T>(self, index: u64) -> Result<*mut T, Fault> {
        if index < (self.length / size_of::<T>()) as u64 {
            Ok(self.start.cast::<T>().wrapping_add(index as usize))
        } else {
            Err(Fault::OutOfBounds)
        }
    }

    #[inline]
    fn check_writable(self) -> Result<(), Fault> {
        if self.is_writable() { Ok(()) } else { Err(Fault::ReadOnly) }
    }
}

/// Takes `words` as the most cells of `T` that fit; none if they are not aligned for it.
#[inline]
pub(super) fn cast_cells<T: Pod>(words: &[Cell<u32>]) -> &[Cell<T>] {
    let start = words.as_ptr().cast::<Cell<T>>();
    if !start.is_aligned() {
        return &[];
    }
    // SAFETY: the slice is aligned and lies within `words`. Both types are cells of plain data, so
    // any bytes written through one are valid through the other.
    unsafe { core::slice::from_raw_parts(start, size_of_val(words) / size_of::<T>()) }
}

const _: () = assert!(cfg!(target_endian = "little"), "modules and tensors are little-endian");
