//! The Rust types of native functions' arguments and results.

use core::marker::PhantomData;
use core::task::Poll;

use super::Letters;
use crate::Fault;
use crate::memory::{Handle, Object, Owned};
use crate::vm::isa::{RegisterList, Scalar};
use crate::vm::{Frame, Registers};

/// The operands of a call instruction.
pub(in crate::vm) struct Site<'s> {
    pub frame: Frame<'s>,
    pub registers: &'s Registers<'s>,
    pub arguments: RegisterList<'s>,
    pub segments: RegisterList<'s>,
    pub results: RegisterList<'s>,
}

/// The arguments of a call, read from first to last.
#[derive(Clone, Copy)]
pub struct Arguments<'s> {
    site: &'s Site<'s>,
    next: usize,
    /// How many of the arguments before `next` do not have a segment of their own.
    grouped: isize,
    /// What was wrong with the first bad argument. Checking once, after all are read, saves flash.
    fault: Option<Fault>,
}

impl<'s> Arguments<'s> {
    pub(in crate::vm) fn new(site: &'s Site<'s>) -> Self {
        Self { site, next: 0, grouped: 0, fault: None }
    }

    /// Ends the arguments' uses first, since a result may land in one of their registers. Of the
    /// first `count`, only those with a bit in `refs` need a look.
    #[inline(always)]
    pub(super) fn destinations(&self, (count, refs): (usize, u32)) -> Destinations<'s> {
        let (registers, arguments) = (*self.site.registers, self.site.arguments);
        let count = if cfg!(target_os = "none") { 0 } else { count };
        let mut refs = if count == 0 { 0 } else { refs };
        while refs != 0 {
            registers.end_use(arguments.get(refs.trailing_zeros() as usize).unwrap_or(0));
            refs &= refs - 1;
        }
        self.end_uses_from(count)
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn end_uses_from(&self, first: usize) -> Destinations<'s> {
        let registers = *self.site.registers;
        self.site.arguments.iter().skip(first).for_each(|register| registers.end_use(register));
        Destinations { site: self.site, next: 0 }
    }

    pub(super) fn site(&self) -> &'s Site<'s> {
        self.site
    }

    fn register(&mut self) -> u16 {
        self.next += 1;
        self.site.arguments.get(self.next - 1).unwrap_or(0)
    }

    fn number<T: Scalar>(&mut self) -> T {
        let register = self.register();
        self.site.registers.get(register)
    }

    fn optional(&mut self, accepts: fn(Object<'s>) -> bool) -> Option<Object<'s>> {
        let register = self.register();
        let object = self.site.registers.try_slot(register)?.get()?;
        if !accepts(object) {
            self.fault.get_or_insert(Fault::WrongType);
        }
        Some(object)
    }

    fn required(&mut self, accepts: fn(Object<'s>) -> bool) -> Object<'s> {
        self.optional(accepts).unwrap_or_else(|| {
            self.fault.get_or_insert(Fault::NullRef);
            self.site.frame.object()
        })
    }

    /// Fails unless all that was read may be used.
    pub(super) fn check(&self) -> Result<(), Fault> {
        self.fault.map_or(Ok(()), Err)
    }
}

/// The registers that a call's results go to, written from first to last.
pub struct Destinations<'s> {
    site: &'s Site<'s>,
    next: usize,
}

impl Destinations<'_> {
    fn register(&mut self) -> u16 {
        self.next += 1;
        self.site.results.get(self.next - 1).unwrap_or(0)
    }
}

/// An argument of a native function: a number, a [`Handle`], an `Option` of one where null is
/// allowed, a tuple of arguments, or a [`Repeated`] group.
pub trait Parameter<'s>: Sized {
    /// Its letters in a signature.
    const LETTERS: Letters;
    /// Reads it, and moves on. A bad argument gives a stand-in, and the function is not called.
    fn read(arguments: &mut Arguments<'s>) -> Self;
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
            fn read(arguments: &mut Arguments<'s>) -> Self {
                arguments.number()
            }
        }

        impl<'s> Results<'s> for $type {
            const LETTERS: Letters = Letters::of($letter);
            fn write(self, destinations: &mut Destinations<'s>) {
                let register = destinations.register();
                destinations.site.registers.set(register, self);
            }
        }
    )*};
}
numbers!(i32: b'i' u32: b'i' i64: b'I' u64: b'I' f32: b'f' f64: b'F');

impl<'s, T: Handle<'s>> Parameter<'s> for T {
    const LETTERS: Letters = Letters::of(b'r');
    #[inline]
    fn read(arguments: &mut Arguments<'s>) -> Self {
        T::assume(arguments.required(T::accepts))
    }
}

impl<'s, T: Handle<'s>> Parameter<'s> for Option<T> {
    const LETTERS: Letters = Letters::of(b'r');
    #[inline]
    fn read(arguments: &mut Arguments<'s>) -> Self {
        arguments.optional(T::accepts).map(T::assume)
    }
}

impl<'s, T: Handle<'s>> Results<'s> for Option<Owned<'s, T>> {
    const LETTERS: Letters = Letters::of(b'r');
    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn write(self, destinations: &mut Destinations<'s>) {
        let register = destinations.register();
        if let Some(slot) = destinations.site.registers.try_slot(register) {
            slot.put(self.map(Owned::assume::<Object>));
        }
    }
}

impl<'s, T: Handle<'s>> Results<'s> for Owned<'s, T> {
    const LETTERS: Letters = Letters::of(b'r');
    #[cfg_attr(not(target_os = "none"), inline(always))]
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
            #[inline(always)]
            fn read(arguments: &mut Arguments<'s>) -> Self {
                ($($item::read(arguments),)*)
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

/// An argument, or a tuple of them, that the function has no use for. It is not even checked.
pub struct Ignored<T>(PhantomData<T>);

impl<T> Default for Ignored<T> {
    fn default() -> Self {
        Self(PhantomData)
    }
}

impl<T> Clone for Ignored<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Ignored<T> {}

impl<'s, T: Parameter<'s>> Parameter<'s> for Ignored<T> {
    const LETTERS: Letters = T::LETTERS;
    #[inline(always)]
    fn read(arguments: &mut Arguments<'s>) -> Self {
        arguments.next += const { T::LETTERS.len() };
        Self::default()
    }
}

/// A variadic argument: any number of `T`, which may be a tuple.
#[derive(Clone)]
pub struct Repeated<'s, T> {
    arguments: Arguments<'s>,
    left: usize,
    item: PhantomData<T>,
}

impl<'s, T: Parameter<'s>> Parameter<'s> for Repeated<'s, T> {
    const LETTERS: Letters = Letters::of(b'C').then(T::LETTERS).then(Letters::of(b'D'));

    fn read(arguments: &mut Arguments<'s>) -> Self {
        let segment = arguments.next.wrapping_add_signed(-arguments.grouped);
        let left = usize::from(arguments.site.segments.get(segment).unwrap_or(0));
        let group = Self { arguments: *arguments, left, item: PhantomData };
        let registers = left * const { T::LETTERS.len() };
        arguments.next += registers;
        arguments.grouped += registers as isize - 1;
        group
    }
}

impl<'s, T: Parameter<'s>> Iterator for Repeated<'s, T> {
    type Item = Result<T, Fault>;

    fn next(&mut self) -> Option<Self::Item> {
        self.left = self.left.checked_sub(1)?;
        let item = T::read(&mut self.arguments);
        Some(self.arguments.fault.take().map_or(Ok(item), Err))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.left, Some(self.left))
    }
}

impl<'s, T: Parameter<'s>> ExactSizeIterator for Repeated<'s, T> {}
