//! A backend in a process of its own, so that a crash or a hang costs one case and no more.

use std::env;
use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Error, Result, bail};
use serde::de::DeserializeOwned;

use crate::Options;
use crate::backend::Backend;
use crate::plan::{Case, Program};
use crate::protocol::{Outcome, Reply, Request};

const TIME_LIMIT: Duration = Duration::from_secs(300);

pub struct Client<'o> {
    backend: Backend,
    options: &'o Options,
    process: Option<Process>,
}

struct Process {
    child: Child,
    lines: Receiver<String>,
    loaded: Option<PathBuf>,
}

impl<'o> Client<'o> {
    pub fn new(backend: Backend, options: &'o Options) -> Self {
        Self { backend, options, process: None }
    }

    /// Starts the backend's process, unless it is running.
    pub fn connect(&mut self) -> Result<()> {
        if self.process.is_none() {
            self.process = Some(Process::start(self.command()?)?);
        }
        Ok(())
    }

    pub fn run(&mut self, program: &Program, case: &Case) -> Result<Vec<Outcome>> {
        self.connect()?;
        let mut process = self.process.take().expect("it is connected");
        let module = program.module(self.backend);
        let is_loaded = !program.has_state && process.loaded.take().as_ref() == Some(&module);
        let request =
            Request { load: (!is_loaded).then(|| module.clone()), calls: case.calls.clone() };
        let input = process.child.stdin.as_mut().expect("standard input is piped");
        // A process that has died is reported when its reply is missed.
        let _ = writeln!(input, "{}", serde_json::to_string(&request)?);
        let reply: Reply = process.receive()?;
        // A failed call can leave a device unfit for the next case.
        let calls = reply.iter().flatten().zip(&case.calls);
        if reply.is_ok() && calls.into_iter().all(|(outcome, call)| outcome.is_ok() || call.fails) {
            process.loaded = Some(module);
        }
        self.process = Some(process);
        reply.map_err(|error| Error::msg(error).context("cannot load the module"))
    }

    fn command(&self) -> Result<Command> {
        let mut command;
        if self.backend.is_upstream() {
            command = Command::new(self.options.python.as_ref().context("it needs --python")?);
            command.args(["-c", include_str!("../upstream.py"), self.backend.target()]);
        } else {
            command = Command::new(env::current_exe()?);
            command.arg(format!("--serve={}", self.backend));
            command.arg(format!("--pause-every={}", self.options.pause_every));
            command.arg(format!("--vulkan-device={}", self.options.vulkan_device));
        }
        Ok(command)
    }
}

impl Process {
    fn start(mut command: Command) -> Result<Self> {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let program = command.get_program().display();
        let mut child = child.with_context(|| format!("cannot start {program}"))?;
        let output = BufReader::new(child.stdout.take().expect("standard output is piped"));
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || {
            output.lines().map_while(Result::ok).try_for_each(|it| sender.send(it))
        });
        let mut process = Self { child, lines, loaded: None };
        process.receive::<Result<(), String>>()?.map_err(Error::msg)?;
        Ok(process)
    }

    fn receive<T: DeserializeOwned>(&mut self) -> Result<T> {
        match self.lines.recv_timeout(TIME_LIMIT) {
            Ok(line) => serde_json::from_str(&line).context("the backend's reply makes no sense"),
            Err(RecvTimeoutError::Timeout) => bail!("no reply within {TIME_LIMIT:?}"),
            Err(RecvTimeoutError::Disconnected) => bail!("it died ({})", self.child.wait()?),
        }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Either fails only if the process is already gone.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
