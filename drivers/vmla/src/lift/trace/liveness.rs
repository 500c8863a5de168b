//! Which registers are live where each block starts.
//!
//! A nest that is lifted on its own leaves the interpreter's registers as they were, so nothing that
//! it writes but its counter may be live at its header.

use core::cell::Cell;

use yuree_core::Fault;
use yuree_core::format::Function;
use yuree_core::memory::{Kind, Object, Owned, Store};
use yuree_core::vm::isa::{Class, Cursor, Edge, Op, Operand, REF_BIT};

/// Larger functions are left to the reference engine, which keeps loading linear in their size.
const MOST_BLOCKS: usize = 2048;
const MOST_REGISTERS: u16 = 1024;
/// Structured loops settle in a few more rounds than they are deep.
const MOST_ROUNDS: usize = 24;

/// A set of number registers.
#[derive(Clone, Copy)]
pub struct RegisterSet<'s>(&'s [Cell<u32>]);

impl RegisterSet<'_> {
    pub fn contains(self, register: u16) -> bool {
        self.0
            .get(usize::from(register / 32))
            .is_some_and(|it| it.get() >> (register % 32) & 1 != 0)
    }

    /// Ref registers lie past the end of the set, so they are ignored.
    fn set(self, register: u16, present: bool) {
        if let Some(word) = self.0.get(usize::from(register / 32)) {
            word.update(|bits| {
                bits & !(1 << (register % 32)) | u32::from(present) << (register % 32)
            });
        }
    }
}

pub struct Liveness<'s> {
    /// For each block, its offset and the offset of its last instruction.
    blocks: &'s [Cell<[u32; 2]>],
    /// For each block, its live registers and those that it writes; then one spare set.
    sets: &'s [Cell<u32>],
    words: usize,
}

impl<'s> Liveness<'s> {
    /// An object for [`Liveness::of`]. `None` if the function is too large or too tangled.
    pub fn find(
        store: &'s Store<'s>,
        function: &Function<'_>,
    ) -> Result<Option<Owned<'s, Object<'s>>>, Fault> {
        store.fuel().spend(function.code.len() as u64);
        let count = instructions(function.code, 0).filter(|(op, _)| *op == Op::Block).count();
        if count > MOST_BLOCKS || function.registers > MOST_REGISTERS {
            return Ok(None);
        }
        let words = usize::from(function.registers).div_ceil(32);
        let set_words = (2 * count + 1) * words;
        let memory = store.allocate(Kind::PRIVATE, (8 + 8 * count + 4 * set_words) as u64, 0)?;
        memory.record().set([count as u32, words as u32]);
        let liveness = Self::of(*memory);
        liveness.summarise_blocks(function.code);
        let settled = (0..MOST_ROUNDS).any(|_| !liveness.propagate(function.code));
        Ok(settled.then_some(memory))
    }

    pub fn of(object: Object<'s>) -> Self {
        let [count, words] = object.record::<[u32; 2]>().get().map(|it| it as usize);
        Self {
            blocks: object.array(8, count),
            sets: object.array(8 + 8 * count, (2 * count + 1) * words),
            words,
        }
    }

    /// Visits the ways out of `block`.
    fn each_edge(&self, code: &[u8], block: usize, mut visit: impl FnMut(Edge<'_>)) {
        let mut cursor = Cursor::new(code, self.blocks[block].get()[1]);
        let last = cursor.op().unwrap_or(Op::Block);
        for operand in cursor.operands(last) {
            if let Operand::Edge(edge) = operand {
                visit(edge);
            }
        }
    }

    /// The number of the block at `offset`.
    fn block_at(&self, offset: u32) -> usize {
        self.blocks.partition_point(|block| block.get()[0] < offset)
    }

    /// The registers that are live at the block at `offset`.
    pub fn at(&self, offset: u32) -> RegisterSet<'s> {
        self.set(2 * self.block_at(offset))
    }

    fn set(&self, index: usize) -> RegisterSet<'s> {
        RegisterSet(&self.sets[index * self.words..][..self.words])
    }

    /// Starts each block's live set with what it reads before it writes.
    fn summarise_blocks(&self, code: &[u8]) {
        let (mut block, mut start) = (0, 0);
        for (op, position) in instructions(code, 0) {
            let (live, written) = (self.set(2 * block), self.set(2 * block + 1));
            let read = |register: u16, class: Class| {
                for word in (register..).take(words(class)).filter(|&word| !written.contains(word))
                {
                    live.set(word, true);
                }
            };
            let mut cursor = Cursor::new(code, position);
            cursor.op();
            for operand in cursor.operands(op) {
                match operand {
                    Operand::In(class, register) => read(register, class),
                    Operand::Choices(class, list) => list.iter().for_each(|it| read(it, class)),
                    // Only a signature says how wide these are, so they count as wide.
                    Operand::Inputs(list) => {
                        let numbers = list.iter().filter(|register| register & REF_BIT == 0);
                        numbers.for_each(|it| {
                            read(it, if it % 2 == 0 { Class::Wide } else { Class::Word })
                        });
                    }
                    Operand::Out(class, register) => {
                        (register..).take(words(class)).for_each(|word| written.set(word, true));
                    }
                    Operand::Edge(edge) => edge.copies().for_each(|(from, _)| {
                        read(from, if from & REF_BIT == 0 { Class::Word } else { Class::Ref });
                    }),
                    _ => {}
                }
            }
            if op.ends_block() {
                self.blocks[block].set([start, position]);
                (block, start) = (block + 1, cursor.position());
            }
        }
    }

    /// Adds what each block's successors need, and says whether anything was new.
    fn propagate(&self, code: &[u8]) -> bool {
        let needed = self.set(2 * self.blocks.len());
        let mut grew = false;
        for block in (0..self.blocks.len()).rev() {
            let (live, written) = (self.set(2 * block), self.set(2 * block + 1));
            self.each_edge(code, block, |edge| {
                needed
                    .0
                    .iter()
                    .zip(self.at(edge.target).0)
                    .for_each(|(to, from)| to.set(from.get()));
                edge.copies().for_each(|(_, to)| needed.set(to, false));
                for ((live, written), needed) in live.0.iter().zip(written.0).zip(needed.0) {
                    let more = live.get() | needed.get() & !written.get();
                    grew |= more != live.replace(more);
                }
            });
        }
        grew
    }
}

/// How many number registers a value of `class` takes.
fn words(class: Class) -> usize {
    match class {
        Class::Ref => 0,
        Class::Word => 1,
        Class::Wide => 2,
    }
}

/// Each instruction of a verified function, with its offset, from the block at `start` on.
pub fn instructions(code: &[u8], start: u32) -> impl Iterator<Item = (Op, u32)> {
    let (mut cursor, mut is_done) = (Cursor::new(code, start), false);
    core::iter::from_fn(move || {
        let position = cursor.position();
        let op = cursor.op().filter(|_| !is_done)?;
        cursor.operands(op).for_each(drop);
        is_done = op.ends_block() && cursor.at_padding();
        Some((op, position))
    })
}
