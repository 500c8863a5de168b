//! Assembles memory, devices and a runtime, and loads a module into it.

use std::num::NonZero;
use std::time::{Duration, Instant};
use std::{iter, thread};

use yuree_core::{Call, Error, Module, Outputs, Runtime, Tracer, Workers};
use yuree_std::{HostMemory, ThreadPool};

use crate::console;
use crate::drivers::{self, Drivers, Settings};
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
    let modules: Vec<&ModuleFile> = file.imported.iter().chain([file]).collect();
    let parsed = modules.iter().map(|module| module.parse()).collect::<Result<Vec<_>, _>>()?;
    let with_kernels = parsed.iter().rfind(|module| module.executable_formats().next().is_some());
    let module = with_kernels.unwrap_or(&parsed[0]);
    let names = device_names(flags, module)?;
    let pool = ThreadPool::new(thread_count(flags)).context("cannot start the threads")?;
    let workers = (pool.count() > 1).then_some(&pool as &dyn Workers);
    let recorders =
        Vec::from_iter(iter::repeat_n(listeners.recorder, Drivers::RECORDERS).flatten());
    let mut recorders = vec![recorders; names.len()];
    let mut memory = flags
        .arena
        .map_or_else(HostMemory::growing, HostMemory::fixed)
        .context("cannot reserve the arena")?;
    // Packed weights only buy speed, so a process that may not reserve more goes without.
    let reserve = |_| flags.arena.is_none().then(|| HostMemory::fixed(memory.len()).ok()).flatten();
    let mut packing = Vec::from_iter(names.iter().map(reserve));
    let mut drivers: Vec<_> = iter::zip(&mut recorders, &mut packing)
        .map(|(it, packing)| {
            Drivers::new(Settings {
                engine: flags.engine,
                vectors: flags.vectors,
                workers,
                packing: packing.as_deref_mut().unwrap_or_default(),
                recorders: it.iter_mut(),
            })
        })
        .collect();
    let mut console = console::Printer;

    let mut runtime = Runtime::without_device(&mut memory);
    for (name, drivers) in names.into_iter().zip(&mut drivers) {
        let device = drivers.registry().open(Some(name), module).context("cannot open a device")?;
        runtime.add_device(device).context("cannot open a device")?;
    }
    for parameters in &file.parameters {
        let parameters = parameters.file().context("cannot use the parameters")?;
        runtime.add_parameters(parameters).context("cannot use the parameters")?;
    }
    if let Some(tracer) = listeners.tracer {
        runtime.set_tracer(tracer);
    }
    runtime.set_console(&mut console);

    let started = Instant::now();
    let loaded = modules.iter().try_for_each(|module| {
        let loaded = runtime.start_link(module.bytes()).and_then(|call| finish(call, flags));
        let loaded = loaded.map(drop).map_err(|error| explain(&error, flags));
        loaded.context(format_args!("cannot load {}", module.name()))
    });
    let mut session = Session { runtime, flags, load_time: started.elapsed() };
    let outcome = loaded.and_then(|()| job(&mut session)).map_err(|failure| {
        match (failure, session.runtime.device_error()) {
            (Failure::Error(message), Some(cause)) => {
                Failure::Error(with_cause(&message, &cause.to_string()))
            }
            (failure, _) => failure,
        }
    });

    if flags.print_statistics {
        let memory = session.runtime.memory();
        console::note(format_args!(
            "arena: {} bytes at the peak, {} in use, {} available",
            memory.peak, memory.used, memory.capacity
        ));
    }
    outcome
}

/// The devices that the flags name, or else the sandbox.
fn device_names<'f>(flags: &'f RuntimeFlags, module: &Module<'_>) -> Result<Vec<&'f str>, Failure> {
    let names = named_devices(&flags.device);
    if !names.is_empty() {
        return Ok(names);
    }
    match drivers::outside_sandbox(module) {
        None => Ok(Vec::from_iter(cfg!(feature = "vmla").then_some(drivers::SANDBOX))),
        Some(driver) => Err(Failure::Error(format!(
            "the module's kernels are machine code, which runs outside the sandbox: \
             add --device={driver} if you trust them"
        ))),
    }
}

/// A `--device` with no name is as good as none, though the registry would take it for any.
pub fn named_devices(flags: &[String]) -> Vec<&str> {
    flags.iter().map(String::as_str).filter(|it| !it.is_empty() && !it.starts_with("://")).collect()
}

/// A message that ends with the start of a device's own account gets the rest of it.
fn with_cause(message: &str, cause: &str) -> String {
    let uncut = message.trim_end_matches("...");
    let mut parts = uncut.match_indices(": ").map(|(at, mark)| uncut.split_at(at + mark.len()));
    match parts.find(|(_, summary)| cause.starts_with(summary)) {
        Some((context, _)) => format!("{context}{cause}"),
        None => format!("{message}\n  {cause}"),
    }
}

/// A run within limits stands for one on a small system.
pub fn thread_count(flags: &RuntimeFlags) -> NonZero<usize> {
    let is_sync = flags.device.iter().any(|name| name.starts_with("local-sync"));
    match flags.threads.and_then(NonZero::new) {
        Some(count) => count.into(),
        None if is_sync || flags.arena.is_some() || flags.fuel.is_some() => NonZero::<usize>::MIN,
        None => thread::available_parallelism().unwrap_or(NonZero::<usize>::MIN),
    }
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
        (Error::MissingScope { scope }, ..) => {
            let separator = if scope.is_empty() { "" } else { "=" };
            format!("{error}\n  as in --parameters={scope}{separator}FILE")
        }
        _ => error.to_string(),
    }
}

#[test]
fn a_device_error_is_told_once() {
    assert_eq!(
        with_cause("cannot load a: cpu: no x", "no x: add x"),
        "cannot load a: cpu: no x: add x"
    );
    assert_eq!(with_cause("cuda: a: long...", "a: long story"), "cuda: a: long story");
    assert_eq!(with_cause("cpu: one", "another"), "cpu: one\n  another");
}
