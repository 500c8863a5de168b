//! The function of a module to call.

use yuree_core::{Error, Export, Fault, Module, Outputs, Value};
use yuree_std::{HostValue, npy};

use crate::failure::{Context, Failure};
use crate::interface::Interface;
use crate::session::{self, Session};

/// An export of the module.
pub struct Function<'m>(pub Export<'m>);

impl<'m> Function<'m> {
    /// The export that `--function` names, or the only one that a user would call.
    pub fn select(module: &Module<'m>, name: Option<&str>) -> Result<Self, Failure> {
        let public = || module.exports().filter(|export| export.is_public());
        let exports = || match public().map(|export| export.name()).collect::<Vec<_>>() {
            names if names.is_empty() => "the module exports no function".into(),
            names => format!("the module exports {}", names.join(", ")),
        };
        if let Some(name) = name.filter(|name| !name.is_empty()) {
            let export = module.find_export(name).map(Self);
            return export.ok_or_else(|| {
                Failure::Error(format!("there is no function `{name}`: {}", exports()))
            });
        }
        let mut candidates = Self::all(module);
        match (candidates.next(), candidates.next()) {
            (Some(function), None) => Ok(function),
            (None, _) if public().next().is_none() => Err(Failure::Error(exports())),
            _ => Err(Failure::Usage(format!(
                "choose a function with --function=NAME: {}",
                exports()
            ))),
        }
    }

    /// The exports that a user would call.
    pub fn all(module: &Module<'m>) -> impl Iterator<Item = Self> + use<'m> {
        module.exports().filter(Export::is_entry_point).map(Self)
    }

    pub fn name(&self) -> &'m str {
        self.0.name()
    }

    pub fn interface(&self) -> Interface<'m> {
        Interface {
            name: self.name(),
            arguments: self.0.arguments().collect(),
            results: self.0.results().collect(),
            input_specs: self.0.input_specs().collect(),
            result_specs: self.0.result_specs().collect(),
            has_signs: self.0.has_stored_signature(),
            declaration: self.declaration(),
        }
    }

    pub fn arguments<'v>(&self, inputs: &'v mut [HostValue]) -> Vec<Value<'v>> {
        self.interface().lend(inputs)
    }

    pub fn call<'r>(
        &self,
        session: &'r mut Session<'_>,
        arguments: &[Value<'r>],
    ) -> Result<Outputs<'r>, Failure> {
        let flags = session.flags;
        session
            .runtime
            .start(self.name(), arguments)
            .and_then(|call| session::finish(call, flags))
            .map_err(|error| session::explain(&error, flags) + &self.advice(&error))
            .context(format_args!("`{}` failed", self.name()))
    }

    fn advice(&self, error: &Error) -> String {
        match error {
            Error::TensorMismatch { expected, given, .. }
                if !yuree_std::interchangeable(expected.element, given.element) =>
            {
                format!(
                    "\n  for a .npy file: {}{}",
                    npy::conversion_advice(expected.element),
                    self.declaration()
                )
            }
            Error::TensorMismatch { .. } | Error::InputType { .. } => self.declaration(),
            Error::Fault(Fault::WrongType) => {
                format!(
                    "\n  a !hal.buffer, and nothing else, is written as &SHAPExTYPE{}",
                    self.declaration()
                )
            }
            _ => String::new(),
        }
    }

    /// The signature as a further line of a message, if the compiler recorded it.
    fn declaration(&self) -> String {
        self.0.declaration().map(|text| format!("\n  {text}")).unwrap_or_default()
    }
}
