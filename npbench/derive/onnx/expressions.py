"""Evaluating expressions. Python's numbers are computed at once; anything with a tensor in it adds nodes."""

import ast
import builtins
import operator
from abc import ABC, abstractmethod
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from npbench.derive.onnx import flow, graph
from npbench.derive.onnx.calls import call_method, call_numpy, call_operator
from npbench.derive.onnx.graph import Dynamic
from npbench.derive.onnx.library.arranging import joined
from npbench.derive.onnx.library.creation import grid
from npbench.derive.onnx.memory import Array, Heap, List, Undefined
from npbench.derive.onnx.python_calls import call_builtin, is_builtin, is_constant, truth
from npbench.derive.onnx.sequences import item_of, items_of
from npbench.derive.onnx.tensor import NUMBERS, Tensor, tensor
from npbench.derive.program import Program
from npbench.errors import Unsupported, one_line

_OPERATORS: dict[type, tuple[Callable[..., Any], np.ufunc]] = {
    ast.Add: (operator.add, np.add),
    ast.Sub: (operator.sub, np.subtract),
    ast.Mult: (operator.mul, np.multiply),
    ast.Div: (operator.truediv, np.divide),
    ast.FloorDiv: (operator.floordiv, np.floor_divide),
    ast.Mod: (operator.mod, np.remainder),
    ast.Pow: (operator.pow, np.power),
    ast.MatMult: (operator.matmul, np.matmul),
    ast.LShift: (operator.lshift, np.left_shift),
    ast.RShift: (operator.rshift, np.right_shift),
    ast.BitAnd: (operator.and_, np.bitwise_and),
    ast.BitOr: (operator.or_, np.bitwise_or),
    ast.BitXor: (operator.xor, np.bitwise_xor),
    ast.USub: (operator.neg, np.negative),
    ast.UAdd: (operator.pos, np.positive),
    ast.Invert: (operator.invert, np.invert),
    ast.Eq: (operator.eq, np.equal),
    ast.NotEq: (operator.ne, np.not_equal),
    ast.Lt: (operator.lt, np.less),
    ast.LtE: (operator.le, np.less_equal),
    ast.Gt: (operator.gt, np.greater),
    ast.GtE: (operator.ge, np.greater_equal),
}
_CHOICE = "<choice>"


@dataclass(frozen=True, eq=False)
class Function:
    """One of the user's functions, with the names that it can see."""

    definition: ast.FunctionDef
    outer: ChainMap[str, Any]
    defaults: dict[str, Any]


@dataclass(frozen=True, eq=False)
class Method:
    receiver: Any
    name: str


