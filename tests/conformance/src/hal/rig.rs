//! Assembles small programs, runs them on the device, and compares what they leave in two buffers.

use std::fmt::Debug;

use yuree_core::hal::Device;
use yuree_core::{Error, Runtime, Value};

use super::Kernels;
use crate::assembler::assemble_with;

pub type Checked<T = ()> = Result<T, String>;

/// The length of the buffers `a` and `b`.
pub const LENGTH: usize = 1024;
/// The arguments of an allocation after its allocator: any queue, device-local, for any use.
pub const ANYWHERE: &str = "-1, 48, 3075";
/// Drivers may treat work differently when it comes again, and again after that.
const REPEATS: usize = 3;
const ARENA_BYTES: usize = 96 << 20;

pub struct Rig<'r> {
    pub device: &'r mut dyn Device,
    pub kernels: &'r [u8],
    arena: Vec<u8>,
}

/// What `a` and `b` hold when a program starts, which are also the constants `$a` and `$b`.
pub fn start() -> [Vec<u8>; 2] {
    [noise(1, LENGTH), noise(2, LENGTH)]
}

/// Bytes that do not repeat, so that a wrong offset shows.
pub fn noise(seed: u32, length: usize) -> Vec<u8> {
    let step = |state: &u32| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    let states = std::iter::successors(step(&seed), step);
    states.map(|state| (state >> 24) as u8).take(length).collect()
}

impl<'r> Rig<'r> {
    pub fn new(device: &'r mut dyn Device, kernels: Kernels<'r>) -> Self {
        let kernels = match kernels {
            Kernels::None => &[],
            Kernels::Inert(code) | Kernels::Running(code) => code,
        };
        Self { device, kernels, arena: vec![0; ARENA_BYTES] }
    }

    /// Assembles `source`. In it, `SETUP` makes `device`, its `allocator`, the pending fence `done`
    /// and the buffers `a` and `b`; `KERNELS` makes `executable` and its `scale` and `mark`.
    pub fn module(&self, source: &str) -> Vec<u8> {
        let setup = format!(
            "device = call hal.devices.get 0
             allocator = call hal.device.allocator device
             done = call hal.fence.create device, 0
             a = call hal.allocator.allocate allocator, {ANYWHERE}, {LENGTH}
             b = call hal.allocator.allocate allocator, {ANYWHERE}, {LENGTH}
             call hal.device.queue.update device, -1, null, null, $a, 0, a, 0, {LENGTH}, 0
             call hal.device.queue.update device, -1, null, null, $b, 0, b, 0, {LENGTH}, 0"
        );
        let kernels = r#"executable = call hal.executable.create device, -1, $format, $kernels, null
            scale = call hal.executable.lookup.function executable, "scale"
            mark = call hal.executable.lookup.function executable, "mark""#;
        let ([a, b], format) = (start(), self.device.formats()[0].as_bytes());
        let data = [("a", &a[..]), ("b", &b), ("format", format), ("kernels", self.kernels)];
        assemble_with(&source.replace("SETUP", &setup).replace("KERNELS", kernels), &data)
    }

