//! SPIR-V as a list of instructions, to look through and to edit.

use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, StorageClass};
use yuree_gpu::Error;

const HEADER_WORDS: usize = 5;
pub const SPIRV_1_4: u32 = 0x0001_0400;
pub const SPIRV_1_5: u32 = 0x0001_0500;
pub const SPIRV_1_6: u32 = 0x0001_0600;

#[derive(Clone)]
pub struct Code {
    pub version: u32,
    generator: u32,
    /// More than any id in use.
    bound: u32,
    pub instructions: Vec<Instruction>,
}

#[derive(Clone)]
pub struct Instruction {
    pub opcode: u32,
    pub operands: Vec<u32>,
}

impl Instruction {
    pub fn new(op: Op, operands: &[u32]) -> Self {
        Self { opcode: op as u32, operands: operands.into() }
    }

    pub fn is(&self, op: Op) -> bool {
        self.opcode == op as u32
    }
}

impl Code {
    pub fn parse(words: &[u32]) -> Result<Self, Error> {
        let damaged = || Error::Damaged("a shader is not SPIR-V");
        let Some((&[spirv::MAGIC_NUMBER, version, generator, bound, _], mut rest)) =
            words.split_first_chunk::<HEADER_WORDS>()
        else {
            return Err(damaged());
        };
        let mut instructions = Vec::new();
        while let Some(&first) = rest.first() {
            let Some(([_, operands @ ..], after)) = rest.split_at_checked((first >> 16) as usize)
            else {
                return Err(damaged());
            };
            instructions.push(Instruction { opcode: first & 0xFFFF, operands: operands.into() });
            rest = after;
        }
        Ok(Self { version, generator, bound, instructions })
    }

    pub fn words(&self) -> Vec<u32> {
        let mut words = vec![spirv::MAGIC_NUMBER, self.version, self.generator, self.bound, 0];
        for Instruction { opcode, operands } in &self.instructions {
            words.push((operands.len() as u32 + 1) << 16 | opcode);
            words.extend(operands);
        }
        words
    }

    pub fn new_id(&mut self) -> u32 {
        let id = self.bound;
        self.bound = id.saturating_add(1);
        id
    }

    /// The operands of each `op`.
    pub fn all(&self, op: Op) -> impl Iterator<Item = &[u32]> {
        self.instructions.iter().filter(move |it| it.is(op)).map(|it| &it.operands[..])
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.all(Op::Capability).any(|operands| operands == [capability as u32])
    }

    /// What follows the id in the declaration of the type `id`, if `op` declares it.
    pub fn type_of(&self, op: Op, id: u32) -> Option<&[u32]> {
        self.all(op).find_map(|operands| operands.strip_prefix(&[id]))
    }

    /// The value of `id`, if it is a constant of one word.
    pub fn constant(&self, id: u32) -> Option<u32> {
        self.all(Op::Constant).find_map(|operands| match *operands {
            [_, result, value] if result == id => Some(value),
            _ => None,
        })
    }

    /// Each built-in that the shader reads, with its variable.
    pub fn built_ins(&self) -> impl Iterator<Item = (Option<BuiltIn>, u32)> {
        self.all(Op::Decorate).filter_map(|operands| match *operands {
            [id, decoration, which] if decoration == Decoration::BuiltIn as u32 => {
                Some((BuiltIn::from_u32(which), id))
            }
            _ => None,
        })
    }

    /// Each variable of `class`, with the type that it holds.
    pub fn variables(&self, class: StorageClass) -> impl Iterator<Item = (u32, u32)> {
        self.all(Op::Variable).filter_map(move |operands| match *operands {
            [pointer, id, its_class, ..] if its_class == class as u32 => {
                Some((id, *self.type_of(Op::TypePointer, pointer)?.last()?))
            }
            _ => None,
        })
    }

    /// The threads of a workgroup along x, y and z.
    pub fn local_size(&self) -> Option<[u32; 3]> {
        self.all(Op::ExecutionMode).find_map(|operands| match *operands {
            [_, mode, x, y, z] if mode == ExecutionMode::LocalSize as u32 => Some([x, y, z]),
            _ => None,
        })
    }

    /// The bytes of memory that a workgroup shares.
    pub fn shared_bytes(&self) -> u64 {
        let sizes = self.variables(StorageClass::Workgroup).map(|(_, it)| self.size_of(it, 0));
        sizes.fold(0, u64::saturating_add)
    }

    /// A vector of three takes the room of four. Types that the compiler does not make count as none.
    fn size_of(&self, id: u32, depth: u32) -> u64 {
        const DEEPEST: u32 = 8;
        let declared = |op| self.type_of(op, id).filter(|_| depth < DEEPEST);
        let times = |item, count: u32| self.size_of(item, depth + 1).saturating_mul(count.into());
        if let Some(&[bits, ..]) = declared(Op::TypeInt).or(declared(Op::TypeFloat)) {
            (bits / 8).into()
        } else if let Some(&[item, count]) = declared(Op::TypeVector) {
            times(item, if count == 3 { 4 } else { count })
        } else if let Some(&[item, length]) = declared(Op::TypeArray) {
            times(item, self.constant(length).unwrap_or(0))
        } else {
            let members = declared(Op::TypeStruct).unwrap_or_default();
            members.iter().map(|&member| times(member, 1)).fold(0, u64::saturating_add)
        }
    }
}
