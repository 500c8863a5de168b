//! The types of a function's inputs and results, as MLIR writes them.

use yuree_core::{Export, Outputs, Value, ValueType};

pub struct Types {
    pub inputs: Vec<String>,
    pub results: Vec<String>,
}

impl Types {
    /// What the compiler recorded. For PyTorch and ONNX models it records nothing.
    pub fn declared(export: &Export<'_>) -> Option<Self> {
        Self::parse(export.attribute("iree.abi.declaration")?)
    }

    /// What the calling convention says, in which a tensor is a `ref` like any other object.
    pub fn of_convention(export: &Export<'_>) -> Self {
        Self {
            inputs: export.arguments().map(type_name).collect(),
            results: export.results().map(type_name).collect(),
        }
    }

    fn parse(declaration: &str) -> Option<Self> {
        let (inputs, results) = declaration.split_once('(')?.1.split_once(") -> (")?;
        Some(Self { inputs: list(inputs), results: list(results.strip_suffix(')')?) })
    }
}

/// The types in a list such as `%a: tensor<4xf32> {attribute}, %b: i32`.
fn list(text: &str) -> Vec<String> {
    let types = text.split(", %").filter_map(|item| Some(item.split_once(": ")?.1));
    types.map(|text| text.split_once(" {").map_or(text, |(bare, _)| bare).into()).collect()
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

#[test]
fn names_and_attributes_are_left_out() {
    let declaration = r#"sync func @f(%x: tensor<?x3xf32> {path = ["a", "b"]}, %n: i32) -> ()"#;
    let types = Types::parse(declaration).unwrap();
    assert_eq!(types.inputs, ["tensor<?x3xf32>", "i32"]);
    assert!(types.results.is_empty());
}
