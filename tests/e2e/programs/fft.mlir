func.func @real_fft(%signal: tensor<3x16xf32>) -> (tensor<3x9xf32>, tensor<3x9xf32>) {
  %spectrum = stablehlo.fft %signal, type = RFFT, length = [16] : (tensor<3x16xf32>) -> tensor<3x9xcomplex<f32>>
  %real = stablehlo.real %spectrum : (tensor<3x9xcomplex<f32>>) -> tensor<3x9xf32>
  %imaginary = stablehlo.imag %spectrum : (tensor<3x9xcomplex<f32>>) -> tensor<3x9xf32>
  return %real, %imaginary : tensor<3x9xf32>, tensor<3x9xf32>
}
