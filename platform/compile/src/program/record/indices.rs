//! Bounds computed indices. A kernel is often given all the weights to look up one table among them.

use std::ops::Range;

use yuree_core::vm::isa::Op;
use yuree_vmla::unstable::{Layer, Narrow, Operation, Step};

/// The least and the greatest of a value, taken as signed.
type Bounds = [i128; 2];

/// The elements that the steps can reach through `view`, among the first `count`.
pub fn reached(layer: Layer<'_>, view: u8, count: usize) -> Range<usize> {
    let (mut values, mut indices) = (Vec::<Bounds>::new(), Vec::new());
    for &step in layer.steps {
        if let Operation::Gather { index, .. } | Operation::Scatter { index, .. } = step.operation()
            && step.view() == Some(view)
        {
            indices.push(values[usize::from(index)]);
        }
        let all = of_bytes(if step.is_wide() { 8 } else { 4 }, true);
        values.push(bounds(layer, step, &values).filter(|it| is_within(*it, all)).unwrap_or(all));
    }
    let clamp = |index: i128| index.clamp(0, count as i128) as usize;
    hull(indices.as_flattened()).map_or(0..0, |[low, high]| clamp(low)..clamp(high + 1))
}

/// They hold unless they are past the step's own width, where the value would wrap.
fn bounds(layer: Layer<'_>, step: Step, values: &[Bounds]) -> Option<Bounds> {
    let inputs = Vec::from_iter(step.inputs().iter().map(|&input| values[usize::from(input)]));
    match step.operation() {
        Operation::Constant(bits) if step.is_wide() => Some([(bits as i64).into(); 2]),
        Operation::Constant(bits) => Some([(bits as i32).into(); 2]),
        Operation::Load { view, is_signed } | Operation::Gather { view, is_signed, .. } => {
            Some(of_bytes(layer.view(view).size, is_signed))
        }
        Operation::Index { view } => {
            let extent = layer.view(view).extent(layer.header)?;
            Some([extent.start.into(), (extent.end - i64::from(layer.view(view).size)).into()])
        }
        Operation::Clamp { .. } => {
            Some([0, 1].map(|end| inputs[0][end].max(inputs[1][end]).min(inputs[2][end])))
        }
        Operation::Compute { op, .. } => of_instruction(op, &inputs, step.is_wide()),
        _ => None,
    }
}

fn of_instruction(op: Op, inputs: &[Bounds], is_wide: bool) -> Option<Bounds> {
    use Op::*;
    let (a, b) = (inputs[0], inputs.get(1).copied().unwrap_or_default());
    let at_corners = |f: fn(i128, i128) -> i128| hull(a.map(|a| b.map(|b| f(a, b))).as_flattened());
    let extended = |size: u8, is_signed: bool| {
        let all = of_bytes(size, is_signed);
        Some(if is_within(a, all) { a } else { all })
    };
    let is_shift = is_within(b, [0, if is_wide { 63 } else { 31 }]);
    match op {
        AddI32 | AddI64 => at_corners(|a, b| a + b),
        SubI32 | SubI64 => at_corners(|a, b| a - b),
        MulI32 | MulI64 => at_corners(|a, b| a * b),
        FmaI32 | FmaI64 => of_instruction(AddI64, &[at_corners(|a, b| a * b)?, inputs[2]], is_wide),
        MinI32S | MinI64S => at_corners(i128::min),
        MaxI32S | MaxI64S => at_corners(i128::max),
        ShlI32 | ShlI64 if is_shift => at_corners(|a, b| a << b),
        ShrI32S | ShrI64S if is_shift => at_corners(|a, b| a >> b),
        ShrI32U | ShrI64U if is_shift && a[0] >= 0 => at_corners(|a, b| a >> b),
        AndI32 | AndI64 => [a, b].iter().filter(|it| it[0] >= 0).map(|it| [0, it[1]]).min(),
        SelectI32 | SelectI64 => hull(inputs[1..].as_flattened()),
        TruncI64I32 | ExtI32I64S => Some(a),
        ExtI32I64U => extended(4, false),
        TruncI32I8 => extended(1, false),
        TruncI32I16 => extended(2, false),
        _ => {
            let mut narrow = [1, 2]
                .into_iter()
                .flat_map(|size| [true, false].map(|is_signed| Narrow { size, is_signed }));
            narrow
                .find(|it| it.extension() == Some(op))
                .and_then(|it| extended(it.size, it.is_signed))
        }
    }
}

fn of_bytes(size: u8, is_signed: bool) -> Bounds {
    let count = 1i128 << (8 * size);
    if is_signed { [-count / 2, count / 2 - 1] } else { [0, count - 1] }
}

fn is_within(inner: Bounds, outer: Bounds) -> bool {
    outer[0] <= inner[0] && inner[1] <= outer[1]
}

fn hull(values: &[i128]) -> Option<Bounds> {
    Some([*values.iter().min()?, *values.iter().max()?])
}
