//! A tensor's elements in a text file, as `numpy.savetxt` or a spreadsheet saves them.

use yuree_core::TensorType;

use super::number::parse_element;
use crate::element::{Encoding, unit_size};
use crate::{Error, HostTensor};

pub(super) fn parse(text: &str, tensor_type: TensorType) -> Result<HostTensor, Error> {
    let lines = text.trim_start_matches('\u{feff}').lines().flat_map(|line| line.split('\r'));
    let lines = lines.zip(1..).filter(|(line, _)| !line.starts_with("# "));
    let has = |letter| lines.clone().any(|(line, _)| line.contains(letter));
    if has(';') && has(',') {
        return Err(Error::DecimalCommas);
    }

    let (element, size) = (tensor_type.element, unit_size(tensor_type.element));
    let mut tensor = HostTensor::zeros(tensor_type)?;
    let (wanted, mut given) = (tensor.bytes().len() / size, 0);
    let (mut slots, mut spare) = (tensor.bytes_mut().chunks_exact_mut(size), vec![0; size]);
    for (text, line) in lines {
        // Round brackets are not among these: to a spreadsheet they mean a negative number.
        let cells = text.split(|letter: char| letter.is_whitespace() || ",;[]\"".contains(letter));
        for cell in cells.filter(|cell| !cell.is_empty()) {
            parse_element(cell, element, Encoding::of(element), slots.next().unwrap_or(&mut spare))
                .map_err(|cause| Error::InLine { line, cause: Box::new(cause) })?;
            given += 1;
        }
    }
    if given != wanted {
        return Err(Error::TextCount { tensor: tensor_type, wanted, given });
    }
    Ok(tensor)
}
