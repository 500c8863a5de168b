//! Trained models, compiled for this machine, give their expected answers.

use std::{env, fs};

use yuree_core::ElementType;
use yuree_std::{MappedFile, npy};

use crate::support::{host, pool, with_module};

#[test]
fn real_models_are_right_on_any_number_of_threads() {
    let Some(parent) = env::var_os("YUREE_MODELS") else {
        return eprintln!("SKIPPED: real models on cpu, since YUREE_MODELS is not set");
    };
    let folders = Vec::from_iter(fs::read_dir(parent).unwrap().map(|it| it.unwrap().path()));
    assert!(!folders.is_empty());
    for folder in folders {
        let read = |name| MappedFile::open(folder.join(name)).unwrap();
        let [input, expected] =
            ["input.npy", "expected.npy"].map(|name| npy::read(&mut &*read(name)).unwrap());
        let [alone, shared] = [1, 3].map(|threads| {
            with_module(&mut host().with_workers(&pool(threads)), &read("cpu.vmfb"), |runtime| {
                let outputs = runtime.call("main", &[input.view().into()]).unwrap();
                outputs.tensor(0).unwrap().bytes().to_vec()
            })
        });
        assert_eq!(alone, shared, "{folder:?}");
        assert_eq!(alone.len(), expected.bytes().len(), "{folder:?}");
        if expected.tensor_type().element == ElementType::F32 {
            let floats = alone.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes));
            let mut pairs = floats.zip(expected.view().as_slice::<f32>().unwrap());
            assert!(
                pairs.all(|(actual, expected)| (actual - expected).abs() <= 1e-4),
                "{folder:?}"
            );
        } else {
            assert_eq!(alone, expected.bytes(), "{folder:?}");
        }
    }
}
