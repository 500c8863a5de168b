//! The device, which is also its own driver.

use core::task::Poll;

use yuree_core::Fault;
use yuree_core::hal::{Device, Driver, Submission, Unavailable};
use yuree_core::memory::{Buffer, Handle, Object, Owned, Span};

use crate::Observer;
use crate::executable::Executable;

#[cfg(feature = "lifted")]
const CACHE_LINE: usize = 64;
const FORMATS: &[&str] = &["vmvx-bytecode-fb"];

/// The VMLA device: runs portable kernels out of the runtime's arena.
pub struct Vmla<'o> {
    engine: Engine,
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

/// How kernels are run. Both give the same integers; sums of floats may round differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// Interprets every instruction. It needs the least memory.
    Reference,
    /// Runs loop nests as layers. The default, where it is built.
    #[cfg(feature = "lifted")]
    Lifted,
}

impl Engine {
    cfg_if::cfg_if! {
        if #[cfg(feature = "lifted")] {
            const FASTEST: Self = Self::Lifted;
        } else {
            const FASTEST: Self = Self::Reference;
        }
    }
}

impl Default for Engine {
    fn default() -> Self {
        Self::FASTEST
    }
}

/// Which vector instructions the lifted engine and the microkernels use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Vectors {
    /// The best that the processor has, found at run time.
    #[default]
    Best,
    /// At most AVX2, for x86 processors that slow their clocks for AVX-512.
    Avx2,
    /// Only those that the build's target always has.
    Portable,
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
        let mut device = Self { packing, ..self };
        device.unload();
        device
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

impl Device for Vmla<'_> {
    fn identifiers(&self) -> &[&str] {
        &["local", "local-sync", "local-task", "vmla"]
    }

    fn formats(&self) -> &[&str] {
        FORMATS
    }

    fn checks_writes(&self) -> bool {
        true
    }

    fn load_executable<'s>(
        &mut self,
        _format: Span<'s>,
        code: Buffer<'s>,
        constants: Option<Buffer<'s>>,
    ) -> Result<Owned<'s, Object<'s>>, Fault> {
        // What is kept is known by addresses, which a new executable may have again.
        self.unload();
        Executable::load(code, constants, self.engine).map(Owned::assume)
    }

    fn find_kernel(&self, executable: Object<'_>, name: &[u8]) -> Option<u32> {
        Executable::assume(executable).find_kernel(name)
    }

    fn submit(&mut self, submission: Submission<'_>) -> Result<Poll<()>, Fault> {
        crate::dispatch::submit(self, submission)
    }

    #[cfg(feature = "lifted")]
    fn unload(&mut self) {
        crate::cache::Cache::new(self.packing).clear();
    }
}

impl Driver for Vmla<'_> {
    fn name(&self) -> &'static str {
        "vmla"
    }

    fn formats(&self) -> &'static [&'static str] {
        FORMATS
    }

    fn devices(&mut self, visit: &mut dyn FnMut(&str)) -> Result<(), Unavailable<'_>> {
        visit(match self.engine {
            Engine::Reference => "portable kernels, reference engine",
            #[cfg(feature = "lifted")]
            Engine::Lifted => crate::kernels::InstructionSet::of(self.vectors).description(),
        });
        Ok(())
    }

    fn open(&mut self, _index: usize) -> Result<&mut dyn Device, Unavailable<'_>> {
        Ok(self)
    }
}
