//! Checking that a runtime is right before timing it.
//!
//! Upstream's `--expected_output` cannot do this: it reads an int8 .npy file as `si8`, which it
//! never finds equal to a model's `i8` result.

use std::iter;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, bail, ensure};
use fs_err as fs;
use npyz::NpyFile;

use crate::process::Run;

/// Small enough that integers have to match exactly.
const TOLERANCE: f32 = 1e-4;

/// Has `command` write its result to a file, and compares that with the right answer.
pub fn check(mut command: Command, expected: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let answer = folder.path().join("answer.npy");
    command.arg(format!("--output=@{}", answer.display())).read()?;
    compare(&read_values(&answer)?, &read_values(expected)?)
}

fn compare(actual: &[f32], expected: &[f32]) -> Result<()> {
    let (count, expected_count) = (actual.len(), expected.len());
    ensure!(count == expected_count, "it has {count} elements, not {expected_count}");
    for (index, (actual, expected)) in iter::zip(actual, expected).enumerate() {
        let is_close = (actual - expected).abs() <= TOLERANCE;
        ensure!(is_close, "element {index} is {actual}, not {expected}");
    }
    Ok(())
}

fn read_values(path: &Path) -> Result<Vec<f32>> {
    let bytes = fs::read(path)?;
    let file = match NpyFile::new(&bytes[..])?.try_data::<f32>() {
        Ok(floats) => return Ok(floats.collect::<Result<_, _>>()?),
        Err(file) => file,
    };
    let Ok(integers) = file.into_vec::<i8>() else {
        bail!("{} holds neither float32 nor int8 values", path.display());
    };
    Ok(integers.into_iter().map(f32::from).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_close_answers_pass() {
        assert!(compare(&[1.0, 0.50005], &[1.0, 0.5]).is_ok());
        assert!(compare(&[1.0, 0.5002], &[1.0, 0.5]).is_err());
        assert!(compare(&[1.0, f32::NAN], &[1.0, 0.5]).is_err());
        assert!(compare(&[1.0], &[1.0, 0.5]).is_err());
    }
}
