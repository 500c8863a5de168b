//! Flags that change what the compiler emits do not change the answers.

use crate::dynamic_shapes::assert_multiplies_any_size;
use crate::oracle::{bytes, floats, matmul, pairwise};
use crate::support::{assert_close, call, finish_in_slices, on_each_runtime, tensor, vector};

#[test]
fn microkernels() {
    assert_multiplies(fixture!("microkernels"));
}

#[test]
fn microkernels_with_data_tiling() {
    assert_multiplies(fixture!("data_tiled"));
}

#[test]
fn microkernels_with_global_data_tiling() {
    assert_multiplies(fixture!("data_tiled_globally"));
}

#[test]
fn indices_of_32_bits() {
    assert_multiplies(fixture!("index_32"));
}

#[test]
fn exports_that_take_fences() {
    assert_squares(fixture!("async_external"));
}

#[test]
fn a_module_that_is_not_a_zip_file() {
    assert!(!fixture!("no_zip").starts_with(b"PK"));
    assert_squares(fixture!("no_zip"));
}

fn assert_multiplies(module: &'static [u8]) {
    const SIZES: [usize; 3] = [13, 7, 19];
    on_each_runtime(module, |runtime| {
        let (a, b) = (floats(13 * 7, 1), floats(7 * 19, 2));
        let inputs = [tensor(&[13, 7], &a), tensor(&[7, 19], &b)];
        assert_close(&call(runtime, "matmul_f32", &inputs), &matmul(&a, &b, SIZES));

        let (a, b) = (bytes(13 * 7, 3), bytes(7 * 19, 4));
        let inputs = [tensor(&[13, 7], &a), tensor(&[7, 19], &b)];
        let expected: Vec<i32> = matmul(&a, &b, SIZES);
        assert_eq!(call::<i32>(runtime, "matmul_i8", &inputs), expected);
        let (outputs, _) = finish_in_slices(runtime.start("matmul_i8", &inputs).unwrap(), 1);
        assert_eq!(outputs.slice::<i32>(0).unwrap(), expected);

        let (a, b) = (floats(3 * 11, 5), floats(3 * 11, 6));
        let inputs = [tensor(&[3, 11], &a), tensor(&[3, 11], &b)];
        let expected = pairwise(&a, &b, |a, b| (a + b).exp() * b);
        assert_close(&call(runtime, "elementwise", &inputs), &expected);

        assert_multiplies_any_size(runtime, "dynamic_matmul");
    });
}

fn assert_squares(module: &'static [u8]) {
    on_each_runtime(module, |runtime| {
        let inputs = [vector(&[1.0_f32, -2.0, 3.0, 0.5])];
        assert_eq!(call::<f32>(runtime, "square", &inputs), [1.0, 4.0, 9.0, 0.25]);
        let (outputs, _) = finish_in_slices(runtime.start("square", &inputs).unwrap(), 1);
        assert_eq!(outputs.slice::<f32>(0).unwrap(), [1.0, 4.0, 9.0, 0.25]);
    });
}
