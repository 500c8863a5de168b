//! Failures that do not depend on the GPU's API.

/// What can go wrong on any GPU.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no device with that number.
    #[error("no device has number {index}: the driver has {count}, counted from 0")]
    UnknownDevice {
        /// What was asked for.
        index: usize,
        /// How many there are.
        count: usize,
    },
    /// The kernels in the module cannot be read.
    #[error("an executable in the module is damaged ({0}); compile the module again")]
    Damaged(&'static str),
    /// The kernels come from a compiler that is too new.
    #[error("an executable's header has version {0}, and only 0 is known; use IREE 3.0 to 3.14")]
    HeaderVersion(u32),
    /// The device's memory is full.
    #[error("the device has no room for {wanted} more bytes beside the {held} that it holds")]
    OutOfMemory {
        /// The size of the buffer.
        wanted: u64,
        /// The bytes that this driver has taken.
        held: u64,
    },
    /// A dispatch does not fit its kernel.
    #[error("kernel `{kernel}` takes {expected} {what}, but its dispatch has {given}")]
    Arguments {
        /// The kernel's name.
        kernel: String,
        /// `bindings` or `constants`.
        what: &'static str,
        /// How many the kernel takes.
        expected: usize,
        /// How many it got.
        given: usize,
    },
    /// A dispatch has more workgroups than the device allows.
    #[error("kernel `{kernel}` has {given:?} workgroups, and the device allows {most:?}")]
    Grid {
        /// The kernel's name.
        kernel: String,
        /// The counts along x, y and z.
        given: [u32; 3],
        /// The device's limits.
        most: [u32; 3],
    },
}
