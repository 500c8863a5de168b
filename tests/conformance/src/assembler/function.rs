//! Encodes one function body.

use std::collections::HashMap;
use std::sync::LazyLock;

use yuree_core::vm::isa::{Class, Field, Op};

use super::container::{Code, ModuleParts};
use super::registers::{Registers, class_of, number_bytes};
use super::syntax::{self, Instruction, Operand, Statement};

/// The segment size of an argument that is not a variadic group.
const NOT_VARIADIC: u16 = 0xFFFF;

static INSTRUCTIONS: LazyLock<HashMap<&str, Op>> =
    LazyLock::new(|| Op::ALL.iter().map(|&op| (op.mnemonic(), op)).collect());

pub struct Function<'m, 's> {
    module: &'m mut ModuleParts<'s>,
    results: Vec<Class>,
    registers: Registers<'s>,
    declared_registers: Option<(u16, u16)>,
    bytes: Vec<u8>,
    blocks: HashMap<&'s str, usize>,
    /// Where each branch target is to be written, and its block.
    targets: Vec<(usize, &'s str)>,
}

impl<'m, 's> Function<'m, 's> {
    pub fn encode(module: &'m mut ModuleParts<'s>, index: usize, body: &[Statement<'s>]) -> Code {
        let header = &module.headers[index];
        let mut registers = Registers::default();
        for &(name, letter) in &header.arguments {
            registers.reserve(name);
            registers.write(name, class_of(letter));
        }
        for statement in body {
            if let Statement::Instruction(line) = statement {
                line.results.iter().for_each(|word| registers.reserve(word));
                reserve_operands(&mut registers, &line.operands);
            }
        }
        let mut function = Self {
            results: header.results.chars().map(class_of).collect(),
            module,
            registers,
            declared_registers: None,
            bytes: Vec::new(),
            blocks: HashMap::new(),
            targets: Vec::new(),
        };
        // The first pass finds the constants and blocks that the second needs at its start.
        function.pass(body);
        function.pass(body);
        function.finish()
    }

    fn pass(&mut self, body: &[Statement<'s>]) {
        self.targets.clear();
        self.bytes.clear();
        self.opcode("block");
        self.set_constants();
        for statement in body {
            match statement {
                Statement::Label(name) => {
                    self.blocks.insert(name, self.bytes.len());
                    self.opcode("block");
                }
                Statement::Instruction(line) => self.instruction(line),
                Statement::Header(_) => unreachable!("a header starts the next body"),
            }
        }
    }

    fn finish(mut self) -> Code {
        for (at, block) in self.targets {
            // A number is taken as the offset itself.
            let offset = syntax::integer(block)
                .or_else(|| Some(*self.blocks.get(block)? as i64))
                .unwrap_or_else(|| panic!("no block is named `{block}`"));
            self.bytes[at..at + 4].copy_from_slice(&(offset as u32).to_le_bytes());
        }
        let used = (self.registers.words, self.registers.refs);
        let (words, refs) = self.declared_registers.unwrap_or(used);
        Code { bytes: self.bytes, blocks: self.blocks.len() as u16 + 1, words, refs }
    }

    fn set_constants(&mut self) {
        for (word, register) in self.registers.constants.clone() {
            match register.class {
                Class::Ref if word == "null" => _ = self.opcode("const.ref.zero"),
                Class::Ref => {
                    self.opcode("const.ref.rodata");
                    let ordinal = self.module.rodata_ordinal(word);
                    self.u32(ordinal);
                }
                class => {
                    self.opcode(match (class, syntax::integer(word)) {
                        (Class::Wide, Some(_)) => "const.i64",
                        (Class::Wide, None) => "const.f64",
                        (_, Some(_)) => "const.i32",
                        (_, None) => "const.f32",
                    });
                    self.bytes.extend(number_bytes(word, class));
                }
            }
            self.u16(register.code);
        }
    }

    fn instruction(&mut self, line: &Instruction<'s>) {
        let numbers = || line.operands.iter().map(Operand::integer);
        match line.mnemonic {
            "bytes" => self.bytes.extend(numbers().map(|byte| byte as u8)),
            "registers" => {
                let counts: Vec<u16> = numbers().map(|count| count as u16).collect();
                self.declared_registers = Some((counts[0], counts[1]));
            }
            "call" | "call.yieldable" => self.call(line),
            "return" => {
                self.opcode("return");
                let classes = self.results.clone();
                let codes = self.read_all(&line.operands, classes.into_iter());
                self.list(&codes);
            }
            _ => self.fields(line),
        }
    }

    fn fields(&mut self, line: &Instruction<'s>) {
        let mut rest = &line.operands[..];
        for &field in self.opcode(line.mnemonic) {
            let mut next = || {
                rest.split_off_first()
                    .unwrap_or_else(|| panic!("`{}` needs more operands", line.mnemonic))
            };
            match field {
                Field::In(class) => {
                    let register = self.registers.read(next().word(), class);
                    self.u16(register.code);
                }
                Field::Out(class) => {
                    let register = self.registers.write(line.results[0], class);
                    self.u16(register.code);
                }
                Field::Immediate(class) => self.bytes.extend(number_bytes(next().word(), class)),
                Field::Global(_) => self.u32(next().integer() as u32),
                Field::Rodata => self.ordinal(next(), ModuleParts::rodata_ordinal),
                Field::Type => self.ordinal(next(), ModuleParts::type_ordinal),
                Field::Function => self.ordinal(next(), |module, name| module.callee(name).0),
                Field::Text => {
                    let text = next().word().trim_matches('"');
                    self.u16(text.len() as u16);
                    self.bytes.extend(text.bytes());
                }
                Field::Choices(class) => {
                    let codes = self.read_all(next().group(), std::iter::repeat(class));
                    self.list(&codes);
                }
                Field::Inputs => {
                    let codes = self.read_all(next().group(), std::iter::empty());
                    self.list(&codes);
                }
                Field::Outputs | Field::Segments | Field::Target => {
                    panic!("write `call` or `call.yieldable`; the signature makes it variadic")
                }
                Field::Edge => self.edge(next()),
                Field::Cases => {
                    let cases = next().group();
                    self.u16(cases.len() as u16);
                    cases.iter().for_each(|case| self.edge(case));
                }
            }
        }
        assert!(rest.is_empty(), "`{}` has too many operands", line.mnemonic);
    }

    fn call(&mut self, line: &Instruction<'s>) {
        let mut arguments = &line.operands[1..];
        let resume = (line.mnemonic == "call.yieldable")
            .then(|| arguments.split_off_last().expect("a block to resume in").word());
        let (ordinal, signature) = self.module.callee(line.operands[0].word());
        let (mut letters, result_letters) = signature[1..].split_once('_').expect("a signature");
        letters = letters.trim_start_matches('v');

        let (mut codes, mut segments) = (Vec::new(), Vec::new());
        for argument in arguments {
            if let Some((group, rest)) = letters.strip_prefix('C').and_then(|s| s.split_once('D')) {
                let classes = group.chars().map(class_of).cycle();
                codes.extend(self.read_all(argument.group(), classes));
                segments.push((argument.group().len() / group.len()) as u16);
                letters = rest;
            } else {
                let classes = letters.chars().map(class_of);
                codes.extend(self.read_all(std::slice::from_ref(argument), classes));
                segments.push(NOT_VARIADIC);
                letters = letters.get(1..).unwrap_or_default();
            }
        }

        let variadic = signature.contains('C');
        self.opcode(match (variadic, resume) {
            (false, None) => "call",
            (false, Some(_)) => "call.yieldable",
            (true, None) => "call.variadic",
            (true, Some(_)) => "call.variadic.yieldable",
        });
        self.u32(ordinal);
        if variadic {
            self.list(&segments);
        }
        self.list(&codes);
        if let Some(block) = resume {
            self.target(block);
        }
        let mut classes = result_letters.trim_start_matches('v').chars().map(class_of);
        let results: Vec<u16> = (line.results.iter())
            .map(|name| self.registers.write(name, classes.next().unwrap_or(Class::Word)).code)
            .collect();
        self.list(&results);
    }

    fn edge(&mut self, operand: &Operand<'s>) {
        let (block, copies) = match operand {
            Operand::Edge(block, copies) => (*block, &copies[..]),
            _ => (operand.word(), &[][..]),
        };
        let mut pairs = Vec::new();
        for &(to, from) in copies {
            let known = self.registers.find(to).or_else(|| self.registers.find(from));
            let class = known.map_or(Class::Word, |register| register.class);
            let from = self.registers.read(from, class).code;
            let to = self.registers.write(to, class).code;
            pairs.push([from, to]);
            if class == Class::Wide {
                pairs.push([from + 1, to + 1]);
            }
        }
        self.target(block);
        self.counted(pairs.len(), pairs.as_flattened());
    }

    /// Operands beyond `classes` are kept, so that a test can pass too many.
    fn read_all(
        &mut self,
        operands: &[Operand<'s>],
        classes: impl Iterator<Item = Class>,
    ) -> Vec<u16> {
        let classes = classes.chain(std::iter::repeat(Class::Word));
        (operands.iter().zip(classes))
            .map(|(operand, class)| self.registers.read(operand.word(), class).code)
            .collect()
    }

    /// Writes the ordinal of a named thing; a number is taken as the ordinal itself.
    fn ordinal(&mut self, operand: &Operand<'s>, find: fn(&mut ModuleParts<'s>, &str) -> u32) {
        let ordinal = match syntax::integer(operand.word()) {
            Some(number) => number as u32,
            None => find(self.module, operand.word()),
        };
        self.u32(ordinal);
    }

    fn opcode(&mut self, mnemonic: &str) -> &'static [Field] {
        let op = *INSTRUCTIONS
            .get(mnemonic)
            .unwrap_or_else(|| panic!("no instruction is named `{mnemonic}`"));
        let (prefix, opcode) = op.encoding();
        self.module.require(op);
        self.bytes.extend(prefix.into_iter().chain([opcode]));
        op.fields()
    }

    fn target(&mut self, block: &'s str) {
        self.targets.push((self.bytes.len(), block));
        self.u32(0);
    }

    fn list(&mut self, items: &[u16]) {
        self.counted(items.len(), items);
    }

    fn counted(&mut self, count: usize, items: &[u16]) {
        self.bytes.resize(self.bytes.len().next_multiple_of(2), 0);
        self.u16(count as u16);
        items.iter().for_each(|&item| self.u16(item));
    }

    fn u16(&mut self, value: u16) {
        self.bytes.extend(value.to_le_bytes());
    }

    fn u32(&mut self, value: u32) {
        self.bytes.extend(value.to_le_bytes());
    }
}

fn reserve_operands(registers: &mut Registers, operands: &[Operand]) {
    for operand in operands {
        match operand {
            Operand::Word(word) => registers.reserve(word),
            Operand::Group(items) => reserve_operands(registers, items),
            Operand::Edge(_, copies) => (copies.iter())
                .flat_map(|&(to, from)| [to, from])
                .for_each(|word| registers.reserve(word)),
        }
    }
}
