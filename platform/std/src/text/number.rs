//! Single elements in C's notation.

use std::borrow::Cow;

use yuree_core::ElementType;

use crate::Error;
use crate::element::{Encoding, Float};

/// What a leading zero makes of an integer.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Integers {
    /// An octal one, as in upstream's literals.
    AsInC,
    /// Nothing, as in a table.
    Decimal,
}

/// Parses `text` into `slot`, which has the size of one element.
pub(super) fn parse_element(
    text: &str,
    element: ElementType,
    encoding: Encoding,
    integers: Integers,
    slot: &mut [u8],
) -> Result<(), Error> {
    // Documents and web pages have a minus sign of their own.
    let text =
        &*if text.contains('−') { text.replace('−', "-").into() } else { Cow::from(text) };
    let size = slot.len();
    let mut store = |bits: u64| slot.copy_from_slice(&bits.to_le_bytes()[..size]);
    let stored = match encoding {
        Encoding::Integer { min, max } => parse_integer(text, integers)
            .filter(|number| (min..=max).contains(number))
            .map(|number| store(number as u64)),
        Encoding::Float(format) => {
            parse_float(text, format).map(|number| store(format.encode(number)))
        }
        Encoding::Bool => parse_bool(text).map(|truth| store(truth.into())),
        Encoding::Raw => parse_hex_bytes(text, slot),
    };
    stored.ok_or_else(|| Error::Element {
        text: text.chars().take(40).collect(),
        element,
        accepted: match encoding {
            Encoding::Integer { .. }
                if is_octal(split_sign(text).1) && parse_integer(text, integers).is_none() =>
            {
                "a leading 0 to mean octal: leave it out".into()
            }
            Encoding::Integer { min, max } => format!("whole numbers from {min} to {max}"),
            Encoding::Float(_) => {
                "numbers such as 1.5, -2e3, inf and nan, separated by spaces or commas".into()
            }
            Encoding::Bool => "0 or 1".into(),
            Encoding::Raw => format!("raw bytes, as {} hexadecimal digits", 2 * size),
        },
    })
}

fn parse_integer(text: &str, integers: Integers) -> Option<i128> {
    let (negative, digits) = split_sign(text);
    if strip_hex_prefix(digits).is_none() && digits.contains(['e', 'E']) {
        // `numpy.savetxt` writes integers so. Below 2^53, an f64 holds each of them.
        let number: f64 = text.parse().ok()?;
        return (number.fract() == 0.0 && number.abs() < 2f64.powi(53)).then_some(number as i128);
    }
    let digits = match digits.split_once('.') {
        Some((whole, fraction)) if fraction.bytes().all(|digit| digit == b'0') => whole,
        _ => digits,
    };
    let (digits, radix) = match strip_hex_prefix(digits) {
        Some(digits) => (digits, 16),
        None => (digits, if integers == Integers::AsInC && is_octal(digits) { 8 } else { 10 }),
    };
    let magnitude = i128::from(parse_digits(digits, radix)?);
    Some(if negative { -magnitude } else { magnitude })
}

fn parse_float(text: &str, format: Float) -> Option<f64> {
    let (negative, digits) = split_sign(text);
    if let Some(digits) = strip_hex_prefix(digits) {
        return parse_hex_float(digits)
            .map(|magnitude| if negative { -magnitude } else { magnitude });
    }
    let text = text
        .strip_suffix('f')
        .filter(|number| number.ends_with(|last: char| last.is_ascii_digit() || last == '.'))
        .unwrap_or(text);
    match format {
        Float::F64 => text.parse().ok(),
        // Going through f64 would round twice.
        _ => text.parse::<f32>().ok().map(f64::from),
    }
}

fn parse_hex_float(text: &str) -> Option<f64> {
    let (mantissa, exponent) = text.split_once(['p', 'P']).unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = parse_digits(&[whole, fraction].concat(), 16)?;
    let scale = i32::from(exponent.parse::<i16>().ok()?)
        - 4 * i32::from(u8::try_from(fraction.len()).ok()?);
    // In two steps, because the scale of a subnormal is itself too small for an f64.
    Some(digits as f64 * 2f64.powi(scale / 2) * 2f64.powi(scale - scale / 2))
}

fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "0" | "00" | "false" | "False" => Some(false),
        "1" | "01" | "true" | "True" => Some(true),
        _ => None,
    }
}

fn parse_hex_bytes(text: &str, slot: &mut [u8]) -> Option<()> {
    if text.len() != 2 * slot.len() {
        return None;
    }
    for (index, byte) in slot.iter_mut().enumerate() {
        *byte = parse_digits(text.get(2 * index..2 * index + 2)?, 16)? as u8;
    }
    Some(())
}

fn parse_digits(digits: &str, radix: u32) -> Option<u64> {
    u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['-', '+']).unwrap_or(text))
}

fn strip_hex_prefix(digits: &str) -> Option<&str> {
    digits.strip_prefix('0')?.strip_prefix(['x', 'X'])
}

fn is_octal(digits: &str) -> bool {
    digits.len() > 1
        && digits.starts_with('0')
        && digits.bytes().all(|digit| digit.is_ascii_digit())
}

/// Formats a number as C's `%G` does: six significant digits, and no trailing zeros.
pub(super) fn format_general(number: f64) -> String {
    let sign = if number.is_sign_negative() { "-" } else { "" };
    let scientific = format!("{:.5e}", number.abs());
    let Some((mantissa, exponent)) = scientific.split_once('e') else {
        return format!("{sign}{}", scientific.to_uppercase());
    };
    let exponent: i32 = exponent.parse().expect("Rust writes a decimal exponent");
    let trim = |digits: &str| digits.trim_end_matches('0').trim_end_matches('.').to_owned();
    match exponent {
        5 => format!("{number:.0}"),
        -4..5 => trim(&format!("{number:.*}", (5 - exponent) as usize)),
        _ => format!("{sign}{}E{exponent:+03}", trim(mantissa)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn floats_print_as_printf_prints_them() {
        for (number, expected) in [
            (0.0, "0"),
            (-0.0, "-0"),
            (100.0, "100"),
            (0.1, "0.1"),
            (100_000.0, "100000"),
            (100_000.5, "100000"),
            (999_999.5, "1E+06"),
            (99_999.95, "99999.9"),
            (1_234_567.0, "1.23457E+06"),
            (0.0001, "0.0001"),
            (0.000_099_999_999, "0.0001"),
            (-0.000_012_5, "-1.25E-05"),
            (1e300, "1E+300"),
            (f64::NEG_INFINITY, "-INF"),
            (f64::NAN, "NAN"),
            (-f64::NAN, "-NAN"),
        ] {
            assert_eq!(format_general(number), expected);
        }
    }

    #[test]
    fn integers_follow_c() {
        for (text, expected) in [
            ("-12", -12),
            ("+7", 7),
            ("0x1F", 31),
            ("010", 8),
            ("0", 0),
            ("3.0", 3),
            ("-1.20e+01", -12),
        ] {
            assert_eq!(parse_integer(text, Integers::AsInC), Some(expected));
        }
        for text in ["", "-", "1.5", "1e-1", "1e18", "08", "--1", "-+1", "0x", "1;2", "é"] {
            assert_eq!(parse_integer(text, Integers::AsInC), None, "{text}");
        }
    }

    #[test]
    fn floats_follow_c() {
        for (text, expected) in [
            ("1.5f", 1.5),
            ("-0x1.8p1", -3.0),
            ("0x10", 16.0),
            ("0x1p-1074", 5e-324),
            ("inf", f64::INFINITY),
            (".5E1", 5.0),
        ] {
            assert_eq!(parse_float(text, Float::F64), Some(expected));
        }
        for text in ["", "f", "1e", "1;2", "0x.p1", "nanf"] {
            assert_eq!(parse_float(text, Float::F64), None, "{text}");
        }
    }
}
