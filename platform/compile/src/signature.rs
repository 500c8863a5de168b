//! A model's signature, in the form that a module stores and `yuree_core` reads.

use std::fmt::Write;

use serde::Serialize;
use yuree_core::ElementClass;

use crate::{Dimension, Function, Job, Port};

/// As many names of dimensions as the runtime compares.
const MAX_LABELS: usize = 64;

#[derive(Serialize)]
pub(crate) struct Signature<'s> {
    name: &'s str,
    /// Entries for the function's `iree.reflection`.
    attributes: Vec<(&'static str, String)>,
    unsigned_results: Vec<bool>,
}

pub(crate) fn of_job<'s>(job: &Job<'s>) -> Vec<Signature<'s>> {
    let functions = job.source.functions().iter().enumerate();
    let fixed = functions.map(|(index, function)| (function, job.shapes.apply(index, function)));
    fixed.map(|(function, fixed)| signature(&function.name, &fixed)).collect()
}

fn signature<'s>(name: &'s str, function: &Function) -> Signature<'s> {
    let mut labels = Vec::new();
    let mut lines =
        |ports: &[Port]| String::from_iter(ports.iter().map(|it| line(it, &mut labels)));
    let mut attributes = vec![
        ("yuree.inputs", lines(&function.inputs)),
        ("yuree.results", lines(&function.results)),
    ];
    attributes.push(("yuree.dimensions", labels.iter().map(|it| one_line(it)).collect()));
    attributes.retain(|(_, text)| !text.is_empty());
    let is_unsigned =
        |port: &Port| port.element.is_some_and(|it| it.class() == ElementClass::Unsigned);
    Signature {
        name,
        attributes,
        unsigned_results: function.results.iter().map(is_unsigned).collect(),
    }
}

/// `TYPE SCALE ZERO_POINT NAME`
fn line(port: &Port, labels: &mut Vec<String>) -> String {
    let Some(element) = port.element else { return format!("- - - {}", one_line(&port.name)) };
    let mut text = String::new();
    for dimension in &port.dims {
        let _ = match (dimension, dimension.label().and_then(|it| number(it, labels))) {
            (Dimension::Fixed(size), _) => write!(text, "{size}x"),
            (_, Some(number)) => write!(text, "#{number}x"),
            (_, None) => write!(text, "?x"),
        };
    }
    let quantisation = port.quantisation.map_or("- -".into(), |(scale, zero_point)| {
        format!("{:08x} {zero_point}", scale.to_bits())
    });
    let element = element.to_string().replace("si", "i");
    format!("{text}{element} {quantisation} {}", one_line(&port.name))
}

fn number(label: &str, labels: &mut Vec<String>) -> Option<usize> {
    if labels.len() < MAX_LABELS && !labels.iter().any(|it| it == label) {
        labels.push(label.into());
    }
    labels.iter().position(|it| it == label)
}

fn one_line(name: &str) -> String {
    name.replace(['\n', '\0'], " ") + "\n"
}
