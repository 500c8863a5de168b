//! Packs virtual registers as a compiler does, so that one register holds unrelated values in turn.

use std::collections::HashMap;
use std::ops::Range;

/// Renumbers the `%i` and `%w` registers of `lines`. The first `arguments` keep their numbers.
pub fn allocate_registers(lines: &[String], arguments: u32) -> String {
    let last_uses = last_uses(lines);
    // The line from which each 32-bit word is free to be written.
    let mut free_from = Vec::new();
    let mut numbers = HashMap::new();
    for number in 0..arguments as usize {
        let name = format!("i{number}");
        free_from.push(last_uses.get(name.as_str()).map_or(0, |last| last + 1));
        numbers.insert(name, number);
    }

    let mut text = String::new();
    for (position, line) in lines.iter().enumerate() {
        // A result may replace an operand, but a branch copies its registers one after another.
        let now = position + usize::from(line.trim_start().starts_with('%'));
        text += line.split('%').next().unwrap();
        for (name, rest) in registers(line) {
            let number = *numbers.entry(name.to_owned()).or_insert_with(|| {
                let width = if name.starts_with('w') { 2 } else { 1 };
                let is_free = |word| free_from.get(word).is_none_or(|&from| from <= now);
                let first = (0..).step_by(width).find(|&at| (at..at + width).all(is_free)).unwrap();
                free_from.resize(free_from.len().max(first + width), 0);
                free_from[first..first + width].fill(last_uses[name] + 1);
                first
            });
            text += &format!("%{}{number}{rest}", &name[..1]);
        }
        text.push('\n');
    }
    text
}

/// The last line on which each register matters. One that enters a loop lasts until the loop ends.
fn last_uses(lines: &[String]) -> HashMap<&str, usize> {
    let mut spans: HashMap<&str, Range<usize>> = HashMap::new();
    let mut heads = Vec::new();
    for (position, line) in lines.iter().enumerate() {
        for (name, _) in registers(line) {
            let is_argument = name == "i0";
            spans.entry(name).or_insert(if is_argument { 0 } else { position }..0).end = position;
        }
        if line.trim_start().starts_with("head") {
            heads.push(position);
        } else if line.trim_start().starts_with("exit") {
            let head = heads.pop().unwrap();
            for span in spans.values_mut().filter(|span| span.contains(&head)) {
                span.end = position;
            }
        }
    }
    spans.into_iter().map(|(name, span)| (name, span.end)).collect()
}

/// Each register's name, with the text that follows it.
fn registers(line: &str) -> impl Iterator<Item = (&str, &str)> {
    line.split('%').skip(1).map(|piece| {
        piece.split_at(piece.find(|c: char| !c.is_alphanumeric()).unwrap_or(piece.len()))
    })
}
