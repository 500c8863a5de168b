//! Loads any module on a device that runs no kernel, to learn its types without trusting its code.

use std::task::Poll;
use std::time::Duration;

use yuree_core::hal::{Device, Submission};
use yuree_core::memory::{Buffer, Handle, Object, Owned, Span};
use yuree_core::{Error, Fault, Runtime};
use yuree_std::HostMemory;

use crate::failure::{Context, Failure};
use crate::flags::RuntimeFlags;
use crate::module_file::ModuleFile;
use crate::session::{self, Session};

/// Runs `job`, or gives the error with which the module does not load.
pub fn rehearse<T>(
    file: &ModuleFile,
    flags: &RuntimeFlags,
    job: impl FnOnce(&mut Session<'_>) -> T,
) -> Result<Result<T, Error>, Failure> {
    rehearse_on(&mut Idle { formats: formats(file)? }, file, flags, job)
}

pub fn formats(file: &ModuleFile) -> Result<Vec<&str>, Failure> {
    let mut formats = Vec::new();
    for module in file.in_load_order() {
        formats.extend(module.parse()?.executable_formats());
    }
    Ok(formats)
}

/// As [`rehearse`], on a device of the caller's that runs no kernel either.
pub fn rehearse_on<T>(
    device: &mut dyn Device,
    file: &ModuleFile,
    flags: &RuntimeFlags,
    job: impl FnOnce(&mut Session<'_>) -> T,
) -> Result<Result<T, Error>, Failure> {
    let mut memory = HostMemory::growing().context("cannot reserve the arena")?;
    let mut runtime = Runtime::new(&mut memory, device);
    for parameters in &file.parameters {
        let parameters = parameters.file().context("cannot use the parameters")?;
        runtime.add_parameters(parameters).context("cannot use the parameters")?;
    }
    let loaded = file.in_load_order().try_for_each(|module| {
        session::finish(runtime.start_link(module.bytes())?, flags).map(drop)
    });
    Ok(loaded.map(|()| job(&mut Session { runtime, flags, load_time: Duration::ZERO })))
}

/// Claims to be whatever a module asks for.
struct Idle<'m> {
    formats: Vec<&'m str>,
}

impl Device for Idle<'_> {
    fn identifiers(&self) -> &[&str] {
        &["local", "cuda", "vulkan", "hip", "amdgpu", "metal", "webgpu"]
    }

    fn formats(&self) -> &[&str] {
        &self.formats
    }

    fn query(&self, _category: Span<'_>, key: Span<'_>) -> Option<i64> {
        Some(if key.equals("concurrency") { 1 } else { i32::MAX.into() })
    }

    fn load_executable<'s>(
        &mut self,
        _format: Span<'s>,
        code: Buffer<'s>,
        _constants: Option<Buffer<'s>>,
    ) -> Result<Owned<'s, Object<'s>>, Fault> {
        Ok(code.object().retain())
    }

    fn find_kernel(&self, _executable: Object<'_>, _name: &[u8]) -> Option<u32> {
        Some(0)
    }

    fn submit(&mut self, _submission: Submission<'_>) -> Result<Poll<()>, Fault> {
        Ok(Poll::Ready(()))
    }
}
