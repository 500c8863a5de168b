//! What a function or a program takes and gives, and the values that flags give it.

use yuree_core::ElementClass::{Signed, Signless, Unsigned};
use yuree_core::{Spec, Value, ValueType};
use yuree_std::text::Reader;
use yuree_std::{HostValue, npy};

use crate::console;
use crate::failure::{Context, Failure};
use crate::flags::InputFlags;

pub struct Interface<'m> {
    pub name: &'m str,
    pub arguments: Vec<ValueType>,
    pub results: Vec<ValueType>,
    pub input_specs: Vec<Spec<'m>>,
    pub result_specs: Vec<Spec<'m>>,
    /// Whether the specs' integers with no sign are signed.
    pub has_signs: bool,
    /// The signature as a further line of a message, or nothing.
    pub declaration: String,
}

impl Interface<'_> {
    /// Reads the values of `--input`.
    pub fn read_inputs(&self, flags: &InputFlags) -> Result<Vec<HostValue>, Failure> {
        let values = match &flags.values {
            Some(values) => values.clone(),
            None => self.read_values("input", &flags.input, &self.arguments, &self.input_specs)?,
        };
        self.check_signs(&values)?;
        Ok(values)
    }

    /// Kernels know no sign, and would take a `uint8` image for an `int8` model as it is. In a
    /// stored signature, `i8` means signed.
    fn check_signs(&self, values: &[HostValue]) -> Result<(), Failure> {
        if !self.has_signs {
            return Ok(());
        }
        for (index, (spec, value)) in self.input_specs.iter().zip(values).enumerate() {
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
        specs: &[Spec<'_>],
    ) -> Result<Vec<HostValue>, Failure> {
        let names = Vec::from_iter(specs.iter().map(|spec| vec![spec.name]));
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
            self.name, self.declaration
        )))
    }

    /// Lends `inputs`. Tensors are read-only, as firmware's are, so that the arena's size is the
    /// same for both, and each call of a benchmark gets the same values.
    pub fn lend<'v>(&self, inputs: &'v mut [HostValue]) -> Vec<Value<'v>> {
        let lend = |(input, wanted): (&'v mut HostValue, _)| match input {
            HostValue::Tensor(_) => input.view(),
            _ => input.as_argument(wanted),
        };
        inputs.iter_mut().zip(self.arguments.iter().copied()).map(lend).collect()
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
