//! The commands and their flags.

mod arguments;
mod compile;
mod upstream;
mod values;

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};
use yuree_std::Tolerance;

pub use arguments::normalise;
pub use compile::{CompileFlags, ToolFlags};
pub use values::Output;

/// Runs modules made by the IREE compiler.
///
/// Flags with no command mean `run`, so the command lines of iree-run-module work as they are.
#[derive(Parser)]
#[command(
    name = "yuree",
    bin_name = "yuree",
    version,
    no_binary_name = true,
    args_override_self = true
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Make a module from a TensorFlow Lite, ONNX or MLIR model
    Compile(CompileFlags),
    /// Call a function, and print, save or check its results
    Run(RunFlags),
    /// Time whole calls of a function
    Bench(BenchFlags),
    /// Run each export as a test of the `check` module
    Check(crate::commands::CheckFlags),
    /// Show what a module holds, and how much memory it needs
    Inspect(InspectFlags),
    /// List each driver in this build, and its devices
    Devices,
}

#[derive(Args)]
#[command(rename_all = "snake_case")]
pub struct RunFlags {
    #[command(flatten)]
    pub module: ModuleFlags,

    /// The function to call [default: the sole export]
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,

    /// The next argument: 7, 2x2xf32=1,2,3,4, @FILE.npy or 2x2xf32=@FILE.bin
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    pub input: Vec<String>,

    /// Read more flags from a file, one on each line
    // Declared for the help alone: `normalise` replaces it with the file's flags.
    #[arg(long, value_name = "FILE")]
    flagfile: Vec<PathBuf>,

    #[command(flatten)]
    pub results: ResultFlags,

    #[command(flatten)]
    pub runtime: RuntimeFlags,
}

#[derive(Args)]
#[command(rename_all = "snake_case")]
pub struct ModuleFlags {
    /// The compiled module (.vmfb), or - for standard input
    #[arg(value_name = "MODULE")]
    pub path: Option<PathBuf>,

    /// The same as MODULE. Repeat it to load first the modules that the last one imports from
    #[arg(long, value_name = "FILE")]
    pub module: Vec<PathBuf>,

    /// Map the module's file, or read all of it first
    #[arg(long, value_name = "MODE", default_value = "mmap")]
    pub module_mode: ModuleMode,

    /// A file of weights: .irpa, .safetensors or .gguf
    #[arg(long, value_name = "[SCOPE=]FILE")]
    pub parameters: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum ModuleMode {
    Mmap,
    Preload,
}

#[derive(Args)]
#[command(rename_all = "snake_case", next_help_heading = "Results")]
pub struct ResultFlags {
    /// Where the next result goes: - prints it, @FILE replaces a file, +FILE appends, nothing drops it
    #[arg(long, value_name = "PLACE", num_args = 0..=1, default_missing_value = "")]
    pub output: Vec<Output>,

    /// Print at most this many elements of a tensor; -1 prints all
    #[arg(long, value_name = "N", default_value = "1024", allow_negative_numbers = true, value_parser = values::element_count)]
    pub output_max_element_count: usize,

    /// What the next result must be, written as for --input, or (ignored)
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    pub expected_output: Vec<String>,

    /// The absolute tolerance for f16
    #[arg(long, value_name = "X", default_value_t = Tolerance::DEFAULT.f16, value_parser = values::threshold)]
    expected_f16_threshold: f64,

    /// The absolute tolerance for bf16
    #[arg(long, value_name = "X", default_value_t = Tolerance::DEFAULT.bf16, value_parser = values::threshold)]
    expected_bf16_threshold: f64,

    /// The absolute tolerance for f32
    #[arg(long, value_name = "X", default_value_t = Tolerance::DEFAULT.f32, value_parser = values::threshold)]
    expected_f32_threshold: f64,

    /// The absolute tolerance for f64
    #[arg(long, value_name = "X", default_value_t = Tolerance::DEFAULT.f64, value_parser = values::threshold)]
    expected_f64_threshold: f64,

