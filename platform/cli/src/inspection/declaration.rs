//! The types of a function's inputs and results, as MLIR writes them.

use yuree_core::{Dim, Export, Outputs, Spec, Value, ValueType};

pub struct Types {
    pub inputs: Vec<String>,
    pub results: Vec<String>,
}

impl Types {
    /// What the module records. A plain compilation of a PyTorch or ONNX model records nothing.
    pub fn declared(export: &Export<'_>) -> Option<Self> {
        if export.has_stored_signature() {
            let name = |(spec, kind)| tensor_name(&spec).unwrap_or_else(|| type_name(kind));
            return Some(Self {
                inputs: export.input_specs().zip(export.arguments()).map(name).collect(),
                results: export.result_specs().zip(export.results()).map(name).collect(),
            });
        }
        export.declaration().map(|_| Self {
            inputs: export.declared_inputs().map(|it| it.type_name.into()).collect(),
            results: export.declared_results().map(|it| it.type_name.into()).collect(),
        })
    }

    /// What the calling convention says, in which a tensor is a `ref` like any other object.
    pub fn of_convention(export: &Export<'_>) -> Self {
        Self {
            inputs: export.arguments().map(type_name).collect(),
            results: export.results().map(type_name).collect(),
        }
    }
}

fn tensor_name(spec: &Spec<'_>) -> Option<String> {
    let size = |dim| if let Dim::Fixed(size) = dim { format!("{size}x") } else { "?x".into() };
    Some(format!("tensor<{}{}>", String::from_iter(spec.dims().map(size)), spec.element?))
}

pub fn types_of(outputs: Outputs<'_>) -> Vec<String> {
    (0..outputs.len()).flat_map(|index| outputs.get(index)).map(|it| type_of(&it)).collect()
}

fn type_of(value: &Value<'_>) -> String {
    match value {
        Value::Tensor(tensor) => format!("tensor<{}>", tensor.tensor_type()),
        other => type_name(other.value_type()),
    }
}

pub fn type_name(kind: ValueType) -> String {
    format!("{kind:?}").to_lowercase()
}
