//! Compiles a model that is named where a module is wanted, for the device and inputs at hand.

use clap::ValueEnum;
use yuree_core::{TensorType, ValueType};
use yuree_std::{HostValue, interchangeable, npy};

use super::shapes::{self, Dims, Sizes};
use super::source::Input;
use super::{Backend, Format, Job, Source, Targets, Tools, cache};
use crate::failure::{Context, Failure};
use crate::flags::{InputFlags, ModuleFlags};
use crate::invocation;

/// Fills in `modules.compiled`, and `inputs.values` if it had to read them.
///
/// Only a file's name makes it a model, so that no `.vmfb` from elsewhere starts the compiler.
pub fn compile_models(
    modules: &mut ModuleFlags,
    devices: &[String],
    inputs: &mut InputFlags,
) -> Result<(), Failure> {
    let (called, imported) = modules.paths()?;
    let mut compiled = Vec::new();
    for path in imported.iter().chain([called]).filter(|path| Format::of_name(path).is_some()) {
        let source = Source::open(path)?;
        let targets = Targets::new(&backends(devices)?, &[], false)?;
        let shapes = match source.format {
            Format::Tflite | Format::Onnx if path == called && !inputs.input.is_empty() => {
                let values = inputs.values.insert(read_inputs(&source, &inputs.input)?);
                shapes_of(&source.interface.inputs, values).context(source.name())?
            }
            _ => shapes::from_rules(&source, &[])?,
        };
        let job = Job {
            source: &source,
            shapes,
            targets,
            static_kernels: None,
            external_weights: None,
            compiler_flags: &[],
        };
        compiled.push((path.clone(), cache::module(&job, &Tools::new(&modules.tools))?));
    }
    modules.compiled.extend(compiled);
    Ok(())
}

fn backends(devices: &[String]) -> Result<Vec<Backend>, Failure> {
    let local = if cfg!(feature = "vmla") { Backend::Vmla } else { Backend::Cpu };
    let backend = |device: &String| match device.split(':').next().unwrap_or_default() {
        "" | "local-sync" | "local-task" => Ok(local),
        name => Backend::from_str(name, false)
            .map_err(|_| "choose vmla, cpu, cuda or vulkan")
            .context(format_args!("cannot compile for the device `{device}`")),
    };
    if devices.is_empty() { Ok(vec![local]) } else { devices.iter().map(backend).collect() }
}

/// One value for each of the model's inputs. Arrays that bear the inputs' names go by those.
fn read_inputs(source: &Source, texts: &[String]) -> Result<Vec<HostValue>, Failure> {
    let wanted = &source.interface.inputs;
    let types = vec![ValueType::Ref; wanted.len()];
    let reader = invocation::read_flags("input", texts, &types)?;
    let named = |input: &Input| (0..wanted.len()).find(|&it| reader.name(it) == Some(&input.name));
    let order: Option<Vec<usize>> = wanted.iter().map(named).collect();
    let values = reader.into_values();
    if values.len() != wanted.len() {
        let (count, names) = (values.len(), Vec::from_iter(wanted.iter().map(Input::to_string)));
        let problem =
            format!("it takes an --input for each of {}, but got {count}", names.join(", "));
        return Err(problem).context(source.name());
    }
    Ok(match order {
        Some(order) => order.into_iter().map(|index| values[index].clone()).collect(),
        None => values,
    })
}

fn shapes_of(inputs: &[Input], values: &[HostValue]) -> Result<Vec<Dims>, String> {
    let mut sizes = Sizes::new(inputs);
    for (index, (input, value)) in inputs.iter().zip(values).enumerate() {
        let HostValue::Tensor(tensor) = value else { continue };
        let given @ TensorType { shape, element } = tensor.tensor_type();
        // The module will not know the sign, and would take bytes of the other kind as they are.
        if let Some(wanted) = input.integer.filter(|&wanted| !interchangeable(wanted, element)) {
            let advice = npy::conversion_advice(wanted);
            return Err(format!(
                "{input} must hold {wanted}, but is {given}\n  for a .npy file: {advice}"
            ));
        }
        sizes.set(index, &shape.dims().map(|size| Some(size as u64)).collect())?;
    }
    Ok(sizes.finish())
}
