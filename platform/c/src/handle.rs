//! What a C program's pointer leads to.

use core::ffi::c_void;
use core::ops::Range;
use core::ptr::NonNull;

#[cfg(feature = "modules")]
use yuree_core::Runtime;
#[cfg(feature = "vmla")]
use yuree_vmla::{Model, Program};

use crate::devices::Devices;
#[cfg(feature = "vmla")]
use crate::programs::Programs;
use crate::status::{Failure, Message, Status, YUREE_INVALID_ARGUMENT, YUREE_OK};
#[cfg(feature = "modules")]
use crate::{devices::Held, modules::Modules};

/// The part of the arena that the runtime itself takes. Add it to what `yuree inspect` asks for.
pub const YUREE_RUNTIME_BYTES: usize = 2048;

/// The core wants its arena aligned so.
const ALIGNMENT: usize = 64;

/// A runtime, which lives at the start of its arena.
pub struct Handle {
    #[cfg(feature = "modules")]
    pub(crate) modules: Modules,
    #[cfg(feature = "vmla")]
    pub(crate) programs: Programs,
    /// They lie beside the handle, not in it, so that borrowing the handle does not disturb them.
    devices: NonNull<Devices>,
    pub(crate) arena: Range<usize>,
    /// The rest of the arena and the memory for packing, which a module or a program has to itself.
    pub(crate) memory: NonNull<[u8]>,
    pub(crate) packing: Option<NonNull<[u8]>>,
    pub(crate) message: Message,
}

/// Calls a method that modules and programs both have, on whichever is loaded.
macro_rules! loaded {
    ($handle:ident.$($call:tt)*) => {
        cfg_select! {
            not(feature = "vmla") => $handle.modules.$($call)*,
            not(feature = "modules") => $handle.programs.$($call)*,
            _ => match $handle.programs.is_loaded() {
                true => $handle.programs.$($call)*,
                false => $handle.modules.$($call)*,
            },
        }
    };
}
pub(crate) use loaded;

/// The fields are in the order that they must be dropped in.
#[repr(C)]
struct Head {
    handle: Handle,
    #[cfg(feature = "modules")]
    runtime: Held<Runtime<'static>>,
    devices: Devices,
}

const _: () = assert!(size_of::<Head>() + ALIGNMENT <= YUREE_RUNTIME_BYTES);
const _: () = assert!(align_of::<Head>() <= ALIGNMENT);

impl Handle {
    /// # Safety
    /// The memory must be writable, and nothing else may touch it until [`Handle::destroy`].
    pub(crate) unsafe fn create(arena: NonNull<u8>, size: usize) -> Option<NonNull<Self>> {
        let rest_size = size.checked_sub(YUREE_RUNTIME_BYTES)?;
        // SAFETY: the head and the rest are aligned, lie inside the arena, and do not overlap.
        unsafe {
            let start = arena.add(arena.addr().get().wrapping_neg() % ALIGNMENT);
            let rest = start.add(YUREE_RUNTIME_BYTES - ALIGNMENT);
            let memory = NonNull::slice_from_raw_parts(rest, rest_size);
            let head = start.cast::<Head>().as_ptr();
            let devices = NonNull::new_unchecked(&raw mut (*head).devices);
            devices.write(Devices::default());
            start.cast().write(Self {
                #[cfg(feature = "modules")]
                modules: {
                    let place = &raw mut (*head).runtime;
                    place.write(Held::<Runtime>::from(Runtime::without_device(
                        &mut *memory.as_ptr(),
                    )));
                    let runtime: &mut Runtime = &mut *place;
                    Modules::new(runtime.into())
                },
                #[cfg(feature = "vmla")]
                programs: Programs::default(),
                devices,
                arena: arena.addr().get()..arena.addr().get() + size,
                memory,
                packing: None,
                message: Message::default(),
            });
            Some(start.cast())
        }
    }

    /// # Safety
    /// `handle` must come from [`Handle::create`], and is not valid afterwards.
    pub(crate) unsafe fn destroy(handle: NonNull<Self>) {
        // SAFETY: a handle is the first field of its head.
        unsafe { handle.cast::<Head>().drop_in_place() }
    }

    /// Runs `action`, and turns its outcome into a status and a message.
    pub(crate) fn report(
        handle: Option<&mut Self>,
        action: impl FnOnce(&mut Self) -> Result<(), Failure>,
    ) -> Status {
        let Some(handle) = handle else { return YUREE_INVALID_ARGUMENT };
        match action(handle) {
            Ok(()) => YUREE_OK,
            Err(failure) => {
                handle.message.set(&failure);
                failure.status()
            }
        }
    }

    /// What is loaded stays so unless `file` is a whole module or program.
    pub(crate) fn start_load(&mut self, file: &'static [u8]) -> Result<(), Failure> {
        loaded!(self.ensure_idle())?;
        cfg_select! {
            not(feature = "vmla") => match file.starts_with(b"VMLA") {
                true => Err(Failure::Misuse(crate::status::YUREE_UNSUPPORTED, "a program needs a library with the vmla driver")),
                false => self.modules.start_load(file),
            },
            not(feature = "modules") => self.load_program(file),
            _ => {
                if Program::is_program(file) {
                    return self.load_program(file);
                } else if self.programs.is_loaded() {
                    yuree_core::Module::parse(file)?;
                    self.unload();
                }
                self.modules.start_load(file)
            }
        }
    }

    #[cfg(feature = "vmla")]
    fn load_program(&mut self, file: &'static [u8]) -> Result<(), Failure> {
        Program::parse(file)?;
        self.unload();
        // SAFETY: the runtime and the device, now unloaded, touch neither memory until this model
        // is dropped, and then take nothing in them for granted.
        let model = Model::new(file, unsafe { self.memory.as_mut() })?;
        #[cfg(all(feature = "lifted", not(target_os = "none")))]
        let model = match self.packing {
            // SAFETY: as above.
            Some(mut packing) => model.with_packing(unsafe { packing.as_mut() }),
            None => model,
        };
        #[cfg(feature = "std")]
        let model = match self.devices().host.workers() {
            Some(workers) => model.with_workers(workers),
            None => model,
        };
        self.programs = Programs::of(model, self.memory.len());
        Ok(())
    }

    pub(crate) fn unload(&mut self) {
        #[cfg(feature = "vmla")]
        {
            self.programs = Programs::default();
        }
        #[cfg(feature = "modules")]
        self.modules.unload();
    }

    pub(crate) fn devices(&self) -> &'static Devices {
        // SAFETY: the devices outlive the runtime, which is all that keeps this borrow.
        unsafe { self.devices.as_ref() }
    }

    pub(crate) fn holds(&self, data: *const c_void, length: usize) -> bool {
        overlaps(&self.arena, data, length)
    }
}

pub(crate) fn overlaps(arena: &Range<usize>, data: *const c_void, length: usize) -> bool {
    length != 0 && data.addr() < arena.end && arena.start < data.addr().saturating_add(length)
}
