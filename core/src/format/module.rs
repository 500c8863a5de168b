//! The tables of a bytecode module.

use core::ops::Range;

use bytemuck::{Pod, Zeroable};

use super::flatbuffer::{Table, Vector, array};
use super::{Signature, ValueType, container};
use crate::{Defect, Error, limits};

/// Field numbers in the module's schema.
mod field {
    pub const NAME: usize = 0;
    pub const TYPES: usize = 4;
    pub const IMPORTS: usize = 6;
    pub const EXPORTS: usize = 7;
    pub const SIGNATURES: usize = 8;
    pub const RODATA: usize = 9;
    pub const STATE: usize = 11;
    pub const DESCRIPTORS: usize = 12;
    pub const BYTECODE_VERSION: usize = 13;
    pub const BYTECODE: usize = 14;

    pub const STATE_GLOBAL_BYTES: usize = 0;
    pub const STATE_GLOBAL_REFS: usize = 1;
    pub const IMPORT_SIGNATURE: usize = 1;
    pub const IMPORT_FLAGS: usize = 2;
    pub const EXPORT_FUNCTION: usize = 1;
    pub const SIGNATURE_TEXT: usize = 0;
    pub const SIGNATURE_ATTRIBUTES: usize = 1;
    pub const ATTRIBUTE_VALUE: usize = 1;
    pub const RODATA_EMBEDDED: usize = 2;
    pub const RODATA_OFFSET: usize = 3;
    pub const RODATA_LENGTH: usize = 4;
}

/// The major versions of bytecode from compilers 3.0 to 3.14. Later ones only add instructions.
const OLDEST_BYTECODE: u16 = 15;
const NEWEST_BYTECODE: u16 = 17;
const OPTIONAL_IMPORT: u32 = 2;
const FORMAT_PREFIXES: [&str; 9] = [
    "vmvx-",
    "embedded-elf-",
    "system-",
    "static",
    "cuda-",
    "vulkan-",
    "rocm-",
    "metal-",
    "webgpu-",
];

/// A compiled module, read in place.
///
/// Parsing checks the tables; the bytecode is verified when the module is loaded.
///
/// ```
/// # let file = include_bytes!("../../../examples/digits/digits.vmfb");
/// let module = yuree_core::Module::parse(file)?;
/// assert!(module.find_export("predict").is_some());
/// assert!(module.executable_formats().eq(["vmvx-bytecode-fb"]));
/// # Ok::<(), yuree_core::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct Module<'a> {
    file: &'a [u8],
    layout: Layout,
}

/// Where a module's tables lie. It holds no addresses, so it can be kept in the arena.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Layout {
    flatbuffer_start: u32,
    flatbuffer_length: u32,
    external_rodata: u32,
    types: Vector,
    imports: Vector,
    exports: Vector,
    signatures: Vector,
    rodata: Vector,
    descriptors: Vector,
    bytecode: Vector,
    pub global_bytes: u32,
    pub global_refs: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Descriptor {
    offset: u32,
    length: u32,
    requirements: u32,
    reserved: u16,
    blocks: u16,
    registers: u16,
    ref_registers: u16,
}

/// A bytecode function.
#[derive(Clone, Copy, Debug)]
pub struct Function<'a> {
    /// Its instructions, perhaps with zeros after the last.
    pub code: &'a [u8],
    /// Where `code` starts in the bytecode of the whole module.
    pub offset: u32,
    /// How many 32-bit registers its frame has.
    pub registers: u16,
    /// How many ref registers its frame has.
    pub ref_registers: u16,
}

/// A function that the module expects from a native module.
#[derive(Clone, Copy, Debug)]
pub struct Import<'a> {
    /// The native module's name, a dot, and the function's name.
    pub name: &'a str,
    /// Its calling convention, as the module spells it.
    pub convention: &'a [u8],
    /// What it takes and gives.
    pub signature: Signature<'a>,
    /// Whether the module loads without it.
    pub optional: bool,
}

/// A function that the module offers.
#[derive(Clone, Copy)]
pub struct Export<'a> {
    name: &'a str,
    function: u32,
    signature: Signature<'a>,
    details: Table<'a>,
}

