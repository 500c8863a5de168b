//! `cargo xtask fuzz`

use std::env;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use clap::ValueEnum;
use fs_err as fs;

use crate::cross::Target;
use crate::process::Run;
use crate::workspace::Workspace;

const CARGO_FUZZ: &str = "cargo-fuzz@0.13.2";
/// An input that takes longer than this has outrun its fuel.
const HANG_SECONDS: u32 = 30;
const CASES: &str = "YUREE_TEST_CASES";

#[derive(clap::Args)]
pub struct Options {
    /// What to fuzz, one after another [default: all]
    targets: Vec<Subject>,
    /// How long each target runs
    #[arg(long, default_value_t = 600, value_parser = clap::value_parser!(u32).range(1..))]
    seconds: u32,
    /// Runs the target once on this file, such as a finding
    #[arg(long, value_name = "FILE", requires = "targets")]
    replay: Option<PathBuf>,
    /// Runs the tests of the core, of vmla and of compiled programs under valgrind instead
    #[arg(long, conflicts_with_all = ["targets", "seconds"])]
    tests: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Subject {
    /// The module reader and the verifier
    Module,
    /// Loading a module and calling it under fuel, on both engines, with and without packing
    Call,
    /// Generated valid kernels, compared between the engines
    Kernels,
    /// Checking and running a .vmla program, with its checksum made to match
    Program,
    /// .irpa, .safetensors and .gguf files
    Parameters,
    /// The ELF loader, which runs nothing here
    Elf,
    /// The value syntax, and .npy and .npz files
    Values,
}

impl Subject {
    fn longest_input(self) -> usize {
        match self {
            Self::Module | Self::Call | Self::Program | Self::Elf => 32 << 10,
            Self::Parameters => 4 << 10,
            Self::Values => 1 << 10,
            Self::Kernels => 6,
        }
    }
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let triple = Target::host()?.triple;
    if options.tests {
        return tests_under_valgrind(workspace, &triple);
    }
    let fuzzer = build(workspace, &triple)?;
    let all = Subject::value_variants();
    for subject in if options.targets.is_empty() { all } else { &options.targets } {
        let value = subject.to_possible_value().context("every target has a name")?;
        let name = value.get_name();
        let corpus = workspace.target(&format!("fuzz/corpus/{name}"));
        let findings = workspace.target(&format!("fuzz/findings/{name}"));
        fs::create_dir_all(&corpus)?;
        fs::create_dir_all(&findings)?;
        Command::new(&fuzzer)
            .env("YUREE_FUZZ_TARGET", name)
            .env("YUREE_FUZZ_CORPUS", &corpus)
            .arg(format!("-artifact_prefix={}/", findings.display()))
            .arg(format!("-max_len={}", subject.longest_input()))
            .arg(format!("-max_total_time={}", options.seconds))
            .arg(format!("-timeout={HANG_SECONDS}"))
            .arg("-print_final_stats=1")
            .arg(options.replay.as_ref().unwrap_or(&corpus))
            .run()
            .with_context(|| {
                format!(
                    "{name} has a finding; repeat it with `cargo xtask fuzz {name} --replay=FILE` \
                     on a file in {}",
                    findings.display()
                )
            })?;
    }
    Ok(())
}

/// Builds the one program that holds all targets, with AddressSanitizer and overflow checks.
fn build(workspace: &Workspace, triple: &str) -> Result<PathBuf> {
    let tools = workspace.target("fuzz/tools");
    let cargo_fuzz = tools.join("bin/cargo-fuzz").with_extension(env::consts::EXE_EXTENSION);
    if !cargo_fuzz.exists() {
        let mut install = workspace.cargo("install");
        install.args([CARGO_FUZZ, "--debug", "--locked", "--root"]).arg(&tools).run()?;
    }
    Command::new(cargo_fuzz)
        .current_dir(workspace.root())
        // A stable compiler has the sanitiser, behind an unstable flag.
        .env("RUSTC_BOOTSTRAP", "1")
        .args(["build", "--debug-assertions", "--release", "--codegen-units=4"])
        .args(["--fuzz-dir=tests/fuzz/fuzzer", "--features=libfuzzer", "--target-dir"])
        .arg(workspace.target("fuzz"))
        .run()
        .context("the fuzzer needs a C++ compiler, and a target that AddressSanitizer supports")?;
    Ok(workspace.target(&format!("fuzz/{triple}/release/fuzzer")))
}

fn tests_under_valgrind(workspace: &Workspace, triple: &str) -> Result<()> {
    workspace
        .cargo("test")
        .args(["--package=yuree-core", "--package=yuree-vmla", "--package=yuree-conformance"])
        .args(["--quiet", "--tests", "--no-fail-fast"])
        .arg(format!("--config=target.{triple}.runner='valgrind --quiet --error-exitcode=9'"))
        // The system's Vulkan driver is not ours to check, and the other tests only count.
        .args(["--", "--skip=vulkan", "--skip=scaling::"])
        .env(CASES, env::var_os(CASES).unwrap_or_else(|| "20".into()))
        .run()
}
