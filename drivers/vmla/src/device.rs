//! The device and its settings.

use crate::observer::Observer;
use crate::options::{Engine, Vectors};

#[cfg(feature = "lifted")]
const CACHE_LINE: usize = 64;

/// The VMLA device: runs portable kernels out of the runtime's arena.
pub struct Vmla<'o> {
    pub(crate) engine: Engine,
    pub(crate) vectors: Vectors,
    pub(crate) observer: Option<&'o mut dyn Observer>,
    #[cfg(feature = "threads")]
    #[cfg_attr(not(feature = "lifted"), allow(dead_code, reason = "only layers are shared out"))]
    pub(crate) workers: Option<&'o dyn yuree_core::Workers>,
    #[cfg(feature = "lifted")]
    pub(crate) packing: &'o mut [u64],
    #[cfg(feature = "lifted")]
    pub(crate) progress: crate::dispatch::Progress,
}

impl Default for Vmla<'_> {
    fn default() -> Self {
        Self::new()
    }
}

impl<'o> Vmla<'o> {
    /// A device with the fastest engine and instructions.
    pub const fn new() -> Self {
        Self {
            engine: Engine::FASTEST,
            vectors: Vectors::Best,
            observer: None,
            #[cfg(feature = "threads")]
            workers: None,
            #[cfg(feature = "lifted")]
            packing: &mut [],
            #[cfg(feature = "lifted")]
            progress: crate::dispatch::Progress::START,
        }
    }

    /// Uses `engine` for the modules loaded from now on.
    pub const fn with_engine(self, engine: Engine) -> Self {
        Self { engine, ..self }
    }

    /// Uses only these vector instructions.
    pub const fn with_vectors(self, vectors: Vectors) -> Self {
        Self { vectors, ..self }
    }

    /// Lends memory that only buys speed: weights are packed into it on their first use, and layers
    /// are kept there. Results and the arena's size do not depend on it.
    ///
    /// Three times the size of the weights, and 256 KiB more, is enough for nearly any model. With
    /// less, some weights are packed anew in each call.
    ///
    /// ```
    /// # use yuree_core::Runtime;
    /// # let module = include_bytes!("../../../examples/digits/digits.vmfb");
    /// let (mut arena, mut packing) = (vec![0; 16 << 10], vec![0; 3 * module.len() + (256 << 10)]);
    /// let mut device = yuree_vmla::Vmla::new().with_packing(&mut packing);
    /// Runtime::new(&mut arena, &mut device).load(module)?;
    /// # Ok::<(), yuree_core::Error>(())
    /// ```
    #[cfg(feature = "lifted")]
    pub fn with_packing(self, memory: &'o mut [u8]) -> Self {
        let aligned = memory.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        let (_, packing, _) =
            bytemuck::pod_align_to_mut(memory.get_mut(aligned..).unwrap_or_default());
        crate::cache::Cache::new(packing).clear();
        Self { packing, ..self }
    }

    /// Splits each large layer's outputs among `workers`. Results do not depend on their number.
    #[cfg(feature = "threads")]
    pub fn with_workers(self, workers: &'o dyn yuree_core::Workers) -> Self {
        Self { workers: Some(workers), ..self }
    }

    /// Reports each dispatch to `observer`.
    pub fn with_observer(self, observer: &'o mut dyn Observer) -> Self {
        Self { observer: Some(observer), ..self }
    }
}

#[cfg(feature = "lifted")]
impl<'o> Vmla<'o> {
    pub(crate) fn machine<'m>(&self, fuel: &'m yuree_core::Fuel) -> crate::kernels::Machine<'m>
    where
        'o: 'm,
    {
        crate::kernels::Machine {
            instructions: crate::kernels::InstructionSet::of(self.vectors),
            fuel,
            #[cfg(feature = "threads")]
            workers: self.workers,
        }
    }
}
