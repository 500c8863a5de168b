//! Assembles memory, devices and a runtime, and loads a module into it.

use std::time::{Duration, Instant};

use yuree_core::{Call, Error, Outputs, Runtime, Tracer};
use yuree_std::HostMemory;

use crate::console;
use crate::drivers::Drivers;
use crate::failure::{Context, Failure};
use crate::flags::RuntimeFlags;
use crate::module_file::ModuleFile;
use crate::profile::Recorder;

/// A runtime with its module loaded.
pub struct Session<'a> {
    pub runtime: Runtime<'a>,
    pub flags: &'a RuntimeFlags,
    pub load_time: Duration,
}

/// Who hears of what happens inside calls.
#[derive(Default)]
pub struct Listeners<'l> {
    pub tracer: Option<&'l mut dyn Tracer>,
    pub recorder: Option<Recorder>,
}

/// Loads the module and runs `job`. The runtime borrows its parts, so it cannot be returned.
pub fn with_session<T>(
    file: &ModuleFile,
    flags: &RuntimeFlags,
    listeners: Listeners<'_>,
    job: impl FnOnce(&mut Session<'_>) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let module = file.parse()?;
    let mut names: Vec<Option<&str>> =
        flags.device.iter().map(|name| Some(name.as_str())).collect();
    let has_drivers = Drivers::new(flags.engine, None).registry().drivers().next().is_some();
    if names.is_empty() && (has_drivers || module.executable_formats().next().is_some()) {
        names.push(None);
    }
    let mut recorders = vec![listeners.recorder; names.len()];
    let mut drivers: Vec<_> = recorders
        .iter_mut()
        .map(|recorder| Drivers::new(flags.engine, recorder.as_mut()))
        .collect();
    let mut memory = flags
        .arena
        .map_or_else(HostMemory::growing, HostMemory::fixed)
        .context("cannot reserve the arena")?;

    let mut runtime = Runtime::without_device(&mut memory);
    for (name, drivers) in names.into_iter().zip(&mut drivers) {
        let device = drivers.registry().open(name, &module);
        device.and_then(|device| runtime.add_device(device)).context("cannot open a device")?;
    }
    if let Some(tracer) = listeners.tracer {
        runtime.set_tracer(tracer);
    }

    let started = Instant::now();
    let loaded = runtime.start_load(file.bytes()).and_then(|call| finish(call, flags)).map(drop);
    let mut session = Session { runtime, flags, load_time: started.elapsed() };
    let outcome = loaded
        .map_err(|error| explain(&error, flags))
        .context(format_args!("cannot load {}", file.name()))
        .and_then(|()| job(&mut session));

    if flags.print_statistics {
        let memory = session.runtime.memory();
        console::note(format_args!(
            "arena: {} bytes at the peak, {} in use, {} available",
            memory.peak, memory.used, memory.capacity
        ));
    }
    outcome
}

/// Runs a call to its end, within `--fuel`.
pub fn finish<'r>(call: Call<'r, '_>, flags: &RuntimeFlags) -> Result<Outputs<'r>, Error> {
    match flags.fuel {
        Some(fuel) => call.finish_within(fuel),
        None => call.finish(),
    }
}

/// An error's message, with the flag that it may call for.
pub fn explain(error: &Error, flags: &RuntimeFlags) -> String {
    match (error, flags.arena, flags.fuel) {
        (Error::OutOfMemory { .. }, Some(bytes), _) => {
            format!("{error}\n  raise --arena={bytes}, or leave it out to let memory grow")
        }
        (Error::OutOfMemory { .. }, None, _) => {
            format!("{error}\n  memory grows to 4 GiB at most, and less under `ulimit -v`")
        }
        (Error::OutOfFuel, _, Some(fuel)) => {
            format!("{error}\n  raise --fuel={fuel}")
        }
        _ => error.to_string(),
    }
}
