//! The device, which is also its own driver.

use core::task::Poll;

use yuree_core::Fault;
use yuree_core::hal::{Device, Driver, Submission, Unavailable};
use yuree_core::memory::{Buffer, Handle, Object, Owned, Span};

use crate::Observer;
use crate::executable::Executable;

const FORMATS: &[&str] = &["vmvx-bytecode-fb"];

/// The VMLA device: runs portable kernels out of the runtime's arena.
#[derive(Default)]
pub struct Vmla<'o> {
    engine: Engine,
    pub(crate) vectors: Vectors,
    pub(crate) observer: Option<&'o mut dyn Observer>,
    #[cfg(feature = "threads")]
    pub(crate) workers: Option<&'o dyn yuree_core::Workers>,
}

/// How kernels are run. Both give the same integers; sums of floats may round differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Engine {
    /// Interprets every instruction. It needs the least memory.
    Reference,
    /// Runs loop nests as linear algebra, from plans made at load. The default, where it is built.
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

    /// Spreads workgroups over `workers`, in calls that have no fuel budget and while the arena has
    /// 1 MiB to spare for each. Results do not depend on their number.
    #[cfg(feature = "threads")]
    pub fn with_workers(self, workers: &'o dyn yuree_core::Workers) -> Self {
        Self { workers: Some(workers), ..self }
    }

    /// Reports each dispatch to `observer`.
    pub fn with_observer(self, observer: &'o mut dyn Observer) -> Self {
        Self { observer: Some(observer), ..self }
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
        Executable::load(code, constants, self.engine).map(Owned::assume)
    }

    fn find_kernel(&self, executable: Object<'_>, name: &[u8]) -> Option<u32> {
        Executable::assume(executable).find_kernel(name)
    }

    fn submit(&mut self, submission: Submission<'_>) -> Result<Poll<()>, Fault> {
        submission.run_on_host(|dispatch| crate::dispatch::run(self, dispatch))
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
            Engine::Lifted => crate::linalg::InstructionSet::of(self.vectors).description(),
        });
        Ok(())
    }

    fn open(&mut self, _index: usize) -> Result<&mut dyn Device, Unavailable<'_>> {
        Ok(self)
    }
}
