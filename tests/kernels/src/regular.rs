//! Nests whose points are independent, or only accumulate: what the lifted engine exists for.

use crate::bodies::{Pool, convert, literal};
use crate::kernel::{Kernel, Type, Var};
use crate::memory::Contents::{Between, Bits};
use crate::memory::{Array, ELEMENTS, Element, F32, F64, I8, I32, I64, INTEGERS, U8};
use crate::shapes::Dim;

pub const POINTS: i64 = 4000;

impl Kernel {
    pub fn input(&mut self, dims: &[Dim], elements: &[Element]) -> Array {
        let (element, strides) = (self.pick(elements), self.broadcast(dims));
        self.array(element, Bits, strides)
    }

    pub fn output(&mut self, dims: &[Dim], elements: &[Element]) -> Array {
        let (element, strides) = (self.pick(elements), self.distinct(dims));
        self.array(element, Bits, strides)
    }

    /// Loads from one to three new arrays.
    pub fn load_inputs(&mut self, dims: &[Dim], elements: &[Element]) -> Pool {
        let mut pool = Pool::default();
        for _ in 0..self.rng.u8(1..=3) {
            let input = self.input(dims, elements);
            pool.values.push(self.load(&input));
        }
        pool
    }

    /// Computes up to `operations` values from `pool`, and stores one of them.
    pub fn store_result(&mut self, array: &Array, pool: &mut Pool, operations: usize) {
        pool.compute(self, operations);
        let value = pool.result(self, array.element.ty);
        self.store(array, value);
    }
}

pub fn fill(k: &mut Kernel) {
    let dims = k.any_dims(POINTS * 4);
    let output = k.output(&dims, &ELEMENTS);
    let value = match output.element.ty {
        Type::I32 if k.chance(0.3) => k.dispatch_constant(0x1234_5678).to_string(),
        _ if k.chance(0.3) => "0".to_owned(),
        ty => literal(k, ty),
    };
    k.nest(&dims, |k| k.store(&output, value));
}

/// Copies, transposes, reversals and broadcasts.
pub fn copy(k: &mut Kernel) {
    let dims = k.any_dims(POINTS * 4);
    let input = k.input(&dims, &ELEMENTS);
    let output = k.output(&dims, &[input.element]);
    k.nest(&dims, |k| {
        let value = k.load(&input);
        k.store(&output, value);
    });
}

pub fn elementwise(k: &mut Kernel) {
    let dims = k.any_dims(POINTS);
    let mut axes = dims.clone();
    if k.chance(0.2) {
        axes.insert(0, k.workgroup_dim(3));
    }
    k.nest(&dims, |k| {
        let mut pool = k.load_inputs(&axes, &ELEMENTS);
        let output = k.output(&axes, &ELEMENTS);
        let operations = k.pick(&[2, 4, 12, 40]);
        k.store_result(&output, &mut pool, operations);
    });
}

pub fn elementwise_f64(k: &mut Kernel) {
    let dims = k.any_dims(POINTS);
    k.nest(&dims, |k| {
        let mut pool = k.load_inputs(&dims, &[F64, F64, F32, I32, I64]);
        pool.uses_f64 = true;
        let output = k.output(&dims, &[F64, F64, F32, I64]);
        k.store_result(&output, &mut pool, 8);
    });
}

pub fn several_stores(k: &mut Kernel) {
    let dims = k.any_dims(POINTS);
    k.nest(&dims, |k| {
        let mut pool = k.load_inputs(&dims, &ELEMENTS);
        for _ in 0..k.rng.u8(2..=3) {
            let output = k.output(&dims, &ELEMENTS);
            k.store_result(&output, &mut pool, 5);
        }
    });
}

pub fn in_place(k: &mut Kernel) {
    let dims = k.any_dims(POINTS);
    let array = k.output(&dims, &ELEMENTS);
    k.nest(&dims, |k| {
        let mut pool = k.load_inputs(&dims, &ELEMENTS);
        let address = k.address(&array);
        pool.values.push(k.load_at(&array, address));
        pool.compute(k, 5);
        let value = pool.result(k, array.element.ty);
        k.store_at(&array, address, value);
    });
}

