//! Reads `cuda-nvptx-fb` executables. Fields are numbered as in IREE's `cuda_executable_def.fbs`.

use std::ffi::CString;

use yuree_core::format::flatbuffer::Table;
use yuree_gpu::Error::Damaged;
use yuree_gpu::{Error, container};

const EXPORTS: usize = 0;
const MODULES: usize = 1;

pub struct Executable<'a> {
    /// The PTX of each module.
    pub modules: Vec<CString>,
    pub exports: Vec<Export<'a>>,
}

pub struct Export<'a> {
    /// The name that programs look up.
    pub name: &'a str,
    /// The name in the PTX, which allows fewer characters.
    pub symbol: CString,
    /// A position in [`Executable::modules`].
    pub module: usize,
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub constants: usize,
    pub bindings: usize,
}

impl<'a> Executable<'a> {
    pub fn parse(code: &'a [u8]) -> Result<Self, Error> {
        let root = container::root(code, *b"CDA1")?;
        let modules: Vec<_> = root.tables(MODULES).map(ptx).collect::<Result<_, _>>()?;
        let exports = root.tables(EXPORTS).map(|table| export(table, modules.len()));
        Ok(Self { exports: exports.collect::<Result<_, _>>()?, modules })
    }
}

fn ptx(module: Table<'_>) -> Result<CString, Error> {
    let text = module.bytes(0).and_then(|bytes| bytes.split(|&byte| byte == 0).next());
    let text = text.filter(|text| !text.is_empty()).and_then(|text| CString::new(text).ok());
    text.ok_or(Damaged("a module has no PTX"))
}

fn export(table: Table<'_>, modules: usize) -> Result<Export<'_>, Error> {
    let number = |field| table.u32(field).unwrap_or(0);
    let symbol = container::name(table, 1).ok_or(Damaged("a kernel has no name"))?;
    let block = table.inline::<12>(2).ok_or(Damaged("a kernel has no block size"))?;
    if number(0) as usize >= modules {
        return Err(Damaged("a kernel names a missing module"));
    }
    Ok(Export {
        name: container::name(table, 7).unwrap_or(symbol),
        symbol: CString::new(symbol).expect("names hold no control characters"),
        module: number(0) as usize,
        block: std::array::from_fn(|axis| u32::from_le_bytes(block.as_chunks().0[axis])),
        shared_bytes: number(3),
        constants: number(4) as usize,
        bindings: table.items(5, 8).map_or(0, |flags| flags.len() / 8),
    })
}
