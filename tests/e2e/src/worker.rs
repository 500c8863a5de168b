//! The process that runs cases on one of Yuree's backends.

use std::path::Path;
use std::sync::Mutex;
use std::{fmt, io, mem};

use anyhow::{Context, Error, Result, anyhow};
use serde::Serialize;
use yuree_core::hal::Device;
use yuree_core::{Runtime, Step};
use yuree_std::{HostMemory, MappedFile};

use crate::backend::Backend;
use crate::plan::Call;
use crate::protocol::{Reply, Request, Value};
use crate::yielding::Yielding;
use crate::{Options, devices};

pub fn serve(backend: Backend, options: &Options) -> Result<()> {
    #[cfg(feature = "vmla")]
    if backend == Backend::VmlaProgram {
        return crate::programs::serve(options.pause_every);
    }
    let served = devices::with_device(backend, &options.vulkan_device, |device| {
        send(&Ok::<(), String>(()))?;
        let mut memory = HostMemory::growing()?;
        let mut next = receive()?;
        while let Some(Request { load, calls }) = next {
            let module = load.context("no module is loaded")?;
            next = match serve_module(&module, calls, device, &mut memory, options.pause_every) {
                Ok(next) => next,
                Err(error) => {
                    send::<Reply>(&Err(format!("{error:#}")))?;
                    receive()?
                }
            };
        }
        Ok(())
    });
    served.or_else(|error| send(&Err::<(), String>(format!("{error:#}"))))
}

/// Answers requests until one names a module, and returns that one.
fn serve_module(
    module: &Path,
    mut calls: Vec<Call>,
    device: &mut dyn Device,
    memory: &mut HostMemory,
    fuel: u64,
) -> Result<Option<Request>> {
    let file = MappedFile::open(module).with_context(|| module.display().to_string())?;
    let (printed, mut yielding) = (Mutex::default(), Yielding);
    let mut console = Console(&printed);
    let mut runtime = Runtime::new(memory, device);
    runtime.set_console(&mut console);
    runtime.add_module(&mut yielding)?;
    runtime.load(&file).map_err(|error| explain(error.into(), &runtime))?;
    loop {
        let outcomes = calls.iter().map(|it| {
            let results = call(&mut runtime, it, fuel).map_err(|error| explain(error, &runtime));
            let text = mem::take(&mut *printed.lock().expect("no thread panics with it"));
            let text = (!text.is_empty()).then(|| Value::Bytes(text.into()));
            Ok(results.map_err(|error| format!("{error:#}"))?.into_iter().chain(text).collect())
        });
        send::<Reply>(&Ok(outcomes.collect()))?;
        match receive()? {
            Some(request) if request.load.is_none() => calls = request.calls,
            next => return Ok(next),
        }
    }
}

fn call(runtime: &mut Runtime<'_>, call: &Call, fuel: u64) -> Result<Vec<Value>> {
    let inputs = call.inputs.iter().map(Value::view).collect::<Result<Vec<_>>>()?;
    let mut running = runtime.start(&call.function, &inputs)?;
    let outputs = loop {
        match running.run(fuel)? {
            Step::Done(outputs) => break outputs,
            Step::Paused(paused) => running = paused,
        }
    };
    (0..outputs.len()).map(|index| Value::copy_of(outputs.get(index)?)).collect()
}

fn explain(error: Error, runtime: &Runtime<'_>) -> Error {
    match runtime.device_error() {
        Some(cause) => anyhow!("{error}: {cause}"),
        None => error,
    }
}

struct Console<'p>(&'p Mutex<String>);

impl fmt::Write for Console<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.lock().map_err(|_| fmt::Error)?.write_str(text)
    }
}

pub fn receive() -> Result<Option<Request>> {
    io::stdin().lines().next().map(|line| Ok(serde_json::from_str(&line?)?)).transpose()
}

pub fn send<T: Serialize>(message: &T) -> Result<()> {
    println!("{}", serde_json::to_string(message)?);
    Ok(())
}
