//! The instructions for globals, refs, lists and switches.

use super::{Machine, Reader};
use crate::Fault;
use crate::memory::{Buffer, Handle, Kind, Object, Owned, Slot};
use crate::vm::isa::{Class, Field, IMPORT_BIT, Op, RegisterList};
use crate::vm::{Item, List};

type Ref<'s> = Option<Owned<'s, Object<'s>>>;

impl<'s> Machine<'s> {
    pub(super) fn object_op(&self, op: Op, read: &mut Reader<'s>) -> Result<(), Fault> {
        use Class::{Wide, Word};
        use Op::*;
        match op {
            GlobalLoadI32 | GlobalLoadF32 | GlobalLoadI64 | GlobalLoadF64 | GlobalLoadRef
            | GlobalStoreI32 | GlobalStoreF32 | GlobalStoreI64 | GlobalStoreF64
            | GlobalStoreRef => self.global_op(op, read.cursor.u32(), read),
            GlobalLoadIndirectI32
            | GlobalLoadIndirectF32
            | GlobalLoadIndirectI64
            | GlobalLoadIndirectF64
            | GlobalLoadIndirectRef
            | GlobalStoreIndirectI32
            | GlobalStoreIndirectF32
            | GlobalStoreIndirectI64
            | GlobalStoreIndirectF64
            | GlobalStoreIndirectRef => self.global_op(op, read.input(), read),
            ListGetI32 => get_number(Kind::I32, Word, read),
            ListGetI64 => get_number(Kind::I64, Wide, read),
            ListGetF32 => get_number(Kind::F32, Word, read),
            ListGetF64 => get_number(Kind::F64, Wide, read),
            ListSetI32 => set_number(Kind::I32, Word, read),
            ListSetI64 => set_number(Kind::I64, Wide, read),
            ListSetF32 => set_number(Kind::F32, Word, read),
            ListSetF64 => set_number(Kind::F64, Wide, read),
            ListAlloc | ListReserve | ListSize | ListResize | ListGetRef | ListSetRef => {
                self.list_op(op, read)
            }
            _ => self.ref_op(op, read),
        }
    }

    fn ref_op(&self, op: Op, read: &mut Reader<'s>) -> Result<(), Fault> {
        let registers = &self.registers;
        match op {
            Op::ConstRefZero => read.slot().clear(),
            Op::ConstRefRodata => self.load_constant(read.cursor.u32(), read.cursor.u16())?,
            Op::DiscardRefs => {
                self.paid_list(&mut read.cursor).iter().for_each(|it| registers.slot(it).clear())
            }
            Op::AssignRef => {
                let value = registers.take_ref(read.cursor.u16());
                read.slot().put(value);
            }
            Op::CastAnyRef => {
                let value = registers.take_ref(read.cursor.u16());
                let kind = self.kind(read);
                put_checked(read.slot(), kind, value)?;
            }
            Op::SelectRef => {
                let (condition, kind) = (read.input::<u32>(), self.kind(read));
                let choices = [read.cursor.u16(), read.cursor.u16()];
                let value = registers.copy_ref(choices[usize::from(condition == 0)]);
                choices.into_iter().for_each(|register| registers.end_use(register));
                put_checked(read.slot(), kind, value)?;
            }
            Op::SwitchRef => {
                let (index, kind) = (read.input(), self.kind(read));
                let (default, cases) = (read.cursor.u16(), self.paid_list(&mut read.cursor));
                let value = registers.copy_ref(choose(index, default, cases));
                cases.iter().chain([default]).for_each(|register| registers.end_use(register));
                put_checked(read.slot(), kind, value)?;
            }
            Op::SwitchI32 | Op::SwitchF32 => switch(Class::Word, read),
            Op::SwitchI64 | Op::SwitchF64 => switch(Class::Wide, read),
            Op::CmpEqRef | Op::CmpNeRef => {
                let same = is_same(read.slot().get(), read.slot().get());
                read.output(u32::from(same == (op == Op::CmpEqRef)));
            }
            Op::CmpNzRef => {
                let present = read.slot().get().is_some();
                read.output(u32::from(present));
            }
            Op::ImportResolved => {
                let import = (read.cursor.u32() & !IMPORT_BIT) as usize;
                let absent = self.links[import].get().is_absent();
                read.output(u32::from(!absent));
            }
            _ => return Err(Fault::Unsupported),
        }
        Ok(())
    }

