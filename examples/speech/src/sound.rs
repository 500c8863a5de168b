//! Reads a WAV file as the model takes it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use hound::{SampleFormat, WavReader};

/// Samples in a second.
pub const RATE: u32 = 16_000;

/// The mean of its channels, from -1 to 1.
pub fn read(path: &Path) -> Result<Vec<f32>> {
    let problem = || format!("cannot read {} as a WAV file", path.display());
    let reader = WavReader::open(path).with_context(problem)?;
    let spec = reader.spec();
    ensure!(
        spec.sample_rate == RATE,
        "{} has {} samples a second: convert it, as with `sox IN.wav -r {RATE} OUT.wav`",
        path.display(),
        spec.sample_rate
    );
    let full_scale = 2f32.powi(i32::from(spec.bits_per_sample) - 1);
    let samples: Result<Vec<f32>, _> = match spec.sample_format {
        SampleFormat::Float => reader.into_samples().collect(),
        SampleFormat::Int => {
            reader.into_samples::<i32>().map(|it| it.map(|it| it as f32 / full_scale)).collect()
        }
    };
    let mean = |frame: &[f32]| frame.iter().sum::<f32>() / f32::from(spec.channels);
    Ok(samples.with_context(problem)?.chunks(spec.channels.into()).map(mean).collect())
}