impl<'a> Module<'a> {
    /// Reads the tables of a `.vmfb` file.
    pub fn parse(file: &'a [u8]) -> Result<Self, Error> {
        let (range, external_rodata) = container::locate(file)?;
        let root = Table::behind(&file[range.clone()], 0).ok_or(Defect::Table)?;
        let version = root.u32(field::BYTECODE_VERSION).ok_or(Defect::Table)?;
        let (major, minor) = ((version >> 16) as u16, version as u16);
        if !(OLDEST_BYTECODE..=NEWEST_BYTECODE).contains(&major) || minor != 0 {
            return Err(Error::UnsupportedVersion { major, minor });
        } else if major != NEWEST_BYTECODE && !cfg!(feature = "older-compilers") {
            return Err(Error::MissingFeature { feature: "older-compilers" });
        }
        let vector = |field, item_size| match root.vector(field, item_size) {
            None if root.has(field) => Err(Defect::Table),
            vector => Ok(vector.unwrap_or_default()),
        };
        let state = |field| root.table(field::STATE).and_then(|state| state.u32(field));
        let layout = Layout {
            flatbuffer_start: range.start as u32,
            flatbuffer_length: range.len() as u32,
            external_rodata: external_rodata.try_into().map_err(|_| Defect::Table)?,
            types: vector(field::TYPES, 4)?,
            imports: vector(field::IMPORTS, 4)?,
            exports: vector(field::EXPORTS, 4)?,
            signatures: vector(field::SIGNATURES, 4)?,
            rodata: vector(field::RODATA, 4)?,
            descriptors: vector(field::DESCRIPTORS, size_of::<Descriptor>())?,
            bytecode: vector(field::BYTECODE, 1)?,
            global_bytes: state(field::STATE_GLOBAL_BYTES).unwrap_or(0),
            global_refs: state(field::STATE_GLOBAL_REFS).unwrap_or(0),
        };
        let module = Self { file, layout };
        module.check_tables()?;
        Ok(module)
    }

    fn check_tables(&self) -> Result<(), Defect> {
        let mut code_bytes = 0u64;
        for index in 0..self.function_count() {
            code_bytes += self.function(index).ok_or(Defect::Table)?.code.len() as u64;
            self.signature(index).filter(|it| it.is_fixed()).ok_or(Defect::Signature)?;
        }
        // Functions that shared their code could make verifying take quadratic time.
        let complete = code_bytes <= self.layout.bytecode.count.into()
            && (0..self.type_count()).all(|index| self.type_name(index).is_some())
            && (0..self.import_count()).all(|index| self.import(index).is_some())
            && (0..self.export_count()).all(|index| self.export(index).is_some());
        if !complete {
            return Err(Defect::Table);
        }
        (0..self.rodata_count()).try_for_each(|index| self.rodata_range(index).map(drop))
    }

    #[inline]
    pub(crate) fn from_layout(file: &'a [u8], layout: Layout) -> Self {
        Self { file, layout }
    }

