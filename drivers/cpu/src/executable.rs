//! A loaded library, with what its kernels need from the module and the embedder.

#![allow(unsafe_code)]

use core::cell::Cell;
use core::ffi::{c_int, c_void};

use yuree_core::memory::{Owned, Span, Store};
use yuree_core::{Fault, Text};

use crate::abi::Environment;
use crate::error::Failure;
use crate::library::Library;
use crate::{Error, Import, ImportFunction};

/// The room for a pointer, which is the same on every target so that the arena's layout is.
const POINTER: usize = 8;
/// The library's position takes as much.
const IMPORTS_AT: usize = POINTER;

yuree_core::handle! {
    /// A library's position in its device, then the imports' functions and contexts, the constants,
    /// and the costs.
    pub(crate) struct Executable: PRIVATE
}

impl<'s> Executable<'s> {
    pub fn new(
        store: &'s Store<'s>,
        (position, library): (u32, Library<'_>),
        constants: Span<'_>,
        imports: &[Import<'_>],
    ) -> Result<Owned<'s, Self>, Failure> {
        let (wanted, given) = (library.constant_count(), (constants.len() / 4) as u32);
        if wanted != given {
            return Err(Error::Constants { wanted, given }.into());
        }
        let words = wanted as usize + library.kernel_count() as usize;
        let executable = Self::allocate(store, position, library.imports().len(), words)?;
        Span::of_cells(executable.constants(library)).copy_from(constants)?;
        executable.link(library, imports)?;
        Ok(executable)
    }

    /// `words` counts the constants and the kernels.
    pub fn allocate(
        store: &'s Store<'s>,
        position: u32,
        imports: usize,
        words: usize,
    ) -> Result<Owned<'s, Self>, Fault> {
        store.create(position, (IMPORTS_AT + imports * 2 * POINTER + words * 4 - 4) as u64, 0)
    }

    /// The position of its library in the device's list.
    pub fn library(self) -> u32 {
        self.0.record().get()
    }

    /// What the kernels of one dispatch get. The imports are linked afresh, since safe code can
    /// have written other addresses to the arena.
    #[inline]
    pub fn environment(
        self,
        library: Library<'_>,
        imports: &[Import<'_>],
    ) -> Result<Environment, Error> {
        let count = library.imports().len();
        let table = if count == 0 { &[] } else { self.link(library, imports)? };
        Ok(Environment {
            constants: self.constants(library).as_ptr().cast(),
            import_thunk: Some(call_import),
            import_functions: table.as_ptr().cast(),
            import_contexts: table.as_ptr().wrapping_add(count).cast(),
            ..Environment::bare()
        })
    }

    /// The word in which the workers remember what the workgroups of `kernel` cost.
    pub fn cost(self, library: Library<'_>, kernel: u32) -> &'s Cell<u32> {
        &self.0.array(costs_at(library) + kernel as usize * 4, 1)[0]
    }

    /// Writes and gives each import's function, and then each one's context, which is null.
    fn link(
        self,
        library: Library<'_>,
        imports: &[Import<'_>],
    ) -> Result<&'s [Cell<usize>], Error> {
        let table = self.0.array(IMPORTS_AT, 2 * library.imports().len());
        table.iter().for_each(|entry| entry.set(0));
        for (name, entry) in library.imports().zip(table) {
            let optional = name.strip_prefix(b"?");
            let found = imports.iter().find(|it| it.name.as_bytes() == optional.unwrap_or(name));
            match found {
                Some(import) => entry.set((import.function as *const ()).expose_provenance()),
                None if optional.is_some() => {}
                None => return Err(Error::MissingImport { name: Text::new(name) }),
            }
        }
        Ok(table)
    }

    #[inline]
    fn constants(self, library: Library<'_>) -> &'s [Cell<u32>] {
        self.0.array(constants_at(library), library.constant_count() as usize)
    }
}

fn constants_at(library: Library<'_>) -> usize {
    IMPORTS_AT + library.imports().len() * 2 * POINTER
}

fn costs_at(library: Library<'_>) -> usize {
    constants_at(library) + library.constant_count() as usize * 4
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
