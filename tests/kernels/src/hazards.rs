//! Nests in which the order of the points matters, or a point can fail.

use crate::bodies::{Pool, convert, element_of, literal};
use crate::kernel::{Kernel, Type};
use crate::memory::Contents::{Between, BetweenButOne, Bits};
use crate::memory::{Array, ELEMENTS, I32, I64, INTEGERS, U8};
use crate::regular::{POINTS, any_fold};
use crate::shapes::Dim;

/// Each point reads an element that another point writes, from next door to several strips away.
pub fn carried_in_memory(k: &mut Kernel) {
    let dims = k.any_dims(POINTS);
    let mut target = k.output(&dims, &ELEMENTS);
    let (_, row) = k.pick(&target.strides);
    let distance = k.pick(&[0, 1, 1, 2, 7, 8, 16, 63, 64, 255, 256, row.abs()]);
    let strides = if k.chance(0.7) { target.strides.clone() } else { k.distinct(&dims) };
    let element = if k.chance(0.8) { target.element } else { k.pick(&ELEMENTS) };
    let mut source = k.view(target.buffer, element, strides, distance);
    if k.rng.bool() {
        std::mem::swap(&mut source, &mut target);
    }
    k.nest(&dims, |k| {
        let mut pool = Pool::of(&[k.load(&source)]);
        k.store_result(&target, &mut pool, 2);
        if k.chance(0.3) {
            let (stored, output) = (k.load(&source), k.output(&dims, &[source.element]));
            k.store(&output, stored);
        }
    });
}

pub fn colliding_stores(k: &mut Kernel) {
    let dims = k.any_dims(POINTS);
    let (element, strides) = (k.pick(&ELEMENTS), k.colliding(&dims));
    let output = k.array(element, Bits, strides);
    k.nest(&dims, |k| {
        let mut pool = k.load_inputs(&dims, &ELEMENTS);
        if k.chance(0.4) {
            pool.values.push(k.load(&output));
        }
        k.store_result(&output, &mut pool, 3);
    });
}

/// Two or three stores into one buffer: interleaved, on top of each other, or a row apart.
pub fn stores_to_one_buffer(k: &mut Kernel) {
    let dims = k.any_dims(POINTS);
    let (element, spread) = (k.pick(&ELEMENTS), k.rng.i64(1..=3));
    let strides: Vec<_> =
        k.distinct(&dims).into_iter().map(|(dim, by)| (dim, by * spread)).collect();
    let buffer = k.array(element, Bits, strides.clone()).buffer;
    k.nest(&dims, |k| {
        let mut pool = k.load_inputs(&dims, &ELEMENTS);
        for _ in 0..k.rng.u8(2..=3) {
            let first = k.pick(&[0, 1, 2, 9, strides[0].1.abs()]);
            let output = k.view(buffer, element, strides.clone(), first);
            k.store_result(&output, &mut pool, 2);
        }
    });
}

/// Folds the inner loops into a register, which is stored after them and perhaps on the way.
pub fn carried_in_registers(k: &mut Kernel) {
    let dims = k.any_dims(POINTS);
    let (outer, inner) = dims.split_at(k.rng.usize(..dims.len()));
    let (source, target, contents, mnemonic) = any_fold(k);
    let (ty, strides) = (target.ty, k.distinct(&dims));
    let input = k.array(source, contents, strides);
    let output = k.output(outer, &[target]);
    k.nest(outer, |k| {
        let mut total = None;
        k.nest(inner, |k| {
            let initial = if ty == Type::F32 { "2.0".to_owned() } else { literal(k, ty) };
            let carried = *total.insert(k.carry(outer.len() + 1, ty, initial));
            let value = k.load(&input);
            let value = convert(k, value, ty);
            if k.rng.bool() {
                k.emit(format!("{carried} = {mnemonic} {carried}, {value}"));
            } else {
                let next = k.op(ty, format!("{mnemonic} {value}, {carried}"));
                k.pass_on(carried, next);
            }
            if k.chance(0.3) {
                let running = k.output(&dims, &[target]);
                k.store(&running, carried);
            }
        });
        k.store(&output, total.unwrap());
    });
}

/// A nest that could be lifted, but for a counter or a value that is still wanted after it.
pub fn read_after_the_loop(k: &mut Kernel) {
    let dims = k.any_dims(POINTS);
    let (outer, inner) = dims.split_at(k.rng.usize(..dims.len()));
    let (input, output) = (k.input(&dims, &[I32]), k.output(&dims, &[I32]));
    k.nest(outer, |k| {
        let last = k.op(Type::I32, "const.i32 -5".to_owned());
        k.nest(inner, |k| {
            let value = k.load(&input);
            k.emit(format!("{last} = add.i32 {value}, 3"));
            k.store(&output, last);
        });
        let wanted = if k.rng.bool() { last } else { k.counter(inner[0]) };
        let record = k.output(outer, &[element_of(wanted.ty)]);
        k.store(&record, wanted);
    });
}

