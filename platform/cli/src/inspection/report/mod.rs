//! Gathers the facts about a module.

mod print;

use yuree_core::{Error, Module, Spec};
use yuree_std::HostValue;

use super::constants::ConstantBytes;
use super::declaration::Types;
use super::memory::{self, Need};
use super::probe;
use super::rehearsal::rehearse;
use super::setup::{self, Setup};
use crate::failure::Failure;
use crate::flags::InspectFlags;
use crate::invocation::Function;
use crate::module_file::ModuleFile;
use crate::session;

pub struct Report<'m> {
    /// The module that is called. The sizes and formats include those that it imports from.
    module: Module<'m>,
    file_bytes: usize,
    constants: ConstantBytes,
    formats: Vec<&'m str>,
    linked: Vec<&'m str>,
    setups: Vec<Setup>,
    exports: Vec<Export<'m>>,
    /// For each setup, the need of calling the functions in turn, if they share state.
    shared_needs: Vec<Option<Need>>,
    /// Why the command fails once the report is printed.
    pub failure: Option<Failure>,
}

struct Export<'m> {
    name: &'m str,
    types: Types,
    input_specs: Vec<Spec<'m>>,
    result_specs: Vec<Spec<'m>>,
    /// What it was measured on.
    arguments: Vec<HostValue>,
    /// For each setup, the need or why it is unknown. Empty if `--function` names another.
    needs: Vec<Result<Need, String>>,
}

impl<'m> Report<'m> {
    pub fn gather(file: &'m ModuleFile, flags: &InspectFlags) -> Result<Self, Failure> {
        let module = file.parse()?;
        let all = file.in_load_order().map(ModuleFile::parse).collect::<Result<Vec<_>, _>>()?;
        let has_inputs = !flags.input.input.is_empty();
        let chosen = (flags.function.is_some() || has_inputs)
            .then(|| Function::select(&module, flags.function.as_deref()))
            .transpose()?;
        let given = chosen.as_ref().filter(|_| has_inputs);
        let given =
            given.map(|function| function.interface().read_inputs(&flags.input)).transpose()?;

        let kernels = all.iter().rfind(|module| module.executable_formats().next().is_some());
        let (setups, mut obstacle) = setup::choose(flags, kernels);
        let runtime = &setups[0].flags;
        // A module that lacks its device, weights or imports is sound. One that fails otherwise is not.
        let mut failure = None;
        match rehearse(file, runtime, |_| ())? {
            Err(error @ (Error::MissingScope { .. } | Error::MissingImport { .. })) => {
                obstacle = Some(session::explain(&error, runtime));
            }
            _ if obstacle.is_some() => {}
            _ => {
                failure = setups[0].with_session(file, |_| Ok(())).err();
                obstacle = failure.as_ref().map(|_| "the module does not load".into());
            }
        }

        let mut functions = Vec::from_iter(Function::all(&module));
        let chosen_name = chosen.as_ref().map(Function::name);
        functions.extend(chosen.filter(|it| functions.iter().all(|f| f.name() != it.name())));
        let survey = Survey { file, setups: &setups, obstacle };
        let exports = functions.iter().map(|function| match chosen_name {
            Some(name) if name != function.name() => Ok(survey.describe(function, None)?.0),
            _ => survey.measure(function, given.as_deref()),
        });
        let exports: Vec<_> = exports.collect::<Result<_, Failure>>()?;
        let shared_needs =
            (0..setups.len()).map(|it| survey.together(it, &functions, &exports)).collect();

        let mut formats = Vec::from_iter(all.iter().flat_map(Module::executable_formats));
        formats.sort_unstable();
        formats.dedup();
        let mut report = Self {
            module,
            file_bytes: file.in_load_order().map(|file| file.bytes().len()).sum(),
            constants: ConstantBytes::of(&all),
            formats,
            linked: all[..all.len() - 1].iter().map(Module::name).collect(),
            setups,
            exports,
            shared_needs,
            failure,
        };
        if given.is_some() && report.failure.is_none() {
            let reason = report.needs(0).find_map(|need| need.as_ref().err());
            report.failure = reason.cloned().map(Failure::Error);
        }
        Ok(report)
    }

