//! `yuree verify`.

use std::io::Write;

use yuree_compile::{Error, Job, Reference, Shapes, Source};
use yuree_std::HostValue;

use crate::callee::Callee;
use crate::failure::{Context, Failure};
use crate::flags::VerifyFlags;
use crate::module_file::ModuleFile;
use crate::{compiler, console, on_demand, verification};

pub fn verify(flags: &VerifyFlags) -> Result<(), Failure> {
    let source = Source::open(&flags.model)?;
    let given =
        flags.module.as_ref().map(|path| ModuleFile::at(path, &flags.parameters)).transpose()?;
    let functions =
        match given.as_ref().filter(|file| file.is_program() && flags.function.is_none()) {
            Some(program) => verification::functions_in(program, &source),
            None => choose_functions(&source, flags)?,
        };
    let mut inputs = None;
    let shapes = match (&functions[..], &given) {
        (&[index], _) if !flags.input.is_empty() => {
            let values = on_demand::read_inputs(&source.functions()[index].inputs, &flags.input)?;
            Shapes::of_inputs(&source, index, inputs.insert(values))?
        }
        (&[index], Some(file)) if flags.shape.is_empty() && file.is_program() => {
            Shapes::of_specs(&source, |it| {
                (it == index)
                    .then_some(())
                    .and(Callee::select(file, None).ok())
                    .map(|it| it.interface().input_specs)
            })?
        }
        (_, Some(file)) if flags.shape.is_empty() => Shapes::of_module(&source, &file.parse()?)?,
        _ => Shapes::from_rules(&source, &flags.shape)?,
    };
    let targets = on_demand::targets(&flags.runtime.device)?;
    let (compiler, job) =
        (compiler::open(&flags.tools), Job::with_shapes(&source, targets, shapes));

    let cannot = |error: Error| Failure::Error(format!("cannot verify {}: {error}", source.name()));
    let reference = Reference::new(&compiler, &job).map_err(cannot)?;
    let trials = match inputs {
        Some(values) => {
            let tensor = |value| match value {
                HostValue::Tensor(tensor) => Ok(tensor),
                _ => Err("each must be a tensor").context("--input"),
            };
            let tensors = values.into_iter().map(tensor).collect::<Result<Vec<_>, _>>()?;
            reference.trial(functions[0], &tensors).map(|trial| vec![trial])
        }
        None => verification::seeded_trials(&reference, functions.into_iter()),
    };
    let trials = trials.map_err(cannot)?;
    let file = match given {
        Some(file) => file,
        None => {
            let name = format!("the module of {}", source.name());
            ModuleFile::in_memory(&name, &compiler.compile(&job)?.module, None)?
        }
    };
    verification::compare(&reference, &source, &trials, &file, &flags.runtime)?;

    let mut out = console::stdout();
    let (name, runtime) = (file.name(), reference.runtime());
    let count: usize = trials.iter().map(|trial| trial.calls().len()).sum();
    writeln!(out, "{name} matches {runtime} in {count} call{}", if count == 1 { "" } else { "s" })?;
    Ok(out.flush()?)
}

/// The index of each of the model's functions that is to be called.
fn choose_functions(source: &Source, flags: &VerifyFlags) -> Result<Vec<usize>, Failure> {
    let all = source.functions();
    match source.function_index(flags.function.as_deref()) {
        Some(index) => Ok(vec![index]),
        None if all.is_empty() || (flags.function.is_none() && flags.input.is_empty()) => {
            Ok((0..all.len()).collect())
        }
        None => {
            let names =
                Vec::from_iter(all.iter().map(|it| console::printable(&it.name))).join(", ");
            Err(Failure::Usage(format!(
                "choose a function with --function=NAME: the model has {names}"
            )))
        }
    }
}
