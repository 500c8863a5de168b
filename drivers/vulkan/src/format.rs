//! Reads `vulkan-spirv-fb` executables. Fields are numbered as in IREE's `vulkan_executable_def.fbs`.

use ash::vk;
use yuree_core::format::flatbuffer::Table;
use yuree_gpu::Error::Damaged;
use yuree_gpu::{Error, container};

use crate::code::Code;
use crate::subgroups::{Subgroups, merge_identical_threads};
use crate::versions;

const PIPELINES: usize = 0;
const SET_LAYOUTS: usize = 1;
const PIPELINE_LAYOUTS: usize = 2;
const SHADER_MODULES: usize = 3;

/// All that one pipeline is made from.
#[derive(Clone)]
pub struct Shader {
    pub name: String,
    pub code: Code,
    /// `None` if any will do.
    pub subgroups: Option<Subgroups>,
    /// The binding number of each storage buffer in the one descriptor set.
    pub bindings: Vec<u32>,
    /// The number of 32-bit push constants.
    pub constants: usize,
}

pub fn shaders(code: &[u8]) -> Result<impl Iterator<Item = Result<Shader, Error>>, Error> {
    let root = container::root(code, *b"VKE1")?;
    Ok(root.tables(PIPELINES).map(move |pipeline| shader(root, pipeline)))
}

fn shader(root: Table<'_>, pipeline: Table<'_>) -> Result<Shader, Error> {
    let number = |field| pipeline.u32(field).unwrap_or(0);
    let module = item(root, SHADER_MODULES, number(0))?;
    let layout = item(root, PIPELINE_LAYOUTS, number(2))?;
    let bindings = match words(layout, 0, 4)[..] {
        [] => Vec::new(),
        [set] => item(root, SET_LAYOUTS, set)?.tables(0).map(binding).collect::<Result<_, _>>()?,
        _ => return Err(Damaged("a kernel has several descriptor sets")),
    };
    let ranges = words(layout, 1, 12);
    let ends = ranges.as_chunks().0.iter().map(|&[_, offset, size]| offset.saturating_add(size));
    let mut code = Code::parse(&words(module, 0, 4))?;
    versions::correct(&mut code);
    merge_identical_threads(&mut code);
    Ok(Shader {
        name: container::name(pipeline, 1).ok_or(Damaged("a kernel has no name"))?.to_owned(),
        subgroups: Subgroups::of(&code, number(3)),
        code,
        bindings,
        constants: ends.max().unwrap_or(0) as usize / 4,
    })
}

fn binding(binding: Table<'_>) -> Result<u32, Error> {
    let kind = binding.u32(1).map(|kind| vk::DescriptorType::from_raw(kind as i32));
    if kind != Some(vk::DescriptorType::STORAGE_BUFFER) || binding.u32(2) != Some(1) {
        return Err(Damaged("a binding is not one storage buffer"));
    }
    Ok(binding.u32(0).unwrap_or(0))
}

fn item(root: Table<'_>, field: usize, index: u32) -> Result<Table<'_>, Error> {
    root.tables(field).nth(index as usize).ok_or(Damaged("a kernel names a missing table"))
}

fn words(table: Table<'_>, field: usize, item_size: usize) -> Vec<u32> {
    let bytes = table.items(field, item_size).unwrap_or_default();
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}
