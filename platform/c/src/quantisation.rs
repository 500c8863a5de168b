//! Between real numbers and a tensor's elements.

use core::ffi::c_void;

use yuree_core::{ElementType, Quantisation, Quantised};

use crate::signature::Spec;
use crate::status::{Status, YUREE_INVALID_ARGUMENT, YUREE_OK};

/// Writes the `count` elements of `spec`'s type that are nearest to `reals`, with halves away from
/// zero as in TensorFlow Lite. For a tensor of `f32` it copies them. Gives `YUREE_INVALID_ARGUMENT`,
/// and no message, for any other tensor that has no scale.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_quantise(
    spec: Option<&Spec>,
    reals: *const f32,
    count: usize,
    elements: *mut c_void,
) -> Status {
    let Some(codec) = Codec::of(spec, reals, count, elements) else {
        return YUREE_INVALID_ARGUMENT;
    };
    // SAFETY: the caller gives `count` of each.
    (0..count)
        .for_each(|at| unsafe { (codec.write)(codec.steps, elements, at, reals.add(at).read()) });
    YUREE_OK
}

/// The reverse of `yuree_quantise`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_dequantise(
    spec: Option<&Spec>,
    elements: *const c_void,
    count: usize,
    reals: *mut f32,
) -> Status {
    let Some(codec) = Codec::of(spec, reals, count, elements) else {
        return YUREE_INVALID_ARGUMENT;
    };
    // SAFETY: the caller gives `count` of each.
    (0..count)
        .for_each(|at| unsafe { reals.add(at).write((codec.read)(codec.steps, elements, at)) });
    YUREE_OK
}

/// Reads and writes the element at an index, at any alignment.
struct Codec {
    steps: Quantisation,
    read: unsafe fn(Quantisation, *const c_void, usize) -> f32,
    write: unsafe fn(Quantisation, *mut c_void, usize, f32),
}

impl Codec {
    fn of(
        spec: Option<&Spec>,
        reals: *const f32,
        count: usize,
        elements: *const c_void,
    ) -> Option<Self> {
        let spec = spec.filter(|_| count == 0 || !(reals.is_null() || elements.is_null()))?;
        let steps = Quantisation { scale: spec.scale, zero_point: spec.zero_point };
        Some(match ElementType::from_code(spec.value.element) {
            ElementType::F32 => Self {
                steps,
                // SAFETY: here and below, the caller of each function vouches for its index.
                read: |_, start, at| unsafe { start.cast::<f32>().add(at).read_unaligned() },
                // SAFETY: as above.
                write: |_, start, at, real| unsafe {
                    start.cast::<f32>().add(at).write_unaligned(real)
                },
            },
            _ if spec.scale == 0.0 => return None,
            ElementType::I8 | ElementType::SI8 => Self::of_integers::<i8>(steps),
            ElementType::I16 | ElementType::SI16 => Self::of_integers::<i16>(steps),
            ElementType::UI8 => Self::of_integers::<u8>(steps),
            ElementType::UI16 => Self::of_integers::<u16>(steps),
            _ => return None,
        })
    }

    fn of_integers<T: Quantised>(steps: Quantisation) -> Self {
        Self {
            steps,
            read: |steps, start, at| {
                // SAFETY: as above.
                steps.dequantise(unsafe { start.cast::<T>().add(at).read_unaligned() })
            },
            // SAFETY: as above.
            write: |steps, start, at, real| unsafe {
                start.cast::<T>().add(at).write_unaligned(steps.quantise(real));
            },
        }
    }
}
