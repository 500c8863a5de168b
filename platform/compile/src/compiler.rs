//! IREE's tools: where they are, and requests to the process that runs them.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::Value;
use tempfile::TempDir;

use crate::error::{Context, printable};
use crate::stages::Stages;
use crate::worker::{self, Reply, Worker};
use crate::{Compiled, Error, Format, Job};

pub(crate) const COMPILER: &str = "iree-compile";

/// An installation of IREE's tools. It keeps them loaded, so use one for many jobs, and one for
/// each thread that should compile at the same time.
pub struct Compiler {
    folder: Option<PathBuf>,
    pub(crate) observer: Box<dyn Observer>,
    pub(crate) keeps_files: bool,
    pub(crate) time_limit: Option<Duration>,
    worker: Mutex<Option<Worker>>,
}

/// Hears what a [`Compiler`] does.
pub trait Observer: Send + Sync {
    /// Must call `work`, which is one step that `activity` describes.
    fn step(&self, _activity: &str, work: &mut dyn FnMut()) {
        work();
    }

    /// A command that is about to run, or all that a tool wrote.
    fn detail(&self, _text: &str) {}
}

impl Observer for () {}

/// What a tool that failed wrote to standard error, and how it ended.
pub(crate) struct Log {
    pub text: String,
    pub status: String,
}

impl Default for Compiler {
    /// The tools in the folder `YUREE_IREE_BIN`, or else those on the `PATH`.
    fn default() -> Self {
        Self::new(env::var_os("YUREE_IREE_BIN").as_deref().map(Path::new))
    }
}

impl Compiler {
    /// The tools in `folder`, or else those on the `PATH`. Nothing starts until a job needs it.
    pub fn new(folder: Option<&Path>) -> Self {
        Self {
            folder: folder.filter(|folder| *folder != Path::new("")).map(PathBuf::from),
            observer: Box::new(()),
            keeps_files: false,
            time_limit: None,
            worker: Mutex::new(None),
        }
    }

    /// Tells `observer` of each step.
    pub fn with_observer(self, observer: impl Observer + 'static) -> Self {
        Self { observer: Box::new(observer), ..self }
    }

    /// Leaves the files of each stage in their temporary folder, which the commands name.
    pub fn keeping_files(self, keeps_files: bool) -> Self {
        Self { keeps_files, ..self }
    }

    /// Refuses a model on which one run of `iree-compile` spends more processor time than this.
    pub fn with_time_limit(self, limit: Duration) -> Self {
        Self { time_limit: Some(limit), ..self }
    }

    /// Takes a job through all the stages.
    pub fn compile(&self, job: &Job<'_>) -> Result<Compiled, Error> {
        let folder = self.scratch_folder()?;
        Stages { compiler: self, job, folder: folder.path() }.run()
    }

    pub(crate) fn scratch_folder(&self) -> Result<TempDir, Error> {
        let mut folder = tempfile::Builder::new();
        let folder = folder.prefix("yuree-").disable_cleanup(self.keeps_files).tempdir();
        folder.context("cannot make a temporary folder")
    }

    pub(crate) fn step<T>(&self, activity: &str, work: impl FnOnce() -> T) -> T {
        let (mut work, mut outcome) = (Some(work), None);
        self.observer.step(activity, &mut || outcome = work.take().map(|work| work()));
        outcome.expect("an observer calls the work once")
    }

    /// Has the worker do something for a model of `format`.
    pub(crate) fn request<T: DeserializeOwned>(
        &self,
        format: Format,
        request: &Value,
    ) -> Result<Result<T, Log>, Error> {
        let (reply, text) = self.exchange(format, request)?;
        match reply {
            Reply::Done(value) => serde_json::from_value(value).map(Ok).context("the tools' reply"),
            Reply::Failed(status) => Ok(Err(Log { text, status })),
            Reply::Refused(reason) => {
                let lines = Vec::from_iter(reason.lines().map(printable));
                Err(Error::Refused(lines.join("\n  ")))
            }
            Reply::Missing(name) => {
                Err(missing(&format!("the tools lack the Python package {name}"), format))
            }
        }
    }

    pub(crate) fn exchange(
        &self,
        format: Format,
        request: &Value,
    ) -> Result<(Reply, String), Error> {
        let mut slot = self.worker.lock().unwrap_or_else(PoisonError::into_inner);
        slot.take_if(|worker| !worker.is_alive());
        let worker = match &mut *slot {
            Some(worker) => worker,
            None => slot.insert(self.start(format)?),
        };
        let (reply, text) = worker.request(request).context("cannot reach the tools")?;
        if !text.trim().is_empty() {
            self.observer.detail(text.trim_end());
        }
        Ok((reply, text))
    }

    fn start(&self, format: Format) -> Result<Worker, Error> {
        let on_path = || Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        let folders = self.folder.clone().map_or_else(on_path, |folder| vec![folder]);
        let name = format!("{COMPILER}{}", env::consts::EXE_SUFFIX);
        let tool = folders.iter().map(|folder| folder.join(&name)).find(|tool| tool.is_file());
        let tool = tool.ok_or_else(|| match &self.folder {
            Some(folder) => missing(&format!("{name} is not in {}", folder.display()), format),
            None => missing(&format!("{name} is not on the PATH"), format),
        })?;
        let python = worker::python_of(&tool);
        Worker::start(&python).map_err(|error| {
            missing(&format!("cannot start {}: {error}", python.display()), format)
        })
    }
}

/// `problem`, and how to get the releases of the tools that Yuree is tested with.
pub(crate) fn missing(problem: &str, format: Format) -> Error {
    let importer = match format {
        Format::Onnx => " onnx==1.24.0",
        Format::Tflite | Format::Mlir => "",
    };
    Error::Tools(format!(
        "{problem}\n  install the tools with: pip install iree-base-compiler==3.14.0{importer}\n  \
         or name the folder that has them with --tools=FOLDER"
    ))
}