    /// Gives `work` a runtime that has `module` loaded.
    pub fn with<T>(
        &mut self,
        module: &[u8],
        work: impl FnOnce(&mut Runtime<'_>) -> Checked<T>,
    ) -> Checked<T> {
        let mut runtime = Runtime::new(&mut self.arena, self.device);
        runtime.load(module).map_err(|error| explain(&runtime, &error))?;
        let outcome = work(&mut runtime);
        runtime.unload();
        outcome
    }

    /// Checks that `body` signals `done`, and changes `a` and `b` as `model` does.
    pub fn does(&mut self, body: &str, model: impl FnOnce(&mut [u8], &mut [u8])) -> Checked {
        self.ends_with(0, body, model)
    }

    /// Like [`Rig::does`], for a fence that ends with one of IREE's status codes.
    pub fn ends_with(
        &mut self,
        status: i32,
        body: &str,
        model: impl FnOnce(&mut [u8], &mut [u8]),
    ) -> Checked {
        let [mut a, mut b] = start();
        model(&mut a, &mut b);
        let expected = [status.to_le_bytes().to_vec(), a, b];
        let module = self.module(&format!(
            "export main() -> i32, ref, ref; SETUP; {body}
               status = call.yieldable hal.fence.await 10000, 0, [done], end
             end:
               return status, a, b"
        ));
        self.with(&module, |runtime| {
            let before = (call(runtime, "main", &[])?, runtime.memory().used);
            same_results(&before.0, &expected)?;
            for _ in 1..REPEATS {
                same_results(&call(runtime, "main", &[])?, &expected)?;
            }
            same("the arena in use", runtime.memory().used, before.1)
        })
    }

    /// Checks that `body` ends its call with an error, after which the device still works.
    pub fn refuses(&mut self, body: &str) -> Checked {
        let module = self.module(&format!(
            "export wrong(); SETUP; {body}; return
             export right() -> ref, ref; SETUP; return a, b"
        ));
        self.with(&module, |runtime| {
            same(&format!("whether `{body}` failed"), runtime.call("wrong", &[]).is_err(), true)?;
            same_results(&call(runtime, "right", &[])?, &start())
        })
    }
}

/// The text that records `lines` in `commands`, with a barrier after each. A line is the name of a
/// command and its arguments.
pub fn record(lines: &[impl AsRef<str>]) -> String {
    let mut text = String::from("commands = call hal.command_buffer.create device, 0, 3, -1, 2\n");
    for line in lines {
        let (name, arguments) = line.as_ref().split_once(' ').expect("commands have arguments");
        text += &format!("call hal.command_buffer.{name} commands, {arguments}\n");
        text += "call hal.command_buffer.execution_barrier commands, 28, 13, 0\n";
    }
    text + "call hal.command_buffer.finalize commands\n"
}

/// The text that records `lines`, runs them, and has that signal `done`.
pub fn execute(lines: &[impl AsRef<str>]) -> String {
    record(lines) + "call hal.device.queue.execute device, -1, null, done, commands, 0\n"
}

/// The bytes of each result.
pub fn call(runtime: &mut Runtime<'_>, name: &str, inputs: &[Value<'_>]) -> Checked<Vec<Vec<u8>>> {
    let results = runtime.call(name, inputs).and_then(|outputs| {
        let bytes = |index| {
            outputs.get(index).map(|value| match value {
                Value::I32(number) => number.to_le_bytes().to_vec(),
                Value::I64(number) => number.to_le_bytes().to_vec(),
                Value::Bytes(bytes) => bytes.to_vec(),
                Value::Tensor(tensor) => tensor.bytes().to_vec(),
                other => unreachable!("no check returns {other:?}"),
            })
        };
        (0..outputs.len()).map(bytes).collect()
    });
    results.map_err(|error| explain(runtime, &error))
}

pub fn same<T: PartialEq + Debug>(what: &str, actual: T, expected: T) -> Checked {
    if actual == expected { Ok(()) } else { Err(format!("{what} is {actual:?}, not {expected:?}")) }
}

pub fn same_results(actual: &[Vec<u8>], expected: &[Vec<u8>]) -> Checked {
    same("the number of results", actual.len(), expected.len())?;
    for (index, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        same(&format!("the length of result {index}"), actual.len(), expected.len())?;
        if actual != expected {
            let at = actual.iter().zip(expected).take_while(|(a, b)| a == b).count();
            same(&format!("byte {at} of result {index}"), actual[at], expected[at])?;
        }
    }
    Ok(())
}

fn explain(runtime: &Runtime<'_>, error: &Error) -> String {
    match (error, runtime.device_error()) {
        (Error::Device { .. }, Some(cause)) => cause.to_string(),
        _ => error.to_string(),
    }
}
