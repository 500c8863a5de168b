//! `cargo xtask fuzz`

use anyhow::{Result, bail};

use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Options {}

pub fn run(_: &Workspace, _: &Options) -> Result<()> {
    bail!("this task is not written yet")
}
