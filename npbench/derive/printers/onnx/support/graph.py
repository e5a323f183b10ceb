# ruff: noqa: F821
# mypy: ignore-errors
"""Tensors, nodes and graphs."""

import itertools

import numpy as np
import onnx
from onnx import helper, numpy_helper

# The oldest that has every operator used here. The CUDA provider lags behind newer ones.
_OPSET = 18
# The graphs that are being built: the main one, then the loops and branches inside it.
_graphs = []


def _operator(kind):
    return lambda a, b: _node(kind, [a, b]), lambda a, b: _node(kind, [b, a])


def _bitwise(kind):
    return [lambda a, b: _node(kind if a.dtype == bool else f"Bitwise{kind}", [a, b])] * 2


class Tensor:
    """A value in the graph. `lengths` has None for an axis whose length only the running graph knows."""

    __array_ufunc__ = None

    def __init__(self, dtype, lengths, name=None):
        self.dtype, self.lengths, self.ndim = np.dtype(dtype), tuple(lengths), len(lengths)
        self.name, self.graph = name or f"%{next(_graphs[0].numbers)}", _graphs[-1]
        self.info = helper.make_tensor_value_info(self.name, _element_type(dtype), self.lengths)

    @property
    def shape(self):
        return [
            op.Gather(op.Shape(self), np.int64(k)) if n is None else n for k, n in enumerate(self.lengths)
        ]

    @property
    def T(self):
        return op.Transpose(self, perm=[1, 0])

    def __bool__(self):
        raise TypeError("a tensor has no value until its graph runs")

    def __getitem__(self, index):
        return _basic_index(self, index)

    __add__, __radd__ = _operator("Add")
    __sub__, __rsub__ = _operator("Sub")
    __mul__, __rmul__ = _operator("Mul")
    __truediv__, __rtruediv__ = _operator("Div")
    __lt__, __gt__ = _operator("Less")
    __le__, __ge__ = _operator("LessOrEqual")
    __and__, __rand__ = _bitwise("And")
    __or__, __ror__ = _bitwise("Or")
    __xor__, __rxor__ = _bitwise("Xor")

    def __eq__(self, other):
        return op.Equal(self, other)

    def __ne__(self, other):
        return op.Not(op.Equal(self, other))

    def __neg__(self):
        return op.Neg(self)

    def __invert__(self):
        return op.Not(self) if self.dtype == bool else op.BitwiseNot(self)

    def __floordiv__(self, other):
        return floor_divide(self, other)

    def __rfloordiv__(self, other):
        return floor_divide(other, self)

    def __mod__(self, other):
        return remainder(self, other)

    def __rmod__(self, other):
        return remainder(other, self)

    def __matmul__(self, other):
        return _matmul(self, other)

    def __pow__(self, exponent):
        return _by_squaring(self, exponent)


class _Graph:
    """The main graph, a branch or a loop's body. `movable` are the operators that may leave it."""

    def __init__(self, movable=()):
        self.movable, self.nodes, self.dtypes = movable, {}, set()
        self.numbers = itertools.count()

    def __enter__(self):
        _graphs.append(self)
        return self

    def __exit__(self, *error):
        _graphs.pop()

    def add(self, kind, inputs, types, **attributes):
        """The outputs of a new node, or those of an equal one that is there already."""
        node = helper.make_node(kind, [x.name if x is not None else "" for x in inputs], [], **attributes)
        key = node.SerializeToString(), repr(types)
        if key not in self.nodes:
            with self:
                outputs = [Tensor(dtype, lengths) for dtype, lengths in types]
            node.output.extend(x.name for x in outputs)
            node.name = f"{node.name}{kind}_{outputs[0].name}"
            self.nodes[key] = node, outputs
        return self.nodes[key][1]

    def constant(self, data):
        return self.add("Constant", [], [(data.dtype, data.shape)], value=numpy_helper.from_array(data))[0]

    def finish(self, inputs, outputs):
        """The graph as ONNX has it, without the nodes that nothing needs."""
        own = {x.name for node, made in self.nodes.values() if node.input for x in made}
        for k, x in enumerate(outputs):  # Each output must come from a node of its own.
            if x.name not in own:
                (outputs[k],) = self.add("Identity", [x], [(x.dtype, x.lengths)], name=f"output{k}_")
            own.discard(x.name)
        needed, nodes, values = {x.name for x in outputs}, [], []
        for node, made in reversed(self.nodes.values()):
            if needed.intersection(node.output) or node.op_type in ("If", "Loop") or node.doc_string:
                needed.update(name for inner in _nodes_in(node) for name in inner.input)
                nodes, values = [node, *nodes], made + values
        _graphs[0].dtypes.update(x.dtype.name for x in inputs + values if x.ndim)
        inputs, outputs, values = ([x.info for x in group] for group in (inputs, outputs, values))
        return helper.make_graph(nodes, "graph", inputs, outputs, value_info=values)


