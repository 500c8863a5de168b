//! The imports that work on strided matrices.

use fastrand::Rng;
use yuree_core::Fault;

use crate::{Invocation, View, dispatch, element, run, set_element, word};
use yuree_kernels::dispatch::Setup;

const SIZES: [[usize; 2]; 8] = [[3, 5], [1, 1], [2, 8], [7, 1], [1, 33], [5, 300], [0, 4], [4, 0]];

/// Runs `name` on matrices of `draw`n words, and returns each result with the operands behind it.
fn apply<const N: usize>(name: &'static str, draw: fn(&mut Rng) -> u32) -> Vec<([u32; N], u32)> {
    let rng = &mut Rng::with_seed(1);
    let mut results = Vec::new();
    for sizes in SIZES.repeat(3) {
        let inputs = [(); N].map(|()| input_view(rng, sizes));
        let output = View::distinct(rng, sizes);
        let (mut arguments, mut buffers) = (String::new(), Vec::new());
        for (index, view) in inputs.iter().chain([&output]).enumerate() {
            arguments += &format!("b{index} {} ", view.arguments());
            buffers.push((0..view.length()).flat_map(|_| draw(rng).to_le_bytes()).collect());
        }
        let call =
            Invocation::new(name, &format!("{arguments} {} {}", sizes[0], sizes[1]), buffers);

        let mut given = call.output();
        for (row, column) in output.points() {
            let operands =
                std::array::from_fn(|at| word(&call.buffers[at], inputs[at].at(row, column)));
            let at = output.at(row, column);
            results.push((operands, word(&given, at)));
            set_element(&mut given, at, element(&call.buffers[N], 4, at));
        }
        assert!(given == call.buffers[N], "wrote between the elements:\n{}", call.dispatch());
        if sizes == SIZES[0] {
            call.assert_checks_its_buffers();
        }
    }
    results
}

/// Inputs may also repeat a row or a column.
fn input_view(rng: &mut Rng, sizes: [usize; 2]) -> View {
    let mut view = View::distinct(rng, sizes);
    if rng.u8(..4) == 0 {
        view.strides[rng.usize(..2)] = 0;
    }
    view
}

fn nonzero_integer(rng: &mut Rng) -> u32 {
    match rng.u8(..4) {
        0 => [i32::MIN, i32::MAX, -1][rng.usize(..3)] as u32,
        1 => rng.u32(1..40),
        _ => rng.u32(1..),
    }
}

fn float(rng: &mut Rng) -> u32 {
    let edges = [0.0, -0.0, 1.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN];
    edges.get(rng.usize(..30)).map_or(rng.f32() * 40.0 - 20.0, |&edge| edge).to_bits()
}

fn assert_close(given: u32, expected: f32, tolerance: f32, what: &str) {
    let close = (f32::from_bits(given) - expected).abs() < tolerance * expected.abs();
    let both_nan = expected.is_nan() && f32::from_bits(given).is_nan();
    assert!(
        given == expected.to_bits() || close || both_nan,
        "{what}: {} for {expected}",
        f32::from_bits(given)
    );
}

#[test]
fn integer_operations() {
    type Meaning = fn(u32, u32) -> u32;
    let operations: [(&str, Meaning); 11] = [
        ("add.2d.i32", u32::wrapping_add),
        ("sub.2d.i32", u32::wrapping_sub),
        ("mul.2d.i32", u32::wrapping_mul),
        ("divu.2d.i32", |a, b| a / b),
        ("divs.2d.i32", |a, b| (a as i32).wrapping_div(b as i32) as u32),
        ("and.2d.i32", |a, b| a & b),
        ("or.2d.i32", |a, b| a | b),
        ("xor.2d.i32", |a, b| a ^ b),
        ("shl.2d.i32", |a, b| a << (b % 32)),
        ("shru.2d.i32", |a, b| a >> (b % 32)),
        ("shrs.2d.i32", |a, b| (a as i32 >> (b % 32)) as u32),
    ];
    for (name, meaning) in operations {
        for ([a, b], given) in apply(name, nonzero_integer) {
            assert_eq!(given, meaning(a, b), "{name} {a:#x}, {b:#x}");
        }
    }
    for ([a], given) in apply("ctlz.2d.i32", |rng| (rng.u64(..) >> rng.u32(32..64)) as u32) {
        assert_eq!(given, a.leading_zeros(), "ctlz {a:#x}");
    }
}

#[test]
fn binary_float_operations() {
    type Meaning = fn(f32, f32) -> f32;
    let operations: [(&str, Meaning); 4] = [
        ("add.2d.f32", |a, b| a + b),
        ("sub.2d.f32", |a, b| a - b),
        ("mul.2d.f32", |a, b| a * b),
        ("div.2d.f32", |a, b| a / b),
    ];
    for (name, meaning) in operations {
        for ([a, b], given) in apply(name, float) {
            assert_close(given, meaning(f32::from_bits(a), f32::from_bits(b)), 0.0, name);
        }
    }
}

