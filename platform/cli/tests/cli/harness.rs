//! A scratch folder that holds the fixtures, and checks on what a command did.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use tempfile::TempDir;

pub const YUREE: &str = env!("CARGO_BIN_EXE_yuree");
pub const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");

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

    /// Checks the exit status, and that standard error has each of `words`.
    #[track_caller]
    pub fn reports(&self, status: i32, words: &[&str]) {
        assert_eq!(self.status, Some(status), "{self:#?}");
        for word in words {
            assert!(self.stderr.contains(word), "no `{word}` in {self:#?}");
        }
    }
}
