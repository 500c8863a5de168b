//! Chooses the sizes of a model's dynamic dimensions.

use std::collections::HashMap;
use std::str::FromStr;

use yuree_core::{Dim, ElementClass, ElementType, Module, Spec, TensorType};
use yuree_std::{HostValue, interchangeable, npy};

use crate::error::printable;
use crate::{Dimension, Error, Format, Function, Port, Source};

/// A shape, in which `None` is a size that each call chooses.
pub type Dims = Vec<Option<u64>>;

/// `SHAPE`, `INPUT=SHAPE` or `DIMENSION=SIZE`, as `--shape` takes them.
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

/// The shape of each input of each of a model's functions.
#[derive(Clone, Debug)]
pub struct Shapes(Vec<Vec<Dims>>);

impl Shapes {
    /// Applies `rules`, and fixes any batch that they leave open at 1.
    pub fn from_rules(source: &Source, rules: &[ShapeRule]) -> Result<Self, Error> {
        if source.format() == Format::Mlir && !rules.is_empty() {
            return Err(Error::Options(
                "--shape is for .tflite and .onnx models: MLIR states its own types".into(),
            ));
        }
        let mut sizes = Sizes::new(source);
        let inputs = sizes.inputs.clone();
        let mut unnamed = 0..inputs.len();
        for ShapeRule { name, dims } in rules {
            let positions = match name {
                Some(name) => (0..inputs.len()).filter(|&it| inputs[it].is_called(name)).collect(),
                None => Vec::from_iter(unnamed.next()),
            };
            let mut labels = inputs.iter().flat_map(|it| &it.dims).filter_map(Dimension::label);
            let outcome = match labels.find(|&label| Some(label) == name.as_deref()) {
                _ if !positions.is_empty() => {
                    positions.iter().try_for_each(|&it| sizes.set(it, dims))
                }
                Some(label) if dims.len() == 1 => sizes.set_label(label, dims[0]),
                _ => Err(format!(
                    "{} matches no input or dimension; the model takes {}",
                    name.as_ref().map_or_else(|| display(dims), |name| format!("`{name}`")),
                    Vec::from_iter(inputs.iter().map(ToString::to_string)).join(", ")
                )),
            };
            outcome.map_err(|problem| Error::Options(format!("--shape: {problem}")))?;
        }
        sizes.finish(source)
    }

    /// The shapes of `values`, which are the inputs of the model's function at this index.
    pub fn of_inputs(
        source: &Source,
        function: usize,
        values: &[HostValue],
    ) -> Result<Self, Error> {
        let refuse = |problem| Error::Refused(format!("{}: {problem}", source.name()));
        let mut sizes = Sizes::new(source);
        let (earlier, inputs) =
            (&source.functions()[..function], &source.functions()[function].inputs);
        let first: usize = earlier.iter().map(|function| function.inputs.len()).sum();
        if values.len() != inputs.len() {
            let names = Vec::from_iter(inputs.iter().map(Port::to_string)).join(", ");
            let count = values.len();
            return Err(refuse(format!(
                "it takes an --input for each of {names}, but got {count}"
            )));
        }
        for (index, (input, value)) in inputs.iter().zip(values).enumerate() {
            let HostValue::Tensor(tensor) = value else { continue };
            let given @ TensorType { shape, element } = tensor.tensor_type();
            // The module would take bytes of the other sign as they are.
            let has_sign = |it: &ElementType| {
                matches!(it.class(), ElementClass::Signed | ElementClass::Unsigned)
            };
            if let Some(wanted) =
                input.element.filter(|it| has_sign(it) && !interchangeable(*it, element))
            {
                let advice = npy::conversion_advice(wanted);
                return Err(refuse(format!(
                    "{input} must hold {wanted}, but is {given}\n  for a .npy file: {advice}"
                )));
            }
            let dims = shape.dims().map(|size| Some(size as u64)).collect();
            sizes.set(first + index, &dims).map_err(refuse)?;
        }
        sizes.finish(source)
    }

    /// The shapes that a module of this model was compiled for, as far as it records them.
    pub fn of_module(source: &Source, module: &Module<'_>) -> Result<Self, Error> {
        Self::of_specs(source, |index| {
            let sole = || module.exports().find(|export| export.input_specs().next().is_some());
            let export = module.find_export(&source.functions()[index].name).or_else(sole)?;
            Some(export.input_specs().collect())
        })
    }

