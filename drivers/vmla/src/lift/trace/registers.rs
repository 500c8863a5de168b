//! What the number registers hold, and whether a loop carries one from an iteration to the next.

use bytemuck::{Pod, Zeroable};

use super::affine::Affine;
use crate::layer::Id;
use crate::observer::{Obstacle, require};

/// One for each bit of a mask.
const MOST_INDICES: usize = 56;

/// What is known of a number.
#[derive(Clone, Copy)]
pub enum Value {
    /// The bits of a constant, or an index, as a base without strides.
    Index(Affine),
    Node(Id),
}

/// One word. All zeros is a word that is not known.
#[derive(Clone, Copy, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct Register {
    /// The bits of a constant, or the position of an index or a node.
    content: u32,
    kind: u8,
    /// For an index or a node: [`WHOLE`], or which half of a wide one it is.
    part: u8,
    /// How many loops had been opened when it was last written, and last read.
    written: u8,
    read: u8,
}

const CONSTANT: u8 = 1;
const INDEX: u8 = 2;
const NODE: u8 = 3;
const WHOLE: u8 = 2;

impl Register {
    pub fn constant(content: u32) -> Self {
        Self { content, kind: CONSTANT, ..Self::zeroed() }
    }
}

/// A loop that is open.
#[derive(Clone, Copy)]
pub struct Scope {
    /// How many loops had been opened, this one included.
    pub time: u8,
    /// The registers of its counter.
    pub counter: u16,
    pub is_wide: bool,
}

pub struct Registers<'r> {
    words: &'r mut [Register],
    pub indices: heapless::Vec<Affine, MOST_INDICES>,
    /// A bit for each index that no register holds.
    free: u64,
    /// A bit for each that is kept all the same.
    pinned: u64,
    pub time: u8,
    pub scopes: heapless::Vec<Scope, { crate::layer::MOST_DIMS }>,
}

impl<'r> Registers<'r> {
    #[inline(always)]
    pub fn new(words: &'r mut [Register]) -> Self {
        Self {
            words,
            indices: heapless::Vec::new(),
            free: 0,
            pinned: 0,
            time: 0,
            scopes: heapless::Vec::new(),
        }
    }

    pub fn read(&mut self, register: u16, is_wide: bool) -> Result<Value, Obstacle> {
        let mut value = Value::Node(0);
        self.read_into(register, is_wide, &mut value).map(|()| value)
    }

    /// Moving a value out of a `Result` is a call of `memcpy` on firmware.
    pub fn read_into(
        &mut self,
        register: u16,
        is_wide: bool,
        value: &mut Value,
    ) -> Result<(), Obstacle> {
        let low = self.read_word(register)?;
        let high = if is_wide { self.read_word(register + 1)? } else { Register::constant(0) };
        if (low.kind, high.kind) == (CONSTANT, CONSTANT) {
            let bits = u64::from(high.content) << 32 | u64::from(low.content);
            *value = Value::Index(Affine::constant(bits as i64));
            return Ok(());
        }
        let is_whole = match is_wide {
            true => (low.part, high.part, high.kind, high.content) == (0, 1, low.kind, low.content),
            false => low.part == WHOLE,
        };
        match low.kind {
            INDEX if is_whole => *value = Value::Index(self.indices[low.content as usize]),
            NODE if is_whole => *value = Value::Node(low.content as Id),
            _ => return Err(Obstacle::CARRIED_VALUE),
        }
        Ok(())
    }

    pub fn write(&mut self, register: u16, is_wide: bool, value: &Value) -> Result<(), Obstacle> {
        let (kind, contents) = match value {
            Value::Index(index) if index.is_constant() => {
                (CONSTANT, [index.base as u32, (index.base >> 32) as u32])
            }
            Value::Index(index) => (INDEX, [self.keep(index)?.into(); 2]),
            Value::Node(id) => (NODE, [(*id).into(); 2]),
        };
        let word = |content, part| Register { content, kind, part, ..Register::zeroed() };
        if is_wide {
            self.write_word(register + 1, word(contents[1], 1))?;
        }
        self.write_word(register, word(contents[0], if is_wide { 0 } else { WHOLE }))
    }

    pub fn copy(&mut self, from: u16, to: u16) -> Result<(), Obstacle> {
        let word = self.read_word(from)?;
        self.write_word(to, word)
    }

    /// Forgets what was written since `time`.
    pub fn forget_since(&mut self, time: u8) {
        self.words.iter_mut().filter(|word| word.written >= time).for_each(|word| word.kind = 0);
    }

    pub fn forget_nodes(&mut self) {
        self.words.iter_mut().filter(|word| word.kind == NODE).for_each(|word| word.kind = 0);
    }

    pub fn unknown(&self) -> impl Iterator<Item = u16> {
        self.words.iter().zip(0..).filter(|(word, _)| word.kind == 0).map(|(_, register)| register)
    }

    /// Keeps `index` among those that follow each split of a dimension, until it is unpinned.
    pub fn pin(&mut self, index: &Affine) -> Result<u8, Obstacle> {
        self.keep(index).inspect(|position| self.pinned |= 1 << position)
    }

    pub fn pinned(&self, position: u8) -> Affine {
        self.indices[usize::from(position)]
    }

    pub fn unpin(&mut self, position: u8) -> Affine {
        self.pinned &= !(1 << position);
        self.pinned(position)
    }

    /// A bit for each index that is still needed.
    pub fn indices_in_use(&self) -> u64 {
        let held = self.words.iter().filter(|word| word.kind == INDEX);
        held.fold(self.pinned, |bits, word| bits | 1 << word.content)
    }

    fn keep(&mut self, index: &Affine) -> Result<u8, Obstacle> {
        if self.indices.push(*index).is_ok() {
            return Ok(self.indices.len() as u8 - 1);
        }
        if self.free == 0 {
            self.free = !self.indices_in_use() & ((1 << MOST_INDICES) - 1);
        }
        let position = self.free.trailing_zeros();
        *self.indices.get_mut(position as usize).ok_or(Obstacle::TOO_LARGE)? = *index;
        self.free &= self.free - 1;
        Ok(position as u8)
    }

    fn read_word(&mut self, register: u16) -> Result<Register, Obstacle> {
        let word = self.words.get_mut(usize::from(register)).ok_or(Obstacle::TOO_LARGE)?;
        word.read = self.time;
        Ok(*word)
    }

    fn write_word(&mut self, register: u16, new: Register) -> Result<(), Obstacle> {
        let word = self.words.get_mut(usize::from(register)).ok_or(Obstacle::TOO_LARGE)?;
        // A loop that read the word from before it would see this one in its next iteration.
        let carries = |scope: &Scope| {
            (word.written + 1..=word.read).contains(&scope.time)
                && register.wrapping_sub(scope.counter) > scope.is_wide.into()
        };
        require(
            word.written >= word.read || !self.scopes.iter().any(carries),
            Obstacle::CARRIED_VALUE,
        )?;
        *word = Register { written: self.time, read: 0, ..new };
        Ok(())
    }
}
