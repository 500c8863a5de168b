//! Branches and loops that depend on data.

use yuree_core::{ElementType, Tensor};

use crate::support::{call, on_each_runtime, tensor, vector};

const MODULE: &[u8] = fixture!("control_flow");

#[test]
fn a_tensor_chooses_the_branch() {
    on_each_runtime(MODULE, |runtime| {
        for (add, expected) in [([1], [6, 8, 4, -4]), ([0], [5, 12, -21, -32])] {
            let add = Tensor::from_bytes(&[], ElementType::I1, &add).unwrap();
            let inputs = [add.into(), vector(&[1, 2, -3, 4]), vector(&[5, 6, 7, -8])];
            assert_eq!(call::<i32>(runtime, "add_or_multiply", &inputs), expected);
        }
    });
}

#[test]
fn a_kernel_decides_when_the_loop_ends() {
    on_each_runtime(MODULE, |runtime| {
        // OEIS A006577.
        for (start, steps) in [(1, 0), (2, 1), (6, 8), (27, 111)] {
            assert_eq!(call::<i32>(runtime, "collatz", &[tensor(&[], &[start])]), [steps]);
        }
    });
}

#[test]
fn each_element_loops_a_different_number_of_times() {
    on_each_runtime(MODULE, |runtime| {
        let inputs = [vector(&[1, 10, 100, 1000]), vector(&[1, 2, 3, 1])];
        assert_eq!(call::<i32>(runtime, "accumulate_in_kernel", &inputs), [4, 30, 200, 4000]);
    });
}
