use std::cmp::Ordering::{self, Equal, Greater, Less};

use yuree_compile::Backend;

use crate::harness::{assert_mends, mlir, tensor};
use crate::tables::program;

/// Each predicate, with the outcomes for which it holds. `None` is unordered.
const PREDICATES: [(&str, &[Option<Ordering>]); 14] = [
    ("oeq", &[Some(Equal)]),
    ("ogt", &[Some(Greater)]),
    ("oge", &[Some(Greater), Some(Equal)]),
    ("olt", &[Some(Less)]),
    ("ole", &[Some(Less), Some(Equal)]),
    ("one", &[Some(Less), Some(Greater)]),
    ("ord", &[Some(Less), Some(Equal), Some(Greater)]),
    ("ueq", &[None, Some(Equal)]),
    ("ugt", &[None, Some(Greater)]),
    ("uge", &[None, Some(Greater), Some(Equal)]),
    ("ult", &[None, Some(Less)]),
    ("ule", &[None, Some(Less), Some(Equal)]),
    ("une", &[None, Some(Less), Some(Greater)]),
    ("uno", &[None]),
];

#[test]
fn every_predicate_with_another_value_itself_and_a_constant_and_negated() {
    let values = [f64::NAN, f64::NEG_INFINITY, 0.5, 2.0];
    let pairs = Vec::from_iter(values.iter().flat_map(|&a| values.map(|b| (a, b))));
    for element in ["f32", "f64"] {
        let (mut tables, mut expected) = (Vec::new(), Vec::new());
        for (other, is_negated) in
            ["x1", "x0", "half"].into_iter().flat_map(|it| [(it, false), (it, true)])
        {
            let mut body = format!(
                "%half = arith.constant 0.5 : {element} \n %negated = arith.constant {is_negated}\n"
            );
            let mut truths = Vec::new();
            for (row, (predicate, outcomes)) in PREDICATES.iter().enumerate() {
                body += &format!(
                    "%c{row} = arith.cmpf {predicate}, %x0, %{other} : {element}
                    %n{row} = arith.xori %c{row}, %negated : i1
                    %y{row} = arith.extui %n{row} : i1 to i32\n"
                );
                truths.extend(pairs.iter().map(|&(a, b)| {
                    let right = if other == "x1" {
                        b
                    } else if other == "x0" {
                        a
                    } else {
                        0.5
                    };
                    i32::from(outcomes.contains(&a.partial_cmp(&right)) != is_negated)
                }));
            }
            tables.push((format!("{other}_{is_negated}"), body));
            expected.push(tensor("14x16xi32", truths));
        }
        let Some(source) = mlir(&program(16, &[element; 2], 14, &tables)) else { return };
        let shape = format!("16x{element}");
        let inputs = [
            tensor(&shape, pairs.iter().map(|it| it.0)),
            tensor(&shape, pairs.iter().map(|it| it.1)),
        ];
        assert_mends("nan_comparisons", &source, &[Backend::Vmla], &inputs, &expected);
    }
}
