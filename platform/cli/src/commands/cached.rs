//! `yuree cached`, through which Python's `yuree.load` compiles a model.

use std::io::Write;
use std::path::PathBuf;

use yuree_compile::{Job, ShapeRule, Shapes, Source};

use crate::failure::Failure;
use crate::flags::ToolFlags;
use crate::{compiler, console, on_demand};

#[derive(clap::Args)]
pub struct CachedFlags {
    model: PathBuf,
    #[arg(long)]
    device: Vec<String>,
    #[arg(long)]
    shape: Vec<ShapeRule>,
    #[command(flatten)]
    tools: ToolFlags,
}

pub fn cached(flags: &CachedFlags) -> Result<(), Failure> {
    let source = Source::open(&flags.model)?;
    let targets = on_demand::targets(&flags.device)?;
    let job = Job::with_shapes(&source, targets, Shapes::from_rules(&source, &flags.shape)?);
    let path = on_demand::cached_module(&compiler::open(&flags.tools), &job)?;
    let mut out = console::stdout();
    out.write_all(path.as_os_str().as_encoded_bytes())?;
    Ok(out.flush()?)
}
