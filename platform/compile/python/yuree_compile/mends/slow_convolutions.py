"""The native code for a convolution with channels first, as PyTorch and ONNX have it, is
poorly vectorised. Unrolled into a matrix product with packed factors, it is several times faster.

That takes memory for each window's elements, which firmware does not have to spare.
"""

import math

from iree.compiler import ir
from iree.compiler.passmanager import PassManager

from ..editing import find, replace, splice
from ..mending import Phase, mend
from ..model import Model

CONVOLUTION = "linalg.conv_2d_nchw_fchw"
MOST_UNROLLED_ELEMENTS = 16 << 20
# For fewer, unrolling and packing cost about what they save.
LEAST_PRODUCTS = 1 << 23

ENCODE = "builtin.module(func.func(iree-dispatch-creation-set-encoding))"
PACK = "builtin.module(iree-global-opt-materialize-homogeneous-encodings, canonicalize, cse)"


def may_convolve_on_a_host(module: ir.Operation, model: Model) -> bool:
    def is_convolution(operation: ir.Operation) -> bool:
        if operation.name == "torch.operator":
            return bool(operation.attributes["name"].value == "onnx.Conv")
        return bool(operation.name.startswith((CONVOLUTION, "torch.aten.conv")))

    is_for_a_host = model.drivers == ["cpu"] and not model.is_for_firmware
    return is_for_a_host and any(map(is_convolution, find(module)))


@mend(
    Phase.PREPROCESSING, formats={"mlir", "onnx"}, drivers={"cpu"}, only_if=may_convolve_on_a_host
)
def unroll(module: ir.Operation, model: Model) -> None:
    convolutions = [it for it in find(module, CONVOLUTION) if is_worth_it(it)]
    for convolution in convolutions:
        replace(convolution, splice(convolution, unrolled(convolution), *convolution.operands))
    if convolutions:
        PassManager.parse(PACK).run(module)


def is_worth_it(convolution: ir.Operation) -> bool:
    types = [it.type for it in convolution.operands]
    if not all(it.has_static_shape and str(it.element_type) == "f32" for it in types):
        return False
    (filters, *window), (batch, _, *places) = types[1].shape, types[2].shape
    elements = batch * math.prod(places) * math.prod(window)
    return bool(elements <= MOST_UNROLLED_ELEMENTS and elements * filters >= LEAST_PRODUCTS)


def unrolled(convolution: ir.Operation) -> str:
    """A function that does what `convolution` does."""
    image, weights, sums = (it.type for it in convolution.operands)
    (filters, *window), (batch, _, *places) = weights.shape, sums.shape
    (stride_y, stride_x), (dilation_y, dilation_x) = (
        list(convolution.attributes[name]) if name in convolution.attributes else [1, 1]
        for name in ("strides", "dilations")
    )
    terms, columns = math.prod(window), batch * math.prod(places)
    windows, left, right = (
        tensor(*window, batch, *places),
        tensor(filters, terms),
        tensor(terms, columns),
    )
    product, by_filter = tensor(filters, columns), tensor(filters, batch, *places)
    function = ir.Module.parse(f"""
        !windows = {windows}
        func.func @convolve(%image: {image}, %weights: {weights}, %sums: {sums}) -> {sums} {{
            %blank = tensor.empty() : !windows
            %windows = linalg.generic {{
                indexing_maps = [
                    affine_map<(c, i, j, n, y, x) ->
                        (n, c, y * {stride_y} + i * {dilation_y}, x * {stride_x} + j * {dilation_x})>,
                    affine_map<(c, i, j, n, y, x) -> (c, i, j, n, y, x)>],
                iterator_types = [{", ".join(['"parallel"'] * 6)}]
            }} ins(%image : {image}) outs(%blank : !windows) {{
            ^copy(%element: f32, %unused: f32):
                linalg.yield %element : f32
            }} -> !windows
            %left = tensor.collapse_shape %weights [[0], [1, 2, 3]] : {weights} into {left}
            %right = tensor.collapse_shape %windows [[0, 1, 2], [3, 4, 5]] : !windows into {right}
            %zero = arith.constant 0.0 : f32
            %empty = tensor.empty() : {product}
            %zeros = linalg.fill ins(%zero : f32) outs(%empty : {product}) -> {product}
            %product = linalg.matmul {{iree.opt.data_tiling}}
                ins(%left, %right : {left}, {right}) outs(%zeros : {product}) -> {product}
            %by_filter = tensor.expand_shape %product [[0], [1, 2, 3]]
                output_shape {[filters, batch, *places]} : {product} into {by_filter}
            %place = tensor.empty() : {sums}
            %by_image = linalg.transpose ins(%by_filter : {by_filter}) outs(%place : {sums})
                permutation = [1, 0, 2, 3]
            %result = arith.addf %by_image, %sums : {sums}
            return %result : {sums}
        }}""")
    PassManager.parse(ENCODE).run(function.operation)
    return str(function)


def tensor(*shape: int) -> str:
    return f"tensor<{'x'.join(map(str, shape))}xf32>"
