//! What a model's own runtime gives, to check its module against.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tempfile::TempDir;
use yuree_std::{HostTensor, npy};

use crate::error::{Context, printable};
use crate::stages::text;
use crate::worker::Reply;
use crate::{Compiler, Error, Format, Job, description, diagnosis};

/// How many kinds of seeded input the Python side has, to try in turn.
const STYLES: usize = 4;

/// Each runtime's name, and that of its Python package.
const LITERT: (&str, &str) = ("LiteRT", "ai-edge-litert");
const MICRO: (&str, &str) = ("TensorFlow Lite Micro", "tflite-micro");
const ONNXRUNTIME: (&str, &str) = ("onnxruntime", "onnxruntime");

/// A model in its own runtime: LiteRT with its reference kernels, TensorFlow Lite Micro for the
/// quantised operators that only it defines, or onnxruntime unoptimised.
///
/// ```no_run
/// use yuree_compile::{Backend, Compiler, Job, Reference, Source, Targets};
/// # fn call(module: &[u8], inputs: &[yuree_std::HostTensor]) -> Vec<yuree_std::HostTensor> { Vec::new() }
///
/// let (compiler, source) = (Compiler::default(), Source::open("model.onnx")?);
/// let job = Job::new(&source, Targets::of(Backend::Vmla))?;
/// let module = compiler.compile(&job)?.module;
///
/// let reference = Reference::new(&compiler, &job)?;
/// let trial = reference.seeded_trial(0, 7)?;
/// assert_eq!(reference.difference(&trial, &call(&module, &trial.inputs))?, None);
/// # Ok::<(), yuree_compile::Error>(())
/// ```
pub struct Reference<'r> {
    compiler: &'r Compiler,
    format: Format,
    runtime: (&'static str, &'static str),
    /// The model as its user gave it, so that no rewrite can hide a fault.
    path: PathBuf,
    description: Value,
    folder: TempDir,
}

/// A first call of one function or, if the model has state, its first few calls.
pub struct Trial {
    /// Its index among the model's functions.
    pub function: usize,
    /// The arguments, call after call.
    pub inputs: Vec<HostTensor>,
    /// The results of the model's own runtime, call after call.
    pub expected: Vec<HostTensor>,
    call_count: usize,
    folder: PathBuf,
}

impl Trial {
    /// The arguments of each call.
    pub fn calls(&self) -> impl ExactSizeIterator<Item = &[HostTensor]> {
        let each = self.inputs.len() / self.call_count;
        (0..self.call_count).map(move |call| &self.inputs[call * each..][..each])
    }
}

impl<'r> Reference<'r> {
    /// The seeds of the trials that a compilation is checked with.
    pub const SEEDS: [u64; 2] = [1, 2];

    /// The reference for a job's model and shapes. This and all that follows fail with
    /// [`Error::NoReference`] where the model's runtime has no answer.
    pub fn new(compiler: &'r Compiler, job: &Job<'_>) -> Result<Self, Error> {
        let (format, folder) = (job.source.format(), compiler.scratch_folder()?);
        if format == Format::Mlir {
            return Err(Error::NoReference("MLIR has no runtime of its own".into()));
        }
        let path = job.source.original(folder.path())?;
        let runtime = if format == Format::Tflite { LITERT } else { ONNXRUNTIME };
        let description = description::of_job(job);
        let mut reference = Self { compiler, format, runtime, path, description, folder };
        if runtime == LITERT
            && reference.request("needs_micro", 0, reference.folder.path(), json!({}))?
        {
            reference.runtime = MICRO;
        }
        Ok(reference)
    }

    /// What to call the runtime.
    pub fn runtime(&self) -> &'static str {
        self.runtime.0
    }

    /// A trial on random inputs, of the first kind for which the model gives finite results.
    pub fn seeded_trial(&self, function: usize, seed: u64) -> Result<Trial, Error> {
        let mut first = None;
        for style in 0..STYLES {
            let folder = self.trial_folder()?;
            match (self.prepare(function, folder, Some(seed), style), &first) {
                (Ok((trial, true)), _) => return Ok(trial),
                (Ok((trial, false)), None | Some(Err(_))) => first = Some(Ok(trial)),
                (Err(error), None) => first = Some(Err(error)),
                _ => {}
            }
        }
        first.expect("there is a style")
    }

    /// A trial in which each call takes `inputs`.
    pub fn trial(&self, function: usize, inputs: &[HostTensor]) -> Result<Trial, Error> {
        let folder = self.trial_folder()?;
        save(&folder.join("inputs.npy"), inputs)?;
        Ok(self.prepare(function, folder, None, 0)?.0)
    }

    /// How `actual` departs from the trial's expected results, if that is by more than rounding.
    pub fn difference(
        &self,
        trial: &Trial,
        actual: &[HostTensor],
    ) -> Result<Option<String>, Error> {
        save(&trial.folder.join("actual.npy"), actual)?;
        let difference: Option<String> =
            self.request("judge", trial.function, &trial.folder, json!({}))?;
        Ok(difference.as_deref().map(printable))
    }

    /// Also says whether the results are finite.
    fn prepare(
        &self,
        function: usize,
        folder: PathBuf,
        seed: Option<u64>,
        style: usize,
    ) -> Result<(Trial, bool), Error> {
        let (is_finite, call_count) =
            self.request("prepare", function, &folder, json!({"seed": seed, "style": style}))?;
        let (inputs, expected) =
            (load(&folder.join("inputs.npy"))?, load(&folder.join("expected.npy"))?);
        Ok((Trial { function, inputs, expected, call_count, folder }, is_finite))
    }

    fn trial_folder(&self) -> Result<PathBuf, Error> {
        TempDir::new_in(&self.folder).map(TempDir::keep).context("cannot make a temporary folder")
    }

    fn request<T: DeserializeOwned>(
        &self,
        name: &str,
        function: usize,
        folder: &Path,
        mut arguments: Value,
    ) -> Result<T, Error> {
        arguments["trial"] = json!({
            "model": self.description,
            "path": text(&self.path),
            "function": function,
            "folder": text(folder),
        });
        let scratch = (!self.compiler.keeps_files).then(|| text(self.folder.path()));
        let request = json!({"name": name, "arguments": arguments, "scratch": scratch});
        let (runtime, package) = self.runtime;
        Err(Error::NoReference(match self.compiler.exchange(self.format, &request)? {
            (Reply::Done(value), _) => {
                return serde_json::from_value(value).context("the tools' reply");
            }
            (Reply::Missing(_), _) => format!("{runtime} is not installed: pip install {package}"),
            (Reply::Refused(reason), _) => printable(&reason),
            (Reply::Failed(status), messages) => {
                format!(
                    "{runtime} cannot run the model: {}",
                    diagnosis::exception(&messages).unwrap_or(status)
                )
            }
        }))
    }
}

fn save(path: &Path, tensors: &[HostTensor]) -> Result<(), Error> {
    let mut bytes = Vec::new();
    let written = tensors.iter().try_for_each(|tensor| npy::write(&mut bytes, &tensor.view()));
    written.map_err(|error| Error::NoReference(error.to_string()))?;
    fs::write(path, bytes).context(path.display())
}

fn load(path: &Path) -> Result<Vec<HostTensor>, Error> {
    let file = fs::read(path).context(path.display())?;
    let (mut bytes, mut tensors) = (&file[..], Vec::new());
    while !bytes.is_empty() {
        tensors.push(npy::read(&mut bytes).map_err(|error| Error::NoReference(error.to_string()))?);
    }
    Ok(tensors)
}
