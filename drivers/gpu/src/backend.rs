//! What a GPU API has to supply.

use yuree_core::memory::Span;

use crate::{Place, Plan};

/// The most bytes in one [`Backend::write`] or [`Backend::read`].
pub const LARGEST_TRANSFER: u64 = 2 << 20;

/// One queue of one GPU. All work takes effect in the order in which it is given.
///
/// [`Gpu`](crate::Gpu) passes only blocks and kernels that the backend made and has not yet freed,
/// and places that lie inside their blocks. Dropping a backend waits for its work.
pub trait Backend: Send {
    /// The driver's own error.
    type Error: std::error::Error + From<crate::Error> + Send + 'static;
    /// A plan in the form that the device repeats fastest.
    type Replay: Send;

    /// The driver's name, which is also the name that programs select its devices by.
    const NAME: &'static str;
    /// The executable formats that it runs.
    const FORMATS: &'static [&'static str];

    /// The most workgroups of a launch along x, y and z.
    fn most_workgroups(&self) -> [u32; 3];

    /// Prepares the kernels of an executable, in the order of its exports.
    fn load(&mut self, code: &[u8], constants: &[u8]) -> Result<Vec<Kernel>, Self::Error>;

    /// Frees all kernels. The device is idle.
    fn unload(&mut self);

    /// A new block of memory, aligned to 256 bytes, or `None` if the device has no room.
    fn allocate(&mut self, length: u64) -> Result<Option<u64>, Self::Error>;

    /// Frees a block. The device is idle.
    fn free(&mut self, block: u64);

    /// Copies to the device. The bytes, of which there are some, have been taken by the time it returns.
    fn write(&mut self, target: Place, source: Span<'_>) -> Result<(), Self::Error>;

    /// Copies from the device, once earlier work is done.
    fn read(&mut self, source: Place, target: Span<'_>) -> Result<(), Self::Error>;

    /// Starts a plan.
    fn run(&mut self, plan: &Plan) -> Result<(), Self::Error>;

    /// Records a plan without starting it. The result is dropped only while the device is idle.
    fn record(&mut self, plan: &Plan) -> Result<Self::Replay, Self::Error>;

    /// Starts a recorded plan, which may still be running from the time before.
    fn replay(&mut self, replay: &Self::Replay) -> Result<(), Self::Error>;

    /// Returns when the device is idle.
    fn wait(&mut self) -> Result<(), Self::Error>;
}

/// Copies between the span of a transfer and mapped memory of the same length.
///
/// # Panics
/// If the lengths differ or `target` is read-only, which [`Gpu`](crate::Gpu) has ruled out.
pub fn copy(source: Span<'_>, target: Span<'_>) {
    target.copy_from(source).expect("both ends of a transfer have been checked");
}

/// A kernel that a backend has prepared.
pub struct Kernel {
    /// The name that programs look it up by.
    pub name: String,
    /// The backend's own number for it, which comes back in each launch.
    pub id: usize,
    /// How many buffers it takes.
    pub bindings: usize,
    /// How many 32-bit constants it takes.
    pub constants: usize,
}
