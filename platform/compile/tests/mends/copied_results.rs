use crate::harness::{BOTH, assert_mends, mlir, tensor};

#[test]
fn a_copy_of_a_second_result_is_not_the_first() {
    let text = "func.func @main(%x: T) -> (T, T, T) {
        %first = arith.constant 0 : index
        %count = tensor.dim %x, %first : T
        %empty = tensor.empty(%count) : T
        %places, %squares = linalg.generic {
            indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>],
            iterator_types = [\"parallel\"]
        } outs(%empty, %empty : T, T) {
        ^body(%a: i32, %b: i32):
            %index = linalg.index 0 : index
            %place = arith.index_cast %index : index to i32
            %square = arith.muli %place, %place : i32
            linalg.yield %place, %square : i32, i32
        } -> (T, T)
        %head = tensor.extract_slice %x[0] [1] [1] : T to tensor<1xi32>
        %changed = tensor.insert_slice %head into %squares[0] [1] [1] : tensor<1xi32> into T
        return %places, %squares, %changed : T, T, T
    }";
    let Some(source) = mlir(&text.replace('T', "tensor<?xi32>")) else { return };
    let expected = [[0, 1, 2, 3], [0, 1, 4, 9], [7, 1, 4, 9]].map(|it| tensor("4xi32", it));
    assert_mends("copied_results", &source, BOTH, &[tensor("4xi32", [7])], &expected);
}
