//! Reductions and scans that are more than one instruction, as the compiler spells them.

use crate::bodies::convert;
use crate::kernel::{Kernel, Type, Var};
use crate::memory::Contents::{Between, BetweenButOne, Bits};
use crate::memory::{F32, I8, I32, I64, INTEGERS, U8};
use crate::regular::{POINTS, any_fold};
use crate::shapes::Dim;

/// Dimensions of which the last is folded, and those that are kept.
fn rows(k: &mut Kernel) -> (Vec<Dim>, Vec<Dim>) {
    let depth = k.rng.usize(1..=3);
    let dims = k.dims(depth, POINTS * 4);
    (dims.clone(), dims[..depth - 1].to_vec())
}

/// Any, all and parity, on booleans whose upper bits are anything.
pub fn booleans(k: &mut Kernel) {
    let ((dims, kept), op) = (rows(k), k.pick(&["or", "and", "xor"]));
    let (contents, strides) =
        (k.pick(&[Bits, BetweenButOne(2, 2, 1), BetweenButOne(3, 3, 0)]), k.distinct(&dims));
    let (input, output) = (k.array(I8, contents, strides), k.output(&kept, &[I8]));
    k.nest(&dims, |k| {
        let bits =
            [k.load(&input), k.load(&output)].map(|it| k.op(Type::I32, format!("and.i32 {it}, 1")));
        let total = k.op(Type::I32, format!("{op}.i32 {}, {}", bits[0], bits[1]));
        let total = k.op(Type::I32, format!("and.i32 {total}, 1"));
        k.store(&output, total);
    });
}

/// The extreme of each row and its position, as TOSA, PyTorch and JAX each find them.
pub fn arguments(k: &mut Kernel) {
    let ((dims, kept), element) = (rows(k), k.pick(&[F32, F32, F32, I8, U8, I32]));
    let (contents, strides) =
        (k.pick(&[Bits, Between(-2, 2), Between(-100, 100)]), k.distinct(&dims));
    let input = k.array(element, contents, strides);
    let (keys, labels) = (k.output(&kept, &[element]), k.output(&kept, &[I32, I64]));
    let (ty, label_type) = (element.ty.name(), labels.element.ty.name());
    k.nest(&dims, |k| {
        let (term, key, chosen) = (k.load(&input), k.load(&keys), k.load(&labels));
        let label = convert(k, k.counter(dims[dims.len() - 1]), labels.element.ty);
        let [a, b] = k.pick(&[[key, term], [term, key]]);
        let test = |k: &mut Kernel, text: String| k.op(Type::I32, text);
        let order = if element == F32 {
            k.pick(&["lt.f32.o", "lt.f32.u", "lte.f32.o"])
        } else {
            "lt.i32.s"
        };
        let mut wins = test(k, format!("cmp.{order} {a}, {b}"));
        if element == F32 && k.rng.bool() {
            let is_nan = test(k, format!("cmp.nan.f32 {key}"));
            let is_number = test(k, format!("xor.i32 {is_nan}, 1"));
            wins = test(k, format!("and.i32 {wins}, {is_number}"));
        }
        let mut takes_label = wins;
        if k.chance(0.4) {
            let is_tie = test(
                k,
                format!("cmp.eq.{} {key}, {term}", if element == F32 { "f32.o" } else { "i32" }),
            );
            let is_earlier = test(k, format!("cmp.lt.{label_type}.s {label}, {chosen}"));
            let breaks_tie = test(k, format!("and.i32 {is_tie}, {is_earlier}"));
            takes_label = test(k, format!("or.i32 {wins}, {breaks_tie}"));
        }
        let key = k.op(element.ty, format!("select.{ty} {wins}, {term}, {key}"));
        let label = k.op(label.ty, format!("select.{label_type} {takes_label}, {label}, {chosen}"));
        k.store(&labels, label);
        k.store(&keys, key);
    });
}

