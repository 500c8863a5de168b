//! `yuree run`.

use std::io::Write;

use yuree_core::{Tensor, Tracer, Value};
use yuree_std::text;

use crate::console;
use crate::each::Series;
use crate::failure::Failure;
use crate::flags::RunFlags;
use crate::invocation::Function;
use crate::module_file::ModuleFile;
use crate::results::{Results, values_of};
use crate::session::{Listeners, with_session};

pub fn run(flags: &RunFlags) -> Result<(), Failure> {
    let file = ModuleFile::open(&flags.module)?;
    let function = Function::select(&file.parse()?, flags.function.as_deref())?;
    let mut inputs = function.read_inputs(&flags.input)?;
    let results = Results::prepare(&flags.results, &function, &file.paths())?;

    let mut tracer = StderrTracer::default();
    let listeners = Listeners { tracer: Some(&mut tracer), ..Listeners::default() };
    with_session(&file, &flags.runtime, listeners, |session| {
        let mut out = console::stdout();
        writeln!(out, "EXEC @{}", function.name())?;
        out.flush()?;
        if flags.input.each {
            let ranks = function.0.input_specs().map(|spec| spec.dims().count());
            let stacks = Series::new(&inputs, ranks)?.run(|inputs, stacks| {
                stacks.push(&values_of(&function.call(session, &function.arguments(inputs))?)?)
            })?;
            let values = Vec::from_iter(stacks.iter().map(|stack| Value::Tensor(stack.view())));
            return results.deliver_values(&values, &mut out);
        }
        let outputs = function.call(session, &function.arguments(&mut inputs))?;
        results.deliver(outputs, &mut out)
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
