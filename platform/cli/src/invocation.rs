//! The function to call, and its arguments.

use yuree_core::ElementClass::{Signed, Signless, Unsigned};
use yuree_core::{Error, Export, Fault, Module, Outputs, Spec, Value, ValueType};
use yuree_std::text::Reader;
use yuree_std::{HostValue, npy};

use crate::console;
use crate::failure::{Context, Failure};
use crate::flags::InputFlags;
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

    pub fn result_types(&self) -> Vec<ValueType> {
        self.0.results().collect()
    }

    /// Reads the values of `--input`.
    pub fn read_inputs(&self, flags: &InputFlags) -> Result<Vec<HostValue>, Failure> {
        let types = Vec::from_iter(self.0.arguments());
        let values = match &flags.values {
            Some(values) => values.clone(),
            None => self.read_values("input", &flags.input, &types, self.0.input_specs())?,
        };
        self.check_signs(&values)?;
        Ok(values)
    }

    /// Kernels know no sign, and would take a `uint8` image for an `int8` model as it is. In a
    /// stored signature, `i8` means signed.
    fn check_signs(&self, values: &[HostValue]) -> Result<(), Failure> {
        if !self.0.has_stored_signature() {
            return Ok(());
        }
        for (index, (spec, value)) in self.0.input_specs().zip(values).enumerate() {
            let (Some(wanted), HostValue::Tensor(tensor)) = (spec.element, value) else { continue };
            let given = tensor.tensor_type();
            if let (Signless, Unsigned) | (Unsigned, Signed) =
                (wanted.class(), given.element.class())
            {
                return Err(Failure::Error(format!(
                    "input {index} (`{}`) must hold {wanted}, but is {given}\n  for a .npy file: {}",
                    console::printable(spec.name),
                    npy::conversion_advice(wanted)
                )));
            }
        }
        Ok(())
    }

    /// Reads the values of a repeated flag, which must be one for each of `types`.
    pub fn read_values(
        &self,
        flag: &str,
        texts: &[String],
        types: &[ValueType],
        specs: impl Iterator<Item = Spec<'m>>,
    ) -> Result<Vec<HostValue>, Failure> {
        let names = Vec::from_iter(specs.map(|spec| vec![spec.name]));
        let values = read_flags(flag, texts, types, &names)?;
        self.check_count(flag, types.len(), values.len())?;
        Ok(values)
    }

    pub fn check_count(&self, flag: &str, wanted: usize, given: usize) -> Result<(), Failure> {
        if wanted == given {
            return Ok(());
        }
        let plural = if wanted == 1 { "" } else { "s" };
        Err(Failure::Error(format!(
            "`{}` takes {wanted} --{flag} value{plural}, but got {given}{}",
            self.name(),
            self.declaration()
        )))
    }

    /// Lends `inputs`. Tensors are read-only, as firmware's are, so that the arena's size is the
    /// same for both, and each call of a benchmark gets the same values.
    pub fn arguments<'v>(&self, inputs: &'v mut [HostValue]) -> Vec<Value<'v>> {
        let lend = |(input, wanted): (&'v mut HostValue, _)| match input {
            HostValue::Tensor(_) => input.view(),
            _ => input.as_argument(wanted),
        };
        inputs.iter_mut().zip(self.0.arguments()).map(lend).collect()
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

/// Reads the values of a repeated flag, however many there are. The arrays of a `.npz` go to the
/// places that have their `names`.
pub fn read_flags(
    flag: &str,
    texts: &[String],
    types: &[ValueType],
    names: &[Vec<&str>],
) -> Result<Vec<HostValue>, Failure> {
    let mut reader = Reader::new(types);
    for text in texts {
        reader.read(text).context(format_args!("--{flag}={}", abridge(text)))?;
    }
    reader.check_archives().context(format_args!("--{flag}"))?;
    for (path, bytes) in reader.unread_bytes() {
        console::note(format_args!(
            "warning: the last {bytes} bytes of {} were not read; is it raw data of the stated \
             shape and type? NumPy's own default is f64",
            path.display()
        ));
    }
    reader.into_values_by_name(names).context(format_args!("--{flag}"))
}

/// Keeps a long list of elements from burying the message about it.
fn abridge(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.into(),
    }
}
