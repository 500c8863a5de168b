//! Chooses the sizes of a model's dynamic dimensions.

use std::collections::HashMap;
use std::str::FromStr;

use super::source::{Dimension, Format, Input, Source};
use crate::console;
use crate::failure::Failure;

/// A shape, in which `None` is a size that each call chooses.
pub type Dims = Vec<Option<u64>>;

/// A value of `--shape`.
#[derive(Clone)]
pub struct ShapeRule {
    name: Option<String>,
    dims: Dims,
}

impl FromStr for ShapeRule {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (name, shape) =
            text.rsplit_once('=').map_or((None, text), |(name, shape)| (Some(name.trim()), shape));
        let shape = shape.trim().trim_matches(['[', ']', '(', ')', ',']);
        let size = |size: &str| match size.trim() {
            "?" | "-1" | "None" => Some(None),
            size => size.parse::<i32>().ok()?.try_into().ok().map(Some),
        };
        let dims = shape.split(['x', 'X', '×', ',']).map(size).collect::<Option<_>>();
        let dims = dims.ok_or("write sizes alone, as in 1x224x224x3, with ? for a dynamic one")?;
        Ok(Self { name: name.map(String::from), dims })
    }
}

/// Applies the values of `--shape`, and fixes any batch that they leave open at 1.
pub fn from_rules(source: &Source, rules: &[ShapeRule]) -> Result<Vec<Dims>, Failure> {
    if source.format == Format::Mlir && !rules.is_empty() {
        return Err(Failure::Usage(
            "--shape is for .tflite and .onnx models: MLIR states its own types".into(),
        ));
    }
    let inputs = &source.interface.inputs;
    let mut sizes = Sizes::new(inputs);
    let mut unnamed = 0..;
    for ShapeRule { name, dims } in rules {
        let position = match name {
            Some(name) => inputs.iter().position(|input| input.name == *name),
            None => unnamed.next().filter(|&index| index < inputs.len()),
        };
        let mut labels = inputs.iter().flat_map(|input| &input.dims).filter_map(Dimension::label);
        let outcome = match (position, labels.find(|&label| Some(label) == name.as_deref())) {
            (Some(index), _) => sizes.set(index, dims),
            (None, Some(label)) if dims.len() == 1 => sizes.set_label(label, dims[0]),
            _ => Err(format!(
                "{} matches no input or dimension; the model takes {}",
                name.as_ref().map_or_else(|| display(dims), |name| format!("`{name}`")),
                Vec::from_iter(inputs.iter().map(Input::to_string)).join(", ")
            )),
        };
        outcome.map_err(|problem| Failure::Usage(format!("--shape: {problem}")))?;
    }
    let shapes = sizes.finish();
    for (input, shape) in inputs.iter().zip(&shapes).filter(|(input, _)| input.is_dynamic()) {
        // The importer leaves some operations unconverted, and others compile to wrong code.
        if source.format == Format::Tflite && shape.contains(&None) {
            let example = display(&Vec::from_iter(shape.iter().map(|size| size.or(Some(32)))));
            return Err(Failure::Error(format!(
                "the input {input} is dynamic, but IREE needs fixed sizes for TensorFlow Lite: \
                 give them, as in `yuree compile --shape={example}`"
            )));
        }
        console::note(format_args!("Taking the input {input} as {}", display(shape)));
    }
    Ok(shapes)
}

/// The sizes that are settled so far.
pub struct Sizes<'s> {
    inputs: &'s [Input],
    shapes: Vec<Option<Dims>>,
    labelled: HashMap<&'s str, Option<u64>>,
}

impl<'s> Sizes<'s> {
    pub fn new(inputs: &'s [Input]) -> Self {
        Self { inputs, shapes: vec![None; inputs.len()], labelled: HashMap::new() }
    }

    /// Settles one input, and with it each dimension elsewhere that shares a name with one of its.
    pub fn set(&mut self, index: usize, dims: &Dims) -> Result<(), String> {
        let input = &self.inputs[index];
        let fits = |(dimension, size): (&Dimension, &Option<u64>)| match dimension {
            Dimension::Fixed(fixed) => size.is_none_or(|size| size == *fixed),
            Dimension::Dynamic(_) => true,
        };
        if input.dims.len() != dims.len() || !input.dims.iter().zip(dims).all(fits) {
            return Err(format!("the model takes {input}, which {} does not fit", display(dims)));
        }
        for (dimension, &size) in input.dims.iter().zip(dims) {
            if let Some(label) = dimension.label() {
                self.set_label(label, size)?;
            }
        }
        self.shapes[index] = Some(dims.clone());
        Ok(())
    }

    fn set_label(&mut self, label: &'s str, size: Option<u64>) -> Result<(), String> {
        match self.labelled.insert(label, size) {
            Some(earlier) if earlier != size => Err(format!(
                "the dimension `{}` cannot be both {} and {}",
                console::printable(label),
                display(&[earlier]),
                display(&[size])
            )),
            _ => Ok(()),
        }
    }

    pub fn finish(self) -> Vec<Dims> {
        let shape = |(input, given): (&Input, &Option<Dims>)| {
            let sizes = input.dims.iter().enumerate().map(|(axis, dimension)| {
                let labelled = dimension.label().and_then(|label| self.labelled.get(label));
                match (dimension, given, labelled) {
                    (Dimension::Fixed(size), ..) => Some(*size),
                    (_, Some(given), _) => given[axis],
                    (_, None, Some(size)) => *size,
                    (_, None, None) => self.is_batch(input, axis).then_some(1),
                }
            });
            sizes.collect()
        };
        self.inputs.iter().zip(&self.shapes).map(shape).collect()
    }

    /// A batch is the dimension called so, or failing that one that only ever comes first.
    fn is_batch(&self, input: &Input, axis: usize) -> bool {
        let is_called_batch = |dimension: &Dimension| {
            dimension.label().is_some_and(|label| label.to_lowercase().contains("batch"))
        };
        let dimension = &input.dims[axis];
        if self.inputs.iter().flat_map(|input| &input.dims).any(is_called_batch) {
            return is_called_batch(dimension);
        }
        let mut inner = self.inputs.iter().flat_map(|input| input.dims.iter().skip(1));
        let label = dimension.label();
        axis == 0 && input.dims.len() > 1 && !inner.any(|it| label.is_some() && it.label() == label)
    }
}

fn display(dims: &[Option<u64>]) -> String {
    let sizes = dims.iter().map(|size| size.map_or_else(|| "?".into(), |size| size.to_string()));
    Vec::from_iter(sizes).join("x")
}
