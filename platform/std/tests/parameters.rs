//! Weights in each format, on each driver. `fixtures/make_weights.py` writes the files.

use std::fs;
use std::path::{Path, PathBuf};

use yuree_core::hal::Device;
use yuree_core::parameters::Parameter;
use yuree_core::{Runtime, Tensor};
use yuree_cpu::{Cpu, HostLoader};
use yuree_std::{MappedFile, Parameters};
use yuree_vmla::Vmla;

const FILES: [&str; 4] = ["weights.irpa", "splat.irpa", "weights.safetensors", "weights.gguf"];

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(name)
}

fn open(bytes: &[u8]) -> Result<Parameters, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("weights"), bytes).unwrap();
    Parameters::open("model", folder.path().join("weights")).map_err(|error| error.to_string())
}

fn read(name: &str) -> Vec<u8> {
    fs::read(fixture(name)).unwrap()
}

/// Runs `apply` on each driver, with loaded and with gathered weights. All must end alike.
#[allow(unsafe_code)]
fn apply(files: &[Parameters]) -> Result<(), String> {
    // SAFETY: the modules are our own.
    let (mut cpu, mut vmla) = (unsafe { Cpu::new(HostLoader::new()) }, Vmla::new());
    let mut devices: Vec<&mut dyn Device> = vec![&mut vmla];
    if cfg!(all(target_arch = "x86_64", unix)) {
        devices.push(&mut cpu);
    } else {
        eprintln!("SKIPPED: parameters on cpu, since the fixtures are built for x86-64");
    }
    let mut outcomes = Vec::new();
    for device in devices {
        for module in ["load.vmfb", "gather.vmfb"] {
            let (module, mut arena) =
                (MappedFile::open(fixture(module)).unwrap(), vec![7; 1 << 17]);
            let mut runtime = Runtime::new(&mut arena, device);
            files.iter().for_each(|it| runtime.add_parameters(it.file().unwrap()).unwrap());
            outcomes.push(runtime.load(&module).map_err(|error| error.to_string()).map(|()| {
                let input = Tensor::new(&[64], &[8.0f32; 64]).unwrap();
                let outputs = runtime.call("apply", &[input.into()]).unwrap();
                let expected = Vec::from_iter((0..64).map(|index| 2.0 * index as f32 + 1.5));
                assert_eq!(outputs.slice::<f32>(0).unwrap(), expected);
            }));
        }
    }
    assert!(outcomes.iter().all(|outcome| *outcome == outcomes[0]), "{outcomes:?}");
    outcomes.remove(0)
}

/// A `.safetensors` file of bytes, whose data starts `offset` bytes after a multiple of 64.
fn safetensors(offset: usize, tensors: &[(&str, &[u8])]) -> Parameters {
    let (mut entries, mut data) = (Vec::new(), Vec::new());
    for (name, bytes) in tensors {
        let (length, range) = (bytes.len(), [data.len(), data.len() + bytes.len()]);
        entries.push(format!(
            r#""{name}":{{"dtype":"U8","shape":[{length}],"data_offsets":{range:?}}}"#
        ));
        data.extend(*bytes);
    }
    let header = format!("{:1$}", format!("{{{}}}", entries.join(",")), 256 - 8 + offset);
    open(&[&(header.len() as u64).to_le_bytes(), header.as_bytes(), &data].concat()).unwrap()
}

fn weights() -> [Vec<u8>; 2] {
    let scale = (0..64).flat_map(|index| (index as f32 / 4.0).to_le_bytes());
    [scale.collect(), 1.5f32.to_le_bytes().repeat(64)]
}

#[test]
fn each_format_gives_the_same_answer() {
    for name in FILES {
        assert_eq!(apply(&[Parameters::open("model", fixture(name)).unwrap()]), Ok(()), "{name}");
    }
}

#[test]
fn data_may_lie_at_any_offset() {
    let [scale, shift] = weights();
    for offset in [0, 1, 2, 4, 8, 34] {
        let file = safetensors(offset, &[("scale", &scale), ("layer.0/shift", &shift)]);
        assert_eq!(apply(&[file]), Ok(()));
    }
}

#[test]
fn a_scope_may_have_several_files() {
    let [scale, shift] = weights();
    let shards = [("scale", &*scale), ("layer.0/shift", &shift), ("scale", &shift)];
    assert_eq!(apply(&shards.map(|tensor| safetensors(0, &[tensor]))), Ok(()));
}

#[test]
fn what_the_module_misses_is_named() {
    let [scale, shift] = weights();
    let cases = [
        (Parameters::open("", fixture("weights.irpa")).unwrap(), "from scope `model`"),
        (safetensors(0, &[("scale", &scale)]), "has the parameter `layer.0/shift`"),
        (
            safetensors(0, &[("scale", &scale[..128]), ("layer.0/shift", &shift)]),
            "reads 256 bytes of the parameter `scale`, which has 128",
        ),
    ];
    for (file, words) in cases {
        let error = apply(&[file]).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn gguf_types_give_each_tensor_its_length() {
    let parameters = Parameters::open("", fixture("weights.gguf")).unwrap();
    let length = |name: &str| match parameters.file().unwrap().find(name.as_bytes()) {
        Some(Parameter::Stored(range)) => range.len(),
        other => panic!("{other:?}"),
    };
    assert_eq!(["quantised", "counts"].map(length), [2 * 34, 3 * 2]);
}

#[test]
fn other_files_are_refused_with_the_way_out() {
    let gguf = |version: [u8; 4]| [b"GGUF", &version, &read("weights.gguf")[8..]].concat();
    let cases = [
        (Vec::new(), "not a parameter file"),
        (read("load.vmfb"), "not a parameter file"),
        (b"version https://git-lfs.github.com/spec/v1\n".into(), "git lfs pull"),
        (gguf([1, 0, 0, 0]), "its version is 1"),
        (gguf([0, 0, 0, 3]), "big-endian"),
        (read("weights.gguf")[..1000].into(), ".gguf file: it is truncated"),
        (read("weights.irpa")[..600].into(), ".irpa archive: it is truncated"),
        (read("weights.safetensors")[..600].into(), "not a usable .safetensors file"),
    ];
    for (bytes, words) in cases {
        let error = open(&bytes).unwrap_err();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn a_damaged_file_is_refused_or_stays_within_itself() {
    let mut random = fastrand::Rng::with_seed(2);
    for name in FILES {
        let mut refusals = 0;
        for _ in 0..200 {
            let mut bytes = read(name);
            for _ in 0..random.usize(1..4) {
                bytes[random.usize(..420)] = [0, 0xFF, random.u8(..)][random.usize(..3)];
            }
            match open(&bytes).map(|it| it.file().unwrap().find(b"scale")) {
                Ok(Some(Parameter::Stored(range))) => assert!(bytes.get(range).is_some()),
                outcome => refusals += u32::from(outcome.is_err()),
            }
        }
        assert!(refusals > 0, "{name}");
    }
}
