//! The tables of a module, and the flatbuffer that holds them.

use flatbuffers::{
    FlatBufferBuilder, TableFinishedWIPOffset, WIPOffset, field_index_to_field_offset as slot,
};
use yuree_core::vm::isa::{IMPORT_BIT, Op};

use super::imports;
use super::syntax::{self, Header};

const BYTECODE_VERSION: u32 = 17 << 16;
const NEEDS_F32: u32 = 1;
const NEEDS_F64: u32 = 2;
const MAY_YIELD: u32 = 4;
const UNWINDS: u32 = 8;
const REQUIRED: u32 = 1;
const OPTIONAL: u32 = 2;

type Table = WIPOffset<TableFinishedWIPOffset>;

#[derive(Default)]
pub struct ModuleParts<'s> {
    pub headers: Vec<Header<'s>>,
    pub code: Vec<Code>,
    pub imports: Vec<Import>,
    /// Each segment with the operand that names it: `$name` or a quoted string.
    pub rodata: Vec<(String, Vec<u8>)>,
    pub global_bytes: i32,
    pub global_refs: i32,
    types: Vec<String>,
    extensions: u32,
}

pub struct Import {
    pub name: String,
    pub signature: String,
    pub optional: bool,
}

pub struct Code {
    pub bytes: Vec<u8>,
    pub blocks: u16,
    pub words: u16,
    pub refs: u16,
}

impl ModuleParts<'_> {
    pub fn require(&mut self, op: Op) {
        self.extensions |= match op.encoding().0 {
            None => 0,
            prefix if prefix == Op::AddF32.encoding().0 => NEEDS_F32,
            _ => NEEDS_F64,
        };
    }

    pub fn rodata_ordinal(&mut self, word: &str) -> u32 {
        let known = self.rodata.iter().position(|(name, _)| name == word);
        known.unwrap_or_else(|| {
            assert!(word.starts_with('"'), "`{word}` is neither data nor a ref written earlier");
            self.rodata.push((word.to_owned(), word.trim_matches('"').into()));
            self.rodata.len() - 1
        }) as u32
    }

    pub fn type_ordinal(&mut self, name: &str) -> u32 {
        let known = self.types.iter().position(|known| known == name);
        known.unwrap_or_else(|| {
            self.types.push(name.to_owned());
            self.types.len() - 1
        }) as u32
    }

    /// The ordinal and signature of a function or an import. A number is taken as the ordinal.
    pub fn callee(&mut self, name: &str) -> (u32, String) {
        if let Some(ordinal) = syntax::integer(name) {
            return (ordinal as u32, "0v_v".to_owned());
        }
        if let Some(index) = self.headers.iter().position(|header| header.name == name) {
            return (index as u32, signature(&self.headers[index]));
        }
        let known = self.imports.iter().position(|import| import.name == name);
        let index = known.unwrap_or_else(|| {
            let signature =
                imports::signature(name).unwrap_or_else(|| panic!("`{name}` is not declared"));
            self.imports.push(Import {
                name: name.to_owned(),
                signature: signature.to_owned(),
                optional: false,
            });
            self.imports.len() - 1
        });
        (index as u32 | IMPORT_BIT, self.imports[index].signature.clone())
    }

    /// Writes a `BytecodeModuleDef`. The slot numbers are those of IREE's schema.
    pub fn finish(&self) -> Vec<u8> {
        let requirements = self.extensions | MAY_YIELD | UNWINDS;
        let builder = &mut FlatBufferBuilder::new();
        let name = builder.create_string("module");
        let types = vector(builder, &self.types, |builder, name| strings(builder, &[name]));
        let imports = vector(builder, &self.imports, import_table);
        let exported = self.headers.iter().zip(0..).filter(|(header, _)| header.exported);
        let exports = vector(builder, exported, export_table);
        let signatures = vector(builder, &self.headers, |builder, header| {
            signature_table(builder, &signature(header), &header.attributes)
        });
        let rodata =
            vector(builder, &self.rodata, |builder, (_, bytes)| rodata_table(builder, bytes));

        let table = builder.start_table();
        builder.push_slot(slot(0), self.global_bytes, 0);
        builder.push_slot(slot(1), self.global_refs, 0);
        let state = builder.end_table(table);

        let (mut bytecode, mut descriptors) = (Vec::new(), Vec::<[u32; 5]>::new());
        for code in &self.code {
            descriptors.push([
                bytecode.len() as u32,
                code.bytes.len() as u32,
                requirements,
                u32::from(code.blocks) << 16,
                u32::from(code.refs) << 16 | u32::from(code.words),
            ]);
            bytecode.extend(&code.bytes);
            bytecode.resize(bytecode.len().next_multiple_of(8), 0);
        }
        let bytecode = builder.create_vector(&bytecode);
        // A vector of structs counts the structs, not the words that make them up.
        builder.start_vector::<u32>(descriptors.as_flattened().len());
        for &word in descriptors.as_flattened().iter().rev() {
            builder.push(word);
        }
        let descriptors = builder.end_vector::<u32>(descriptors.len());

        let table = builder.start_table();
        builder.push_slot_always(slot(0), name);
        builder.push_slot_always(slot(2), requirements);
        builder.push_slot_always(slot(4), types);
        builder.push_slot_always(slot(6), imports);
        builder.push_slot_always(slot(7), exports);
        builder.push_slot_always(slot(8), signatures);
        builder.push_slot_always(slot(9), rodata);
        builder.push_slot_always(slot(11), state);
        builder.push_slot_always(slot(12), descriptors);
        builder.push_slot_always(slot(13), BYTECODE_VERSION);
        builder.push_slot_always(slot(14), bytecode);
        let root = builder.end_table(table);
        builder.finish_size_prefixed(root, Some("IREE"));
        builder.finished_data().to_vec()
    }
}

