//! Measures the arena for kernels that cannot run here.

use core::cell::RefCell;
use core::task::Poll;
use std::collections::BTreeMap;
use std::vec::Vec;

use yuree_core::Fault;
use yuree_core::hal::{Device, Submission};
use yuree_core::memory::{Buffer, Handle, Object, Owned, Span};

use crate::device::{ALIGNMENT, IDENTIFIERS};
use crate::executable::Executable;
use crate::stand_in::StandIn;

/// A device that takes the arena that a [`Cpu`](crate::Cpu) would, and runs no kernel, so results
/// mean nothing. It is for static kernels and those of other processors.
///
/// It learns how many kernels there are from the program, so measure on a second runtime, after a
/// first has made the same calls. Kernels are taken to have no imports and no local memory, as is so
/// unless their source asks for them.
#[derive(Default)]
pub struct DryRun<'f> {
    formats: &'f [&'f str],
    /// The executables that have been loaded since the last unloading.
    loaded: u32,
    /// The kernels that each executable is known to have. Older programs give no names.
    kernels: RefCell<BTreeMap<u32, Vec<Vec<u8>>>>,
}

impl<'f> DryRun<'f> {
    /// A device that takes executables of any of `formats`.
    pub fn new(formats: &'f [&'f str]) -> Self {
        Self { formats, ..Self::default() }
    }
}

impl Device for DryRun<'_> {
    fn identifiers(&self) -> &[&str] {
        IDENTIFIERS
    }

    fn formats(&self) -> &[&str] {
        self.formats
    }

    fn alignment(&self) -> usize {
        ALIGNMENT
    }

    fn load_executable<'s>(
        &mut self,
        _format: Span<'s>,
        code: Buffer<'s>,
        constants: Option<Buffer<'s>>,
    ) -> Result<Owned<'s, Object<'s>>, Fault> {
        let kernels = self.kernels.get_mut().get(&self.loaded).map_or(0, Vec::len);
        let words = kernels + constants.map_or(0, |it| it.span().len() / 4);
        let executable = Executable::allocate(code.object().store(), self.loaded, 0, words)?;
        self.loaded += 1;
        Ok(executable.assume())
    }

    fn find_kernel(&self, executable: Object<'_>, name: &[u8]) -> Option<u32> {
        let mut all = self.kernels.borrow_mut();
        let names = all.entry(Executable::assume(executable).library()).or_default();
        let position = names.iter().position(|it| it == name).unwrap_or_else(|| {
            names.push(name.into());
            names.len() - 1
        });
        Some(position as u32)
    }

    fn submit(&mut self, submission: Submission<'_>) -> Result<Poll<()>, Fault> {
        submission.run_on_host(|dispatch| {
            let library = Executable::assume(dispatch.executable()?).library();
            let names = self.kernels.get_mut().entry(library).or_default();
            let count = usize::from(u16::try_from(dispatch.kernel()).or(Err(Fault::OutOfBounds))?);
            names.resize(names.len().max(count + 1), Vec::new());
            if let Some(last) = dispatch.bindings().last().transpose()?
                && !last.span()?.is_writable()
            {
                StandIn::new(last)?;
            }
            Ok(Poll::Ready(()))
        })
    }

    fn unload(&mut self) {
        self.loaded = 0;
    }
}
