//! `cargo xtask firmware`

pub mod baseline;
pub mod catalogue;
pub mod image;
pub mod qemu;
mod slots;

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use clap::builder::PossibleValuesParser;

use self::catalogue::{FIRMWARE, Payload};
use self::image::Image;
use self::qemu::Outcome;
use crate::build::YureeOption;
use crate::models::ModelsOption;
use crate::process::Run;
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// Runs Clippy on the firmware instead
    #[arg(long)]
    lint: bool,
}

#[derive(clap::Args)]
pub struct Selection {
    /// The firmware to take [default: all]
    #[arg(value_parser = PossibleValuesParser::new(FIRMWARE.iter().map(|it| it.name)))]
    names: Vec<String>,
    #[command(flatten)]
    models: ModelsOption,
    #[command(flatten)]
    yuree: YureeOption,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    Run,
    Measure,
    Lint,
}

impl Selection {
    /// Builds, or lints, each chosen firmware whose model is at hand.
    pub fn make(&self, workspace: &Workspace, purpose: Purpose) -> Result<Vec<Image>> {
        let models = self.models.find(workspace)?;
        let mut images = Vec::new();
        for firmware in FIRMWARE {
            let (name, is_named) = (firmware.name, self.names.iter().any(|it| it == firmware.name));
            let is_of_use = purpose != Purpose::Measure || firmware.limits.is_some();
            if !(is_named || self.names.is_empty() && is_of_use) {
                continue;
            }
            let image = match purpose {
                Purpose::Lint => Image::make(workspace, firmware, &models, None)?,
                _ => Image::make(workspace, firmware, &models, Some(&self.yuree))?,
            };
            match image {
                Some(image) => images.push(image),
                None => {
                    let reason = format!("the {name} firmware needs its model; give --models=DIR");
                    ensure!(!is_named, reason);
                    eprintln!("SKIPPED: {reason}");
                }
            }
        }
        Ok(images)
    }
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let purpose = if options.lint { Purpose::Lint } else { Purpose::Run };
    let images = options.selection.make(workspace, purpose)?;
    if options.lint {
        return Ok(());
    }
    for image in &images {
        let firmware = image.firmware;
        println!("{} on {}, emulated", firmware.name, firmware.board.target);
        let is_one_module =
            matches!(firmware.payload, Payload::Module(_)) && image.modules.len() == 1;
        let outcome = if is_one_module && !firmware.has("native") {
            run_in_predicted_arena(image, &options.selection.yuree.find(workspace)?)?
        } else {
            Outcome::of(image, None)?.ensure_passed(firmware.name)?
        };
        for line in outcome.log {
            println!("    {line}");
        }
    }
    Ok(())
}

/// Shows that the arena which `yuree inspect` asks for here is enough there, and 5% less is not.
fn run_in_predicted_arena(image: &Image, yuree: &Path) -> Result<Outcome> {
    let name = image.firmware.name;
    let mut inspect = Command::new(yuree);
    inspect.args(["inspect", "--json"]).args(&image.modules);
    if !image.firmware.has("lifted") {
        inspect.arg("--engine=reference");
    }
    let report: serde_json::Value = serde_json::from_str(&inspect.read()?)?;
    let predicted = report["arena_bytes"].as_u64().context("inspect gave no arena_bytes")?;
    let mut outcome = Outcome::of(image, Some(predicted))?
        .ensure_passed(name)
        .with_context(|| format!("in the {predicted} bytes that `yuree inspect` asks for"))?;

    let smaller = predicted * 100 / 105;
    let starved = Outcome::of(image, Some(smaller))?;
    ensure!(
        !starved.passed && starved.log.iter().any(|line| line.contains("OutOfMemory")),
        "`yuree inspect` asks for {predicted} bytes, but {name} did not run out in {smaller}:\n{}",
        starved.log.join("\n")
    );
    outcome.log.push(format!("inspect's {predicted} bytes are enough, and {smaller} are not"));
    Ok(outcome)
}
