"""The lowering of ONNX's NonMaxSuppression fails in the call if a score is below the threshold."""

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph

THRESHOLD = 4
# A box suppresses only those with lower scores, so the threshold just cuts the list short.
FILTER = """
    selected = Same(x0, x1, x2, x3)
    scores = GatherND(x1, selected)
    is_kept = Greater(scores, x4)
    counts = Cast<to = 7>(is_kept)
    count = ReduceSum(counts)
    kept = Slice(selected, first, count)
    y0 = Reshape(kept, triples)
"""


@mend(Phase.GRAPH)
def filter_afterwards(graph: Graph, model: Model) -> None:
    for node in graph.find("NonMaxSuppression"):
        # The lowering refuses more than one image or class.
        if node.has(THRESHOLD) and node.fixed_shape(1, slice(2)) == [1, 1]:
            node.replace(FILTER, first=[0], triples=[-1, 3])
