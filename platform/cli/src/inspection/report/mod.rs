//! Gathers the facts about a module.

mod print;

use yuree_core::Module;
use yuree_std::HostValue;

use super::constants::ConstantBytes;
use super::declaration::Types;
use super::memory::{self, Need};
use super::probe;
use crate::drivers::{Drivers, Settings};
use crate::failure::Failure;
use crate::flags::{Engine, InspectFlags};
use crate::invocation::Function;
use crate::module_file::ModuleFile;
use crate::session::{Listeners, with_session};

const ENGINES: [Engine; 2] = [Engine::Lifted, Engine::Reference];

pub struct Report<'m> {
    module: Module<'m>,
    file_bytes: usize,
    constants: ConstantBytes,
    exports: Vec<Export<'m>>,
    /// The engine that `arena_bytes` is for.
    engine: Engine,
    /// Why the command fails once the report is printed.
    pub failure: Option<Failure>,
}

struct Export<'m> {
    name: &'m str,
    types: Types,
    /// For each of [`ENGINES`], the need or why it is unknown. Empty if `--function` names another.
    needs: Vec<(Engine, Result<Need, String>)>,
}

impl<'m> Report<'m> {
    pub fn gather(file: &'m ModuleFile, flags: &InspectFlags) -> Result<Self, Failure> {
        let module = file.parse()?;
        let chosen = (flags.function.is_some() || !flags.input.is_empty())
            .then(|| Function::select(&module, flags.function.as_deref()))
            .transpose()?;
        let given = chosen.as_ref().filter(|_| !flags.input.is_empty());
        let given = given.map(|function| function.read_inputs(&flags.input)).transpose()?;

        // A module for a device that this build lacks is sound, and one that does not load is not.
        let mut failure = None;
        let obstacle = missing_device(&module).or_else(|| {
            let runtime = flags.runtime(flags.engine);
            failure = with_session(file, &runtime, Listeners::default(), |_| Ok(())).err();
            failure.as_ref().map(|_| "the module does not load".into())
        });

        let mut functions = Vec::from_iter(Function::all(&module));
        let chosen_name = chosen.as_ref().map(Function::name);
        functions.extend(chosen.filter(|it| functions.iter().all(|f| f.name() != it.name())));
        let survey = Survey { file, flags, obstacle };
        let exports = Vec::from_iter(functions.iter().map(|function| match chosen_name {
            Some(name) if name != function.name() => survey.describe(function).0,
            _ => survey.measure(function, given.as_deref()),
        }));

        let (file_bytes, constants) = (file.bytes().len(), ConstantBytes::of(&module));
        let mut report =
            Self { module, file_bytes, constants, exports, engine: flags.engine, failure };
        if given.is_some() && report.failure.is_none() {
            let reason = report.needs(flags.engine).find_map(|need| need.as_ref().err());
            report.failure = reason.cloned().map(Failure::Error);
        }
        Ok(report)
    }

    fn needs(&self, engine: Engine) -> impl Iterator<Item = &Result<Need, String>> {
        let all = self.exports.iter().flat_map(|export| &export.needs);
        all.filter(move |(it, _)| *it == engine).map(|(_, need)| need)
    }

    /// The largest need of any function, if all are known.
    fn largest_need(&self, engine: Engine) -> Option<Need> {
        let needs: Vec<Need> = self.needs(engine).cloned().collect::<Result<_, _>>().ok()?;
        let repeated = needs.iter().map(|need| need.repeated).max()?;
        needs.into_iter().max_by_key(|need| need.arena).map(|need| Need { repeated, ..need })
    }
}

fn missing_device(module: &Module<'_>) -> Option<String> {
    module.executable_formats().next()?;
    let mut drivers = Drivers::new(Settings::default());
    drivers.registry().open(None, module).err().map(|error| error.to_string())
}

struct Survey<'s> {
    file: &'s ModuleFile,
    flags: &'s InspectFlags,
    /// Why no function can be called.
    obstacle: Option<String>,
}

impl Survey<'_> {
    /// The function's types, and its inputs as calling it shows them, or why it cannot be called.
    fn describe<'m>(
        &self,
        function: &Function<'m>,
    ) -> (Export<'m>, Result<Vec<probe::Input>, String>) {
        let runtime = self.flags.runtime(self.flags.engine);
        let inputs = match &self.obstacle {
            Some(obstacle) => Err(obstacle.clone()),
            None => with_session(self.file, &runtime, Listeners::default(), |session| {
                Ok(probe::inputs(function, session))
            })
            .map_err(Failure::into_message),
        };
        let types = Types::declared(&function.0).unwrap_or_else(|| {
            let mut types = Types::of_convention(&function.0);
            if let Ok(inputs) = &inputs {
                types.inputs = inputs.iter().map(probe::Input::type_name).collect();
            }
            types
        });
        (Export { name: function.name(), types, needs: Vec::new() }, inputs)
    }

    fn measure<'m>(&self, function: &Function<'m>, given: Option<&[HostValue]>) -> Export<'m> {
        let (mut export, probed) = self.describe(function);
        let inputs = probed.and_then(|probed| match given {
            Some(given) => Ok(given.to_vec()),
            None => zeros(function, &probed),
        });
        for engine in ENGINES {
            let measured = inputs.clone().and_then(|inputs| {
                let outcome =
                    memory::measure(self.file, &self.flags.runtime(engine), function, inputs);
                outcome.map_err(|failure| match given {
                    Some(_) => failure.into_message(),
                    None => format!("on zeros, {}", failure.into_message()),
                })
            });
            let need = measured.map(|(need, results)| {
                if Types::declared(&function.0).is_none() {
                    export.types.results = results;
                }
                need
            });
            export.needs.push((engine, need));
        }
        export
    }
}

fn zeros(function: &Function<'_>, inputs: &[probe::Input]) -> Result<Vec<HostValue>, String> {
    let zeros = inputs.iter().enumerate().map(|(index, input)| {
        input.zeros().map_err(|problem| {
            format!(
                "input {index} {problem}: pass --function={} and an --input for each argument, \
                 at its largest size",
                function.name()
            )
        })
    });
    zeros.collect()
}
