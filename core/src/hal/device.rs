//! What a driver implements, and the objects through which programs name a device.

use core::task::Poll;

use super::Submission;
use crate::Fault;
use crate::memory::{Buffer, Handle, Object, Owned, Root, Span, Store};

/// Something that runs kernels.
///
/// A device keeps what belongs to a module in objects in the arena, so loading another module, or
/// dropping a paused call, frees it without the device's help.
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
    /// works in host memory needs only [`Submission::run_on_host`].
    fn submit(&mut self, submission: Submission<'_>) -> Result<Poll<()>, Fault>;
}

crate::handle! {
    /// A `hal.device`: the position of a device in its runtime.
    pub(crate) struct DeviceRef: DEVICE
}

impl<'s> DeviceRef<'s> {
    /// The one object for device `index`, so that programs can compare devices.
    pub fn get(store: &'s Store<'s>, index: u32) -> Result<Self, Fault> {
        let root = store.root(Root::Device(index as usize));
        if root.get().is_none() {
            root.put(Some(store.create::<Self, _>(index, 0, 0)?));
        }
        root.require()
    }

    pub fn index(self) -> u32 {
        self.0.record().get()
    }

    pub fn allocator(self) -> Result<Owned<'s, Allocator<'s>>, Fault> {
        self.0.store().create(self.index(), 0, 0)
    }
}

crate::handle! {
    /// A `hal.allocator`. Every device's buffers come from the arena.
    pub(crate) struct Allocator: ALLOCATOR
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
