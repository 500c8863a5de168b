//! Makes a [`Vmla`] a device of the runtime, and its own driver.

use core::task::Poll;

use yuree_core::Fault;
use yuree_core::hal::{Device, Driver, Submission, Unavailable};
use yuree_core::memory::{Buffer, Handle, Object, Owned, Span};

use crate::device::Vmla;
use crate::executable::Executable;
use crate::options::Engine;

const FORMATS: &[&str] = &["vmvx-bytecode-fb"];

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
