//! Both kinds of library that a module can hold, on a host with an operating system.

use std::boxed::Box;
use std::io::Write;
use std::string::ToString;
use std::vec::Vec;

use super::{EmbeddedElf, Loader, MappedPages, embedded, format_for_host};
use crate::{Error, Query};

const SYSTEM_FORMAT: &str = cfg_select! {
    windows => format_for_host!("system-dll-"),
    target_vendor = "apple" => format_for_host!("system-dylib-"),
    _ => format_for_host!("system-elf-"),
};

/// Loads embedded ELF files into [`MappedPages`], and gives system libraries to the operating
/// system's loader.
///
/// The compiler makes a system library with `--iree-llvmcpu-link-embedded=false`. Debuggers and
/// profilers can see into it, and it can call the C library. It is loaded through a temporary file.
#[derive(Debug, Default)]
pub struct HostLoader {
    embedded: EmbeddedElf<MappedPages>,
    /// Each library with its file, which debuggers read and Windows will not let go of.
    system: Vec<(libloading::Library, tempfile::TempPath)>,
}

impl HostLoader {
    /// A loader with nothing loaded.
    pub fn new() -> Self {
        Self::default()
    }

    /// # Safety
    /// The library's constructors run, so the caller must trust it.
    unsafe fn open(&mut self, code: &[u8]) -> Result<Query, Box<dyn core::error::Error>> {
        let mut builder = tempfile::Builder::new();
        let mut file = builder.prefix("yuree-").suffix(std::env::consts::DLL_SUFFIX).tempfile()?;
        file.write_all(code)?;
        let path = file.into_temp_path();
        // SAFETY: the caller trusts the library, and the ABI gives this symbol its type.
        let (query, library) = unsafe {
            let library = libloading::Library::new(path.as_os_str())?;
            (*library.get::<Query>("iree_hal_executable_library_query")?, library)
        };
        self.system.push((library, path));
        Ok(query)
    }
}

impl Loader for HostLoader {
    fn formats(&self) -> &'static [&'static str] {
        if self.embedded.formats().is_empty() {
            &[SYSTEM_FORMAT]
        } else {
            &[embedded::FORMAT, SYSTEM_FORMAT]
        }
    }

    unsafe fn load(&mut self, format: &str, code: &[u8]) -> Result<Query, Error> {
        if format != SYSTEM_FORMAT {
            // SAFETY: the caller trusts the library.
            return unsafe { self.embedded.load(format, code) };
        }
        // SAFETY: the caller trusts the library.
        unsafe { self.open(code) }.map_err(|error| {
            // libloading keeps the system's own words in the source.
            Error::System { reason: error.source().unwrap_or(&*error).to_string() }
        })
    }

    fn unload(&mut self) {
        self.embedded.unload();
        self.system.clear();
    }
}
