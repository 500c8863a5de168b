//! Nests at the edges of what can be lifted: odd index arithmetic, and more of everything.

use crate::bodies::{Pool, convert};
use crate::kernel::{Kernel, Type, Var};
use crate::memory::Contents::Bits;
use crate::memory::{ELEMENTS, I32, I64};
use crate::regular::POINTS;
use crate::shapes::Dim;

/// Any function of the counters, whether or not it is linear, stored or used as an address.
pub fn index_arithmetic(k: &mut Kernel) {
    let depth = k.rng.usize(1..=3);
    let sizes: Vec<i64> = (0..depth).map(|_| k.pick(&[1, 2, 3, 4, 6, 8, 12, 13, 24])).collect();
    let dims: Vec<Dim> = sizes.into_iter().map(|size| k.dim(size)).collect();
    let table = k.plain_dim(3000);
    let table = k.array(I32, Bits, vec![(table, 1)]);
    k.nest(&dims, |k| {
        let mut values: Vec<Var> = dims.iter().map(|&dim| k.counter(dim)).collect();
        for _ in 0..k.rng.u8(1..=6) {
            let value = index_step(k, &values);
            values.push(value);
        }
        let (last, output) = (*values.last().unwrap(), k.output(&dims, &[I32, I64]));
        let mut stored = last;
        if k.rng.bool() {
            let middle = k.index_op("add.{}", last, 1000);
            let address = k.widen(middle);
            match k.rng.bool() {
                true => stored = k.load_at(&table, address),
                false => {
                    let input = k.input(&dims, &[I32]);
                    let value = k.load(&input);
                    return k.store_at(&table, address, value);
                }
            }
        }
        let stored = convert(k, stored, output.element.ty);
        k.store(&output, stored);
    });
}

fn index_step(k: &mut Kernel, values: &[Var]) -> Var {
    let (any, last) = (k.pick(values), *values.last().unwrap());
    let value = if k.chance(0.7) { last } else { k.pick(values) };
    let number = k.pick(&[1, 2, 2, 3, 4, 6, 8, 12, 24, -1, -2, -4, 0, 1 << 29]);
    let parameter = k.parameter(number);
    match k.rng.u8(..10) {
        0 | 1 => {
            let mnemonic = k.pick(&["add.{}", "sub.{}", "add.{}", "mul.{}"]);
            k.index_op(mnemonic, value, any)
        }
        2 | 3 => {
            let mnemonic = k.pick(&["add.{}", "sub.{}", "mul.{}", "mul.{}"]);
            k.index_op(mnemonic, value, parameter)
        }
        4..=6 => {
            let mnemonic = k.pick(&["div.{}.s", "div.{}.u", "rem.{}.s", "rem.{}.u"]);
            k.index_op(mnemonic, value, parameter)
        }
        7 => {
            let amount = k.pick(&[1, 2, 3, 31, 32, 63, 65]);
            k.index_op("shl.{}", value, amount)
        }
        8 => {
            let mnemonic = k.pick(&["cmp.lt.{}.s", "cmp.lt.{}.u"]);
            let less = k.index_op(mnemonic, value, parameter);
            k.op(k.index, format!("select.{} {less}, {any}, {value}", k.index.name()))
        }
        _ => {
            let narrow = convert(k, value, Type::I32);
            let sign = k.pick(&["s", "u"]);
            let wide = k.op(Type::I64, format!("ext.i32.i64.{sign} {narrow}"));
            convert(k, wide, k.index)
        }
    }
}

pub fn deep_nests(k: &mut Kernel) {
    let depth = k.rng.usize(7..=10);
    let dims = k.dims(depth, POINTS);
    let (input, output) = (k.input(&dims, &ELEMENTS), k.output(&dims, &ELEMENTS));
    k.nest(&dims, |k| {
        let mut pool = Pool::of(&[k.load(&input)]);
        k.store_result(&output, &mut pool, 2);
    });
}

/// Dozens of arrays, and hundreds of values and constants that are all alive at once.
pub fn wide_bodies(k: &mut Kernel) {
    let dims = k.dims(2, 300);
    let output = k.output(&dims, &[I64]);
    let (arrays, terms) = (k.pick(&[1, 3, 22, 23, 24, 33]), k.pick(&[5, 62, 66, 126, 130, 260]));
    k.nest(&dims, |k| {
        let mut values = Vec::new();
        for _ in 0..arrays {
            let input = k.input(&dims, &[I32, I64]);
            values.push(k.load(&input));
        }
        for _ in 0..terms {
            let (value, factor) = (k.pick(&values[..arrays]), k.rng.i32(..));
            values.push(k.op(value.ty, format!("mul.{} {value}, {factor}", value.ty.name())));
        }
        let mut sum = convert(k, values[0], Type::I64);
        for &value in values[1..].iter().rev() {
            let value = convert(k, value, Type::I64);
            sum = k.op(Type::I64, format!("add.i64 {sum}, {value}"));
        }
        k.store(&output, sum);
    });
}

/// Any update of an element that several points share, from values that they may share too.
pub fn repeated_updates(k: &mut Kernel) {
    let dims = k.any_dims(POINTS);
    let target = k.input(&dims, &ELEMENTS);
    // The same elements, by an address that does not mention the loops along which it is constant.
    let mut source = target.clone();
    source.strides.retain(|&(_, stride)| stride != 0 || k.rng.bool());
    if k.chance(0.2) {
        // Another binding, which is the same memory when bindings overlap.
        source = k.array(source.element, Bits, source.strides);
    }
    let (outer, inner) = dims.split_at(k.rng.usize(..=dims.len()));
    k.nest(outer, |k| {
        let is_known = source.strides.iter().all(|(dim, _)| outer.contains(dim));
        let early = (is_known && k.rng.bool()).then(|| k.load(&source));
        k.nest(inner, |k| {
            let mut pool =
                if k.chance(0.7) { k.load_inputs(&dims, &ELEMENTS) } else { Pool::default() };
            pool.values.push(early.unwrap_or_else(|| k.load(&source)));
            let (old, ty) = (*pool.values.last().unwrap(), target.element.ty);
            if ty != Type::F32 {
                let term = pool.result(k, ty);
                let mnemonic = k.pick(&["add", "add", "sub", "mul"]);
                pool.values.push(k.op(ty, format!("{mnemonic}.{} {old}, {term}", ty.name())));
            }
            k.store_result(&target, &mut pool, 1);
            if k.chance(0.3) {
                let elsewhere = k.input(&dims, &ELEMENTS);
                k.store_result(&elsewhere, &mut pool, 1);
            }
        });
    });
}
