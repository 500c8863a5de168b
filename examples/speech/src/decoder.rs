//! Greedy decoding, with a key-value cache that stays in the arena.

use anyhow::{Context, Result};
use yuree_core::{ElementType, Runtime, Tensor, Value};
use yuree_std::HostTensor;

const FUNCTION: &str = "merged";
/// The start of a transcript, English, transcription, and no timestamps.
const PROMPT: [i64; 4] = [50_258, 50_259, 50_359, 50_363];
/// The tokens before this one are text.
const END: usize = 50_257;
const MOST_TOKENS: usize = 224;
/// Each of four layers has keys and values for the text, and then for the sound.
const CACHES: usize = 16;

/// The tokens of what the encoder heard.
pub fn decode(runtime: &mut Runtime<'_>, encoded: &[f32]) -> Result<Vec<usize>> {
    let encoded = Tensor::new(&[1, encoded.len() / 384, 384], encoded)?;
    let uses_cache = |flag| Tensor::from_bytes(&[1], ElementType::I1, flag);
    let mut inputs = vec![Tensor::new(&[1, PROMPT.len()], &PROMPT)?.into(), encoded.into()];
    inputs.extend([Value::from(Tensor::new::<f32>(&[1, 6, 0, 64], &[])?); CACHES]);
    inputs.push(uses_cache(&[0])?.into());
    let outputs = runtime.call(FUNCTION, &inputs)?;
    let mut token = likeliest(outputs.tensor(0)?)?;

    // Only the first call gives the keys and values of the sound, so they are copied out once.
    let of_sound = |cache: usize| match cache % 4 {
        0 | 1 => Ok(None),
        _ => anyhow::Ok(Some(HostTensor::copy_of(&outputs.tensor(1 + cache)?)?)),
    };
    let copies = (0..CACHES).map(of_sound).collect::<Result<Vec<_>>>()?;

    let mut tokens = Vec::new();
    while token != END && tokens.len() < MOST_TOKENS {
        tokens.push(token);
        let last = [token as i64];
        let mut inputs = vec![Tensor::new(&[1, 1], &last)?.into(), encoded.into()];
        inputs.extend(copies.iter().enumerate().map(|(cache, copy)| match copy {
            Some(copy) => copy.view().into(),
            None => Value::Output(1 + cache),
        }));
        inputs.push(uses_cache(&[1])?.into());
        token = likeliest(runtime.call(FUNCTION, &inputs)?.tensor(0)?)?;
    }
    Ok(tokens)
}

/// Of text and its end, at the last position.
fn likeliest(logits: Tensor<'_>) -> Result<usize> {
    let width = logits.shape().dim(2).context("the logits have no vocabulary")?;
    let last = logits.as_slice::<f32>()?.rchunks(width).next().unwrap_or_default();
    let scores = last.iter().take(END + 1).enumerate();
    Ok(scores.max_by(|a, b| a.1.total_cmp(b.1)).context("there are no logits")?.0)
}