/// A running total along any dimension, which branches on whether that is at its start.
pub fn scan(k: &mut Kernel) {
    let (depth, (source, target, contents, mnemonic)) = (k.rng.usize(1..=3), any_fold(k));
    let sizes = k.dims(depth, POINTS * 4);
    let dims: Vec<Dim> = sizes.iter().map(|dim| k.plain_dim(dim.trips.max(2))).collect();
    let along = k.pick(&dims);
    let [input, output] = [source, target].map(|element| {
        let strides = k.distinct(&dims);
        k.array(element, contents, strides)
    });
    let mut previous = output.clone();
    previous.base -= output.strides.iter().find(|it| it.0.id == along.id).unwrap().1;
    k.nest(&dims, |k| {
        let (term, here, before) = (k.load(&input), k.address(&output), k.address(&previous));
        let term = convert(k, term, target.ty);
        let (is_first, label) = (k.index_op("cmp.eq.{}", k.counter(along), 0), k.fresh_number());
        k.emit(format!("cond_br {is_first}, first{label}, later{label}\nfirst{label}:"));
        k.store_at(&output, here, term);
        k.emit(format!("br next{label}\nlater{label}:"));
        let total = k.load_at(&previous, before);
        let total = k.op(target.ty, format!("{mnemonic} {total}, {term}"));
        k.store_at(&output, here, total);
        k.emit(format!("br next{label}\nnext{label}:"));
    });
}

/// More terms than are folded without a pause.
pub fn long_sums(k: &mut Kernel) {
    let sizes =
        k.pick(&[[1, 1, 70_000], [3, 1, 32_769], [2, 3, 12_000], [1, 33_000, 2], [9, 1, 20_000]]);
    let [row, outer, inner] = sizes.map(|size| k.plain_dim(size));
    let (factor, sum, contents) =
        k.pick(&[(I8, I32, Bits), (F32, F32, Between(-3, 3)), (I8, I64, Bits)]);
    let [left, right, output] =
        [(factor, &[row, outer, inner][..]), (factor, &[outer, inner]), (sum, &[row])].map(
            |(element, dims)| {
                let strides = k.distinct(dims);
                k.array(element, contents, strides)
            },
        );
    k.nest(&[row], |k| k.store(&output, if sum == F32 { "0.0" } else { "0" }));
    k.nest(&[row, outer, inner], |k| {
        let [a, b, total] = [&left, &right, &output].map(|it| {
            let value = k.load(it);
            convert(k, value, sum.ty)
        });
        let total = k.op(sum.ty, format!("fma.{} {a}, {b}, {total}", sum.ty.name()));
        k.store(&output, total);
    });
}

/// Rows that are added into, or put in place of, those that their indices name.
pub fn scatter_rows(k: &mut Kernel) {
    let (dims, element, places) = (k.dims(2, POINTS), k.pick(&INTEGERS), k.rng.i64(1..9));
    let (columns, place) = (k.plain_dim(dims[1].trips), k.plain_dim(places));
    let indices = k.array(I32, Between(0, places - 1), vec![(dims[0], 1)]);
    let input = k.output(&[dims[0], columns], &[element]);
    let output = k.array(element, Bits, vec![(place, columns.trips), (columns, 1)]);
    k.nest(&[dims[0], columns], |k| {
        let (mut value, index) = (k.load(&input), k.load(&indices));
        let index: Var = convert(k, index, k.index);
        k.define(place, index);
        let address = k.address(&output);
        if element == I32 {
            let old = k.load_at(&output, address);
            value = k.op(Type::I32, format!("add.i32 {value}, {old}"));
        }
        k.store_at(&output, address, value);
    });
}

/// Moves rows towards the start of their own buffer, as a delay line does.
pub fn shift(k: &mut Kernel) {
    let ([rows, columns], element) =
        ([1..40, 2..900].map(|sizes| k.rng.i64(sizes)), k.pick(&INTEGERS));
    let dims = [k.plain_dim(rows), k.plain_dim(columns)];
    let (strides, distance) =
        (vec![(dims[0], columns + k.rng.i64(0..9)), (dims[1], 1)], k.rng.i64(1..2 * columns));
    let target = k.array(element, Bits, strides.clone());
    let source = k.view(target.buffer, element, strides, distance);
    k.nest(&dims, |k| {
        let mut value = k.load(&source);
        if k.chance(0.3) {
            value = k.op(element.ty, format!("add.{} {value}, 1", element.ty.name()));
        }
        k.store(&target, value);
    });
}
