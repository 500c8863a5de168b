//! A loaded module of kernels.

use core::cell::Cell;

use bytemuck::{Pod, Zeroable};
use yuree_core::memory::{Buffer, Handle, Kind, Owned};
use yuree_core::vm::{Frame, Instance};
use yuree_core::{Export, Fault};

#[cfg(feature = "lifted")]
use crate::cache::Cache;
use crate::microkernels::Microkernels;
use crate::options::{Engine, Vectors};

const INSTANCE: usize = 0;
const CONSTANTS: usize = 1;
#[cfg(feature = "lifted")]
const CODE: usize = 2;
#[cfg(feature = "lifted")]
const CACHE: usize = 3;

/// The arena in which layers are kept when no memory is lent, for each kernel and at most.
#[cfg(feature = "lifted")]
const KEPT_BYTES: [usize; 2] = [160, 16 << 10];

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
    /// Zero for the reference engine.
    cache_words: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Kernel {
    /// No function's number if the export is not a kernel.
    pub function: u32,
    pub local_memory: u32,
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
            Engine::Lifted => executable.prepare_for_lifting(code)?,
        }
        Ok(executable)
    }

    /// Not inlined, so that its temporaries are not on the stack while the module is verified.
    #[inline(never)]
    fn new(instance: Instance<'s>) -> Result<Owned<'s, Self>, Fault> {
        let (store, module) = (instance.object().store(), instance.module());
        let record = Record { kernels: module.export_count(), ..Record::zeroed() };
        let table = u64::from(record.kernels) * size_of::<Kernel>() as u64;
        let executable: Owned<Self> =
            store.create(record, table, if cfg!(feature = "lifted") { 4 } else { 2 })?;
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

    /// Whether it was loaded for the lifted engine.
    pub fn lifts(self) -> bool {
        cfg!(feature = "lifted") && self.record().cache_words != 0
    }

    pub fn kernel(self, index: u32) -> Result<Kernel, Fault> {
        self.kernels().get(index as usize).map(Cell::get).ok_or(Fault::OutOfBounds)
    }

    pub fn is_initialised(self) -> bool {
        self.record().initialisers_done as usize == INITIALISERS.len()
    }

    /// A call of the first initialiser that has not run to its end.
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

#[cfg(feature = "lifted")]
impl<'s> Executable<'s> {
    /// Takes all the arena that lifting will need, so that a call's need does not depend on what is
    /// already kept.
    fn prepare_for_lifting(self, code: Buffer<'s>) -> Result<(), Fault> {
        let module = self.instance()?.module();
        let functions = self.kernels().iter().filter_map(|it| module.function(it.get().function));
        let room = functions.map(|function| crate::lift::Room::of(&function).words()).max();
        let kept = (self.kernels().len() * KEPT_BYTES[0]).min(KEPT_BYTES[1]) / 8;
        let words = (Cache::OVERHEAD + room.unwrap_or(0) + kept).next_multiple_of(8);
        self.0.slot(CACHE).put(Some(self.0.store().allocate(
            Kind::PRIVATE,
            8 * words as u64,
            0,
        )?));
        self.0.slot(CODE).set(code);
        self.0.record().set(Record { cache_words: words as u32, ..self.record() });
        self.cache(&mut []).0.clear();
        Ok(())
    }

    /// The module's file.
    pub fn code(self) -> Result<yuree_core::memory::Span<'s>, Fault> {
        self.0.slot(CODE).require().map(Buffer::span)
    }

    /// What no other executable has while this one lasts.
    pub fn identity(self) -> u64 {
        self.0.record::<Record>().as_ptr().addr() as u64
    }

    /// The cache in `lent` if that is no smaller than the executable's own, and whether it is.
    ///
    /// The executable's own must be dropped before this is called again, and before any buffer is
    /// written that [`Executable::is_apart_from`] has not passed.
    #[allow(unsafe_code)]
    #[inline]
    pub fn cache<'c>(self, lent: &'c mut [u64]) -> (Cache<'c>, bool)
    where
        's: 'c,
    {
        if lent.len() >= self.record().cache_words as usize + Cache::LARGE_OVERHEAD {
            return (Cache::new(lent), true);
        }
        let cells = self.own_cache();
        // SAFETY: the words are in cells of the arena, which only this thread uses. The driver calls
        // no other code that could reach them while it holds the cache.
        let words = unsafe {
            core::slice::from_raw_parts_mut(cells.as_ptr().cast::<u64>().cast_mut(), cells.len())
        };
        (Cache::new(words), false)
    }

    /// Whether none of `buffers` reaches the executable's own cache. Only a forged one could.
    pub fn is_apart_from(self, buffers: &[yuree_core::memory::Span<'_>]) -> bool {
        let cache = self.own_cache().as_ptr_range();
        buffers.iter().all(|it| {
            it.as_ptr().addr() >= cache.end.addr()
                || it.as_ptr().addr() + it.len() <= cache.start.addr()
        })
    }

    fn own_cache(self) -> &'s [Cell<u64>] {
        self.0.slot(CACHE).get().map_or(&[], |it| it.array(0, self.record().cache_words as usize))
    }
}

impl Kernel {
    fn of(export: &Export<'_>) -> Self {
        let is_kernel = export.signature().arguments == KERNEL_ARGUMENTS;
        // All exports could share one long value, and a `u32` has ten digits at most.
        let digits = export.attribute_bytes("local_memory").filter(|digits| digits.len() <= 10);
        // `str::parse` would take 150 bytes more of flash.
        let local_memory = digits.unwrap_or_default().iter().try_fold(0u32, |number, digit| {
            number.checked_mul(10)?.checked_add(char::from(*digit).to_digit(10)?)
        });
        Self {
            function: if is_kernel { export.function() } else { u32::MAX },
            local_memory: local_memory.unwrap_or(0),
        }
    }
}
