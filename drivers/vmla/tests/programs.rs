//! `.vmla` programs: the kernels on generated layers, stored files, and a model's rules.

use yuree_convolutions::{Case, MOST_BYTES};
use yuree_core::ElementType;
use yuree_vmla::unstable::format::seal;
use yuree_vmla::{Model, ModelError, Program, Vectors};

/// Never to be made again. `tests/e2e/generator/stored.py` has its model, and
/// TensorFlow Lite Micro gave the answers.
const INTEGERS: &[u8] = include_bytes!("version1/integers.vmla");
const INTEGER_SAMPLES: &[u8] = include_bytes!("version1/integers.samples");
/// `examples/digits`, as it was.
#[cfg(feature = "f32")]
const FLOATS: &[u8] = include_bytes!("version1/floats.vmla");

/// Runs `test` as a microcontroller would, and then with each set of vector kernels.
fn on_each_kernel(file: &[u8], test: impl Fn(&mut Model<'_>)) {
    let program = Program::parse(file).unwrap();
    let mut arena = vec![0xA5; program.arena_bytes()];
    test(&mut Model::new(file, &mut arena).unwrap());
    #[cfg(feature = "lifted")]
    for vectors in [Vectors::Best, Vectors::Avx2, Vectors::Portable, Vectors::Firmware] {
        let mut packing = vec![0x5A; program.packing_bytes()];
        test(
            &mut Model::new(file, &mut arena)
                .unwrap()
                .with_vectors(vectors)
                .with_packing(&mut packing),
        );
    }
}

#[test]
fn generated_convolutions_are_right() {
    for seed in 0..600 {
        let (case, mut bytes) = (Case::new(seed), [0; MOST_BYTES + 3]);
        on_each_kernel(case.program(&mut bytes[seed as usize % 4..]), |model| {
            for fuel in [1, u64::MAX] {
                assert_eq!(case.is_right(model, fuel), Ok(true), "seed {seed}");
            }
        });
    }
}

fn assert_right(model: &mut Model<'_>, fuel: u64) {
    let (&calls, mut samples) = INTEGER_SAMPLES.split_first().unwrap();
    for _ in 0..calls {
        let input = model.input_bytes_mut(0).unwrap();
        input.copy_from_slice(samples.split_off(..input.len()).unwrap());
        while model.run_for(fuel).unwrap().is_pending() {}
        for index in 0..3 {
            let result = model.output_bytes(index).unwrap();
            assert_eq!(result, samples.split_off(..result.len()).unwrap());
        }
    }
    assert!(samples.is_empty());
}

#[test]
fn version_1_runs_with_any_fuel_and_again_after_a_reset() {
    on_each_kernel(INTEGERS, |model| {
        for fuel in [u64::MAX, 1, 100] {
            assert_right(model, fuel);
            model.reset();
        }
    });
    let kinds = Vec::from_iter(Program::parse(INTEGERS).unwrap().layers().map(|it| it.kind));
    for kind in ["convolution", "depthwise", "dense", "sum", "table", "copy", "map", "reduction"] {
        assert!(kinds.contains(&kind), "{kind}");
    }
}

#[test]
#[cfg(feature = "f32")]
fn version_1_runs_floats() {
    let elements = |npy: &'static [u8]| &npy[10 + usize::from(npy[8])..];
    let expected = elements(include_bytes!("../../../examples/digits/expected.npy"));
    on_each_kernel(FLOATS, |model| {
        let image = elements(include_bytes!("../../../examples/digits/sample.npy"));
        model.input_bytes_mut(0).unwrap().copy_from_slice(image);
        model.run().unwrap();
        assert_eq!(model.output::<i32>(0), Ok(&[3][..]));
        let pairs = model.output::<f32>(1).unwrap().iter().zip(expected.as_chunks().0);
        assert!(
            pairs.into_iter().all(|(it, &right)| (it - f32::from_le_bytes(right)).abs() < 1e-5)
        );
    });
}

#[test]
fn the_stated_arena_is_enough_at_any_address() {
    let needed = Program::arena_bytes_of(INTEGERS);
    let (mut memory, mut flash) = (vec![0xA5; needed + 8], vec![0xFF; INTEGERS.len() + 4096]);
    for offset in 0..8 {
        flash[offset..][..INTEGERS.len()].copy_from_slice(INTEGERS);
        assert_right(
            &mut Model::new(&flash[offset..], &mut memory[offset..][..needed]).unwrap(),
            u64::MAX,
        );
    }
    assert_eq!(
        Model::new(INTEGERS, &mut memory[..needed - 1]).err(),
        Some(ModelError::OutOfMemory { needed })
    );
}

#[test]
#[cfg(feature = "lifted")]
fn any_amount_of_packing_gives_the_same_results() {
    let mut arena = vec![0; Program::arena_bytes_of(INTEGERS)];
    for bytes in (0..40_000).step_by(997) {
        let mut packing = vec![0xA5; bytes];
        assert_right(
            &mut Model::new(INTEGERS, &mut arena).unwrap().with_packing(&mut packing),
            300,
        );
    }
}

#[test]
fn a_damaged_file_is_refused_with_its_cause() {
    let refusal = |change: &dyn Fn(&mut Vec<u8>)| {
        let mut file = INTEGERS.to_vec();
        change(&mut file);
        Model::new(&file, &mut vec![0; 1 << 16]).err()
    };
    for page in (256..INTEGERS.len()).step_by(256) {
        let erase =
            |file: &mut Vec<u8>| file[page..].iter_mut().take(256).for_each(|it| *it = 0xFF);
        assert_eq!(refusal(&erase), Some(ModelError::Damaged));
    }
    assert_eq!(refusal(&|file| file[..256].fill(0xFF)), Some(ModelError::NotAProgram));
    assert_eq!(refusal(&|file| file.truncate(20)), Some(ModelError::Truncated));
    assert_eq!(refusal(&|file| _ = file.pop()), Some(ModelError::Truncated));
    assert_eq!(refusal(&|file| file[4] = 2), Some(ModelError::UnsupportedVersion { version: 2 }));
    let shrink_memory = |file: &mut Vec<u8>| {
        file[17] -= 1;
        seal(file);
    };
    assert_eq!(refusal(&shrink_memory), Some(ModelError::Malformed));
}

#[test]
fn stale_bytes_are_errors_and_never_data() {
    let mut arena = vec![0; Program::arena_bytes_of(INTEGERS)];
    let mut model = Model::new(INTEGERS, &mut arena).unwrap().with_vectors(Vectors::Best);
    assert_eq!(model.output_bytes(0), Err(ModelError::NoResults));
    assert_eq!(model.run(), Err(ModelError::InputMissing { index: 0 }));
    assert_eq!(
        model.input_mut::<u8>(0),
        Err(ModelError::ElementMismatch { actual: ElementType::I8 })
    );
    assert_eq!(model.input_mut::<i8>(1), Err(ModelError::NoSuchTensor { count: 1 }));

    model.input_mut::<i8>(0).unwrap().fill(1);
    assert!(model.run_for(1).unwrap().is_pending());
    assert_eq!(model.input_bytes_mut(0), Err(ModelError::Paused));
    assert_eq!(model.output_bytes(0), Err(ModelError::Paused));
    model.run().unwrap();
    assert_eq!(model.run(), Err(ModelError::InputMissing { index: 0 }));
    assert!(model.output_tensor(1).unwrap().shape().dims().eq([1, 3, 14]));
    model.input_bytes_mut(0).unwrap();
    assert_eq!(model.output_bytes(0), Err(ModelError::NoResults));
}

#[test]
fn a_program_describes_its_tensors() {
    let program = Program::parse(INTEGERS).unwrap();
    let (input, scores) = (program.inputs().next().unwrap(), program.outputs().next().unwrap());
    assert!(input.dims().eq([1, 2, 6, 3]) && scores.dims().eq([1, 7]));
    let quantisation =
        [input, scores].map(|it| it.quantisation().map(|it| (it.scale, it.zero_point)));
    assert_eq!(quantisation, [Some((0.02, 3)), Some((1.0 / 256.0, -128))]);
    assert_eq!((program.name(), program.state_bytes()), ("main", 4 * 6 * 3));
}
