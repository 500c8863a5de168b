//! Runs a module, and compares its results with those of its model's own runtime.

use std::io::Write;

use tempfile::NamedTempFile;
use yuree_compile::{Backend, Compiled, Compiler, Error, Job, Reference, Source, Trial};
use yuree_core::Value;
use yuree_std::{HostTensor, interchangeable};

use crate::callee::Callee;
use crate::console;
use crate::failure::{Context, Failure};
use crate::flags::RuntimeFlags;
use crate::interface::Interface;
use crate::module_file::{ModuleFile, PROGRAM_MAGIC};
use crate::session::{Listeners, with_session};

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
    let kind = if compiled.module.starts_with(PROGRAM_MAGIC) { "program" } else { "module" };
    let name = format!("the {kind} of {}", job.source.name());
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
    let trials = match seeded_trials(&reference, functions_in(&file, job.source).into_iter()) {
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
    functions.flat_map(|it| Reference::SEEDS.map(|seed| reference.seeded_trial(it, seed))).collect()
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
        let callee = callee(file, source, trial.function)?;
        let mut results = Vec::new();
        callee.with_loaded(file, flags, Listeners::default(), |loaded| {
            for inputs in trial.calls() {
                let mut keep = |values: &[Value<'_>]| {
                    values.iter().try_for_each(|value| {
                        let Value::Tensor(result) = value else {
                            return Err("it is no tensor").context("a result");
                        };
                        results.push(HostTensor::copy_of(result).context("a result")?);
                        Ok(())
                    })
                };
                loaded.call(
                    &Vec::from_iter(inputs.iter().map(|it| Value::Tensor(it.view()))),
                    Some(&mut keep),
                )?;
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

fn callee<'m>(file: &'m ModuleFile, source: &Source, index: usize) -> Result<Callee<'m>, Failure> {
    let named = Callee::select(file, Some(&source.functions()[index].name));
    // An importer may respell the name of a sole function.
    if source.functions().len() > 1 { named } else { named.or_else(|_| Callee::select(file, None)) }
}

/// The functions of `source` that `file` has, which for a program is one.
pub fn functions_in(file: &ModuleFile, source: &Source) -> Vec<usize> {
    let all = 0..source.functions().len();
    let program =
        all.clone().find(|&index| file.is_program() && callee(file, source, index).is_ok());
    program.map_or(all.collect(), |index| vec![index])
}

fn flags_for(backend: Backend) -> RuntimeFlags {
    RuntimeFlags { device: vec![backend.name().into()], ..RuntimeFlags::default() }
}

fn runs_here(file: &ModuleFile, job: &Job<'_>, backend: Backend) -> bool {
    let (is_named, has_flags) = (job.targets.named(backend).is_some(), !job.flags.is_empty());
    match backend {
        // A failure to load these is the module's fault, and must show.
        Backend::Vmla if !has_flags || file.is_program() => cfg!(feature = "vmla"),
        Backend::Cpu if job.targets.is_static() => false,
        Backend::Cpu if !is_named && !has_flags => cfg!(feature = "cpu"),
        _ => with_session(file, &flags_for(backend), Listeners::default(), |_| Ok(())).is_ok(),
    }
}

fn keeps_types(file: &ModuleFile, source: &Source) -> Result<bool, Failure> {
    let keeps = |interface: Interface<'_>, function: &yuree_compile::Function| {
        let specs = interface.input_specs.iter().chain(&interface.result_specs);
        let mut pairs = specs.zip(function.inputs.iter().chain(&function.results));
        interface.arguments.len() == function.inputs.len()
            && pairs.all(|(spec, port)| {
                spec.element.zip(port.element).is_none_or(|(a, b)| interchangeable(a, b))
            })
    };
    functions_in(file, source).into_iter().try_fold(true, |all, index| {
        Ok(all && keeps(callee(file, source, index)?.interface(), &source.functions()[index]))
    })
}
