//! What becomes of a call's results: printed, saved, or checked against expected values.

use std::io::Write;
use std::path::Path;

use yuree_core::Value;
use yuree_std::HostValue;
use yuree_std::text::{display, display_value};

use crate::failure::Failure;
use crate::flags::{Output, ResultFlags};
use crate::interface::Interface;
use crate::result_files::ResultFile;

pub struct Results<'f> {
    flags: &'f ResultFlags,
    files: Vec<ResultFile<'f>>,
    expected: Vec<HostValue>,
}

impl<'f> Results<'f> {
    /// Checks the flags against the function, so that a mistake shows before a long call. No
    /// result may go to one of the `kept` files.
    pub fn prepare(
        flags: &'f ResultFlags,
        function: &Interface<'_>,
        kept: &[&Path],
    ) -> Result<Self, Failure> {
        let types = &function.results;
        let mut names = Vec::from_iter(function.result_specs.iter().map(|spec| spec.name.into()));
        names.resize(types.len(), String::new());
        let archive = ResultFile::archive_of_all(&flags.output, names, kept)?;
        if !flags.output.is_empty() && archive.is_none() {
            function.check_count("output", types.len(), flags.output.len())?;
        }
        let expected = match &flags.expected_output[..] {
            [] => Vec::new(),
            texts => {
                function.read_values("expected_output", texts, types, &function.result_specs)?
            }
        };
        let files = match archive {
            Some(archive) => vec![archive],
            None => ResultFile::plan(&flags.output, kept)?,
        };
        Ok(Self { flags, files, expected })
    }

    /// Whether any flag says what to do with the results.
    pub fn are_directed(&self) -> bool {
        !self.flags.output.is_empty() || !self.flags.expected_output.is_empty()
    }

    pub fn deliver(&self, values: &[Value<'_>], out: &mut dyn Write) -> Result<(), Failure> {
        let limit = self.flags.output_max_element_count;
        if !self.are_directed() {
            for (index, value) in values.iter().enumerate() {
                writeln!(out, "result[{index}]: {}", display_value(value, limit))?;
            }
        }
        for (_, value) in self.flags.output.iter().zip(values).filter(|it| *it.0 == Output::Print) {
            writeln!(out, "{}", display_value(value, limit))?;
        }
        out.flush()?;
        ResultFile::write_all(&self.files, values)?;
        let verdict =
            if self.flags.expected_output.is_empty() { Ok(()) } else { self.compare(values, out) };
        out.flush()?;
        verdict
    }

    fn compare(&self, values: &[Value<'_>], out: &mut dyn Write) -> Result<(), Failure> {
        let tolerance = self.flags.tolerance();
        let mut failed = 0;
        for (index, (expected, actual)) in self.expected.iter().zip(values).enumerate() {
            let expected = expected.view();
            let Err(mismatch) = tolerance.compare(&expected, actual) else {
                continue;
            };
            failed += 1;
            writeln!(out, "[FAILED] result[{index}]: {mismatch}")?;
            for (label, value) in [("expected", &expected), ("actual", actual)] {
                if let Some(array) = HostValue::array_of(value) {
                    writeln!(
                        out,
                        "  {label}:\n{}",
                        display(&array, self.flags.output_max_element_count)
                    )?;
                }
            }
        }
        if failed > 0 {
            return Err(Failure::Error(format!(
                "{failed} of {} results did not match --expected_output",
                values.len()
            )));
        }
        Ok(writeln!(out, "[SUCCESS] all function outputs matched their expected values.")?)
    }
}
