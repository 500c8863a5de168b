//! An arena in a `static`, without `unsafe`.

use spin::mutex::{SpinMutex, SpinMutexGuard};

/// `N` bytes of zeroed, aligned static memory that can be taken once.
///
/// ```
/// use yuree_core::{Runtime, StaticArena};
///
/// static ARENA: StaticArena<4096> = StaticArena::new();
///
/// let mut runtime = Runtime::without_device(ARENA.take().unwrap());
/// assert_eq!(runtime.memory().capacity, 4096);
/// assert!(ARENA.take().is_none());
/// ```
pub struct StaticArena<const N: usize>(SpinMutex<Aligned<N>>);

#[repr(align(64))]
struct Aligned<const N: usize>([u8; N]);

impl<const N: usize> StaticArena<N> {
    /// An arena that nobody has taken.
    pub const fn new() -> Self {
        Self(SpinMutex::new(Aligned([0; N])))
    }

    /// The memory, the first time that it is asked for.
    pub fn take(&self) -> Option<&mut [u8]> {
        Some(&mut SpinMutexGuard::leak(self.0.try_lock()?).0)
    }
}

impl<const N: usize> Default for StaticArena<N> {
    fn default() -> Self {
        Self::new()
    }
}

/// As [`include_bytes!`], aligned to 64 bytes so that native kernels can use weights in place.
///
/// ```
/// static MODULE: &[u8] = yuree_core::include_module!("../../../examples/digits/digits.vmfb");
/// assert!(MODULE.as_ptr().addr().is_multiple_of(64));
/// ```
#[macro_export]
macro_rules! include_module {
    ($path:expr) => {{
        #[repr(align(64))]
        struct Aligned<Bytes: ?Sized>(Bytes);
        static FILE: &Aligned<[u8]> = &Aligned(*include_bytes!($path));
        &FILE.0
    }};
}
