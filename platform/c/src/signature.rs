//! What a model says of its functions' inputs and results.

use core::ffi::c_char;
use core::ptr::NonNull;

use yuree_core::{ElementType, Quantisation, Shape};

use crate::calls::text;
use crate::handle::{Handle, loaded};
use crate::status::{Failure, Status};
use crate::value::{Kind, Value, YUREE_MOST_DIMENSIONS, YUREE_TENSOR};

/// In the shape of a `yuree_spec`, a size that each call chooses.
pub const YUREE_DYNAMIC: usize = 0xFFFFFFFF;
const _: () = assert!(YUREE_DYNAMIC == Shape::DYNAMIC);

/// One of a model's functions.
#[repr(C)]
pub struct Function {
    /// It lies in the model, and does not end in a NUL: print it with `%.*s`.
    pub name: *const c_char,
    /// Its length in bytes.
    pub name_length: usize,
    /// How many inputs it takes.
    pub input_count: usize,
    /// How many results it gives.
    pub output_count: usize,
}

/// An input or a result, as the model describes it.
#[repr(C)]
pub struct Spec {
    /// Its kind, type, shape and length. With `data` and any dynamic sizes filled in, this is an
    /// input for `yuree_call`. The kind is `YUREE_OTHER` where the module records nothing.
    pub value: Value,
    /// As for a function. It may be empty.
    pub name: *const c_char,
    /// Its length in bytes.
    pub name_length: usize,
    /// The number of elements. This and `value.byte_length` are 0 if a size is dynamic.
    pub element_count: usize,
    /// If it is not 0, an element `q` stands for `scale * (q - zero_point)`.
    pub scale: f32,
    /// The element that stands for zero.
    pub zero_point: i32,
}

// js/specs.js reads this layout.
#[cfg(target_arch = "wasm32")]
const _: () = assert!(size_of::<Spec>() == 104 && core::mem::offset_of!(Spec, zero_point) == 96);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Side {
    Input,
    Output,
}

impl Function {
    pub(crate) fn new(name: &str, input_count: usize, output_count: usize) -> Self {
        Self { name: name.as_ptr().cast(), name_length: name.len(), input_count, output_count }
    }
}

impl Spec {
    pub(crate) fn new(name: &str, kind: Kind, element: Option<ElementType>) -> Self {
        Self {
            value: Value { kind, element: element.map_or(0, ElementType::code), ..Value::ZERO },
            name: name.as_ptr().cast(),
            name_length: name.len(),
            element_count: 0,
            scale: 0.0,
            zero_point: 0,
        }
    }

    pub(crate) fn of_tensor(
        name: &str,
        element: ElementType,
        sizes: impl Iterator<Item = usize>,
        quantisation: Option<Quantisation>,
    ) -> Self {
        let (mut spec, mut count) = (Self::new(name, YUREE_TENSOR, Some(element)), 1_usize);
        for (axis, size) in (0..YUREE_MOST_DIMENSIONS).zip(sizes) {
            (spec.value.shape[axis], spec.value.rank) = (size, axis + 1);
            count = if size == YUREE_DYNAMIC { 0 } else { count.saturating_mul(size) };
        }
        let bits = (count as u64).saturating_mul(element.bits().into());
        spec.value.byte_length = bits.div_ceil(8).try_into().unwrap_or(usize::MAX);
        spec.element_count = count;
        if let Some(Quantisation { scale, zero_point }) = quantisation {
            (spec.scale, spec.zero_point) = (scale, zero_point);
        }
        spec
    }
}

/// How many functions the loaded model has. Neither this nor the three below end a call or its
/// results.
#[unsafe(no_mangle)]
pub extern "C" fn yuree_function_count(runtime: Option<&Handle>) -> usize {
    runtime.and_then(|handle| loaded!(handle.function_count()).ok()).unwrap_or(0)
}

/// Describes the function numbered `index`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_function_at(
    runtime: Option<&mut Handle>,
    index: usize,
    function: *mut Function,
) -> Status {
    Handle::report(runtime, |handle| {
        let place = NonNull::new(function).ok_or(Failure::argument("`function` is null"))?;
        let function = loaded!(handle.function(index))?;
        // SAFETY: the caller gives a place for it.
        unsafe { place.write(function) };
        Ok(())
    })
}

/// Describes one input of `function`, which is named as for `yuree_call`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_input_spec(
    runtime: Option<&mut Handle>,
    function: *const c_char,
    index: usize,
    spec: *mut Spec,
) -> Status {
    // SAFETY: its rules are the same.
    unsafe { describe(runtime, function, Side::Input, index, spec) }
}

/// Describes one result of `function`, which is named as for `yuree_call`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_output_spec(
    runtime: Option<&mut Handle>,
    function: *const c_char,
    index: usize,
    spec: *mut Spec,
) -> Status {
    // SAFETY: its rules are the same.
    unsafe { describe(runtime, function, Side::Output, index, spec) }
}

/// # Safety
/// `function` must be null or a C string, and `spec` null or writable.
unsafe fn describe(
    runtime: Option<&mut Handle>,
    function: *const c_char,
    side: Side,
    index: usize,
    spec: *mut Spec,
) -> Status {
    Handle::report(runtime, |handle| {
        let place = NonNull::new(spec).ok_or(Failure::argument("`spec` is null"))?;
        // SAFETY: as the caller promises.
        let function = unsafe { text(function) }?;
        let spec = loaded!(handle.spec(function, side, index))?;
        let spec =
            spec.ok_or(Failure::argument("the function has no input or result at `index`"))?;
        // SAFETY: the same.
        unsafe { place.write(spec) };
        Ok(())
    })
}
