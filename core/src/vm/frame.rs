//! The registers and the position of one bytecode call, kept in the arena.

use core::cell::Cell;

use bytemuck::{Pod, Zeroable};

use super::Instance;
use super::isa::{Class, MOVE_BIT, REF_BIT, Scalar, ref_index};
use crate::memory::{Handle, Object, Owned, Slot, Slots};
use crate::{Fault, limits};

const INSTANCE: usize = 0;
const CALLER: usize = 1;
const SUSPENDED: usize = 2;
const FIRST_REGISTER: usize = 3;

crate::handle! {
    /// One active call of a bytecode function.
    pub struct Frame: PRIVATE
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed(4))]
struct Record {
    progress: u64,
    function: u32,
    position: u32,
    /// Where the list of registers for the callee's results is, while this frame is calling.
    result_list: u32,
    registers: u16,
    depth: u16,
}

impl<'s> Frame<'s> {
    /// A frame at the start of `function`, with all registers zero or null.
    pub fn new(instance: Instance<'s>, function: u32) -> Result<Owned<'s, Self>, Fault> {
        let store = instance.object().store();
        let sizes = instance.module().function(function).ok_or(Fault::OutOfBounds)?;
        let record = Record { function, registers: sizes.registers, ..Record::zeroed() };
        let slots = FIRST_REGISTER + usize::from(sizes.ref_registers);
        let frame: Owned<Self> = store.create(record, u64::from(sizes.registers) * 4, slots)?;
        frame.object().slot(INSTANCE).set(instance);
        Ok(frame)
    }

    /// The registers.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn registers(self) -> Registers<'s> {
        let count = usize::from(self.record().registers);
        Registers {
            words: self.0.array(size_of::<Record>(), count),
            pairs: self.0.array(size_of::<Record>(), count / 2),
            refs: self.0.slots().skip(FIRST_REGISTER),
        }
    }

    /// The number of the function that it runs.
    #[inline]
    pub fn function(self) -> u32 {
        self.record().function
    }

    /// The offset in the function of the next instruction.
    #[inline]
    pub fn position(self) -> u32 {
        self.record().position
    }

    /// Makes the function go on at `position`, which must be the start of an instruction.
    #[inline]
    pub fn set_position(self, position: u32) {
        self.0.record().update(|record| Record { position, ..record });
    }

    /// How far the operation at this position got before it paused. Zero at its start.
    #[inline]
    pub fn progress(self) -> &'s Cell<u64> {
        self.0.record()
    }

    /// The state of the native function that paused at this position.
    pub(super) fn suspended(self) -> Slot<'s> {
        self.0.slot(SUSPENDED)
    }

    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn instance(self) -> Result<Instance<'s>, Fault> {
        self.0.slot(INSTANCE).require()
    }

    /// Makes this frame a call from `caller`, whose result registers are listed at `result_list`.
    pub(super) fn call_from(self, caller: Self, result_list: u32) -> Result<(), Fault> {
        let depth = caller.record().depth + 1;
        self.0.store().limit(
            "nested calls",
            usize::from(depth) + 1,
            limits::CALL_DEPTH as usize,
        )?;
        self.0.record().update(|record| Record { depth, ..record });
        caller.0.record().update(|record| Record { result_list, ..record });
        self.0.slot(CALLER).set(caller);
        Ok(())
    }

    /// The calling frame, and where its result registers are listed.
    pub(super) fn caller(self) -> Option<(Self, u32)> {
        let caller = Self(self.0.slot(CALLER).get()?);
        Some((caller, caller.record().result_list))
    }

    #[inline]
    fn record(self) -> Record {
        self.0.record().get()
    }
}

/// A frame's registers. Register numbers must have passed the verifier, or access may panic.
#[derive(Clone, Copy)]
pub struct Registers<'s> {
    words: &'s [Cell<u32>],
    /// The same memory, as 64-bit values.
    pairs: &'s [Cell<u64>],
    refs: Slots<'s>,
}

impl<'s> Registers<'s> {
    /// Reads a number.
    #[inline]
    pub fn get<T: Scalar>(&self, register: u16) -> T {
        T::from_register(self.bits(T::CLASS, register))
    }

    /// Writes a number.
    #[inline]
    pub fn set<T: Scalar>(&self, register: u16, value: T) {
        self.set_bits(T::CLASS, register, value.to_register());
    }

    /// Reads the bits of a number of `class`, extended with zeros.
    #[inline]
    pub fn bits(&self, class: Class, register: u16) -> u64 {
        let at = usize::from(register);
        match class {
            Class::Wide => self.pairs.get(at / 2).map_or(0, Cell::get),
            _ => self.words.get(at).map_or(0, Cell::get).into(),
        }
    }

    /// Writes the bits of a number of `class`.
    #[inline]
    pub fn set_bits(&self, class: Class, register: u16, bits: u64) {
        let at = usize::from(register);
        match class {
            Class::Wide => self.pairs.get(at / 2).map(|pair| pair.set(bits)),
            _ => self.words.get(at).map(|word| word.set(bits as u32)),
        };
    }

    /// A ref register.
    #[inline]
    pub fn slot(&self, register: u16) -> Slot<'s> {
        self.refs.at(ref_index(register))
    }

    /// As [`Registers::slot`], for a register that need not be one.
    #[inline]
    pub(super) fn try_slot(&self, register: u16) -> Option<Slot<'s>> {
        self.refs.get(ref_index(register))
    }

    /// A new ref to what a ref register holds.
    #[inline]
    pub(super) fn copy_ref(&self, register: u16) -> Option<Owned<'s, Object<'s>>> {
        self.slot(register).get().map(Handle::retain)
    }

    /// The ref in an operand: the register's own if this is its last use, and a new one if not.
    #[inline]
    pub(super) fn take_ref(&self, register: u16) -> Option<Owned<'s, Object<'s>>> {
        if register & MOVE_BIT != 0 { self.slot(register).take() } else { self.copy_ref(register) }
    }

    /// Clears a ref register if this was its last use.
    #[inline]
    pub(super) fn end_use(&self, register: u16) {
        if register >= REF_BIT | MOVE_BIT {
            self.slot(register).clear();
        }
    }

    /// Copies a value from a register of another frame.
    pub(super) fn copy(&self, class: Class, to: u16, source: &Self, from: u16) {
        match class {
            Class::Ref => self.slot(to).put(source.copy_ref(from)),
            _ => self.set_bits(class, to, source.bits(class, from)),
        }
    }
}
