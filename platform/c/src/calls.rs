//! Loading a module, calling its functions, and reading their results.

use core::ffi::{CStr, c_char, c_void};
use core::ptr::NonNull;
use core::slice;

use crate::handle::{Handle, loaded};
use crate::status::{Failure, Status, YUREE_OK};
use crate::value::Value;

/// Verifies the `.vmfb` module or `.vmla` program in the `size` bytes at `module`, and runs its
/// initialiser. It replaces the one before, which stays loaded if these bytes are not a whole file.
/// They are used in place, so keep them unchanged for as long as it is loaded. A program needs no
/// device. Loading the same bytes again puts the state back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_load(
    mut runtime: Option<&mut Handle>,
    module: *const c_void,
    size: usize,
) -> Status {
    // SAFETY: its rules are the same.
    match unsafe { yuree_start_load(runtime.as_deref_mut(), module, size) } {
        YUREE_OK => yuree_finish(runtime, u64::MAX),
        failure => failure,
    }
}

/// As `yuree_load`, but leaves the initialiser to `yuree_run` or `yuree_finish`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_start_load(
    runtime: Option<&mut Handle>,
    module: *const c_void,
    size: usize,
) -> Status {
    Handle::report(runtime, |handle| {
        if handle.holds(module, size) {
            return Err(Failure::argument("the module lies in the arena: keep it elsewhere"));
        }
        // SAFETY: the caller keeps the bytes for as long as the runtime uses them.
        let file = unsafe { array(module.cast::<u8>(), size) };
        let file = file.ok_or(Failure::argument("`module` is null"))?;
        handle.start_load(file)
    })
}

/// Drops the module and any call in progress. The module's bytes may then be changed or freed.
#[unsafe(no_mangle)]
pub extern "C" fn yuree_unload(runtime: Option<&mut Handle>) -> Status {
    Handle::report(runtime, |handle| {
        handle.unload();
        Ok(())
    })
}

/// Calls the function called `name` with `input_count` inputs, and runs it to its end. A null
/// `name` stands for `main`, or for the sole function. There may be 16 inputs on bare metal, and
/// 1,024 elsewhere.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_call(
    mut runtime: Option<&mut Handle>,
    name: *const c_char,
    inputs: *const Value,
    input_count: usize,
) -> Status {
    // SAFETY: its rules are the same.
    match unsafe { yuree_start(runtime.as_deref_mut(), name, inputs, input_count) } {
        YUREE_OK => yuree_finish(runtime, u64::MAX),
        failure => failure,
    }
}

/// As `yuree_call`, but leaves the work to `yuree_run` or `yuree_finish`. The inputs' data is not
/// copied: keep it unchanged until the call is done, has failed or is cancelled.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_start(
    runtime: Option<&mut Handle>,
    name: *const c_char,
    inputs: *const Value,
    input_count: usize,
) -> Status {
    Handle::report(runtime, |handle| {
        // SAFETY: the caller gives a C string, and that many values.
        let (name, inputs) = unsafe { (text(name)?, array(inputs, input_count)) };
        let inputs = inputs.ok_or(Failure::argument("`inputs` is null"))?;
        let arena = handle.arena.clone();
        // SAFETY: the caller keeps the data until the call ends.
        unsafe { loaded!(handle.start(name, inputs, &arena)) }
    })
}

/// Gives the place in the arena of one of a program's inputs, and ends the last call's results. An
/// input that is written there, with `data` pointing to it, is not copied. A call uses its inputs
/// up, so ask again before each. With a module this gives `YUREE_UNSUPPORTED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_input_buffer(
    runtime: Option<&mut Handle>,
    index: usize,
    buffer: *mut *mut c_void,
) -> Status {
    Handle::report(runtime, |handle| {
        let place = NonNull::new(buffer).ok_or(Failure::argument("`buffer` is null"))?;
        let buffer = loaded!(handle.input_buffer(index))?;
        // SAFETY: the caller gives a place for it.
        unsafe { place.write(buffer.cast()) };
        Ok(())
    })
}

/// Runs the call in progress for about `fuel` instructions, inside kernels too. Gives `YUREE_OK`
/// once it is done, and `YUREE_PAUSED` before that. Where it pauses does not change its results.
#[unsafe(no_mangle)]
pub extern "C" fn yuree_run(runtime: Option<&mut Handle>, fuel: u64) -> Status {
    let mut progress = YUREE_OK;
    match Handle::report(runtime, |handle| {
        loaded!(handle.run(fuel)).map(|status| progress = status)
    }) {
        YUREE_OK => progress,
        failure => failure,
    }
}

/// Runs the call in progress to its end, or ends it with `YUREE_OUT_OF_FUEL` once `fuel` is spent.
#[unsafe(no_mangle)]
pub extern "C" fn yuree_finish(runtime: Option<&mut Handle>, fuel: u64) -> Status {
    Handle::report(runtime, |handle| loaded!(handle.finish(fuel)))
}

/// Abandons the call in progress, if there is one, and frees all that it held. A program that was
/// paused, or that spent its fuel, goes back to its first state.
#[unsafe(no_mangle)]
pub extern "C" fn yuree_cancel(runtime: Option<&mut Handle>) {
    if let Some(handle) = runtime {
        loaded!(handle.cancel());
    }
}

/// How many results the call that has just finished gave.
#[unsafe(no_mangle)]
pub extern "C" fn yuree_output_count(runtime: Option<&Handle>) -> usize {
    runtime.and_then(|handle| loaded!(handle.output_count()).ok()).unwrap_or(0)
}

/// Describes one result of the call that has just finished. Its data stays valid until the runtime
/// is used for anything other than reading results.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_output(
    runtime: Option<&mut Handle>,
    index: usize,
    output: *mut Value,
) -> Status {
    Handle::report(runtime, |handle| {
        let output = NonNull::new(output).ok_or(Failure::argument("`output` is null"))?;
        let value = loaded!(handle.output(index))?;
        // SAFETY: the caller gives a place for it.
        unsafe { output.write(value) };
        Ok(())
    })
}

/// # Safety
/// Unless it is null, `start` must be a C string that stays unchanged for `'a`.
pub(crate) unsafe fn text<'a>(start: *const c_char) -> Result<Option<&'a str>, Failure> {
    // SAFETY: as the caller promises.
    let text = (!start.is_null()).then(|| unsafe { CStr::from_ptr(start) }.to_str());
    text.transpose().map_err(|_| Failure::argument("a name is not UTF-8"))
}

/// As in C, an empty array may be null.
///
/// # Safety
/// Unless it is null, `start` must lead to `count` items that stay unchanged for `'a`.
pub(crate) unsafe fn array<'a, T>(start: *const T, count: usize) -> Option<&'a [T]> {
    match count {
        0 => Some(&[]),
        // SAFETY: as the caller promises.
        _ => (!start.is_null()).then(|| unsafe { slice::from_raw_parts(start, count) }),
    }
}
