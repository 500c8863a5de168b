//! Finds and runs IREE's tools. Arguments go to them directly, never through a shell.

use std::ffi::OsString;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{iter, thread};

use super::Format;
use crate::console;
use crate::failure::{Context, Failure};
use crate::flags::ToolFlags;

pub const COMPILER: &str = "iree-compile";
pub const TFLITE_IMPORTER: &str = "tosa-converter-for-tflite";
pub const ONNX_IMPORTER: &str = "iree-import-onnx";

/// The releases that Yuree is tested with.
const COMPILER_PACKAGE: &str = "iree-base-compiler==3.14.0";
const TFLITE_PACKAGE: &str = "tosa-converter-for-tflite==2026.2.0";
const ONNX_PACKAGE: &str = "onnx==1.24.0";

pub struct Tools {
    folder: Option<PathBuf>,
    pub verbose: bool,
}

/// What a tool that failed wrote to standard error, and how it ended.
pub struct Log {
    pub text: String,
    pub status: String,
}

impl Tools {
    pub fn new(flags: &ToolFlags) -> Self {
        let folder = flags.tools.as_ref().filter(|folder| !folder.is_empty());
        Self { folder: folder.map(PathBuf::from), verbose: flags.verbose }
    }

    pub fn command(&self, tool: &str) -> Command {
        let mut command = Command::new(self.folder.clone().unwrap_or_default().join(tool));
        command.stdin(Stdio::null());
        command
    }

    /// Runs a step of the work on a model of `format`, and shows its progress.
    pub fn run(
        &self,
        activity: &str,
        command: &mut Command,
        format: Format,
    ) -> Result<Result<(), Log>, Failure> {
        let live = io::stderr().is_terminal() && !self.verbose;
        let Output { status, stderr, .. } =
            with_progress(activity, live, || self.output(command, format))?;
        let text = String::from_utf8_lossy(&stderr).into_owned();
        if self.verbose && !text.trim().is_empty() {
            console::note(text.trim_end());
        }
        if text.contains("ModuleNotFoundError") {
            let tool = command.get_program().display();
            return Err(self.installation(format))
                .context(format!("{tool} lacks a Python package"));
        }
        Ok(if status.success() { Ok(()) } else { Err(Log { text, status: status.to_string() }) })
    }

    /// Runs a command to its end, whatever its status.
    pub fn output(&self, command: &mut Command, format: Format) -> Result<Output, Failure> {
        if self.verbose {
            let words = iter::once(command.get_program()).chain(command.get_args());
            let words = Vec::from_iter(words.map(|word| word.to_string_lossy()));
            console::note(format_args!("+ {}", shell_words::join(words)));
        }
        let outcome = command.output();
        let tool = Path::new(command.get_program());
        outcome.map_err(|error| {
            let name = tool.file_name().unwrap_or_default().display();
            let problem = match (error.kind(), &self.folder) {
                (ErrorKind::NotFound, None) => format!("{name} is not on the PATH"),
                (ErrorKind::NotFound, Some(folder)) if !tool.exists() => {
                    format!("{name} is not in {}", folder.display())
                }
                _ => format!("cannot start {}: {error}", tool.display()),
            };
            Failure::Error(format!("{problem}\n  {}", self.installation(format)))
        })
    }

    /// How to get all the tools for a model of `format`.
    pub fn installation(&self, format: Format) -> String {
        let importer = match format {
            Format::Tflite => Some(TFLITE_PACKAGE),
            Format::Onnx => Some(ONNX_PACKAGE),
            Format::Mlir => None,
        };
        let packages = Vec::from_iter(iter::once(COMPILER_PACKAGE).chain(importer)).join(" ");
        format!(
            "install the tools with: pip install {packages}\n  \
             or name the folder that has them with --tools=FOLDER"
        )
    }
}

/// A flag that ends with a path.
pub fn joined(flag: &str, path: &Path) -> OsString {
    OsString::from_iter([flag.as_ref(), path.as_os_str()])
}

/// Names the activity and counts its seconds: in place if `live`, and otherwise now and then.
fn with_progress<T>(activity: &str, live: bool, work: impl FnOnce() -> T) -> T {
    let (start, end, pause) = if live { ("\r", "", 1) } else { ("", "\n", 30) };
    let show = move |text: &str| drop(write!(io::stderr(), "{start}{text}{end}"));
    show(activity);
    let started = Instant::now();
    let (working, finished) = mpsc::channel::<()>();
    let outcome = thread::scope(|scope| {
        scope.spawn(move || {
            while finished.recv_timeout(Duration::from_secs(pause))
                == Err(RecvTimeoutError::Timeout)
            {
                show(&format!("{activity} ({} s)", started.elapsed().as_secs()));
            }
        });
        let _working = working;
        work()
    });
    if live {
        console::note("");
    }
    outcome
}
