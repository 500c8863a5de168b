use yuree_compile::Backend;

use crate::harness::{call, compile, mlir, tensor};

/// Small whole numbers, whose sums are exact in any order.
fn numbers(count: usize, period: usize) -> Vec<i32> {
    Vec::from_iter((0..count).map(|index| (index * index % period) as i32 - 3))
}

#[test]
fn a_convolution_with_strides_and_dilations_becomes_the_same_product() {
    let text = "func.func @main(%image: tensor<2x64x20x15xf32>, %weights: tensor<107x64x3x2xf32>,
            %sums: tensor<2x107x9x12xf32>) -> tensor<2x107x9x12xf32> {
        %y = linalg.conv_2d_nchw_fchw
            {strides = dense<[2, 1]> : vector<2xi64>, dilations = dense<[1, 3]> : vector<2xi64>}
            ins(%image, %weights : tensor<2x64x20x15xf32>, tensor<107x64x3x2xf32>)
            outs(%sums : tensor<2x107x9x12xf32>) -> tensor<2x107x9x12xf32>
        return %y : tensor<2x107x9x12xf32>
    }";
    let Some(source) = mlir(text) else { return };
    let (image, weights, sums) = (numbers(38_400, 11), numbers(41_088, 7), numbers(23_112, 13));
    let expected = sums.iter().enumerate().map(|(at, sum)| {
        let (n, filter, y, x) = (at / 11_556, at / 108 % 107, at / 12 % 9, at % 12);
        let products = (0..384).map(|term| {
            let (channel, i, j) = (term / 6, term / 2 % 3, term % 2);
            image[((n * 64 + channel) * 20 + 2 * y + i) * 15 + x + 3 * j]
                * weights[filter * 384 + term]
        });
        sum + products.sum::<i32>()
    });
    let expected = tensor("2x107x9x12xf32", expected);
    let inputs =
        [("2x64x20x15xf32", &image), ("107x64x3x2xf32", &weights), ("2x107x9x12xf32", &sums)];

    let module = compile(&source, Backend::Cpu, &[]).unwrap();
    let results =
        call(&module, Backend::Cpu, &inputs.map(|(shape, it)| tensor(shape, it))).unwrap();
    assert!(results[0].bytes() == expected.bytes());
    assert!(!module.windows(6).any(|name| name == b"_conv_"), "it was not unrolled");
}
