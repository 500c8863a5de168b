//! The report as text, and as JSON.

use std::io::{self, Write};

use serde_json::{Value, json};
use yuree_core::format::Import;

use super::{Export, Need, Report, Setup};
use crate::console;
use crate::inspection::specs;

const GROWS: &str = "(and more with each call: its state grows)";

impl Report<'_> {
    pub fn print(&self, out: &mut impl Write) -> io::Result<()> {
        let formats = self.formats.join(", ");
        writeln!(out, "module   {}", printable(self.module.name()))?;
        if !self.linked.is_empty() {
            writeln!(out, "linked   {}", printable(&self.linked.join(", ")))?;
        }
        writeln!(out, "file     {} bytes", self.file_bytes)?;
        let more = if self.takes_parameters() { ", and more in a --parameters file" } else { "" };
        writeln!(out, "weights  {} bytes{more}", self.constants.weights)?;
        writeln!(out, "kernels  {} bytes [{}]", self.constants.kernels, printable(&formats))?;
        let setup = &self.setups[0].name;
        match self.largest_need(0) {
            Some(need) if need.grows => {
                writeln!(out, "arena    {} bytes ({setup}) {GROWS}", need.arena)?
            }
            Some(need) => writeln!(out, "arena    {} bytes ({setup})", need.arena)?,
            None => writeln!(out, "arena    unknown")?,
        }
        writeln!(out, "\nexports")?;
        for export in &self.exports {
            export.print(&self.setups, out)?;
        }
        writeln!(out, "\nimports")?;
        for import in self.imports() {
            let note = if import.optional { " (optional)" } else { "" };
            writeln!(out, "  {}{note}", printable(import.name))?;
        }
        Ok(())
    }

    pub fn json(&self) -> Value {
        let imports = self.imports().map(|import| {
            let convention = String::from_utf8_lossy(import.convention);
            json!({"name": import.name, "convention": convention, "optional": import.optional})
        });
        let memory =
            self.setups.iter().enumerate().map(|(index, setup)| {
                (&setup.name, self.largest_need(index).as_ref().map(need_json))
            });
        json!({
            "name": self.module.name(),
            "file_bytes": self.file_bytes,
            "weight_bytes": self.constants.weights,
            "kernel_bytes": self.constants.kernels,
            "executable_formats": self.formats,
            "linked_modules": self.linked,
            "takes_parameters": self.takes_parameters(),
            "measured_on": self.setups[0].name,
            "arena_bytes": self.largest_need(0).map(|need| need.arena),
            "memory": Value::from_iter(memory),
            "exports": Value::from_iter(self.exports.iter().map(|it| it.json(&self.setups))),
            "imports": Value::from_iter(imports),
        })
    }

    /// Why `arena_bytes` is unknown, if it is.
    pub fn gaps(&self) -> impl Iterator<Item = String> {
        let reasons = self.needs(0).filter_map(|need| need.as_ref().err());
        reasons.map(|reason| printable(reason))
    }

    fn takes_parameters(&self) -> bool {
        self.imports().any(|import| import.name.starts_with("io_parameters."))
    }

    fn imports(&self) -> impl Iterator<Item = Import<'_>> {
        (0..self.module.import_count()).filter_map(|index| self.module.import(index))
    }
}

impl Export<'_> {
    fn print(&self, setups: &[Setup], out: &mut impl Write) -> io::Result<()> {
        let (inputs, results) = (self.types.inputs.join(", "), self.types.results.join(", "));
        writeln!(out, "  {}", printable(&format!("{}({inputs}) -> ({results})", self.name)))?;
        for line in specs::lines("input", &self.input_specs)
            .chain(specs::lines("result", &self.result_specs))
        {
            writeln!(out, "    {}", printable(&line))?;
        }
        let unknown = |reason: &str| format!("unknown: {}", printable(reason));
        match &self.needs[..] {
            [] => return Ok(()),
            [Err(first), others @ ..]
                if others.iter().all(|it| it.as_ref().err() == Some(first)) =>
            {
                return writeln!(out, "    memory {}", unknown(first));
            }
            _ => writeln!(out, "    engine           arena    runtime    tensors    scratch")?,
        }
        for (setup, need) in setups.iter().zip(&self.needs) {
            write!(out, "    {:11}", setup.name)?;
            match need {
                Ok(need) => {
                    for bytes in [need.arena, need.runtime(), need.tensors, need.scratch] {
                        write!(out, " {bytes:10}")?;
                    }
                    if need.grows {
                        write!(out, "  {GROWS}")?;
                    }
                    writeln!(out)?;
                }
                Err(reason) => writeln!(out, " {}", unknown(reason))?,
            }
        }
        Ok(())
    }

    fn json(&self, setups: &[Setup]) -> Value {
        let memory = setups.iter().zip(&self.needs).map(|(setup, need)| {
            (&setup.name, need.as_ref().map_or_else(|it| json!({"unknown": it}), need_json))
        });
        json!({
            "name": self.name,
            "inputs": self.types.inputs,
            "results": self.types.results,
            "input_specs": specs::json(&self.input_specs),
            "result_specs": specs::json(&self.result_specs),
            "memory": Value::from_iter(memory),
        })
    }
}

fn need_json(need: &Need) -> Value {
    json!({
        "arena_bytes": need.arena,
        "runtime_bytes": need.runtime(),
        "tensor_bytes": need.tensors,
        "scratch_bytes": need.scratch,
        "repeated_arena_bytes": need.arena,
        "grows": need.grows,
    })
}

/// One line, in which a module's text cannot steer the terminal.
fn printable(text: &str) -> String {
    console::printable(&text.replace("\n  ", "; "))
}
