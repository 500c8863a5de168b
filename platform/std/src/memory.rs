//! Host memory for the runtime's arena.

use std::io;
use std::ops::{Deref, DerefMut};

use memmap2::{MmapMut, MmapOptions};

/// Address space kept for the rest of the process when a limit caps the reservation.
const HEADROOM: usize = 8 << 20;
const SMALLEST_RESERVATION: usize = 64 << 10;

/// An arena made of reserved address space. Only the pages that the runtime touches take memory.
///
/// It dereferences to the byte slice that [`yuree_core::Runtime::new`] takes. A second one makes the
/// `vmla` driver faster, which packs weights there once:
///
/// ```
/// use yuree_core::{Runtime, Tensor};
/// use yuree_std::HostMemory;
///
/// # let module = include_bytes!("../../../examples/digits/digits.vmfb");
/// let (mut arena, mut packing) = (HostMemory::growing()?, HostMemory::growing()?);
/// let mut device = yuree_vmla::Vmla::new().with_packing(&mut packing);
/// let mut runtime = Runtime::new(&mut arena, &mut device);
/// runtime.load(module)?;
/// runtime.call("predict", &[Tensor::new(&[8, 8], &[0.0f32; 64])?.into()])?;
/// # drop(runtime);
/// # assert!(packing[..1 << 16].iter().filter(|&&byte| byte != 0).count() > 100);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct HostMemory(MmapMut);

impl HostMemory {
    /// The size of the largest arena that the runtime can use.
    pub const MAX_BYTES: u64 = 4 << 30;

    /// Reserves [`Self::MAX_BYTES`], or as much as the process is allowed.
    pub fn growing() -> io::Result<Self> {
        let _headroom = Self::fixed(HEADROOM);
        let most = usize::try_from(Self::MAX_BYTES).unwrap_or(1 << 30);
        largest_accepted(most, Self::fixed)
    }

    /// Reserves exactly `bytes`.
    pub fn fixed(bytes: usize) -> io::Result<Self> {
        MmapOptions::new().len(bytes).no_reserve_swap().map_anon().map(Self)
    }
}

fn largest_accepted<T>(most: usize, reserve: impl Fn(usize) -> io::Result<T>) -> io::Result<T> {
    let mut bytes = most;
    loop {
        match reserve(bytes) {
            Err(_) if bytes > SMALLEST_RESERVATION => bytes -= bytes / 8,
            outcome => return outcome,
        }
    }
}

impl Deref for HostMemory {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for HostMemory {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limited_to(limit: usize) -> impl Fn(usize) -> io::Result<usize> {
        move |bytes| (bytes <= limit).then_some(bytes).ok_or(io::ErrorKind::OutOfMemory.into())
    }

    #[test]
    fn both_ends_of_a_growing_arena_are_usable() {
        let mut memory = HostMemory::growing().unwrap();
        let last = memory.len() - 1;
        memory[last] = 7;
        assert_eq!((memory[0], memory[last]), (0, 7));
    }

    #[test]
    fn a_fixed_arena_has_the_exact_size() {
        for bytes in [0, 1, 4097] {
            assert_eq!(HostMemory::fixed(bytes).unwrap().len(), bytes);
        }
    }

    #[test]
    fn a_limit_shrinks_the_reservation() {
        let bytes = largest_accepted(1 << 30, limited_to(80 << 20)).unwrap();
        assert!((70 << 20..=80 << 20).contains(&bytes));
        assert!(largest_accepted(1 << 30, limited_to(0)).is_err());
    }
}
