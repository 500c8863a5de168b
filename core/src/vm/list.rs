//! Growable lists of numbers and refs.

use core::cell::Cell;

use bytemuck::{Pod, Zeroable};

use crate::memory::{Handle, Kind, Object, Owned, Slot, Store};
use crate::{Fault, limits};

/// The slot of the larger list that holds the elements, once they have outgrown this one.
const STORAGE: usize = 0;
const FIRST_REF: usize = 1;

crate::handle! {
    /// A `vm.list`. After its record come the elements' bits, then their kinds.
    pub struct List: LIST
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Record {
    length: u32,
    capacity: u32,
    /// [`Kind::ANY`] for a list that holds anything.
    element: Kind,
    padding: [u8; 7],
}

/// An element of a [`List`].
#[derive(Clone, Copy)]
pub enum Item<'s> {
    /// A number: its type, and its bits. Integers are extended with their sign.
    Number(Kind, u64),
    /// A ref, or null.
    Ref(Option<Object<'s>>),
}

impl Item<'_> {
    /// The bits of a number as another type. Integers and floats do not mix.
    pub fn number(self, to: Kind) -> Result<u64, Fault> {
        let Self::Number(from, bits) = self else { return Err(Fault::WrongType) };
        let is_integer = |kind| matches!(kind, Kind::I8 | Kind::I16 | Kind::I32 | Kind::I64);
        Ok(match (from, to) {
            (Kind::F32, Kind::F32) | (Kind::F64, Kind::F64) => bits,
            #[cfg(feature = "f64")]
            (Kind::F32, Kind::F64) => f64::from(f32::from_bits(bits as u32)).to_bits(),
            #[cfg(feature = "f64")]
            (Kind::F64, Kind::F32) => (f64::from_bits(bits) as f32).to_bits().into(),
            _ if !is_integer(from) || !is_integer(to) => return Err(Fault::WrongType),
            (_, Kind::I8) => bits as i8 as u64,
            (_, Kind::I16) => bits as i16 as u64,
            (Kind::I32, _) | (_, Kind::I32) => bits as i32 as u64,
            _ => bits,
        })
    }
}

impl<'s> List<'s> {
    /// Makes a list of `length` zeros or nulls. With [`Kind::ANY`] it holds values of any type.
    pub fn new(store: &'s Store<'s>, element: Kind, length: u32) -> Result<Owned<'s, Self>, Fault> {
        store.limit("list elements", length as usize, limits::LIST_LENGTH as usize)?;
        let record = Record { element, length, capacity: length, ..Record::zeroed() };
        store.create(record, u64::from(length) * 9, FIRST_REF + length as usize)
    }

    /// The number of elements.
    pub fn len(self) -> u32 {
        self.record().length
    }

    /// Whether there are no elements.
    pub fn is_empty(self) -> bool {
        self.len() == 0
    }

    /// The element at `index`.
    pub fn get(self, index: u32) -> Result<Item<'s>, Fault> {
        let (bits, kind, slot) = self.place(index)?;
        let element = self.record().element;
        let kind = if element == Kind::ANY { kind.get() } else { element };
        Ok(if kind.is_number() { Item::Number(kind, bits.get()) } else { Item::Ref(slot.get()) })
    }

    /// Replaces the element at `index`. A number is converted to the list's type.
    pub fn set(self, index: u32, item: Item<'s>) -> Result<(), Fault> {
        let (bits, kind, slot) = self.place(index)?;
        let element = self.record().element;
        match item {
            Item::Number(given, _) => {
                let stored = if element == Kind::ANY { given } else { element };
                bits.set(item.number(stored)?);
                kind.set(stored);
                slot.clear();
            }
            Item::Ref(object) => {
                if element.is_number() || object.is_some_and(|it| !element.admits(it.kind())) {
                    return Err(Fault::WrongType);
                }
                kind.set(Kind::ANY);
                slot.put(object.map(Handle::retain));
            }
        }
        Ok(())
    }

    /// Makes room for `capacity` elements.
    pub fn reserve(self, capacity: u32) -> Result<(), Fault> {
        let (store, record) = (self.0.store(), self.record());
        if capacity <= record.capacity {
            return Ok(());
        }
        let storage = Self::new(store, record.element, capacity)?;
        for index in 0..record.length {
            let (old, new) = (self.place(index)?, storage.place(index)?);
            new.0.set(old.0.get());
            new.1.set(old.1.get());
            new.2.put(old.2.take());
        }
        self.0.slot(STORAGE).put(Some(storage));
        self.0.record().set(Record { capacity, ..record });
        Ok(())
    }

    /// Drops elements from the end, or adds zeros or nulls there.
    pub fn resize(self, length: u32) -> Result<(), Fault> {
        let capacity = self.record().capacity;
        if length > capacity {
            self.reserve(length.max((capacity * 2).min(limits::LIST_LENGTH)))?;
        }
        self.0.store().fuel().spend(self.len().saturating_sub(length).into());
        for index in length..self.len() {
            let (bits, kind, slot) = self.place(index)?;
            bits.set(0);
            kind.set(Kind::ANY);
            slot.clear();
        }
        self.0.record().update(|record| Record { length, ..record });
        Ok(())
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    fn place(self, index: u32) -> Result<Place<'s>, Fault> {
        let record = self.record();
        if index >= record.length {
            return Err(Fault::OutOfBounds);
        }
        let storage = self.0.slot(STORAGE).get().unwrap_or(self.0);
        let (capacity, index) = (record.capacity as usize, index as usize);
        let bits = storage.array(size_of::<Record>(), capacity);
        let kinds = storage.array(size_of::<Record>() + capacity * 8, capacity);
        Ok((&bits[index], &kinds[index], storage.slot(FIRST_REF + index)))
    }

    fn record(self) -> Record {
        self.0.record().get()
    }
}

type Place<'s> = (&'s Cell<u64>, &'s Cell<Kind>, Slot<'s>);
