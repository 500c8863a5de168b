//! The flags of `yuree inspect`.

use clap::Args;

use super::{Engine, InputFlags, ModuleFlags};

#[derive(Args)]
pub struct InspectFlags {
    #[command(flatten)]
    pub module: ModuleFlags,

    /// Find the memory need of this function alone [default: every export]
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,

    #[command(flatten)]
    pub input: InputFlags,

    /// The device to measure memory on, by running the module's kernels [default: vmla]
    #[arg(long, value_name = "NAME")]
    pub device: Vec<String>,

    /// The engine that `arena_bytes` is for
    #[arg(long, default_value = "lifted")]
    pub engine: Engine,

    /// Give up on a call that takes more than about this many instructions
    #[arg(long, value_name = "N", default_value = "2000000000")]
    pub fuel: u64,

    /// Print one JSON object
    #[arg(long)]
    pub json: bool,

    /// Draw a program's memory plan into this file too
    #[arg(long, value_name = "FILE.svg")]
    pub svg: Option<std::path::PathBuf>,

    /// Print the bytecode of the module and of its kernels, and run nothing
    #[arg(long, conflicts_with_all = ["json", "function", "input"])]
    pub disassemble: bool,
}
