//! A trained model, with an input and the answer that another runtime gave.

use std::path::Path;
use std::{env, fs};

use npyz::NpyFile;
use yuree_conformance::skip;
use yuree_core::{Outputs, Tensor, Value};

use crate::support::{OnFailure, assert_close};

pub struct Model {
    pub module: Vec<u8>,
    pub function: &'static str,
    input: Array,
    /// The answer for the function's last result.
    expected: Array,
}

impl Model {
    pub fn digits() -> Self {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/digits");
        Self::read(&folder, "digits.vmfb", "predict", "sample.npy")
    }

    /// Runs `test` on each model that `cargo xtask test` compiled.
    pub fn on_each(test: impl Fn(&Self)) {
        let Some(parent) = env::var_os("YUREE_MODELS") else {
            return skip("the real models; run `cargo xtask test --models=DIR`");
        };
        let entries: Vec<_> = fs::read_dir(parent).unwrap().collect();
        assert!(!entries.is_empty(), "YUREE_MODELS names an empty folder");
        for entry in entries {
            let folder = entry.unwrap().path();
            let _note = OnFailure(&folder.to_string_lossy());
            test(&Self::read(&folder, "model.vmfb", "main", "input.npy"));
        }
    }

    fn read(folder: &Path, module: &str, function: &'static str, input: &str) -> Self {
        Self {
            module: fs::read(folder.join(module)).unwrap(),
            function,
            input: Array::read(&folder.join(input)),
            expected: Array::read(&folder.join("expected.npy")),
        }
    }

    pub fn inputs(&self) -> [Value<'_>; 1] {
        [self.input.tensor().into()]
    }

    pub fn input_bytes(&self) -> &[u8] {
        self.input.tensor().bytes()
    }

    #[track_caller]
    pub fn assert_right(&self, outputs: Outputs<'_>) {
        self.assert_is_answer(outputs.tensor(outputs.len() - 1).unwrap());
    }

    /// Integers must match exactly, and floats within 1e-4.
    #[track_caller]
    pub fn assert_is_answer(&self, actual: Tensor<'_>) {
        assert!(actual.shape().dims().eq(self.expected.shape.iter().copied()));
        match &self.expected.elements {
            Elements::F32(expected) => assert_close(actual.as_slice().unwrap(), expected),
            Elements::I8(expected) => assert_eq!(actual.as_slice::<i8>().unwrap(), expected),
        }
    }
}

struct Array {
    shape: Vec<usize>,
    elements: Elements,
}

enum Elements {
    F32(Vec<f32>),
    I8(Vec<i8>),
}

impl Array {
    fn read(path: &Path) -> Self {
        let bytes = fs::read(path).unwrap();
        let file = NpyFile::new(&bytes[..]).unwrap();
        let shape = file.shape().iter().map(|&size| size as usize).collect();
        let elements = match file.try_data() {
            Ok(floats) => Elements::F32(floats.map(Result::unwrap).collect()),
            Err(file) => Elements::I8(file.into_vec().unwrap()),
        };
        Self { shape, elements }
    }

    fn tensor(&self) -> Tensor<'_> {
        match &self.elements {
            Elements::F32(floats) => Tensor::new(&self.shape, floats).unwrap(),
            Elements::I8(integers) => Tensor::new(&self.shape, integers).unwrap(),
        }
    }
}