#[test]
fn unary_float_operations() {
    type Meaning = fn(f32) -> f32;
    let operations: [(&str, Meaning, f32); 7] = [
        ("abs.2d.f32", f32::abs, 0.0),
        ("neg.2d.f32", |a| -a, 0.0),
        ("ceil.2d.f32", f32::ceil, 0.0),
        ("floor.2d.f32", f32::floor, 0.0),
        ("exp.2d.f32", f32::exp, 1e-6),
        ("log.2d.f32", f32::ln, 1e-6),
        ("rsqrt.2d.f32", |a| a.sqrt().recip(), 1e-6),
    ];
    for (name, meaning, tolerance) in operations {
        for ([a], given) in apply(name, float) {
            assert_close(given, meaning(f32::from_bits(a)), tolerance, name);
        }
    }
}

#[test]
fn copies() {
    let rng = &mut Rng::with_seed(2);
    for (name, size) in
        [("copy.2d.x8", 1), ("copy.2d.x16", 2), ("copy.2d.x32", 4), ("copy.2d.x64", 8)]
    {
        for sizes @ [rows, columns] in SIZES.repeat(4) {
            let (from, to) = (input_view(rng, sizes), View::distinct(rng, sizes));
            let (source, target) = (from.random_bytes(rng, size), to.random_bytes(rng, size));
            let mut expected = target.clone();
            for (row, column) in to.points() {
                set_element(
                    &mut expected,
                    to.at(row, column),
                    element(&source, size, from.at(row, column)),
                );
            }
            let arguments =
                format!("b0 {} b1 {} {rows} {columns}", from.arguments(), to.arguments());
            let call = Invocation::new(name, &arguments, vec![source, target]);
            call.assert_gives(&expected);
            if sizes == SIZES[0] {
                call.assert_checks_its_buffers();
            }
        }
    }
}

#[test]
fn fill() {
    let rng = &mut Rng::with_seed(3);
    for sizes @ [rows, columns] in SIZES.repeat(2) {
        let (view, value) = (View::rows(rng, sizes), rng.i32(..));
        let before = view.random_bytes(rng, 4);
        let mut expected = before.clone();
        for (row, column) in view.points() {
            set_element(&mut expected, view.at(row, column), &value.to_le_bytes());
        }
        let arguments = format!("{value} b0 {} {} {rows} {columns}", view.offset, view.strides[0]);
        let call = Invocation::new("fill.2d.x32", &arguments, vec![before]);
        call.assert_gives(&expected);
        if sizes == SIZES[0] {
            call.assert_checks_its_buffers();
            call.assert_checks_numbers(2..6);
        }
    }
}

#[test]
fn an_input_may_be_the_output() {
    let squares = |power| (0..600u32).flat_map(|x| x.pow(power).to_le_bytes()).collect::<Vec<_>>();
    let body = "call vmvx.mul.2d.i32 b0 0 300 1, b0 0 300 1, b0 0 300 1, 2 300";
    assert_eq!(run(&dispatch(body.to_owned(), &[squares(1)])), Ok(squares(2)));
}

#[test]
fn the_observer_counts_calls() {
    let twice = dispatch("call vmvx.fill.2d.x32 1, b0 0 1, 1 1;".repeat(2), &[vec![0; 4]]);
    let outcome =
        twice.run(&twice.assemble(), Setup::of(Default::default(), Default::default(), 1));
    assert_eq!(outcome.work.microkernel_calls, 2);
}

#[test]
fn division_by_zero_is_an_error() {
    let divisors = [1, 2, 3, 4, 0, 6].map(i32::to_le_bytes).concat();
    for name in ["divs.2d.i32", "divu.2d.i32"] {
        let buffers = vec![vec![7; 24], divisors.clone(), vec![0; 24]];
        let call = Invocation::new(name, "b0 0 3 1  b1 0 3 1  b2 0 3 1  2 3", buffers);
        assert_eq!(run(&call.dispatch()), Err(Fault::DivisionByZero.into()));
    }
}

#[test]
fn wild_offsets_strides_and_sizes_are_refused() {
    Invocation::new("add.2d.f32", "b0 0 3 1  b1 0 3 1  b2 0 3 1  2 3", vec![vec![0; 24]; 3])
        .assert_checks_numbers([1, 2, 3, 5, 6, 7, 9, 10, 11, 12, 13]);
    for name in ["neg.2d.f32", "copy.2d.x8", "copy.2d.x64"] {
        Invocation::new(name, "b0 0 3 1  b1 0 3 1  2 3", vec![vec![0; 48]; 2])
            .assert_checks_numbers([1, 2, 3, 5, 6, 7, 8, 9]);
    }
}
