"""The converter's 16-bit SOFTMAX wraps its index into the table of powers, where TensorFlow Lite
saturates it. A class that is more than 10 below the best then gets a large share."""

from iree.compiler import ir

from ..editing import find, insert, producer
from ..mending import Phase, mend
from ..model import Model
from ..tflite_editing import tosa_constant


@mend(Phase.IMPORTED, formats={"tflite"})
def clamp_indices(module: ir.Operation, model: Model) -> None:
    i32 = ir.IntegerType.get_signless(32)
    for table in find(module, "tosa.table"):
        cast = producer(table.operands[0], "tosa.cast")
        if cast and cast.location == table.location and cast.operands[0].type.element_type == i32:
            half = 1 << (cast.result.type.element_type.width - 1)
            for name, bound in ("tosa.maximum", -half), ("tosa.minimum", half - 1):
                index = cast.operands[0]
                limit = tosa_constant(cast, bound, i32, index.type.rank)
                cast.operands[0] = insert(cast, name, [index, limit], index.type)
