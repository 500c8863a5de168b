//! `yuree inspect`.

use std::io::Write;

use yuree_core::Error;

use crate::console;
use crate::failure::{Context, Failure};
use crate::flags::InspectFlags;
use crate::inspection::{Report, disassemble};
use crate::module_file::ModuleFile;

pub fn inspect(flags: &InspectFlags) -> Result<(), Failure> {
    let file = ModuleFile::open(&flags.module)?;
    let mut out = console::stdout();
    #[cfg(feature = "vmla")]
    if let Some(program) = crate::program::select(&file, flags.function.as_deref())? {
        crate::inspection::describe_program(program, &file, flags, &mut out)?;
        return Ok(out.flush()?);
    }
    if flags.svg.is_some() {
        return Err(Failure::Usage("only a program has a memory plan to draw: make one with `yuree compile MODEL -o FILE.vmla`".into()));
    } else if flags.disassemble {
        return file.in_load_order().try_for_each(|file| {
            let defect = disassemble(&file.parse()?, &mut out)?;
            out.flush()?;
            defect.map_or(Ok(()), |defect| Err(Error::from(defect))).context(file.name())
        });
    }

    let report = Report::gather(&file, flags)?;
    if flags.json {
        writeln!(out, "{}", report.json())?;
    } else {
        report.print(&mut out)?;
    }
    out.flush()?;
    if flags.json && report.failure.is_none() {
        for reason in report.gaps() {
            console::note(format_args!("warning: arena_bytes is unknown: {reason}"));
        }
    }
    report.failure.map_or(Ok(()), Err)
}
