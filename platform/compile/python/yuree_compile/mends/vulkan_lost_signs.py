"""Where a Vulkan kernel loads narrow integers packed in 32-bit words, the conversion to SPIR-V
widens them without their sign."""

from iree.compiler import ir

from ..editing import find, producer
from ..mending import Phase, mend
from ..model import Model, Refusal


@mend(Phase.SPIRV, drivers={"vulkan"})
def refuse_extended_bit_casts(module: ir.Operation, model: Model) -> None:
    for kernel in find(module, "func.func"):
        if any(producer(it.operands[0], "vector.bitcast") for it in find(kernel, "arith.extsi")):
            raise Refusal(
                f"IREE compiles {kernel.attributes['sym_name'].value} wrongly for this Vulkan "
                "target: negative numbers would lose their sign\n"
                "use another driver; for 8-bit integers, the default target works"
            )
