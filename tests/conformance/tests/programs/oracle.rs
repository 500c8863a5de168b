//! Inputs for the tests, and right answers computed in the plainest way.

use std::iter::{self, Sum};
use std::ops::Mul;

/// Repeatable values with no pattern, over the whole range of the type.
pub fn bytes(count: usize, seed: u32) -> Vec<i8> {
    let next = |state: &u32| Some(state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    let states = iter::successors(Some(seed.wrapping_mul(0x9E37_79B9)), next);
    states.take(count).map(|state| (state >> 24) as i8).collect()
}

/// Repeatable values with no pattern, between -1 and 1.
pub fn floats(count: usize, seed: u32) -> Vec<f32> {
    let scale = |byte| f32::from(byte) / 129.0;
    bytes(count, seed).into_iter().map(scale).collect()
}

pub fn pairwise<T: Copy, U>(a: &[T], b: &[T], operation: impl Fn(T, T) -> U) -> Vec<U> {
    iter::zip(a, b).map(|(&a, &b)| operation(a, b)).collect()
}

/// The product of a `rows` x `depth` and a `depth` x `columns` matrix.
pub fn matmul<T, Wide>(a: &[T], b: &[T], [rows, depth, columns]: [usize; 3]) -> Vec<Wide>
where
    T: Copy + Into<Wide>,
    Wide: Mul<Output = Wide> + Sum,
{
    let mut product = Vec::new();
    for row in 0..rows {
        for column in 0..columns {
            let term = |k: usize| a[row * depth + k].into() * b[k * columns + column].into();
            product.push((0..depth).map(term).sum());
        }
    }
    product
}
