use yuree_compile::Backend;

use crate::harness::{BOTH, assert_mends, mlir, tensor};

const MEND: &str = "overlapping_writes";

#[test]
fn rows_move_on_by_one() {
    let fixed = "func.func @main(%x: tensor<2x4xi32>) -> tensor<2x4xi32> {
        %old = tensor.extract_slice %x[0, 0] [2, 3] [1, 1] : tensor<2x4xi32> to tensor<2x3xi32>
        %y = tensor.insert_slice %old into %x[0, 1] [2, 3] [1, 1]
            : tensor<2x3xi32> into tensor<2x4xi32>
        return %y : tensor<2x4xi32>
    }";
    let rows = "{ %first = arith.constant 0 : index
        %rows = tensor.dim %x, %first : tensor<?x4xi32>";
    let dynamic = fixed.replace("<2x", "<?x").replace("[2,", "[%rows,").replace('{', rows);
    for text in [fixed, &dynamic] {
        let Some(source) = mlir(text) else { return };
        let expected = tensor("2x4xi32", [1, 1, 2, 3, 5, 5, 6, 7]);
        assert_mends(MEND, &source, BOTH, &[tensor("2x4xi32", 1..=8)], &[expected]);
    }
}

#[test]
fn a_product_is_added_to_its_own_operand() {
    let text = "func.func @main(%x: T) -> T {
        %y = linalg.matmul ins(%x, %x : T, T) outs(%x : T) -> T
        return %y : T
    }";
    let Some(source) = mlir(&text.replace('T', "tensor<128x128xi32>")) else { return };
    let filled = |value| [tensor("128x128xi32", [value])];
    assert_mends(MEND, &source, &[Backend::Vmla], &filled(1), &filled(129));
}
