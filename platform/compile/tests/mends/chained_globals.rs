use crate::harness::{BOTH, assert_mends, mlir, tensor};

const MEND: &str = "chained_globals";

/// `main` gives what `@late` holds at first, and `@step` stores STORED in it.
const PROGRAM: &str = "
util.global private mutable @early = dense<1> : T
util.global private mutable @late = dense<2> : T
func.func @step(%x: T) {
  %old = util.global.load @early : T
  %constant = arith.constant dense<[3, 4]> : T
  util.global.store %x, @early : T
  util.global.store STORED, @late : T
  return
}
func.func @main(%x: T) -> T {
  %late = util.global.load @late : T
  %sum = arith.addi %late, %x : T
  return %sum : T
}";

#[test]
fn a_global_keeps_its_own_value_until_it_is_given_another() {
    for stored in ["%old", "%constant"] {
        let text = PROGRAM.replace("STORED", stored).replace('T', "tensor<2xi32>");
        let Some(source) = mlir(&text) else { return };
        let (inputs, expected) = ([tensor("2xi32", [10, 20])], [tensor("2xi32", [12, 22])]);
        assert_mends(MEND, &source, BOTH, &inputs, &expected);
    }
}

#[test]
fn so_does_a_number() {
    let text = "
        util.global private mutable @early = 1 : i32
        util.global private mutable @late = 2 : i32
        func.func @step(%x: i32) {
          %old = util.global.load @early : i32
          util.global.store %x, @early : i32
          util.global.store %old, @late : i32
          return
        }
        func.func @main() -> tensor<i32> {
          %late = util.global.load @late : i32
          %result = tensor.from_elements %late : tensor<i32>
          return %result : tensor<i32>
        }";
    let Some(source) = mlir(text) else { return };
    assert_mends(MEND, &source, BOTH, &[], &[tensor("i32", [2])]);
}
