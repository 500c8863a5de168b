//! Whole layers as the compiler writes them: over a grid of tiles, fill scratch, accumulate into it,
//! and finish into the output with an epilogue.

use crate::bodies::Pool;
use crate::choices::select;
use crate::contractions::{SHAPES, Shape, accumulate};
use crate::kernel::{Kernel, Type, Var};
use crate::memory::Contents::{self, Between, Bits, Fractions};
use crate::memory::{Array, Element, F32, I8, I16, I32, U8};
use crate::regular::apply_scale;
use crate::shapes::Dim;

const MOST_MULTIPLY_ADDS: i64 = 60_000;

/// One of the output's dimensions, of which each workgroup has a tile.
#[derive(Clone, Copy)]
struct Tiled {
    whole: Dim,
    tile: Dim,
    /// Where the workgroup's tile starts, and its size.
    start: Var,
    size: Var,
}

pub fn float(k: &mut Kernel) {
    layer(k, F32, Between(-3, 3));
}

/// Sums that depend on their order, which the reference engine is then no oracle for.
pub fn inexact_float(k: &mut Kernel) {
    k.has_inexact_sums = true;
    layer(k, F32, Fractions);
}

pub fn quantised(k: &mut Kernel) {
    // Two low bytes fit in a product that saturates, until their sum passes zero.
    let low = [Between(-128, -127), Between(-128, 0), Between(-128, 1), Between(-128, -100)];
    let contents = if k.chance(0.4) { k.pick(&low) } else { k.pick(&[Bits, Bits, Between(-9, 9)]) };
    layer(k, I32, contents);
}

fn layer(k: &mut Kernel, sum: Element, contents: Contents) {
    k.index = Type::I64;
    let shape = k.pick(&SHAPES);
    let (dims, kept) = sizes(k, shape);
    let [left, right, output] = shape.strides(k, &dims);
    let (outputs, terms) = dims.split_at(kept);
    let tiles = tile_over_grid(k, outputs);
    // The largest bytes saturate with weights that are just past seven bits.
    let edges = [Between(63, 64), Between(-64, -63), Between(64, 65), Between(-65, -64)];
    let factors = match sum != F32 && k.chance(0.15) {
        true => [(left, Between(125, 127)), (right, k.pick(&edges))],
        false => [(left, contents), (right, contents)],
    };
    let [left, right] = factors.map(|(strides, contents)| {
        let element = if sum == F32 { F32 } else { k.pick(&[I8, I8, I8, U8]) };
        k.array(element, contents, strides)
    });
    let stride = |index: usize| tiles[index + 1..].iter().map(|it| it.tile.trips).product();
    let dense = tiles.iter().enumerate().map(|(index, it)| (it.tile, stride(index)));
    let sums = k.scratch(sum, dense.collect());

    let starts_from_bias = k.chance(0.3);
    in_tile(k, &tiles, |k| {
        let start = match starts_from_bias {
            true => operand(k, outputs, &output, sum, contents).to_string(),
            false if sum == F32 => k.pick(&["0.0", "0.0", "-0.0", "2.0"]).to_owned(),
            false => k.pick(&["0", "0", "-77"]).to_owned(),
        };
        k.store(&sums, start);
    });
    in_tile(k, &tiles, |k| accumulate(k, terms, &left, &right, &sums));
    in_tile(k, &tiles, |k| {
        let total = k.load(&sums);
        let (mut result, mut element) = match sum {
            F32 => (float_epilogue(k, total, outputs, &output, contents), F32),
            _ => integer_epilogue(k, total, outputs, &output),
        };
        if k.chance(0.25) {
            let mut pool = Pool::of(&[total, result]);
            pool.compute(k, 4);
            element = k.pick(&[element, element, I8, F32]);
            result = pool.result(k, element.ty);
        }
        // A border, as the padding of the next convolution has.
        let (widest, border) = (output.iter().map(|it| it.1.abs()).max(), k.pick(&[0, 0, 1, 40]));
        let padded = output
            .iter()
            .map(|&(dim, it)| (dim, if Some(it) == widest && it > 1 { it + border } else { it }));
        let target = k.array(element, Bits, padded.collect());
        k.store(&target, result);
    });
}

