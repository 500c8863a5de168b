use crate::harness::{BOTH, assert_mends, mlir, tensor};

const PROGRAM: &str = "
util.global private mutable @total = dense<1.0> : tensor<2xf32>
func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  scf.for %pass = %zero to %three step %one {
    %old = util.global.load @total : tensor<2xf32>
    %new = arith.addf %old, %x : tensor<2xf32>
    util.global.store %new, @total : tensor<2xf32>
  }
  %total = util.global.load @total : tensor<2xf32>
  return %total : tensor<2xf32>
}";

#[test]
fn a_load_after_a_loop_sees_what_the_loop_stored() {
    let Some(source) = mlir(PROGRAM) else { return };
    let (inputs, expected) = ([tensor("2xf32", [1, 10])], [tensor("2xf32", [4, 31])]);
    assert_mends("nested_globals", &source, BOTH, &inputs, &expected);
}