fn signature(header: &Header) -> String {
    let or_void = |letters: String| if letters.is_empty() { "v".to_owned() } else { letters };
    let arguments = header.arguments.iter().map(|(_, letter)| letter).collect();
    format!("0{}_{}", or_void(arguments), or_void(header.results.clone()))
}

fn vector<'f, T>(
    builder: &mut FlatBufferBuilder<'f>,
    items: impl IntoIterator<Item = T>,
    write: impl Fn(&mut FlatBufferBuilder<'f>, T) -> Table,
) -> WIPOffset<flatbuffers::UnionWIPOffset> {
    let tables: Vec<Table> = items.into_iter().map(|item| write(builder, item)).collect();
    builder.create_vector(&tables).as_union_value()
}

/// A table whose fields are all strings.
fn strings(builder: &mut FlatBufferBuilder, fields: &[&str]) -> Table {
    let fields: Vec<_> = fields.iter().map(|text| builder.create_string(text)).collect();
    let table = builder.start_table();
    for (field, index) in fields.into_iter().zip(0..) {
        builder.push_slot_always(slot(index), field);
    }
    builder.end_table(table)
}

fn signature_table(
    builder: &mut FlatBufferBuilder,
    signature: &str,
    attributes: &[(&str, &str)],
) -> Table {
    let signature = builder.create_string(signature);
    let attributes = vector(builder, attributes, |builder, (key, value)| {
        strings(builder, &[key, value.trim_matches('"')])
    });
    let table = builder.start_table();
    builder.push_slot_always(slot(0), signature);
    builder.push_slot_always(slot(1), attributes);
    builder.end_table(table)
}

fn import_table(builder: &mut FlatBufferBuilder, import: &Import) -> Table {
    let name = builder.create_string(&import.name);
    let signature = signature_table(builder, &import.signature, &[]);
    let table = builder.start_table();
    builder.push_slot_always(slot(0), name);
    builder.push_slot_always(slot(1), signature);
    builder.push_slot(slot(2), if import.optional { OPTIONAL } else { REQUIRED }, REQUIRED);
    builder.end_table(table)
}

fn export_table(builder: &mut FlatBufferBuilder, (header, ordinal): (&Header, i32)) -> Table {
    let name = builder.create_string(header.name);
    let table = builder.start_table();
    builder.push_slot_always(slot(0), name);
    builder.push_slot(slot(1), ordinal, 0);
    builder.end_table(table)
}

fn rodata_table(builder: &mut FlatBufferBuilder, bytes: &[u8]) -> Table {
    let bytes = builder.create_vector(bytes);
    let table = builder.start_table();
    builder.push_slot_always(slot(2), bytes);
    builder.end_table(table)
}
