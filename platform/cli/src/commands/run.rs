//! `yuree run`.

use std::io::Write;

use yuree_core::{Tensor, Tracer, Value};
use yuree_std::text;

use crate::callee::Callee;
use crate::console;
use crate::each::Series;
use crate::failure::Failure;
use crate::flags::RunFlags;
use crate::module_file::ModuleFile;
use crate::results::Results;
use crate::session::Listeners;

pub fn run(flags: &RunFlags) -> Result<(), Failure> {
    let file = ModuleFile::open(&flags.module)?;
    let callee = Callee::select(&file, flags.function.as_deref())?;
    let interface = callee.interface();
    let mut inputs = interface.read_inputs(&flags.input)?;
    let results = Results::prepare(&flags.results, &interface, &file.paths())?;

    let mut tracer = StderrTracer::default();
    let listeners = Listeners { tracer: Some(&mut tracer), ..Listeners::default() };
    callee.with_loaded(&file, &flags.runtime, listeners, |loaded| {
        let mut out = console::stdout();
        writeln!(out, "EXEC @{}", console::printable(interface.name))?;
        out.flush()?;
        if flags.input.each {
            let ranks = interface.input_specs.iter().map(|spec| spec.dims().count());
            let stacks = Series::new(&inputs, ranks)?.run(|inputs, stacks| {
                loaded.call(&interface.lend(inputs), Some(&mut |values| stacks.push(values)))
            })?;
            let values = Vec::from_iter(stacks.iter().map(|stack| Value::Tensor(stack.view())));
            return results.deliver(&values, &mut out);
        }
        loaded.call(
            &interface.lend(&mut inputs),
            Some(&mut |values| results.deliver(values, &mut out)),
        )
    })
}

/// Prints each trace as its key, its tensors and an empty line.
#[derive(Default)]
struct StderrTracer {
    in_trace: bool,
}

impl StderrTracer {
    fn end_trace(&mut self) {
        if std::mem::take(&mut self.in_trace) {
            console::note("");
        }
    }
}

impl Tracer for StderrTracer {
    fn trace(&mut self, key: &str, index: usize, tensor: Tensor<'_>) {
        if index == 0 {
            self.end_trace();
            console::note(format_args!("=== {key} ==="));
            self.in_trace = true;
        }
        console::note(text::display(&tensor, usize::MAX));
    }
}

impl Drop for StderrTracer {
    fn drop(&mut self) {
        self.end_trace();
    }
}
