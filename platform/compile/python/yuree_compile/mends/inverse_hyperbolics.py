"""The compiler expands `asinh` and `acosh` to `log(x + sqrt(x * x ± 1))`, which cancels to minus
infinity far below zero, and overflows far above it."""

import math

from iree.compiler import ir

from ..editing import find, replace, splice
from ..mending import Phase, mend
from ..model import Model

# Past this, the square root is its operand to the last bit.
LARGE = {"f16": 2**6, "bf16": 2**6, "f32": 2**13, "f64": 2**27}
LAST_STEPS = {
    "math.asinh": """
        %negated = arith.negf %positive : {kind}
        %y = arith.select %is_negative, %negated, %positive : {kind}""",
    "math.acosh": """
        %nan = arith.divf %zero, %zero : {kind}
        %y = arith.select %is_negative, %nan, %positive : {kind}""",
}


@mend(Phase.STREAM)
def keep_to_moderate_operands(module: ir.Operation, model: Model) -> None:
    for operation in find(module, *LAST_STEPS):
        kind = str(operation.result.type)
        if kind in LARGE:
            function = f"""func.func @inverse(%x: {kind}) -> {kind} {{
                %zero = arith.constant 0.0 : {kind}
                %large = arith.constant {LARGE[kind]}.0 : {kind}
                %log_of_two = arith.constant {math.log(2)} : {kind}
                %size = math.absf %x : {kind}
                %moderate = {operation.name} %size : {kind}
                %logarithm = math.log %size : {kind}
                %far = arith.addf %logarithm, %log_of_two : {kind}
                %is_far = arith.cmpf olt, %large, %size : {kind}
                %positive = arith.select %is_far, %far, %moderate : {kind}
                %is_negative = arith.cmpf olt, %x, %zero : {kind}
                {LAST_STEPS[operation.name].format(kind=kind)}
                return %y : {kind}
            }}"""
            replace(operation, splice(operation, function, operation.operands[0]))
