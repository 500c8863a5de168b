//! Parsers for the values of flags.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use yuree_std::HostMemory;

/// Where `--output` sends a result.
#[derive(Clone, Debug, PartialEq)]
pub enum Output {
    Discard,
    Print,
    Replace(PathBuf),
    Append(PathBuf),
}

impl FromStr for Output {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.split_at_checked(1) {
            _ if text.is_empty() => Ok(Self::Discard),
            Some(("-", "")) => Ok(Self::Print),
            Some(("@", path)) if !path.is_empty() => Ok(Self::Replace(path.into())),
            Some(("+", path)) if !path.is_empty() => Ok(Self::Append(path.into())),
            _ => Err("write @FILE to replace a file, +FILE to append to one, or - to print"),
        }
    }
}

pub fn arena_size(text: &str) -> Result<usize, &'static str> {
    let (digits, unit) =
        text.split_at(text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()));
    let scale = match unit.trim().to_lowercase().as_str() {
        "" | "b" => Some(1),
        "k" | "kib" => Some(1 << 10),
        "m" | "mib" => Some(1 << 20),
        "g" | "gib" => Some(1 << 30),
        _ => None,
    };
    scale
        .and_then(|scale| digits.parse::<u64>().ok()?.checked_mul(scale))
        .filter(|&bytes| bytes <= HostMemory::MAX_BYTES)
        .and_then(|bytes| bytes.try_into().ok())
        .ok_or("write a whole number of bytes, or of K, M or G (powers of 1024), up to 4G")
}

pub fn element_count(text: &str) -> Result<usize, std::num::ParseIntError> {
    Ok(text.parse::<i64>()?.try_into().unwrap_or(usize::MAX))
}

pub fn threshold(text: &str) -> Result<f64, &'static str> {
    // Upstream's test suites write thresholds as C floats: 0.01f.
    let number = text.parse().or_else(|_| text.trim_end_matches('f').parse());
    number.ok().filter(|&number| number >= 0.0).ok_or("write a number of 0 or more, such as 0.001")
}

pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let number = text.strip_suffix('s').unwrap_or(text).parse().ok();
    number
        .and_then(|number| Duration::try_from_secs_f64(number).ok())
        .ok_or("write a number of seconds, such as 0.5")
}

#[test]
fn arena_sizes_take_binary_units_up_to_the_limit() {
    assert_eq!(arena_size("4097"), Ok(4097));
    assert_eq!(arena_size("64K"), Ok(65_536));
    assert_eq!(arena_size("3 MiB"), Ok(3_145_728));
    for text in ["", "K", "-1", "1.5M", "64kB", "4294967297", "99999999999G"] {
        assert!(arena_size(text).is_err(), "{text}");
    }
}
