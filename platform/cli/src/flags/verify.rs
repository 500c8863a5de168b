//! The flags of `yuree verify`.

use std::path::PathBuf;

use clap::Args;
use yuree_compile::ShapeRule;

use super::{RuntimeFlags, ToolFlags};

#[derive(Args)]
#[command(rename_all = "snake_case")]
pub struct VerifyFlags {
    /// A .tflite or .onnx file
    pub model: PathBuf,

    /// Its module or program [default: compile one for --device]
    pub module: Option<PathBuf>,

    /// The signature to call [default: each]
    #[arg(long, value_name = "NAME")]
    pub function: Option<String>,

    /// The next argument, as `run` takes it [default: seeded random values]
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    pub input: Vec<String>,

    /// The shape of a random input, as `compile` takes it [default: the module's]
    #[arg(long, value_name = "[NAME=]SHAPE", conflicts_with = "input")]
    pub shape: Vec<ShapeRule>,

    /// The module's file of weights
    #[arg(long, value_name = "[SCOPE=]FILE", requires = "module")]
    pub parameters: Vec<String>,

    #[command(flatten)]
    pub tools: ToolFlags,

    #[command(flatten)]
    pub runtime: RuntimeFlags,
}
