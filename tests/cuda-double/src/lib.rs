//! A test double of NVIDIA's driver library. It is never a fallback, and what it passes is no GPU run.
//!
//! It keeps memory on the host, and does a stream's work as late as the API allows: when something
//! waits for it. It checks launches against their PTX but runs no kernel. What `cuda.h` forbids it
//! refuses, and notes as a violation.

mod exports;
mod nodes;
mod ptx;
mod state;
mod work;

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::{env, fs};

pub use state::{Code, State};
pub use work::Launch;

/// The variable that sets [`State::architecture`], for a library that another process loads.
pub const ARCHITECTURE: &str = "YUREE_DOUBLE_ARCHITECTURE";

type Visit = fn(&mut dyn FnMut(&mut State));

/// A copy of the library with a state of its own, so that tests can run side by side.
pub struct Double {
    visit: Visit,
    path: PathBuf,
    _library: libloading::Library,
    _folder: tempfile::TempDir,
}

impl Double {
    /// Copies the library that cargo has built beside the running test.
    #[allow(unsafe_code, clippy::new_without_default)]
    pub fn new() -> Self {
        let name = format!("{DLL_PREFIX}yuree_cuda_double{DLL_SUFFIX}");
        let built = env::current_exe().unwrap().with_file_name(&name);
        let folder = tempfile::tempdir_in(built.parent().unwrap()).unwrap();
        let path = folder.path().join(name);
        fs::copy(built, &path).unwrap();
        // SAFETY: the library is this very crate from the same run of the compiler, so the function
        // has this type and `State` has the same layout in both.
        unsafe {
            let library = libloading::Library::new(&path).unwrap();
            let visit = *library.get::<Visit>(b"yuree_double_visit").unwrap();
            Self { visit, path, _library: library, _folder: folder }
        }
    }

    /// What to give the driver under test.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Reads or changes the library's state.
    pub fn with<T>(&self, work: impl FnOnce(&mut State) -> T) -> T {
        let (mut work, mut result) = (Some(work), None);
        (self.visit)(&mut |state| result = work.take().map(|work| work(state)));
        result.unwrap()
    }

    /// Panics if any rule was broken, or anything is still held.
    #[track_caller]
    pub fn assert_clean(&self) {
        let (violations, leaks) = self.with(|state| (state.violations.clone(), state.leaks()));
        assert!(violations.is_empty() && leaks.is_empty(), "{violations:#?}, leaked: {leaks:?}");
    }
}
