"""ONNX's Scan had a batch axis until opset 9. The upgrade takes it off the model's own inputs."""

from ..mending import Phase, mend
from ..model import Model
from ..onnx_editing import Graph


@mend(Phase.GRAPH)
def refuse_the_oldest_scan(graph: Graph, model: Model) -> None:
    for node in graph.find("Scan") if graph.opset < 9 else []:
        raise node.refusal("of opset 8", "export the model for a later opset")
