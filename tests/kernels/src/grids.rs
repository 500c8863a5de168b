//! Kernels whose workgroups the lifted engine may run together.

use crate::bodies::{Pool, convert};
use crate::kernel::{Kernel, Type};
use crate::memory::Contents::Bits;
use crate::memory::{Array, ELEMENTS, I8, I32, INTEGERS};
use crate::shapes::Dim;

/// Each workgroup has a tile of its own.
pub fn whole_tiles(k: &mut Kernel) {
    // The grid takes three of the eight loops that a nest may have.
    let (count, depth) = (k.rng.u32(2..40), k.rng.usize(1..=5));
    let (group, dims) = (k.workgroup_dim(count), k.dims(depth, 60));
    let axes = [&[group], &dims[..]].concat();
    k.nest(&dims, |k| {
        let mut pool = k.load_inputs(&axes, &ELEMENTS);
        // The position itself might be divided or compared, which a plan takes to be indexing.
        pool.values.push(k.index_op("xor.{}", k.counter(group), 5));
        let output = k.output(&axes, &ELEMENTS);
        k.store_result(&output, &mut pool, 4);
    });
}

/// The tiles cover a row whose length may leave the last of them short, or several of them empty.
pub fn short_last_tile(k: &mut Kernel) {
    k.index = Type::I64;
    let (count, tile) = (k.rng.i64(2..20), k.rng.i64(1..70));
    let missing = k.pick(&[0, tile, tile, 3 * tile]);
    let length = (count * tile - k.rng.i64(0..=missing)).max(1);
    let (group, inside, row) =
        (k.workgroup_dim(count as u32), k.plain_dim(tile), k.plain_dim(length));
    let (position, length) = (k.counter(group), k.parameter(length));
    let left = k.op(Type::I64, format!("fma.i64 {position}, {}, {length}", -tile));
    let (size, start) = (k.index_op("min.{}.s", left, tile), k.index_op("mul.{}", position, tile));
    let counter = k.open_between(inside, 0, size);
    let element = k.index_op("add.{}", start, counter);
    k.define(row, element);
    let mut pool = k.load_inputs(&[row], &ELEMENTS);
    pool.values.push(k.op(Type::I32, "add.i32 %i6, %i3".to_owned()));
    let output = k.output(&[row], &ELEMENTS);
    k.store_result(&output, &mut pool, 4);
    k.close();
}

/// Workgroups write the same elements, or read what those before them wrote.
pub fn shared_outputs(k: &mut Kernel) {
    let count = k.rng.u32(2..9);
    let (group, dims) = (k.workgroup_dim(count), k.any_dims(60));
    let axes = [&[group], &dims[..]].concat();
    let strides = if k.rng.bool() { k.colliding(&axes) } else { k.distinct(&dims) };
    let output = k.array(I32, Bits, strides);
    k.nest(&dims, |k| {
        let (earlier, position) = (k.load(&output), k.counter(group));
        let position = convert(k, position, Type::I32);
        let value = k.op(Type::I32, format!("fma.i32 {earlier}, 31, {position}"));
        k.store(&output, value);
    });
}

/// A layer as the compiler writes it: fill scratch, accumulate into it, and finish into the output.
pub fn layer(k: &mut Kernel) {
    let (count, depth) = (k.rng.u32(2..9), k.rng.usize(1..=2));
    let group = k.workgroup_dim(count);
    let [dims @ .., term] = &k.dims(depth + 1, 120)[..] else { unreachable!() };
    let (axes, terms) = ([&[group], dims].concat(), [dims, &[*term]].concat());
    let strides = k.distinct(dims);
    let sums = k.scratch(I32, strides);
    let first = k.rng.i32(-2..2);
    k.nest(dims, |k| k.store(&sums, first));

    let a = k.input(&terms, &[I8, I32]);
    let b = k.output(&[&[group], &terms[..]].concat(), &[a.element]);
    k.nest(&terms, |k| {
        let (a, b, address) = (k.load(&a), k.load(&b), k.address(&sums));
        let sum = k.load_at(&sums, address);
        let sum = k.op(Type::I32, format!("fma.i32 {a}, {b}, {sum}"));
        k.store_at(&sums, address, sum);
    });
    finish(k, &axes, dims, &sums);
}

/// Several nests that pass values through scratch, and now and then break the rules for that.
pub fn stages(k: &mut Kernel) {
    let (count, depth) = (k.rng.u32(2..9), k.rng.usize(1..=3));
    let (group, dims) = (k.workgroup_dim(count), k.dims(depth, 60));
    let axes = [&[group], &dims[..]].concat();
    let mut passed: Option<Array> = None;
    for _ in 0..k.rng.u8(1..=4) {
        let element = k.pick(&INTEGERS);
        let mut target = match (k.rng.u8(..10), &passed) {
            (0, _) => k.output(&axes, &[element]),
            (1..=3, Some(earlier)) => earlier.clone(),
            (shape, _) => {
                let strides = match shape {
                    4 => k.broadcast(&axes),
                    5 => k.colliding(&dims),
                    _ => k.distinct(&dims),
                };
                k.scratch(element, strides)
            }
        };
        if k.chance(0.15) {
            // Later workgroups stray, to where an earlier one's part would be.
            target.strides.push((group, k.pick(&[-1, -1, 1])));
        } else if k.chance(0.1) {
            k.buffers[target.buffer].length += k.rng.usize(1..9);
        }
        k.nest(&dims, |k| {
            let input = k.output(&axes, &INTEGERS);
            let mut pool = Pool::of(&[k.load(&input)]);
            pool.values.extend(passed.as_ref().map(|it| k.load(it)));
            k.store_result(&target, &mut pool, 3);
        });
        passed = Some(target);
    }
    finish(k, &axes, &dims, &passed.unwrap());
}

fn finish(k: &mut Kernel, axes: &[Dim], dims: &[Dim], sums: &Array) {
    k.nest(dims, |k| {
        let (sum, bias) = (k.load(sums), k.input(axes, &[I32]));
        let (sum, bias) = (convert(k, sum, Type::I32), k.load(&bias));
        let total = k.op(Type::I32, format!("add.i32 {sum}, {bias}"));
        let output = k.output(axes, &[I32, I8]);
        k.store(&output, total);
    });
}
