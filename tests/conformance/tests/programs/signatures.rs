//! The ways in which values enter and leave a function.

use yuree_core::{ElementType, Tensor, TensorMut, Value};

use crate::support::{call, on_each_runtime, tensor, vector};

const MODULE: &[u8] = fixture!("signatures");

#[test]
fn an_input_is_returned_as_it_came() {
    on_each_runtime(MODULE, |runtime| {
        let mut input: [i16; 3] = [1, -2, 300];
        let outputs = runtime.call("identity", &[vector(&input)]).unwrap();
        // The outputs do not borrow the input, so they must not change with it.
        input.fill(0);
        assert_eq!(outputs.slice::<i16>(0).unwrap(), [1, -2, 300]);
    });
}

#[test]
fn a_constant_is_returned_each_time() {
    on_each_runtime(MODULE, |runtime| {
        for _ in 0..2 {
            let constant = runtime.call("constant", &[]).unwrap().tensor(0).unwrap();
            assert_eq!(*constant.shape(), [2, 2]);
            assert_eq!(constant.element_type(), ElementType::I64);
            assert_eq!(constant.as_slice::<i64>().unwrap(), [1, -2, 3, 5_000_000_000]);
        }
    });
}

#[test]
fn several_results_may_be_the_same_tensor() {
    on_each_runtime(MODULE, |runtime| {
        let inputs = [vector::<i8>(&[1, 100, -100]), vector::<i8>(&[2, 100, 50])];
        let outputs = runtime.call("sum_difference_sum", &inputs).unwrap();
        assert_eq!(outputs.len(), 3);
        assert_eq!(outputs.slice::<i8>(0).unwrap(), [3, -56, -50]);
        assert_eq!(outputs.slice::<i8>(1).unwrap(), [-1, 0, 106]);
        assert_eq!(outputs.slice::<i8>(2).unwrap(), [3, -56, -50]);
    });
}

#[test]
fn scalars_mix_with_tensors() {
    on_each_runtime(MODULE, |runtime| {
        let inputs =
            [Value::I32(-3), Value::I64(5_000_000_000), tensor(&[], &[1.5_f32]), Value::F32(0.25)];
        let outputs = runtime.call("scalars", &inputs).unwrap();
        assert!(matches!(outputs.get(0), Ok(Value::F32(0.5))));
        assert_eq!(outputs.tensor(1).unwrap().shape().rank(), 0);
        assert_eq!(outputs.slice::<f32>(1).unwrap(), [3.0]);
        assert!(matches!(outputs.get(2), Ok(Value::I64(10_000_000_000))));
        assert!(matches!(outputs.get(3), Ok(Value::I32(-6))));
    });
}

#[test]
fn an_input_may_have_any_alignment() {
    on_each_runtime(MODULE, |runtime| {
        for offset in 0..4 {
            let bytes = [&[0; 4][..offset], bytemuck::cast_slice(&[1_i32, 2, 3, 4])].concat();
            let input = Tensor::from_bytes(&[4], ElementType::I32, &bytes[offset..]).unwrap();
            let inputs = [input.into(), vector(&[0; 4])];
            assert_eq!(call::<i32>(runtime, "ignore_second", &inputs), [2, 4, 6, 8]);
        }
    });
}

#[test]
fn a_result_is_written_to_the_tensor_given_for_it() {
    on_each_runtime(MODULE, |runtime| {
        let mut storage = [0.0_f32; 4];
        let lent = Value::TensorMut(TensorMut::new(&[4], &mut storage).unwrap());
        let inputs = [vector(&[1.0_f32, -2.0, 3.0, 0.5]), lent];
        assert_eq!(call::<f32>(runtime, "negate_into", &inputs), [-1.0, 2.0, -3.0, -0.5]);
        assert_eq!(storage, [-1.0, 2.0, -3.0, -0.5]);
    });
}

#[test]
fn a_result_is_written_to_the_buffer_given_for_it() {
    on_each_runtime(MODULE, |runtime| {
        let mut storage = [7.0_f32; 5];
        let lent = Value::Storage(TensorMut::new(&[5], &mut storage).unwrap());
        let inputs = [vector(&[1.0_f32, -2.0, 3.0, 0.5]), lent];
        assert_eq!(call::<f32>(runtime, "square_into", &inputs), [1.0, 4.0, 9.0, 0.25]);
        assert_eq!(storage, [1.0, 4.0, 9.0, 0.25, 7.0]);
    });
}

#[test]
fn read_only_storage_is_never_written() {
    on_each_runtime(MODULE, |runtime| {
        let storage = [7.0_f32; 4];
        let inputs = [vector(&[1.0_f32; 4]), vector(&storage)];
        runtime.call("negate_into", &inputs).unwrap();
        assert_eq!(*std::hint::black_box(&storage), [7.0; 4]);
    });
}
