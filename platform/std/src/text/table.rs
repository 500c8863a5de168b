//! A tensor's elements in a text file, as `numpy.savetxt` or a spreadsheet saves them.

use std::io::{self, Write};
use std::path::Path;

use yuree_core::{Tensor, TensorType};

use super::display_element;
use super::number::{Integers, parse_element};
use crate::element::{Encoding, is_packed, unit_size};
use crate::{Error, HostTensor};

/// What stands between the cells of a text file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Separator {
    /// A `.csv` file's.
    Comma,
    /// A `.tsv` file's.
    Tab,
    /// A `.txt` file's.
    Space,
}

impl Separator {
    /// The separator that a file's name asks for, if it is that of a text file.
    pub fn of_name(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "csv" => Some(Self::Comma),
            "tsv" => Some(Self::Tab),
            "txt" => Some(Self::Space),
            _ => None,
        }
    }
}

/// Writes a line for each run along the last dimension, or for each element of a vector. Floats have
/// enough digits to be read back exactly.
///
/// ```
/// use yuree_std::HostTensor;
/// use yuree_std::text::{Separator, write_table};
///
/// let (tensor, mut file) = ("2x2xf32=1 2 3 0.1".parse::<HostTensor>()?, Vec::new());
/// write_table(&mut file, &tensor.view(), Separator::Comma)?;
/// assert_eq!(file, b"1.0,2.0\n3.0,0.1\n");
/// # Ok::<(), yuree_std::Error>(())
/// ```
pub fn write_table(
    mut out: impl Write,
    tensor: &Tensor<'_>,
    separator: Separator,
) -> io::Result<()> {
    let element = tensor.element_type();
    let last = tensor.shape().dims().skip(1).next_back();
    let width = last.filter(|_| !is_packed(element)).unwrap_or(1);
    for (bytes, count) in tensor.bytes().chunks_exact(unit_size(element)).zip(1..) {
        let end = match separator {
            _ if count % width == 0 => '\n',
            Separator::Comma => ',',
            Separator::Tab => '\t',
            Separator::Space => ' ',
        };
        write!(out, "{}{end}", display_element(element, bytes))?;
    }
    Ok(())
}

pub(super) fn parse(
    text: &str,
    separator: Separator,
    tensor_type: TensorType,
) -> Result<HostTensor, Error> {
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    let lines = lines.zip(1..).filter(|(line, _)| !line.starts_with("# "));
    let has = |letter| lines.clone().any(|(line, _)| line.contains(letter));
    let delimiter = match (has(','), has(';')) {
        (true, true) => return Err(Error::DecimalCommas),
        (false, true) => ';',
        (false, false) if separator != Separator::Space => '\t',
        _ => ',',
    };
    // A printed array's rows end at its brackets, and may go on over lines.
    let is_bracketed = has(']');

    let (element, size) = (tensor_type.element, unit_size(tensor_type.element));
    let encoding = Encoding::of(element);
    let mut tensor = HostTensor::zeros(tensor_type)?;
    let (wanted, mut given) = (tensor.bytes().len() / size, 0);
    let (mut slots, mut spare) = (tensor.bytes_mut().chunks_exact_mut(size), vec![0; size]);
    let mut rows = Rows::default();
    for (text, line) in lines {
        let in_line = |cause| Error::InLine { line, cause: Box::new(cause) };
        for part in text.split_inclusive(']') {
            let (mut empty_cells, mut has_values) = (0, false);
            for cell in part.split(delimiter) {
                // Round brackets are not among these: to a spreadsheet they mean a negative number.
                let values =
                    cell.split(|letter: char| letter.is_whitespace() || "[]\"".contains(letter));
                let before = given;
                for value in values.filter(|value| !value.is_empty()) {
                    let slot = slots.next().unwrap_or(&mut spare);
                    parse_element(value, element, encoding, Integers::Decimal, slot)
                        .map_err(in_line)?;
                    given += 1;
                }
                if given == before {
                    empty_cells += 1;
                    continue;
                }
                // Empty columns may stand before the table, and a comma before a bracket.
                let margin = if has_values { 0 } else { *rows.margin.get_or_insert(empty_cells) };
                if empty_cells != margin && (has_values || !is_bracketed) {
                    return Err(in_line(Error::EmptyCell));
                }
                (empty_cells, has_values) = (0, true);
            }
            if !is_bracketed || part.ends_with(']') {
                rows.end_at(given, line);
            }
        }
    }
    if given != wanted {
        return Err(Error::TextCount { tensor: tensor_type, wanted, given });
    }
    if !is_packed(element) {
        rows.check(tensor_type)?;
    }
    Ok(tensor)
}

/// What has been seen of a table's rows.
#[derive(Default)]
struct Rows {
    /// The empty cells before the first value.
    margin: Option<usize>,
    /// The values in all rows so far, and in the first.
    values: usize,
    width: usize,
    /// The line and the width of the first row that is of another width.
    uneven: Option<(usize, usize)>,
}

impl Rows {
    fn end_at(&mut self, values: usize, line: usize) {
        let width = values - std::mem::replace(&mut self.values, values);
        if self.width == 0 {
            self.width = width;
        } else if width != 0 && width != self.width {
            self.uneven.get_or_insert((line, width));
        }
    }

    /// A vector may be laid out in any way. A row of any other tensor is one value, or fills its
    /// last dimensions.
    fn check(&self, tensor: TensorType) -> Result<(), Error> {
        if tensor.shape.dims().filter(|&dim| dim > 1).count() < 2 || self.width == 0 {
            return Ok(());
        }
        if let Some((line, given)) = self.uneven {
            let cause = Box::new(Error::UnevenRow { given, first: self.width });
            return Err(Error::InLine { line, cause });
        }
        let mut widths = tensor.shape.dims().rev().scan(1, |width, dim| {
            *width *= dim;
            Some(*width)
        });
        if self.width == 1 || widths.any(|width| width == self.width) {
            return Ok(());
        }
        Err(Error::TableShape { tensor, rows: self.values / self.width, columns: self.width })
    }
}
