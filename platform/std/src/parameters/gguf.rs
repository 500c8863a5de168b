//! GGUF, versions 2 and 3: a header, keys with values, a table of tensors, and then their data.

use super::Index;

const DAMAGED: &str = "it is truncated or damaged; copy or save it again";
const DEFAULT_ALIGNMENT: u32 = 32;
const MOST_NESTING: u32 = 8;

/// The types of values that have no fixed size, and that of the alignment.
const UINT32: u32 = 4;
const STRING: u32 = 8;
const ARRAY: u32 = 9;

/// The elements in a block, and its bytes, for each type of tensor.
fn block(tensor_type: u32) -> Option<(u64, u64)> {
    Some(match tensor_type {
        24 => (1, 1),          // I8
        1 | 25 | 30 => (1, 2), // F16, I16, BF16
        0 | 26 => (1, 4),      // F32, I32
        27 | 28 => (1, 8),     // I64, F64
        2 | 20 => (32, 18),    // Q4_0, IQ4_NL
        3 => (32, 20),         // Q4_1
        6 => (32, 22),         // Q5_0
        7 => (32, 24),         // Q5_1
        8 => (32, 34),         // Q8_0
        9 => (32, 40),         // Q8_1
        10 => (256, 84),       // Q2_K
        11 | 21 => (256, 110), // Q3_K, IQ3_S
        12 => (256, 144),      // Q4_K
        13 => (256, 176),      // Q5_K
        14 => (256, 210),      // Q6_K
        15 => (256, 292),      // Q8_K
        16 | 35 => (256, 66),  // IQ2_XXS, TQ2_0
        17 => (256, 74),       // IQ2_XS
        18 => (256, 98),       // IQ3_XXS
        19 => (256, 50),       // IQ1_S
        22 => (256, 82),       // IQ2_S
        23 => (256, 136),      // IQ4_XS
        29 => (256, 56),       // IQ1_M
        34 => (256, 54),       // TQ1_0
        39 => (32, 17),        // MXFP4
        40 => (64, 36),        // NVFP4
        41 => (128, 18),       // Q1_0
        _ => return None,
    })
}

pub(super) fn index(file: &[u8]) -> Result<Index, String> {
    let mut reader = Reader(file);
    reader.bytes(4)?;
    match reader.u32()? {
        2 | 3 => {}
        version if matches!(version.swap_bytes(), 2 | 3) => {
            return Err("it is big-endian; convert it with gguf-convert-endian".into());
        }
        version => return Err(format!("its version is {version}; save it as version 2 or 3")),
    }
    let (tensor_count, key_count) = (reader.u64()?, reader.u64()?);

    let mut alignment = DEFAULT_ALIGNMENT;
    for _ in 0..key_count {
        match (reader.string()?, reader.u32()?) {
            (b"general.alignment", UINT32) => alignment = reader.u32()?,
            (b"general.alignment", _) => return Err(DAMAGED.into()),
            (_, value_type) => reader.skip_values(value_type, 1, MOST_NESTING)?,
        }
    }

    let mut tensors = Vec::new();
    for _ in 0..tensor_count {
        let name = reader.string()?;
        tensors.push((name, reader.tensor_length(name)?, reader.u64()?));
    }
    let header_length = (file.len() - reader.0.len()) as u64;
    let data = header_length.checked_next_multiple_of(alignment.into()).ok_or(DAMAGED)?;

    let mut index = Index::default();
    for (name, length, offset) in tensors {
        let start = data.saturating_add(offset);
        let end = start.checked_add(length).filter(|&end| end <= file.len() as u64);
        let range = start as usize..end.ok_or(DAMAGED)? as usize;
        if index.0.insert(name.into(), range).is_some() {
            return Err(format!("two tensors are called `{}`; rename one", name.escape_ascii()));
        }
    }
    Ok(index)
}

/// What is left of the file.
struct Reader<'f>(&'f [u8]);

impl<'f> Reader<'f> {
    fn bytes(&mut self, length: u64) -> Result<&'f [u8], &'static str> {
        self.0.split_off(..length.try_into().unwrap_or(usize::MAX)).ok_or(DAMAGED)
    }

    fn u32(&mut self) -> Result<u32, &'static str> {
        self.bytes(4).map(bytemuck::pod_read_unaligned)
    }

    fn u64(&mut self) -> Result<u64, &'static str> {
        self.bytes(8).map(bytemuck::pod_read_unaligned)
    }

    fn string(&mut self) -> Result<&'f [u8], &'static str> {
        let length = self.u64()?;
        self.bytes(length)
    }

    fn skip_values(&mut self, kind: u32, count: u64, depth: u32) -> Result<(), &'static str> {
        let size = match kind {
            0 | 1 | 7 => 1,
            2 | 3 => 2,
            4..=6 => 4,
            10..=12 => 8,
            STRING => return (0..count).try_for_each(|_| self.string().map(drop)),
            ARRAY if depth > 0 => {
                return (0..count).try_for_each(|_| {
                    let (kind, count) = (self.u32()?, self.u64()?);
                    self.skip_values(kind, count, depth - 1)
                });
            }
            _ => return Err(DAMAGED),
        };
        self.bytes(count.saturating_mul(size)).map(drop)
    }

    /// Reads a tensor's shape and type, and gives its length in bytes.
    fn tensor_length(&mut self, name: &[u8]) -> Result<u64, String> {
        let mut elements = 1u64;
        for _ in 0..self.u32()? {
            elements = elements.checked_mul(self.u64()?).ok_or(DAMAGED)?;
        }
        let tensor_type = self.u32()?;
        let (block_elements, block_bytes) = block(tensor_type).ok_or_else(|| {
            let name = name.escape_ascii();
            format!("tensor `{name}` has the unknown type {tensor_type}; convert it to another")
        })?;
        Ok(elements.div_ceil(block_elements).saturating_mul(block_bytes))
    }
}
