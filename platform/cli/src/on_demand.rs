//! Compiles a model that is named where a module is wanted, for the device and inputs at hand.

use std::path::PathBuf;

use yuree_compile::{Backend, Cache, Compiler, Format, Job, Port, Shapes, Source, Targets};
use yuree_core::ValueType;
use yuree_std::HostValue;

use crate::each::Series;
use crate::failure::{Context, Failure};
use crate::flags::{InputFlags, ModuleFlags};
use crate::{compiler, drivers, interface, verification};

/// Fills in `modules.compiled`, and `inputs.values` if it had to read them.
///
/// Only a file's name makes it a model, so that no `.vmfb` from elsewhere starts the compiler.
pub fn compile_models(
    modules: &mut ModuleFlags,
    devices: &[String],
    function: Option<&str>,
    inputs: &mut InputFlags,
) -> Result<(), Failure> {
    let (called, imported) = modules.paths()?;
    let compiler = compiler::open(&modules.tools);
    let mut compiled = Vec::new();
    for path in imported.iter().chain([called]).filter(|path| Format::of_name(path).is_some()) {
        let source = Source::open(path)?;
        let targets = targets(devices)?;
        let function = source.function_index(function).filter(|_| path == called);
        let shapes = match function.filter(|_| !inputs.input.is_empty()) {
            Some(index) => {
                let ports = &source.functions()[index].inputs;
                let values = inputs.values.insert(read_inputs(ports, &inputs.input)?);
                if inputs.each {
                    let series = Series::new(values, ports.iter().map(|port| port.dims.len()))?;
                    Shapes::of_inputs(&source, index, &series.inputs(0)?)?
                } else {
                    Shapes::of_inputs(&source, index, values)?
                }
            }
            None => {
                let shapes = Shapes::from_rules(&source, &[])?;
                compiler::note_choices(&source, &shapes);
                shapes
            }
        };
        let job = Job::with_shapes(&source, targets, shapes);
        compiled.push((path.clone(), cached_module(&compiler, &job)?));
    }
    modules.compiled.extend(compiled);
    Ok(())
}

/// The job's module in the user's cache, which takes only those that pass the check.
pub fn cached_module(compiler: &Compiler, job: &Job<'_>) -> Result<PathBuf, Failure> {
    let entry = Cache::of_user()?.entry(compiler, job)?;
    if !entry.is_filled() {
        let made = compiler.compile(job)?;
        if job.source.format() != Format::Mlir {
            verification::check_compiled(compiler, job, &made)?;
        }
        entry.fill(&made.module)?;
    }
    Ok(entry.path().into())
}

/// The backends of `devices`, for the card that each CUDA device is.
pub fn targets(devices: &[String]) -> Result<Targets, Failure> {
    let cards = Vec::from_iter(devices.iter().find_map(|device| drivers::card(device)));
    Ok(Targets::new(&backends(devices)?, &cards, false)?)
}

fn backends(devices: &[String]) -> Result<Vec<Backend>, Failure> {
    let local = if cfg!(feature = "vmla") { Backend::Vmla } else { Backend::Cpu };
    let backend = |device: &String| match device.split(':').next().unwrap_or_default() {
        "" | "local-sync" | "local-task" => Ok(local),
        name => name.parse().context(format_args!("cannot compile for the device `{device}`")),
    };
    if devices.is_empty() { Ok(vec![local]) } else { devices.iter().map(backend).collect() }
}

/// One value for each of the model's inputs. Arrays that bear the inputs' names go by those.
pub fn read_inputs(wanted: &[Port], texts: &[String]) -> Result<Vec<HostValue>, Failure> {
    let types = vec![ValueType::Ref; wanted.len()];
    let names = Vec::from_iter(wanted.iter().map(|input| vec![&*input.name, &*input.tensor]));
    interface::read_flags("input", texts, &types, &names)
}
