//! Compiles a folder of models for `yuree-e2e`, as `yuree compile` would without its own check.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use fs_err as fs;
use walkdir::WalkDir;
use yuree_compile::{Backend, Cache, Compiler, Error, Format, Job, Recipe, Source, Targets};

use crate::iree::{Tools, remembering_refusals};

/// Each under the name that `yuree-e2e` gives its modules.
const BACKENDS: [(&str, Backend); 4] = [
    ("vmvx", Backend::Vmla),
    ("cpu", Backend::Cpu),
    ("vulkan", Backend::Vulkan),
    ("cuda", Backend::Cuda),
];

/// Some models send the compiler into an endless loop.
const TIME_LIMIT: Duration = Duration::from_secs(30);

/// Refusing every model would pass a suite, so one of at least this many must compile a quarter.
const MANY: usize = 20;

/// Writes `TARGET.vmfb` beside each `NAME/model.*` in `folder`, or `TARGET.error` if it is refused.
pub fn compile_models(
    tools: &Tools,
    folder: &Path,
    targets: &[&str],
    recipe: &Recipe,
    cache: &Path,
    jobs: Option<NonZero<usize>>,
) -> Result<()> {
    let mut models = Vec::new();
    for entry in WalkDir::new(folder).sort_by_file_name() {
        let path = entry?.into_path();
        if path.ends_with("model.vmasm") {
            assemble(tools, &path, targets)?;
        } else if path.is_file() && Format::of_name(&path).is_some() {
            models.push(path);
        }
    }
    let backends = Vec::from_iter(BACKENDS.iter().filter(|(name, _)| targets.contains(name)));
    let (waiting, counts) = (Mutex::new(models.iter().enumerate()), Mutex::new(BTreeMap::new()));
    let next = || waiting.lock().expect("no thread panics with it").next();
    let work = || {
        let compiler = Compiler::new(Some(tools.bin())).with_time_limit(TIME_LIMIT);
        while let Some((index, model)) = next() {
            if index % 100 == 0 {
                eprintln!("Compiling model {} of {}", index + 1, models.len());
            }
            for &&(target, backend) in &backends {
                let is_compiled = compile(&compiler, model, target, backend, recipe, cache)?;
                let key =
                    (model.extension().unwrap_or_default().display().to_string(), backend.name());
                let mut counts = counts.lock().expect("no thread panics with it");
                let (compiled, all) = counts.entry(key).or_insert((0, 0));
                (*compiled, *all) = (*compiled + usize::from(is_compiled), *all + 1);
            }
        }
        anyhow::Ok(())
    };
    let jobs = jobs.map_or_else(thread::available_parallelism, Ok)?.get();
    thread::scope(|scope| {
        let threads = Vec::from_iter((0..jobs).map(|_| scope.spawn(work)));
        threads.into_iter().try_for_each(|thread| thread.join().expect("no thread panics"))
    })?;
    for ((format, driver), (compiled, all)) in counts.into_inner()? {
        println!(
            "{all} .{format} models for {driver}: {compiled} compiled, {} refused",
            all - compiled
        );
        ensure!(
            all < MANY || 4 * compiled >= all,
            "too many were refused; the .error files say why"
        );
    }
    Ok(())
}

/// Assembly gives one module for every target.
fn assemble(tools: &Tools, source: &Path, targets: &[&str]) -> Result<()> {
    let module = source.with_extension("module");
    let outcome = tools.assemble(source, &module).output()?;
    let (extension, contents) = if outcome.status.success() {
        ("vmfb", fs::read(module)?)
    } else {
        ("error", outcome.stderr)
    };
    for target in targets {
        fs::write(source.with_file_name(target).with_extension(extension), &contents)?;
    }
    Ok(())
}

/// Whether the model is accepted.
fn compile(
    compiler: &Compiler,
    model: &Path,
    target: &str,
    backend: Backend,
    recipe: &Recipe,
    cache: &Path,
) -> Result<bool> {
    // A cache lists its folder for each new module, so each model has its own.
    let name = model.parent().and_then(Path::file_name).context("the model is in no folder")?;
    let module = Source::open(model).and_then(|source| -> Result<PathBuf, Error> {
        let job = Job { recipe: recipe.clone(), ..Job::new(&source, Targets::of(backend))? };
        remembering_refusals(&Cache::new(cache.join(name)), compiler, &job)
    });
    let output = model.with_file_name(target);
    match &module {
        Ok(module) => drop(fs::copy(module, output.with_extension("vmfb"))?),
        Err(Error::Refused(reason)) => fs::write(output.with_extension("error"), reason)?,
        Err(error) => anyhow::bail!("{}: {error}", model.display()),
    }
    Ok(module.is_ok())
}
