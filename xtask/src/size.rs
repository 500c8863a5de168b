//! `cargo xtask size`

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::firmware::catalogue::{LEAST_SPEED_UP, Limits};
use crate::firmware::image::Image;
use crate::firmware::qemu::Outcome;
use crate::firmware::{Purpose, Selection};
use crate::workspace::Workspace;

#[derive(clap::Args)]
pub struct Options {
    #[command(flatten)]
    selection: Selection,
    /// Prints a list of objects in place of the table
    #[arg(long)]
    json: bool,
}

/// In bytes.
#[derive(Serialize)]
struct Size {
    name: &'static str,
    target: &'static str,
    /// Without the model.
    flash: u64,
    model: u64,
    arena: u64,
    stack: u64,
    /// The arena, the stack and all other statics.
    ram: u64,
    /// For one call, where the firmware counts them.
    instructions: Option<u64>,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let (mut sizes, mut excesses) = (Vec::new(), Vec::new());
    for image in options.selection.make(workspace, Purpose::Measure)? {
        let size = measure(&image)?;
        excesses.extend(image.firmware.limits.iter().flat_map(|limits| size.excesses(limits)));
        sizes.push(size);
    }
    excesses.extend(slowness(&sizes));
    if options.json {
        println!("{}", serde_json::to_string_pretty(&sizes)?);
    } else {
        print_table(&sizes);
    }
    ensure!(excesses.is_empty(), "past the limits:\n{}", excesses.join("\n"));
    Ok(())
}

fn measure(image: &Image) -> Result<Size> {
    let (name, footprint) = (image.firmware.name, image.footprint()?);
    let outcome = Outcome::of(image, None)?.ensure_passed(name)?;
    let figure = |what| outcome.figure(what).with_context(|| format!("{name} logged no {what}"));
    let (arena, stack) = (figure("arena")?, figure("stack")?);
    Ok(Size {
        name,
        target: image.firmware.board.target,
        flash: footprint.flash,
        model: footprint.modules,
        arena,
        stack,
        ram: footprint.statics + arena + stack,
        instructions: outcome.figure("instructions"),
    })
}

impl Size {
    fn excesses(&self, limits: &Limits) -> Vec<String> {
        let figures = [
            ("flash", self.flash, limits.flash),
            ("arena", self.arena, limits.arena),
            ("stack", self.stack, limits.stack),
            ("RAM", self.ram, limits.ram),
        ];
        let excess = |(what, bytes, limit): (&str, u64, Option<u64>)| {
            let limit = limit.filter(|&limit| bytes > limit)?;
            Some(format!("{} takes {bytes} bytes of {what}, and may take {limit}", self.name))
        };
        figures.into_iter().filter_map(excess).collect()
    }
}

fn slowness(sizes: &[Size]) -> Option<String> {
    let (fast, slow, factor) = LEAST_SPEED_UP;
    let count = |name| sizes.iter().find(|size| size.name == name)?.instructions;
    let (few, many) = (count(fast)?, count(slow)?);
    (few * factor > many)
        .then(|| format!("{fast} takes {few} instructions, over 1/{factor} of {slow}'s {many}"))
}

fn print_table(sizes: &[Size]) {
    let row = |name: &str, target: &str, figures: [String; 6]| {
        let [flash, model, arena, stack, ram, instructions] = figures;
        println!(
            "| {name:<14} | {target:<28} | {flash:>7} | {model:>7} | {arena:>7} | {stack:>7} \
             | {ram:>7} | {instructions:>12} |"
        );
    };
    let headings = ["Flash", "Model", "Arena", "Stack", "RAM", "Instructions"];
    row("Firmware", "Target", headings.map(str::to_owned));
    row("---", "---", headings.map(|_| "--:".to_owned()));
    for size in sizes {
        let [flash, model, arena, stack, ram] =
            [size.flash, size.model, size.arena, size.stack, size.ram].map(|it| it.to_string());
        let instructions = size.instructions.map(|it| it.to_string()).unwrap_or_default();
        row(size.name, size.target, [flash, model, arena, stack, ram, instructions]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn size(name: &'static str, instructions: u64) -> Size {
        let instructions = Some(instructions);
        Size { name, target: "", flash: 10, model: 0, arena: 20, stack: 30, ram: 50, instructions }
    }

    #[test]
    fn a_limit_may_be_reached_but_not_passed() {
        let limits = Limits { flash: Some(10), arena: Some(19), stack: None, ram: Some(51) };
        assert_eq!(size("a", 0).excesses(&limits), ["a takes 20 bytes of arena, and may take 19"]);
    }

    #[test]
    fn the_lifted_engine_may_take_a_tenth() {
        assert!(slowness(&[size("kws", 10), size("kws-reference", 100)]).is_none());
        assert!(slowness(&[size("kws", 11), size("kws-reference", 100)]).is_some());
    }
}
