//! What a function takes and gives.

use numpy::PyArrayDescr;
use pyo3::prelude::*;
use yuree_core::{Dim, ElementClass, ElementType, Export, Quantisation, Spec, ValueType};
use yuree_vmla::Program;

use crate::arrays::dtype_of;

pub struct Function {
    pub name: String,
    pub inputs: Vec<Port>,
    pub results: Vec<Port>,
}

/// An input or a result.
pub struct Port {
    name: String,
    pub kind: ValueType,
    pub element: Option<ElementType>,
    shape: Option<Vec<Option<Size>>>,
    quantisation: Option<Quantisation>,
    /// Whether the model says if its integers are signed. Plain MLIR mostly does not.
    pub has_sign: bool,
}

#[derive(Clone, IntoPyObject)]
pub enum Size {
    Fixed(usize),
    Named(String),
}

/// The arguments of `yuree.Spec`.
#[derive(IntoPyObject)]
pub struct SpecFields<'py> {
    name: String,
    shape: Option<Vec<Option<Size>>>,
    dtype: Option<Bound<'py, PyArrayDescr>>,
    scale: Option<f32>,
    zero_point: Option<i32>,
    is_number: bool,
    has_sign: bool,
}

pub type Description<'py> = (String, Vec<SpecFields<'py>>, Vec<SpecFields<'py>>);

impl Function {
    pub fn of_export(export: &Export<'_>) -> Self {
        let is_stored = export.has_stored_signature();
        let (mut inputs, mut results) = (export.input_specs(), export.result_specs());
        Self {
            name: export.name().into(),
            inputs: export.arguments().map(|it| Port::new(it, inputs.next(), is_stored)).collect(),
            results: export.results().map(|it| Port::new(it, results.next(), is_stored)).collect(),
        }
    }

    pub fn of_program(program: Program<'_>) -> Self {
        let port = |port: yuree_vmla::Port<'_>| Port::new(ValueType::Ref, Some(port.spec()), true);
        Self {
            name: program.name().into(),
            inputs: program.inputs().map(port).collect(),
            results: program.outputs().map(port).collect(),
        }
    }

    pub fn describe<'py>(&self, py: Python<'py>) -> Description<'py> {
        let describe = |ports: &[Port]| ports.iter().map(|port| port.describe(py)).collect();
        (self.name.clone(), describe(&self.inputs), describe(&self.results))
    }
}

impl Port {
    fn new(kind: ValueType, spec: Option<Spec<'_>>, is_stored: bool) -> Self {
        let size = |dim| match dim {
            Dim::Fixed(size) => Some(Size::Fixed(size)),
            Dim::Named(name) => Some(Size::Named(name.into())),
            Dim::Any => None,
        };
        let tensor = spec.filter(|spec| spec.element.is_some());
        let element = kind.element().or(tensor.and_then(|spec| spec.element));
        Self {
            name: spec.map_or("", |spec| spec.name).into(),
            kind,
            element,
            shape: element.map(|_| tensor.iter().flat_map(Spec::dims).map(size).collect()),
            quantisation: spec.and_then(|spec| spec.quantisation),
            has_sign: is_stored || element.is_none_or(|it| it.class() != ElementClass::Signless),
        }
    }

    fn describe<'py>(&self, py: Python<'py>) -> SpecFields<'py> {
        SpecFields {
            name: self.name.clone(),
            shape: self.shape.clone(),
            dtype: self.element.and_then(|element| dtype_of(py, element).ok()),
            scale: self.quantisation.map(|it| it.scale),
            zero_point: self.quantisation.map(|it| it.zero_point),
            is_number: self.kind != ValueType::Ref,
            has_sign: self.has_sign,
        }
    }
}
