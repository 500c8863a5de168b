use crate::harness::{BOTH, assert_mends, mlir, tensor};

const MEND: &str = "overlapping_writes";

#[test]
fn rows_move_on_by_one() {
    let Some(source) = mlir(
        "func.func @main(%x: tensor<2x4xi32>) -> tensor<2x4xi32> {
            %old = tensor.extract_slice %x[0, 0] [2, 3] [1, 1] : tensor<2x4xi32> to tensor<2x3xi32>
            %y = tensor.insert_slice %old into %x[0, 1] [2, 3] [1, 1] : tensor<2x3xi32> into tensor<2x4xi32>
            return %y : tensor<2x4xi32>
        }",
    ) else {
        return;
    };
    let expected = tensor("2x4xi32", [1, 1, 2, 3, 5, 5, 6, 7]);
    assert_mends(MEND, &source, BOTH, &[tensor("2x4xi32", 1..=8)], &[expected]);
}
