//! The printed form of values.

use std::fmt::{self, Display, Formatter};

use yuree_core::{ElementType, Tensor, Value};

use super::number::format_general;
use crate::element::{Encoding, is_packed, read_unsigned, unit_size};

/// Prints a tensor, as in `2x2xf32=[1 2][3 4]`. Elements past `max_elements` become `...`.
pub fn display<'t>(tensor: &'t Tensor<'_>, max_elements: usize) -> impl Display + 't {
    fmt::from_fn(move |out| {
        let element = tensor.element_type();
        let mut dims: Vec<usize> = tensor.shape().dims().collect();
        if dims.is_empty() || is_packed(element) {
            dims = vec![tensor.bytes().len() / unit_size(element)];
        }
        write!(out, "{}=", tensor.tensor_type())?;
        // An empty tensor can have any number of empty rows.
        let rows = dims
            .iter()
            .take_while(|&&dim| dim > 0)
            .fold(1usize, |rows, &dim| rows.saturating_mul(dim));
        if tensor.bytes().is_empty() && rows > max_elements.max(1024) {
            return out.write_str("...");
        }
        let mut rows = Rows {
            encoding: Encoding::of(element),
            elements: tensor.bytes().chunks_exact(unit_size(element)).take(max_elements),
        };
        rows.write(&dims, out)
    })
}

/// Prints a result as `iree-run-module` does after `result[0]: `.
pub fn display_value<'v>(value: &'v Value<'_>, max_elements: usize) -> impl Display + 'v {
    fmt::from_fn(move |out| {
        let mut items = max_elements.clamp(1024, MAX_LIST_ITEMS);
        write_value(value, max_elements, MAX_LIST_DEPTH, &mut items, out)
    })
}

/// A list can hold itself, many times over, so printing has to stop somewhere.
const MAX_LIST_DEPTH: usize = 8;
const MAX_LIST_ITEMS: usize = 1 << 20;

/// `items` is how many more may be printed, in all lists together.
fn write_value(
    value: &Value<'_>,
    max_elements: usize,
    depth: usize,
    items: &mut usize,
    out: &mut Formatter<'_>,
) -> fmt::Result {
    match value {
        Value::I32(number) => write!(out, "i32={number}"),
        Value::I64(number) => write!(out, "i64={number}"),
        Value::F32(number) => {
            write!(out, "f32={}", format_general((*number).into()).to_lowercase())
        }
        Value::F64(number) => write!(out, "f64={}", format_general(*number).to_lowercase()),
        Value::Null => out.write_str("(null)"),
        Value::Tensor(tensor) => write!(out, "hal.buffer_view\n{}", display(tensor, max_elements)),
        Value::Bytes(_) => out.write_str("vm.buffer\n(no printer)"),
        Value::List(_) if depth == 0 => out.write_str("vm.list\n..."),
        Value::List(list) => {
            writeln!(out, "vm.list")?;
            for index in 0..list.len() {
                let Some(left) = items.checked_sub(1) else { return out.write_str("...") };
                *items = left;
                write!(out, "child_list[{index}]: ")?;
                let item = list.get(index).unwrap_or(Value::Opaque);
                write_value(&item, max_elements, depth - 1, items, out)?;
                writeln!(out)?;
            }
            Ok(())
        }
        _ => out.write_str("vm.ref\n(no printer)"),
    }
}

struct Rows<I> {
    encoding: Encoding,
    elements: I,
}

impl<'b, I: Iterator<Item = &'b [u8]>> Rows<I> {
    fn write(&mut self, dims: &[usize], out: &mut Formatter<'_>) -> fmt::Result {
        let (length, inner) = (dims[0], &dims[1..]);
        for index in 0..length {
            if !inner.is_empty() {
                out.write_str("[")?;
                self.write(inner, out)?;
                out.write_str("]")?;
            } else if let Some(bytes) = self.elements.next() {
                out.write_str(if index > 0 { " " } else { "" })?;
                write_element(self.encoding, bytes, out)?;
            } else {
                return out.write_str("...");
            }
        }
        Ok(())
    }
}

/// Prints one element. A float gets as many digits as tell it from its neighbours.
pub(crate) fn display_element(element: ElementType, bytes: &[u8]) -> String {
    match Encoding::of(element) {
        Encoding::Float(format) if element == ElementType::F64 => {
            format!("{:?}", format.decode(bytes))
        }
        Encoding::Float(format) => format!("{:?}", format.decode(bytes) as f32),
        encoding => fmt::from_fn(|out| write_element(encoding, bytes, out)).to_string(),
    }
}

fn write_element(encoding: Encoding, bytes: &[u8], out: &mut Formatter<'_>) -> fmt::Result {
    match encoding {
        Encoding::Integer { min: 0, .. } => write!(out, "{}", read_unsigned(bytes)),
        Encoding::Integer { .. } => {
            let unused_bits = 64 - 8 * bytes.len();
            write!(out, "{}", (read_unsigned(bytes) << unused_bits).cast_signed() >> unused_bits)
        }
        Encoding::Float(format) => out.write_str(&format_general(format.decode(bytes))),
        Encoding::Bool | Encoding::Raw => {
            bytes.iter().try_for_each(|byte| write!(out, "{byte:02X}"))
        }
    }
}
