//! The operators that models are made of.

use yuree_core::{Error, Fault};

use crate::oracle::{bytes, floats};
use crate::support::{assert_close, call, on_each_runtime, tensor, vector};

const MODULE: &[u8] = fixture!("operators");

#[test]
fn gather() {
    let table = floats(7 * 5, 1);
    let rows: [i32; 4] = [6, 0, 3, 3];
    let expected = rows.map(|row| &table[row as usize * 5..][..5]).concat();
    on_each_runtime(MODULE, |runtime| {
        let inputs = [tensor(&[7, 5], &table), vector(&rows)];
        assert_eq!(call::<f32>(runtime, "gather", &inputs), expected);
    });
}

#[test]
fn gather_outside_the_table_is_an_error() {
    let table = floats(7 * 5, 1);
    on_each_runtime(MODULE, |runtime| {
        for row in [7, -1, i32::MAX] {
            let rows = [0, 1, row, 2];
            let error = runtime.call("gather", &[tensor(&[7, 5], &table), vector(&rows)]).err();
            assert_eq!(error, Some(Error::Fault(Fault::OutOfBounds)), "row {row}");
        }
    });
}

#[test]
fn transpose() {
    let input = floats(15 * 19, 1);
    let expected = Vec::from_iter((0..19 * 15).map(|index| input[index % 15 * 19 + index / 15]));
    on_each_runtime(MODULE, |runtime| {
        assert_eq!(call::<f32>(runtime, "transpose", &[tensor(&[3, 5, 19], &input)]), expected);
    });
}

#[test]
fn sums_along_rows() {
    let input = floats(5 * 37, 1);
    let expected: Vec<f32> = input.chunks(37).map(|row| row.iter().sum()).collect();
    on_each_runtime(MODULE, |runtime| {
        assert_close(&call(runtime, "row_sums", &[tensor(&[5, 37], &input)]), &expected);
    });
}

#[test]
fn maxima_down_columns() {
    let input = bytes(5 * 37, 1);
    let maximum = |column: usize| *input[column..].iter().step_by(37).max().unwrap();
    let expected = Vec::from_iter((0..37).map(maximum));
    on_each_runtime(MODULE, |runtime| {
        assert_eq!(call::<i8>(runtime, "column_maxima", &[tensor(&[5, 37], &input)]), expected);
    });
}

#[test]
fn softmax() {
    // Around 200, where `exp` overflows an f32 unless the maximum is taken off first.
    let input = Vec::from_iter(floats(3 * 21, 1).iter().map(|value| 200.0 + 5.0 * value));
    let mut expected = Vec::new();
    for row in input.chunks(21) {
        let powers = row.iter().map(|&value| f64::from(value).exp());
        let total: f64 = powers.clone().sum();
        expected.extend(powers.map(|power| (power / total) as f32));
    }
    on_each_runtime(MODULE, |runtime| {
        assert_close(&call(runtime, "softmax", &[tensor(&[3, 21], &input)]), &expected);
    });
}

#[test]
fn convolution_with_padding_and_a_stride() {
    let (image, filter) = (floats(7 * 9 * 3, 1), floats(3 * 3 * 3 * 11, 2));
    let padded = |y: usize, x: usize, channel: usize| match (y, x) {
        (1..=7, 1..=9) => image[((y - 1) * 9 + x - 1) * 3 + channel],
        _ => 0.0,
    };
    let feature = |index: usize| {
        let (y, x, output) = (index / 55, index / 11 % 5, index % 11);
        let term = |tap: usize| {
            padded(2 * y + tap / 9, 2 * x + tap / 3 % 3, tap % 3) * filter[tap * 11 + output]
        };
        (0..27).map(term).sum()
    };
    let expected: Vec<f32> = (0..4 * 5 * 11).map(feature).collect();
    on_each_runtime(MODULE, |runtime| {
        let inputs = [tensor(&[1, 7, 9, 3], &image), tensor(&[3, 3, 3, 11], &filter)];
        assert_close(&call(runtime, "convolve", &inputs), &expected);
    });
}
