//! Kernels that are one nest, whose workgroups the lifted engine may run together.

use crate::bodies::convert;
use crate::kernel::{Kernel, Type};
use crate::memory::Contents::Bits;
use crate::memory::{ELEMENTS, I32};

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