    pub(crate) fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The module's name.
    pub fn name(&self) -> &'a str {
        Table::behind(self.flatbuffer(), 0).and_then(name).unwrap_or_default()
    }

    /// Every export, the module's initialiser included.
    pub fn exports(&self) -> impl Iterator<Item = Export<'a>> + use<'a> {
        let module = *self;
        (0..).map_while(move |index| module.export(index))
    }

    /// The export at position `index`.
    #[doc(hidden)]
    pub fn export(&self, index: u32) -> Option<Export<'a>> {
        let table = self.layout.exports.table(self.flatbuffer(), index)?;
        let function = table.u32(field::EXPORT_FUNCTION).unwrap_or(0);
        self.function(function)?;
        let details = self.layout.signatures.table(self.flatbuffer(), function)?;
        // Exports that shared a long list could make loading take quadratic time.
        let attributes = details.vector(field::SIGNATURE_ATTRIBUTES, 4).unwrap_or_default();
        (attributes.len() <= limits::ATTRIBUTES).then_some(())?;
        Some(Export { name: name(table)?, function, signature: signature(details)?, details })
    }

    /// How many exports there are.
    #[doc(hidden)]
    pub fn export_count(&self) -> u32 {
        self.layout.exports.count
    }

    /// The name of the export at position `index`, which is quicker to get than the export.
    #[doc(hidden)]
    pub fn export_name(&self, index: u32) -> Option<&'a [u8]> {
        self.layout.exports.table(self.flatbuffer(), index)?.bytes(field::NAME)
    }

    /// The export called `name`.
    pub fn find_export(&self, name: &str) -> Option<Export<'a>> {
        let is_it = |&index: &u32| self.export_name(index) == Some(name.as_bytes());
        self.export((0..self.export_count()).find(is_it)?)
    }

    /// The constant segments: weights, strings and executables.
    pub fn constants(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        let module = *self;
        (0..self.rodata_count()).filter_map(move |index| module.rodata(index))
    }

    /// The formats of the module's kernels, such as `vmvx-bytecode-fb`.
    ///
    /// A module has no table of these; they are among the strings that its initialiser uses.
    pub fn executable_formats(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        let names = self.constants().filter(|bytes| bytes.len() <= 48).flat_map(str::from_utf8);
        names.filter(|&name| {
            FORMAT_PREFIXES.iter().any(|&prefix| {
                name == prefix || (prefix.ends_with('-') && name.starts_with(prefix))
            })
        })
    }

    /// How many functions the module imports.
    #[doc(hidden)]
    pub fn import_count(&self) -> u32 {
        self.layout.imports.count
    }

    /// Every import.
    pub fn imports(&self) -> impl Iterator<Item = Import<'a>> {
        (0..).map_while(|index| self.import(index))
    }

    /// The import at position `index`.
    #[doc(hidden)]
    pub fn import(&self, index: u32) -> Option<Import<'a>> {
        let table = self.layout.imports.table(self.flatbuffer(), index)?;
        let convention = convention(table.table(field::IMPORT_SIGNATURE)?);
        Some(Import {
            name: name(table)?,
            convention,
            signature: Signature::split(convention)?,
            optional: table.u32(field::IMPORT_FLAGS).unwrap_or(0) & OPTIONAL_IMPORT != 0,
        })
    }

    /// How many bytecode functions the module has.
    #[doc(hidden)]
    pub fn function_count(&self) -> u32 {
        self.layout.descriptors.count
    }

    /// The length of all functions' bytecode together.
    #[doc(hidden)]
    pub fn bytecode_length(&self) -> u32 {
        self.layout.bytecode.count
    }

    /// The bytecode function with number `index`.
    #[inline]
    #[doc(hidden)]
    pub fn function(&self, index: u32) -> Option<Function<'a>> {
        let Layout { descriptors, bytecode, .. } = self.layout;
        (index < descriptors.count).then_some(())?;
        let at = descriptors.start as usize + index as usize * size_of::<Descriptor>();
        let descriptor: [u8; size_of::<Descriptor>()] = array(self.flatbuffer(), at)?;
        let Descriptor { offset, length, registers, ref_registers, .. } =
            bytemuck::cast(descriptor);
        let bytecode = self.flatbuffer().get(bytecode.start as usize..)?.get(..bytecode.len())?;
        let code = bytecode.get(offset as usize..)?.get(..length as usize)?;
        Some(Function { code, offset, registers, ref_registers })
    }

    /// The signature of the bytecode function with number `index`.
    #[doc(hidden)]
    pub fn signature(&self, index: u32) -> Option<Signature<'a>> {
        signature(self.layout.signatures.table(self.flatbuffer(), index)?)
    }

    pub(crate) fn type_count(&self) -> u32 {
        self.layout.types.count
    }

    pub(crate) fn type_name(&self, index: u32) -> Option<&'a str> {
        name(self.layout.types.table(self.flatbuffer(), index)?)
    }

    pub(crate) fn rodata_count(&self) -> u32 {
        self.layout.rodata.count
    }

    fn rodata(&self, index: u32) -> Option<&'a [u8]> {
        self.file.get(self.rodata_range(index).ok()?)
    }

    /// Where in the file the constant segment with number `index` lies, if there is one.
    #[doc(hidden)]
    pub fn constant_range(&self, index: u32) -> Option<Range<usize>> {
        self.rodata_range(index).ok()
    }

    pub(crate) fn rodata_range(&self, index: u32) -> Result<Range<usize>, Defect> {
        let table = self.layout.rodata.table(self.flatbuffer(), index).ok_or(Defect::Table)?;
        if let Some(bytes) = table.vector(field::RODATA_EMBEDDED, 1) {
            let start = self.layout.flatbuffer_start as usize + bytes.start as usize;
            return Ok(start..start + bytes.len());
        } else if table.has(field::RODATA_EMBEDDED) {
            return Err(Defect::Table);
        }
        let length = table.u64(field::RODATA_LENGTH).unwrap_or(0);
        let offset = table.u64(field::RODATA_OFFSET).unwrap_or(0);
        let start = offset.saturating_add(self.layout.external_rodata.into());
        match start.checked_add(length) {
            _ if length == 0 => Ok(0..0),
            Some(end) if end <= self.file.len() as u64 => Ok(start as usize..end as usize),
            _ => Err(Defect::Truncated),
        }
    }

    #[inline]
    fn flatbuffer(&self) -> &'a [u8] {
        let rest = self.file.get(self.layout.flatbuffer_start as usize..).unwrap_or_default();
        rest.get(..self.layout.flatbuffer_length as usize).unwrap_or_default()
    }
}

