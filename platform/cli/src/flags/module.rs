//! The flags that name modules and their inputs.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use yuree_std::HostValue;

use super::ToolFlags;
use crate::failure::Failure;

#[derive(Args)]
#[command(rename_all = "snake_case")]
pub struct ModuleFlags {
    /// A module (.vmfb), a program (.vmla), - for standard input, or a model to compile (.tflite, .onnx, .mlir)
    #[arg(value_name = "MODULE")]
    pub path: Option<PathBuf>,

    /// The same as MODULE. Repeat it to load first the modules that the last one imports from
    #[arg(long, value_name = "FILE")]
    pub module: Vec<PathBuf>,

    /// Read the module's file first, or map it. A mapped file must not change during the run
    #[arg(long, value_name = "MODE", default_value = "preload")]
    pub module_mode: FileMode,

    /// A file of weights: .irpa, .safetensors or .gguf
    #[arg(long, value_name = "[SCOPE=]FILE")]
    pub parameters: Vec<String>,

    /// The same choice for the files of weights
    #[arg(long, value_name = "MODE", default_value = "preload")]
    pub parameter_mode: FileMode,

    #[command(flatten)]
    pub tools: ToolFlags,

    /// The module of each model among the paths.
    #[arg(skip)]
    pub compiled: BTreeMap<PathBuf, PathBuf>,
}

impl ModuleFlags {
    /// The module to call, and those before it.
    pub fn paths(&self) -> Result<(&PathBuf, &[PathBuf]), Failure> {
        match (self.module.split_last(), &self.path) {
            (Some(paths), None) => Ok(paths),
            (None, Some(path)) => Ok((path, &[])),
            (None, None) => Err(Failure::Usage(
                "no module is given: name a .vmfb file, or - for standard input".into(),
            )),
            (Some(_), Some(stray)) => Err(Failure::Usage(format!(
                "`{}` is unexpected, because --module names the module: \
             put quotes around a value that has spaces",
                stray.display()
            ))),
        }
    }
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum FileMode {
    Mmap,
    // Upstream's default for parameters.
    #[value(alias = "file")]
    Preload,
}

#[derive(Args, Default)]
pub struct InputFlags {
    /// The next argument: 7, 2x2xf32=1,2,3,4, @FILE.npy, @FILE.npz:NAME or 2x2xf32=@FILE.bin
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    pub input: Vec<String>,

    /// The arguments, if compiling needed their shapes. A pipe cannot be read twice.
    #[arg(skip)]
    pub values: Option<Vec<HostValue>>,

    /// Whether their first axis counts calls.
    #[arg(skip)]
    pub each: bool,
}
