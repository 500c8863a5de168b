//! Gives names and constants their registers.

use std::collections::HashMap;

use yuree_core::vm::isa::{Class, MOVE_BIT, REF_BIT};

use super::syntax;

/// The registers that hold a value with this calling-convention letter.
pub fn class_of(letter: char) -> Class {
    match letter {
        'i' | 'f' => Class::Word,
        'I' | 'F' => Class::Wide,
        'r' => Class::Ref,
        _ => panic!("unknown type letter `{letter}`"),
    }
}

#[derive(Clone, Copy)]
pub struct Register {
    pub class: Class,
    pub code: u16,
}

#[derive(Default)]
pub struct Registers<'s> {
    pub words: u16,
    pub refs: u16,
    /// The constants to set on entry.
    pub constants: Vec<(&'s str, Register)>,
    named: HashMap<&'s str, Register>,
}

impl<'s> Registers<'s> {
    /// Keeps later allocations clear of `word`, if it is a chosen register such as `%i3`.
    pub fn reserve(&mut self, word: &str) {
        match chosen(word.trim_start_matches('~')) {
            Some(Register { class: Class::Word, code }) => self.words = self.words.max(code + 1),
            Some(Register { class: Class::Wide, code }) => self.words = self.words.max(code + 2),
            Some(Register { class: Class::Ref, code }) => {
                self.refs = self.refs.max(code - REF_BIT + 1)
            }
            None => {}
        }
    }

    pub fn find(&self, word: &str) -> Option<Register> {
        if let Some(name) = word.strip_prefix('~') {
            let Register { class, code } = self.find(name)?;
            return Some(Register { class, code: code | MOVE_BIT });
        }
        chosen(word).or_else(|| self.named.get(word).copied())
    }

    /// The register that `word` names. `class` only says where a constant goes, so that a test can
    /// write an ill-typed operand.
    pub fn read(&mut self, word: &'s str, class: Class) -> Register {
        if let Some(register) = self.find(word) {
            return register;
        }
        let same = |(text, register): &&(&str, Register)| *text == word && register.class == class;
        if let Some((_, register)) = self.constants.iter().find(same) {
            return *register;
        }
        let register = self.allocate(class);
        self.constants.push((word, register));
        register
    }

    pub fn write(&mut self, name: &'s str, class: Class) -> Register {
        self.find(name).unwrap_or_else(|| {
            let register = self.allocate(class);
            self.named.insert(name, register);
            register
        })
    }

    fn allocate(&mut self, class: Class) -> Register {
        let code = match class {
            Class::Word => self.words,
            Class::Wide => self.words.next_multiple_of(2),
            Class::Ref => self.refs | REF_BIT,
        };
        match class {
            Class::Word => self.words = code + 1,
            Class::Wide => self.words = code + 2,
            Class::Ref => self.refs += 1,
        }
        Register { class, code }
    }
}

fn chosen(word: &str) -> Option<Register> {
    let (prefix, number) = word.split_at_checked(2)?;
    let (class, flags) = match prefix {
        "%i" => (Class::Word, 0),
        "%w" => (Class::Wide, 0),
        "%r" => (Class::Ref, REF_BIT),
        _ => return None,
    };
    let code = flags | number.parse::<u16>().ok()?;
    Some(Register { class, code })
}

/// The bytes of a number, which is a float unless it reads as an integer.
pub fn number_bytes(word: &str, class: Class) -> Vec<u8> {
    let bytes = match (syntax::integer(word), class) {
        (Some(value), Class::Wide) => Ok(value.to_le_bytes().to_vec()),
        (Some(value), _) => Ok((value as i32).to_le_bytes().to_vec()),
        (None, Class::Wide) => word.parse().map(|value: f64| value.to_le_bytes().to_vec()),
        (None, _) => word.parse().map(|value: f32| value.to_le_bytes().to_vec()),
    };
    bytes.unwrap_or_else(|_| panic!("`{word}` is neither a number nor a register written earlier"))
}
