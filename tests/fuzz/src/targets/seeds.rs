//! Sound inputs, from the project's own fixtures and from the programs in `tests/fuzz/seeds`.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;
use yuree_conformance::assembler::{assemble, assemble_with};
use yuree_convolutions::{Case, MOST_BYTES};
use yuree_core::Module;
use yuree_std::{HostTensor, npy, npz};

const LITERALS: [&str; 12] = [
    "7",
    "-0x1.8p3",
    "(null)",
    "&2x2xf32",
    "2x0x3xi16",
    "2x2xf32=[1 -2.5e3][nan inf]",
    "tensor<2 x ui64>=18446744073709551615, 0",
    "3xi8=-128 255 0x7f",
    "2xi1=true 0",
    "2xbf16=1.5",
    "2xf8E4M3FN=448 -0",
    "2x*16=ABCD 0001",
];

/// Every module that is checked in, and the programs.
pub fn modules(checkout: &Path) -> Vec<Vec<u8>> {
    [files(checkout, &["vmfb"]), written_programs()].concat()
}

/// The modules that need no native or GPU driver.
pub fn programs(checkout: &Path) -> Vec<Vec<u8>> {
    let mut modules = modules(checkout);
    modules.retain(|file| {
        let Ok(module) = Module::parse(file) else { return false };
        let formats = Vec::from_iter(module.executable_formats());
        formats.is_empty() || formats.contains(&"vmvx-bytecode-fb")
    });
    modules
}

/// Programs that use the instructions and imports which compiled fixtures do not.
pub fn written_programs() -> Vec<Vec<u8>> {
    let kernels = assemble(include_str!("../../seeds/kernels.txt"));
    let sources = [
        include_str!("../../seeds/hal.txt"),
        include_str!("../../seeds/modules.txt"),
        include_str!("../../seeds/vm.txt"),
    ];
    let with_kernels = |source: &str| match source.contains("$kernels") {
        true => assemble_with(source, &[("kernels", &kernels)]),
        false => assemble(source),
    };
    sources.map(with_kernels).into()
}

/// Every `.vmla` file that is checked in, and some of one convolution.
pub fn vmla_files(checkout: &Path) -> Vec<Vec<u8>> {
    let generated = (0..24).map(|seed| Case::new(seed).program(&mut [0; MOST_BYTES]).to_vec());
    files(checkout, &["vmla"]).into_iter().chain(generated).collect()
}

pub fn elf_files(checkout: &Path) -> Vec<Vec<u8>> {
    let modules = files(checkout, &["vmfb"]);
    let constants =
        modules.iter().flat_map(|file| Module::parse(file)).flat_map(|it| it.constants());
    constants.filter(|bytes| bytes.starts_with(b"\x7fELF")).map(Vec::from).collect()
}

pub fn parameters(checkout: &Path) -> Vec<Vec<u8>> {
    files(checkout, &["gguf", "irpa", "safetensors"])
}

pub fn values(checkout: &Path) -> Vec<Vec<u8>> {
    let tensor: HostTensor = "2x3xi16=1 2 3 4 5 6".parse().unwrap();
    let mut array = Vec::new();
    npy::write(&mut array, &tensor.view()).unwrap();
    let archive = npz::append(Vec::new(), &tensor.view()).unwrap();
    [LITERALS.map(Vec::from).into(), vec![array, archive], files(checkout, &["npy"])].concat()
}

fn files(checkout: &Path, extensions: &[&str]) -> Vec<Vec<u8>> {
    let folders = ["drivers", "examples", "platform", "tests"].map(|folder| checkout.join(folder));
    let entries = folders.iter().flat_map(|folder| {
        let tree = WalkDir::new(folder).sort_by_file_name().into_iter();
        tree.filter_entry(|entry| entry.file_name() != "target")
    });
    let paths = entries.map(|entry| entry.unwrap().into_path());
    let is_wanted =
        |path: &Path| extensions.iter().any(|&it| path.extension() == Some(it.as_ref()));
    paths.filter(|path| is_wanted(path)).map(|path| fs::read(path).unwrap()).collect()
}