impl<'a> Export<'a> {
    /// The name to call it by.
    pub fn name(&self) -> &'a str {
        self.name
    }

    /// Whether it is meant for users. Names that start with `__` are the compiler's own.
    pub fn is_public(&self) -> bool {
        !self.name.starts_with("__")
    }

    /// Whether it is one of the model's own functions, not a variant such as `main$async`.
    pub fn is_entry_point(&self) -> bool {
        self.is_public() && !self.name.contains('$')
    }

    /// The number of its bytecode function.
    #[doc(hidden)]
    pub fn function(&self) -> u32 {
        self.function
    }

    /// The signature of its bytecode function.
    #[doc(hidden)]
    pub fn signature(&self) -> Signature<'a> {
        self.signature
    }

    /// The type of each input that a caller gives.
    pub fn arguments(&self) -> impl Iterator<Item = ValueType> + use<'a> {
        self.signature.argument_types().take(self.argument_count())
    }

    pub(crate) fn argument_count(&self) -> usize {
        self.signature.arguments.len() - if self.takes_fences() { 2 } else { 0 }
    }

    /// The type of each result.
    pub fn results(&self) -> impl Iterator<Item = ValueType> + use<'a> {
        self.signature.result_types()
    }

    /// The value of an attribute, such as `iree.abi.declaration`.
    pub fn attribute(&self, key: &str) -> Option<&'a str> {
        str::from_utf8(self.attribute_bytes(key)?).ok()
    }

    /// As [`Export::attribute`], in a time that does not depend on the value's length.
    #[doc(hidden)]
    pub fn attribute_bytes(&self, key: &str) -> Option<&'a [u8]> {
        let mut attributes = self.details.tables(field::SIGNATURE_ATTRIBUTES);
        let attribute = attributes.find(|it| it.bytes(field::NAME) == Some(key.as_bytes()))?;
        attribute.bytes(field::ATTRIBUTE_VALUE)
    }

    /// Whether the last two arguments are fences to wait for and to signal, which the runtime adds.
    fn takes_fences(&self) -> bool {
        self.signature.arguments.ends_with(b"rr")
            && self.attribute_bytes("iree.abi.model") == Some(b"coarse-fences")
    }
}

fn name(table: Table<'_>) -> Option<&str> {
    let bytes = table.bytes(field::NAME).filter(|bytes| bytes.len() <= limits::NAME_LENGTH)?;
    str::from_utf8(bytes).ok()
}

fn convention(signature: Table<'_>) -> &[u8] {
    signature.bytes(field::SIGNATURE_TEXT).unwrap_or_default()
}

fn signature(table: Table<'_>) -> Option<Signature<'_>> {
    Signature::split(convention(table))
}
