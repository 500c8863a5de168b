//! A loaded module of kernels.

use core::cell::Cell;

use bytemuck::{Pod, Zeroable};
use yuree_core::memory::{Buffer, Handle, Kind, Owned};
use yuree_core::vm::{Frame, Instance};
use yuree_core::{Export, Fault};

use crate::microkernels::Microkernels;
use crate::{Engine, Vectors};

const INSTANCE: usize = 0;
const CONSTANTS: usize = 1;
#[cfg(feature = "lifted")]
const PLANS: usize = 2;

/// Local memory, constants and bindings, then the workgroup's id, size and count along x, y and z.
const KERNEL_ARGUMENTS: &[u8] = b"rrriiiiiiiii";
/// The exports that run once before any kernel, with their arguments.
const INITIALISERS: [(&str, &[u8]); 2] = [("__init", b""), ("__set_constants", b"r")];

yuree_core::handle! {
    /// An instance of the kernels' module, with a [`Kernel`] for each of its exports.
    pub(crate) struct Executable: PRIVATE
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Record {
    kernels: u32,
    initialisers_done: u32,
    last_found: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Kernel {
    /// No function's number if the export is not a kernel.
    pub function: u32,
    pub local_memory: u32,
    /// What [`Workers::spread`](yuree_core::Workers::spread) remembers of it.
    pub cost: u32,
}

impl<'s> Executable<'s> {
    pub fn load(
        code: Buffer<'s>,
        constants: Option<Buffer<'s>>,
        engine: Engine,
    ) -> Result<Owned<'s, Self>, Fault> {
        let store = code.object().store();
        let instance = Instance::new(code, &[&mut Microkernels::new(Vectors::Portable)])
            .map_err(|fault| Microkernels::explain(store, fault))?;
        yuree_core::vm::check_narrow_integers(store, &instance.module())?;
        let executable = Self::new(*instance)?;
        let object = executable.object();
        if let Some(constants) = constants {
            object.slot(CONSTANTS).set(*Buffer::copy_of(store, Kind::BUFFER, constants.span())?);
        }
        match engine {
            Engine::Reference => {}
            #[cfg(feature = "lifted")]
            Engine::Lifted => object.slot(PLANS).set(*crate::lift::Plans::new(*instance)?),
        }
        Ok(executable)
    }

    /// Not inlined, so that its temporaries are not on the stack while the module is verified.
    #[inline(never)]
    fn new(instance: Instance<'s>) -> Result<Owned<'s, Self>, Fault> {
        let (store, module) = (instance.object().store(), instance.module());
        let record = Record { kernels: module.export_count(), ..Record::zeroed() };
        let table = u64::from(record.kernels) * size_of::<Kernel>() as u64;
        let executable: Owned<Self> = store.create(record, table, 3)?;
        for (kernel, index) in executable.kernels().iter().zip(0..) {
            kernel.set(Kernel::of(&module.export(index).ok_or(Fault::OutOfBounds)?));
        }
        executable.object().slot(INSTANCE).set(instance);
        Ok(executable)
    }

    /// Programs look their kernels up in order, so each search starts where the last one ended.
    pub fn find_kernel(self, name: &[u8]) -> Option<u32> {
        let (record, module) = (self.record(), self.instance().ok()?.module());
        let mut order = (record.last_found..record.kernels).chain(0..record.last_found);
        let last_found = order.find(|&index| {
            self.0.store().fuel().spend(1);
            module.export_name(index) == Some(name)
        })?;
        self.0.record().set(Record { last_found, ..record });
        Some(last_found)
    }

    pub fn instance(self) -> Result<Instance<'s>, Fault> {
        self.0.slot(INSTANCE).require()
    }

    /// The lifted engine's plans, if it was chosen.
    #[cfg(feature = "lifted")]
    pub fn plans(self) -> Option<crate::lift::Plans<'s>> {
        self.0.slot(PLANS).require().ok()
    }

    pub fn kernel(self, index: u32) -> Result<&'s Cell<Kernel>, Fault> {
        self.kernels().get(index as usize).ok_or(Fault::OutOfBounds)
    }

    /// A call of the first initialiser that has not run to its end.
    ///
    /// They run with the first dispatch, not at load, since a dispatch can pause.
    pub fn next_initialiser(self) -> Result<Option<Owned<'s, Frame<'s>>>, Fault> {
        while let Some(&(name, arguments)) =
            INITIALISERS.get(self.record().initialisers_done as usize)
        {
            let instance = self.instance()?;
            let export = instance.module().find_export(name);
            if let Some(export) = export.filter(|it| it.signature().arguments == arguments) {
                let frame = Frame::new(instance, export.function())?;
                if !arguments.is_empty() {
                    frame.registers().slot(0).set(self.0.slot(CONSTANTS).require::<Buffer>()?);
                }
                return Ok(Some(frame));
            }
            self.finish_initialiser();
        }
        Ok(None)
    }

    pub fn finish_initialiser(self) {
        let record = self.record();
        self.0.record().set(Record { initialisers_done: record.initialisers_done + 1, ..record });
    }

    fn kernels(self) -> &'s [Cell<Kernel>] {
        self.0.array(size_of::<Record>(), self.record().kernels as usize)
    }

    fn record(self) -> Record {
        self.0.record().get()
    }
}

impl Kernel {
    fn of(export: &Export<'_>) -> Self {
        let is_kernel = export.signature().arguments == KERNEL_ARGUMENTS;
        // All exports could share one long value, and a `u32` has ten digits at most.
        let digits = export.attribute_bytes("local_memory").filter(|digits| digits.len() <= 10);
        let local_memory = digits.and_then(|digits| str::from_utf8(digits).ok()?.parse().ok());
        Self {
            function: if is_kernel { export.function() } else { u32::MAX },
            local_memory: local_memory.unwrap_or(0),
            cost: 0,
        }
    }
}
