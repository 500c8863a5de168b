//! The flags of `yuree compile`, and those that other commands share with it.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Args;
use yuree_compile::{Backend, ShapeRule};

const HEADING: &str = "IREE's tools";

#[derive(Args)]
#[command(rename_all = "snake_case")]
pub struct CompileFlags {
    /// A .tflite, .onnx, .mlir or .mlirbc file, or a .vmfb to make a program of
    pub model: PathBuf,

    /// Where to write the module (.vmfb) or the program (.vmla), or - for a module on standard output
    #[arg(short, long, value_name = "FILE")]
    pub output: PathBuf,

    /// The function that a program is to hold [default: the only one, or main]
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,

    /// The drivers that can run the module, separated by commas: vmla, cpu, cuda, vulkan
    /// [default: vmla]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub driver: Vec<Backend>,

    /// A triple, a CPU or a GPU, such as aarch64-unknown-linux-gnu, cortex-m4 or sm_86
    /// [default: this machine's CPU, and any GPU]
    #[arg(long, value_name = "[DRIVER=]NAME", value_delimiter = ',')]
    pub target: Vec<String>,

    /// The shape of the next or the named input, such as 1x224x224x3, or a named ONNX dimension's
    /// size [default: a dynamic batch is 1]
    #[arg(long, value_name = "[NAME=]SHAPE")]
    pub shape: Vec<ShapeRule>,

    /// Put the cpu driver's kernels in this object file, to link into firmware
    #[arg(long, alias = "static-kernels", value_name = "FILE.o")]
    pub static_kernels: Option<PathBuf>,

    /// Put the weights in this file, which `run` takes as --parameters
    #[arg(long, alias = "external-weights", value_name = "FILE.irpa")]
    pub external_weights: Option<PathBuf>,

    /// Do not compare the module with the model's own runtime
    #[arg(long, alias = "no-verify")]
    pub no_verify: bool,

    /// Leave out one mend of the tools' faults, to see whether it is still needed
    #[arg(long, value_name = "NAME", hide = true)]
    pub without_mend: Vec<String>,

    /// More flags for iree-compile, which replace Yuree's of the same name
    #[arg(last = true, value_name = "FLAGS")]
    pub compiler_flags: Vec<OsString>,

    #[command(flatten)]
    pub tools: ToolFlags,
}

#[derive(Args)]
pub struct ToolFlags {
    /// The folder of iree-compile and the importers [default: search the PATH]
    #[arg(long, value_name = "FOLDER", env = "YUREE_IREE_BIN", hide_env_values = true, help_heading = HEADING)]
    pub tools: Option<OsString>,

    /// Show the tools' commands and all their messages, and keep their files
    #[arg(long, help_heading = HEADING)]
    pub verbose: bool,
}