    fn needs(&self, setup: usize) -> impl Iterator<Item = &Result<Need, String>> {
        self.exports.iter().filter_map(move |export| export.needs.get(setup))
    }

    /// The largest need of any function, if all are known.
    fn largest_need(&self, setup: usize) -> Option<Need> {
        let needs: Vec<Need> = self.needs(setup).cloned().collect::<Result<_, _>>().ok()?;
        let needs = needs.into_iter().chain(self.shared_needs[setup]);
        let grows = needs.clone().any(|need| need.grows);
        needs.max_by_key(|need| need.arena).map(|need| Need { grows, ..need })
    }
}

struct Survey<'s> {
    file: &'s ModuleFile,
    setups: &'s [Setup],
    /// Why no function can be measured.
    obstacle: Option<String>,
}

/// The arguments to measure a function with, or why there are none.
type Arguments = Result<Vec<HostValue>, String>;

impl Survey<'_> {
    fn describe<'m>(
        &self,
        function: &Function<'m>,
        given: Option<&[HostValue]>,
    ) -> Result<(Export<'m>, Arguments), Failure> {
        let declared = Types::declared(&function.0);
        let flags = &self.setups[0].flags;
        let mut found = Types::of_convention(&function.0);
        let arguments = rehearse(self.file, flags, |session| {
            let probed = probe::inputs(function, session);
            found.inputs = probed.iter().map(probe::Input::type_name).collect();
            let arguments = given.map_or_else(|| zeros(function, &probed), |it| Ok(it.to_vec()))?;
            if declared.is_none()
                && let Some(types) = probe::results(function, session, arguments.clone())
            {
                found.results = types;
            }
            Ok(arguments)
        })?;
        let arguments = arguments.unwrap_or_else(|error| Err(session::explain(&error, flags)));
        let types = declared.unwrap_or(found);
        let (input_specs, result_specs) =
            (function.0.input_specs().collect(), function.0.result_specs().collect());
        Ok((
            Export {
                name: function.name(),
                types,
                input_specs,
                result_specs,
                arguments: Vec::new(),
                needs: Vec::new(),
            },
            arguments,
        ))
    }

    fn measure<'m>(
        &self,
        function: &Function<'m>,
        given: Option<&[HostValue]>,
    ) -> Result<Export<'m>, Failure> {
        let (mut export, arguments) = self.describe(function, given)?;
        let arguments = self.obstacle.clone().map_or(arguments, Err);
        for setup in self.setups {
            let measured = arguments.clone().and_then(|arguments| {
                let outcome = memory::measure(self.file, setup, &[(function, &arguments)]);
                outcome.map_err(|failure| match given {
                    Some(_) => failure.into_message(),
                    None => format!("on zeros, {}", failure.into_message()),
                })
            });
            let need = measured.map(|(need, results)| {
                // Only a call that runs the kernels finds a shape that depends on the data.
                if Types::declared(&function.0).is_none() {
                    export.types.results = results;
                }
                need
            });
            export.needs.push(need);
        }
        export.arguments = arguments.unwrap_or_default();
        Ok(export)
    }

    /// What one function keeps lies in the arena while another runs.
    fn together(
        &self,
        setup: usize,
        functions: &[Function<'_>],
        exports: &[Export<'_>],
    ) -> Option<Need> {
        let need = |export: &Export<'_>| export.needs.get(setup)?.as_ref().ok().copied();
        let measured = functions.iter().zip(exports).filter(|(_, export)| need(export).is_some());
        let calls =
            Vec::from_iter(measured.map(|(function, export)| (function, &*export.arguments)));
        if calls.len() < 2 || !exports.iter().filter_map(need).any(|need| need.keeps_state) {
            return None;
        }
        Some(memory::measure(self.file, &self.setups[setup], &calls).ok()?.0)
    }
}

fn zeros(function: &Function<'_>, inputs: &[probe::Input]) -> Arguments {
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
