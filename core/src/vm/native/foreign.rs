//! Ref types that a native module defines.

use core::cell::Cell;
use core::marker::PhantomData;

use bytemuck::Pod;

use super::letters::Key;
use crate::Fault;
use crate::memory::{Handle, Kind, Object, Owned, Store};

/// The plain data of a ref type of your own.
pub trait ForeignType: Pod {
    /// A name that no other such type has, such as `counter.state`.
    const NAME: &str;
}

/// A counted object in the arena that holds a `T`. Programs can keep it and pass it on, but only
/// native functions can look inside. One that is given any other object fails with
/// [`Fault::WrongType`].
#[derive(Clone, Copy)]
pub struct Foreign<'s, T>(Object<'s>, PhantomData<T>);

impl<'s, T: ForeignType> Foreign<'s, T> {
    const TAG: [u32; 2] = {
        assert!(
            align_of::<T>() <= 8 && size_of::<T>() > 0,
            "not a size or alignment for an object"
        );
        [Key::EMPTY.add(T::NAME.as_bytes()).0, size_of::<T>() as u32]
    };

    /// Makes an object that holds `value`, with `slots` null [slots](Object::slots) for refs.
    pub fn new(store: &'s Store<'s>, value: T, slots: usize) -> Result<Owned<'s, Self>, Fault> {
        let object: Owned<Self> = store.create(Self::TAG, size_of::<T>() as u64, slots)?;
        object.value().set(value);
        Ok(object)
    }

    /// The data.
    pub fn value(self) -> &'s Cell<T> {
        &self.0.array(size_of_val(&Self::TAG), 1)[0]
    }
}

impl<'s, T: ForeignType> Handle<'s> for Foreign<'s, T> {
    const KIND: Kind = Kind::FOREIGN;

    fn accepts(object: Object<'s>) -> bool {
        object.kind() == Self::KIND && object.record::<[u32; 2]>().get() == Self::TAG
    }

    fn assume(object: Object<'s>) -> Self {
        Self(object, PhantomData)
    }

    fn object(self) -> Object<'s> {
        self.0
    }
}
