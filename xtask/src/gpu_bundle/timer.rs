//! A module that calls another with inputs that stay on the device, and reads one element back.
//!
//! Upstream's benchmark leaves out the copies of inputs and results, and Yuree's counts them. With
//! this between, both make the same copies.

use anyhow::{Context, Result};
use yuree_compile::{Dimension, Port, Source};

pub struct Timer {
    function: String,
    inputs: Vec<Tensor>,
    result: Tensor,
}

struct Tensor {
    shape: Vec<u64>,
    element: String,
}

impl Timer {
    /// For a model with one result, whose dynamic sizes are 1.
    pub fn of(source: &Source) -> Result<Self> {
        let function = source.functions().first().context("the model has no function")?;
        Ok(Self {
            function: function.name.clone(),
            inputs: function.inputs.iter().map(Tensor::of).collect::<Result<_>>()?,
            result: Tensor::of(function.results.first().context("the model has no result")?)?,
        })
    }

    pub fn without_inputs(shape: &[u64], element: &str) -> Self {
        let result = Tensor { shape: shape.into(), element: element.into() };
        Self { function: "main".into(), inputs: Vec::new(), result }
    }

    pub fn mlir(&self) -> String {
        let Self { function, inputs, result } = self;
        let each = |write: &dyn Fn(usize, &Tensor) -> String, separator| {
            Vec::from_iter(inputs.iter().enumerate().map(|(at, it)| write(at, it))).join(separator)
        };
        let zeros = |at, it: &Tensor| {
            let zero = if it.element.starts_with('f') { "0.0" } else { "0" };
            format!("util.global private mutable @input{at} = dense<{zero}> : {}", it.mlir())
        };
        let load =
            |at, it: &Tensor| format!("%x{at} = util.global.load @input{at} : {}", it.mlir());
        let (globals, loads) = (each(&zeros, "\n"), each(&load, "\n"));
        let (names, types) =
            (each(&|at, _| format!("%x{at}"), ", "), each(&|_, it| it.mlir(), ", "));
        let (element, tensor) = (&result.element, result.mlir());
        let first = vec!["%first"; result.shape.len()].join(", ");
        format!(
            "module @timer {{
                func.func private @module.{function}({types}) -> {tensor}
                {globals}
                func.func @main() -> {element} {{
                    {loads}
                    %result = call @module.{function}({names}) : ({types}) -> {tensor}
                    %first = arith.constant 0 : index
                    %element = tensor.extract %result[{first}] : {tensor}
                    return %element : {element}
                }}
            }}"
        )
    }
}

impl Tensor {
    fn of(port: &Port) -> Result<Self> {
        let size = |it: &Dimension| if let &Dimension::Fixed(size) = it { size } else { 1 };
        let element = port.element.context("an input or a result is no tensor")?.to_string();
        Ok(Self {
            shape: port.dims.iter().map(size).collect(),
            element: element.replace("si", "i"),
        })
    }

    fn mlir(&self) -> String {
        let sizes = String::from_iter(self.shape.iter().map(|size| format!("{size}x")));
        format!("tensor<{sizes}{}>", self.element)
    }
}