pub fn counters_as_data(k: &mut Kernel) {
    let dims = k.any_dims(POINTS);
    let output = k.output(&dims, &ELEMENTS);
    k.nest(&dims, |k| {
        let mut pool = Pool::of(&dims.iter().map(|&dim| k.counter(dim)).collect::<Vec<_>>());
        if k.chance(0.3) {
            pool.values.push(k.address(&output));
        }
        k.store_result(&output, &mut pool, 6);
    });
}

/// Values are loaded and computed at every level of the nest, and stored in the innermost.
pub fn outer_loads(k: &mut Kernel) {
    let dims = k.any_dims(POINTS);
    let mut pool = Pool::default();
    for depth in 0..=dims.len() {
        if depth > 0 {
            k.open(dims[depth - 1]);
        }
        if k.chance(0.6) {
            let input = k.input(&dims[..depth], &ELEMENTS);
            pool.values.push(k.load(&input));
            pool.compute(k, 3);
        }
    }
    let output = k.output(&dims, &ELEMENTS);
    k.store_result(&output, &mut pool, 6);
    dims.iter().for_each(|_| k.close());
}

/// Folds some of the loops into an accumulator in memory.
pub fn reduction(k: &mut Kernel) {
    let dims = k.any_dims(POINTS * 4);
    let kept: Vec<Dim> = dims.iter().copied().filter(|_| k.rng.bool()).collect();
    let (source, target, contents, mnemonic) = any_fold(k);
    let strides = if k.chance(0.3) { k.colliding(&dims) } else { k.distinct(&dims) };
    let input = k.array(source, contents, strides);
    let strides = k.distinct(&kept);
    let output = k.array(target, contents, strides);
    k.nest(&dims, |k| {
        let value = k.load(&input);
        let value = convert(k, value, target.ty);
        let address = k.address(&output);
        let mut operands = [k.load_at(&output, address), value];
        k.rng.shuffle(&mut operands);
        let total = k.op(target.ty, format!("{mnemonic} {}, {}", operands[0], operands[1]));
        k.store_at(&output, address, total);
    });
}

/// The element read, the accumulator, data on which the order cannot matter, and the instruction.
pub fn any_fold(k: &mut Kernel) -> (Element, Element, crate::memory::Contents, String) {
    if k.chance(0.35) {
        let mnemonic = k.pick(&["add.f32", "add.f32", "max.f32", "min.f32", "sub.f32"]);
        return (F32, F32, Between(-9, 9), mnemonic.to_owned());
    }
    let (source, target) = (k.pick(&INTEGERS), k.pick(&INTEGERS));
    let mnemonic = k.pick(&[
        "add.T", "add.T", "add.T", "sub.T", "mul.T", "and.T", "or.T", "xor.T", "min.T.s",
        "max.T.s", "min.T.u", "max.T.u",
    ]);
    let target = k.pick(&[source, target, I32]);
    (source, target, Bits, mnemonic.replace('T', target.ty.name()))
}

/// Rescales int32 sums to int8 as TOSA does, with any multiplier and shift.
pub fn requantisation(k: &mut Kernel) {
    let dims = k.any_dims(POINTS);
    let channel = vec![(*dims.last().unwrap(), 1)];
    let (sums, output) = (k.output(&dims, &[I32]), k.output(&dims, &[I8]));
    let multipliers = k.pick(&[Between(1 << 30, i32::MAX.into()), Bits]);
    let multipliers = k.array(I32, multipliers, channel.clone());
    let shifts = k.pick(&[Between(31, 45), Between(2, 62), Bits]);
    let shift_element = k.pick(&[I8, I8, U8]);
    let shifts = k.array(shift_element, shifts, channel);
    k.nest(&dims, |k| {
        let sum = k.load(&sums);
        let (multiplier, shift) = match k.chance(0.7) {
            true => (k.load(&multipliers), k.load(&shifts)),
            false => {
                let (multiplier, shift) = (k.rng.i32(1 << 30..), k.rng.i32(28..50));
                (k.dispatch_constant(multiplier), k.dispatch_constant(shift))
            }
        };
        let scaled = apply_scale(k, sum, multiplier, shift);
        let zero_point = k.rng.i8(..);
        let value = k.op(Type::I32, format!("add.i32 {scaled}, {zero_point}"));
        let value = k.op(Type::I32, format!("max.i32.s {value}, -128"));
        let value = k.op(Type::I32, format!("min.i32.s {value}, 127"));
        let value = k.op(Type::I32, format!("trunc.i32.i8 {value}"));
        k.store(&output, value);
    });
}

