//! The native modules that compiled programs import. All share the state of [`Hal`].

#[cfg(feature = "check")]
mod check;
mod hal;
#[cfg(feature = "inline")]
mod inline;
#[cfg(feature = "parameters")]
mod io_parameters;
#[cfg(feature = "strings")]
mod strings;
#[cfg(feature = "tensorlist")]
mod tensorlist;

use core::task::Poll;

use crate::Fault;
use crate::format::Import;
use crate::vm::native::{Entry, Key, NativeCall, NativeModule};
pub(crate) use hal::Hal;
pub use hal::Tracer;

/// How the names of imports start, for each feature that this build leaves out.
const ABSENT: &[(&str, &str)] = &[
    #[cfg(not(feature = "inline"))]
    ("hal_", "inline"),
    #[cfg(not(feature = "older-compilers"))]
    ("hal.command_buffer.dispatch", "older-compilers"),
    #[cfg(not(feature = "parameters"))]
    ("io_parameters.", "parameters"),
    #[cfg(not(feature = "check"))]
    ("check.", "check"),
    #[cfg(not(feature = "strings"))]
    ("strings.", "strings"),
    #[cfg(not(feature = "tensorlist"))]
    ("tensorlist.", "tensorlist"),
];

fn table<'t, 'a: 't>(index: u8) -> Option<&'t [Entry<Hal<'a>>]> {
    let tables = [
        hal::table(),
        #[cfg(feature = "older-compilers")]
        hal::older::table(),
        #[cfg(feature = "inline")]
        inline::buffer_table(),
        #[cfg(feature = "inline")]
        inline::loader_table(),
        #[cfg(feature = "parameters")]
        io_parameters::table(),
        #[cfg(feature = "check")]
        check::table(),
        #[cfg(feature = "strings")]
        strings::table(),
        #[cfg(feature = "tensorlist")]
        tensorlist::table(),
    ];
    tables.get(usize::from(index)).copied()
}

#[cold]
#[cfg_attr(not(target_os = "none"), inline(never))]
fn call_later_table(
    hal: &mut Hal<'_>,
    function: u16,
    call: &mut NativeCall<'_>,
) -> Result<Poll<()>, Fault> {
    let [row, index] = function.to_le_bytes();
    let entry = table(index).and_then(|table| table.get(usize::from(row)));
    (entry.ok_or(Fault::AbsentImport)?.call)(hal, call)
}

/// The cargo feature that would supply `import`.
pub(crate) fn absent_feature(import: &Import<'_>) -> Option<&'static str> {
    ABSENT.iter().find(|(prefix, _)| import.name.starts_with(prefix)).map(|&(_, feature)| feature)
}

impl NativeModule for Hal<'_> {
    fn find(&self, import: &Import<'_>) -> Option<u16> {
        let key = Key::of(import);
        (0..).map_while(|index| Some((index, table(index)?))).find_map(|(index, entries)| {
            let row = entries.iter().position(|entry| entry.key == key)?;
            Some(u16::from_le_bytes([row as u8, index]))
        })
    }

    fn call(&mut self, function: u16, call: &mut NativeCall<'_>) -> Result<Poll<()>, Fault> {
        // Nearly every call is to the first table, whose functions are numbered by their rows.
        match hal::table().get(usize::from(function)) {
            Some(entry) => (entry.call)(self, call),
            None => call_later_table(self, function, call),
        }
    }
}
