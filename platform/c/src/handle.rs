//! What a C program's pointer leads to. It keeps at run time the rules that Rust's borrows keep.

use core::ffi::c_void;
use core::ops::Range;
use core::ptr::NonNull;
use core::{mem, slice};

use yuree_core::{Call, Outputs, Runtime, Step};

use crate::devices::Devices;
use crate::status::{Failure, Message, Status, YUREE_INVALID_ARGUMENT, YUREE_OK, YUREE_PAUSED};

/// The part of the arena that the runtime itself takes. Add it to what `yuree inspect` asks for.
pub const YUREE_RUNTIME_BYTES: usize = 2048;

/// The core wants its arena aligned so.
const ALIGNMENT: usize = 64;

/// A runtime, which lives at the start of its arena.
pub struct Handle {
    /// Borrows the runtime, which borrows the devices. Those lie beside the handle, not in it, so
    /// that borrowing the handle does not disturb them.
    activity: Activity,
    runtime: NonNull<Runtime<'static>>,
    devices: NonNull<Devices>,
    arena: Range<usize>,
    pub(crate) message: Message,
}

enum Activity {
    Idle,
    Paused(Call<'static, 'static>),
    Done(Outputs<'static>),
}

/// The fields are in the order that they must be dropped in.
#[repr(C)]
struct Head {
    handle: Handle,
    runtime: Runtime<'static>,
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
            let runtime = NonNull::new_unchecked(&raw mut (*head).runtime);
            let devices = NonNull::new_unchecked(&raw mut (*head).devices);
            runtime.write(Runtime::without_device(slice::from_raw_parts_mut(
                rest.as_ptr(),
                rest_size,
            )));
            devices.write(Devices::default());
            let arena = arena.addr().get()..arena.addr().get() + size;
            let (activity, message) = (Activity::Idle, Message::default());
            start.cast().write(Self { activity, runtime, devices, arena, message });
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

    /// Lends the runtime to `action`, which ends the last call's results.
    pub(crate) fn with_runtime<T>(
        &mut self,
        action: impl FnOnce(&mut Runtime<'static>) -> T,
    ) -> Result<T, Failure> {
        self.ensure_idle()?;
        // SAFETY: only the activity borrows the runtime, and there is none.
        Ok(action(unsafe { self.runtime.as_mut() }))
    }

    /// Keeps the call that `start` makes.
    pub(crate) fn begin(
        &mut self,
        start: impl FnOnce(
            &'static mut Runtime<'static>,
        ) -> Result<Call<'static, 'static>, yuree_core::Error>,
    ) -> Result<(), Failure> {
        self.ensure_idle()?;
        // SAFETY: there is no activity, and the borrow lasts only as long as the new one.
        self.activity = Activity::Paused(start(unsafe { self.runtime.as_mut() })?);
        Ok(())
    }

    fn ensure_idle(&mut self) -> Result<(), Failure> {
        if let Activity::Paused(_) = self.activity {
            return Err(Failure::state("a call is paused: run it to its end, or cancel it"));
        }
        self.cancel();
        Ok(())
    }

    pub(crate) fn cancel(&mut self) {
        self.activity = Activity::Idle;
    }

    /// Gives `YUREE_OK` or `YUREE_PAUSED`.
    pub(crate) fn run(&mut self, fuel: u64) -> Result<Status, Failure> {
        let status;
        (self.activity, status) = match self.take_call()?.run(fuel)? {
            Step::Paused(call) => (Activity::Paused(call), YUREE_PAUSED),
            Step::Done(outputs) => (Activity::Done(outputs), YUREE_OK),
        };
        Ok(status)
    }

    pub(crate) fn finish(&mut self, fuel: u64) -> Result<(), Failure> {
        self.activity = Activity::Done(self.take_call()?.finish_within(fuel)?);
        Ok(())
    }

    fn take_call(&mut self) -> Result<Call<'static, 'static>, Failure> {
        match mem::replace(&mut self.activity, Activity::Idle) {
            Activity::Paused(call) => Ok(call),
            other => {
                self.activity = other;
                Err(Failure::state("no call is in progress: start one first"))
            }
        }
    }

    pub(crate) fn outputs(&self) -> Option<Outputs<'_>> {
        if let Activity::Done(outputs) = self.activity { Some(outputs) } else { None }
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
