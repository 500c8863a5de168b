"""The lowering of ONNX's Det eliminates without pivoting, so a zero on the diagonal gives NaN."""

import numpy as np

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph

# Each column becomes a step of the program.
MAX_ROWS = 16
# Rows stay in place. Taking one past an odd number of unused rows changes the sign.
STEP = """
    column{k} = Gather<axis = -1>(matrix{k}, at{k})
    size{k} = Abs(column{k})
    is_number{k} = LessOrEqual(zero, size{k})
    ranked{k} = Where(is_number{k}, size{k}, one)
    merit{k} = Where(unused{k}, ranked{k}, minus_one)
    best{k} = ArgMax<axis = -2>(merit{k})
    is_best{k} = Equal(rows, best{k})
    alone{k} = Where(is_best{k}, matrix{k}, zero)
    row{k} = ReduceSum(alone{k}, down)
    pivot{k} = Gather<axis = -1>(row{k}, at{k})
    is_singular{k} = Equal(pivot{k}, zero)
    divisor{k} = Where(is_singular{k}, one, pivot{k})
    factors{k} = Div(column{k}, divisor{k})
    excess{k} = Mul(factors{k}, row{k})
    matrix{next} = Sub(matrix{k}, excess{k})
    unused{next} = Xor(unused{k}, is_best{k})
    is_above{k} = Less(rows, best{k})
    is_passed{k} = And(is_above{k}, unused{k})
    passed{k} = Where(is_passed{k}, one, zero)
    count{k} = ReduceSum(passed{k}, down)
    parity{k} = Mod(count{k}, two)
    is_even{k} = Equal(parity{k}, zero)
    negated{k} = Neg(pivot{k})
    signed{k} = Where(is_even{k}, pivot{k}, negated{k})
    product{next} = Mul(product{k}, signed{k})
"""


@mend(Phase.GRAPH)
def eliminate_with_pivots(graph: Graph, model: Model) -> None:
    for node in graph.find("Det"):
        [rows] = node.fixed_shape(0, slice(-1, None))
        if rows > MAX_ROWS:
            raise node.refusal(f"of more than {MAX_ROWS} rows")
        steps = "".join(STEP.format(k=k, next=k + 1) for k in range(rows))
        node.replace(
            f"matrix0 = Identity(x0) {steps} y0 = Squeeze(product{rows}, last_two)",
            **{f"at{k}": [k] for k in range(rows)},
            minus_one=-1,
            zero=0,
            one=1,
            two=2,
            product0=1,
            rows=np.arange(rows)[:, None],
            unused0=np.ones((rows, 1), bool),
            down=[-2],
            last_two=[-2, -1],
        )
