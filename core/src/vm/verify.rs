//! Checks all bytecode once, at load, so that the interpreter can trust its structure.
//!
//! After this, every opcode is known, every register is in its frame, every branch leads to a block,
//! no block runs off its end, and every call and return matches its signature. Values are not
//! trusted: indices, offsets and the types of refs are checked as the program runs.

use core::cell::Cell;

use super::isa::{Class, Cursor, Edge, IMPORT_BIT, Op, Operand, REF_BIT, RegisterList, ref_index};
use crate::format::{Function, Module, Signature, ValueType};
use crate::memory::{Kind, Store};
use crate::{Defect, Error, Fault};

#[inline(never)]
pub(super) fn verify<'s>(store: &'s Store<'s>, module: &Module<'_>) -> Result<(), Fault> {
    for index in 0..module.function_count() {
        let (Some(function), Some(signature)) = (module.function(index), module.signature(index))
        else {
            return Err(store.report_defect(Defect::Table));
        };
        let words = function.code.len().div_ceil(32);
        let scratch = store.allocate(Kind::PRIVATE, words as u64 * 4, 0)?;
        let verifier = Verifier { module, function, signature, blocks: scratch.array(0, words) };
        let missing = verifier.find_blocks().map_err(|defect| store.report_defect(defect))?;
        verifier.check_instructions().map_err(|defect| store.report_defect(defect))?;
        if let Some(feature) = missing {
            return Err(store.report(Error::MissingFeature { feature }));
        }
    }
    Ok(())
}

struct Verifier<'v> {
    module: &'v Module<'v>,
    function: Function<'v>,
    signature: Signature<'v>,
    /// A bit for each byte of code, set where a block starts.
    blocks: &'v [Cell<u32>],
}

fn require(holds: bool, defect: Defect) -> Result<(), Defect> {
    if holds { Ok(()) } else { Err(defect) }
}

impl<'v> Verifier<'v> {
    /// Checks that the code is a row of whole blocks, and gives a feature that it needs and lacks.
    fn find_blocks(&self) -> Result<Option<&'static str>, Defect> {
        let mut cursor = Cursor::new(self.function.code, 0);
        let (mut in_block, mut missing) = (false, None);
        loop {
            let start = cursor.position() as usize;
            let op = cursor.op().ok_or(Defect::Opcode)?;
            cursor.operands(op).for_each(drop);
            require(!cursor.overran() && in_block != (op == Op::Block), Defect::Block)?;
            if op == Op::Block {
                self.blocks[start / 32].update(|bits| bits | 1 << (start % 32));
            }
            missing = missing.or(op.missing_feature());
            in_block = !op.ends_block();
            if !in_block && cursor.at_padding() {
                return Ok(missing);
            }
        }
    }

    fn check_instructions(&self) -> Result<(), Defect> {
        for (argument, register) in self.signature.argument_registers() {
            let bank = if argument == ValueType::Ref { REF_BIT } else { 0 };
            self.check_register(argument.class(), register | bank)?;
        }
        let mut cursor = Cursor::new(self.function.code, 0);
        loop {
            let op = cursor.op().ok_or(Defect::Opcode)?;
            self.check_operands(op, &mut cursor)?;
            if op.ends_block() && cursor.at_padding() {
                return Ok(());
            }
        }
    }

    fn check_operands(&self, op: Op, cursor: &mut Cursor<'v>) -> Result<(), Defect> {
        let (module, layout) = (self.module, self.module.layout());
        let exists = |index: u32, count: u32| require(index < count, Defect::Reference);
        let mut callee = None;
        let mut segments = RegisterList::default();
        for operand in cursor.operands(op) {
            match operand {
                Operand::In(class, register) | Operand::Out(class, register) => {
                    self.check_register(class, register)?;
                }
                Operand::Choices(class, list) => {
                    list.iter().try_for_each(|register| self.check_register(class, register))?;
                }
                Operand::Global(Class::Ref, index) => exists(index, layout.global_refs)?,
                Operand::Global(class, offset) => {
                    let last_byte = if class == Class::Wide { 7 } else { 3 };
                    exists(offset.saturating_add(last_byte), layout.global_bytes)?;
                }
                Operand::Type(index) => exists(index, module.type_count())?,
                Operand::Rodata(index) => exists(index, module.rodata_count())?,
                Operand::Function(index) => callee = Some(self.callee(op, index)?),
                Operand::Segments(list) => segments = list,
                Operand::Inputs(list) => match callee {
                    Some(callee) => self.check_values(callee.arguments, segments, list)?,
                    None if op == Op::Return => {
                        self.check_values(self.signature.results, segments, list)?;
                    }
                    None => list.iter().try_for_each(|it| self.check_register(bank(it), it))?,
                },
                Operand::Outputs(list) => {
                    let results = callee.unwrap_or_default().results;
                    self.check_values(results, RegisterList::default(), list)?;
                }
                Operand::Edge(edge) => self.check_edge(edge)?,
                Operand::Immediate(_) | Operand::Text(_) => {}
            }
        }
        Ok(())
    }

    fn callee(&self, op: Op, index: u32) -> Result<Signature<'v>, Defect> {
        let signature = if index & IMPORT_BIT != 0 {
            self.module.import(index & !IMPORT_BIT).map(|import| import.signature)
        } else if matches!(op, Op::Call | Op::CallYieldable) {
            self.module.function(index).and_then(|_| self.module.signature(index))
        } else {
            None
        };
        signature.ok_or(Defect::Reference)
    }

    /// Checks a register for each of `letters`. A group repeats as its entry in `segments` says.
    fn check_values(
        &self,
        mut letters: &[u8],
        segments: RegisterList<'_>,
        list: RegisterList<'_>,
    ) -> Result<(), Defect> {
        let mut registers = list.iter();
        let mut position = 0;
        while let Some((first, rest)) = letters.split_at_checked(1) {
            let (group, repeats);
            (group, repeats, letters) = if first == b"C" {
                let end = rest.iter().position(|&letter| letter == b'D').filter(|&end| end > 0);
                let end = end.ok_or(Defect::Signature)?;
                (&rest[..end], segments.get(position).ok_or(Defect::Signature)?, &rest[end + 1..])
            } else {
                (first, 1, rest)
            };
            for &letter in (0..repeats).flat_map(|_| group) {
                let value = ValueType::from_letter(letter).ok_or(Defect::Signature)?;
                self.check_register(value.class(), registers.next().ok_or(Defect::Signature)?)?;
            }
            position += 1;
        }
        require(registers.next().is_none(), Defect::Signature)
    }

    fn check_edge(&self, edge: Edge<'_>) -> Result<(), Defect> {
        let bits = self.blocks.get(edge.target as usize / 32).map_or(0, Cell::get);
        require(bits >> (edge.target % 32) & 1 != 0, Defect::Branch)?;
        edge.copies().try_for_each(|(from, to)| {
            self.check_register(bank(from), from)?;
            self.check_register(bank(from), to)
        })
    }

    fn check_register(&self, class: Class, register: u16) -> Result<(), Defect> {
        let Function { registers, ref_registers, .. } = self.function;
        let in_bank = match class {
            Class::Word => register < registers,
            Class::Wide => register.is_multiple_of(2) && register + 1 < registers,
            Class::Ref => ref_index(register) < ref_registers.into(),
        };
        require(
            in_bank && (class == Class::Ref) == (bank(register) == Class::Ref),
            Defect::Register,
        )
    }
}

/// The class of a register that stands alone: a ref, or one word.
fn bank(register: u16) -> Class {
    if register & REF_BIT != 0 { Class::Ref } else { Class::Word }
}
