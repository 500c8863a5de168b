//! Finds the layers of a function by calling it on a device that notes them.

mod device;
mod host_state;
mod indices;
mod layers;
mod memory;
mod state;
mod tensors;

use yuree_core::{
    Dim, ElementClass, ElementType, Export, Module, Runtime, Spec, Tensor, TensorType, Value,
};
use yuree_vmla::unstable::format::{MOST_INPUTS, MOST_MEMORY_BYTES};

use super::graph::{Graph, Port};
use super::refuse;
use crate::Error;
use crate::error::printable;
use device::{Log, Recorder};

/// Only tables and the host's own objects are in it, and only what they touch is ever committed.
const ARENA_BYTES: usize = 256 << 20;
/// For the instructions of the host, and of lifting.
const FUEL: u64 = 1 << 32;

pub fn function(file: &[u8], name: Option<&str>) -> Result<Graph, Error> {
    let unusable = |error: yuree_core::Error| Error::Refused(printable(&error.to_string()));
    let module = Module::parse(file).map_err(unusable)?;
    let export = select(&module, name)?;
    let types = input_types(&export)?;
    let zeros = Vec::from_iter(types.iter().map(|it| vec![0; it.byte_length() as usize]));
    let inputs = types.iter().zip(&zeros).map(|(it, bytes)| {
        Tensor::from_bytes(&Vec::from_iter(it.shape.dims()), it.element, bytes).map(Value::from)
    });
    let inputs: Vec<Value<'_>> = inputs.collect::<Result<_, _>>().map_err(unusable)?;

    let log = Log::default();
    let (mut arena, mut device) = (vec![0; ARENA_BYTES], Recorder::new(&log));
    let mut runtime = Runtime::new(&mut arena, &mut device);
    let failed = |error: yuree_core::Error| match (log.refusal(), error) {
        (Some(reason), _) => refuse(reason),
        (_, yuree_core::Error::NoDevice { .. }) => Error::Refused(
            "a program is made from portable kernels, and the module has none: compile it for vmla"
                .into(),
        ),
        (_, yuree_core::Error::MissingScope { .. }) => {
            refuse("the weights are in a parameter file")
        }
        (_, yuree_core::Error::OutOfFuel) => refuse("the function runs for too long"),
        (_, error) => unusable(error),
    };
    runtime.start_load(file).and_then(|call| call.finish_within(FUEL)).map_err(failed)?;
    host_state::check(&module, &export)?;

    // The second call is the one that is kept. The others show where its state comes from and goes.
    let (mut results, mut numbers) = (Vec::new(), None);
    for number in 0..3 {
        runtime.memory();
        log.begin_call(inputs.len(), number == 1);
        let call = runtime.start(export.name(), &inputs);
        let outputs = call.and_then(|call| call.finish_within(FUEL)).map_err(failed)?;
        let types =
            (0..outputs.len()).map(|index| outputs.tensor(index).map(|it| *it.tensor_type()));
        results =
            types.collect::<Result<_, _>>().map_err(|_| refuse("a result is not a tensor"))?;
        runtime.memory();
        log.end_call(results.len()).map_err(refuse)?;
        let now = Vec::from_iter(runtime.global_numbers().bytes());
        if *numbers.get_or_insert_with(|| now.clone()) != now {
            return Err(refuse(host_state::REASON));
        }
    }
    drop(runtime);

    let recording = log.finish();
    let pieces = state::pieces(&recording).map_err(refuse)?;
    let (mut graph, [input_slices, output_slices]) = tensors::separate(recording, &pieces);
    let ports = |mut specs: std::vec::IntoIter<Spec<'_>>, types: &[TensorType], slices: Vec<_>| {
        Vec::from_iter(types.iter().zip(slices).map(|(given, slice)| {
            let spec = specs.next();
            Port {
                name: spec.map_or("", |it| it.name).into(),
                element: without_sign_mark(spec.and_then(|it| it.element).unwrap_or(given.element)),
                dims: given.shape.dims().collect(),
                quantisation: spec.and_then(|it| it.quantisation),
                slice,
            }
        }))
    };
    graph.name = export.name().into();
    graph.inputs = ports(Vec::from_iter(export.input_specs()).into_iter(), &types, input_slices);
    graph.outputs =
        ports(Vec::from_iter(export.result_specs()).into_iter(), &results, output_slices);
    Ok(graph)
}

fn select<'m>(module: &Module<'m>, name: Option<&str>) -> Result<Export<'m>, Error> {
    let public =
        Vec::from_iter(module.exports().filter(|it| it.is_public() && !it.name().contains('$')));
    let chosen = match (name, &public[..]) {
        (None, [only]) => Some(only),
        _ => public.iter().find(|it| it.name() == name.unwrap_or("main")),
    };
    chosen.copied().ok_or_else(|| {
        let names = Vec::from_iter(public.iter().map(|it| printable(it.name()))).join(", ");
        Error::Options(format!(
            "a program holds one function: choose among {names} with --function"
        ))
    })
}

fn input_types(export: &Export<'_>) -> Result<Vec<TensorType>, Error> {
    let count = export.arguments().count();
    if export.input_specs().count() != count {
        return Err(Error::Refused(
            "the module does not record its inputs' shapes: give `yuree compile` the model itself"
                .into(),
        ));
    } else if count > MOST_INPUTS as usize {
        return Err(refuse(format_args!("the function has more than {MOST_INPUTS} inputs")));
    }
    let input_type = |(index, spec): (usize, Spec<'_>)| {
        let input = format!("input {index} {}", printable(spec.name));
        let input = input.trim_end();
        let element =
            spec.element.ok_or_else(|| refuse(format_args!("{input} is not a tensor")))?;
        let dims =
            spec.dims().map(|dim| if let Dim::Fixed(size) = dim { Some(size) } else { None });
        let dims: Vec<usize> = dims.collect::<Option<_>>().ok_or_else(|| {
            refuse(format_args!("{input} has a dynamic shape, which --shape can fix"))
        })?;
        let tensor = yuree_core::Shape::new(&dims).map(|shape| TensorType { shape, element }).ok();
        let tensor = tensor.filter(|it| it.byte_length() < MOST_MEMORY_BYTES.into());
        tensor.ok_or_else(|| refuse(format_args!("{input} is too large")))
    };
    export.input_specs().enumerate().map(input_type).collect()
}

/// A program has one name for signed integers.
fn without_sign_mark(element: ElementType) -> ElementType {
    let plain = ElementType::from_name(&format!("i{}", element.bits()));
    plain.filter(|_| element.class() == ElementClass::Signed).unwrap_or(element)
}
