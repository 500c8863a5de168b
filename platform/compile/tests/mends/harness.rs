//! Compiles a model with and without a mend, and calls it.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs, io};

use yuree_compile::{Backend, Compiler, Error, Job, Recipe, Reference, Shapes, Source, Targets};
use yuree_core::hal::Device;
use yuree_core::{Runtime, Value};
use yuree_cpu::{Cpu, HostLoader};
use yuree_std::{HostMemory, HostTensor};
use yuree_vmla::Vmla;

pub const BOTH: &[Backend] = &[Backend::Vmla, Backend::Cpu];

thread_local! {
    static COMPILER: Compiler = Compiler::default();
}

/// The folder of the tools, or `None` once the test is reported as skipped.
pub fn tools() -> Option<PathBuf> {
    let folder = env::var_os("YUREE_IREE_BIN");
    if folder.is_none() {
        // The test harness would swallow `eprintln!`.
        let _ = io::stderr().write_all(b"SKIPPED: the mends, as YUREE_IREE_BIN is not set\n");
    }
    folder.map(PathBuf::from)
}

pub fn mlir(text: &str) -> Option<Source> {
    tools().map(|_| Source::from_bytes("model.mlir", text.into()).unwrap())
}

/// One of the models that `models.py` writes.
pub fn model(name: &str) -> Option<Source> {
    static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mends");
        fs::create_dir_all(&folder).unwrap();
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/models.py");
        let status =
            Command::new(tools()?.join("python")).arg(script).current_dir(&folder).status();
        assert!(status.unwrap().success());
        Some(folder)
    });
    Some(Source::open(FOLDER.as_ref()?.join(name)).unwrap())
}

pub fn compile(source: &Source, backend: Backend, without: &[&str]) -> Result<Vec<u8>, Error> {
    let recipe = Recipe::Mended { without: without.iter().map(|&name| name.into()).collect() };
    let job = Job { recipe, ..Job::new(source, Targets::of(backend))? };
    COMPILER.with(|compiler| Ok(compiler.compile(&job)?.module))
}

/// Checks that `main` gives exactly `expected`.
#[track_caller]
pub fn assert_gives(
    source: &Source,
    backends: &[Backend],
    inputs: &[HostTensor],
    expected: &[HostTensor],
) {
    for &backend in backends {
        let results = call(&compile(source, backend, &[]).unwrap(), backend, inputs).unwrap();
        for (index, (actual, expected)) in results.iter().zip(expected).enumerate() {
            let exact = yuree_std::Tolerance { exact: true, ..Default::default() };
            let outcome = exact.compare_tensors(&expected.view(), &actual.view());
            assert_eq!(outcome, Ok(()), "result {index} on {backend:?}");
        }
        assert_eq!(results.len(), expected.len());
    }
}

/// Checks that `main` gives `expected` with the mend, and something else without it.
#[track_caller]
pub fn assert_mends(
    mend: &str,
    source: &Source,
    backends: &[Backend],
    inputs: &[HostTensor],
    expected: &[HostTensor],
) {
    assert_gives(source, backends, inputs, expected);
    let bytes =
        |tensors: &[HostTensor]| Vec::from_iter(tensors.iter().map(|it| it.bytes().to_vec()));
    for &backend in backends {
        let results = call(&compile(source, backend, &[mend]).unwrap(), backend, inputs);
        let is_right = results.is_ok_and(|results| bytes(&results) == bytes(expected));
        assert!(!is_right, "{backend:?} no longer needs the mend {mend}");
    }
}

/// Checks a few seeded calls against the model's own runtime, and gives the module. Any batch stays
/// dynamic if `shapes` say so.
#[track_caller]
pub fn assert_matches(source: &Source, backend: Backend, shapes: &[&str]) -> Vec<u8> {
    let rules = Vec::from_iter(shapes.iter().map(|rule| rule.parse().unwrap()));
    let shapes = Shapes::from_rules(source, &rules).unwrap();
    let job = Job::with_shapes(source, Targets::of(backend), shapes);
    COMPILER.with(|compiler| {
        let module = compiler.compile(&job).unwrap().module;
        let reference = Reference::new(compiler, &job).unwrap();
        for seed in 0..4 {
            let trial = reference.seeded_trial(0, seed).unwrap();
            let results = call(&module, backend, &trial.inputs).unwrap();
            assert_eq!(reference.difference(&trial, &results).unwrap(), None, "{}", source.name());
        }
        module
    })
}

/// What the model's own runtime gives.
pub fn reference(source: &Source, inputs: &[HostTensor]) -> Vec<HostTensor> {
    let job = Job::new(source, Targets::default()).unwrap();
    COMPILER.with(|compiler| Reference::new(compiler, &job)?.trial(0, inputs)).unwrap().expected
}

pub fn tensor(shape: &str, values: impl IntoIterator<Item = impl ToString>) -> HostTensor {
    let values = Vec::from_iter(values.into_iter().map(|value| value.to_string()));
    format!("{shape}={}", values.join(" ")).parse().unwrap()
}

#[allow(unsafe_code)]
pub fn call(
    module: &[u8],
    backend: Backend,
    inputs: &[HostTensor],
) -> Result<Vec<HostTensor>, String> {
    // SAFETY: the module is made from this test's own model.
    let (mut vmla, mut cpu) = (Vmla::new(), unsafe { Cpu::new(HostLoader::new()) });
    let device: &mut dyn Device = if backend == Backend::Cpu { &mut cpu } else { &mut vmla };
    let mut memory = HostMemory::growing().unwrap();
    let mut runtime = Runtime::new(&mut memory, device);
    runtime.load(module).map_err(|error| error.to_string())?;
    let inputs = Vec::from_iter(inputs.iter().map(|input| Value::Tensor(input.view())));
    let outputs = runtime.call("main", &inputs).map_err(|error| error.to_string())?;
    Ok((0..outputs.len())
        .map(|it| HostTensor::copy_of(&outputs.tensor(it).unwrap()).unwrap())
        .collect())
}
