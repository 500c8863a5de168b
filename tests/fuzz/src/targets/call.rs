//! Loads a module and calls its functions, under caps on memory and fuel.

use std::hash::{DefaultHasher, Hash, Hasher};

use yuree_core::parameters::ParameterFile;
use yuree_core::{Call, Error, Module, Outputs, Runtime, Step, Tensor, Tracer, Value};
use yuree_std::text;
use yuree_vmla::{Engine, Vmla};

use super::accepted;
use super::inputs::Inputs;

const WEIGHTS: &[u8] = include_bytes!("../../../../platform/std/tests/fixtures/splat.irpa");
const MOST_FUNCTIONS: usize = 12;
const MOST_GUESSES: usize = 8;
/// Each budget is given in this many parts, so that calls also pause and resume.
const SLICES: u64 = 16;

#[derive(Clone, Copy)]
pub struct Caps {
    pub arena_bytes: usize,
    pub packing_bytes: usize,
    /// For the initialiser, and for each call.
    pub fuel: u64,
}

impl Caps {
    pub const FOR_FIXTURES: Self = Self { arena_bytes: 128 << 10, packing_bytes: 0, fuel: 16_000 };
}

/// All that an embedder saw of a run.
#[derive(Debug, Default, PartialEq)]
pub struct Transcript {
    pub is_loaded: bool,
    /// For each function, its error or a hash of its results.
    pub calls: Vec<Result<u64, Error>>,
    traced: Hashes,
    printed: String,
}

impl Transcript {
    fn had_enough_fuel(&self) -> bool {
        self.is_loaded && !self.calls.contains(&Err(Error::OutOfFuel))
    }
}

/// Both engines end. A module that read what the arena held before would differ between two runs.
pub fn check(file: &[u8]) -> bool {
    if accepted(Module::parse(file)).is_none() {
        return false;
    }
    let run = |engine, packing_bytes, dirt| {
        run(file, engine, Caps { packing_bytes, ..Caps::FOR_FIXTURES }, dirt)
    };
    let (clean, dirty) = (run(Engine::Lifted, 0, 0), run(Engine::Lifted, 0, 0xA5));
    assert_eq!(clean, dirty, "the arena's earlier contents were seen");
    // The file's length picks a size, from too little for one layer to enough for all.
    let packed = run(Engine::Lifted, 4096 << (file.len() % 7), 0xA5);
    if clean.had_enough_fuel() && packed.had_enough_fuel() {
        assert_eq!(clean, packed, "packing changed a result");
    }
    clean.is_loaded && run(Engine::Reference, 0, 0xA5).is_loaded
}

/// Runs the module in an arena that is full of `dirt`.
pub fn run(file: &[u8], engine: Engine, caps: Caps, dirt: u8) -> Transcript {
    let mut buffer = vec![dirt; caps.arena_bytes + 64];
    // The same usable size, wherever the buffer lies.
    let start = buffer.as_ptr().align_offset(64);
    let (mut packing, mut seen) = (vec![dirt; caps.packing_bytes], Transcript::default());
    let mut device = Vmla::new().with_engine(engine).with_packing(&mut packing);
    let mut runtime = Runtime::new(&mut buffer[start..][..caps.arena_bytes], &mut device);
    runtime.add_parameters(ParameterFile::irpa("model", WEIGHTS).unwrap()).unwrap();
    runtime.set_tracer(&mut seen.traced);
    runtime.set_console(&mut seen.printed);

    seen.is_loaded = accepted(runtime.start_load(file).and_then(|it| finish(it, caps))).is_some();
    assert_eq!(runtime.module().is_some(), seen.is_loaded);
    let exports = runtime.module().into_iter().flat_map(|module| module.exports());
    for export in exports.filter(|export| export.is_public()).take(MOST_FUNCTIONS) {
        let mut inputs = Inputs::guess(&export);
        for guesses_left in (0..MOST_GUESSES).rev() {
            let call = runtime.start(export.name(), &inputs.lend());
            let outcome = call.and_then(|call| finish(call, caps)).map(hash);
            let error = outcome.as_ref().err();
            if guesses_left == 0 || error.and_then(|error| inputs.learn(error)).is_none() {
                accepted(outcome.as_ref());
                seen.calls.push(outcome);
                break;
            }
        }
    }
    runtime.unload();
    assert_eq!(runtime.memory().used, 0);
    drop(runtime);
    seen
}

fn finish<'r>(mut call: Call<'r, '_>, caps: Caps) -> Result<Outputs<'r>, Error> {
    for _ in 0..SLICES {
        match call.run(caps.fuel / SLICES)? {
            Step::Paused(paused) => call = paused,
            Step::Done(outputs) => return Ok(outputs),
        }
    }
    Err(Error::OutOfFuel)
}

fn hash(outputs: Outputs<'_>) -> u64 {
    let mut hasher = DefaultHasher::new();
    for value in (0..outputs.len().min(16)).filter_map(|index| accepted(outputs.get(index))) {
        match value {
            Value::Tensor(tensor) => tensor.bytes().hash(&mut hasher),
            Value::Bytes(bytes) => bytes.hash(&mut hasher),
            _ => {}
        }
        text::display_value(&value, 16).to_string().hash(&mut hasher);
    }
    hasher.finish()
}

#[derive(Debug, Default, PartialEq)]
struct Hashes(Vec<u64>);

impl Tracer for Hashes {
    fn trace(&mut self, key: &str, index: usize, tensor: Tensor<'_>) {
        let mut hasher = DefaultHasher::new();
        (key, index, tensor.bytes()).hash(&mut hasher);
        self.0.push(hasher.finish());
    }
}
