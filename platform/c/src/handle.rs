//! What a C program's pointer leads to.

use core::ffi::c_void;
use core::ops::Range;
use core::ptr::NonNull;
use core::slice;

use yuree_core::Runtime;

use crate::devices::{Devices, Held};
use crate::modules::Modules;
use crate::status::{Failure, Message, Status, YUREE_INVALID_ARGUMENT, YUREE_OK};

/// The part of the arena that the runtime itself takes. Add it to what `yuree inspect` asks for.
pub const YUREE_RUNTIME_BYTES: usize = 2048;

/// The core wants its arena aligned so.
const ALIGNMENT: usize = 64;

/// A runtime, which lives at the start of its arena.
pub struct Handle {
    pub(crate) modules: Modules,
    /// They lie beside the handle, not in it, so that borrowing the handle does not disturb them.
    devices: NonNull<Devices>,
    pub(crate) arena: Range<usize>,
    pub(crate) message: Message,
}

/// Calls a method that modules and programs both have, on whichever is loaded.
macro_rules! loaded {
    ($handle:ident.$($call:tt)*) => {
        $handle.modules.$($call)*
    };
}
pub(crate) use loaded;

/// The fields are in the order that they must be dropped in.
#[repr(C)]
struct Head {
    handle: Handle,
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
            let head = start.cast::<Head>().as_ptr();
            let (runtime, devices) = (&raw mut (*head).runtime, &raw mut (*head).devices);
            let rest = slice::from_raw_parts_mut(rest.as_ptr(), rest_size);
            runtime.write(Held::<Runtime>::from(Runtime::without_device(rest)));
            devices.write(Devices::default());
            let runtime: &mut Runtime = &mut *runtime;
            start.cast().write(Self {
                modules: Modules::new(runtime.into()),
                devices: NonNull::new_unchecked(devices),
                arena: arena.addr().get()..arena.addr().get() + size,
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

    pub(crate) fn devices(&self) -> &'static Devices {
        // SAFETY: the devices outlive the runtime, which is all that keeps this borrow.
        unsafe { self.devices.as_ref() }
    }

    pub(crate) fn holds(&self, data: *const c_void, length: usize) -> bool {
        let (start, end) = (data.addr(), data.addr().saturating_add(length));
        length != 0 && start < self.arena.end && self.arena.start < end
    }
}
