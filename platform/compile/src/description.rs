//! A job's model as the Python side's `Model`: what its IR does not say.

use serde_json::{Value, json};

use crate::{Dimension, Function, Job, Port, Recipe};

pub(crate) fn of_job(job: &Job<'_>) -> Value {
    let without = match &job.recipe {
        Recipe::Mended { without } => &without[..],
        Recipe::Plain => &[],
    };
    let functions = job.source.functions().iter().enumerate();
    let functions = functions.map(|(index, it)| function(&job.shapes.apply(index, it)));
    json!({
        "format": job.source.format(),
        "drivers": job.drivers(),
        "functions": Vec::from_iter(functions),
        "without": without,
        "first_phase": job.flag("compile-from").unwrap_or("start".into()),
        "library": job.library,
        "is_for_firmware": job.targets.is_for_firmware(),
    })
}

fn function(function: &Function) -> Value {
    let ports = |ports: &[Port]| Vec::from_iter(ports.iter().map(port));
    json!({
        "name": function.name,
        "inputs": ports(&function.inputs),
        "results": ports(&function.results),
    })
}

fn port(port: &Port) -> Value {
    let dims = port.dims.iter().map(|dimension| match dimension {
        Dimension::Fixed(size) => json!(size),
        dynamic => json!(dynamic.label().unwrap_or_default()),
    });
    json!({
        "name": port.name,
        "dims": Vec::from_iter(dims),
        "has_rank": port.has_rank,
        "element": port.element.map(|element| element.to_string().replace("si", "i")),
        "quantisation": port.quantisation.filter(|(scale, _)| scale.is_finite()),
    })
}
