//! One libFuzzer program for all targets, so that one build serves them.
//!
//! `YUREE_FUZZ_TARGET` names the target. Its seeds are written to the folder `YUREE_FUZZ_CORPUS`.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use yuree_fuzz::kernels;
use yuree_fuzz::targets::{self, Target};

static TARGET: LazyLock<Target> = LazyLock::new(|| match &*setting("YUREE_FUZZ_TARGET") {
    "call" => targets::CALL,
    "elf" => targets::ELF,
    "kernels" => kernels::TARGET,
    "module" => targets::MODULE,
    "parameters" => targets::PARAMETERS,
    "program" => targets::PROGRAM,
    "values" => targets::VALUES,
    name => panic!("there is no target called {name}"),
});

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| {
    (TARGET.check)(input);
});

fn write_seeds() {
    let corpus = setting("YUREE_FUZZ_CORPUS");
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
    for (index, seed) in (TARGET.seeds)(&checkout).iter().enumerate() {
        fs::write(Path::new(&corpus).join(format!("seed-{index}")), seed).unwrap();
    }
}

fn setting(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run `cargo xtask fuzz`"))
}
