//! One loaded module serves tensors of any size.

use yuree_core::Runtime;

use crate::oracle::{floats, matmul, pairwise};
use crate::support::{OnFailure, assert_close, call, on_each_runtime, tensor, vector};

const MODULE: &[u8] = fixture!("dynamic");

#[test]
fn vectors_of_each_length() {
    on_each_runtime(MODULE, |runtime| {
        for length in (0..=70).chain([1_000, 4_099, 0]) {
            let (a, b) = (floats(length, 1), floats(length, 2));
            let sum: Vec<f32> = call(runtime, "add", &[vector(&a), vector(&b)]);
            assert_eq!(sum, pairwise(&a, &b, |a, b| a + b));
        }
    });
}

#[test]
fn matrices_of_odd_and_empty_sizes() {
    on_each_runtime(MODULE, |runtime| assert_multiplies_any_size(runtime, "matmul"));
}

#[test]
fn a_loop_grows_a_tensor_from_empty() {
    on_each_runtime(MODULE, |runtime| {
        for count in [0, 1, 2, 100] {
            let squares: Vec<i32> = call(runtime, "squares", &[count.into()]);
            assert_eq!(squares, Vec::from_iter((0..count).map(|n: i32| n * n)));
        }
    });
}

pub fn assert_multiplies_any_size(runtime: &mut Runtime<'_>, function: &str) {
    let odd = [[1, 1, 1], [5, 3, 7], [1, 33, 17], [17, 9, 1], [8, 4, 16], [67, 21, 35]];
    let empty = [[0, 3, 2], [2, 0, 3], [2, 3, 0], [0, 0, 0]];
    for sizes @ [rows, depth, columns] in odd.into_iter().chain(empty) {
        let _note = OnFailure(&format!("sizes {sizes:?}"));
        let (a, b) = (floats(rows * depth, 1), floats(depth * columns, 2));
        let inputs = [tensor(&[rows, depth], &a), tensor(&[depth, columns], &b)];
        let product = runtime.call(function, &inputs).unwrap().tensor(0).unwrap();
        assert_eq!(*product.shape(), [rows, columns]);
        assert_close(product.as_slice().unwrap(), &matmul(&a, &b, sizes));
    }
}