/// One scale for a whole tensor, whose constants the compiler has folded. Now and then one of them
/// is off, or is overwritten before the nest, so that the body is no rescale after all.
pub fn constant_requantisation(k: &mut Kernel) {
    let dims = k.any_dims(POINTS);
    let (sums, output) = (k.output(&dims, &[I32]), k.output(&dims, &[I32]));
    let (shift, multiplier) = (k.rng.i64(1..63), k.rng.i64(1 << 29..1 << 31));
    let mut constants = [multiplier, 1 << (shift - 1), 0, 1, 1 << 30, -(1 << 30), shift];
    if k.chance(0.4) {
        constants[k.rng.usize(..7)] += k.pick(&[-1, 1, 1 << 29, (1 << 31) - 1 - (1 << 6)]);
    }
    let [multiplier, half, zero, one, up, down, shift] = constants;
    let half = k.op(Type::I64, format!("const.i64 {half}"));
    if k.chance(0.2) {
        let later = format!("later{}", k.fresh_number());
        k.emit(format!("br {later}\n{later}:\n{half} = const.i64 {}", 1i64 << 40));
    }
    k.nest(&dims, |k| {
        let (value, signs) = (k.load(&sums), k.pick(&["ss", "ss", "uu", "su", "us"]));
        let wide = k.op(Type::I64, format!("ext.i32.i64.{} {value}", &signs[..1]));
        let mut sum = k.op(Type::I64, format!("fma.i64 {wide}, {multiplier}, {half}"));
        if k.chance(0.7) {
            let negative = k.op(Type::I32, format!("cmp.lt.i32.{} {value}, {zero}", &signs[1..]));
            let positive = k.op(Type::I32, format!("xor.i32 {negative}, {one}"));
            let nudge = k.op(Type::I64, format!("select.i64 {positive}, {up}, {down}"));
            sum = k.op(Type::I64, format!("add.i64 {nudge}, {sum}"));
        }
        let scaled = k.op(Type::I64, format!("shr.i64.s {sum}, {shift}"));
        let narrow = k.op(Type::I32, format!("trunc.i64.i32 {scaled}"));
        k.store(&output, narrow);
    });
}

pub fn apply_scale(k: &mut Kernel, value: Var, multiplier: Var, shift: Var) -> Var {
    use Type::{I32, I64};
    let shift = k.op(I32, format!("ext.i8.i32.u {shift}"));
    let wide_value = k.op(I64, format!("ext.i32.i64.s {value}"));
    let multiplier = k.op(I64, format!("ext.i32.i64.s {multiplier}"));
    let wide_shift = k.op(I64, format!("ext.i32.i64.u {shift}"));
    let amount = k.op(I32, format!("trunc.i64.i32 {wide_shift}"));
    let one = k.op(I64, format!("shl.i64 1, {amount}"));
    let half = k.op(I64, format!("shr.i64.u {one}, 1"));
    let mut product = k.op(I64, format!("fma.i64 {wide_value}, {multiplier}, {half}"));
    let rounds_twice = k.chance(0.7);
    if rounds_twice {
        let negative = k.op(I32, format!("cmp.lt.i32.s {value}, 0"));
        let positive = k.op(I32, format!("xor.i32 {negative}, 1"));
        let nudge = k.op(I64, format!("select.i64 {positive}, 1073741824, -1073741824"));
        let nudged = k.op(I64, format!("add.i64 {nudge}, {product}"));
        let is_long = k.op(I32, format!("cmp.lt.i32.u 31, {shift}"));
        product = k.op(I64, format!("select.i64 {is_long}, {nudged}, {product}"));
    }
    let scaled = k.op(I64, format!("shr.i64.s {product}, {amount}"));
    k.op(I32, format!("trunc.i64.i32 {scaled}"))
}

