//! NumPy arrays as tensors, and back.

#![allow(unsafe_code)]

use std::ptr;
use std::slice;

use numpy::npyffi::{PY_ARRAY_API, npy_intp};
use numpy::{PyArrayDescr, PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use yuree_core::{ElementType, Tensor, limits};

use crate::errors::{InputError, UnsupportedError, exception};

/// Each element type that NumPy has, with its `kind` and its name there.
const NUMPY_TYPES: [(ElementType, u8, &str); 14] = [
    (ElementType::F32, b'f', "float32"),
    (ElementType::I8, b'i', "int8"),
    (ElementType::I16, b'i', "int16"),
    (ElementType::I32, b'i', "int32"),
    (ElementType::I64, b'i', "int64"),
    (ElementType::UI8, b'u', "uint8"),
    (ElementType::UI16, b'u', "uint16"),
    (ElementType::UI32, b'u', "uint32"),
    (ElementType::UI64, b'u', "uint64"),
    (ElementType::I1, b'b', "bool"),
    (ElementType::F16, b'f', "float16"),
    (ElementType::F64, b'f', "float64"),
    (ElementType::CF64, b'c', "complex64"),
    (ElementType::CF128, b'c', "complex128"),
];

/// The types that the `ml_dtypes` package adds.
const ML_TYPES: [(ElementType, &str); 6] = [
    (ElementType::BF16, "bfloat16"),
    (ElementType::F8_E5M2, "float8_e5m2"),
    (ElementType::F8_E4M3_FN, "float8_e4m3fn"),
    (ElementType::F8_E5M2_FNUZ, "float8_e5m2fnuz"),
    (ElementType::F8_E4M3_FNUZ, "float8_e4m3fnuz"),
    (ElementType::F8_E8M0_FNU, "float8_e8m0fnu"),
];

/// NumPy's type for `element`. An integer with no sign is a signed one.
pub fn dtype_of(py: Python<'_>, element: ElementType) -> PyResult<Bound<'_, PyArrayDescr>> {
    static DTYPES: [PyOnceLock<Py<PyArrayDescr>>; NUMPY_TYPES.len()] =
        [const { PyOnceLock::new() }; _];
    let element = match element {
        ElementType::SI8 => ElementType::I8,
        ElementType::SI16 => ElementType::I16,
        ElementType::SI32 => ElementType::I32,
        ElementType::SI64 => ElementType::I64,
        _ => element,
    };
    if let Some(index) = NUMPY_TYPES.iter().position(|known| known.0 == element) {
        let make = || PyArrayDescr::new(py, NUMPY_TYPES[index].2).map(Bound::unbind);
        return Ok(DTYPES[index].get_or_try_init(py, make)?.bind(py).clone());
    }
    let lacking = |advice| UnsupportedError::new_err(format!("NumPy has no {element}: {advice}"));
    let known = ML_TYPES.iter().find(|known| known.0 == element);
    let (_, name) = known.ok_or_else(|| lacking("convert it inside the model"))?;
    let package = py.import("ml_dtypes").map_err(|_| lacking("pip install ml_dtypes"))?;
    PyArrayDescr::new(py, package.getattr(name)?)
}

fn element_of(dtype: &Bound<'_, PyArrayDescr>) -> PyResult<ElementType> {
    let (kind, bits) = (dtype.kind(), 8 * dtype.itemsize());
    let own = NUMPY_TYPES.iter().find(|it| it.1 == kind && it.0.bits() as usize == bits);
    if let Some((element, ..)) = own {
        return Ok(*element);
    }
    let name: String = dtype.getattr("name")?.extract()?;
    let added = ML_TYPES.iter().find(|known| known.1 == name).map(|known| known.0);
    added.ok_or_else(|| InputError::new_err(format!("no tensor can hold {name}")))
}

/// The array itself if a tensor can lie over it, or else a copy that one can.
pub fn dense(array: Bound<'_, PyUntypedArray>) -> PyResult<Bound<'_, PyUntypedArray>> {
    let (py, dtype) = (array.py(), array.dtype());
    if array.is_c_contiguous() && dtype.is_native_byteorder() != Some(false) {
        return Ok(array);
    }
    let native = dtype.call_method1(intern!(py, "newbyteorder"), ("=",))?;
    Ok(array.call_method1(intern!(py, "astype"), (native, "C"))?.cast_into()?)
}

/// A tensor over the elements of an array that came from [`dense`].
pub fn lend<'a>(array: &'a Bound<'_, PyUntypedArray>) -> PyResult<Tensor<'a>> {
    assert!(array.is_c_contiguous());
    let dtype = array.dtype();
    let element = element_of(&dtype)?;
    let bytes = match array.len() * dtype.itemsize() {
        0 => &[][..],
        // SAFETY: a contiguous array has that many bytes, and NumPy does not resize one that is
        // referred to. As with any extension, other threads must leave it alone during the call.
        length => unsafe {
            slice::from_raw_parts((*array.as_array_ptr()).fields.data.cast(), length)
        },
    };
    Tensor::from_bytes(array.shape(), element, bytes).map_err(exception)
}

/// Copies a tensor into a new array of `element`, which must be as wide as the tensor's.
pub fn copy_out<'py>(
    py: Python<'py>,
    tensor: &Tensor<'_>,
    element: ElementType,
) -> PyResult<Bound<'py, PyAny>> {
    let (dtype, shape, bytes) = (dtype_of(py, element)?, tensor.shape(), tensor.bytes());
    assert_eq!(shape.element_count() * dtype.itemsize() as u64, bytes.len() as u64);
    let mut dims = [0; limits::RANK];
    dims.iter_mut().zip(shape.dims()).for_each(|(place, size)| *place = size as npy_intp);
    // SAFETY: NumPy takes the dtype's reference, and makes a contiguous array of as many bytes.
    unsafe {
        let (rank, dtype) = (shape.rank() as _, dtype.into_dtype_ptr());
        let array = PY_ARRAY_API.PyArray_Empty(py, rank, dims.as_mut_ptr(), dtype, 0);
        let array = Bound::from_owned_ptr_or_err(py, array)?;
        let data = (*array.cast_unchecked::<PyUntypedArray>().as_array_ptr()).fields.data;
        ptr::copy_nonoverlapping(bytes.as_ptr(), data.cast(), bytes.len());
        Ok(array)
    }
}
