//! Damaged copies of real models end in a result or an error, within their memory and fuel.

use std::collections::BTreeMap;
use std::ops::Range;
use std::{env, fs};

use yuree_conformance::skip;
use yuree_core::{Error, Module};
use yuree_fuzz::targets::call::{Caps, run};
use yuree_vmla::Engine;

use crate::damage;

/// Enough to load any of the models, and for the lifted engine to finish the smaller ones.
const CAPS: Caps = Caps { arena_bytes: 1 << 20, packing_bytes: 1 << 20, fuel: 400_000 };

#[test]
fn damaged_models() {
    let Some(folder) = env::var_os("YUREE_MODELS") else {
        return skip("damaged copies of the real models; run `cargo xtask test --models=DIR`");
    };
    let paths = fs::read_dir(folder).unwrap().map(|it| it.unwrap().path().join("model.vmfb"));
    let mut files = Vec::from_iter(paths.map(|path| fs::read(path).unwrap()));
    files.sort_by_key(Vec::len);
    let places = Vec::from_iter(files.iter().map(|file| outside_weights(file)));

    let mut endings = BTreeMap::<_, u64>::new();
    damage::each_seed(300, |rng| {
        // Small models, which cost the least, come up the most.
        let index = rng.usize(..files.len()).min(rng.usize(..files.len()));
        let engine = if rng.u8(..4) == 0 { Engine::Reference } else { Engine::Lifted };
        let seen = run(&damage::copy_of(&files[index], &places[index], rng), engine, CAPS, 0xA5);
        let ending = match seen.calls.first() {
            None => "refused at load",
            Some(Ok(_)) => "result",
            Some(Err(Error::OutOfFuel)) => "out of fuel",
            Some(Err(_)) => "error from the call",
        };
        *endings.entry(ending).or_default() += 1;
    });
    println!("damaged models: {endings:?}");
    assert!(endings.contains_key("result") && endings.contains_key("refused at load"));
}

/// Damage to a weight changes only a number, so it would waste the case.
fn outside_weights(file: &[u8]) -> Vec<Range<usize>> {
    let constants = Module::parse(file).unwrap().constants();
    let weights = constants.filter(|bytes| bytes.len() > 64 && Module::parse(bytes).is_err());
    let mut edges = vec![0, file.len()];
    for bytes in weights {
        let start = bytes.as_ptr().addr() - file.as_ptr().addr();
        edges.extend([start, start + bytes.len()]);
    }
    edges.sort();
    edges.as_chunks().0.iter().map(|&[start, end]| start..end).collect()
}
