//! NumPy's `.npy` files.
//!
//! A file may hold several arrays, one after another. NumPy has no `bf16` or 8-bit floats: the
//! `ml_dtypes` package saves them as opaque elements, which [`read_as`] reads and [`write()`] writes.
//!
//! ```
//! use yuree_std::{HostTensor, npy};
//!
//! let mut file = Vec::new();
//! npy::write(&mut file, &"2xf32=1 2".parse::<HostTensor>()?.view())?;
//! npy::write(&mut file, &"ui8=200".parse::<HostTensor>()?.view())?;
//!
//! let mut rest = &file[..];
//! assert_eq!(npy::read(&mut rest)?.view().as_slice::<f32>()?, [1.0, 2.0]);
//! assert_eq!(npy::read(&mut rest)?.bytes(), [200]);
//! assert!(rest.is_empty());
//! # Ok::<(), yuree_std::Error>(())
//! ```

use std::io::Write;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr};
use yuree_core::{ElementClass, ElementType, Shape, Tensor, TensorType};

use crate::element::{interchangeable, is_packed, opaque, read_unsigned, unit_size};
use crate::tensor::take_data;
use crate::{Error, HostTensor};

/// Whether `bytes` start as a `.npy` file does.
pub fn is_npy(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x93NUMPY")
}

/// Reads the array at the start of `bytes`, and advances past it.
pub fn read(bytes: &mut &[u8]) -> Result<HostTensor, Error> {
    let array = Array::read(bytes)?;
    array.to_tensor(array.stored)
}

/// Like [`read`], for an array whose type is stated.
///
/// The shape may differ if the number of elements does not. Nothing is converted, but a type
/// that NumPy lacks may be stored as opaque elements or unsigned integers of the same width.
pub fn read_as(bytes: &mut &[u8], wanted: TensorType) -> Result<HostTensor, Error> {
    let array = Array::read(bytes)?;
    let held = array.stored;
    let holds_bits = held.element.class() == ElementClass::Unsigned
        && type_char(wanted.element) == 'V'
        && held.element.bits() as usize == 8 * unit_size(wanted.element);
    let advice = if !holds_bits && !interchangeable(held.element, wanted.element) {
        conversion_advice(wanted.element)
    } else if held.byte_length() != wanted.byte_length() {
        "correct the shape, or write @FILE alone to use the file's".into()
    } else {
        return array.to_tensor(wanted);
    };
    Err(Error::NpyMismatch { held: held.to_string(), wanted: wanted.to_string(), advice })
}

/// Writes one array. Call it again to add more to the same file.
pub fn write(mut out: impl Write, tensor: &Tensor<'_>) -> Result<(), Error> {
    let element = tensor.element_type();
    if is_packed(element) {
        return Err(Error::NotForNpy(element));
    }
    let size = unit_size(element);
    let descr = format!("{}{}{size}", if size == 1 { '|' } else { '<' }, type_char(element));
    // Not through `npyz`, whose shapes end in ", )": IREE's tools cannot read that.
    let dims: Vec<String> = tensor.shape().dims().map(|dim| dim.to_string()).collect();
    let shape = dims.join(", ") + if dims.len() == 1 { "," } else { "" };
    let header = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}), }}");
    let prefix = b"\x93NUMPY\x01\x00";
    let start = prefix.len() + size_of::<u16>();
    let length = (start + header.len() + 1).next_multiple_of(64) - start;
    out.write_all(prefix)?;
    out.write_all(&(length as u16).to_le_bytes())?;
    writeln!(out, "{header:0$}", length - 1)?;
    Ok(out.write_all(tensor.bytes())?)
}

/// Tells a NumPy user how to get an array of type `element`.
pub fn conversion_advice(element: ElementType) -> String {
    let bits = element.bits();
    let dtype = match type_char(element) {
        'b' => "bool_".into(),
        'i' => format!("int{bits}"),
        'u' => format!("uint{bits}"),
        'f' => format!("float{bits}"),
        'c' => format!("complex{bits}"),
        _ => {
            return format!(
                "NumPy has no {element}, so state the type of a file that holds its bits: SHAPEx{element}=@FILE.npy, or SHAPEx{element}=@FILE.bin for raw bytes"
            );
        }
    };
    format!("save it with numpy.save(FILE, array.astype(numpy.{dtype}))")
}

