//! Picks the cause out of what a failed tool wrote, which may be megabytes of program or a stack dump.

use std::collections::BTreeSet;
use std::path::Path;

use super::tools::{Log, Tools};
use super::{Backend, Format, Job, Source};
use crate::failure::Failure;

const MAX_LINE: usize = 300;

pub fn of_importer(source: &Source, log: &Log) -> Failure {
    // Python's last words are its exception.
    let exception = log.text.lines().rfind(|line| {
        line.split_once(": ")
            .is_some_and(|(kind, _)| kind.ends_with("Error") && !kind.contains(' '))
    });
    let cause = first_error(log).or(exception).map_or_else(|| no_cause("importer", log), abridge);
    Failure::Error(format!("cannot import {}: {cause}\n  --verbose shows more", source.name()))
}

pub fn of_compiler(job: &Job<'_>, log: &Log, tools: &Tools, folder: &Path) -> Failure {
    let unconverted = job.source.unconverted_operations(tools, folder);
    let mut lines = Vec::new();
    if !unconverted.is_empty() {
        lines.push(unsupported(&unconverted));
    } else if let Some(target) = unknown_target(job, log) {
        lines.push(format!("iree-compile does not know the target `{target}`"));
        lines.extend(log.text.lines().find(|line| line.starts_with("List of")).map(String::from));
    } else {
        lines.push(cause(job.source, log));
        lines.extend(advice(job, log).map(String::from));
    }
    if !tools.verbose {
        lines.push("--verbose shows more".into());
    }
    let (name, targets) = (job.source.name(), &job.targets);
    Failure::Error(format!("cannot compile {name} for {targets}: {}", lines.join("\n  ")))
}

fn cause(source: &Source, log: &Log) -> String {
    let Some(error) = first_error(log) else { return no_cause("compiler", log) };
    // The compiler echoes the line of the program, and an ONNX operation's name is in it.
    let echoed = log.text.lines().skip_while(|line| *line != error).nth(1).unwrap_or_default();
    let onnx = between(echoed, "torch.operator \"", "\"");
    let (place, message) = error.split_once("error: ").unwrap_or(("", error));
    match (onnx, between(message, "legalize operation '", "'")) {
        (Some(name), Some("torch.operator")) => unsupported(&BTreeSet::from([name.into()])),
        (Some(name), _) => format!("in {name}: {}", abridge(message)),
        (None, _) if source.format == Format::Mlir && !place.starts_with("<unknown>") => {
            let place = place.replace("<stdin>", &source.name().to_string());
            format!("{}{}", abridge(&place), abridge(message))
        }
        (None, _) => abridge(message),
    }
}

fn unsupported(operations: &BTreeSet<String>) -> String {
    let names = Vec::from_iter(operations.iter().map(|name| abridge(name))).join(", ");
    format!("IREE does not support {names} as the model uses it: export the model without it")
}

fn unknown_target<'j>(job: &'j Job<'_>, log: &Log) -> Option<&'j str> {
    [
        (Backend::Cpu, "is not a recognized processor"),
        (Backend::Cpu, "createTargetMachine"),
        (Backend::Cuda, "missing GPU target"),
        (Backend::Vulkan, "Unknown Vulkan target"),
    ]
    .into_iter()
    .filter(|(_, symptom)| log.text.contains(symptom))
    .find_map(|(backend, _)| job.targets.named(backend))
}

fn advice(job: &Job<'_>, log: &Log) -> Option<&'static str> {
    let error = first_error(log)
        .map_or("", |error| log.text.find(error).map_or("", |start| &log.text[start..]));
    let on_vmla = job.targets.has(Backend::Vmla);
    Some(if log.text.contains("undefined symbol") && job.static_kernels.is_none() {
        "these kernels need helper functions on this processor: add --static_kernels=FILE.o, and \
         link that file into the firmware"
    } else if on_vmla && error.contains("bf16") {
        "vmla has no bf16 arithmetic: use --driver=cpu, or compute in f32 by ending the command \
         with `-- --iree-input-promote-bf16-to-f32`"
    } else if on_vmla && error.contains("f16") {
        "vmla has no f16 arithmetic: use --driver=cpu, or compute in f32 by ending the command \
         with `-- --iree-input-promote-f16-to-f32`"
    } else if job.shapes.iter().flatten().any(Option::is_none) {
        "some sizes are still dynamic, which the compiler often cannot take: fix them with --shape"
    } else if job.source.format == Format::Mlir && error.contains("tosa.") && error.contains("?x") {
        "TOSA with dynamic sizes seldom compiles: if this came from a .tflite file, compile that"
    } else if on_vmla && error.contains("vmvx") {
        "--driver=cpu takes more operations than vmla does"
    } else {
        return None;
    })
}

fn first_error(log: &Log) -> Option<&str> {
    let marks = ["error: ", "ERROR", "Unknown command line argument", "option: "];
    log.text.lines().find(|line| marks.iter().any(|mark| line.contains(mark)))
}

fn no_cause(tool: &str, log: &Log) -> String {
    // The innermost frame of IREE's own at least says which step it was.
    let frame = log.text.lines().find_map(|line| between(line, "mlir::iree_compiler::", "("));
    let last_words = log.text.lines().rfind(|line| !line.trim().is_empty());
    match (frame, last_words) {
        (Some(frame), _) => format!("the {tool} crashed in {}", frame.trim_end_matches(':')),
        (None, Some(line)) if !log.text.contains("backtrace") => abridge(line),
        _ => format!("the {tool} stopped without a message ({})", log.status),
    }
}

pub fn between<'t>(text: &'t str, start: &str, end: &str) -> Option<&'t str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

/// One short line, in which a model's text cannot steer the terminal.
fn abridge(text: &str) -> String {
    let more = if text.chars().nth(MAX_LINE).is_some() { "..." } else { "" };
    crate::console::printable(&String::from_iter(text.chars().take(MAX_LINE))) + more
}