/// The loops of `shape`, and how many of them, from the first, are the output's.
fn sizes(k: &mut Kernel, shape: Shape) -> (Vec<Dim>, usize) {
    let (loops, kept) = shape.loops();
    let mut order: Vec<usize> = (0..loops).collect();
    k.rng.shuffle(&mut order);
    let (mut sizes, mut room) = (vec![1; loops], MOST_MULTIPLY_ADDS);
    for (index, done) in order.into_iter().zip(1..) {
        let size = match k.rng.u8(..20) {
            0..8 => k.rng.i64(1..=7),
            8..18 => k.pick(&[8, 9, 12, 16, 17, 24, 32, 33, 48, 64, 70, 100, 130]),
            _ => k.pick(&[257, 600, 1100, 2100]),
        };
        sizes[index] = size.min((room >> (loops - done)).max(1));
        room /= sizes[index];
    }
    (sizes.into_iter().map(|size| k.plain_dim(size)).collect(), kept)
}

/// Cuts up to three of `dims` into tiles, and finds the workgroup's from its number.
fn tile_over_grid(k: &mut Kernel, dims: &[Dim]) -> Vec<Tiled> {
    let lengths: Vec<i64> = (dims.iter().enumerate())
        .map(
            |(index, dim)| {
                if index < 3 { k.pick(&[4, 16, 64, 64]).min(dim.trips) } else { dim.trips }
            },
        )
        .collect();
    let counts: Vec<i64> =
        dims.iter().zip(&lengths).map(|(dim, it)| (dim.trips + it - 1) / it).collect();
    let grid = k.workgroup_dim(counts.iter().product::<i64>() as u32);
    let mut rest = k.counter(grid);
    let tiles = (0..dims.len()).rev().map(|index| {
        let (whole, length) = (dims[index], lengths[index]);
        let position = k.index_op("rem.{}.s", rest, counts[index]);
        rest = k.index_op("div.{}.s", rest, counts[index]);
        let all = k.parameter(whole.trips);
        let left = k.op(Type::I64, format!("fma.i64 {position}, {}, {all}", -length));
        let (start, size) =
            (k.index_op("mul.{}", position, length), k.index_op("min.{}.s", left, length));
        Tiled { whole, tile: k.plain_dim(length), start, size }
    });
    let mut tiles: Vec<_> = tiles.collect();
    tiles.reverse();
    tiles
}

fn in_tile(k: &mut Kernel, tiles: &[Tiled], body: impl FnOnce(&mut Kernel)) {
    for tiled in tiles {
        let counter = k.open_between(tiled.tile, 0, tiled.size);
        let position = k.index_op("add.{}", tiled.start, counter);
        k.define(tiled.whole, position);
    }
    body(k);
    tiles.iter().for_each(|_| k.close());
}

/// A bias for each position along one dimension, or a residual laid out as the output is.
fn operand(
    k: &mut Kernel,
    outputs: &[Dim],
    layout: &[(Dim, i64)],
    element: Element,
    contents: Contents,
) -> Var {
    let strides = match k.rng.u8(..4) {
        0 => layout.to_vec(),
        1 => k.rng.choice(outputs).map(|&dim| (dim, 1)).into_iter().collect(),
        _ => layout.last().map(|&(dim, _)| (dim, 1)).into_iter().collect(),
    };
    let array = k.array(element, contents, strides);
    k.load(&array)
}

