//! The targets that read a file or a text, and run nothing from it.

use std::fs;

use yuree_core::parameters::Parameter;
use yuree_core::{ElementClass, Module, Runtime, ValueType};
use yuree_cpu::{Access, ElfImage};
use yuree_std::{HostTensor, Parameters, npy, npz, text};

use super::accepted;

/// Larger images and tensors are allowed, but would only test the machine's memory.
const MOST_BYTES: usize = 1 << 18;

/// A module that parses has every table entry that it counts, and verifying it ends.
pub fn module(file: &[u8]) -> bool {
    let Some(module) = accepted(Module::parse(file)) else { return false };
    assert!(module.name().len() <= file.len());
    assert_eq!(module.exports().count(), module.export_count() as usize);
    assert_eq!(module.imports().count(), module.import_count() as usize);
    assert!(module.executable_formats().count() <= module.constants().count());
    for index in 0..module.function_count() {
        assert!(module.function(index).is_some() && module.signature(index).is_some());
    }
    for export in module.exports().take(64) {
        assert_eq!(module.find_export(export.name()).unwrap().name(), export.name());
        assert!(export.arguments().count() <= export.signature().arguments.len());
        assert_eq!(export.results().count(), export.signature().results.len());
        assert!(export.attribute("iree.abi.declaration").is_none_or(|it| it.len() < file.len()));
    }
    let mut arena = vec![0; 1 << 14];
    let mut runtime = Runtime::without_device(&mut arena);
    accepted(runtime.start_load(file));
    assert_eq!(runtime.memory().used, 0, "a load that was given up kept memory");
    true
}

/// The parameters of an `.irpa`, `.safetensors` or `.gguf` file lie inside it.
pub fn parameters(bytes: &[u8]) -> bool {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let Some(parameters) = accepted(Parameters::open("model", &file)) else { return false };
    for name in ["", "counts", "layer.0/shift", "quantised", "scale"] {
        if let Some(Parameter::Stored(range)) = parameters.file().unwrap().find(name.as_bytes()) {
            assert!(bytes.get(range.clone()).is_some(), "{name} is at {range:?}");
        }
    }
    true
}

/// An image is written only inside its segments, and its entry point is code.
pub fn elf(file: &[u8]) -> bool {
    const GAP: u8 = 0xEE;
    let Some(elf) = accepted(ElfImage::parse(file)) else { return false };
    let is_entry = |(place, access): (std::ops::Range<usize>, _)| {
        place.contains(&elf.query()) && access == Access::Execute
    };
    assert!(elf.segments().any(is_entry));

    let mut image = vec![GAP; elf.length().min(MOST_BYTES)];
    let is_written = accepted(elf.write(&mut image, 0x2000_0000)).is_some();
    if elf.length() <= MOST_BYTES {
        elf.segments().for_each(|(place, _)| image[place].fill(GAP));
    }
    assert!(image == vec![GAP; image.len()], "bytes between the segments were written");
    is_written
}

/// A value in text or in a NumPy file can be printed, and what is printed parses again.
pub fn values(mut input: &[u8]) -> bool {
    let tensor = if npz::is_npz(input) {
        let arrays = accepted(npz::unpack(input, None)).and_then(|mut arrays| arrays.pop());
        arrays.and_then(|(_, array)| accepted(npy::read(&mut &array[..])))
    } else if npy::is_npy(input) {
        accepted(npy::read(&mut input))
    } else {
        literal(&String::from_utf8_lossy(input))
    };
    tensor.inspect(survives_printing).is_some()
}

fn literal(text: &str) -> Option<HostTensor> {
    let sizes = text.split('=').next()?.split(['x', 'X', '×', '<', '&']);
    let count = sizes.flat_map(|size| size.trim().parse()).fold(1, usize::saturating_mul);
    // Past 2^36 elements, any tensor is refused before it is made.
    if (MOST_BYTES / 16..1 << 36).contains(&count) {
        return None;
    }
    // These marks name files, which the fuzzer must not make the reader look at.
    if !text.contains(['@', '+', '*', '/', '\\']) {
        use ValueType::{F32, F64, I32, I64, Ref};
        for wanted in [I32, I64, F32, F64, Ref] {
            accepted(text::Reader::new(&[wanted]).read(text));
        }
    }
    accepted(text.parse())
}

fn survives_printing(tensor: &HostTensor) {
    let printed = text::display(&tensor.view(), MOST_BYTES).to_string();
    if printed.contains("...") {
        return;
    }
    let again: HostTensor = printed.parse().unwrap_or_else(|error| panic!("{printed}: {error}"));
    assert_eq!(again.tensor_type(), tensor.tensor_type());
    // Floats are printed to six digits.
    use ElementClass::{Signed, Signless, Unsigned};
    if matches!(tensor.tensor_type().element.class(), Signed | Signless | Unsigned) {
        assert_eq!(again.bytes(), tensor.bytes(), "{printed}");
    }
}
