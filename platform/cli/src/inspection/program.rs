//! A program's signature, memory and layers, as text and as JSON.

use std::io::{self, Write};
use std::ops::Range;

use serde_json::{Value, json};
use yuree_vmla::{LayerSummary, Program};

use super::{memory_plan, specs};
use crate::console::printable;
use crate::failure::{Context, Failure};
use crate::flags::{InspectFlags, RuntimeFlags};
use crate::module_file::ModuleFile;
use crate::output_file;
use crate::program::{interface, with_model};
use crate::result_files::check_place;

pub fn describe_program(
    program: Program<'_>,
    file: &ModuleFile,
    flags: &InspectFlags,
    out: &mut impl Write,
) -> Result<(), Failure> {
    if flags.disassemble {
        return Err(Failure::Usage(
            "a program has no bytecode: leave out --disassemble to see its layers".into(),
        ));
    }
    let runtime = RuntimeFlags {
        device: flags.device.clone(),
        arena: Some(program.arena_bytes()),
        ..RuntimeFlags::default()
    };
    with_model(program, file, &runtime, None, |_| Ok(()))?;
    if let Some(path) = &flags.svg {
        check_place(path, &file.paths())?;
        let picture = memory_plan::draw(program)?;
        output_file::replace_with(path, picture.as_bytes())
            .context(format_args!("cannot write {}", path.display()))?;
    }
    Ok(if flags.json { writeln!(out, "{}", json(program)) } else { print(program, out) }?)
}

fn print(program: Program<'_>, out: &mut impl Write) -> io::Result<()> {
    let interface = interface(&program);
    writeln!(out, "program  {}", printable(program.name()))?;
    writeln!(out, "file     {} bytes", program.bytes().len())?;
    writeln!(
        out,
        "arena    {} bytes, with inputs, results and {} of state",
        program.arena_bytes(),
        program.state_bytes()
    )?;
    writeln!(out)?;
    let lines = specs::all_lines("input", &interface.input_specs)
        .chain(specs::all_lines("result", &interface.result_specs));
    lines.into_iter().try_for_each(|line| writeln!(out, "{}", printable(&line)))?;

    let mut row = |[number, kind, figures @ ..]: [String; 6]| {
        writeln!(out, "{number:>5}  {kind:<11}{}", figures.map(|it| format!("{it:>15}")).concat())
    };
    row(["\nlayer", "kind", "outputs", "multiply-adds", "weight bytes", "arena bytes"]
        .map(str::to_owned))?;
    program.layers().enumerate().try_for_each(|(index, layer)| {
        let figures = [
            index as u64,
            layer.outputs,
            layer.multiply_adds,
            layer.constant_bytes() as u64,
            arena_bytes(&layer) as u64,
        ];
        let [index, outputs, work, weights, arena] = figures.map(|it| it.to_string());
        row([index, layer.kind.into(), outputs, work, weights, arena])
    })
}

fn json(program: Program<'_>) -> Value {
    let interface = interface(&program);
    let layers = program.layers().map(|layer| {
        json!({
            "kind": layer.kind,
            "outputs": layer.outputs,
            "multiply_adds": layer.multiply_adds,
            "weight_bytes": layer.constant_bytes(),
            "arena_bytes": arena_bytes(&layer),
        })
    });
    json!({
        "name": program.name(),
        "file_bytes": program.bytes().len(),
        "arena_bytes": program.arena_bytes(),
        "state_bytes": program.state_bytes(),
        "input_specs": specs::json(&interface.input_specs),
        "result_specs": specs::json(&interface.result_specs),
        "layers": Value::from_iter(layers),
    })
}

/// The bytes that it reads, writes or works in, each counted once.
fn arena_bytes(layer: &LayerSummary<'_>) -> usize {
    let mut places: Vec<Range<usize>> =
        layer.reads().chain(layer.writes()).chain([layer.scratch()]).collect();
    places.sort_by_key(|it| it.start);
    places
        .iter()
        .fold((0, 0), |(sum, end), it| {
            (sum + it.end.saturating_sub(it.start.max(end)), it.end.max(end))
        })
        .0
}
