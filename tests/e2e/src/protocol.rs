//! What the runner and a backend's process say to each other, one JSON value on each line.
//!
//! The process starts with a `Result<(), String>` that says whether it has a device. It then gives
//! a [`Reply`] to each [`Request`]. `upstream.py` speaks the same.

use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};
use yuree_core::{ElementType, Tensor};

use crate::plan::Call;

#[derive(Deserialize, Serialize)]
pub struct Request {
    /// The module to load first, unless the last one serves.
    pub load: Option<PathBuf>,
    pub calls: Vec<Call>,
}

/// Why the module did not load, or the outcome of each call.
pub type Reply = Result<Vec<Outcome>, String>;

/// Starts the reply's error if no program can be made of the module.
pub const REFUSED: &str = "refused: ";

/// A call's error, or its results followed by any text that it printed.
pub type Outcome = Result<Vec<Value>, String>;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Value {
    Integer(i32),
    Float(f32),
    Bytes(#[serde(with = "hex")] Vec<u8>),
    Tensor {
        element: u32,
        shape: Vec<usize>,
        #[serde(with = "hex")]
        data: Vec<u8>,
    },
}

impl Value {
    pub fn copy_of(value: yuree_core::Value<'_>) -> Result<Self> {
        Ok(match value {
            yuree_core::Value::I32(number) => Self::Integer(number),
            yuree_core::Value::F32(number) => Self::Float(number),
            yuree_core::Value::Bytes(bytes) => Self::Bytes(bytes.into()),
            yuree_core::Value::Tensor(tensor) => Self::Tensor {
                element: tensor.element_type().code(),
                shape: tensor.shape().dims().collect(),
                data: tensor.bytes().into(),
            },
            other => bail!("no answer can be {other:?}"),
        })
    }

    pub fn view(&self) -> Result<yuree_core::Value<'_>> {
        Ok(match self {
            &Self::Integer(number) => number.into(),
            &Self::Float(number) => number.into(),
            Self::Bytes(bytes) => yuree_core::Value::Bytes(bytes),
            Self::Tensor { element, shape, data } => {
                Tensor::from_bytes(shape, ElementType::from_code(*element), data)?.into()
            }
        })
    }
}
