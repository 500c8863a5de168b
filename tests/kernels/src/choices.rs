//! Minimums, maximums and clamps as the compiler spells them, and near misses.

use crate::bodies::{Pool, literal};
use crate::kernel::{Kernel, Type, Var};
use crate::memory::Contents::{Between, Bits};
use crate::memory::{F32, I32};
use crate::regular::POINTS;
use crate::shapes::Dim;

/// Now and then the operands are the other way round, which matters for NaN and the zeros.
fn either_way(k: &mut Kernel, a: &str, b: &str) -> String {
    if k.chance(0.1) { format!("{b}, {a}") } else { format!("{a}, {b}") }
}

pub fn select(k: &mut Kernel, [a, b]: [&str; 2], [if_less, otherwise]: [&str; 2]) -> Var {
    let (order, compared) = (if k.chance(0.1) { 'o' } else { 'u' }, either_way(k, a, b));
    let is_less = k.op(Type::I32, format!("cmp.lt.f32.{order} {compared}"));
    let picks = either_way(k, if_less, otherwise);
    k.op(Type::F32, format!("select.f32 {is_less}, {picks}"))
}

fn greater_number(k: &mut Kernel, a: &str, b: &str) -> String {
    let (greater, tested) =
        (select(k, [a, b], [b, a]).to_string(), if k.chance(0.4) { a } else { b });
    let is_nan = k.op(Type::I32, format!("cmp.nan.f32 {tested}"));
    let picks = either_way(k, a, &greater);
    k.op(Type::F32, format!("select.f32 {is_nan}, {picks}")).to_string()
}

/// Selections move bits unchanged, so even a NaN's payload must agree.
pub fn choices(k: &mut Kernel) {
    let (dims, element) = (k.any_dims(POINTS), k.pick(&[F32, F32, F32, I32]));
    let output = k.output(&dims, &[element]);
    k.nest(&dims, |k| {
        let [value, low, high] = [0.0, 0.7, 0.7].map(|fixed| match k.chance(fixed) {
            true => literal(k, element.ty),
            false => {
                let input = k.input(&dims, &[element]);
                k.load(&input).to_string()
            }
        });
        let result = if element == I32 {
            let operands = either_way(k, &value, &low);
            let raised = k.op(Type::I32, format!("max.i32.s {operands}")).to_string();
            let operands = either_way(k, &raised, &high);
            k.op(Type::I32, format!("min.i32.s {operands}")).to_string()
        } else if k.chance(0.2) {
            greater_number(k, &low, &value)
        } else {
            let capped = if k.chance(0.8) {
                select(k, [&value, &high], [&value, &high]).to_string()
            } else {
                value
            };
            if k.chance(0.8) {
                select(k, [&low, &capped], [&capped, &low]).to_string()
            } else {
                capped
            }
        };
        k.store(&output, result);
    });
}

/// Softmax's first step. Rows whose greatest value is a zero of either sign are made likely.
pub fn greatest_of_rows(k: &mut Kernel) {
    let dims = k.any_dims(POINTS * 4);
    let kept: Vec<Dim> = dims.iter().copied().filter(|_| k.chance(0.4)).collect();
    let (strides, has_zeros) = (k.distinct(&dims), k.rng.bool());
    let input = k.array(F32, if has_zeros { Between(-9, 9) } else { Bits }, strides);
    let output = k.output(&kept, &[F32]);
    k.nest(&dims, |k| {
        let mut value = k.load(&input);
        if has_zeros {
            value = k.op(Type::F32, format!("mul.f32 {value}, 0.0"));
        }
        let address = k.address(&output);
        let total = k.load_at(&output, address);
        let total = greater_number(k, &total.to_string(), &value.to_string());
        k.store_at(&output, address, total);
    });
}

pub fn small_powers(k: &mut Kernel) {
    let dims = k.any_dims(POINTS);
    let (input, output) = (k.input(&dims, &[F32]), k.output(&dims, &[F32]));
    k.nest(&dims, |k| {
        let (value, exponent) = (k.load(&input), k.pick(&[2i64, 2, 2, 3, -2, (1 << 32) + 2]));
        let power = k.op(Type::F32, format!("fpowi.f32 {value}, {exponent}"));
        k.store_result(&output, &mut Pool::of(&[power]), 0);
    });
}
