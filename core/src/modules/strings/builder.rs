//! Makes strings in two passes: one that measures, and one that writes.

use core::fmt::{self, Debug, Write};
use core::task::Poll;

use super::{Kept, Made};
use crate::memory::{Buffer, Handle, Kind, Owned, Span, Store};
use crate::vm::native::Context;
use crate::{Error, Fault};

/// About as many instructions as formatting a number takes.
const FUEL_PER_NUMBER: u64 = 32;

pub struct Builder<'s> {
    store: &'s Store<'s>,
    /// Absent in the first pass.
    target: Option<Span<'s>>,
    length: u32,
}

impl Builder<'_> {
    pub fn push(&mut self, text: Span<'_>) -> Result<(), Fault> {
        let too_long = Error::Limit { what: "bytes in a string", most: u32::MAX as usize };
        let end = u32::try_from(u64::from(self.length) + text.len() as u64);
        let end = end.map_err(|_| self.store.report(too_long))?;
        if let Some(target) = self.target {
            target.slice(self.length.into(), text.len() as u64)?.copy_from(text)?;
            self.store.fuel().spend_on_bytes(text.len());
        }
        self.length = end;
        Ok(())
    }

    pub fn push_str(&mut self, text: &str) -> Result<(), Fault> {
        self.push(Span::constant(text.as_bytes()))
    }

    /// Writes a number. A float gets the fewest digits that read back as the same float.
    pub fn show(&mut self, number: &dyn Debug) -> Result<(), Fault> {
        let mut digits = heapless::String::<32>::new();
        write!(digits, "{number:?}").map_err(|fmt::Error| Fault::OutOfBounds)?;
        self.store.fuel().spend(FUEL_PER_NUMBER);
        self.push_str(&digits)
    }
}

/// Makes the short string that `write` writes.
pub fn string_of<'s>(
    store: &'s Store<'s>,
    write: impl Fn(&mut Builder<'s>) -> Result<(), Fault>,
) -> Result<Owned<'s, Buffer<'s>>, Fault> {
    let mut measure = Builder { store, target: None, length: 0 };
    write(&mut measure)?;
    let string = Buffer::new(store, Kind::BUFFER, measure.length.into())?;
    write(&mut Builder { store, target: Some(string.span()), length: 0 })?;
    Ok(string)
}

/// Makes a string of `count` pieces, pausing between any two.
pub fn build<'s>(
    context: Context<'s>,
    count: u32,
    piece: impl Fn(u32, &mut Builder<'s>) -> Result<(), Fault>,
) -> Made<'s, Buffer<'s>> {
    let (store, result) = (context.store(), Kept::Result.slot(context)?);
    loop {
        let string = result.get().map(Buffer::assume);
        // The progress holds the number of pieces done, and above that the number of bytes.
        let progress = context.progress().take();
        let length = (progress >> 32) as u32;
        let mut builder = Builder { store, target: string.map(Buffer::span), length };
        for index in progress as u32..count {
            piece(index, &mut builder)?;
            if !store.fuel().spend(1) {
                context.progress().set(u64::from(builder.length) << 32 | u64::from(index + 1));
                return Ok(Poll::Pending);
            }
        }
        match string {
            Some(string) => return Ok(Poll::Ready(string.retain())),
            None => result.put(Some(Buffer::new(store, Kind::BUFFER, builder.length.into())?)),
        }
    }
}
