//! A scratch folder that holds the fixtures, and checks on what a command did.

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub const YUREE: &str = env!("CARGO_BIN_EXE_yuree");
pub const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");

/// The path of one of IREE's tools, or `None` once the test is reported as skipped.
pub fn tool(name: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("YUREE_IREE_BIN");
    if folder.is_none() {
        skip(&format!("a test that runs {name}, as YUREE_IREE_BIN is not set"));
    }
    Some(Path::new(&folder?).join(name))
}

pub fn skip(reason: &str) {
    // The test harness would swallow `eprintln!`.
    std::io::stderr().write_all(format!("SKIPPED: {reason}\n").as_bytes()).unwrap();
}

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        for entry in fs::read_dir(Path::new(TESTS).join("fixtures")).unwrap() {
            let entry = entry.unwrap();
            fs::copy(entry.path(), folder.0.path().join(entry.file_name())).unwrap();
        }
        folder
    }

    /// A folder that also holds what a Python script in `tests` writes.
    pub fn with_files_of(script: &str) -> Option<Self> {
        let (folder, script) = (Self::new(), Path::new(TESTS).join(script));
        let mut python = folder.command(tool("python")?, "");
        python.env("PYTHONPATH", Path::new(TESTS).join("../../compile/tests"));
        let outcome = Outcome::of(python.arg(script));
        if outcome.stderr.contains("No module named 'onnx'") {
            skip("the ONNX models, as the onnx package is not installed");
            return None;
        }
        outcome.reports(0, &[]);
        Some(folder)
    }

    /// Adds a fixture of another crate, whose `path` starts at the workspace's root.
    pub fn with_module(self, path: &str) -> Self {
        let source = Path::new(TESTS).join("../../..").join(path);
        fs::copy(&source, self.0.path().join(source.file_name().unwrap())).unwrap();
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    /// A command to run in the folder. The arguments in `line` are separated by spaces.
    pub fn command(&self, program: impl AsRef<OsStr>, line: &str) -> Command {
        let mut command = Command::new(program);
        command.args(line.split_whitespace()).current_dir(&self.0).stdin(Stdio::null());
        command.env("YUREE_CACHE", self.path("cache"));
        command
    }

    pub fn yuree(&self, line: &str) -> Outcome {
        Outcome::of(&mut self.command(YUREE, line))
    }
}

pub fn yuree(line: &str) -> Outcome {
    Folder::new().yuree(line)
}

#[derive(Debug, PartialEq)]
pub struct Outcome {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    /// Checks for a success with no message, and that standard output ends with `line`.
    #[track_caller]
    pub fn prints(&self, line: &str) {
        assert!(self.status == Some(0) && self.stderr.is_empty(), "{self:#?}");
        assert!(format!("\n{}", self.stdout).ends_with(&format!("\n{line}\n")), "{self:#?}");
    }

    /// Checks for a success, with any messages, in which the results were the expected ones.
    #[track_caller]
    pub fn matches(&self) {
        assert!(self.status == Some(0) && self.stdout.contains("[SUCCESS]"), "{self:#?}");
    }

    /// Checks the exit status, and that standard error has each of `words`.
    #[track_caller]
    pub fn reports(&self, status: i32, words: &[&str]) {
        assert_eq!(self.status, Some(status), "{self:#?}");
        for word in words {
            assert!(self.stderr.contains(word), "no `{word}` in {self:#?}");
        }
    }
}
