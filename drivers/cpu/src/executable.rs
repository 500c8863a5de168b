//! A loaded library, with what its kernels need from the module and the embedder.

#![allow(unsafe_code)]

use core::cell::Cell;
use core::ffi::{c_int, c_void};

use bytemuck::{Pod, Zeroable};
use yuree_core::Text;
use yuree_core::memory::{Owned, Span, Store};

use crate::abi::Environment;
use crate::error::Failure;
use crate::library::{Address, Library};
use crate::{Error, Import, ImportFunction};

/// The room for a pointer, which is the same on every target so that the arena's layout is.
const POINTER: usize = 8;

yuree_core::handle! {
    /// After its record come the imports' functions and contexts, the constants, and the costs.
    pub(crate) struct Executable: PRIVATE
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Record {
    library: Address,
    imports: u32,
    constants: u32,
}

impl<'s> Executable<'s> {
    /// `library` must stay loaded for as long as the store keeps its objects.
    pub fn new(
        store: &'s Store<'s>,
        library: Library<'s>,
        constants: Span<'_>,
        imports: &[Import<'_>],
    ) -> Result<Owned<'s, Self>, Failure> {
        let (wanted, given) = (library.constant_count(), (constants.len() / 4) as u32);
        if wanted != given {
            return Err(Error::Constants { wanted, given }.into());
        }
        let import_count = library.imports().len() as u32;
        let record = Record { library: library.address(), imports: import_count, constants: given };
        let length = record.costs_at() + library.kernel_count() as usize * 4;
        let executable: Owned<Self> =
            store.create(record, (length - size_of::<Record>()) as u64, 0)?;

        Span::of_cells(executable.constants()).copy_from(constants)?;
        for (name, entry) in library.imports().zip(executable.import_table()) {
            let optional = name.strip_prefix(b"?");
            let found = imports.iter().find(|it| it.name.as_bytes() == optional.unwrap_or(name));
            match found {
                Some(import) => entry.set((import.function as *const ()).expose_provenance()),
                None if optional.is_some() => {}
                None => return Err(Error::MissingImport { name: Text::new(name) }.into()),
            }
        }
        Ok(executable)
    }

    pub fn library(self) -> Library<'s> {
        // SAFETY: loaders keep their libraries until the device is unloaded, and the store forgets
        // its objects at the same time.
        unsafe { Library::at(self.record().library) }
    }

    pub fn environment(self) -> Environment {
        let record = self.record();
        let data = self.0.array::<u8>(0, record.costs_at()).as_ptr();
        let imports = data.wrapping_add(size_of::<Record>()).cast::<usize>();
        Environment {
            constants: data.wrapping_add(record.constants_at()).cast(),
            import_thunk: Some(call_import),
            import_functions: imports.cast(),
            import_contexts: imports.wrapping_add(record.imports as usize).cast(),
            ..Environment::bare()
        }
    }

    /// The word in which the workers remember what the workgroups of `kernel` cost.
    pub fn cost(self, kernel: u32) -> &'s Cell<u32> {
        &self.0.array(self.record().costs_at() + kernel as usize * 4, 1)[0]
    }

    /// Each import's function, and then each one's context, which stays null.
    fn import_table(self) -> &'s [Cell<usize>] {
        self.0.array(size_of::<Record>(), 2 * self.record().imports as usize)
    }

    fn constants(self) -> &'s [Cell<u32>] {
        let record = self.record();
        self.0.array(record.constants_at(), record.constants as usize)
    }

    fn record(self) -> Record {
        self.0.record().get()
    }
}

impl Record {
    fn constants_at(self) -> usize {
        size_of::<Self>() + self.imports as usize * 2 * POINTER
    }

    fn costs_at(self) -> usize {
        self.constants_at() + self.constants as usize * 4
    }
}

/// Kernels call every import through this, so that a runtime could change calling convention.
unsafe extern "C" fn call_import(
    function: ImportFunction,
    parameters: *mut c_void,
    context: *mut c_void,
    reserved: *mut c_void,
) -> c_int {
    // SAFETY: whoever made the device vouches that kernels and imports agree on the parameters.
    unsafe { function(parameters, context, reserved) }
}