class _Operators:
    """`op.Name(*inputs, **attributes)` adds one of ONNX's operators to the graph, and gives its first output."""

    def __getattr__(self, kind):
        return lambda *inputs, **attributes: _node(kind, inputs, **attributes)


op = _Operators()


def _node(kind, inputs, lengths=None, **attributes):
    """A list stands for a vector of integers, and a Python number takes the dtype of the last typed input."""
    if _is_complex(*inputs):
        return _complex_node(kind, inputs, lengths=lengths, **attributes)
    like = [x.dtype for x in inputs if hasattr(x, "dtype") and x.dtype != bool][-1:]
    inputs = [np.array(x, *like) if type(x) in (bool, int, float) else _vector(x) for x in inputs]
    tensors = [x for x in inputs if isinstance(x, Tensor)]
    stays = [x.graph for x in tensors] if all(None not in x.lengths for x in tensors) else _graphs
    graph = next(graph for graph in reversed(_graphs) if graph in stays or kind not in graph.movable)
    given = {k: np.asarray(x) for k, x in enumerate(inputs) if isinstance(x, np.ndarray | np.generic)}
    inputs = [graph.constant(given[k]) if k in given else x for k, x in enumerate(inputs)]
    result = onnx.shape_inference.infer_node_outputs(
        onnx.defs.get_schema(kind, _OPSET),
        helper.make_node(kind, [x.name if x is not None else "" for x in inputs], ["y"], **attributes),
        {x.name: x.info.type for x in inputs if x is not None},
        {inputs[k].name: numpy_helper.from_array(data) for k, data in given.items()},
    )["y"].tensor_type
    if lengths is None:
        lengths = [n.dim_value if n.HasField("dim_value") else None for n in result.shape.dim]
    lengths = [None if n is None or isinstance(n, Tensor) else int(n) for n in lengths]
    dtype = helper.tensor_dtype_to_np_dtype(result.elem_type)
    return graph.add(kind, inputs, [(dtype, lengths)], **attributes)[0]


def _vector(x):
    if not isinstance(x, list):
        return x
    if not any(isinstance(n, Tensor) for n in x):
        return np.array(x, np.int64)
    pieces = [op.Unsqueeze(cast(n, np.int64), [0]) if isinstance(n, Tensor) else [n] for n in x]
    return op.Concat(*pieces, axis=0) if len(x) > 1 else pieces[0]


def _nodes_in(node):
    return [
        node,
        *(x for attribute in node.attribute for inner in attribute.g.node for x in _nodes_in(inner)),
    ]


def _element_type(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def _listed(values):
    return [] if values is None else list(values) if isinstance(values, tuple) else [values]


def _unlisted(values):
    return values[0] if len(values) == 1 else tuple(values)


def tensor(x):
    """A number or a NumPy array as a constant of the graph. A tensor stays as it is."""
    if _is_complex(x) and not isinstance(x, Tensor):
        return Complex(x.real, x.imag)
    return x if isinstance(x, Tensor) else _graphs[0].constant(np.asarray(x))


def cast(x, dtype):
    if _is_complex(x, dtype(0)):
        return _complex_cast(x, np.dtype(dtype))
    if not isinstance(x, Tensor):
        return np.asarray(x).astype(dtype)[()]
    return x if x.dtype == dtype else op.Cast(x, to=_element_type(dtype))


def fail_if(test, error, message):
    """Stop the graph where `test` holds, by reading past the end of an array."""
    op.Gather([0], cast(test, np.int64), name=f"<{error.__name__}: {message}>", doc_string=message)


def check_lengths(a, b):
    """Two lengths that are computed alike are one tensor, and need no check."""
    if a is not b:
        fail_if(op.Not(op.Equal(a, b)), ValueError, "this port assumes that two lengths are equal")
