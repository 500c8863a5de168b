//! Each mend that the sweep called for makes a generated model right, which is wrong without it.
//!
//! A test that fails for want of a wrong answer means that upstream no longer needs the mend.

#![cfg(all(feature = "vmla", feature = "cpu"))]

#[expect(dead_code, reason = "no module here is checked in")]
mod common;

use std::path::PathBuf;
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use common::Folder;
use yuree_compile::Backend::{self, Cpu, Vmla};
use yuree_compile::{Compiler, Job, Recipe, Source, Targets};

/// Most faults show only for some of an operator's options.
const SEEDS: u32 = 12;

static COMPILER: LazyLock<Compiler> = LazyLock::new(Compiler::default);

macro_rules! mends {
    ($($mend:ident: $backend:ident $model:literal,)*) => {$(
        #[test]
        fn $mend() {
            is_needed_and_enough(stringify!($mend), $backend, $model);
        }
    )*};
}

mends! {
    clip: Vmla "onnx-uint8-Clip",
    depth_order: Vmla "onnx-float32-DepthToSpace",
    exclusive_sums: Cpu "onnx-float32-CumSum",
    float_remainder: Vmla "onnx-float32-Mod.fmod",
    grid_sample: Vmla "onnx-float32-GridSample.linear",
    integer_negation: Vmla "onnx-int32-Neg",
    inverse_hyperbolics: Cpu "onnx-float32-Asinh",
    log_sum_exp: Cpu "onnx-float32-ReduceLogSumExp",
    nan_extremes: Vmla "onnx-float32-Max",
    negative_bases: Cpu "onnx-float64-Pow",
    pool_padding: Vmla "onnx-int8-MaxPool",
    unsigned_operands: Vmla "onnx-uint8-Div",
    wide_shifts: Vmla "onnx-uint32-BitShift.left",
    zero_norms: Vmla "onnx-float32-LpNormalization",
}

fn is_needed_and_enough(mend: &str, backend: Backend, model: &str) {
    let Some(tools) = env::var_os("YUREE_IREE_BIN").map(PathBuf::from) else {
        return yuree_conformance::skip("the mends' tests need YUREE_IREE_BIN");
    };
    for seed in 0..SEEDS {
        let folder = Folder::new();
        let mut generator = Command::new(tools.join("python"));
        generator.current_dir(env!("CARGO_MANIFEST_DIR")).args(["-m", "generator"]);
        generator.arg(folder.0.path()).args(["--count=2048", &format!("--seed={seed}")]);
        assert!(generator.arg(format!("--only={model}")).status().unwrap().success());

        if let Some((false, report)) = run(&folder, model, backend, vec![mend.into()]) {
            assert!(report.contains("FAILED"), "{report}");
            let (passed, report) = run(&folder, model, backend, Vec::new()).expect("it compiles");
            return assert!(passed, "{report}");
        }
    }
    panic!("{model} is never wrong without `{mend}`: if upstream has mended it, remove ours");
}

/// Whether the model is right, and the report, unless it is refused.
fn run(
    folder: &Folder,
    model: &str,
    backend: Backend,
    without: Vec<String>,
) -> Option<(bool, String)> {
    let (format, _) = model.split_once('-').unwrap();
    let file = folder.0.path().join(model).join("model").with_extension(format);
    let source = Source::open(&file).unwrap();
    let mut job = Job::new(&source, Targets::of(backend)).unwrap();
    job.recipe = Recipe::Mended { without };
    let module = COMPILER.compile(&job).ok()?.module;
    fs::write(file.with_file_name(if backend == Cpu { "cpu.vmfb" } else { "vmvx.vmfb" }), module)
        .unwrap();
    Some(folder.run(&[&format!("--target-backends={}", backend.name())]))
}
