use yuree_compile::Backend;

use crate::harness::{BOTH, assert_mends, mlir, tensor};
use crate::tables::program;

const MEND: &str = "narrow_integers";

/// The operands as signed, and as unsigned.
type Answer = fn([i64; 2], [i64; 2]) -> i64;

/// Each computes `%r` from `%a` and `%b`, of type `T`.
const ARITHMETIC: [(&str, Answer); 14] = [
    ("arith.maxsi %a, %b", |[a, b], _| a.max(b)),
    ("arith.minsi %a, %b", |[a, b], _| a.min(b)),
    ("arith.divsi %a, %b", |[a, b], _| a / b),
    ("arith.remsi %a, %b", |[a, b], _| a % b),
    ("arith.floordivsi %a, %b", |[a, b], _| (a as f64 / b as f64).floor() as i64),
    ("arith.ceildivsi %a, %b", |[a, b], _| (a as f64 / b as f64).ceil() as i64),
    ("arith.shrsi %a, %three", |[a, _], _| a >> 3),
    ("math.absi %a", |[a, _], _| a.abs()),
    ("arith.maxui %a, %b", |_, [a, b]| a.max(b)),
    ("arith.minui %a, %b", |_, [a, b]| a.min(b)),
    ("arith.divui %a, %b", |_, [a, b]| a / b),
    ("arith.remui %a, %b", |_, [a, b]| a % b),
    ("arith.ceildivui %a, %b", |_, [a, b]| (a + b - 1) / b),
    ("arith.shrui %a, %three", |_, [a, _]| a >> 3),
];

const COMPARISONS: [(&str, Answer); 8] = [
    ("eq, %a, %b", |[a, b], _| (a == b).into()),
    ("ne, %a, %b", |[a, b], _| (a != b).into()),
    ("eq, %a, %minus_two", |[a, _], _| (a == -2).into()),
    ("slt, %a, %b", |[a, b], _| (a < b).into()),
    ("sge, %a, %b", |[a, b], _| (a >= b).into()),
    ("sgt, %a, %minus_two", |[a, _], _| (a > -2).into()),
    ("ule, %a, %b", |_, [a, b]| (a <= b).into()),
    ("ugt, %a, %b", |_, [a, b]| (a > b).into()),
];

const CASTS: [(&str, Answer); 2] = [("index_cast", |[a, _], _| a), ("index_castui", |_, [a, _]| a)];

/// Ways to the value `%V` that leave different bits above it. It is in `%xN`, and in `%xW` below
/// other bits, and `%x4` is -1.
const PRODUCERS: [&str; 4] = [
    "%V = arith.bitcast %xN : T to T",
    "%V = arith.trunci %xW : i32 to T",
    "%Vt = arith.trunci %xW : i32 to T \n %Vm = arith.muli %Vt, %x4 : T \n %V = arith.muli %Vm, %x4 : T",
    "%Vt = arith.trunci %xW : i32 to T \n %Vo = arith.ori %Vt, %xN : T \n %V = arith.andi %Vo, %x4 : T",
];

