//! What reaches the GPU. The double holds each launch against its entry in the PTX.

use yuree_cuda_double::Double;

use crate::{MODULE, multiply, scale, with_runtime};

#[test]
fn parameters_are_the_bindings_and_then_the_constants() {
    let double = Double::new();
    with_runtime(&double, MODULE, |runtime| multiply(runtime, [70, 5, 33]).unwrap());
    let [launch] = &double.with(|state| state.launches.clone())[..] else { panic!("one launch") };
    assert_eq!(
        (&*launch.name, launch.block),
        ("multiply_dispatch_0_matmul_DxDxD_f32", [1024, 1, 1])
    );
    assert_eq!(launch.shared_bytes, 136);
    let (pointers, words) = launch.parameters.split_at(3);
    assert!(pointers[0] != pointers[1] && pointers[1] != pointers[2], "{launch:?}");
    // Each size is a low and a high word.
    let mut sizes = Vec::from_iter(words.chunks(2).map(|it| it[0] | it[1] << 32));
    sizes.sort();
    assert_eq!(sizes, [5, 5, 33, 33, 70, 70]);
}

#[test]
fn a_repeated_call_is_one_graph_launch_and_two_copies() {
    let double = Double::new();
    with_runtime(&double, MODULE, |runtime| {
        (0..2).for_each(|_| scale(runtime).unwrap());
        double.with(|state| state.calls.clear());
        scale(runtime).unwrap();
        let calls = double.with(|state| state.calls.clone());
        let expected = [
            "cuEventSynchronize",
            "cuMemcpyHtoDAsync_v2",
            "cuEventRecord",
            "cuGraphLaunch",
            "cuStreamSynchronize",
            "cuMemcpyDtoHAsync_v2",
            "cuStreamSynchronize",
        ];
        assert_eq!(
            Vec::from_iter(calls.into_iter().filter(|it| !it.starts_with("cuCtx"))),
            expected
        );
    });
    let launches = double.with(|state| state.launches.clone());
    assert_eq!(launches[0].name, "scale_by_weights_dispatch_0_elementwise_8x16_f32");
    assert_eq!(launches, vec![launches[0].clone(); 3]);
}

#[test]
fn only_shapes_that_come_again_become_graphs() {
    let double = Double::new();
    let shapes = [[2, 3, 4], [9, 3, 4], [2, 3, 4], [5, 5, 5], [2, 3, 4], [9, 3, 4]];
    with_runtime(&double, MODULE, |runtime| {
        shapes.into_iter().for_each(|shape| multiply(runtime, shape).unwrap());
    });
    double.with(|state| {
        assert_eq!(state.count("cuGraphInstantiateWithFlags"), 2);
        assert_eq!(state.count("cuGraphLaunch"), 3);
        for (launch, shape) in state.launches.iter().zip(shapes) {
            assert!(shape.iter().all(|&size| launch.parameters.contains(&(size as u64))));
        }
        assert_eq!(state.launches.len(), shapes.len());
    });
}

#[test]
fn an_empty_tensor_launches_nothing() {
    let double = Double::new();
    with_runtime(&double, MODULE, |runtime| multiply(runtime, [0, 3, 0]).unwrap());
    assert_eq!(double.with(|state| state.count("cuLaunchKernel")), 0);
}
