//! What a file has to be called: a function of a module, or a program.

use std::time::Duration;

use yuree_core::Value;

use crate::failure::{Context, Failure};
use crate::flags::RuntimeFlags;
use crate::interface::Interface;
use crate::invocation::Function;
use crate::module_file::ModuleFile;
use crate::session::{Listeners, Session, with_session};

pub enum Callee<'m> {
    Function(Function<'m>),
    #[cfg(feature = "vmla")]
    Program(yuree_vmla::Program<'m>),
}

/// What is to be done with a call's results.
pub type Sink<'s> = &'s mut dyn FnMut(&[Value<'_>]) -> Result<(), Failure>;

/// A callee in its memory.
pub trait Loaded {
    /// With no `sink`, the results are not even gathered.
    fn call(&mut self, arguments: &[Value<'_>], sink: Option<Sink<'_>>) -> Result<(), Failure>;

    fn load_time(&self) -> Duration;

    fn peak_arena_bytes(&mut self) -> usize;
}

impl<'m> Callee<'m> {
    /// The one that `--function` names, or the only one.
    pub fn select(file: &'m ModuleFile, name: Option<&str>) -> Result<Self, Failure> {
        #[cfg(feature = "vmla")]
        if let Some(program) = crate::program::select(file, name)? {
            return Ok(Self::Program(program));
        }
        Function::select(&file.parse()?, name).map(Self::Function)
    }

    pub fn interface(&self) -> Interface<'m> {
        match self {
            Self::Function(function) => function.interface(),
            #[cfg(feature = "vmla")]
            Self::Program(program) => crate::program::interface(program),
        }
    }

    /// Loads it from its `file`, and runs `job`.
    pub fn with_loaded<T>(
        &self,
        file: &ModuleFile,
        flags: &RuntimeFlags,
        listeners: Listeners<'_>,
        job: impl FnOnce(&mut dyn Loaded) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        match self {
            Self::Function(function) => {
                with_session(file, flags, listeners, |session| job(&mut (function, session)))
            }
            #[cfg(feature = "vmla")]
            Self::Program(program) => {
                crate::program::with_model(*program, file, flags, listeners.recorder, job)
            }
        }
    }
}

impl Loaded for (&Function<'_>, &mut Session<'_>) {
    fn call(&mut self, arguments: &[Value<'_>], sink: Option<Sink<'_>>) -> Result<(), Failure> {
        let outputs = self.0.call(self.1, arguments)?;
        let Some(sink) = sink else { return Ok(()) };
        let values = (0..outputs.len()).map(|index| outputs.get(index));
        sink(&values.collect::<Result<Vec<_>, _>>().context("cannot read the results")?)
    }

    fn load_time(&self) -> Duration {
        self.1.load_time
    }

    fn peak_arena_bytes(&mut self) -> usize {
        self.1.runtime.memory().peak
    }
}