    /// The relative tolerance, added to the absolute one
    #[arg(long, value_name = "X", default_value_t = Tolerance::DEFAULT.relative, value_parser = values::threshold)]
    expected_rtol: f64,

    /// Compare floats within the tolerances, or byte for byte
    #[arg(long, value_name = "MODE", default_value = "approximate")]
    equality_mode: EqualityMode,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum EqualityMode {
    Approximate,
    Exact,
}

impl ResultFlags {
    pub fn tolerance(&self) -> Tolerance {
        Tolerance {
            exact: self.equality_mode == EqualityMode::Exact,
            f16: self.expected_f16_threshold,
            bf16: self.expected_bf16_threshold,
            f32: self.expected_f32_threshold,
            f64: self.expected_f64_threshold,
            relative: self.expected_rtol,
        }
    }
}

#[derive(Args, Default)]
#[command(rename_all = "snake_case", next_help_heading = "Runtime")]
pub struct RuntimeFlags {
    /// A device from `yuree devices`, local-sync or local-task [default: what the module needs]
    #[arg(long, value_name = "NAME")]
    pub device: Vec<String>,

    /// How vmla runs kernels
    #[arg(long, default_value = "lifted")]
    pub engine: Engine,

    /// Use at most this many threads [default: every core; one with local-sync, --arena or --fuel]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,

    /// Take all memory from one block of this size, such as 65536 or 64K [default: grow to 4G]
    #[arg(long, value_name = "BYTES", value_parser = values::arena_size)]
    pub arena: Option<usize>,

    /// Fail if loading, or a call, takes more than about this many instructions
    #[arg(long, value_name = "N")]
    pub fuel: Option<u64>,

    /// Print the memory used to standard error
    #[arg(long, value_name = "BOOL", action = ArgAction::Set, num_args = 0..=1, require_equals = true)]
    #[arg(default_value = "false", default_missing_value = "true", value_parser = BoolishValueParser::new())]
    #[arg(hide_default_value = true, hide_possible_values = true)]
    pub print_statistics: bool,
}

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Engine {
    #[default]
    Lifted,
    Reference,
}

impl Engine {
    pub fn name(self) -> &'static str {
        match self {
            Self::Lifted => "lifted",
            Self::Reference => "reference",
        }
    }
}

#[derive(Args)]
pub struct BenchFlags {
    #[command(flatten)]
    pub run: RunFlags,

    /// Time calls for this long, after warming up for a tenth of it
    #[arg(long, value_name = "SECONDS", default_value = "1", value_parser = values::seconds, help_heading = "Timing")]
    pub duration: Duration,

    /// Print one JSON object
    #[arg(long, help_heading = "Timing")]
    pub json: bool,

    /// Add each kernel's time, its share, and the engine that ran it
    #[arg(long, help_heading = "Timing")]
    pub profile: bool,
}

#[derive(Args)]
pub struct InspectFlags {
    #[command(flatten)]
    pub module: ModuleFlags,

    /// Find the memory need of this function alone [default: every export]
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,

    /// The next argument, as for `run`; dynamic shapes need these [default: zeros]
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    pub input: Vec<String>,

    /// The engine that `arena_bytes` is for
    #[arg(long, default_value = "lifted")]
    pub engine: Engine,

    /// Give up on a call that takes more than about this many instructions
    #[arg(long, value_name = "N", default_value = "2000000000")]
    pub fuel: u64,

    /// Print one JSON object
    #[arg(long)]
    pub json: bool,

    /// Print the bytecode of the module and of its kernels, and run nothing
    #[arg(long, conflicts_with_all = ["json", "function", "input"])]
    pub disassemble: bool,
}

impl InspectFlags {
    /// The flags of `run` that one engine's memory need is found under.
    pub fn runtime(&self, engine: Engine) -> RuntimeFlags {
        RuntimeFlags { engine, fuel: Some(self.fuel), ..RuntimeFlags::default() }
    }
}

#[test]
fn the_flags_are_consistent() {
    <Cli as clap::CommandFactory>::command().debug_assert();
}
