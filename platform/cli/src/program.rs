//! Loads and calls a `.vmla` program.

use std::time::{Duration, Instant};

use yuree_core::{Spec, Value, ValueType, Workers};
use yuree_std::{HostMemory, ThreadPool, interchangeable, npy};
use yuree_vmla::{Model, ModelError, Program};

use crate::callee::{Loaded, Sink};
use crate::console::{self, printable};
use crate::drivers::{self, SANDBOX};
use crate::failure::{Context, Failure};
use crate::flags::{Engine, RuntimeFlags};
use crate::interface::Interface;
use crate::module_file::ModuleFile;
use crate::profile::Recorder;
use crate::session::{named_devices, thread_count};

/// With this much to spare, a model aligns its tensors for vectors.
const CACHE_LINE: usize = 64;

/// `None` if the file is no program.
pub fn select<'m>(
    file: &'m ModuleFile,
    function: Option<&str>,
) -> Result<Option<Program<'m>>, Failure> {
    if !Program::is_program(file.bytes()) {
        return Ok(None);
    }
    let program = Program::parse(file.bytes()).context(file.name())?;
    if !(file.imported.is_empty() && file.parameters.is_empty()) {
        return Err(Failure::Usage(format!(
            "{} is a program, which needs no other modules and no --parameters",
            file.name()
        )));
    }
    match function.filter(|&name| !name.is_empty() && name != program.name()) {
        Some(name) => Err(Failure::Error(format!(
            "there is no function `{name}`: the program is {}",
            printable(program.name())
        ))),
        None => Ok(Some(program)),
    }
}

pub fn interface<'m>(program: &Program<'m>) -> Interface<'m> {
    let input_specs = Vec::from_iter(program.inputs().map(|port| port.spec()));
    let result_specs = Vec::from_iter(program.outputs().map(|port| port.spec()));
    Interface {
        name: program.name(),
        arguments: vec![ValueType::Ref; input_specs.len()],
        results: vec![ValueType::Ref; result_specs.len()],
        input_specs,
        result_specs,
        has_signs: true,
        declaration: String::new(),
    }
}

struct Session<'s> {
    model: Model<'s>,
    specs: Vec<Spec<'s>>,
    fuel: Option<u64>,
    load_time: Duration,
}

pub fn with_model<T>(
    program: Program<'_>,
    file: &ModuleFile,
    flags: &RuntimeFlags,
    mut recorder: Option<Recorder>,
    job: impl FnOnce(&mut dyn Loaded) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let is_sandbox = |name: &&str| name.starts_with(SANDBOX) || name.starts_with("local");
    if !named_devices(&flags.device).iter().all(is_sandbox) || flags.engine == Engine::Reference {
        return Err(Failure::Usage(format!(
            "{} is a program, which has layers and no kernels: leave out --device and --engine, or use a .vmfb module",
            file.name()
        )));
    }
    let pool = ThreadPool::new(thread_count(flags)).context("cannot start the threads")?;
    let needed = program.arena_bytes();
    let mut arena = HostMemory::fixed(flags.arena.unwrap_or(needed + CACHE_LINE))
        .context("cannot reserve the arena")?;
    // Packed weights only buy speed, so a process that may not reserve more goes without.
    let mut packing =
        flags.arena.is_none().then(|| HostMemory::fixed(program.packing_bytes()).ok()).flatten();

    let (started, capacity) = (Instant::now(), arena.len());
    let loaded = Model::new(program.bytes(), &mut arena).map_err(|error| match error {
        ModelError::OutOfMemory { .. } => {
            format!("{error}\n  raise --arena={capacity}, or leave it out")
        }
        _ => error.to_string(),
    });
    let mut model = (loaded.context(format_args!("cannot load {}", file.name()))?)
        .with_vectors(drivers::vmla::vectors(flags.vectors))
        .with_packing(packing.as_deref_mut().unwrap_or_default());
    if pool.count() > 1 {
        model = model.with_workers(&pool);
    }
    if let Some(recorder) = &mut recorder {
        model = model.with_observer(recorder);
    }
    let specs = interface(&program).input_specs;
    let outcome =
        job(&mut Session { model, specs, fuel: flags.fuel, load_time: started.elapsed() });
    if flags.print_statistics {
        console::note(format_args!(
            "arena: {needed} bytes at the peak, {needed} in use, {capacity} available"
        ));
    }
    outcome
}

impl Session<'_> {
    fn run(&mut self, arguments: &[Value<'_>]) -> Result<(), String> {
        for (index, (spec, argument)) in self.specs.iter().zip(arguments).enumerate() {
            let Value::Tensor(tensor) = argument else {
                return Err(format!(
                    "input {index} must be a tensor, such as 2x2xf32=1,2,3,4 or @FILE.npy"
                ));
            };
            let input = self.model.input_bytes_mut(index).map_err(|it| it.to_string())?;
            match (spec.refusal(index, tensor.tensor_type()), spec.element) {
                (Some(error), Some(wanted)) if !interchangeable(wanted, tensor.element_type()) => {
                    return Err(format!(
                        "{error}\n  for a .npy file: {}",
                        npy::conversion_advice(wanted)
                    ));
                }
                (Some(error), _) => return Err(error.to_string()),
                _ if input.len() != tensor.bytes().len() => {
                    return Err(ModelError::Malformed.to_string());
                }
                _ => input.copy_from_slice(tensor.bytes()),
            }
        }
        let fuel = self.fuel.unwrap_or(u64::MAX);
        match self.model.run_for(fuel).map_err(|it| it.to_string())?.is_ready() {
            true => Ok(()),
            false => Err(format!("{}\n  raise --fuel={fuel}", yuree_core::Error::OutOfFuel)),
        }
    }
}

impl Loaded for Session<'_> {
    fn call(&mut self, arguments: &[Value<'_>], sink: Option<Sink<'_>>) -> Result<(), Failure> {
        let program = self.model.program();
        self.run(arguments).map_err(|problem| {
            Failure::Error(format!("`{}` failed: {problem}", printable(program.name())))
        })?;
        let Some(sink) = sink else { return Ok(()) };
        let values = (0..program.outputs().count())
            .map(|index| self.model.output_tensor(index).map(Value::Tensor));
        sink(&values.collect::<Result<Vec<_>, _>>().context("cannot read the results")?)
    }

    fn load_time(&self) -> Duration {
        self.load_time
    }

    fn peak_arena_bytes(&mut self) -> usize {
        self.model.program().arena_bytes()
    }
}
