//! Calls, returns and failure.

use core::task::Poll;

use super::{Flow, Machine, REGISTERS_PER_UNIT, Reader};
use crate::format::{Signature, ValueType};
use crate::memory::{Kind, Owned};
use crate::vm::isa::{CallOperands, Cursor, IMPORT_BIT, Op, REF_BIT, RegisterList};
use crate::vm::native::{Arguments, NativeCall, NativeModule, Site};
use crate::vm::{Frame, Instance, Item, List};
use crate::{Error, Fault, Text};

impl<'s> Machine<'s> {
    /// Runs the call instruction whose opcode `cursor` has read.
    #[cfg_attr(target_os = "none", inline(never))]
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub(super) fn call(
        &self,
        op: Op,
        cursor: &mut Cursor<'s>,
        natives: &mut [&mut dyn NativeModule],
    ) -> Result<Flow, Fault> {
        let start = cursor.position() - 1;
        // On hosts, the two common forms get decoders of their own.
        let call = match op {
            Op::Call if !cfg!(target_os = "none") => cursor.call(Op::Call),
            Op::CallVariadic if !cfg!(target_os = "none") => cursor.call(Op::CallVariadic),
            _ => cursor.call(op),
        };
        let call = call.ok_or(Fault::OutOfBounds)?;
        let CallOperands { function, segments, arguments, results, result_list, next } = call;
        self.store.fuel().spend((arguments.len() / REGISTERS_PER_UNIT) as u64);

        let resume = [result_list, next];
        if function & IMPORT_BIT == 0 {
            return self.call_bytecode(self.instance, function, arguments, resume);
        }
        let link = self.links[(function & !IMPORT_BIT) as usize].get();
        let Some(native) = natives.get_mut(usize::from(link.module)) else {
            let instance = self.instance.linked(link).ok_or(Fault::AbsentImport)?;
            return self.call_bytecode(instance, link.function.into(), arguments, resume);
        };
        let site =
            Site { frame: self.frame, registers: &self.registers, arguments, segments, results };
        let mut call = NativeCall(Arguments::new(&site));
        if native.call(link.function, &mut call)? == Poll::Pending {
            self.store.fuel().spend(1);
            return Ok(self.pause(start));
        }
        self.progress.set(0);
        self.suspended.clear();
        cursor.seek(next);
        Ok(Flow::Next)
    }

    #[inline(never)]
    fn call_bytecode(
        &self,
        instance: Instance<'s>,
        function: u32,
        arguments: RegisterList<'_>,
        [result_list, position]: [u32; 2],
    ) -> Result<Flow, Fault> {
        self.frame.set_position(position);
        let callee = Frame::new(instance, function)?;
        callee.call_from(self.frame, result_list)?;
        let parameters =
            instance.module().signature(function).unwrap_or_default().argument_registers();
        for ((argument, to), from) in parameters.zip(arguments.iter()) {
            callee.registers().copy(argument.class(), to, &self.registers, from);
        }
        arguments.iter().for_each(|register| self.registers.end_use(register));
        self.fiber.start(callee);
        Ok(Flow::OtherFrame)
    }

    /// Returns from the frame, which is freed.
    pub(super) fn leave(&self, read: &mut Reader<'s>) -> Result<Flow, Fault> {
        let values = self.paid_list(&mut read.cursor);
        let Some((caller, result_list)) = self.frame.caller() else {
            let results = (!values.is_empty()).then(|| self.collect(values)).transpose()?;
            self.fiber.0.put(results);
            return Ok(Flow::Returned);
        };
        let function = caller.instance()?.module().function(caller.function());
        let code = function.ok_or(Fault::OutOfBounds)?.code;
        let destinations = Cursor::new(code, result_list).list();
        let types = self.signature(self.frame.function()).result_types();
        for ((result, from), to) in types.zip(values.iter()).zip(destinations.iter()) {
            caller.registers().copy(result.class(), to, &self.registers, from);
        }
        self.fiber.0.set(caller);
        Ok(Flow::OtherFrame)
    }

    fn collect(&self, values: RegisterList<'_>) -> Result<Owned<'s, List<'s>>, Fault> {
        let list = List::new(self.store, Kind::ANY, values.len() as u32)?;
        // Most results are refs, which their registers show sooner than the signature does.
        let has_numbers = cfg!(target_os = "none") || values.iter().any(|it| it & REF_BIT == 0);
        let signature = has_numbers.then(|| self.signature(self.frame.function()));
        let mut types = signature.unwrap_or_default().result_types();
        for (register, index) in values.iter().zip(0..) {
            let result = types.next().unwrap_or(ValueType::Ref);
            let number = |kind| Item::Number(kind, self.registers.bits(result.class(), register));
            let item = match result {
                ValueType::I32 => number(Kind::I32),
                ValueType::I64 => number(Kind::I64),
                ValueType::F32 => number(Kind::F32),
                ValueType::F64 => number(Kind::F64),
                ValueType::Ref => Item::Ref(self.registers.slot(register).get()),
            };
            list.set(index, item)?;
        }
        Ok(list)
    }

    pub(super) fn fail(&self, read: &mut Reader<'s>) -> Fault {
        let status = read.input();
        self.store.report(Error::Failed { status, message: Text::new(read.cursor.text()) })
    }

    fn signature(&self, function: u32) -> Signature<'s> {
        self.module.signature(function).unwrap_or_default()
    }
}
