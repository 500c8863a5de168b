"""vmvx shares out only the last three axes of a kernel's result among its workgroups. If an earlier
one is dynamic, as a convolution's batch may be, each asks for scratch for the largest size there is.
"""

from iree.compiler import ir

from ..editing import find, producer
from ..mending import Phase, mend
from ..model import Model

# The compiler's own choices.
SHARED_AXES, TILE = 3, 64
TILING = """#iree_codegen.compilation_info<
    lowering_config = #iree_cpu.lowering_config<distribution = {}>,
    translation_info = #iree_codegen.translation_info<pipeline = #iree_codegen.vmvx_pipeline>>"""


@mend(Phase.STREAM, drivers={"vmla"})
def share_out_dynamic_axes(module: ir.Operation, model: Model) -> None:
    # Other backends would read the tiles as their own.
    for executable in find(module, "stream.executable") if model.drivers == ["vmla"] else []:
        for sums in [it for it in find(executable) if waits_in_scratch(it)][-1:]:
            kind = sums.results[0].type
            shared = [axis for axis, size in enumerate(kind.shape) if size != 1][-SHARED_AXES:]
            tiles = [
                TILE if it in shared else int(kind.is_dynamic_dim(it)) for it in range(kind.rank)
            ]
            if 1 in tiles:
                sums.attributes["compilation_info"] = ir.Attribute.parse(TILING.format(tiles))


def waits_in_scratch(operation: ir.Operation) -> bool:
    """Whether it is a reduction, with its loops in the order of its result's axes, that feeds another step."""
    if (
        not operation.name.startswith("linalg.")
        or not len(operation.results) == len(operation.regions) == 1
    ):
        return False
    if not producer(operation.operands[len(operation.operands) - 1], "linalg.fill"):
        return False
    if operation.name == "linalg.generic":
        axes = [*operation.attributes["indexing_maps"]][-1].value.results
        if any(it != ir.AffineDimExpr.get(at) for at, it in enumerate(axes)):
            return False
    return any(use.owner.operation.name.startswith("linalg.") for use in operation.result.uses)
