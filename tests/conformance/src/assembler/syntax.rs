//! Turns source text into statements.

use std::iter::Peekable;
use std::vec::IntoIter;

pub enum Statement<'s> {
    Header(Header<'s>),
    Label(&'s str),
    Instruction(Instruction<'s>),
}

/// The first line of a function. Types are calling-convention letters.
pub struct Header<'s> {
    pub name: &'s str,
    pub exported: bool,
    pub arguments: Vec<(&'s str, char)>,
    pub results: String,
    pub attributes: Vec<(&'s str, &'s str)>,
}

pub struct Instruction<'s> {
    pub results: Vec<&'s str>,
    pub mnemonic: &'s str,
    pub operands: Vec<Operand<'s>>,
}

#[derive(Debug)]
pub enum Operand<'s> {
    /// A name, a number, or a string with its quotes.
    Word(&'s str),
    Group(Vec<Operand<'s>>),
    /// A block and its (destination, source) copies.
    Edge(&'s str, Vec<(&'s str, &'s str)>),
}

impl<'s> Operand<'s> {
    pub fn word(&self) -> &'s str {
        match self {
            Self::Word(word) => word,
            _ => panic!("expected a name or a constant, not {self:?}"),
        }
    }

    pub fn integer(&self) -> i64 {
        integer(self.word()).unwrap_or_else(|| panic!("expected an integer, not {self:?}"))
    }

    pub fn group(&self) -> &[Self] {
        match self {
            Self::Group(items) => items,
            _ => panic!("expected a group in brackets, not {self:?}"),
        }
    }
}

pub fn integer(word: &str) -> Option<i64> {
    match word.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok().map(|bits| bits as i64),
        None => word.parse().ok(),
    }
}

type Tokens<'s> = Peekable<IntoIter<&'s str>>;

pub fn parse(source: &str) -> Vec<Statement<'_>> {
    let mut statements = Vec::new();
    for line in source.lines() {
        for tokens in tokenize(line).split(|token| *token == ";") {
            match tokens {
                [] => {}
                [label, ":"] => statements.push(Statement::Label(label)),
                ["func" | "export", ..] => statements.push(Statement::Header(header(tokens))),
                _ => statements.push(Statement::Instruction(instruction(tokens))),
            }
        }
    }
    statements
}

fn tokenize(mut line: &str) -> Vec<&str> {
    const SEPARATORS: [char; 2] = [' ', ','];
    const PUNCTUATION: [char; 7] = ['(', ')', '[', ']', '=', ':', ';'];
    let mut tokens = Vec::new();
    loop {
        line = line.trim_start_matches(SEPARATORS);
        if line.is_empty() || line.starts_with("//") {
            return tokens;
        }
        let length = match line.strip_prefix('"') {
            Some(text) => text.find('"').expect("unclosed string") + 2,
            None => line
                .find(|c| SEPARATORS.contains(&c) || PUNCTUATION.contains(&c))
                .map_or(line.len(), |end| end.max(1)),
        };
        tokens.push(&line[..length]);
        line = &line[length..];
    }
}

fn header<'s>(tokens: &[&'s str]) -> Header<'s> {
    let mut tokens: Tokens = Vec::from(tokens).into_iter().peekable();
    let exported = tokens.next() == Some("export");
    let name = tokens.next().expect("a function needs a name");
    let arguments =
        pairs(&mut tokens).into_iter().map(|(name, ty)| (name, type_letter(ty))).collect();
    tokens.next_if_eq(&"->");
    let results =
        tokens.by_ref().take_while(|token| *token != "attributes").map(type_letter).collect();
    Header { name, exported, arguments, results, attributes: pairs(&mut tokens) }
}

fn type_letter(name: &str) -> char {
    match name {
        "i32" => 'i',
        "i64" => 'I',
        "f32" => 'f',
        "f64" => 'F',
        "ref" => 'r',
        _ => panic!("unknown type `{name}`"),
    }
}

/// Reads `(a = b, c: d)`, if it is next.
fn pairs<'s>(tokens: &mut Tokens<'s>) -> Vec<(&'s str, &'s str)> {
    if tokens.next_if_eq(&"(").is_none() {
        return Vec::new();
    }
    let inside: Vec<_> = tokens.take_while(|token| *token != ")").collect();
    inside.chunks(3).map(|pair| (pair[0], pair[2])).collect()
}

fn instruction<'s>(tokens: &[&'s str]) -> Instruction<'s> {
    let (results, rest) = match tokens.iter().position(|token| matches!(*token, "=" | "(")) {
        Some(at) if tokens[at] == "=" => (&tokens[..at], &tokens[at + 1..]),
        _ => (&[][..], tokens),
    };
    Instruction {
        results: results.to_vec(),
        mnemonic: rest[0],
        operands: operands(&mut Vec::from(&rest[1..]).into_iter().peekable()),
    }
}

fn operands<'s>(tokens: &mut Tokens<'s>) -> Vec<Operand<'s>> {
    let mut items = Vec::new();
    while let Some(token) = tokens.next().filter(|token| *token != "]") {
        items.push(match token {
            "[" => Operand::Group(operands(tokens)),
            _ if tokens.peek() == Some(&"(") => Operand::Edge(token, pairs(tokens)),
            _ => Operand::Word(token),
        });
    }
    items
}