class Expressions(ABC):
    def __init__(self, program: Program) -> None:
        self.program = program
        self.heap = Heap()
        self.names: ChainMap[str, Any] = ChainMap({}, vars(builtins))

    @abstractmethod
    def invoke(self, function: Function, args: list[Any], keywords: dict[str, Any]) -> Any:
        """Run one of the user's functions."""

    @abstractmethod
    def comprehend(self, node: ast.ListComp | ast.GeneratorExp) -> List:
        """Run a comprehension as the loops that it stands for."""

    @property
    def locals(self) -> Any:
        return self.names.maps[0]

    @contextmanager
    def at(self, node: Any) -> Iterator[None]:
        """Put the line of `node` on the nodes made here, and on any refusal that has none yet."""
        builder = graph.builder()
        outer, builder.line = builder.line, getattr(node, "lineno", builder.line)
        try:
            yield
        except Exception as error:
            if hasattr(error, "line"):
                raise
            cause = (
                str(error)
                if isinstance(error, Unsupported)
                else f"this is not translated ({one_line(error)})"
            )
            refusal: Any = (Dynamic if isinstance(error, Dynamic) else Unsupported)(
                self.program.describe(builder.line, cause)
            )
            refusal.line = builder.line
            raise refusal from error
        finally:
            builder.line = outer

    def evaluate(self, node: ast.expr) -> Any:
        with self.at(node):
            value = self._evaluate(node)
            if isinstance(value, Undefined):
                raise Dynamic(value.reason)
            return value

    def _evaluate(self, node: ast.expr) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.Name(name):
                return self.names.get(name, Undefined(f"{name} has no value on the first pass"))
            case ast.Tuple(items):
                return tuple(self.spread(items))
            case ast.List(items):
                return self.heap.new_list(self.spread(items))
            case ast.Dict(keys, values) if None not in keys:
                return dict(zip(map(self.key, self.spread(keys)), self.spread(values), strict=True))
            case ast.Slice(lower, upper, step):
                return slice(
                    *(part and self.heap.lower(self.evaluate(part)) for part in (lower, upper, step))
                )
            case ast.Subscript(holder, index):
                return self.subscript(self.evaluate(holder), self.evaluate(index))
            case ast.Attribute(holder, name):
                return self.attribute(self.evaluate(holder), name)
            case ast.BinOp(left, op, right):
                return self.operate(op, self.evaluate(left), self.evaluate(right))
            case ast.UnaryOp(ast.Not(), operand):
                return negated(self.condition(operand))
            case ast.UnaryOp(op, operand):
                return self.operate(op, self.evaluate(operand))
            case ast.BoolOp(op, operands):
                return self.short_circuit(op, operands, self.evaluate)
            case ast.Compare(left, ops, others):
                return self.compare(self.evaluate(left), ops, others)
            case ast.IfExp(test, body, orelse):
                return self.choose(
                    self.condition(test), lambda: self.evaluate(body), lambda: self.evaluate(orelse)
                )
            case ast.Call(callee, args, keywords):
                return self.call(self.evaluate(callee), self.spread(args), self.keywords(keywords))
            case ast.Lambda(arguments, body):
                return self.define(ast.FunctionDef("lambda", arguments, [ast.Return(body)], []))
            case ast.ListComp() | ast.GeneratorExp():
                return self.comprehend(node)
        raise Unsupported(f"a {type(node).__name__} expression is not translated")

    def spread(self, nodes: list[Any]) -> list[Any]:
        values = []
        for node in nodes:
            starred = isinstance(node, ast.Starred)
            values += (
                items_of(self.heap, self.evaluate(node.value)).spelt_out()
                if starred
                else [self.evaluate(node)]
            )
        return values

    def keywords(self, nodes: list[ast.keyword]) -> dict[str, Any]:
        given: dict[str, Any] = {}
        for node in nodes:
            given |= {node.arg: self.evaluate(node.value)} if node.arg else self.evaluate(node.value)
        return given

    def key(self, value: Any) -> Any:
        if not is_constant(value):
            raise Dynamic("this needs a value that is known before the graph runs")
        return value

    def define(self, definition: ast.FunctionDef) -> Function:
        if definition.decorator_list:
            raise Unsupported("a decorator is not translated")
        arguments = definition.args
        positional = reversed(arguments.posonlyargs + arguments.args)
        pairs = [
            *zip(positional, reversed(arguments.defaults), strict=False),
            *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
        ]
        return Function(
            definition, self.names, {name.arg: self.evaluate(node) for name, node in pairs if node}
        )

    # Conditions

    def condition(self, node: ast.expr) -> Any:
        if isinstance(node, ast.BoolOp):
            return self.short_circuit(node.op, node.values, self.condition)
        return truth(self.heap, self.evaluate(node))

    def choose(self, condition: Any, first: Callable[[], Any], second: Callable[[], Any]) -> Any:
        sides = [lambda side=side: self.locals.__setitem__(_CHOICE, side()) for side in (first, second)]
        flow.branch(self.heap, self.locals, condition, *sides)
        return self.locals.pop(_CHOICE)

    def short_circuit(
        self, op: ast.boolop, operands: list[ast.expr], evaluate: Callable[[ast.expr], Any]
    ) -> Any:
        first = evaluate(operands[0])
        if len(operands) == 1:
            return first
        sides = [lambda: first, lambda: self.short_circuit(op, operands[1:], evaluate)]
        return self.choose(truth(self.heap, first), *(sides if isinstance(op, ast.Or) else sides[::-1]))

    def compare(self, left: Any, ops: list[ast.cmpop], others: list[ast.expr]) -> Any:
        op, right = ops[0], self.evaluate(others[0])
        if isinstance(op, ast.Is | ast.IsNot):
            if left is not None and right is not None:
                self.key((left, right))
            result = (left is right) == isinstance(op, ast.Is)
        elif isinstance(op, ast.In | ast.NotIn):
            found = self.contains(self.heap.lower(right), left)
            result = found if isinstance(op, ast.In) else negated(found)
        else:
            result = self.operate(op, left, right)
        if len(ops) == 1:
            return result
        return self.choose(
            truth(self.heap, result), lambda: self.compare(right, ops[1:], others[1:]), lambda: result
        )

    def contains(self, holder: Any, item: Any) -> Any:
        if isinstance(holder, dict) or is_constant([holder, item]):
            return self.key(item) in holder
        return truth(self.heap, call_numpy(self.heap, np.any, tensor(holder).equals(self.heap.lower(item))))

    # Operators, items and attributes

    def operate(self, op: ast.AST, *operands: Any) -> Any:
        function, ufunc = _OPERATORS[type(op)]
        if any(isinstance(x, Array) for x in operands) or not any(
            isinstance(x, List | tuple) for x in operands
        ):
            return (
                function(*operands) if is_constant(operands) else call_operator(self.heap, ufunc, *operands)
            )
        plain = [items_of(self.heap, x).spelt_out() if isinstance(x, List) else x for x in operands]
        if any(isinstance(x, np.generic) for x in plain) and not isinstance(op, ast.Mult):
            return call_operator(self.heap, ufunc, *operands)
        result = function(*(plain if isinstance(op, ast.Add) else self._repeatable(op, plain)))
        return self.heap.new_list(result) if isinstance(result, list) else result

    def _repeatable(self, op: ast.AST, operands: list[Any]) -> list[Any]:
        """The operands of `*` on a sequence, or of a comparison of sequences."""
        if isinstance(op, ast.Mult):
            return [x if isinstance(x, list | tuple) else operator.index(x) for x in operands]
        return self.key(operands)

    def subscript(self, holder: Any, index: Any) -> Any:
        if isinstance(holder, Array):
            return self.heap.get(holder, index)
        if isinstance(holder, List):
            return item_of(self.heap, holder, index)
        if holder is np.mgrid or holder is np.ogrid:
            grids = grid(index, sparse=holder is np.ogrid)
            return self.heap.new(grids) if isinstance(grids, Tensor) else tuple(map(self.heap.new, grids))
        if holder is np.r_ or holder is np.c_:
            return self.heap.new(joined(self.heap.lower(index), columns=holder is np.c_), ordered=False)
        if isinstance(holder, tuple) and isinstance(index, Tensor):
            return item_of(self.heap, self.heap.new_list(holder), index)
        if isinstance(holder, tuple | dict | str | range) or holder is np.s_:
            return holder[self.key(index)]
        raise Unsupported(f"indexing a {type(holder).__name__} is not translated")

    def attribute(self, holder: Any, name: str) -> Any:
        if isinstance(holder, List | dict):
            return Method(holder, name)
        if not isinstance(holder, Array | Tensor):
            value = getattr(holder, name)
            return (
                Method(holder, name)
                if isinstance(holder, NUMBERS) and callable(value)
                else self.heap.adopt(value, name)
            )
        x = self.heap.lower(holder)
        match name:
            case "shape":
                return x.dims
            case "size" | "ndim" | "dtype":
                return getattr(x, name)
            case "real" | "imag" if isinstance(holder, Tensor):
                return getattr(x, name)
            case "real" | "imag" | "T" | "mT":
                function = {"T": "transpose", "mT": "matrix_transpose"}.get(name, name)
                return call_numpy(self.heap, getattr(np, function), holder)
        if not callable(getattr(np.ndarray, name, None)):
            raise Unsupported(f"the attribute {name} is not translated")
        return Method(holder, name)

    # Calls

    def call(self, callee: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
        if isinstance(callee, Function):
            return self.invoke(callee, args, keywords)
        if isinstance(callee, Method):
            return self.method(callee.receiver, callee.name, args, keywords)
        if callee is map:
            rows = call_builtin(self.heap, zip, *args[1:]).spelt_out()
            return tuple(self.call(args[0], list(row), {}) for row in rows)
        library = call_builtin if is_builtin(callee) else call_numpy
        return library(self.heap, callee, *args, **keywords)

    def method(self, receiver: Any, name: str, args: list[Any], keywords: dict[str, Any]) -> Any:
        if isinstance(receiver, List) and name in ("append", "extend"):
            for item in args if name == "append" else items_of(self.heap, args[0]).spelt_out():
                self.heap.append(receiver, item)
            return None
        if isinstance(receiver, dict) and name in ("keys", "values", "items"):
            return tuple(getattr(receiver, name)())
        if isinstance(receiver, dict) and name == "get":
            return receiver.get(self.key(args[0]), *args[1:])
        if isinstance(receiver, List | dict):
            raise Unsupported(f"the method {name} of a {type(receiver).__name__.lower()} is not translated")
        if isinstance(receiver, NUMBERS) and name not in ("reshape", "flatten", "ravel", "repeat"):
            return getattr(receiver, name)(*self.key(args), **keywords)
        return call_method(self.heap, receiver, name, *args, **keywords)


def negated(condition: Any) -> Any:
    return ~condition if isinstance(condition, Tensor) else not condition
