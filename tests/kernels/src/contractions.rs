//! Multiply-accumulate nests, in the shapes of linear algebra and convolution.

use crate::kernel::{Kernel, Type, Var};
use crate::memory::Contents::{Between, Bits};
use crate::memory::{Array, Element, F32, I8, I16, I32, U8, U16};
use crate::shapes::{Dim, Strides};

const POINTS: i64 = 40_000;

/// A contraction in Einstein notation: the loop order, then the axes of the two inputs and of the
/// output. An axis such as `y+h` is a window: a position with a stride plus a dilated offset.
#[derive(Clone, Copy)]
pub struct Shape(&'static str, [&'static str; 3]);

pub const MATMUL: Shape = Shape("mnk", ["m k", "k n", "m n"]);
pub const TRANSPOSED_RIGHT: Shape = Shape("mnk", ["m k", "n k", "m n"]);
pub const TRANSPOSED_LEFT: Shape = Shape("mnk", ["k m", "k n", "m n"]);
pub const MATVEC: Shape = Shape("mk", ["m k", "k", "m"]);
pub const VECMAT: Shape = Shape("nk", ["k", "k n", "n"]);
pub const DOT: Shape = Shape("k", ["k", "k", ""]);
pub const OUTER_PRODUCT: Shape = Shape("mn", ["m", "n", "m n"]);
pub const BATCHED: Shape = Shape("bmnk", ["b m k", "b k n", "b m n"]);
pub const CONVOLUTION_HWC: Shape = Shape("yxfhwc", ["y+h x+w c", "h w c f", "y x f"]);
pub const CONVOLUTION_FHWC: Shape = Shape("yxfhwc", ["y+h x+w c", "f h w c", "y x f"]);
pub const CONVOLUTION_CHW: Shape = Shape("fyxchw", ["c y+h x+w", "f c h w", "f y x"]);
pub const DEPTHWISE_HWC: Shape = Shape("yxchw", ["y+h x+w c", "h w c", "y x c"]);
pub const DEPTHWISE_CHW: Shape = Shape("cyxhw", ["c y+h x+w", "c h w", "c y x"]);
pub const DEPTHWISE_MULTIPLIED: Shape = Shape("yxcmhw", ["y+h x+w c", "h w c m", "y x c m"]);

pub const SHAPES: [Shape; 14] = [
    MATMUL,
    TRANSPOSED_RIGHT,
    TRANSPOSED_LEFT,
    MATVEC,
    VECMAT,
    DOT,
    OUTER_PRODUCT,
    BATCHED,
    CONVOLUTION_HWC,
    CONVOLUTION_FHWC,
    CONVOLUTION_CHW,
    DEPTHWISE_HWC,
    DEPTHWISE_CHW,
    DEPTHWISE_MULTIPLIED,
];

pub fn float(k: &mut Kernel, shape: Shape) {
    let (dims, strides) = shape.lay_out(k);
    contract(k, &dims, strides, [F32; 3]);
}

pub fn int8(k: &mut Kernel, shape: Shape) {
    let (dims, strides) = shape.lay_out(k);
    let elements = [k.pick(&[I8, I8, U8]), k.pick(&[I8, I8, U8]), I32];
    contract(k, &dims, strides, elements);
}

pub fn any(k: &mut Kernel) {
    let shape = k.pick(&SHAPES);
    k.pick(&[float, int8])(k, shape);
}

/// Contractions of other widths, whose sums may wrap in a narrow accumulator.
pub fn other_integers(k: &mut Kernel) {
    let (dims, strides) = k.pick(&SHAPES).lay_out(k);
    let elements = [(); 3].map(|()| k.pick(&[I8, U8, I16, U16, I32, I32]));
    contract(k, &dims, strides, elements);
}

/// Any strides at all, so that the output may be a window too, as in a transposed convolution.
pub fn irregular(k: &mut Kernel) {
    let dims = k.any_dims(POINTS / 4);
    let strides =
        [(); 3].map(|()| if k.chance(0.4) { k.colliding(&dims) } else { k.broadcast(&dims) });
    let elements = k.pick(&[[F32; 3], [I8, I8, I32]]);
    contract(k, &dims, strides, elements);
}

impl Shape {
    fn lay_out(self, k: &mut Kernel) -> (Vec<Dim>, [Strides; 3]) {
        let Self(loops, _) = self;
        let mut dims = k.dims(loops.len(), POINTS);
        if loops.len() == 3 && k.chance(0.05) {
            // More than a block of rows, of columns and of terms, all at once.
            dims = [7..14, 17..35, 257..300]
                .map(|sizes| k.rng.i64(sizes))
                .map(|size| k.dim(size))
                .to_vec();
        }
        if let Some(height) = loops.find('h').filter(|_| k.chance(0.7)) {
            // Real windows are small, so give them the two shortest loops.
            dims.sort_by_key(|dim| dim.trips);
            let window: Vec<Dim> = dims.drain(..2).collect();
            k.rng.shuffle(&mut dims);
            dims.splice(height..height, window);
        }
        let strides = self.strides(k, &dims);
        if k.chance(0.25) {
            k.rng.shuffle(&mut dims);
        }
        (dims, strides)
    }

