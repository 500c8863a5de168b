//! The inputs and results of a TensorFlow Lite file, which is a FlatBuffer.
//!
//! Sizes are fixed in the file's inputs alone, and the importer infers all other shapes from them.

use yuree_core::ElementType;

use super::{Dimension, Dims, Input, Interface};

/// Field numbers in TensorFlow Lite's `schema.fbs`.
mod field {
    pub const SUBGRAPHS: usize = 2;
    pub const TENSORS: usize = 0;
    pub const INPUTS: usize = 1;
    pub const OUTPUTS: usize = 2;
    pub const SHAPE: usize = 0;
    pub const TYPE: usize = 1;
    pub const NAME: usize = 3;
    /// The shape with -1 for dynamic sizes. A tensor that has none may leave it out.
    pub const SHAPE_SIGNATURE: usize = 7;
}

pub fn interface(bytes: &[u8]) -> Option<Interface> {
    let file = File(bytes);
    let input = |tensor| {
        let dimension = |at| {
            let size = u64::try_from(file.i32(at)?);
            Some(size.map_or(Dimension::Dynamic(String::new()), Dimension::Fixed))
        };
        let shape = file.field(tensor, field::SHAPE_SIGNATURE).or(file.field(tensor, field::SHAPE));
        let dims = match shape {
            Some(shape) => file.vector(shape)?.map(dimension).collect::<Option<_>>()?,
            None => Vec::new(),
        };
        let name = file.field(tensor, field::NAME).and_then(|name| file.string(name));
        Some(Input { name: name.unwrap_or_default(), dims, integer: file.integer(tensor) })
    };
    let is_unsigned = |tensor| file.integer(tensor).is_some_and(super::is_unsigned);
    Some(Interface {
        inputs: file.tensors(field::INPUTS)?.into_iter().map(input).collect::<Option<_>>()?,
        unsigned_results: file.tensors(field::OUTPUTS)?.into_iter().map(is_unsigned).collect(),
        ..Interface::default()
    })
}

/// A copy whose inputs have `shapes`. New vectors go at the end, as tensors may share the old ones.
pub fn with_shapes(bytes: &[u8], shapes: &[Dims]) -> Option<Vec<u8>> {
    let (file, mut copy) = (File(bytes), bytes.to_vec());
    let inputs = file.tensors(field::INPUTS)?.into_iter().zip(interface(bytes)?.inputs);
    for ((tensor, _), shape) in inputs.zip(shapes).filter(|((_, input), _)| input.is_dynamic()) {
        let start = copy.len().next_multiple_of(4);
        copy.resize(start, 0);
        copy.extend(u32::try_from(shape.len()).ok()?.to_le_bytes());
        for size in shape {
            copy.extend(i32::try_from((*size)?).ok()?.to_le_bytes());
        }
        for at in
            [field::SHAPE, field::SHAPE_SIGNATURE].iter().flat_map(|&it| file.field(tensor, it))
        {
            let offset = i32::try_from(start.checked_sub(at)?).ok()?;
            copy.get_mut(at..at + 4)?.copy_from_slice(&offset.to_le_bytes());
        }
    }
    Some(copy)
}

/// Reads by position in the file. `None` is something absent or out of bounds.
#[derive(Clone, Copy)]
struct File<'b>(&'b [u8]);

impl File<'_> {
    /// The main graph's input or output tensors.
    fn tensors(self, list: usize) -> Option<Vec<usize>> {
        self.0.get(4..8).filter(|identifier| identifier == b"TFL3")?;
        let graphs = self.field(self.follow(0)?, field::SUBGRAPHS)?;
        let graph = self.follow(self.vector(graphs)?.next()?)?;
        let tensors = self.vector(self.field(graph, field::TENSORS)?)?;
        let tensor = |at| self.follow(tensors.clone().nth(self.i32(at)?.try_into().ok()?)?);
        self.field(graph, list)
            .map_or(Some(Vec::new()), |it| self.vector(it)?.map(tensor).collect())
    }

    fn integer(self, tensor: usize) -> Option<ElementType> {
        ElementType::from_name(match self.0.get(self.field(tensor, field::TYPE)?)? {
            9 => "si8",
            7 => "si16",
            3 => "ui8",
            16 => "ui16",
            15 => "ui32",
            12 => "ui64",
            _ => return None,
        })
    }

    fn field(self, table: usize, number: usize) -> Option<usize> {
        let vtable = table.checked_add_signed((self.i32(table)? as isize).checked_neg()?)?;
        let entry = |at| Some(usize::from(u16::from_le_bytes(self.array(vtable + at)?)));
        let slot = Some(4 + 2 * number).filter(|&slot| Some(slot) < entry(0))?;
        entry(slot).filter(|&offset| offset != 0).map(|offset| table + offset)
    }

    /// The position of each element of a vector of offsets or of 32-bit numbers.
    fn vector(self, field: usize) -> Option<impl Iterator<Item = usize> + Clone> {
        let start = self.follow(field)? + 4;
        let length = usize::try_from(self.i32(start - 4)?).ok()?.checked_mul(4)?;
        self.0.get(start..)?.get(..length)?;
        Some((start..start + length).step_by(4))
    }

    fn string(self, field: usize) -> Option<String> {
        let start = self.follow(field)?;
        let length = usize::try_from(self.i32(start)?).ok()?;
        Some(String::from_utf8_lossy(self.0.get(start + 4..)?.get(..length)?).into())
    }

    fn follow(self, at: usize) -> Option<usize> {
        at.checked_add(self.i32(at)?.try_into().ok()?)
    }

    fn i32(self, at: usize) -> Option<i32> {
        self.array(at).map(i32::from_le_bytes)
    }

    fn array<const N: usize>(self, at: usize) -> Option<[u8; N]> {
        self.0.get(at..)?.first_chunk().copied()
    }
}
