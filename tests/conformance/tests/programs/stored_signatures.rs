//! What a module records of its functions' tensors, and the checks that follow from it.

use yuree_core::{Dim, ElementType, Error, Module, Quantisation, Value};

use crate::support::{on_each_runtime, tensor, vector};

const MODULE: &[u8] = fixture!("named");

#[test]
fn names_types_and_quantisation_are_read() {
    let mask = Module::parse(MODULE).unwrap().find_export("mask").unwrap();
    let (inputs, results) =
        (Vec::from_iter(mask.input_specs()), Vec::from_iter(mask.result_specs()));
    assert!(inputs.iter().map(|it| it.name).eq(["ids", "gain", "attention mask #0x"]));
    assert!(results.iter().map(|it| it.name).eq(["kept", ""]));
    let bytes = Some(ElementType::UI8);
    assert!(inputs.iter().map(|it| it.element).eq([bytes, None, bytes]));
    assert!(inputs[0].dims().eq([Dim::Named("batch"), Dim::Named("sequence length")]));
    assert!(inputs[2].dims().eq([Dim::Any, Dim::Named("sequence length")]));
    assert_eq!(inputs[0].quantisation, Some(Quantisation { scale: 0.1, zero_point: -128 }));
    assert_eq!(results[0].quantisation, Some(Quantisation { scale: 1.0 / 256.0, zero_point: 0 }));
    assert_eq!(inputs[2].quantisation, None);
}

#[test]
fn the_compilers_declaration_stands_in_for_a_stored_signature() {
    let swap = Module::parse(MODULE).unwrap().find_export("swap").unwrap();
    let inputs = Vec::from_iter(swap.input_specs());
    assert!(inputs.iter().map(|it| it.name).eq(["left", ""]));
    assert!(inputs[0].dims().eq([Dim::Any; 2]) && inputs[1].dims().eq([Dim::Fixed(2)]));
    assert!(swap.result_specs().flat_map(|it| it.element).eq([ElementType::I32, ElementType::F32]));
}

#[test]
fn sizes_that_share_a_name_must_agree() {
    on_each_runtime(MODULE, |runtime| {
        let (ids, gain) = (tensor(&[1, 2], &[7_u8, 200]), Value::F32(1.0));
        let error = runtime.call("mask", &[ids, gain, tensor(&[1, 3], &[1_u8; 3])]).unwrap_err();
        assert!(matches!(
            error,
            Error::SizeMismatch { first: 0, expected: 2, index: 2, given: 3, .. }
        ));
        assert!(error.to_string().contains("`sequence length`"), "{error}");

        // The first dimension of the mask has no name.
        let outputs = runtime.call("mask", &[ids, gain, tensor(&[2, 2], &[3_u8, 255, 0, 0])]);
        assert_eq!(outputs.unwrap().slice::<u8>(0).unwrap(), [3, 200]);
    });
}

#[test]
fn an_input_that_is_only_returned_is_checked() {
    on_each_runtime(MODULE, |runtime| {
        let (left, right) = (tensor(&[1, 1], &[1.0_f32]), vector(&[1, 2]));
        for (inputs, message) in [
            ([tensor(&[1, 1], &[1.0_f64]), right], "left must be ?x?xf32, but is 1x1xf64"),
            ([vector(&[1.0_f32]), right], "left must be ?x?xf32, but is 1xf32"),
            ([left, vector(&[1, 2, 3])], "input1 must be 2xi32, but is 3xi32"),
        ] {
            assert_eq!(runtime.call("swap", &inputs).unwrap_err().to_string(), message);
        }
        assert_eq!(runtime.call("swap", &[left, right]).unwrap().slice::<i32>(0).unwrap(), [1, 2]);
    });
}

#[test]
fn a_shape_error_names_the_input_and_its_dynamic_sizes() {
    on_each_runtime(MODULE, |runtime| {
        let (bytes, gain) = (tensor(&[1, 2], &[7_u8, 200]), Value::F32(1.0));
        for (inputs, message) in [
            ([vector(&[1_u8, 2]), gain, bytes], "ids must be ?x?xui8, but is 2xui8"),
            (
                [bytes, gain, tensor(&[1, 2], &[1.0_f32; 2])],
                "attention mask #0x must be ?x?xui8, but is 1x2xf32",
            ),
        ] {
            assert_eq!(runtime.call("mask", &inputs).unwrap_err().to_string(), message);
        }
    });
}