fn type_char(element: ElementType) -> char {
    match element.class() {
        _ if is_packed(element) => 'V',
        ElementClass::Bool => 'b',
        ElementClass::Signless | ElementClass::Signed => 'i',
        ElementClass::Unsigned => 'u',
        ElementClass::Float if element.bits() > 8 => 'f',
        ElementClass::Complex => 'c',
        _ => 'V',
    }
}

/// An array as its file stores it.
struct Array<'b> {
    stored: TensorType,
    order: Order,
    big_endian: bool,
    data: &'b [u8],
}

impl<'b> Array<'b> {
    fn read(bytes: &mut &'b [u8]) -> Result<Self, Error> {
        check_header(bytes)?;
        let header = NpyHeader::from_reader(&mut *bytes).map_err(|error| {
            Error::NpyHeader(error.to_string().lines().next().unwrap_or_default().into())
        })?;
        let unsupported = || Error::NpyType(format!("elements of type {}", header.dtype().descr()));
        let DType::Plain(descr) = header.dtype() else {
            return Err(unsupported());
        };
        let element = element_type(&descr).ok_or_else(unsupported)?;
        let dims: Vec<usize> =
            header.shape().iter().map(|&dim| dim.try_into().unwrap_or(usize::MAX)).collect();
        let stored = TensorType { shape: Shape::new(&dims)?, element };
        let data = take_data(bytes, stored)?;
        Ok(Self {
            stored,
            order: header.order(),
            big_endian: descr.endianness() == Endianness::Big,
            data,
        })
    }

    /// Copies the data, row-major and little-endian, into a tensor of the same byte length.
    fn to_tensor(&self, tensor_type: TensorType) -> Result<HostTensor, Error> {
        let mut tensor = HostTensor::zeros(tensor_type)?;
        let size = unit_size(self.stored.element);
        match self.order {
            Order::C => tensor.bytes_mut().copy_from_slice(self.data),
            Order::Fortran => {
                for (index, slot) in tensor.bytes_mut().chunks_exact_mut(size).enumerate() {
                    slot.copy_from_slice(&self.data[self.column_major(index) * size..][..size]);
                }
            }
        }
        if self.big_endian {
            let parts = if self.stored.element.class() == ElementClass::Complex { 2 } else { 1 };
            tensor.bytes_mut().chunks_exact_mut(size / parts).for_each(<[u8]>::reverse);
        }
        Ok(tensor)
    }

    fn column_major(&self, mut row_major: usize) -> usize {
        self.stored.shape.dims().rev().fold(0, |index, dim| {
            let coordinate = row_major % dim;
            row_major /= dim;
            index * dim + coordinate
        })
    }
}

fn element_type(descr: &TypeStr) -> Option<ElementType> {
    let bits = descr.size_field().checked_mul(8)?;
    let name = match (descr.type_char(), bits) {
        (TypeChar::Bool, _) => "i1".into(),
        (TypeChar::Int, _) => format!("si{bits}"),
        (TypeChar::Uint, _) => format!("ui{bits}"),
        (TypeChar::Float, ..=64) => format!("f{bits}"),
        (TypeChar::Complex, ..=128) => format!("cf{bits}"),

        (TypeChar::RawData, 8..=128) => return Some(opaque(bits as u32)),
        _ => return None,
    };
    ElementType::from_name(&name)
}

/// Refuses the headers that `npyz` cannot take: it recurses into nested brackets, and multiplies
/// dimensions without checking for overflow.
fn check_header(bytes: &[u8]) -> Result<(), Error> {
    match bytes {
        [] => return Err(Error::NoArrayLeft),
        _ if !is_npy(bytes) => return Err(Error::NotNpy),
        _ => {}
    }
    let start = if bytes.get(6) == Some(&1) { 10 } else { 12 };
    let text =
        bytes.get(8..start).and_then(|length| bytes[start..].get(..read_unsigned(length) as usize));
    let text =
        String::from_utf8_lossy(text.ok_or_else(|| Error::NpyHeader("it is cut short".into()))?);
    if text.matches(['{', '[', '(']).count() > 2 {
        return Err(Error::NpyType("records".into()));
    }
    let shape = text.split(['(', ')', '[', ']']).nth(1).unwrap_or_default();
    let mut dims = shape.split(',').map(str::trim).filter(|dim| !dim.is_empty());
    match dims.try_fold(1u64, |count, dim| count.checked_mul(dim.parse::<u64>().ok()?.max(1))) {
        Some(_) => Ok(()),
        None => Err(Error::NpyHeader("its shape is impossible".into())),
    }
}
