//! Transcribes English speech with whisper-tiny, in the `vmla` sandbox.

mod decoder;
mod sound;

use std::path::PathBuf;
use std::{env, fs, iter, thread};

use anyhow::{Context, Result, bail};
use yuree_core::{Runtime, Tensor};
use yuree_std::{HostMemory, MappedFile, ThreadPool};
use yuree_vmla::Vmla;

/// The encoder always takes 30 seconds.
const SAMPLES: usize = 30 * sound::RATE as usize;

fn main() -> Result<()> {
    let arguments = Vec::from_iter(env::args_os().skip(1).map(PathBuf::from));
    let [folder, recording] = &arguments[..] else {
        bail!("give the folder with the compiled models, and then a WAV file");
    };
    let samples = sound::read(recording)?;
    let hint = |name| format!("cannot read {}: see README.md", folder.join(name).display());
    let [encoder, decoder] = ["encoder.vmfb", "decoder.vmfb"]
        .map(|name| MappedFile::open(folder.join(name)).with_context(|| hint(name)));
    let (encoder, decoder) = (encoder?, decoder?);
    let vocabulary = fs::read(folder.join("vocabulary.bin")).context(hint("vocabulary.bin"))?;
    let words = split(&vocabulary);

    let pool = ThreadPool::new(thread::available_parallelism()?)?;
    let (mut memory, mut packing) = (HostMemory::growing()?, HostMemory::growing()?);
    let mut device = Vmla::new().with_workers(&pool).with_packing(&mut packing);
    let mut runtime = Runtime::new(&mut memory, &mut device);
    for part in samples.chunks(SAMPLES) {
        let mut part = part.to_vec();
        part.resize(SAMPLES, 0.0);
        runtime.load(&encoder)?;
        let outputs = runtime.call("encode", &[Tensor::new(&[1, 1, SAMPLES], &part)?.into()])?;
        let encoded = outputs.slice::<f32>(0)?.to_vec();

        runtime.load(&decoder)?;
        let tokens = decoder::decode(&mut runtime, &encoded)?;
        let text = tokens.iter().map(|&token| words.get(token).copied());
        let text = text.collect::<Option<Vec<_>>>().context(hint("vocabulary.bin"))?.concat();
        println!("{}", String::from_utf8_lossy(&text).trim());
    }
    Ok(())
}

/// Each token's bytes follow their count.
fn split(mut vocabulary: &[u8]) -> Vec<&[u8]> {
    let next = || {
        let length = *vocabulary.split_off_first()?;
        vocabulary.split_off(..usize::from(length))
    };
    iter::from_fn(next).collect()
}
