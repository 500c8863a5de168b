//! Compiled programs: threads, alignment, allocation and profiling.

use yuree_core::{Runtime, Tensor, TensorMut, Value};
use yuree_cpu::Observer;

use crate::support::{
    assert_squares, assert_weighs, call, finish_in_slices, host, pool, vector, with_module,
};

const SIZES: [usize; 3] = [150, 70, 200];

fn matrices() -> [Vec<f32>; 2] {
    let ([rows, depth, columns], mut random) = (SIZES, fastrand::Rng::with_seed(1));
    [rows * depth, depth * columns].map(|count| (0..count).map(|_| random.f32() - 0.5).collect())
}

fn inputs([a, b]: &[Vec<f32>; 2]) -> [Value<'_>; 2] {
    [Tensor::new(&SIZES[..2], a).unwrap().into(), Tensor::new(&SIZES[1..], b).unwrap().into()]
}

fn matmul(runtime: &mut Runtime<'_>, matrices: &[Vec<f32>; 2], fuel: u64) -> Vec<f32> {
    let (outputs, _) = finish_in_slices(runtime.start("matmul", &inputs(matrices)).unwrap(), fuel);
    outputs.slice(0).unwrap().to_vec()
}

#[test]
fn results_do_not_depend_on_threads_or_pauses() {
    let (matrices @ [a, b], [_, depth, columns]) = (&matrices(), SIZES);
    let alone = with_module(&mut host(), fixture!("kernels"), |it| matmul(it, matrices, u64::MAX));
    assert_eq!(alone.len(), SIZES[0] * columns);
    for (index, value) in alone.iter().enumerate() {
        let term = |k| a[index / columns * depth + k] * b[k * columns + index % columns];
        assert!(((0..depth).map(term).sum::<f32>() - value).abs() < 1e-4);
    }
    for threads in [1, 2, 5] {
        with_module(&mut host().with_workers(&pool(threads)), fixture!("kernels"), |runtime| {
            for fuel in [u64::MAX, 2500, 1] {
                assert!(matmul(runtime, matrices, fuel) == alone, "{threads} threads, {fuel} fuel");
            }
        });
    }
}

#[test]
fn calls_do_not_allocate() {
    let matrices = matrices();
    with_module(&mut host().with_workers(&pool(2)), fixture!("kernels"), |runtime| {
        let mut call = || assert!(runtime.call("matmul", &inputs(&matrices)).is_ok());
        call();
        assert_eq!(allocation_counter::measure(|| (0..5).for_each(|_| call())).count_total, 0);
    });
}

/// The kernels use aligned vector loads, which fault on anything else.
#[test]
fn a_module_runs_at_any_offset() {
    let modules: [&[u8]; 2] = [fixture!("kernels"), fixture!("inline_cpu")];
    for module in modules {
        for offset in 0..64 {
            let shifted = [&vec![0; offset], module].concat();
            with_module(&mut host(), &shifted[offset..], assert_weighs);
        }
    }
}

#[test]
fn inputs_and_storage_work_at_any_offset() {
    let numbers = Vec::from_iter((0..48).map(|number| number as f32));
    with_module(&mut host(), fixture!("kernels"), |runtime| {
        for offset in 0..16 {
            let (input, mut storage) = (&numbers[offset..][..32], [0.0f32; 48]);
            let output = TensorMut::new(&[32], &mut storage[offset..][..32]).unwrap();
            runtime.call("double_into", &[vector(input), Value::Storage(output)]).unwrap();
            assert_eq!(storage[offset..][..32], Vec::from_iter(input.iter().map(|x| x + x)));
        }
    });
}

#[test]
fn empty_tensors_and_subnormal_numbers_are_right() {
    with_module(&mut host(), fixture!("square"), |runtime| {
        assert!(call(runtime, "square", &[]).is_empty());
        assert_eq!(call(runtime, "square", &[1e-20]), [1e-20 * 1e-20]);
    });
}

#[test]
fn an_observer_hears_of_each_dispatch_once() {
    struct Log(Vec<String>);
    impl Observer for Log {
        fn started(&mut self) {
            self.0.push("started".into());
        }

        fn finished(&mut self, kernel: &str) {
            self.0.push(kernel.split('_').next().unwrap().into());
        }
    }
    let mut log = Log(Vec::new());
    with_module(&mut host().with_observer(&mut log), fixture!("square"), |runtime| {
        assert_squares(runtime);
        finish_in_slices(runtime.start("square", &[vector(&[1.0; 50_000])]).unwrap(), 1);
    });
    assert_eq!(log.0, ["started", "square", "started", "square"]);
}
