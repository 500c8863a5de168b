//! The `vm.buffer` instructions.
//!
//! Loads, stores and fills count in elements; the others count in bytes.

use bytemuck::Pod;

use super::{Machine, Reader};
use crate::Fault;
use crate::memory::{Buffer, Kind, Span};
use crate::vm::isa::{Class, Op, Scalar};

/// The key of `vm.buffer.hash`, which is SipHash-2-4 with the bytes 0 to 15.
#[cfg(feature = "hash")]
const HASH_KEY: (u64, u64) = (0x0706_0504_0302_0100, 0x0F0E_0D0C_0B0A_0908);

impl<'s> Reader<'s> {
    #[inline]
    fn span(&mut self) -> Result<Span<'s>, Fault> {
        Ok(self.slot().require::<Buffer>()?.span())
    }

    #[inline]
    fn writable_span(&mut self) -> Result<Span<'s>, Fault> {
        self.slot().require::<Buffer>()?.writable_span()
    }

    #[inline]
    pub(super) fn load<T: Pod, R: Scalar>(&mut self, widen: impl Fn(T) -> R) -> Result<(), Fault> {
        let value = self.span()?.get(self.input())?;
        self.output(widen(value));
        Ok(())
    }

    #[inline]
    pub(super) fn store<A: Scalar, T: Pod>(
        &mut self,
        narrow: impl Fn(A) -> T,
    ) -> Result<(), Fault> {
        self.writable_span()?.set(self.input(), narrow(self.input()))
    }

    /// A buffer, an offset and a length.
    fn range(&mut self) -> Result<Span<'s>, Fault> {
        self.span()?.slice(self.input(), self.input())
    }

    /// Two buffers with an offset each, and one length.
    fn ranges(&mut self, writes_second: bool) -> Result<(Span<'s>, Span<'s>), Fault> {
        let (first, offset) = (self.span()?, self.input());
        let second = if writes_second { self.writable_span()? } else { self.span()? };
        let second = second.slice(self.input(), self.input())?;
        Ok((first.slice(offset, second.len() as u64)?, second))
    }
}

impl<'s> Machine<'s> {
    pub(super) fn buffer_op(&self, op: Op, read: &mut Reader<'s>) -> Result<(), Fault> {
        let fuel = self.store.fuel();
        match op {
            Op::BufferAlloc | Op::BufferClone => {
                let buffer = match op {
                    Op::BufferAlloc => Buffer::new(self.store, Kind::BUFFER, read.input())?,
                    _ => Buffer::copy_of(self.store, Kind::BUFFER, read.range()?)?,
                };
                // No access depends on alignment, so the one asked for does not matter.
                read.input::<u32>();
                read.slot().put(Some(buffer));
            }
            Op::BufferLength => {
                let length = read.span()?.len();
                read.output(length as u64);
            }
            Op::BufferCopy => {
                let (source, target) = read.ranges(true)?;
                target.copy_from(source)?;
                fuel.spend_on_bytes(target.len());
            }
            Op::BufferCompare => {
                let (left, right) = read.ranges(false)?;
                read.output(u32::from(left.bytes().eq(right.bytes())));
                fuel.spend(left.len() as u64 / 4);
            }
            #[cfg(feature = "hash")]
            Op::BufferHash => {
                use core::hash::Hasher;
                let span = read.range()?;
                let mut hasher = siphasher::sip::SipHasher24::new_with_keys(HASH_KEY.0, HASH_KEY.1);
                span.bytes().for_each(|byte| hasher.write(&[byte]));
                read.output(hasher.finish());
                fuel.spend(span.len() as u64);
            }
            _ => {
                let (size, class) = match op {
                    Op::BufferFillI8 => (1, Class::Word),
                    Op::BufferFillI16 => (2, Class::Word),
                    Op::BufferFillI32 | Op::BufferFillF32 => (4, Class::Word),
                    _ => (8, Class::Wide),
                };
                let target = read.writable_span()?.elements(size, read.input(), read.input())?;
                target.fill(read.input_bits(class), size)?;
                fuel.spend_on_bytes(target.len());
            }
        }
        Ok(())
    }
}