/// Two accumulators that depend on each other: the largest element and where it is.
pub fn argmax(k: &mut Kernel) {
    let dims = k.any_dims(POINTS);
    let along = k.pick(&dims);
    let kept: Vec<Dim> = dims.iter().copied().filter(|&dim| dim != along).collect();
    let input = k.input(&dims, &[I32, U8]);
    let (largest, position) = (k.output(&kept, &[input.element]), k.output(&kept, &[I32]));
    k.nest(&dims, |k| {
        let (value, best, at) = (k.load(&input), k.load(&largest), k.load(&position));
        let here = convert(k, k.counter(along), Type::I32);
        let better = k.op(Type::I32, format!("cmp.lt.i32.s {best}, {value}"));
        let best = k.op(Type::I32, format!("max.i32.s {best}, {value}"));
        let at = k.op(Type::I32, format!("select.i32 {better}, {here}, {at}"));
        k.store(&largest, best);
        k.store(&position, at);
    });
}

pub fn gather(k: &mut Kernel) {
    indirect(k, false, false);
}

pub fn gather_out_of_range(k: &mut Kernel) {
    indirect(k, false, true);
}

pub fn scatter(k: &mut Kernel) {
    let strays = k.chance(0.3);
    indirect(k, true, strays);
}

fn indirect(k: &mut Kernel, scatters: bool, strays: bool) {
    let dims = k.any_dims(POINTS);
    let (rows, index_element) = (k.rng.i64(1..200), k.pick(&[I32, I64, U8]));
    let stray = k.pick(&[-1, rows, rows, 1 << 30, 1 << 32, 1 << 62, i64::MIN]);
    let contents = match strays && k.chance(0.7) {
        true => BetweenButOne(0, rows - 1, stray),
        false => Between(0, rows - 1),
    };
    // The index picks an element, or a whole row that the innermost loop walks.
    let (picks, within_row) = dims.split_at(dims.len() - k.rng.usize(..2));
    let (strides, row) = (k.distinct(picks), k.plain_dim(rows));
    let indices = k.array(index_element, contents, strides);
    let (element, strides) = (k.pick(&INTEGERS), k.row_major(&[&[row], within_row].concat()));
    let table = k.array(element, Bits, strides);
    let dense = k.output(&dims, &[element]);
    k.nest(&dims, |k| {
        let index = k.load(&indices);
        let index = convert(k, index, k.index);
        k.define(row, index);
        let (from, to) = if scatters { (&dense, &table) } else { (&table, &dense) };
        let mut pool = Pool::of(&[k.load(from)]);
        if scatters && k.rng.bool() {
            pool.values.push(k.load(&table));
        }
        k.store_result(to, &mut pool, 2);
    });
}

/// A division that may meet a zero: in one lane or in all, and whether or not its result is used.
pub fn division(k: &mut Kernel) {
    let mut dims = k.any_dims(POINTS);
    if k.chance(0.15) {
        *dims.last_mut().unwrap() = k.dim(0);
    }
    let element = k.pick(&[I32, I64]);
    let contents = k.pick(&[Between(1, 9), Between(-1, -1), BetweenButOne(1, 9, 0), Between(0, 0)]);
    let level = k.rng.usize(..=dims.len());
    let strides = k.broadcast(&dims[..level]);
    let divisors = k.array(element, contents, strides);
    let (input, output) = (k.input(&dims, &[element]), k.output(&dims, &[element]));
    let mnemonic =
        k.pick(&["div.T.s", "div.T.u", "rem.T.s", "rem.T.u"]).replace('T', element.store);
    let (outer, inner) = dims.split_at(k.rng.usize(level..=dims.len()));
    k.nest(outer, |k| {
        let divisor = match k.rng.u8(..6) {
            0 if !outer.is_empty() => convert(k, k.counter(outer[0]), element.ty),
            _ => k.load(&divisors),
        };
        let early = k.chance(0.3).then(|| k.op(element.ty, format!("{mnemonic} 1000, {divisor}")));
        k.nest(inner, |k| {
            let value = k.load(&input);
            let dividend = if k.chance(0.7) { value.to_string() } else { "1000".to_owned() };
            let result = early
                .unwrap_or_else(|| k.op(element.ty, format!("{mnemonic} {dividend}, {divisor}")));
            let stored = if k.chance(0.75) { result } else { value };
            k.store(&output, stored);
        });
    });
}

