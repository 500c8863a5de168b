//! Gives unsigned results their type back. The compiler makes every integer signless, so a
//! `uint8` model's 200 would be printed and saved as -56.

use std::fs;
use std::path::Path;

use crate::failure::{Context, Failure};

/// Edits a program in which each result is exported by one `hal.tensor.export`, in order.
pub fn restore(program: &Path, is_unsigned: &[bool]) -> Result<(), Failure> {
    let text = fs::read_to_string(program).context(program.display())?;
    let mut results = is_unsigned.iter().cycle();
    let mut edited = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let export = line.split_once(" = ").filter(|it| it.1.starts_with("hal.tensor.export "));
        match export.and_then(|_| results.next()) {
            Some(true) => {
                let line = as_unsigned(line).ok_or(line).context("cannot mark this as unsigned")?;
                edited += &line;
            }
            None if line.contains("iree.abi.declaration") => {
                edited += &declare(line, is_unsigned);
            }
            _ => edited += line,
        }
    }
    fs::write(program, edited).context(program.display())
}

fn as_unsigned(export: &str) -> Option<String> {
    let (operation, types) = export.rsplit_once(" : tensor<")?;
    let (shape, bits) = types.split_once('>')?.0.rsplit_once('i')?;
    Some(format!("{operation} : tensor<{shape}ui{bits}> as tensor<{types}"))
}

/// Corrects the signature that the module records for its users.
fn declare(function: &str, is_unsigned: &[bool]) -> String {
    let mut line = function.to_owned();
    for index in (0..is_unsigned.len()).filter(|&index| is_unsigned[index]) {
        let start = format!("%output{index}: tensor<");
        let shape = line.find(&start).map(|at| at + start.len());
        if let Some(element) = shape.and_then(|at| Some(at + line[at..].find('i')?)) {
            line.insert(element, 'u');
        }
    }
    line
}
