//! The C structures that the compiler's kernels share with a runtime, in versions 5 and 6.

use core::ffi::{c_char, c_int, c_void};

/// The most bindings that a kernel may have.
pub(crate) const MOST_BINDINGS: usize = 64;
pub(crate) const LOCAL_MEMORY_PAGE: u32 = 4096;

/// A library's one symbol. It takes an ABI version and the environment, and gives the library's
/// table of kernels if that is its version.
pub type Query = unsafe extern "C" fn(version: u32, environment: *const c_void) -> *const c_void;

/// A function that kernels can call. `parameters` points to a packed structure of its results and
/// then its arguments, and the other two pointers are null. Any result but 0 fails the call.
pub type ImportFunction = unsafe extern "C" fn(
    parameters: *mut c_void,
    context: *mut c_void,
    reserved: *mut c_void,
) -> c_int;

/// A function for kernels that import it by name.
#[derive(Clone, Copy, Debug)]
pub struct Import<'a> {
    /// The symbol that kernels ask for.
    pub name: &'a str,
    /// What they get. With workers, it is called from several threads at once.
    pub function: ImportFunction,
}

pub(crate) type KernelFunction =
    unsafe extern "C" fn(&Environment, &DispatchState, &WorkgroupState) -> c_int;
pub(crate) type ImportThunk =
    unsafe extern "C" fn(ImportFunction, *mut c_void, *mut c_void, *mut c_void) -> c_int;

#[repr(C)]
pub(crate) struct Header {
    pub version: u32,
    pub name: *const c_char,
    pub features: u32,
    pub sanitiser: u32,
}

/// What a [`Query`] gives. `Rest` is the part of the export table that depends on the version.
#[repr(C)]
pub(crate) struct Table<Rest> {
    pub header: *const Header,
    pub import_count: u32,
    pub import_names: *const *const c_char,
    pub kernel_count: u32,
    pub functions: *const KernelFunction,
    pub attributes: *const c_void,
    pub rest: Rest,
}

#[repr(C)]
pub(crate) struct Rest5 {
    pub names: *const *const c_char,
    debugging: [*const c_void; 3],
    pub constant_count: u32,
}

#[repr(C)]
pub(crate) struct Rest6 {
    reflection: [*const c_void; 2],
    pub names: *const *const c_char,
    debugging: [*const c_void; 4],
    pub constant_count: u32,
}

/// What a kernel needs.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct Needs {
    pub local_memory_pages: u16,
    pub constants: u8,
    pub bindings: u8,
}

#[repr(C)]
pub(crate) struct Attributes5 {
    pub needs: Needs,
    reserved: [u32; 17],
}

#[repr(C)]
pub(crate) struct Attributes6 {
    flags: u64,
    pub needs: Needs,
    unused: [u32; 13],
}

#[repr(C)]
pub(crate) struct Environment {
    pub constants: *const u32,
    pub import_thunk: Option<ImportThunk>,
    pub import_functions: *const Option<ImportFunction>,
    pub import_contexts: *const *mut c_void,
    pub processor: [u64; 8],
}

#[repr(C)]
pub(crate) struct DispatchState {
    pub workgroup_size_xy: [u32; 2],
    pub workgroup_size_z: u16,
    pub constant_count: u16,
    pub workgroup_count_xy: [u32; 2],
    pub workgroup_count_z: u16,
    pub concurrency: u8,
    pub binding_count: u8,
    pub constants: *const u32,
    pub bindings: *const *mut u8,
    pub binding_lengths: *const usize,
}

#[repr(C)]
pub(crate) struct WorkgroupState {
    pub id_xy: [u32; 2],
    pub id_z: u16,
    pub reserved: u16,
    pub processor: u32,
    pub local_memory: *mut u8,
    pub local_memory_size: u32,
}

impl Environment {
    /// An environment with no constants and no imports.
    pub fn bare() -> Self {
        Self {
            constants: core::ptr::null(),
            import_thunk: None,
            import_functions: core::ptr::null(),
            import_contexts: core::ptr::null(),
            processor: [crate::processor::data(), 0, 0, 0, 0, 0, 0, 0],
        }
    }
}

const _: () = assert!(size_of::<Attributes5>() == 72 && size_of::<Attributes6>() == 64);
#[cfg(target_pointer_width = "64")]
const _: () = {
    use core::mem::offset_of;
    assert!(offset_of!(Table<Rest5>, rest.names) == 48);
    assert!(offset_of!(Table<Rest5>, rest.constant_count) == 80);
    assert!(offset_of!(Table<Rest6>, rest.names) == 64);
    assert!(offset_of!(Table<Rest6>, rest.constant_count) == 104);
    assert!(offset_of!(DispatchState, constants) == 24);
    assert!(offset_of!(WorkgroupState, local_memory) == 16);
};
