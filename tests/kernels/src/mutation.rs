//! Small random edits to a kernel, which give nests that are nearly, but not quite, regular.

use fastrand::Rng;

/// Words that may stand for each other.
const ALTERNATIVES: &[&[&str]] = &[
    &["cmp.lt.i64.s", "cmp.lt.i64.u", "cmp.ne.i64"],
    &["cmp.lt.i32.s", "cmp.lt.i32.u", "cmp.ne.i32"],
    &["add.i64", "sub.i64", "mul.i64", "or.i64", "div.i64.s", "rem.i64.u", "min.i64.s"],
    &["add.i32", "sub.i32", "mul.i32", "shl.i32", "div.i32.u", "rem.i32.s", "max.i32.s"],
    &["ext.i32.i64.s", "ext.i32.i64.u"],
    &["ext.i8.i32.s", "ext.i8.i32.u", "ext.i16.i32.s", "trunc.i32.i8", "trunc.i32.i16"],
    &["buffer.load.i8.s", "buffer.load.i8.u", "buffer.load.i16.s", "buffer.load.i32"],
    &["buffer.store.i8", "buffer.store.i16", "buffer.store.i32"],
];

/// Makes one or two edits, after which `body` is still a function that passes the verifier.
pub fn mutate(body: &str, rng: &mut Rng) -> String {
    let mut lines: Vec<String> = body.lines().map(str::to_owned).collect();
    for _ in 0..rng.u8(1..=2) {
        let before = lines.clone();
        while lines == before {
            edit(&mut lines, rng);
        }
    }
    lines.join("\n")
}

fn edit(lines: &mut Vec<String>, rng: &mut Rng) {
    let text = lines.join(" ");
    let (at, to) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
    let is_plain = |line: &str| {
        let line = line.trim_start();
        line.starts_with(['%', 'b']) && !line.starts_with("br ") && !line.contains([':', '('])
    };
    // An empty line may lie between two blocks.
    let starts_block = |line: &str| line.ends_with(':') || line.trim().is_empty();
    if lines[at].contains("buffer.alloc") {
        return;
    }
    match rng.u8(..10) {
        0 if is_plain(&lines[at]) => _ = lines.remove(at),
        1 if is_plain(&lines[at]) && !starts_block(&lines[to]) => {
            lines.insert(to, lines[at].clone())
        }
        2 if is_plain(&lines[at]) && !starts_block(&lines[to]) => {
            let line = std::mem::take(&mut lines[at]);
            lines.insert(to, line);
        }
        3 if lines[at].contains("cond_br") && lines[at].ends_with(char::is_numeric) => {
            let class = if rng.bool() { "%i" } else { "%w" };
            let [to, from] = [(); 2].map(|()| similar(&text, class, rng).unwrap_or("%i0"));
            lines[at] += &format!("({to} = {from})");
        }
        _ => {
            let mut pieces: Vec<String> = words(&lines[at]).map(str::to_owned).collect();
            let Some(piece) = rng.choice(&mut pieces) else { return };
            let word = piece.trim_end_matches(SEPARATORS);
            if let Some(other) = replacement(word, &text, rng) {
                *piece = other + &piece[word.len()..];
            }
            lines[at] = pieces.concat();
        }
    }
}

fn replacement(word: &str, text: &str, rng: &mut Rng) -> Option<String> {
    if let Ok(number) = word.parse::<i64>() {
        return rng
            .choice([0, 1, number.wrapping_add(1), number.wrapping_sub(1)])
            .map(|it| it.to_string());
    }
    let other = match word.as_bytes() {
        [b'%', ..] => similar(text, &word[..2], rng),
        [b'b', digit] if digit.is_ascii_digit() => similar(text, "b", rng),
        _ => rng.choice(*ALTERNATIVES.iter().find(|group| group.contains(&word))?).copied(),
    };
    other.map(str::to_owned)
}

/// A register or a binding of `text` that is `prefix` and a number.
fn similar<'t>(text: &'t str, prefix: &str, rng: &mut Rng) -> Option<&'t str> {
    let is_similar =
        |word: &&str| word.strip_prefix(prefix).is_some_and(|rest| rest.parse::<u16>().is_ok());
    rng.choice(text.split(SEPARATORS).filter(is_similar).collect::<Vec<_>>())
}

const SEPARATORS: [char; 4] = [' ', ',', '(', ')'];

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split_inclusive(SEPARATORS)
}
