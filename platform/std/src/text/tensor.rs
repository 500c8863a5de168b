//! Tensors written out in text.

use std::str::FromStr;

use yuree_core::{ElementType, Shape, TensorType};

use super::number::{Integers, parse_element};
use crate::element::{Encoding, opaque, unit_size};
use crate::tensor::byte_length;
use crate::{Error, HostTensor};

impl FromStr for HostTensor {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (kind, elements) = text.split_once('=').unwrap_or((text, ""));
        let tensor_type = parse_type(kind)
            .map_err(|error| if text.contains(['=', 'x']) { error } else { Error::NotATensor })?;
        parse_elements(tensor_type, elements)
    }
}

/// Parses a type such as `2x3xf32`.
pub(super) fn parse_type(text: &str) -> Result<TensorType, Error> {
    let text = text.trim();
    // As MLIR and `yuree inspect` write it.
    let text = text.strip_prefix("tensor<").and_then(|it| it.strip_suffix('>')).unwrap_or(text);
    let mut parts = text.split(['x', 'X', '×']).map(str::trim);
    let name = parts.next_back().unwrap_or_default();
    let dims = parts.map(|dim| dim.parse().map_err(|_| Error::Dimension(dim.into())));
    let shape = Shape::new(&dims.collect::<Result<Vec<_>, _>>()?)?;
    let element = match name.strip_prefix('*').map(str::parse::<u8>) {
        Some(Ok(bits @ 1..)) => opaque(bits.into()),
        _ => ElementType::from_name(name).ok_or_else(|| Error::UnknownType(name.into()))?,
    };
    Ok(TensorType { shape, element })
}

/// Parses one value for each element, one to repeat, or none for zeros.
pub(super) fn parse_elements(tensor_type: TensorType, text: &str) -> Result<HostTensor, Error> {
    if tokens(text).any(|token| token == "...") {
        return Err(Error::Elided);
    }
    let element = tensor_type.element;
    let size = unit_size(element);
    let (wanted, given) = (byte_length(tensor_type)? / size, tokens(text).count());
    if given != wanted && !text.trim().is_empty() && (given != 1 || wanted == 0) {
        return Err(Error::ElementCount { tensor: tensor_type, wanted, given });
    }
    let mut tensor = HostTensor::zeros(tensor_type)?;
    let bytes = tensor.bytes_mut();
    let encoding = Encoding::of(element);
    for (token, slot) in tokens(text).zip(bytes.chunks_exact_mut(size)) {
        parse_element(token, element, encoding, Integers::AsInC, slot)?;
    }
    if given == 1 {
        let (first, rest) = bytes.split_at_mut(size);
        rest.chunks_exact_mut(size).for_each(|slot| slot.copy_from_slice(first));
    }
    Ok(tensor)
}

pub(super) fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let separates = |letter: char| letter.is_whitespace() || ",[](){}".contains(letter);
    text.split(separates).filter(|token| !token.is_empty())
}
