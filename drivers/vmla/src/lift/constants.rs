//! The registers that still hold a constant of the entry block, where the compiler puts them all.

use core::cell::Cell;

use yuree_core::vm::isa::{Class, Cursor, Edge, Operand};

use super::liveness::{Liveness, words};
use super::node::is_constant;

/// Set above the 32 bits of a register whose value is known.
const KNOWN: u64 = 1 << 32;

pub struct Constants<'s> {
    registers: &'s [Cell<u64>],
    /// For each block, the last that branches to it.
    last_sources: &'s [Cell<u16>],
    blocks_seen: Cell<usize>,
}

impl<'s> Constants<'s> {
    /// `registers` and `last_sources` are zeroed room for each register and each block.
    pub fn new(
        code: &[u8],
        liveness: &Liveness<'_>,
        registers: &'s [Cell<u64>],
        last_sources: &'s [Cell<u16>],
    ) -> Self {
        for block in 0..liveness.block_count() {
            let note =
                |edge: Edge<'_>| last_sources[liveness.block_at(edge.target)].set(block as u16);
            liveness.each_edge(code, block, note);
        }
        Self { registers, last_sources, blocks_seen: Cell::new(0) }
    }

    /// Forgets what any block that can run before `block` overwrites. Blocks come in rising order.
    pub fn reach(&self, code: &[u8], liveness: &Liveness<'_>, block: usize) {
        let mut last = block;
        while let next = self.blocks_seen.get()
            && next <= last
        {
            last = last.max(self.last_sources[next].get().into());
            self.follow(Cursor::new(code, liveness.block_offset(next)));
            self.blocks_seen.set(next + 1);
        }
    }

    /// Goes back to before the first block.
    pub fn rewind(&self) {
        self.registers.iter().for_each(|word| word.set(0));
        self.blocks_seen.set(0);
    }

    /// The bits of the value of `words` words in `register`.
    pub fn get(&self, register: u16, words: u8) -> Option<u64> {
        let held = self.registers.get(register.into()..)?.get(..words.into())?;
        held.iter()
            .rev()
            .try_fold(0, |bits, word| Some(bits << 32 | word.get().checked_sub(KNOWN)?))
    }

    fn follow(&self, mut cursor: Cursor<'_>) {
        while let Some(op) = cursor.op() {
            let mut value = (self.blocks_seen.get() == 0 && is_constant(op)).then_some(0);
            for operand in cursor.operands(op) {
                match operand {
                    Operand::Immediate(bits) => value = value.and(Some(bits)),
                    Operand::Out(class, register) => self.write(register, class, value),
                    Operand::Outputs(list) => {
                        list.iter().for_each(|it| self.write(it, Class::Wide, None))
                    }
                    Operand::Edge(edge) => {
                        edge.copies().for_each(|(_, to)| self.write(to, Class::Word, None))
                    }
                    _ => {}
                }
            }
            if op.ends_block() {
                break;
            }
        }
    }

    /// Ref registers lie past the end, so they are ignored.
    fn write(&self, register: u16, class: Class, value: Option<u64>) {
        let held = self.registers.iter().skip(register.into()).take(words(class));
        for (word, shift) in held.zip([0, 32]) {
            word.set(value.map_or(0, |bits| KNOWN | (bits >> shift) as u32 as u64));
        }
    }
}
