//! What a driver implements, and the objects through which programs name a device.

use core::task::Poll;

use super::{Fence, Submission};
use crate::Fault;
use crate::memory::{Buffer, Handle, Object, Owned, Root, Slot, Span, Store};

/// Something that runs kernels.
///
/// What a device keeps in objects in the arena is freed without its help. Anything else that
/// belongs to a module it frees in [`Device::unload`].
pub trait Device: Send {
    /// The names that programs select the device by, such as `local`.
    fn identifiers(&self) -> &[&str];

    /// The executable formats that it runs.
    fn formats(&self) -> &[&str];

    /// Answers a `hal.device.query` other than those for its identifiers and formats.
    fn query(&self, category: Span<'_>, key: Span<'_>) -> Option<i64> {
        let about_threads = category.equals("hal.device") || category.equals("hal.dispatch");
        (about_threads && key.equals("concurrency")).then_some(1)
    }

    /// What its kernels assume of buffers in the host's memory: a power of two, up to 64.
    ///
    /// The runtime allocates so, and copies the constants and inputs that lie otherwise. A program
    /// chooses its own offsets into those buffers.
    fn alignment(&self) -> usize {
        1
    }

    /// Whether its kernels check that a buffer may be written. If not, the runtime copies each
    /// read-only input, since a function may update any of its arguments in place.
    fn checks_writes(&self) -> bool {
        false
    }

    /// Its own memory, if it does not work in the host's.
    #[cfg(feature = "device-memory")]
    fn memory(&mut self) -> Option<&mut dyn super::DeviceMemory> {
        None
    }

    /// Prepares the kernels in `code`, whose format is one of its own.
    ///
    /// The object returned comes back in [`Device::find_kernel`] and in each dispatch.
    fn load_executable<'s>(
        &mut self,
        format: Span<'s>,
        code: Buffer<'s>,
        constants: Option<Buffer<'s>>,
    ) -> Result<Owned<'s, Object<'s>>, Fault>;

    /// The number of the kernel called `name`.
    fn find_kernel(&self, executable: Object<'_>, name: &[u8]) -> Option<u32>;

    /// Carries out a submission's commands, in order, as far as the fuel allows.
    ///
    /// While the result is pending, this is called again with the same submission. A device that
    /// works in host memory needs only [`Submission::run_on_host`]. One with memory of its own may
    /// be ready as soon as the work is queued, if it is done with the host's memory by then.
    fn submit(&mut self, submission: Submission<'_>) -> Result<Poll<()>, Fault>;

    /// Waits for all work that is queued, when a program waits for a fence and when a call ends.
    fn wait(&mut self, _store: &Store<'_>) -> Result<(), Fault> {
        Ok(())
    }

    /// Frees all executables and allocations. No object that names one is left.
    fn unload(&mut self) {}

    /// The whole story behind the last [`Error::Device`](crate::Error::Device) that it reported.
    fn cause(&self) -> Option<&(dyn core::error::Error + 'static)> {
        None
    }
}

const ALLOCATOR: usize = 0;
/// The slots after that hold fences to use again. Few programs have more alive at once.
const SPARE_FENCES: usize = 3;

crate::handle! {
    /// A `hal.device`: the position of a device in its runtime.
    pub(crate) struct DeviceRef: DEVICE
}

impl<'s> DeviceRef<'s> {
    /// The one object for device `index`, so that programs can compare devices.
    pub fn get(store: &'s Store<'s>, index: u32) -> Result<Self, Fault> {
        let root = store.root(Root::Device(index as usize));
        if root.get().is_none() {
            let device = store.create::<Self, _>(index, 0, 1 + SPARE_FENCES)?;
            device.object().slot(ALLOCATOR).put(Some(store.create::<Allocator, _>(index, 0, 0)?));
            for spare in device.object().slots().skip(ALLOCATOR + 1).iter() {
                spare.put(Some(Fence::new(store)?));
            }
            root.put(Some(device));
        }
        root.require()
    }

    pub fn index(self) -> u32 {
        self.0.record().get()
    }

    pub fn allocator(self) -> Result<Owned<'s, Allocator<'s>>, Fault> {
        self.0.slot(ALLOCATOR).require().map(Handle::retain)
    }

    /// A pending fence: a spare one that nothing else holds, or else a new one.
    #[cfg_attr(not(target_os = "none"), inline(always))]
    pub fn fence(self) -> Result<Owned<'s, Fence<'s>>, Fault> {
        let mut spares = self.0.slots().skip(ALLOCATOR + 1).iter().filter_map(Slot::get);
        match spares.find(|spare| !spare.is_shared()) {
            Some(spare) => Ok(Fence::assume(spare).renew()),
            None => Fence::new(self.0.store()),
        }
    }
}

crate::handle! {
    /// A `hal.allocator`: the position of its device.
    pub(crate) struct Allocator: ALLOCATOR
}

impl Allocator<'_> {
    pub fn device(self) -> u32 {
        self.0.record().get()
    }
}

crate::handle! {
    /// A `hal.executable`: a device's own object, and which device made it.
    pub(crate) struct Executable: EXECUTABLE
}

impl<'s> Executable<'s> {
    pub fn new(device: DeviceRef<'s>, loaded: Object<'s>) -> Result<Owned<'s, Self>, Fault> {
        let executable: Owned<Self> = loaded.store().create(device.index(), 0, 1)?;
        executable.object().slot(0).set(loaded);
        Ok(executable)
    }

    pub fn device(self) -> u32 {
        self.0.record().get()
    }

    pub fn loaded(self) -> Result<Object<'s>, Fault> {
        self.0.slot(0).require()
    }
}
