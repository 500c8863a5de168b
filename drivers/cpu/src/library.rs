//! Reads a library's table of kernels, in either version of the ABI.

#![allow(unsafe_code)]

use core::ffi::c_char;

use yuree_core::Fault;
use yuree_core::memory::Store;

use crate::abi::{
    Attributes5, Attributes6, Environment, Header, KernelFunction, Needs, Rest5, Rest6, Table,
};
use crate::{Error, Query};

/// A library's table, which stays valid for `'l`.
#[derive(Clone, Copy)]
pub(crate) struct Library<'l> {
    table: &'l Table<()>,
    address: usize,
}

/// The libraries that are loaded. Safe code can write anything in the arena, so objects there hold
/// a position in this list, and never an address.
pub(crate) struct Libraries(Addresses);

#[cfg(feature = "std")]
type Addresses = std::vec::Vec<usize>;
#[cfg(not(feature = "std"))]
type Addresses = heapless::Vec<usize, MOST_LIBRARIES, u8>;
const MOST_LIBRARIES: usize = if cfg!(feature = "std") { u32::MAX as usize } else { 16 };

impl Libraries {
    pub const fn new() -> Self {
        Self(Addresses::new())
    }

    /// Gives the library's position.
    ///
    /// # Safety
    /// The library must stay loaded until [`Libraries::clear`], or until the list is dropped.
    pub unsafe fn add(&mut self, store: &Store<'_>, library: Library<'_>) -> Result<u32, Fault> {
        let position = self.0.len();
        store.limit("libraries of native kernels", position + 1, MOST_LIBRARIES)?;
        self.0.extend([library.address]);
        Ok(position as u32)
    }

    #[inline]
    pub fn get(&self, position: u32) -> Option<Library<'_>> {
        // SAFETY: each library in the list is loaded, and the result borrows the list.
        self.0.get(position as usize).map(|&address| unsafe { Library::at(address) })
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}

impl<'l> Library<'l> {
    /// # Safety
    /// `query` must follow the ABI, and its library must stay loaded for `'l`.
    pub unsafe fn query(query: Query) -> Result<Self, Error> {
        let environment = Environment::bare();
        // A library answers only to its exact version.
        for version in [6, 5] {
            // SAFETY: the caller vouches for the function.
            let table = unsafe { query(version, (&raw const environment).cast()) };
            if !table.is_null() {
                // SAFETY: the caller vouches for the table.
                return unsafe { Self::at(table.expose_provenance()) }.checked();
            }
        }
        Err(Error::Version)
    }

    /// # Safety
    /// `address` must be that of a library which stays loaded for `'l`.
    unsafe fn at(address: usize) -> Self {
        // SAFETY: as the caller promises.
        let table = unsafe { &*core::ptr::with_exposed_provenance(address) };
        Self { table, address }
    }

    fn checked(self) -> Result<Self, Error> {
        match self.header() {
            Header { version: 5 | 6, sanitiser: 0, .. } => Ok(self),
            Header { version: 5 | 6, .. } => Err(Error::Sanitiser),
            _ => Err(Error::Version),
        }
    }

    pub fn name(self) -> &'l [u8] {
        // SAFETY: the name is one of the library's strings.
        unsafe { text(self.header().name) }
    }

    pub fn kernel_count(self) -> u32 {
        self.table.kernel_count
    }

    pub fn kernel(self, index: u32) -> Option<(KernelFunction, Needs)> {
        let (table, index) = (self.table, index as usize);
        // SAFETY: both arrays have an entry for each kernel, and the version gives its type.
        (index < table.kernel_count as usize).then(|| unsafe {
            let needs = match self.header().version {
                _ if table.attributes.is_null() => Needs::default(),
                5 => (*table.attributes.cast::<Attributes5>().add(index)).needs,
                _ => (*table.attributes.cast::<Attributes6>().add(index)).needs,
            };
            (*table.functions.add(index), needs)
        })
    }

    /// Empty if the library has no names, as is allowed for those that are used by index.
    pub fn kernel_name(self, index: u32) -> &'l [u8] {
        let (names, _) = self.names_and_constant_count();
        if names.is_null() || index >= self.kernel_count() {
            return &[];
        }
        // SAFETY: the array has a string for each kernel.
        unsafe { text(*names.add(index as usize)) }
    }

    pub fn constant_count(self) -> u32 {
        self.names_and_constant_count().1
    }

    /// The name of each import. An optional one's starts with `?`.
    pub fn imports(self) -> impl ExactSizeIterator<Item = &'l [u8]> {
        let (names, count) = (self.table.import_names, self.table.import_count as usize);
        // SAFETY: the array has a string for each import.
        (0..count).map(move |index| unsafe { text(*names.add(index)) })
    }

    fn header(self) -> &'l Header {
        // SAFETY: every version's table starts with a pointer to its header.
        unsafe { &*self.table.header }
    }

    fn names_and_constant_count(self) -> (*const *const c_char, u32) {
        let table = core::ptr::with_exposed_provenance::<()>(self.address);
        // SAFETY: the version gives the table's type.
        unsafe {
            if self.header().version == 5 {
                let rest = &(*table.cast::<Table<Rest5>>()).rest;
                (rest.names, rest.constant_count)
            } else {
                let rest = &(*table.cast::<Table<Rest6>>()).rest;
                (rest.names, rest.constant_count)
            }
        }
    }
}

/// # Safety
/// `start` must be null, or a C string that lives for `'l`.
unsafe fn text<'l>(start: *const c_char) -> &'l [u8] {
    if start.is_null() {
        return &[];
    }
    // `CStr::from_ptr` calls `strlen`, which a firmware with no C library may lack. Volatile reads
    // keep the optimiser from turning this loop into that call.
    // SAFETY: the string is readable up to its terminator.
    unsafe {
        let length = (0..).take_while(|&at| start.add(at).read_volatile() != 0).count();
        core::slice::from_raw_parts(start.cast(), length)
    }
}
