//! Embeds sentences with all-MiniLM-L6-v2, and prints how close each is in meaning to the first.

mod tokeniser;

use std::path::Path;
use std::{env, fs, thread};

use anyhow::{Context, Result, bail};
use yuree_core::{Runtime, Tensor};
use yuree_cpu::{Cpu, HostLoader};
use yuree_std::{HostMemory, MappedFile, Parameters, ThreadPool};

use crate::tokeniser::Tokeniser;

fn main() -> Result<()> {
    let arguments = Vec::from_iter(env::args_os().skip(1));
    let [folder, sentences @ ..] = &arguments[..] else {
        bail!("give the folder that prepare.py wrote, and then some sentences");
    };
    let folder = Path::new(folder);
    let hint = |name| format!("cannot read {}: run prepare.py", folder.join(name).display());
    let module = MappedFile::open(folder.join("model.vmfb")).context(hint("model.vmfb"))?;
    let weights =
        Parameters::open("model", folder.join("model.irpa")).context(hint("model.irpa"))?;
    let vocabulary = fs::read_to_string(folder.join("vocab.txt")).context(hint("vocab.txt"))?;
    let tokeniser = Tokeniser::new(&vocabulary).context("vocab.txt is not BERT's vocabulary")?;

    let pool = ThreadPool::new(thread::available_parallelism()?)?;
    // SAFETY: prepare.py compiled the module, and the tokeniser keeps within the model's tables.
    #[allow(unsafe_code)]
    let mut device = unsafe { Cpu::new(HostLoader::new()) }.with_workers(&pool);
    let mut memory = HostMemory::growing()?;
    let mut runtime = Runtime::new(&mut memory, &mut device);
    runtime.add_parameters(weights.file()?)?;
    runtime.load(&module)?;

    let mut first = None;
    for sentence in sentences.iter().map(|sentence| sentence.to_string_lossy()) {
        let embedding = embed(&mut runtime, &tokeniser.tokens(&sentence))?;
        let first = first.get_or_insert_with(|| embedding.clone());
        println!("{:8.5}  {sentence}", dot(first, &embedding));
    }
    Ok(())
}

/// The mean of the tokens' vectors, scaled to length 1.
fn embed(runtime: &mut Runtime<'_>, tokens: &[i64]) -> Result<Vec<f32>> {
    let (shape, count) = ([1, tokens.len()], tokens.len());
    let (mask, segments) = (vec![1i64; count], vec![0i64; count]);
    let input = |data| Tensor::new(&shape, data).map(Into::into);
    let outputs = runtime.call("torch_jit", &[input(tokens)?, input(&mask)?, input(&segments)?])?;

    let vectors: &[f32] = outputs.slice(0)?;
    let width = vectors.len() / count;
    let sum = Vec::from_iter((0..width).map(|at| vectors[at..].iter().step_by(width).sum::<f32>()));
    let length = dot(&sum, &sum).sqrt();
    Ok(sum.iter().map(|value| value / length).collect())
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
