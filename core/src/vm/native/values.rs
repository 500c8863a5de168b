//! The Rust types of native functions' arguments and results.

use core::marker::PhantomData;
use core::task::Poll;

use super::Letters;
use crate::Fault;
use crate::memory::{Handle, Object, Owned};
use crate::vm::Registers;
use crate::vm::isa::{RegisterList, Scalar};

/// The arguments of a call, read from first to last.
#[derive(Clone, Copy)]
pub struct Arguments<'s> {
    registers: Registers<'s>,
    list: RegisterList<'s>,
    segments: RegisterList<'s>,
    next: usize,
    /// How many of the arguments before `next` do not have a segment of their own.
    grouped: isize,
}

impl<'s> Arguments<'s> {
    pub(in crate::vm) fn new(
        registers: Registers<'s>,
        list: RegisterList<'s>,
        segments: RegisterList<'s>,
    ) -> Self {
        Self { registers, list, segments, next: 0, grouped: 0 }
    }

    pub(super) fn end_uses(&self) {
        self.list.iter().for_each(|register| self.registers.end_use(register));
    }

    fn register(&mut self) -> u16 {
        self.next += 1;
        self.list.get(self.next - 1).unwrap_or(0)
    }

    fn number<T: Scalar>(&mut self) -> T {
        let register = self.register();
        self.registers.get(register)
    }

    fn object(&mut self) -> Option<Object<'s>> {
        let register = self.register();
        self.registers.try_slot(register)?.get()
    }
}

/// The registers that a call's results go to, written from first to last.
pub struct Destinations<'s> {
    registers: Registers<'s>,
    list: RegisterList<'s>,
    next: usize,
}

impl<'s> Destinations<'s> {
    pub(in crate::vm) fn new(registers: Registers<'s>, list: RegisterList<'s>) -> Self {
        Self { registers, list, next: 0 }
    }

    fn register(&mut self) -> u16 {
        self.next += 1;
        self.list.get(self.next - 1).unwrap_or(0)
    }
}

/// An argument of a native function: a number, a [`Handle`], an `Option` of one where null is
/// allowed, a tuple of arguments, or a [`Repeated`] group.
pub trait Parameter<'s>: Sized {
    /// Its letters in a signature.
    const LETTERS: Letters;
    /// Reads it, and moves on to the next argument.
    fn read(arguments: &mut Arguments<'s>) -> Result<Self, Fault>;
}

/// What a native function gives: nothing, a number, an [`Owned`] ref or an `Option` of one, a tuple
/// of those, or a [`Poll`] of any of them if the function can pause.
pub trait Results<'s> {
    /// Its letters in a signature.
    const LETTERS: Letters;
    /// Writes it to the caller's registers.
    fn write(self, destinations: &mut Destinations<'s>);
    /// Whether the function has yet to finish.
    fn is_pending(&self) -> bool {
        false
    }
}

macro_rules! numbers {
    ($($type:ty: $letter:literal)*) => {$(
        impl<'s> Parameter<'s> for $type {
            const LETTERS: Letters = Letters::of($letter);
            #[inline]
            fn read(arguments: &mut Arguments<'s>) -> Result<Self, Fault> {
                Ok(arguments.number())
            }
        }

        impl<'s> Results<'s> for $type {
            const LETTERS: Letters = Letters::of($letter);
            fn write(self, destinations: &mut Destinations<'s>) {
                let register = destinations.register();
                destinations.registers.set(register, self);
            }
        }
    )*};
}
numbers!(i32: b'i' u32: b'i' i64: b'I' u64: b'I' f32: b'f' f64: b'F');

impl<'s, T: Handle<'s>> Parameter<'s> for T {
    const LETTERS: Letters = Letters::of(b'r');
    #[inline]
    fn read(arguments: &mut Arguments<'s>) -> Result<Self, Fault> {
        arguments.object().ok_or(Fault::NullRef)?.cast()
    }
}

impl<'s, T: Handle<'s>> Parameter<'s> for Option<T> {
    const LETTERS: Letters = Letters::of(b'r');
    #[inline]
    fn read(arguments: &mut Arguments<'s>) -> Result<Self, Fault> {
        arguments.object().map(Object::cast).transpose()
    }
}

impl<'s, T: Handle<'s>> Results<'s> for Option<Owned<'s, T>> {
    const LETTERS: Letters = Letters::of(b'r');
    fn write(self, destinations: &mut Destinations<'s>) {
        let register = destinations.register();
        if let Some(slot) = destinations.registers.try_slot(register) {
            slot.put(self.map(Owned::assume::<Object>));
        }
    }
}

impl<'s, T: Handle<'s>> Results<'s> for Owned<'s, T> {
    const LETTERS: Letters = Letters::of(b'r');
    fn write(self, destinations: &mut Destinations<'s>) {
        Some(self.assume::<Object>()).write(destinations);
    }
}

impl<'s> Results<'s> for () {
    const LETTERS: Letters = Letters::NONE;
    fn write(self, _: &mut Destinations<'s>) {}
}

impl<'s, T: Results<'s>> Results<'s> for Poll<T> {
    const LETTERS: Letters = T::LETTERS;
    fn write(self, destinations: &mut Destinations<'s>) {
        if let Poll::Ready(results) = self {
            results.write(destinations);
        }
    }
    fn is_pending(&self) -> bool {
        Poll::is_pending(self)
    }
}

macro_rules! tuples {
    ($([$($item:ident $index:tt)*])*) => {$(
        impl<'s, $($item: Parameter<'s>),*> Parameter<'s> for ($($item,)*) {
            const LETTERS: Letters = Letters::NONE$(.then($item::LETTERS))*;
            #[inline]
            fn read(arguments: &mut Arguments<'s>) -> Result<Self, Fault> {
                Ok(($($item::read(arguments)?,)*))
            }
        }

        impl<'s, $($item: Results<'s>),*> Results<'s> for ($($item,)*) {
            const LETTERS: Letters = Letters::NONE$(.then($item::LETTERS))*;
            fn write(self, destinations: &mut Destinations<'s>) {
                $(self.$index.write(destinations);)*
            }
        }
    )*};
}
tuples!([A 0 B 1] [A 0 B 1 C 2] [A 0 B 1 C 2 D 3] [A 0 B 1 C 2 D 3 E 4]);

/// A variadic argument: any number of `T`, which may be a tuple.
#[derive(Clone)]
pub struct Repeated<'s, T> {
    arguments: Arguments<'s>,
    left: usize,
    item: PhantomData<T>,
}

impl<'s, T: Parameter<'s>> Parameter<'s> for Repeated<'s, T> {
    const LETTERS: Letters = Letters::of(b'C').then(T::LETTERS).then(Letters::of(b'D'));

    fn read(arguments: &mut Arguments<'s>) -> Result<Self, Fault> {
        let segment = arguments.next.wrapping_add_signed(-arguments.grouped);
        let left = usize::from(arguments.segments.get(segment).unwrap_or(0));
        let group = Self { arguments: *arguments, left, item: PhantomData };
        let registers = left * const { T::LETTERS.len() };
        arguments.next += registers;
        arguments.grouped += registers as isize - 1;
        Ok(group)
    }
}

impl<'s, T: Parameter<'s>> Iterator for Repeated<'s, T> {
    type Item = Result<T, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        // Reading from a copy keeps the position right when an item fails half way.
        let item = T::read(&mut self.arguments.clone());
        self.arguments.next += const { T::LETTERS.len() };
        Some(item)
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl<'s, T: Parameter<'s>> ExactSizeIterator for Repeated<'s, T> {}
