//! What `docs/safety.md` promises of memory and time, through modules written to break it.

mod charges;
mod exhaustion;
mod isolation;
mod limits;
mod scaling;
mod threads;

use yuree_conformance::assembler::{assemble, assemble_with};
use yuree_core::{Error, Outputs, Runtime, Value};
use yuree_vmla::{Engine, Vmla};

const ENGINES: [Engine; 2] = [Engine::Reference, Engine::Lifted];
const ARENA_BYTES: usize = 4 << 20;
const WEIGHTS: &[u8] = include_bytes!("../../../../platform/std/tests/fixtures/weights.irpa");
const KERNEL_ARGUMENTS: &str = "local: ref, constants: ref, bindings: ref, x: i32, y: i32, z: i32, \
    size_x: i32, size_y: i32, size_z: i32, count_x: i32, count_y: i32, count_z: i32";

/// Runs `test` on an empty runtime whose arena has exactly `bytes` bytes, none of them zero.
fn with_arena<T>(
    bytes: usize,
    engine: Engine,
    modules: &[&[u8]],
    test: impl for<'a> FnOnce(&mut Runtime<'a>, &[&'a [u8]]) -> T,
) -> T {
    let (mut buffer, mut device) = (vec![0xA5; bytes + 64], Vmla::new().with_engine(engine));
    let start = buffer.as_ptr().align_offset(64);
    let mut runtime = Runtime::new(&mut buffer[start..][..bytes], &mut device);
    let weights = yuree_core::parameters::ParameterFile::irpa("model", WEIGHTS).unwrap();
    runtime.add_parameters(weights).unwrap();
    test(&mut runtime, modules)
}

/// Runs `test` with `module` loaded, on the lifted engine.
fn with_module<T>(
    module: &[u8],
    test: impl FnOnce(&mut Runtime<'_>) -> Result<T, Error>,
) -> Result<T, Error> {
    with_arena(ARENA_BYTES, Engine::Lifted, &[module], |runtime, modules| {
        runtime.load(modules[0])?;
        test(runtime)
    })
}

/// The first result of the module's `main`.
fn run(module: &[u8]) -> Result<i32, Error> {
    with_module(module, |runtime| runtime.call("main", &[]).map(number))
}

#[track_caller]
fn number(outputs: Outputs<'_>) -> i32 {
    let Ok(Value::I32(number)) = outputs.get(0) else { panic!("the result is no i32") };
    number
}

/// A module whose `main` dispatches the first of `kernels` on `bytes` zero bytes, and gives the
/// first word of them. `ARGUMENTS` in `kernels` stands for a kernel's arguments.
fn dispatching(kernels: &str, bytes: usize) -> Vec<u8> {
    dispatching_grid(kernels, bytes, [1; 3])
}

fn dispatching_grid(kernels: &str, bytes: usize, [x, y, z]: [i32; 3]) -> Vec<u8> {
    let host = format!(
        r#"export main() -> i32
          device = call hal.devices.get 0
          allocator = call hal.device.allocator device
          data = call hal.allocator.allocate allocator, -1, 48, 3075, {bytes}
          executable = call hal.executable.create device, -1, "vmvx-bytecode-fb", $kernels, null
          commands = call hal.command_buffer.create device, 0, 3, -1, 0
          call hal.command_buffer.dispatch commands, executable, 0, {x}, {y}, {z}, 0, [], [0 0 data 0 -1]
          call hal.command_buffer.finalize commands
          call hal.device.queue.execute device, -1, null, null, commands, 0
          word = call hal.buffer.load data, 0, 4
          return word"#
    );
    assemble_with(&host, &[("kernels", &assemble(&kernels.replace("ARGUMENTS", KERNEL_ARGUMENTS)))])
}

/// Counted loops, one inside the other, around `body`. Their counters are `i0`, `i1` and so on, and
/// `label` keeps their blocks apart from those of other nests.
fn nest(label: usize, sizes: &[usize], body: &str) -> String {
    sizes.iter().enumerate().rfold(body.to_owned(), |body, (depth, size)| {
        let [test, step, done] = ["test", "step", "done"].map(|it| format!("{it}{label}_{depth}"));
        format!(
            "i{depth} = const.i64 0; br {test}
             {test}:; more = cmp.lt.i64.s i{depth}, {size}; cond_br more, {step}, {done}
             {step}:; {body}; i{depth} = add.i64 i{depth}, 1; br {test}
             {done}:"
        )
    })
}

/// A kernel with this body, which finds its binding in `data`.
fn kernel(index: usize, body: &str) -> String {
    format!(
        "export k{index}(ARGUMENTS); data = list.get.ref bindings, 0, !vm.buffer; {body}; return\n"
    )
}

const INCREMENT: &str =
    "word = buffer.load.i32 data, i0; word = add.i32 word, 1; buffer.store.i32 data, i0, word";

fn repeat(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}
