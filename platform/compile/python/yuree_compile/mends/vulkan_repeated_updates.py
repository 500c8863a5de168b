"""Some Vulkan kernels, such as an FFT's, have every thread of a workgroup make the same update in
place. That counts once only if the threads run in lockstep, as a named target's subgroup does."""

from iree.compiler import ir

from ..editing import find, producer
from ..mending import Phase, mend
from ..model import Model, Refusal


@mend(Phase.SPIRV, drivers={"vulkan"})
def refuse_undistributed_updates(module: ir.Operation, model: Model) -> None:
    for kernel in find(module, "func.func"):
        is_portable = 'arch = ""' in str(kernel.attributes.get("hal.executable.target"))
        has_threads = any(size > 1 for size in kernel.attributes.get("gpu.known_block_size", []))
        if not is_portable or not has_threads or find(kernel, "gpu.thread_id"):
            continue
        read = {load.operands[0] for load in find(kernel, "memref.load")}
        written = {store.operands[1] for store in find(kernel, "memref.store")}
        if any(producer(buffer, "hal.interface.binding.subspan") for buffer in read & written):
            raise Refusal(
                f"IREE compiles {kernel.attributes['sym_name'].value} wrongly for the default "
                "Vulkan target: its threads would race\n"
                "name the GPU with --target, or use another driver"
            )
