//! Making a runtime, asking about it, and ending it.

use core::ffi::{c_char, c_void};
use core::ptr::{self, NonNull};

use crate::handle::{Handle, loaded};
use crate::status::{Failure, Status, YUREE_INVALID_ARGUMENT, YUREE_OK, YUREE_OUT_OF_MEMORY};

/// Makes a runtime that takes all its memory from the `size` bytes at `arena`, which may have any
/// alignment. Leave them alone until `yuree_destroy`. Add a device before loading a `.vmfb` module.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_create(
    arena: *mut c_void,
    size: usize,
    runtime: *mut *mut Handle,
) -> Status {
    let Some(runtime) = NonNull::new(runtime) else { return YUREE_INVALID_ARGUMENT };
    // SAFETY: the caller lends the arena, and a place for the handle.
    unsafe {
        runtime.write(ptr::null_mut());
        let Some(arena) = NonNull::new(arena) else { return YUREE_INVALID_ARGUMENT };
        let Some(handle) = Handle::create(arena.cast(), size) else { return YUREE_OUT_OF_MEMORY };
        runtime.write(handle.as_ptr());
    }
    YUREE_OK
}

/// The least arena for the program in the `size` bytes at `file`, with `YUREE_RUNTIME_BYTES`. It is
/// 0 for anything else, such as a module, whose need `yuree inspect` finds by running it.
#[unsafe(no_mangle)]
#[cfg_attr(not(feature = "vmla"), expect(unused_variables))]
pub unsafe extern "C" fn yuree_arena_bytes(file: *const c_void, size: usize) -> usize {
    #[cfg(feature = "vmla")]
    if let Some(Ok(program)) =
        // SAFETY: the caller gives that many bytes.
        unsafe { crate::calls::array(file.cast(), size) }.map(yuree_vmla::Program::parse)
    {
        return program.arena_bytes().saturating_add(crate::handle::YUREE_RUNTIME_BYTES);
    }
    0
}

/// How much memory for `yuree_add_vmla_with_packing` suits the module or program in the `size` bytes
/// at `file`. Much of it may never be touched.
#[unsafe(no_mangle)]
#[allow(unused_variables, reason = "some builds pack no programs")]
pub unsafe extern "C" fn yuree_packing_bytes(file: *const c_void, size: usize) -> usize {
    #[cfg(all(feature = "vmla", feature = "lifted", not(target_os = "none")))]
    if let Some(Ok(program)) =
        // SAFETY: the caller gives that many bytes.
        unsafe { crate::calls::array(file.cast(), size) }.map(yuree_vmla::Program::parse)
    {
        return program.packing_bytes();
    }
    size.saturating_mul(3).saturating_add(1 << 20)
}

/// Closes the runtime's devices, and gives the arena back. `runtime` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_destroy(runtime: *mut Handle) {
    if let Some(handle) = NonNull::new(runtime) {
        // SAFETY: the caller has it from `yuree_create`.
        unsafe { Handle::destroy(handle) }
    }
}

/// Why the last failure happened, and what to do about it. The text lasts until the next failure.
/// `runtime` may be the null that a failed `yuree_create` left.
#[unsafe(no_mangle)]
pub extern "C" fn yuree_message(runtime: Option<&Handle>) -> *const c_char {
    let absent = c"there is no runtime: give yuree_create an arena of YUREE_RUNTIME_BYTES or more";
    runtime.map_or(absent.as_ptr(), |handle| handle.message.as_ptr())
}

/// Bytes of the arena, not counting `YUREE_RUNTIME_BYTES`.
#[repr(C)]
pub struct Memory {
    /// In use now.
    pub used: usize,
    /// The least that suffices for all that was done since the module was loaded.
    pub peak: usize,
    /// All that there is.
    pub capacity: usize,
}

/// Says how much of the arena is taken. The last call's results are freed first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_memory(runtime: Option<&mut Handle>, memory: *mut Memory) -> Status {
    Handle::report(runtime, |handle| {
        let memory = NonNull::new(memory).ok_or(Failure::argument("`memory` is null"))?;
        let taken = loaded!(handle.memory())?;
        // SAFETY: the caller gives a place for it.
        unsafe { memory.write(taken) };
        Ok(())
    })
}

/// Moves all but the runtime's own part of the arena to `start`, from where it grows the memory
/// as it fills, to at most `size` bytes. `start` is a multiple of 64, and past all else in use.
/// For a program, the memory must have grown already.
///
/// cbindgen:ignore
#[cfg(target_arch = "wasm32")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn yuree_move_arena(
    runtime: Option<&mut Handle>,
    start: *mut u8,
    size: usize,
) -> Status {
    Handle::report(runtime, |handle| {
        let start = NonNull::new(start).ok_or(Failure::argument("`start` is null"))?;
        #[cfg(feature = "vmla")]
        if handle.programs.is_loaded() {
            return Err(Failure::argument("the inputs are larger than the program takes"));
        }
        // SAFETY: as the caller promises, and no device here has memory of its own.
        #[cfg(feature = "modules")]
        handle.modules.with_runtime(|it| Ok(unsafe { it.move_arena(start.as_ptr(), size) }?))?;
        handle.memory = NonNull::slice_from_raw_parts(start, size);
        handle.arena = start.addr().get()..start.addr().get().saturating_add(size);
        Ok(())
    })
}