fn float_epilogue(
    k: &mut Kernel,
    mut value: Var,
    outputs: &[Dim],
    layout: &[(Dim, i64)],
    contents: Contents,
) -> Var {
    for _ in 0..k.rng.u8(..4) {
        let (other, op) = (
            operand(k, outputs, layout, F32, contents),
            k.pick(&["add", "add", "add", "sub", "mul"]),
        );
        let mut operands = [value, other];
        k.rng.shuffle(&mut operands);
        value = k.op(Type::F32, format!("{op}.f32 {}, {}", operands[0], operands[1]));
    }
    for _ in 0..k.rng.u8(..3) {
        let (name, bound) =
            (value.to_string(), k.pick(&["0.0", "0.0", "-0.0", "6.0", "-1.0", "3e38"]));
        value = match k.rng.u8(..4) {
            0 => select(k, [&name, bound], [&name, bound]),
            1 => select(k, [bound, &name], [&name, bound]),
            2 => k.op(Type::F32, format!("max.f32 {value}, {bound}")),
            _ => k.op(Type::F32, format!("min.f32 {value}, {bound}")),
        };
    }
    value
}

fn integer_epilogue(
    k: &mut Kernel,
    mut value: Var,
    outputs: &[Dim],
    layout: &[(Dim, i64)],
) -> (Var, Element) {
    for _ in 0..k.rng.u8(..3) {
        let contents = k.pick(&[Between(-9000, 9000), Between(-9000, 9000), Bits]);
        let mut bias = operand(k, outputs, layout, I32, contents);
        if k.rng.bool() {
            bias = k.op(Type::I32, format!("mul.i32 {bias}, -128"));
        }
        let op = k.pick(&["add", "sub"]);
        value = k.op(Type::I32, format!("{op}.i32 {value}, {bias}"));
    }
    if k.chance(0.15) {
        return (value, I32);
    }
    let (element, low, high) =
        k.pick(&[(I8, -128, 127), (I8, -128, 127), (U8, 0, 255), (I16, -32768, 32767)]);
    value = requantise(k, value, layout, [low, high]);
    if element == I8 && k.chance(0.2) {
        let other = operand(k, outputs, layout, I8, Bits);
        let scaled = [value, other].map(|term| {
            let term = k.op(Type::I32, format!("sub.i32 {term}, 4"));
            let [multiplier, shift] = [1 << 30, k.rng.i32(8..34)].map(|it| k.dispatch_constant(it));
            apply_scale(k, term, multiplier, shift)
        });
        let sum = k.op(Type::I32, format!("add.i32 {}, {}", scaled[0], scaled[1]));
        value = requantise(k, sum, &[], [low, high]);
    }
    if element == I8 && k.chance(0.15) {
        let entries = k.plain_dim(256);
        let table: Array = k.array(I8, Bits, vec![(entries, 1)]);
        let index = k.op(Type::I32, format!("add.i32 {value}, 128"));
        let index = k.widen(index);
        value = k.load_at(&table, index);
    }
    (value, element)
}

fn requantise(k: &mut Kernel, value: Var, layout: &[(Dim, i64)], [low, high]: [i32; 2]) -> Var {
    let (multiplier, shift) = match layout.last().filter(|_| k.chance(0.7)) {
        Some(&(channel, _)) => {
            let multipliers = k.pick(&[
                Between(1 << 30, i32::MAX.into()),
                Between(1 << 30, i32::MAX.into()),
                Bits,
            ]);
            let shifts = k.pick(&[Between(32, 40), Between(33, 63), Between(30, 40), Bits]);
            let arrays = [(I32, multipliers), (I8, shifts)]
                .map(|it| k.array(it.0, it.1, vec![(channel, 1)]));
            (k.load(&arrays[0]), k.load(&arrays[1]))
        }
        None => {
            let (multiplier, shift) = (k.rng.i32(1 << 30..), k.rng.i32(29..50));
            (k.dispatch_constant(multiplier), k.dispatch_constant(shift))
        }
    };
    let scaled = apply_scale(k, value, multiplier, shift);
    let any = k.rng.i32(low..=high);
    let zero_point = k.pick(&[low, 0, any]);
    let value = k.op(Type::I32, format!("add.i32 {scaled}, {zero_point}"));
    let [low, high] =
        k.pick(&[[low, high], [low, high], [zero_point, high], [low, any], [any, zero_point]]);
    let value = k.op(Type::I32, format!("max.i32.s {value}, {low}"));
    k.op(Type::I32, format!("min.i32.s {value}, {high}"))
}
