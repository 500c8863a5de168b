//! Runs a module, and compares its results with those of its model's own runtime.

use std::io::Write;

use tempfile::NamedTempFile;
use yuree_compile::{Backend, Compiled, Compiler, Error, Job, Reference, Source, Trial};
use yuree_core::Export;
use yuree_std::{HostTensor, HostValue, interchangeable};

use crate::console;
use crate::failure::{Context, Failure};
use crate::flags::RuntimeFlags;
use crate::invocation::Function;
use crate::module_file::ModuleFile;
use crate::session::{Listeners, with_session};

/// The seeds of each function's trials.
const SEEDS: [u64; 2] = [1, 2];

/// Checks what was just compiled on each driver that can run it here, and says in one line what
/// was checked. A mismatch is an error.
pub fn check_compiled(
    compiler: &Compiler,
    job: &Job<'_>,
    compiled: &Compiled,
) -> Result<(), Failure> {
    let mut weights = None;
    if let Some(bytes) = &compiled.weights {
        let file = NamedTempFile::new().and_then(|mut file| file.write_all(bytes).map(|()| file));
        weights = Some(file.context("cannot write a temporary file")?);
    }
    let name = format!("the module of {}", job.source.name());
    let file =
        ModuleFile::in_memory(&name, &compiled.module, weights.as_ref().map(|it| it.path()))?;
    drop(weights);

    let unchecked = |reason: &str| {
        console::note(format_args!("Not checked: {reason}"));
        Ok(())
    };
    let reference = match Reference::new(compiler, job) {
        Err(Error::NoReference(reason)) => return unchecked(&reason),
        reference => reference?,
    };
    let (here, elsewhere): (Vec<_>, Vec<_>) =
        job.targets.backends().partition(|&it| runs_here(&file, job, it));
    let list =
        |backends: &[Backend]| Vec::from_iter(backends.iter().map(|it| it.name())).join(", ");
    let absent = format!("the kernels for {} cannot run here", list(&elsewhere));
    if here.is_empty() {
        return unchecked(&absent);
    } else if !job.flags.is_empty() && !keeps_types(&file, job.source)? {
        return unchecked("the flags change the model's inputs or results");
    }
    let trials = match seeded_trials(&reference, 0..job.source.functions().len()) {
        Err(Error::NoReference(reason)) => return unchecked(&reason),
        trials => trials?,
    };
    for &backend in &here {
        compare(&reference, job.source, &trials, &file, &flags_for(backend)).map_err(|failure| {
            Failure::Error(format!(
                "on {}, {}\n  nothing was written: try another driver. If random inputs do not suit \
                 this model, use `yuree compile --no_verify`, then `yuree verify --input`",
                backend.name(),
                failure.into_message()
            ))
        })?;
    }
    let rest = if elsewhere.is_empty() { String::new() } else { format!("; {absent}") };
    console::note(format_args!("Checked on {} against {}{rest}", list(&here), reference.runtime()));
    Ok(())
}

pub fn seeded_trials(
    reference: &Reference<'_>,
    functions: impl Iterator<Item = usize>,
) -> Result<Vec<Trial>, Error> {
    functions.flat_map(|it| SEEDS.map(|seed| reference.seeded_trial(it, seed))).collect()
}

/// Makes each trial's calls, as the first on a runtime of their own.
pub fn compare(
    reference: &Reference<'_>,
    source: &Source,
    trials: &[Trial],
    file: &ModuleFile,
    flags: &RuntimeFlags,
) -> Result<(), Failure> {
    for trial in trials {
        let function = export(file, source, trial.function)?;
        let mut results = Vec::new();
        with_session(file, flags, Listeners::default(), |session| {
            for inputs in trial.calls() {
                let mut inputs = Vec::from_iter(inputs.iter().cloned().map(HostValue::Tensor));
                let outputs = function.call(session, &function.arguments(&mut inputs))?;
                for index in 0..outputs.len() {
                    let result = outputs.tensor(index).context("a result")?;
                    results.push(HostTensor::copy_of(&result).context("a result")?);
                }
            }
            Ok(())
        })?;
        if let Some(difference) = reference.difference(trial, &results)? {
            let (name, runtime) = (file.name(), reference.runtime());
            return Err(Failure::Error(format!("{name} does not match {runtime}: {difference}")));
        }
    }
    Ok(())
}

fn export<'m>(
    file: &'m ModuleFile,
    source: &Source,
    index: usize,
) -> Result<Function<'m>, Failure> {
    let (module, functions) = (file.parse()?, source.functions());
    let name = Some(functions[index].name.as_str());
    // An importer may respell the name of a sole function.
    Function::select(
        &module,
        name.filter(|it| functions.len() > 1 || module.find_export(it).is_some()),
    )
}

fn flags_for(backend: Backend) -> RuntimeFlags {
    RuntimeFlags { device: vec![backend.name().into()], ..RuntimeFlags::default() }
}

fn runs_here(file: &ModuleFile, job: &Job<'_>, backend: Backend) -> bool {
    let (is_named, has_flags) = (job.targets.named(backend).is_some(), !job.flags.is_empty());
    match backend {
        // A failure to load these is the module's fault, and must show.
        Backend::Vmla if !has_flags => cfg!(feature = "vmla"),
        Backend::Cpu if job.targets.is_static() => false,
        Backend::Cpu if !is_named && !has_flags => cfg!(feature = "cpu"),
        _ => with_session(file, &flags_for(backend), Listeners::default(), |_| Ok(())).is_ok(),
    }
}

fn keeps_types(file: &ModuleFile, source: &Source) -> Result<bool, Failure> {
    let keeps = |export: Export<'_>, function: &yuree_compile::Function| {
        let specs = export.input_specs().chain(export.result_specs());
        let mut pairs = specs.zip(function.inputs.iter().chain(&function.results));
        export.arguments().count() == function.inputs.len()
            && pairs.all(|(spec, port)| {
                spec.element.zip(port.element).is_none_or(|(a, b)| interchangeable(a, b))
            })
    };
    let mut functions = source.functions().iter().enumerate();
    functions
        .try_fold(true, |all, (index, it)| Ok(all && keeps(export(file, source, index)?.0, it)))
}
