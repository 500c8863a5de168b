//! The names, dimensions and quantisation of inputs and results, as text and as JSON.

use serde_json::{Value, json};
use yuree_core::{Dim, Quantisation, Spec};

/// A line for each of `specs` that says more than its type does.
pub fn lines(role: &str, specs: &[Spec<'_>]) -> impl Iterator<Item = String> {
    let is_telling = |spec: &Spec<'_>| !spec.name.is_empty() || spec.quantisation.is_some();
    all_lines(role, specs).zip(specs).filter(move |(_, spec)| is_telling(spec)).map(|it| it.0)
}

pub fn all_lines(role: &str, specs: &[Spec<'_>]) -> impl Iterator<Item = String> {
    specs.iter().enumerate().map(move |(index, spec)| {
        let mut line = format!("{role:6} {index}  {}", spec.name);
        if let Some(element) = spec.element {
            let dims = spec.dims().map(|dim| match dim {
                Dim::Fixed(size) => size.to_string(),
                Dim::Any => "?".into(),
                Dim::Named(name) => name.into(),
            });
            let colon = if spec.name.is_empty() { "" } else { ": " };
            line += &format!("{colon}{element}[{}]", Vec::from_iter(dims).join(", "));
        }
        if let Some(Quantisation { scale, zero_point }) = spec.quantisation {
            line += &format!(", scale {scale}, zero point {zero_point}");
        }
        line
    })
}

pub fn json(specs: &[Spec<'_>]) -> Value {
    let size = |dim| match dim {
        Dim::Fixed(size) => json!(size),
        Dim::Any => Value::Null,
        Dim::Named(name) => json!(name),
    };
    Value::from_iter(specs.iter().map(|spec| {
        json!({
            "name": Some(spec.name).filter(|name| !name.is_empty()),
            "element": spec.element.map(|element| element.to_string()),
            "shape": spec.element.map(|_| Value::from_iter(spec.dims().map(size))),
            "scale": spec.quantisation.map(|it| it.scale),
            "zero_point": spec.quantisation.map(|it| it.zero_point),
        })
    }))
}
