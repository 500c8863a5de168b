//! `cargo xtask size`

use anyhow::{Context, Result, ensure};
use serde::Serialize;

use crate::firmware::baseline::{self, Baseline};
use crate::firmware::catalogue::{
    LEAST_SPEED_UP, Limits, MOST_SLICE, MOST_SLICING_PERCENT, Payload,
};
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
#[derive(Default, Serialize)]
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
    #[serde(skip)]
    program: Option<ProgramSize>,
}

/// What more is known of a firmware that runs a program.
struct ProgramSize {
    model: &'static str,
    processor: &'static str,
    source_bytes: u64,
    /// The instructions of the call in slices, and of the longest slice.
    sliced: [u64; 2],
    baseline: Option<Baseline>,
}

pub fn run(workspace: &Workspace, options: &Options) -> Result<()> {
    let (mut sizes, mut excesses) = (Vec::new(), Vec::new());
    for image in options.selection.make(workspace, Purpose::Measure)? {
        let size = measure(&image)?;
        excesses.extend(image.firmware.limits.iter().flat_map(|limits| size.excesses(limits)));
        excesses.extend(size.program_excesses());
        sizes.push(size);
    }
    excesses.extend(slowness(&sizes));
    if options.json {
        println!("{}", serde_json::to_string_pretty(&sizes)?);
    } else {
        print_programs(&sizes);
        print_modules(&sizes);
    }
    ensure!(excesses.is_empty(), "past the limits:\n{}", excesses.join("\n"));
    Ok(())
}

fn measure(image: &Image) -> Result<Size> {
    let (name, footprint) = (image.firmware.name, image.footprint()?);
    let outcome = Outcome::of(image, None)?.ensure_passed(name)?;
    let figure = |what| outcome.figure(what).with_context(|| format!("{name} logged no {what}"));
    let (arena, stack) = (figure("arena")?, figure("stack")?);
    let (processor, mut program) = (image.firmware.board.processor, None);
    if let Payload::Program(model) = image.firmware.payload {
        let source_bytes = image.slots.as_ref().and_then(|it| it.source_bytes).unwrap_or(0);
        let sliced = [figure("in slices")?, figure("longest slice")?];
        program = Some(ProgramSize {
            model,
            processor,
            source_bytes,
            sliced,
            baseline: baseline::of(model, processor),
        });
    }
    Ok(Size {
        program,
        name,
        target: image.firmware.board.target,
        flash: footprint.flash,
        model: footprint.model,
        arena,
        stack,
        ram: footprint.statics + arena + stack,
        instructions: outcome.figure("instructions"),
    })
}

impl Size {
    fn excesses(&self, limits: &Limits) -> Vec<String> {
        self.past([
            ("bytes of flash", self.flash, limits.flash),
            ("bytes of arena", self.arena, limits.arena),
            ("bytes of stack", self.stack, limits.stack),
            ("bytes of RAM", self.ram, limits.ram),
            ("instructions", self.instructions.unwrap_or(0), limits.instructions),
        ])
    }

    fn program_excesses(&self) -> Vec<String> {
        let Some(ProgramSize { source_bytes, sliced: [sliced, longest], baseline, .. }) =
            &self.program
        else {
            return Vec::new();
        };
        // The fuel of a slice was chosen for the int8 models on the Cortex-M4.
        let is_chosen = baseline.as_ref().is_some_and(|it| it.ram.is_some());
        let most_sliced = self.instructions.map(|it| it * (100 + MOST_SLICING_PERCENT) / 100);
        self.past([
            ("bytes of program", self.model, Some(*source_bytes)),
            ("instructions in slices", *sliced, most_sliced.filter(|_| is_chosen)),
            ("instructions in one slice", *longest, is_chosen.then_some(MOST_SLICE)),
        ])
    }

    fn past<const N: usize>(&self, figures: [(&str, u64, Option<u64>); N]) -> Vec<String> {
        let excess = |(what, figure, limit): (&str, u64, Option<u64>)| {
            let limit = limit.filter(|&limit| figure > limit)?;
            Some(format!("{} takes {figure} {what}, and may take {limit}", self.name))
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

fn print_programs(sizes: &[Size]) {
    let row = |[model, processor, figures @ ..]: [String; 9]| {
        let figures = figures.map(|it| format!("{it:>12}")).join(" | ");
        println!("| {model:<12} | {processor:<10} | {figures} |");
    };
    let headings = [
        "Model",
        "Processor",
        "Instructions",
        "Baseline",
        "RAM",
        "Baseline",
        "Flash",
        "Baseline",
        "Program",
    ];
    row(headings.map(str::to_owned));
    row(std::array::from_fn(|column| if column < 2 { "---" } else { "--:" }.to_owned()));
    for (size, program) in sizes.iter().filter_map(|size| Some((size, size.program.as_ref()?))) {
        let theirs =
            |figure: fn(&Baseline) -> Option<u64>| program.baseline.as_ref().and_then(figure);
        let figures = [
            size.instructions,
            theirs(|it| Some(it.instructions)),
            Some(size.ram),
            theirs(|it| it.ram),
            Some(size.flash),
            theirs(|it| it.flash),
            Some(size.model),
        ];
        let [a, b, c, d, e, f, g] =
            figures.map(|it| it.map(|it| it.to_string()).unwrap_or_default());
        row([program.model.into(), program.processor.into(), a, b, c, d, e, f, g]);
    }
    println!();
}

fn print_modules(sizes: &[Size]) {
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
    for size in sizes.iter().filter(|size| size.program.is_none()) {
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
        Size { name, flash: 10, arena: 20, stack: 30, ram: 50, instructions, ..Size::default() }
    }

    #[test]
    fn a_limit_may_be_reached_but_not_passed() {
        let limits = Limits {
            flash: Some(10),
            arena: Some(19),
            stack: None,
            ram: Some(51),
            instructions: None,
        };
        assert_eq!(size("a", 0).excesses(&limits), ["a takes 20 bytes of arena, and may take 19"]);
    }

    #[test]
    fn the_lifted_engine_may_take_a_tenth() {
        assert!(slowness(&[size("kws", 10), size("kws-reference", 100)]).is_none());
        assert!(slowness(&[size("kws", 11), size("kws-reference", 100)]).is_some());
    }
}
