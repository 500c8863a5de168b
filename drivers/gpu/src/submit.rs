//! Lowers a submission to plans. A command that involves the host ends one plan and starts the next.

use std::cell::Cell;

use yuree_core::Fault;
use yuree_core::hal::{BufferRange, Command, Dispatch, Memory, Submission};
use yuree_core::memory::Span;

use crate::device::{Stop, kernels_of};
use crate::{Backend, Error, Gpu, Place};

impl<B: Backend> Gpu<B> {
    pub(crate) fn enqueue(&mut self, submission: Submission<'_>) -> Result<(), Stop<B::Error>> {
        while let Some(command) = submission.command()? {
            match command {
                Command::Fill { target, pattern, size } => {
                    self.plan.fill(self.place(target.on_device()?)?, pattern, size);
                }
                Command::Copy { source, target } => self.copy(source, target)?,
                Command::Dispatch(dispatch) => self.dispatch(dispatch)?,
            }
            submission.advance();
            submission.store().fuel().spend(1);
        }
        self.flush()
    }

    fn flush(&mut self) -> Result<(), Stop<B::Error>> {
        if !self.plan.steps().is_empty() {
            self.replays.run(&mut self.backend, &self.plan).map_err(Stop::Device)?;
            self.plan.clear();
        }
        Ok(())
    }

    fn copy(
        &mut self,
        source: BufferRange<'_>,
        target: BufferRange<'_>,
    ) -> Result<(), Stop<B::Error>> {
        match (source.memory()?, target.memory()?) {
            (Memory::Device(source), Memory::Device(target)) => {
                self.copy_on_device(self.place(source)?, self.place(target)?)
            }
            (Memory::Host(source), Memory::Device(target)) => {
                self.flush()?;
                self.upload(source, self.place(target)?)
            }
            (Memory::Device(source), Memory::Host(target)) => {
                self.flush()?;
                self.download(self.place(source)?, target)
            }
            (Memory::Host(source), Memory::Host(target)) => Ok(target.copy_from(source)?),
        }
    }

    fn copy_on_device(&mut self, source: Place, target: Place) -> Result<(), Stop<B::Error>> {
        if !source.overlaps(target) {
            self.plan.copy(source, target);
            return Ok(());
        }
        // Taking memory may free unused blocks, so no step that refers to one may be left waiting.
        self.flush()?;
        let (token, between) = self.take(source.length).map_err(Stop::Device)?;
        self.plan.copy(source, between);
        self.plan.copy(between, target);
        self.pool.give_back(token);
        Ok(())
    }

    fn dispatch(&mut self, dispatch: Dispatch<'_>) -> Result<(), Stop<B::Error>> {
        let workgroups = self.workgroups(dispatch)?;
        let kernels = kernels_of(&self.executables, dispatch.executable()?);
        let kernel = kernels.get(dispatch.kernel() as usize).ok_or(Fault::OutOfBounds)?;
        let (bindings, constants) = (dispatch.bindings(), dispatch.constants());
        let refuse = |error: Error| Err(Stop::Device(error.into()));
        for (what, expected, given) in [
            ("bindings", kernel.bindings, bindings.len()),
            ("constants", kernel.constants, constants.len() / 4),
        ] {
            if given != expected {
                return refuse(Error::Arguments {
                    kernel: kernel.name.clone(),
                    what,
                    expected,
                    given,
                });
            }
        }
        if workgroups.contains(&0) {
            return Ok(());
        }
        let most = self.backend.most_workgroups();
        if workgroups.into_iter().zip(most).any(|(count, most)| count > most) {
            return refuse(Error::Grid { kernel: kernel.name.clone(), given: workgroups, most });
        }
        let bindings =
            bindings.map(|it| Self::resolve(&self.pool, &self.imports, it?.on_device()?));
        let constants = (0..kernel.constants as u64).map(|index| constants.get(index));
        Ok(self.plan.launch(kernel.id, workgroups, bindings, constants)?)
    }

    /// Indirect counts are read back: CUDA has no other way, and it lets them be checked.
    fn workgroups(&mut self, dispatch: Dispatch<'_>) -> Result<[u32; 3], Stop<B::Error>> {
        let Some(range) = dispatch.indirect_workgroups()? else {
            return Ok(dispatch.workgroups()?);
        };
        self.flush()?;
        let counts = [Cell::new([0; 3])];
        self.download(self.place(range.on_device()?)?, Span::of_cells(&counts))?;
        Ok(counts[0].get())
    }
}
