//! The commands and their flags.

mod arguments;
mod compile;
mod examples;
mod inspect;
mod module;
mod results;
mod upstream;
mod values;
mod verify;

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::BoolishValueParser;
use clap::{ArgAction, Args, Parser, Subcommand, ValueEnum};

pub use arguments::normalise;
pub use compile::{CompileFlags, ToolFlags};
pub use inspect::InspectFlags;
pub use module::{FileMode, InputFlags, ModuleFlags};
pub use results::ResultFlags;
pub use values::Output;
pub use verify::VerifyFlags;

/// Compiles models with IREE, and runs its modules.
///
/// Flags with no command mean `run`, so the command lines of iree-run-module work as they are.
#[derive(Parser)]
#[command(
    name = "yuree",
    bin_name = "yuree",
    version,
    no_binary_name = true,
    args_override_self = true,
    after_help = examples::OVERVIEW
)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Make a module from a TensorFlow Lite, ONNX or MLIR model
    #[command(after_help = examples::COMPILE)]
    Compile(CompileFlags),
    /// Compare a module's results with those of its model's own runtime
    #[command(after_help = examples::VERIFY)]
    Verify(VerifyFlags),
    /// Call a function, and print, save or check its results
    #[command(after_help = examples::RUN)]
    Run(SeriesFlags),
    /// Time whole calls of a function
    #[command(after_help = examples::BENCH)]
    Bench(BenchFlags),
    /// Run each export as a test of the `check` module
    Check(crate::commands::CheckFlags),
    /// Show what a module holds, and how much memory it needs
    #[command(after_help = examples::INSPECT)]
    Inspect(InspectFlags),
    /// Print the path of a model's module in the cache, after compiling it if need be
    #[command(hide = true)]
    Cached(crate::commands::CachedFlags),
    /// List each driver in this build, and its devices
    Devices,
    /// Print the script that completes commands and flags in a shell
    #[command(after_help = examples::COMPLETIONS)]
    Completions { shell: clap_complete::Shell },
}

#[derive(Args)]
#[command(rename_all = "snake_case")]
pub struct SeriesFlags {
    #[command(flatten)]
    pub run: RunFlags,

    /// Make one call for each index along the inputs' first axis, and stack the results
    #[arg(long, help_heading = None, display_order = 0)]
    pub each: bool,
}

#[derive(Args)]
#[command(rename_all = "snake_case")]
pub struct RunFlags {
    #[command(flatten)]
    pub module: ModuleFlags,

    /// The function to call [default: the sole export]
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,

    #[command(flatten)]
    pub input: InputFlags,

    /// Read more flags from a file, one on each line
    // Declared for the help alone: `normalise` replaces it with the file's flags.
    #[arg(long, value_name = "FILE")]
    flagfile: Vec<PathBuf>,

    #[command(flatten)]
    pub results: ResultFlags,

    #[command(flatten)]
    pub runtime: RuntimeFlags,
}

#[derive(Args, Default)]
#[command(rename_all = "snake_case", next_help_heading = "Runtime")]
pub struct RuntimeFlags {
    /// A device from `yuree devices`, local-sync or local-task [default: vmla, the sandbox]
    #[arg(long, value_name = "NAME")]
    pub device: Vec<String>,

    /// How vmla runs kernels
    #[arg(long, default_value = "lifted")]
    pub engine: Engine,

    /// The most vector instructions that vmla may use
    #[arg(long, default_value = "best")]
    pub vectors: Vectors,

    /// Use at most this many threads [default: every core; one with local-sync, --arena or --fuel]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,

    /// Take all memory from one block of this size, such as 64K, and pack no weights [default: grow to 4G]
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

#[derive(Clone, Copy, Default, PartialEq, ValueEnum)]
pub enum Vectors {
    #[default]
    Best,
    Avx2,
    Portable,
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

    /// Add each kernel's time, share, multiply-adds a second and engine, and why it is slow if it is
    #[arg(long, help_heading = "Timing")]
    pub profile: bool,

    /// Write a timeline of the first timed calls, which Perfetto opens
    #[arg(long, value_name = "FILE", help_heading = "Timing")]
    pub trace: Option<PathBuf>,
}

#[test]
fn the_flags_are_consistent() {
    <Cli as clap::CommandFactory>::command().debug_assert();
}
