//! Running a firmware under QEMU, and reading its defmt log.

use std::process::{Command, Stdio};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use defmt_decoder::{DecodeError, Table};
use fs_err as fs;

use super::image::Image;

const PATIENCE: Duration = Duration::from_secs(600);

pub struct Outcome {
    /// Whether the firmware found its own answers right.
    pub passed: bool,
    pub log: Vec<String>,
}

impl Outcome {
    /// Runs the firmware, on only `arena` bytes of its arena if that is given.
    pub fn of(image: &Image, arena: Option<u64>) -> Result<Self> {
        let (qemu, machine) = image.firmware.board.qemu.split_first().context("no emulator")?;
        let output = tempfile::NamedTempFile::new()?;
        let argument = arena.map_or("all".to_owned(), |bytes| bytes.to_string());
        let mut child = Command::new(qemu)
            .args(machine)
            // One instruction is one nanosecond of the board's time, so that runs repeat exactly.
            .args(["-icount", "shift=0", "-display", "none", "-serial", "none", "-monitor", "none"])
            .args(["-semihosting-config", &format!("enable=on,target=native,arg={argument}")])
            .args(image.loaders()?)
            .arg("-kernel")
            .arg(&image.path)
            .stdin(Stdio::null())
            .stdout(output.reopen()?)
            .spawn()
            .with_context(|| {
                format!("cannot start {qemu}; Debian has it in qemu-system-arm or qemu-system-misc")
            })?;
        let start = Instant::now();
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            if start.elapsed() > PATIENCE {
                child.kill()?;
                bail!("{} did not stop within {PATIENCE:?}", image.firmware.name);
            }
            thread::sleep(Duration::from_millis(10));
        };
        let log = decode(&fs::read(&image.path)?, &fs::read(output.path())?)?;
        Ok(Self { passed: status.success(), log })
    }

    /// Fails, with the log, unless the firmware passed.
    pub fn ensure_passed(self, name: &str) -> Result<Self> {
        ensure!(self.passed, "{name} failed, and logged:\n{}", self.log.join("\n"));
        Ok(self)
    }

    /// The number in a line such as `stack: 1234 bytes`.
    pub fn figure(&self, name: &str) -> Option<u64> {
        self.log.iter().find_map(|line| {
            line.strip_prefix(name)?.strip_prefix(": ")?.split(' ').next()?.parse().ok()
        })
    }
}

fn decode(elf: &[u8], stream: &[u8]) -> Result<Vec<String>> {
    let table = Table::parse(elf)?.context("the firmware has no defmt table")?;
    let mut decoder = table.new_stream_decoder();
    decoder.received(stream);
    let mut lines = Vec::new();
    loop {
        match decoder.decode() {
            Ok(frame) => lines.push(frame.display_message().to_string()),
            Err(DecodeError::UnexpectedEof) => return Ok(lines),
            Err(DecodeError::Malformed) => bail!("the log is damaged after {lines:?}"),
        }
    }
}
