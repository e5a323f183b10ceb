"""From scopes to an ONNX model: dead values dropped, cheap invariants moved out of loops, everything named."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np
from onnx import helper, numpy_helper

from npbench.derive.onnx.graph import INDEX, OPSET, Node, Scope, Value

_IR_VERSION = 8

# A node may leave a loop that might not run only if it cannot fail: these never do,
_HARMLESS = {"Cast", "ConstantOfShape", "Shape", "Slice", "Transpose", "Unsqueeze"}
# and these do not once their shapes are known to fit.
_HARMLESS_IF_SIZED = {"Add", "Concat", "Expand", "Max", "Min", "Mul", "Neg", "Range", "Reshape", "Sub"}
# A body gets its own copy of a constant up to this size, to spare passing it in on every iteration.
_LOCAL_CONSTANT = 64


def export(main: Scope) -> tuple[Any, dict[str, Node]]:
    """The model, with inputs `in0`… and outputs `out0`…, and its nodes by name."""
    for scope in scopes(main):
        scope.outputs = [value.resolved() for value in scope.outputs]
        for node in scope.nodes:
            node.inputs = [value and value.resolved() for value in node.inputs]
    _prune(main, _live(main))
    _hoist(main)
    uses = Counter(value for scope in scopes(main) for value in _used_in(scope))
    for scope in scopes(main):
        scope.nodes = [new for node in scope.nodes for new in (node, *_scan_appended_rows(node, uses))]
    writer = _Writer(main)
    graph = writer.graph(main)
    opsets = [helper.make_opsetid("", OPSET)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION), writer.nodes


def scopes(scope: Scope) -> Iterator[Scope]:
    yield scope
    for node in scope.nodes:
        for body in node.bodies.values():
            yield from scopes(body)


def element_type(dtype: np.dtype) -> int:
    return helper.np_dtype_to_tensor_dtype(dtype)


def _live(main: Scope) -> set[Value]:
    needs: dict[Value, list[Value | None]] = {}
    for node in (node for scope in scopes(main) for node in scope.nodes):
        for k, output in enumerate(node.outputs):
            if node.op == "Loop":
                body = node.bodies["body"]
                needs[output] = [*node.inputs[:2], node.inputs[k + 2], body.outputs[0], body.outputs[k + 1]]
                needs[body.inputs[k + 2]] = [output]
            else:
                needs[output] = [*node.inputs, *(body.outputs[k] for body in node.bodies.values())]
    live: set[Value] = set()
    pending: list[Value | None] = list(main.outputs)
    while pending:
        if (value := pending.pop()) is not None and value not in live:
            live.add(value)
            pending += needs.get(value, [])
    return live


def _prune(scope: Scope, live: set[Value]) -> None:
    scope.nodes = [node for node in scope.nodes if live.intersection(node.outputs)]
    for node in (node for node in scope.nodes if node.bodies):
        kept = [k for k, output in enumerate(node.outputs) if output in live]
        node.outputs = [node.outputs[k] for k in kept]
        for body in node.bodies.values():
            if node.op == "Loop":
                node.inputs[2:] = [node.inputs[k + 2] for k in kept]
                body.inputs[2:] = [body.inputs[k + 2] for k in kept]
                body.outputs[1:] = [body.outputs[k + 1] for k in kept]
            else:
                body.outputs = [body.outputs[k] for k in kept]
            _prune(body, live)


def _hoist(scope: Scope) -> None:
    nodes = []
    for node in scope.nodes:
        for body in node.bodies.values():
            _hoist(body)
        if node.op == "Loop":
            body = node.bodies["body"]
            varying, staying = set(body.inputs), []
            for inner in body.nodes:
                if _cannot_fail(inner) and varying.isdisjoint(inner.inputs):
                    nodes.append(inner)
                else:
                    staying.append(inner)
                    varying.update(inner.outputs)
            body.nodes = staying
        nodes.append(node)
    scope.nodes = nodes


def _cannot_fail(node: Node) -> bool:
    inputs = [value for value in node.inputs if value is not None]
    if any(None in value.shape for value in [*inputs, *node.outputs]):
        return node.op in _HARMLESS - {"ConstantOfShape"}
    if node.op == "Gather":
        length, bounds = inputs[0].shape[node.attributes["axis"]] or 0, inputs[1].bounds
        return bounds is not None and -length <= bounds[0] and bounds[1] < length
    return node.op in _HARMLESS | _HARMLESS_IF_SIZED or (node.op == "Div" and inputs[0].dtype.kind == "f")


def _used_in(scope: Scope) -> list[Value | None]:
    return [*scope.outputs, *(value for node in scope.nodes for value in node.inputs)]


def _scan_appended_rows(loop: Node, uses: Counter[Value | None]) -> Iterator[Node]:
    """Where a body only adds a row to a variable, have the `Loop` collect the rows and not copy them each time.

    Yields the nodes that then have to follow the loop.
    """
    if loop.op != "Loop":
        return
    body = loop.bodies["body"]
    for node in [node for node in body.nodes if node.op == "Concat" and node.attributes["axis"] == 0]:
        (start, row, *more), (end,) = node.inputs, node.outputs
        if more or start not in body.inputs or row is None or row.shape[0] != 1 or None in row.shape:
            continue
        k = body.inputs.index(start) - 2
        if body.outputs[k + 1] is not end or uses[start] > 1 or uses[end] > 1:
            continue
        body.nodes.remove(node)
        del body.inputs[k + 2], body.outputs[k + 1]
        initial, result = loop.inputs.pop(k + 2), loop.outputs.pop(k)
        scanned, rows = Value(row.dtype, (None, *row.shape)), Value(row.dtype, (None, *row.shape[1:]))
        body.outputs.append(row)
        loop.outputs.append(scanned)
        yield Node("Squeeze", [scanned, Value(INDEX, (1,), np.array([1], INDEX))], [rows], {}, node.line)
        yield Node("Concat", [initial, rows], [result], {"axis": 0}, node.line)


class _Writer:
    def __init__(self, main: Scope) -> None:
        self.main = main
        self.names: dict[Any, str] = {value: f"in{k}" for k, value in enumerate(main.inputs)}
        self.constants: dict[Scope, list[Any]] = {scope: [] for scope in scopes(main)}
        self.nodes: dict[str, Node] = {}

    def name(self, value: Value | None, scope: Scope) -> str:
        if value is None:
            return ""
        if value.data is None:
            return self.names.setdefault(value, f"v{len(self.names)}")
        home = scope if value.data.size <= _LOCAL_CONSTANT else self.main
        if (value, home) not in self.names:
            self.names[value, home] = f"c{len(self.names)}"
            self.constants[home].append(numpy_helper.from_array(value.data, self.names[value, home]))
        return self.names[value, home]

    def graph(self, scope: Scope) -> Any:
        # Each output must come from a node of this very graph, and from no other output's.
        unclaimed = {value for node in scope.nodes for value in node.outputs}
        for k, value in enumerate(scope.outputs):
            if value not in unclaimed:
                scope.outputs[k] = Value(value.dtype, value.shape)
                scope.nodes.append(Node("Identity", [value], [scope.outputs[k]], {}, 0))
            unclaimed.discard(value)
            if scope is self.main:
                self.names[scope.outputs[k]] = f"out{k}"
        nodes = [self.node(node, scope) for node in scope.nodes]
        inputs = [self.describe(value, scope) for value in scope.inputs]
        outputs = [self.describe(value, scope) for value in scope.outputs]
        return helper.make_graph(nodes, f"graph{len(self.nodes)}", inputs, outputs, self.constants[scope])

    def node(self, node: Node, scope: Scope) -> Any:
        attributes = {name: self.graph(body) for name, body in node.bodies.items()}
        for name, given in node.attributes.items():
            if isinstance(given, np.dtype):
                given = element_type(given)
            attributes[name] = numpy_helper.from_array(given) if isinstance(given, np.ndarray) else given
        name = f"node{len(self.nodes)}"
        self.nodes[name] = node
        inputs = [self.name(value, scope) for value in node.inputs]
        outputs = [self.name(value, scope) for value in node.outputs]
        return helper.make_node(node.op, inputs, outputs, name, **attributes)

    def describe(self, value: Value, scope: Scope) -> Any:
        return helper.make_tensor_value_info(self.name(value, scope), element_type(value.dtype), value.shape)
