//! Kernels that are linked into the program.

use yuree_core::Text;

use super::Loader;
use crate::library::Library;
use crate::{Error, Query};

/// Libraries that are linked into the program, and so run from flash and take no memory.
///
/// These flags make the compiler write the kernels to an object file, and put only the library's
/// name in the module:
///
/// ```text
/// --iree-llvmcpu-link-embedded=false --iree-llvmcpu-link-static
/// --iree-llvmcpu-static-library-output-path=kernels.o
/// ```
///
/// Link `kernels.o`. Its one symbol is declared in `kernels.h`, which the compiler writes beside it.
///
/// ```
/// use yuree_core::Runtime;
/// use yuree_cpu::{Cpu, Query, StaticLibraries, static_library};
///
/// # #[unsafe(export_name = "model_linked_library_query")]
/// # extern "C" fn stand_in(_: u32, _: usize) -> usize { 0 }
/// static LIBRARIES: [Query; 1] = [static_library!(model_linked_library_query)];
///
/// // SAFETY: the module and the kernels come from one run of our own build.
/// let mut device = unsafe { Cpu::new(StaticLibraries::new(&LIBRARIES)) };
/// let mut arena = [0; 16 * 1024];
/// let runtime = Runtime::new(&mut arena, &mut device);
/// ```
#[derive(Clone, Copy, Debug)]
pub struct StaticLibraries<'a>(&'a [Query]);

/// The [`Query`] of a linked library, from the name of its symbol. See [`StaticLibraries`].
#[macro_export]
macro_rules! static_library {
    ($symbol:ident) => {{
        use ::core::ffi::c_void;
        unsafe extern "C" {
            fn $symbol(version: u32, environment: *const c_void) -> *const c_void;
        }
        $symbol as $crate::Query
    }};
}

impl<'a> StaticLibraries<'a> {
    /// A module takes the first library with the name that it asks for. `yuree compile` names it
    /// after the object file, and `iree-compile` after the MLIR module, so give each its own name.
    pub const fn new(libraries: &'a [Query]) -> Self {
        Self(libraries)
    }
}

impl Loader for StaticLibraries<'_> {
    fn formats(&self) -> &'static [&'static str] {
        &["static"]
    }

    unsafe fn load(&mut self, _format: &str, code: &[u8]) -> Result<Query, Error> {
        let name = code.strip_suffix(b"\0").unwrap_or(code);
        for &query in self.0 {
            // SAFETY: the caller trusts the libraries, and linked ones are never unloaded.
            if unsafe { Library::query(query) }?.name() == name {
                return Ok(query);
            }
        }
        Err(Error::NotLinked { name: Text::new(name) })
    }

    fn unload(&mut self) {}
}
