//! The native modules that compiled programs import.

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

/// The native modules that every runtime has, with what the embedder lends them.
#[derive(Default)]
pub(crate) struct Builtins<'a> {
    pub hal: Hal<'a>,
    #[cfg(feature = "parameters")]
    pub parameters: io_parameters::Files<'a>,
    /// Where programs print.
    #[cfg(feature = "strings")]
    pub console: Option<&'a mut (dyn core::fmt::Write + Send)>,
}

/// A module's functions, by the state that they need.
#[derive(Clone, Copy)]
enum Table<'t, 'a> {
    Hal(&'t [Entry<Hal<'a>>]),
    #[cfg(any(feature = "parameters", feature = "strings"))]
    Builtins(&'t [Entry<Builtins<'a>>]),
}

fn table<'t, 'a: 't>(index: u8) -> Option<Table<'t, 'a>> {
    let tables = [
        Table::Hal(hal::table()),
        #[cfg(feature = "older-compilers")]
        Table::Hal(hal::older::table()),
        #[cfg(feature = "inline")]
        Table::Hal(inline::buffer_table()),
        #[cfg(feature = "inline")]
        Table::Hal(inline::loader_table()),
        #[cfg(feature = "parameters")]
        Table::Builtins(io_parameters::table()),
        #[cfg(feature = "check")]
        Table::Hal(check::table()),
        #[cfg(feature = "strings")]
        Table::Hal(strings::table()),
        #[cfg(feature = "strings")]
        Table::Builtins(strings::console_table()),
        #[cfg(feature = "tensorlist")]
        Table::Hal(tensorlist::table()),
    ];
    tables.get(usize::from(index)).copied()
}

#[cold]
#[cfg_attr(not(target_os = "none"), inline(never))]
fn call_later_table(
    builtins: &mut Builtins<'_>,
    function: u16,
    call: &mut NativeCall<'_>,
) -> Result<Poll<()>, Fault> {
    let [row, index] = function.to_le_bytes();
    let outcome = table(index).and_then(|table| match table {
        Table::Hal(entries) => Some(entries.get(usize::from(row))?.call(&mut builtins.hal, call)),
        #[cfg(any(feature = "parameters", feature = "strings"))]
        Table::Builtins(entries) => Some(entries.get(usize::from(row))?.call(builtins, call)),
    });
    outcome.unwrap_or(Err(Fault::AbsentImport))
}

/// The cargo feature that would supply `import`.
pub(crate) fn absent_feature(import: &Import<'_>) -> Option<&'static str> {
    ABSENT.iter().find(|(prefix, _)| import.name.starts_with(prefix)).map(|&(_, feature)| feature)
}

impl NativeModule for Builtins<'_> {
    fn find(&self, import: &Import<'_>) -> Option<u16> {
        let key = Key::of(import);
        (0..).map_while(|index| Some((index, table(index)?))).find_map(|(index, table)| {
            let row = match table {
                Table::Hal(entries) => entries.iter().position(|entry| entry.key == key)?,
                #[cfg(any(feature = "parameters", feature = "strings"))]
                Table::Builtins(entries) => entries.iter().position(|entry| entry.key == key)?,
            };
            Some(u16::from_le_bytes([row as u8, index]))
        })
    }

    fn call(&mut self, function: u16, call: &mut NativeCall<'_>) -> Result<Poll<()>, Fault> {
        // Nearly every call is to the first table, whose functions are numbered by their rows.
        match hal::table().get(usize::from(function)) {
            Some(entry) => entry.call(&mut self.hal, call),
            None => call_later_table(self, function, call),
        }
    }
}