/// Counters and strides near the limits of their type, where address arithmetic wraps.
pub fn extreme_addresses(k: &mut Kernel) {
    let limit = if k.index == Type::I32 { i32::MAX.into() } else { i64::MAX };
    let mut dims = k.dims(2, POINTS);
    for dim in &mut dims {
        let by = k.pick(&[0, 0, limit / 2, limit - 5000, 5000 - limit, limit >> 32]);
        *dim = dim.shifted(by);
    }
    let mut arrays: [Array; 2] = [k.input(&dims, &[I32]), k.output(&dims, &[I32])];
    let array = &mut arrays[k.rng.usize(..2)];
    let far = k.pick(&[-1, 1, 1 << 30, 1 << 31, 1 << 32, 1 << 61, 1 << 62, i64::MIN]);
    match k.rng.u8(..4) {
        0 => array.base = array.base.wrapping_add(far),
        1 => array.strides.push((dims[k.rng.usize(..2)], far)),
        _ => {}
    }
    k.nest(&dims, |k| {
        let value = k.load(&arrays[0]);
        let stored = if k.chance(0.8) { value.to_string() } else { "7".to_owned() };
        k.store(&arrays[1], stored);
    });
}

/// An inner loop whose bounds come from the outer counter: triangles, and tiles with a short end.
pub fn dependent_bounds(k: &mut Kernel) {
    let (size, tile) = (k.rng.i64(1..70), k.rng.i64(2..20));
    let (mut outer, inner) = (k.plain_dim(size), k.plain_dim(size));
    let (input, output) =
        (k.input(&[outer, inner], &ELEMENTS), k.output(&[outer, inner], &ELEMENTS));
    let form = k.rng.u8(..3);
    outer.step = if form == 2 { tile } else { 1 };
    let start = k.open(outer);
    match form {
        0 => k.open_between(inner, 0, start),
        1 => k.open_between(inner, start, size),
        _ => {
            let left = k.index_op("sub.{}", size, start);
            let length = k.index_op("min.{}.s", left, tile);
            k.open_between(inner, 0, length)
        }
    };
    let mut pool = Pool::of(&[k.load(&input)]);
    k.store_result(&output, &mut pool, 2);
    k.close();
    k.close();
}

/// Anything at any level: loads, stores, carried values, branches and sibling loops, on few buffers.
pub fn tangle(k: &mut Kernel) {
    let dims = k.any_dims(POINTS / 4);
    for _ in 0..k.rng.u8(2..=5) {
        k.input(&[], &ELEMENTS);
    }
    let mut pool = Pool { may_divide_by_zero: k.chance(0.2), ..Pool::default() };
    tangle_level(k, &dims, 0, &mut pool);
    let output = k.output(&[], &ELEMENTS);
    k.store_result(&output, &mut pool, 2);
}

fn tangle_level(k: &mut Kernel, dims: &[Dim], depth: usize, pool: &mut Pool) {
    let Some(&dim) = dims.get(depth) else {
        for _ in 0..k.rng.u8(1..=4) {
            tangle_statement(k, dims, pool);
        }
        let output = any_view(k, dims);
        return k.store_result(&output, pool, 3);
    };
    for _ in 0..k.pick(&[1, 1, 1, 1, 2]) {
        while k.chance(0.25) {
            tangle_statement(k, &dims[..depth], pool);
        }
        let mut inside = pool.clone();
        inside.values.push(k.open(dim));
        let carried = k.chance(0.15).then(|| {
            let ty = k.pick(&[Type::I32, Type::I64, Type::F32]);
            let initial = literal(k, ty);
            k.carry(depth + 1, ty, initial)
        });
        inside.values.extend(carried);
        tangle_level(k, dims, depth + 1, &mut inside);
        if let Some(carried) = carried {
            let next = inside.result(k, carried.ty);
            k.pass_on(carried, next);
        }
        k.close();
        pool.values.extend(carried);
    }
    while k.chance(0.2) {
        tangle_statement(k, &dims[..depth], pool);
    }
}

fn tangle_statement(k: &mut Kernel, dims: &[Dim], pool: &mut Pool) {
    let array = any_view(k, dims);
    match k.rng.u8(..12) {
        0..=7 => pool.values.push(k.load(&array)),
        8..=10 => k.store_result(&array, pool, 3),
        _ => {
            let (value, condition) = (pool.result(k, array.element.ty), pool.result(k, Type::I32));
            let (address, label) = (k.address(&array), k.fresh_number());
            k.emit(format!("cond_br {condition}, then{label}, join{label}; then{label}:"));
            k.store_at(&array, address, value);
            k.emit(format!("br join{label}; join{label}:"));
        }
    }
}

fn any_view(k: &mut Kernel, dims: &[Dim]) -> Array {
    let buffer = k.rng.usize(..k.buffers.len());
    let element = if k.chance(0.9) { k.buffers[buffer].element } else { k.pick(&ELEMENTS) };
    let strides =
        k.pick(&[Kernel::distinct, Kernel::distinct, Kernel::broadcast, Kernel::colliding])(
            k, dims,
        );
    let first = k.pick(&[0, 0, 1, 5, 2000]);
    k.view(buffer, element, strides, first)
}