/// One loop over two or three axes, which are recovered from its counter by division.
pub fn collapsed(k: &mut Kernel) {
    collapse(k, false);
}

/// The same, but the loop starts or stops in the middle of a row, or skips.
pub fn collapsed_unevenly(k: &mut Kernel) {
    collapse(k, true);
}

fn collapse(k: &mut Kernel, uneven: bool) {
    let depth = k.rng.usize(2..=3);
    let sizes: Vec<i64> = k.dims(depth, POINTS / 4).iter().map(|dim| dim.trips.max(1)).collect();
    let mut axes: Vec<Dim> = sizes.iter().map(|&size| k.plain_dim(size)).collect();
    let total: i64 = sizes.iter().product();
    let mut flat = k.plain_dim(total);
    let mut floors = k.chance(0.7);
    if uneven {
        flat.upper = k.rng.i64(1..=total);
        flat.lower = if k.rng.bool() { 0 } else { k.rng.i64(0..flat.upper) };
        flat.step = k.pick(&[1, 1, 1, 2, 3]);
        if k.chance(0.2) {
            // Only floor division keeps the remainders of negative counters in range.
            (flat, axes[0], floors) = (flat.shifted(-total / sizes[0]), axes[0].shifted(-1), true);
        }
    }

    let mut rest = k.open(flat);
    for &axis in axes[1..].iter().rev() {
        let size = k.parameter(axis.trips);
        let (quotient, remainder) = match floors {
            true => floor_divide(k, rest, &size),
            false if k.rng.bool() => {
                (k.index_op("div.{}.s", rest, &size), k.index_op("rem.{}.s", rest, &size))
            }
            false => (k.index_op("div.{}.u", rest, &size), k.index_op("rem.{}.u", rest, &size)),
        };
        k.define(axis, remainder);
        rest = quotient;
    }
    k.define(axes[0], rest);
    let inner: Vec<Dim> = (0..k.rng.u8(..2)).map(|_| k.dim(3)).collect();
    axes.extend(&inner);
    k.nest(&inner, |k| {
        let mut pool = k.load_inputs(&axes, &ELEMENTS);
        let output = k.output(&axes, &ELEMENTS);
        k.store_result(&output, &mut pool, 2);
    });
    k.close();
}

/// Division that rounds down, and its remainder, from the truncating instructions.
fn floor_divide(k: &mut Kernel, value: Var, divisor: &str) -> (Var, Var) {
    let select = format!("select.{}", k.index.name());
    let quotient = k.index_op("div.{}.s", value, divisor);
    let product = k.index_op("mul.{}", quotient, divisor);
    let inexact = k.index_op("cmp.ne.{}", value, product);
    let negative = k.index_op("cmp.lt.{}.s", value, 0);
    let signs_differ = if divisor.starts_with('%') {
        let negative_divisor = k.index_op("cmp.lt.{}.s", divisor, 0);
        k.op(Type::I32, format!("cmp.ne.i32 {negative}, {negative_divisor}"))
    } else {
        k.op(Type::I32, format!("cmp.nz.i32 {negative}"))
    };
    let rounds = k.op(Type::I32, format!("and.i32 {inexact}, {signs_differ}"));
    let lower = k.index_op("add.{}", quotient, -1);
    let quotient = k.op(k.index, format!("{select} {rounds}, {lower}, {quotient}"));

    let remainder = k.index_op("rem.{}.s", value, divisor);
    let negative = k.index_op("cmp.lt.{}.s", remainder, 0);
    let raised = k.index_op("add.{}", remainder, divisor);
    (quotient, k.op(k.index, format!("{select} {negative}, {raised}, {remainder}")))
}
