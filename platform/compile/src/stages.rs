//! The way from a model to a module: rewrite, import, mend, compile.
//!
//! The compiler stops at each phase that a mend works on, and resumes from the mended IR.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, mem};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use walkdir::WalkDir;
use yuree_core::Module;

use crate::compiler::{self, COMPILER, Log};
use crate::error::Context;
use crate::job::{KERNELS, WEIGHTS, joined};
use crate::{
    Compiled, Compiler, Error, Format, Job, Recipe, StaticKernels, description, diagnosis,
};

/// The IR as the importer wrote it.
const IMPORTED: &str = "imported";
/// Each Vulkan kernel just before it becomes SPIR-V. The compiler cannot resume from there.
const SPIRV: &str = "spirv";

/// A job under way.
pub(crate) struct Stages<'s> {
    pub compiler: &'s Compiler,
    pub job: &'s Job<'s>,
    pub folder: &'s Path,
}

impl Stages<'_> {
    pub fn run(&self) -> Result<Compiled, Error> {
        let model = self.rewrite()?;
        let program = self.import(&model)?;
        let activity = format!("Compiling {} for {}", self.job.source.name(), self.job.targets);
        let module = self.compiler.step(&activity, || match &self.job.recipe {
            Recipe::Mended { .. } => self.mend_and_compile(&program),
            Recipe::Plain => self.compile(&program, &[], "module.vmfb"),
        })?;
        self.collect(&module)
    }

    /// A copy of the model, in the form that the importer needs.
    fn rewrite(&self) -> Result<PathBuf, Error> {
        let path = self.folder.join(self.job.source.format().file_name());
        fs::write(&path, self.job.source.rewrite(&self.job.shapes)?).context(path.display())?;
        Ok(path)
    }

    fn import(&self, model: &Path) -> Result<PathBuf, Error> {
        let source = self.job.source;
        if source.format() == Format::Mlir {
            return Ok(model.into());
        }
        let program = self.program_text();
        let mut graph = json!({"model": description::of_job(self.job), "file": text(model)});
        self.compiler.observer.detail(&format!("+ import {} as {}", text(model), text(&program)));
        let activity = format!("Importing {}", source.name());
        let outcome = self.compiler.step(&activity, || {
            if source.format() == Format::Tflite {
                return self.import_tflite(graph, &program);
            }
            let mut weights = text(&source.folder());
            if matches!(self.job.recipe, Recipe::Mended { .. }) {
                graph["weights"] = mem::replace(&mut weights, text(self.folder)).into();
                if let Err(log) = self.request::<()>("mend_graph", graph)? {
                    return Ok(Err(log));
                }
            }
            let arguments =
                json!({"model": text(model), "program": text(&program), "weights": weights});
            self.request::<()>("import_onnx", arguments)
        })?;
        outcome.map(|()| program).map_err(|log| diagnosis::of_importer(source, &log))
    }

    fn import_tflite(&self, mut graph: Value, program: &Path) -> Result<Result<(), Log>, Error> {
        graph["program"] = text(program).into();
        self.request("import_tflite", graph).map_err(|error| match error {
            Error::Refused(reason) => {
                Error::Refused(format!("cannot import {}: {reason}", self.job.source.name()))
            }
            other => other,
        })
    }

    fn mend_and_compile(&self, program: &Path) -> Result<PathBuf, Error> {
        let model = description::of_job(self.job);
        let mend = |phase: &str, program: &Path| {
            let mended = self.folder.join(format!("{phase}.mended.mlirbc"));
            let (from, to) = (text(program), text(&mended));
            self.compiler.observer.detail(&format!("+ mend {from} as {to}"));
            let arguments = json!({"model": model, "phase": phase, "program": from, "mended": to});
            self.demand::<Vec<String>>("mend", arguments).map(|later| (mended, later))
        };

        let (mut program, phases) = mend(IMPORTED, program)?;
        let listings = self.folder.join("listings");
        let mut resume = Vec::<OsString>::new();
        let (mut pending, mut done) = (VecDeque::from(phases), Vec::new());
        while let Some(phase) = pending.pop_front() {
            if phase == SPIRV {
                resume.extend([
                    "--mlir-print-ir-before=iree-convert-to-spirv".into(),
                    joined("--mlir-print-ir-tree-dir=", &listings),
                ]);
                continue;
            }
            let stop = [format!("--compile-to={phase}").into(), "--emit-mlir-bytecode".into()];
            let flags = [&resume[..], &stop].concat();
            let (mended, missed) =
                mend(&phase, &self.compile(&program, &flags, &format!("{phase}.mlirbc"))?)?;
            // This phase may show that an earlier one needs a mend, and is then done again.
            if let Some(earlier) = missed.into_iter().find(|it| !done.contains(it)) {
                pending.push_front(phase);
                pending.push_front(earlier);
            } else {
                (program, resume) = (mended, vec![format!("--compile-from={phase}").into()]);
                done.push(phase);
            }
        }
        let module = self.compile(&program, &resume, "module.vmfb")?;
        for listing in WalkDir::new(listings).into_iter().flatten() {
            if listing.file_type().is_file() {
                mend(SPIRV, listing.path())?;
            }
        }
        Ok(module)
    }

    /// One run of `iree-compile`.
    fn compile(&self, program: &Path, phases: &[OsString], output: &str) -> Result<PathBuf, Error> {
        let output = self.folder.join(output);
        let mut flags = self.job.compiler_flags(self.folder);
        flags.extend_from_slice(phases);
        flags.extend(["-o".into(), output.clone().into()]);
        let flags = Vec::from_iter(flags.iter().map(|flag| flag.to_string_lossy()));
        let program = text(program);
        let (words, input) = (shell_words::join(&flags), shell_words::quote(&program));
        self.compiler.observer.detail(&format!("+ {COMPILER} - {words} < {input}"));
        let seconds = self.compiler.time_limit.map(|limit| limit.as_secs().max(1));
        let name = self.job.recorded_name();
        let arguments =
            json!({"program": program, "name": name, "flags": flags, "seconds": seconds});
        self.demand::<()>("compile", arguments).map(|()| output)
    }

    fn collect(&self, module: &Path) -> Result<Compiled, Error> {
        let module = fs::read(module).context("iree-compile wrote no module")?;
        // A plain job's flags may ask for something else, such as one executable.
        if let (Err(error), Recipe::Mended { .. }) = (Module::parse(&module), &self.job.recipe) {
            let problem = format!("Yuree cannot run what iree-compile wrote: {error}");
            return Err(compiler::missing(&problem, self.job.source.format()));
        }
        let extra = |name: &Path, what: &str| {
            fs::read(self.folder.join(name)).map_err(|_| {
                let model = self.job.source.name();
                Error::Refused(format!(
                    "{model} has no {what} to put in a file: compile it without that flag"
                ))
            })
        };
        let kernels = self.job.targets.is_static().then(|| {
            let header = extra(&Path::new(KERNELS).with_extension("h"), "kernels")?;
            Ok::<_, Error>(StaticKernels { object: extra(KERNELS.as_ref(), "kernels")?, header })
        });
        let weights = self.job.external_weights.then(|| extra(WEIGHTS.as_ref(), "weights"));
        Ok(Compiled { module, kernels: kernels.transpose()?, weights: weights.transpose()? })
    }

    /// Where the IR is as text, if it ever was. The compiler's errors give lines of it.
    pub fn program_text(&self) -> PathBuf {
        self.folder.join(Format::Mlir.file_name())
    }

    /// As [`Self::request`], with a failure laid to the compiler.
    fn demand<T: DeserializeOwned>(&self, name: &str, arguments: Value) -> Result<T, Error> {
        self.request(name, arguments)?.map_err(|log| diagnosis::of_compiler(self, &log))
    }

    fn request<T: DeserializeOwned>(
        &self,
        name: &str,
        arguments: Value,
    ) -> Result<Result<T, Log>, Error> {
        let scratch = (!self.compiler.keeps_files).then(|| text(self.folder));
        let request = json!({"name": name, "arguments": arguments, "scratch": scratch});
        self.compiler.request(self.job.source.format(), &request)
    }
}

/// A path for a request.
pub(crate) fn text(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
