"""An ONNX model that can be edited. `onnx` is slow to import, so that comes late.

Every value has a name of its own, in subgraphs too. Constants are kept apart as arrays, so that
no step copies the weights.
"""

import contextlib
import copy
import itertools
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from .onnx_nodes import INLINE_DOMAIN, STANDARD_DOMAINS, Array, Body, Node, Proto, Value

__all__ = ["Graph", "Node"]

# Shape inference reads the elements of constants up to this size.
SMALL = 1024
WEIGHTS = "weights.bin"


class Graph:
    def __init__(self, file: Path, weights: Path, least_opset: int) -> None:
        """`weights` is the folder of any external data."""
        import onnx.inliner

        self.weights, self.counter = weights, itertools.count()
        self.types: dict[str, Proto] = {}
        self.arrays: dict[str, Array] = {}
        self.makers: dict[str, Node] = {}
        model = onnx.load(file, load_external_data=False)
        large = {}
        for tensor in model.graph.initializer:
            if np.prod(tensor.dims) > SMALL:
                large[tensor.name] = self.read_array(tensor)
                tensor.CopyFrom(stand_in(tensor.name, large[tensor.name]))
        # A second description of an input would take the place of the sizes chosen for it.
        inputs = {it.name for it in model.graph.input}
        for value in [it for it in model.graph.value_info if it.name in inputs]:
            model.graph.value_info.remove(value)
        if model.functions:
            model = onnx.inliner.inline_local_functions(model)
        self.opsets = {
            "" if it.domain in STANDARD_DOMAINS else it.domain: it.version
            for it in model.opset_import
        }
        # The file's own. The nodes are of `least_opset` or later.
        self.opset = int(self.opsets.get("", least_opset))
        if self.opset < least_opset:
            model = onnx.version_converter.convert_version(model, least_opset)
        self.opsets |= {"": max(self.opset, least_opset), INLINE_DOMAIN: 1}
        self.ir_version = max(model.ir_version, 8)
        self.main = self.read(model.graph, {}, "", large)

    def read_array(self, tensor: Proto) -> Array:
        from onnx import numpy_helper

        return np.asarray(numpy_helper.to_array(tensor, str(self.weights)))

    def read(
        self,
        graph: Proto,
        outer: dict[str, str],
        prefix: str,
        known: dict[str, Array] | None = None,
    ) -> Body:
        """Gives the graph's own values the prefix. `outer` has the new names of all others."""
        from onnx import NodeProto

        constants = {it.name: it for it in graph.initializer}
        inputs = [it.name for it in graph.input if it.name not in constants]
        own = [*inputs, *constants, *(name for node in graph.node for name in node.output)]
        names = outer | {name: prefix + name for name in own} | {"": ""}
        for value in [*graph.value_info, *graph.input, *graph.output]:
            if value.type.ListFields():
                self.learn(names.get(value.name, value.name), value.type)
        for name, tensor in constants.items():
            self.define(
                names[name], known[name] if known and name in known else self.read_array(tensor)
            )

        def renamed(old: list[str]) -> list[str]:
            return [names.get(name, name) for name in old]

        body = Body(graph.name, renamed(inputs), renamed([it.name for it in graph.output]))
        for old in graph.node:
            if old.op_type == "Constant" and old.attribute[0].name == "value":
                self.define(names[old.output[0]], self.read_array(old.attribute[0].t))
                continue
            proto = NodeProto(
                op_type=old.op_type,
                domain="" if old.domain in STANDARD_DOMAINS else old.domain,
                name=old.name,
                input=renamed(old.input),
                output=renamed(old.output),
                attribute=[it for it in old.attribute if not it.HasField("g")],
            )
            node = Node(self, body, proto)
            for it in old.attribute:
                if it.HasField("g"):
                    node.bodies[it.name] = self.read(it.g, names, self.fresh())
            body.nodes.append(node)
            self.makers |= dict.fromkeys(filter(None, proto.output), node)
        return body

    def fresh(self) -> str:
        return f"yuree{next(self.counter)}_"

    def value(self, value: Value | Array | np.generic) -> Value:
        """Makes a constant of an array."""
        if isinstance(value, Value):
            return value
        return self.define(self.fresh(), np.asarray(value))

    def define(self, name: str, array: Array) -> Value:
        self.arrays[name] = array
        self.makers.pop(name, None)
        return self.declare(name, array.dtype, list(array.shape))

    def declare(self, name: str, dtype: np.dtype[np.generic], shape: list[int | None]) -> Value:
        from onnx import helper

        self.types[name] = helper.make_tensor_type_proto(
            helper.np_dtype_to_tensor_dtype(dtype), shape
        )
        return Value(self, name)

    def learn(self, name: str, kind: Proto) -> None:
        """Adds to what is known of a value's type."""
        from onnx import TypeProto

        self.types.setdefault(name, TypeProto())
        known, new = self.types[name], kind.tensor_type
        if not known.tensor_type.elem_type or not known.tensor_type.HasField("shape"):
            known.MergeFrom(kind) if kind.HasField("tensor_type") else known.CopyFrom(kind)
        elif len(known.tensor_type.shape.dim) == len(new.shape.dim):
            for old, dim in zip(known.tensor_type.shape.dim, new.shape.dim, strict=True):
                if not old.HasField("dim_value") and (
                    dim.HasField("dim_value") or not old.dim_param
                ):
                    old.CopyFrom(dim)

    def share_types(self, first: str, second: str) -> None:
        for source, target in ((first, second), (second, first)):
            if source in self.types:
                self.learn(target, self.types[source])

    def walk(self, body: Body | None = None) -> Iterator[Node]:
        for node in (body or self.main).nodes:
            yield node
            for inner in node.bodies.values():
                yield from self.walk(inner)

    def bodies(self) -> list[Body]:
        return [self.main, *(body for node in self.walk() for body in node.bodies.values())]

    def find(self, *operators: str) -> list[Node]:
        """The nodes of those standard operators, in subgraphs too."""
        return [it for it in self.walk() if it.operator in operators and it.is_standard]

    def schema(self, node: Node) -> Proto:
        """`None` for an operator that ONNX does not define."""
        from onnx import defs

        domain = node.proto.domain
        with contextlib.suppress(defs.SchemaError, KeyError):
            return defs.get_schema(node.operator, self.opsets[domain], domain)
        return None

    def infer_node(self, node: Node) -> None:
        """Works out the types of its results, as far as those of its operands tell."""
        from onnx import checker, helper, numpy_helper, shape_inference

        names, schema = [it for it in node.proto.input if it], self.schema(node)
        if schema is None or node.bodies or not all(it in self.types for it in names):
            return
        arrays = {it: self.arrays[it] for it in names if it in self.arrays}
        data = {
            name: numpy_helper.from_array(it) for name, it in arrays.items() if it.size <= SMALL
        }
        opsets = [helper.make_opsetid(*it) for it in self.opsets.items()]
        with contextlib.suppress(shape_inference.InferenceError, checker.ValidationError):
            types = {it: self.types[it] for it in names}
            found = shape_inference.infer_node_outputs(
                schema, node.proto, types, data, None, opsets
            )
            for name, kind in found.items():
                if name and kind.ListFields():
                    self.learn(name, kind)

    def infer(self) -> None:
        """Also follows sizes through subgraphs, and through the tensors that hold them."""
        from onnx import shape_inference

        waiting = [shape_inference.infer_shapes(self.write(), data_prop=True).graph]
        while waiting:
            graph = waiting.pop()
            for value in [*graph.input, *graph.value_info, *graph.output]:
                if value.type.ListFields():
                    self.learn(value.name, value.type)
            waiting += [it.g for node in graph.node for it in node.attribute if it.HasField("g")]

    def write(self) -> Proto:
        """The model, with stand-ins for the large constants."""
        from onnx import helper

        large: dict[str, Array] = {}
        graph = self.write_body(self.main, large)
        graph.initializer.extend(stand_in(*it) for it in large.items())
        opsets = [helper.make_opsetid(*it) for it in sorted(self.opsets.items())]
        return helper.make_model(graph, opset_imports=opsets, ir_version=self.ir_version)

    def write_node(self, node: Node, large: dict[str, Array]) -> Proto:
        from onnx import helper

        proto = copy.copy(node.proto)
        for name, body in node.bodies.items():
            proto.attribute.append(helper.make_attribute(name, self.write_body(body, large)))
        return proto

    def write_body(self, body: Body, large: dict[str, Array]) -> Proto:
        from onnx import GraphProto, ValueInfoProto, helper, numpy_helper

        graph, local = GraphProto(name=body.name), dict[str, str]()
        # Inference sees the elements of a constant only in the graph that holds it.
        suffix = "" if body is self.main else self.fresh()

        def hold(name: str) -> str:
            array = self.arrays.get(name)
            if array is not None and array.size > SMALL:
                large[name] = array
            elif array is not None and name not in local:
                local[name] = name + suffix
                graph.initializer.append(numpy_helper.from_array(array, local[name]))
                # The compiler cannot read an empty resource back.
                if not array.size:
                    graph.initializer[-1].ClearField("raw_data")
            return local.get(name, name)

        def describe(name: str) -> Proto:
            return ValueInfoProto(name=name, type=self.types.get(name))

        for node in body.nodes:
            graph.node.append(self.write_node(node, large))
            graph.node[-1].input[:] = map(hold, node.proto.input)
        made = [name for node in body.nodes for name in node.proto.output]
        outputs, own = [], {*made, *body.inputs}
        for name in body.outputs:
            outputs.append(describe(name))
            # A graph must make its results itself, each under a name of its own.
            if name not in own:
                outputs[-1].name = self.fresh()
                graph.node.append(helper.make_node("Identity", [hold(name)], [outputs[-1].name]))
            own.discard(name)
        graph.input.extend(map(describe, body.inputs))
        graph.output.extend(outputs)
        graph.value_info.extend(describe(it) for it in made if it in own and it in self.types)
        return graph

    def save(self, file: Path) -> None:
        """The large constants go in a file beside it."""
        from onnx import external_data_helper, numpy_helper

        model = self.write()
        with file.with_name(WEIGHTS).open("wb") as weights:
            for tensor in model.graph.initializer:
                if tensor.external_data:
                    whole = numpy_helper.from_array(self.arrays[tensor.name], tensor.name)
                    data = whole.raw_data
                    external_data_helper.set_external_data(
                        whole, WEIGHTS, weights.tell(), len(data)
                    )
                    whole.ClearField("raw_data")
                    tensor.CopyFrom(whole)
                    weights.write(data)
        file.write_bytes(model.SerializeToString())


def stand_in(name: str, array: Array) -> Proto:
    """A tensor with the array's type, whose elements are elsewhere."""
    from onnx import TensorProto, helper

    tensor = TensorProto(name=name, dims=array.shape, data_location=TensorProto.EXTERNAL)
    tensor.data_type = helper.np_dtype_to_tensor_dtype(array.dtype)
    # ONNX's own mark for elements that are held in memory.
    tensor.external_data.add(key="location", value=f"#{name}")
    return tensor
