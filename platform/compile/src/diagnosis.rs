//! Picks the cause out of what a failed tool wrote, which may be megabytes of program or a stack dump.

use std::fs;

use crate::compiler::Log;
use crate::error::printable;
use crate::stages::Stages;
use crate::{Backend, Error, Format, Job, Source};

const MAX_LINE: usize = 300;

pub fn of_importer(source: &Source, log: &Log) -> Error {
    let cause = first_error(log).map(abridge).or_else(|| exception(&log.text));
    let cause = cause.unwrap_or_else(|| no_cause("importer", log));
    Error::Refused(format!("cannot import {}: {cause}\n  --verbose shows more", source.name()))
}

/// Python's last words are its exception.
pub fn exception(messages: &str) -> Option<String> {
    let (_, trace) = messages.rsplit_once("Traceback (most recent call last):\n")?;
    trace.lines().find(|line| !line.starts_with(' ')).map(abridge)
}

pub fn of_compiler(stages: &Stages<'_>, log: &Log) -> Error {
    let job = stages.job;
    let culprit = culprit(stages, log).unwrap_or_default();
    let mut lines = Vec::new();
    if let Some(target) = unknown_target(job, log) {
        lines.push(format!("iree-compile does not know the target `{target}`"));
        lines.extend(log.text.lines().find(|line| line.starts_with("List of")).map(String::from));
    } else {
        lines.push(cause(job.source, log, &culprit));
        lines.extend(advice(job, log, &culprit).map(String::from));
    }
    if !stages.compiler.keeps_files {
        lines.push("--verbose shows more".into());
    }
    let (name, targets) = (job.source.name(), &job.targets);
    Error::Refused(format!("cannot compile {name} for {targets}: {}", lines.join("\n  ")))
}

/// The line of the program that the first error is about.
fn culprit(stages: &Stages<'_>, log: &Log) -> Option<String> {
    let number = place(first_error(log)?)?.split(':').next()?.parse::<usize>().ok()?;
    let program = fs::read_to_string(stages.program_text()).ok()?;
    program.lines().nth(number.checked_sub(1)?).map(String::from)
}

/// `LINE:COLUMN: `, if the error has a place in the program.
fn place(error: &str) -> Option<&str> {
    between(error, "<stdin>:", "error: ").or(between(error, "-:", "error: "))
}

fn cause(source: &Source, log: &Log, culprit: &str) -> String {
    let Some(error) = first_error(log) else { return no_cause("compiler", log) };
    let onnx = between(culprit, "torch.operator \"", "\"");
    let message = error.split_once("error: ").map_or(error, |(_, message)| message);
    // The TensorFlow Lite importer ends each line with the operator that it comes from.
    let tflite = culprit.rsplit_once(" // ").filter(|_| source.format() == Format::Tflite);
    match (
        onnx.or(tflite.map(|(_, operator)| operator)),
        between(message, "legalize operation '", "'"),
    ) {
        (Some(name), Some("torch.operator")) => unsupported(name),
        (Some(name), _) => format!("in {name}: {}", abridge(message)),
        (None, _) => match place(error).filter(|_| source.format() == Format::Mlir) {
            Some(place) => abridge(&format!("{}:{place}", source.name())) + &abridge(message),
            None => abridge(message),
        },
    }
}

fn unsupported(operation: &str) -> String {
    let name = abridge(operation);
    format!("IREE does not support {name} as the model uses it: export the model without it")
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

fn advice(job: &Job<'_>, log: &Log, culprit: &str) -> Option<&'static str> {
    let error = first_error(log)
        .map_or("", |error| log.text.find(error).map_or("", |start| &log.text[start..]));
    let error = format!("{error}{culprit}");
    let on_vmla = job.targets.has(Backend::Vmla);
    Some(if log.text.contains("undefined symbol") && !job.targets.is_static() {
        "these kernels need helper functions on this processor: add --static_kernels=FILE.o, and \
         link that file into the firmware"
    } else if on_vmla && error.contains("bf16") {
        "vmla has no bf16 arithmetic: use --driver=cpu, or compute in f32 by ending the command \
         with `-- --iree-input-promote-bf16-to-f32`"
    } else if on_vmla && error.contains("f16") {
        "vmla has no f16 arithmetic: use --driver=cpu, or compute in f32 by ending the command \
         with `-- --iree-input-promote-f16-to-f32`"
    } else if job.shapes.is_dynamic() {
        "some sizes are still dynamic, which the compiler often cannot take: fix them with --shape"
    } else if job.source.format() == Format::Mlir && error.contains("tosa.") && error.contains("?x")
    {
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

fn between<'t>(text: &'t str, start: &str, end: &str) -> Option<&'t str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}

/// One short line, in which a model's text cannot steer the terminal.
fn abridge(text: &str) -> String {
    let more = if text.chars().nth(MAX_LINE).is_some() { "..." } else { "" };
    printable(&String::from_iter(text.chars().take(MAX_LINE))) + more
}
