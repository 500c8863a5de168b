//! One libFuzzer program for all targets, so that one build serves them.
//!
//! `YUREE_FUZZ_TARGET` names the target. Its seeds are written to the folder `YUREE_FUZZ_CORPUS`.

#![no_main]

mod kernels;
mod targets;

/// The generator of vmla's own tests, whose files expect to be at the root of their crate.
#[path = "../../../drivers/vmla/tests"]
#[allow(dead_code, reason = "the fuzzer needs only a part")]
mod shared {
    pub mod common;

    pub mod engines {
        pub mod allocation;
        pub mod bodies;
        pub mod choices;
        pub mod compare;
        pub mod contractions;
        pub mod folds;
        pub mod grids;
        pub mod hazards;
        pub mod kernel;
        pub mod layers;
        pub mod memory;
        pub mod mutation;
        pub mod regular;
        pub mod shapes;
        pub mod unusual;
    }
}

use std::path::Path;
use std::sync::LazyLock;
use std::{env, fs};

use shared::common;
use shared::engines::*;
use targets::Target;

static TARGET: LazyLock<Target> = LazyLock::new(|| match &*setting("YUREE_FUZZ_TARGET") {
    "call" => targets::CALL,
    "elf" => targets::ELF,
    "kernels" => kernels::TARGET,
    "module" => targets::MODULE,
    "parameters" => targets::PARAMETERS,
    "values" => targets::VALUES,
    name => panic!("there is no target called {name}"),
});

libfuzzer_sys::fuzz_target!(init: write_seeds(), |input: &[u8]| {
    (TARGET.check)(input);
});

fn write_seeds() {
    let corpus = setting("YUREE_FUZZ_CORPUS");
    let checkout = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    for (index, seed) in (TARGET.seeds)(&checkout).iter().enumerate() {
        fs::write(Path::new(&corpus).join(format!("seed-{index}")), seed).unwrap();
    }
}

fn setting(name: &str) -> String {
    env::var(name).unwrap_or_else(|_| panic!("{name} is not set; run `cargo xtask fuzz`"))
}