#[test]
fn every_reader_of_every_producer() {
    for bits in [8, 16] {
        let half = 1i64 << (bits - 1);
        let edges = [-half, 1 - half, -77, -2, 1, 3, 77, half - 1];
        let pairs = Vec::from_iter(edges.iter().flat_map(|&a| edges.map(|b| [a, b])));
        let (narrow, count) = (format!("i{bits}"), pairs.len());
        let wrap = |value: i64| (value + half).rem_euclid(2 * half) - half;
        let row = |answer: &dyn Fn([i64; 2], [i64; 2]) -> i64| {
            Vec::from_iter(pairs.iter().map(|&it| answer(it, it.map(|it| it.rem_euclid(2 * half)))))
        };

        let mut rows = Vec::new();
        let widened =
            |operation: &str| format!("%rN = {operation} : T \n %yN = arith.extsi %rN : T to i32");
        for (operation, answer) in ARITHMETIC {
            rows.push((
                widened(operation),
                row(&|signed, unsigned| wrap(answer(signed, unsigned))),
            ));
        }
        rows.push((
            widened("math.ctlz %a"),
            row(&|_, [a, _]| i64::from(a.leading_zeros()) - 64 + bits),
        ));
        for (operands, answer) in COMPARISONS {
            let text =
                format!("%rN = arith.cmpi {operands} : T \n %yN = arith.extui %rN : i1 to i32");
            rows.push((text, row(&answer)));
        }
        for (cast, answer) in CASTS {
            let text = format!(
                "%rN = arith.{cast} %a : T to index \n %sN = arith.addi %rN, %thousand : index
                %yN = arith.index_cast %sN : index to i32"
            );
            rows.push((text, row(&|signed, unsigned| answer(signed, unsigned) + 1000)));
        }

        let readers =
            rows.iter().enumerate().map(|(index, it)| it.0.replace('N', &index.to_string()) + "\n");
        let readers = String::from_iter(readers);
        let make = |producer: usize, name: &str, index: usize| {
            let text = PRODUCERS[producer].replace('V', name).replace('N', &index.to_string());
            text.replace('W', &(index + 2).to_string())
        };
        let tables = [(0, 0), (0, 1), (1, 1), (1, 0), (2, 3), (3, 2)].map(|(left, right)| {
            let body = format!(
                "%three = arith.constant 3 : T \n %minus_two = arith.constant -2 : T
                %thousand = arith.constant 1000 : index \n {} \n {} \n {readers}",
                make(left, "a", 0),
                make(right, "b", 1)
            );
            (format!("table{left}{right}"), body.replace('T', &narrow))
        });
        let elements = [&narrow, &narrow, "i32", "i32", &narrow];
        let Some(source) = mlir(&program(count, &elements, rows.len(), &tables)) else { return };

        let column = |element: &str, value: &dyn Fn([i64; 2]) -> i64| {
            tensor(&format!("{count}x{element}"), pairs.iter().map(|&it| value(it)))
        };
        let inputs = [
            column(&narrow, &|[a, _]| a),
            column(&narrow, &|[_, b]| b),
            column("i32", &|[a, _]| a + 10 * half),
            column("i32", &|[_, b]| b - 6 * half),
            column(&narrow, &|_| -1),
        ];
        let table =
            tensor(&format!("{}x{count}xi32", rows.len()), rows.iter().flat_map(|it| &it.1));
        assert_mends(MEND, &source, &[Backend::Vmla], &inputs, &vec![table; tables.len()]);
    }
}

#[test]
fn a_sum_of_booleans_wraps() {
    let body = "%a = arith.trunci %x0 : i32 to i1 \n %b = arith.trunci %x1 : i32 to i1
        %sum = arith.addi %a, %b : i1 \n %y0 = arith.select %sum, %x0, %x2 : i32
        %less = arith.cmpi slt, %a, %b : i1 \n %y1 = arith.extui %less : i1 to i32";
    let Some(source) = mlir(&program(4, &["i32"; 3], 2, &[("sums".into(), body.into())])) else {
        return;
    };
    let inputs = [[0, 0, 1, 1], [0, 1, 0, 1], [7; 4]].map(|it| tensor("4xi32", it));
    let expected = tensor("2x4xi32", [7, 0, 1, 7, 0, 0, 1, 0]);
    assert_mends(MEND, &source, &[Backend::Vmla], &inputs, &[expected]);
}

#[test]
fn the_code_between_kernels_is_mended_on_every_driver() {
    let Some(source) = mlir(
        "func.func @main(%x: tensor<i32>, %a: tensor<2xi32>, %b: tensor<2xi32>) -> tensor<2xi32> {
            %zero = arith.constant 0 : i8
            %wide = tensor.extract %x[] : tensor<i32>
            %narrow = arith.trunci %wide : i32 to i8
            %is_negative = arith.cmpi slt, %narrow, %zero : i8
            %chosen = arith.select %is_negative, %a, %b : tensor<2xi32>
            return %chosen : tensor<2xi32>
        }",
    ) else {
        return;
    };
    let inputs = [tensor("i32", [200]), tensor("2xi32", [1, 2]), tensor("2xi32", [3, 4])];
    assert_mends(MEND, &source, BOTH, &inputs, &[tensor("2xi32", [1, 2])]);
}