    fn list_op(&self, op: Op, read: &mut Reader<'s>) -> Result<(), Fault> {
        if op == Op::ListAlloc {
            let list = List::new(self.store, self.kind(read), 0)?;
            list.reserve(read.input())?;
            read.slot().put(Some(list));
            return Ok(());
        }
        // Our own ref keeps the list alive when the instruction also moves its register.
        let list = read.slot().require::<List>()?.retain();
        match op {
            Op::ListReserve => list.reserve(read.input())?,
            Op::ListResize => list.resize(read.input())?,
            Op::ListSize => read.output(list.len()),
            Op::ListGetRef => {
                let (item, kind) = (list.get(read.input())?, self.kind(read));
                // As upstream, an element of another type reads as null.
                let object = match item {
                    Item::Ref(object) => object.filter(|it| kind.admits(it.kind())),
                    Item::Number(..) => return Err(Fault::WrongType),
                };
                read.slot().put(object.map(Handle::retain));
            }
            _ => {
                let (index, value) = (read.input(), read.registers.take_ref(read.cursor.u16()));
                list.set(index, Item::Ref(value.as_deref().copied()))?;
            }
        }
        Ok(())
    }

    /// The last operand says whether the global is read or written, and its class.
    fn global_op(&self, op: Op, place: u32, read: &mut Reader<'s>) -> Result<(), Fault> {
        let (is_load, class) = match op.fields().last() {
            Some(&Field::Out(class)) => (true, class),
            Some(&Field::In(class)) => (false, class),
            _ => return Err(Fault::Unsupported),
        };
        if class == Class::Ref {
            let (global, kind) = (self.instance.ref_global(place)?, self.kind(read));
            let (slot, value) = match is_load {
                true => (read.slot(), global.get().map(Handle::retain)),
                false => (global, read.registers.take_ref(read.cursor.u16())),
            };
            return put_checked(slot, kind, value);
        }
        let size = if class == Class::Wide { 8 } else { 4 };
        let global = self.instance.globals(&self.module).slice(place.into(), size)?;
        if !is_load {
            return global.fill(read.input_bits(class), global.len());
        }
        read.output_bits(class, global.little_endian());
        Ok(())
    }

    #[cfg_attr(not(target_os = "none"), inline(never))]
    pub(super) fn load_constant(&self, segment: u32, register: u16) -> Result<(), Fault> {
        self.registers.slot(register).put(Some(self.instance.rodata(&self.module, segment)?));
        Ok(())
    }

    #[inline(never)]
    pub(super) fn load_ref_global(
        &self,
        place: u32,
        kind: u32,
        register: u16,
    ) -> Result<(), Fault> {
        let kind = self.instance.types(&self.module)[kind as usize].get();
        let value = self.instance.ref_global(place)?.get().map(Handle::retain);
        put_checked(self.registers.slot(register), kind, value)
    }

    /// The next operand, a type.
    fn kind(&self, read: &mut Reader<'s>) -> Kind {
        self.instance.types(&self.module)[read.cursor.u32() as usize].get()
    }
}

#[cfg_attr(not(target_os = "none"), inline)]
fn put_checked<'s>(slot: Slot<'s>, kind: Kind, value: Ref<'s>) -> Result<(), Fault> {
    if value.as_ref().is_some_and(|object| !kind.admits(object.kind())) {
        return Err(Fault::WrongType);
    }
    slot.put(value);
    Ok(())
}

fn is_same<'s>(left: Option<Object<'s>>, right: Option<Object<'s>>) -> bool {
    let buffer = |object: Option<Object<'s>>| object?.cast::<Buffer>().ok();
    left == right || buffer(left).zip(buffer(right)).is_some_and(|(a, b)| a.is_same_constant(b))
}

fn choose(index: u32, default: u16, cases: RegisterList<'_>) -> u16 {
    cases.get(index as usize).unwrap_or(default)
}

fn switch(class: Class, read: &mut Reader<'_>) {
    let chosen = choose(read.input(), read.cursor.u16(), read.cursor.list());
    read.output_bits(class, read.registers.bits(class, chosen));
}

fn get_number(kind: Kind, class: Class, read: &mut Reader<'_>) -> Result<(), Fault> {
    let bits = read.slot().require::<List>()?.get(read.input())?.number(kind)?;
    read.output_bits(class, bits);
    Ok(())
}

fn set_number(kind: Kind, class: Class, read: &mut Reader<'_>) -> Result<(), Fault> {
    read.slot().require::<List>()?.set(read.input(), Item::Number(kind, read.input_bits(class)))
}