    /// The shapes that `specs` gives for the inputs of each function, by its index.
    pub fn of_specs<'s>(
        source: &Source,
        specs: impl Fn(usize) -> Option<Vec<Spec<'s>>>,
    ) -> Result<Self, Error> {
        let (mut sizes, mut first) = (Sizes::new(source), 0);
        for (number, function) in source.functions().iter().enumerate() {
            for (index, spec) in
                specs(number).into_iter().flatten().take(function.inputs.len()).enumerate()
            {
                let size = |dim| if let Dim::Fixed(size) = dim { Some(size as u64) } else { None };
                sizes.set(first + index, &spec.dims().map(size).collect()).map_err(|problem| {
                    Error::Refused(format!(
                        "the module is not that of {}: {problem}",
                        source.name()
                    ))
                })?;
            }
            first += function.inputs.len();
        }
        sizes.finish(source)
    }

    /// Each input that the model leaves dynamic, with its shape here as in `1x?x4`.
    pub fn choices<'s>(&self, source: &'s Source) -> Vec<(&'s Port, String)> {
        let inputs = source.inputs().zip(self.all()).filter(|(input, _)| input.is_dynamic());
        inputs.map(|(input, shape)| (input, display(shape))).collect()
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = &Dims> {
        self.0.iter().flatten()
    }

    pub(crate) fn is_dynamic(&self) -> bool {
        self.all().flatten().any(Option::is_none)
    }

    /// The function at this index, with the sizes that are fixed here.
    pub(crate) fn apply(&self, index: usize, function: &Function) -> Function {
        let mut function = function.clone();
        for (input, dims) in function.inputs.iter_mut().zip(&self.0[index]) {
            input.dims.resize(dims.len(), Dimension::Dynamic(String::new()));
            input.has_rank = true;
        }
        let mut labelled = HashMap::new();
        let dims = function.inputs.iter_mut().flat_map(|input| &mut input.dims);
        for (dimension, size) in dims.zip(self.0[index].iter().flatten()) {
            if let Some(size) = *size {
                labelled.extend(dimension.label().map(|label| (label.to_owned(), size)));
                *dimension = Dimension::Fixed(size);
            }
        }
        for dimension in function.results.iter_mut().flat_map(|result| &mut result.dims) {
            if let Some(&size) = dimension.label().and_then(|label| labelled.get(label)) {
                *dimension = Dimension::Fixed(size);
            }
        }
        function
    }
}

/// The sizes that are settled so far.
struct Sizes<'s> {
    inputs: Vec<&'s Port>,
    shapes: Vec<Option<Dims>>,
    labelled: HashMap<&'s str, Option<u64>>,
}

impl<'s> Sizes<'s> {
    fn new(source: &'s Source) -> Self {
        let inputs = Vec::from_iter(source.inputs());
        Self { shapes: vec![None; inputs.len()], inputs, labelled: HashMap::new() }
    }

    /// Settles one input, and with it each dimension elsewhere that shares a name with one of its.
    fn set(&mut self, index: usize, dims: &Dims) -> Result<(), String> {
        let input = self.inputs[index];
        let fits = |(dimension, size): (&Dimension, &Option<u64>)| match dimension {
            Dimension::Fixed(fixed) => size.is_none_or(|size| size == *fixed),
            Dimension::Dynamic(_) => true,
        };
        let has_other_rank = input.has_rank && input.dims.len() != dims.len();
        if has_other_rank || !input.dims.iter().zip(dims).all(fits) {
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
                printable(label),
                display(&[earlier]),
                display(&[size])
            )),
            _ => Ok(()),
        }
    }

    fn finish(self, source: &Source) -> Result<Shapes, Error> {
        let mut inputs = self.inputs.iter().zip(&self.shapes);
        if let Some((input, _)) = inputs.find(|(input, given)| !input.has_rank && given.is_none()) {
            return Err(Error::Refused(format!(
                "the model does not say how many dimensions the input {input} has: give its \
                 shape, as in `yuree compile --shape=1x?x8`"
            )));
        }
        let shape = |(input, given): (&&Port, &Option<Dims>)| {
            if !input.has_rank {
                return given.clone().unwrap_or_default();
            }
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
        let mut all = self.inputs.iter().zip(&self.shapes).map(shape);
        let of_function = |it: &Function| all.by_ref().take(it.inputs.len()).collect();
        let shapes = Shapes(source.functions().iter().map(of_function).collect());
        let dynamic = source.inputs().zip(shapes.all()).find(|(_, shape)| shape.contains(&None));
        // The importer works all shapes out ahead.
        if let Some((input, shape)) = dynamic.filter(|_| source.format() == Format::Tflite) {
            let example = display(&Vec::from_iter(shape.iter().map(|size| size.or(Some(32)))));
            return Err(Error::Refused(format!(
                "the input {input} is dynamic, but a TensorFlow Lite model needs fixed sizes: \
                 give them, as in `yuree compile --shape={example}`"
            )));
        }
        Ok(shapes)
    }

    /// A batch is the dimension called so, or failing that one that only ever comes first.
    fn is_batch(&self, input: &Port, axis: usize) -> bool {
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
