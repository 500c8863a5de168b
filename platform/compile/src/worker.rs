//! The Python process that runs the tools. Importing them takes longer than compiling a small
//! model does, so one process serves many requests.
//!
//! It ends when its standard input closes, and takes the compiler and its files with it. So
//! nothing is left running, however this process dies.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde_json::Value;
use tempfile::TempDir;

/// The package `yuree_compile`.
pub static PYTHON: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/python");

pub struct Worker {
    process: Child,
    replies: BufReader<ChildStdout>,
    /// The standard error of the process and its children.
    messages: File,
    _folder: TempDir,
}

/// How a request ended.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    Done(Value),
    /// The name of a Python module that is not installed.
    Missing(String),
    /// Why a mend cannot be applied.
    Refused(String),
    /// How a tool ended. Its messages say more.
    Failed(String),
}

impl Worker {
    pub fn start(python: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("yuree-").tempdir()?;
        PYTHON.extract(folder.path())?;
        let messages = folder.path().join("messages");
        let mut process = Command::new(python)
            .arg(folder.path().join("main.py"))
            // That would hide the package beside the script.
            .env_remove("PYTHONSAFEPATH")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(File::options().create(true).append(true).open(&messages)?)
            .spawn()?;
        let replies = BufReader::new(process.stdout.take().expect("it is piped"));
        Ok(Self { process, replies, messages: File::open(messages)?, _folder: folder })
    }

    /// Gives the reply, and the messages that were written meanwhile.
    pub fn request(&mut self, request: &Value) -> io::Result<(Reply, String)> {
        let requests = self.process.stdin.as_mut().expect("it is piped");
        let mut line = String::new();
        if requests.write_all(format!("{request}\n").as_bytes()).is_ok() {
            self.replies.read_line(&mut line)?;
        }
        let reply = match serde_json::from_str(&line) {
            Ok(reply) => reply,
            Err(_) => Reply::Failed(self.process.wait()?.to_string()),
        };
        let mut messages = Vec::new();
        self.messages.read_to_end(&mut messages)?;
        Ok((reply, String::from_utf8_lossy(&messages).into_owned()))
    }

    /// False once a tool has crashed it.
    pub fn is_alive(&mut self) -> bool {
        matches!(self.process.try_wait(), Ok(None))
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Waiting closes its standard input.
        let _ = self.process.wait();
    }
}

/// The interpreter that pip installed the script `tool` for.
pub fn python_of(tool: &Path) -> PathBuf {
    let mut first_line = String::new();
    let _ =
        File::open(tool).and_then(|it| BufReader::new(it.take(4096)).read_line(&mut first_line));
    let named = first_line.strip_prefix("#!").map(|line| PathBuf::from(line.trim()));
    let is_python = |path: &PathBuf| {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("python"))
    };
    // Where its path is long or has a space, and on Windows, the script is a launcher instead.
    let tool = fs::canonicalize(tool).unwrap_or(tool.into());
    let beside = ["python3", "python.exe", "../python.exe"].map(|name| tool.with_file_name(name));
    let mut candidates = named.filter(is_python).into_iter().chain(beside);
    candidates.find(|path| path.is_file()).unwrap_or("python3".into())
}