    /// How many loops there are, and how many of them are the output's.
    pub fn loops(self) -> (usize, usize) {
        (self.0.len(), self.1[2].split_whitespace().count())
    }

    pub fn strides(self, k: &mut Kernel, dims: &[Dim]) -> [Strides; 3] {
        let Self(loops, operands) = self;
        let named = |name: &str| dims[loops.find(name).unwrap()];
        operands.map(|axes| {
            let axes: Vec<Strides> = (axes.split_whitespace())
                .map(|axis| match axis.split_once('+') {
                    Some((at, offset)) => vec![
                        (named(at), k.pick(&[1, 1, 2])),
                        (named(offset), k.pick(&[1, 1, 1, 2])),
                    ],
                    None => vec![(named(axis), 1)],
                })
                .collect();
            let extent = |axis: &Strides| {
                axis.iter().map(|(dim, by)| (dim.extent() - 1) * by).sum::<i64>() + 1
            };
            let axis_strides = k.axis_strides(&axes.iter().map(extent).collect::<Vec<_>>());
            (axes.iter().zip(axis_strides))
                .flat_map(|(axis, stride)| axis.iter().map(move |&(dim, by)| (dim, by * stride)))
                .collect()
        })
    }
}

fn contract(
    k: &mut Kernel,
    dims: &[Dim],
    [left, right, sums]: [Strides; 3],
    elements: [Element; 3],
) {
    let contents = match elements[2] {
        F32 => Between(-3, 3),
        // Extreme bytes overflow the 16-bit steps that vector instructions are tempted to take.
        _ => k.pick(&[Bits, Bits, Bits, Between(-128, -127), Between(126, 127), Between(-1, -1)]),
    };
    let left = k.array(elements[0], contents, left);
    let right = k.array(elements[1], contents, right);
    let output = k.array(elements[2], contents, sums.clone());
    if k.chance(0.75) {
        return accumulate(k, dims, &left, &right, &output);
    }

    // As whole kernels do: clear a temporary, accumulate in it, and then write it out.
    let kept: Vec<Dim> = sums.iter().map(|&(dim, _)| dim).collect();
    let scratch = k.scratch(elements[2], sums);
    k.nest(&kept, |k| k.store(&scratch, 0));
    accumulate(k, dims, &left, &right, &scratch);
    k.nest(&kept, |k| {
        let sum = k.load(&scratch);
        k.store(&output, sum);
    });
}

pub fn accumulate(k: &mut Kernel, dims: &[Dim], left: &Array, right: &Array, output: &Array) {
    let (ty, name) = (output.element.ty, output.element.ty.name());
    // A factor that the innermost loop does not move may be read outside it.
    let (outer, inner) = dims.split_at(dims.len().saturating_sub(1));
    outer.iter().for_each(|&dim| _ = k.open(dim));
    let is_still = left.strides.iter().all(|(dim, _)| outer.contains(dim));
    let early = (is_still && k.rng.bool()).then(|| factor(k, left));
    k.nest(inner, |k| {
        let first = early.unwrap_or_else(|| factor(k, left));
        let mut factors = [first, if k.chance(0.03) { first } else { factor(k, right) }];
        k.rng.shuffle(&mut factors);
        let [a, b] = factors;
        let address = k.address(output);
        let sum = k.load_at(output, address);
        let sum = if k.rng.bool() {
            k.op(ty, format!("fma.{name} {a}, {b}, {sum}"))
        } else {
            let mut terms = [sum, k.op(ty, format!("mul.{name} {a}, {b}"))];
            k.rng.shuffle(&mut terms);
            k.op(ty, format!("add.{name} {}, {}", terms[0], terms[1]))
        };
        k.store_at(output, address, sum);
    });
    outer.iter().for_each(|_| k.close());
}

/// An element, which for a byte may be extended again, either way, and moved by a zero point.
fn factor(k: &mut Kernel, array: &Array) -> Var {
    let mut value = k.load(array);
    if array.element.bytes != 1 {
        return value;
    }
    if k.chance(0.8) {
        let sign = k.pick(&["s", "s", "u"]);
        value = k.op(Type::I32, format!("ext.i8.i32.{sign} {value}"));
    }
    if k.chance(0.4) {
        let zero_point = match k.rng.u8(..8) {
            0 => k.rng.i32(..),
            1 => k.rng.i32(-40_000..40_000),
            2 | 3 => k.pick(&[-128, 127, 128, 255]),
            _ => k.rng.i32(-128..=255),
        };
        let zero_point = match k.chance(0.3) {
            true => k.dispatch_constant(zero_point).to_string(),
            false => zero_point.to_string(),
        };
        let instruction = match k.rng.u8(..8) {
            0 => format!("sub.i32 {zero_point}, {value}"),
            1 | 2 => format!("add.i32 {value}, {zero_point}"),
            _ => format!("sub.i32 {value}, {zero_point}"),
        };
        value = k.op(Type::I32, instruction);
    }
    value
}
