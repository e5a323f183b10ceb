"""What the printers of loop nests share: scalar arithmetic for a compiler that widens narrow numbers, as C does.

The text of an expression has exactly its dtype. Only what `loosely` gives may be a wider integer.
"""

import dataclasses
from typing import Any

import numpy as np

from npbench.derive.core import build, tidy, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import ZERO, Size
from npbench.derive.lowerings.loops.dependence import elements
from npbench.derive.lowerings.loops.elements import operation
from npbench.derive.lowerings.loops.naming import renumbered
from npbench.derive.lowerings.loops.nodes import Accumulate, Independent
from npbench.derive.lowerings.loops.reductions import neutral
from npbench.derive.printers.port_file import PortPrinter
from npbench.derive.printers.python import ATOM, NOT, OR, UNARY, Code, call, infix, within

WIDE = (build.BOOL, build.INT, build.FLOAT, build.COMPLEX)
# The low bits of their result depend on the low bits of their operands alone.
_MODULAR = ("add", "subtract", "multiply", "negative", "invert", "bitwise_and", "bitwise_or", "bitwise_xor")
_PROMOTING = ("add", "subtract", "multiply", "divide", *build.COMPARISONS)
_ORDERING = ("less", "less_equal", "greater", "greater_equal", "minimum", "maximum", "fmin", "fmax")
_LOGICAL = {"logical_and": "&", "logical_or": "|", "logical_xor": "^"}
# A sum that threads share is made in this many parts, so that it does not depend on the number of threads.
_PARTS = 64
_SUPPORT = {
    "left_shift": '''\
def _left_shift(value, count):
    """As in NumPy, a long shift leaves nothing."""
    return value << count if 0 <= count < 64 else value ^ value''',
    "right_shift": '''\
def _right_shift(value, count):
    """As in NumPy, a long shift leaves only the sign."""
    return value >> count if 0 <= count < 64 else value >> 32 >> 32''',
}


def refuse_odd_dtypes(program: n.Program, title: str) -> None:
    for function in program.functions:
        parts: list[tuple[n.Place, Any]] = [(function.place, function.params)]
        parts += [(one.place, walk.own_parts(one)) for one in walk.find(function.body, n.Stmt)]
        parts += [(function.end, function.results)]
        for place, part in parts:
            for expr in walk.find(part, n.Expr):
                if isinstance(expr, n.Map) and expr.dtypes[0].kind == "c" and expr.op in _ORDERING:
                    raise place.refusal(f"{title} cannot order complex numbers; compare their parts or sizes")
                if expr.dtype.char in "egG":
                    raise place.refusal(f"{title} has no {expr.dtype}; use float32 or float64")


def inlined_temporaries(program: n.Program) -> n.Program:
    """With calls, products and views written where they are used, if that is once."""

    def inlined(function: n.Function) -> n.Function:
        values = {one.target.name: one.value for one in walk.find(function.body, n.Assign)}
        indexed = {one.array.name for one in elements(function.body) if isinstance(one.array, n.Var)}
        # What is read ahead of a choice stays there, so that the loop has no branch.
        indexed |= {
            one.yes.name
            for one in walk.find(function.body, n.Choose)
            if isinstance(one.yes, n.Var) and isinstance(values.get(one.yes.name), n.Index)
        }
        names = {
            name for name in function.temporaries - indexed if not isinstance(values.get(name), n.Allocate)
        }
        shorter = tidy.forward(dataclasses.replace(function, temporaries=frozenset(names)), in_sizes=False)
        return renumbered(dataclasses.replace(shorter, temporaries=function.temporaries), program)

    return tidy.each_function(program, inlined)


def passing_constants(program: n.Program) -> n.Program:
    """With the constant arrays as further parameters. A long literal is compiled slowly, if at all."""
    arrays = {name: value for name, value in program.constants.items() if np.ndim(value)}
    variables = {
        name: n.Var(name, type=n.Type(value.dtype, tuple(map(Size.of, value.shape))))
        for name, value in arrays.items()
    }
    added: dict[str, tuple[n.Var, ...]] = {}

    def passing(node: Any) -> Any:
        return (
            dataclasses.replace(node, args=node.args + added[node.name])
            if isinstance(node, n.Invoke)
            else None
        )

    functions = []
    for original in program.functions:
        function = walk.rewrite(original, passing)
        used = walk.mentions(function, in_sizes=False) - {param.name for param in function.params}
        added[function.name] = tuple(
            var for name, var in variables.items() if name in used - walk.assigned(function)
        )
        functions.append(dataclasses.replace(function, params=function.params + added[function.name]))
    inputs = program.interface.inputs + tuple(var.name for var in added[program.entry.name])
    interface = dataclasses.replace(program.interface, inputs=inputs)
    return dataclasses.replace(program, functions=tuple(functions), interface=interface)


def in_parts(loop: Independent, names: walk.Names, counter: str) -> n.Block:
    """A loop with reductions as one without. A framework's own know nothing of NaN, and do not vectorise."""
    part = build.integer(counter, ZERO)
    assert part.type.value is not None
    trips = build.python("subtract", loop.stop, loop.start)
    start, stop = [
        build.python(
            "add",
            loop.start,
            build.python("floor_divide", build.python("multiply", trips, k), build.const(_PARTS)),
        )
        for k in (part, build.python("add", part, build.const(1)))
    ]
    variables = {var.name: var for var in walk.find(loop.body, n.Var)}
    before, first, last, after, partials = [], [], [], [], {}
    for name, ufunc in loop.reductions:
        total = variables[name]
        partials[name] = n.Var(names.new(f"part_{name}"), type=total.type)
        buffer = build.allocate([Size.of(_PARTS)], total.dtype)
        parts = n.Var(names.new(f"{name}_parts"), type=buffer.type)
        own = build.element(parts, part.type.value)
        before.append(n.Assign(parts, buffer))
        first.append(n.Assign(partials[name], neutral(ufunc, total.dtype)))
        last.append(n.Store(own, partials[name]))
        after.append(n.Assign(total, operation(ufunc, total, own)))
    sums = tuple((partials[name].name, ufunc) for name, ufunc in loop.reductions)
    inner = Independent(loop.var, start, stop, loop.step, walk.substitute(loop.body, partials), sums)
    every = part, build.const(0), build.const(_PARTS), build.const(1)
    return (
        *before,
        Independent(*every, (*first, inner, *last), threads=True),
        n.For(*every, tuple(after)),
    )


def widened(expr: n.Expr) -> n.Expr | None:
    """The operand, if this is a conversion that loses nothing, or no more than an integer does as a float64."""
    if isinstance(expr, n.Map) and expr.op == "astype" and expr.dtype in WIDE:
        inner = expr.args[0]
        if np.can_cast(inner.dtype, expr.dtype) and inner.dtype.kind != "b":
            return inner if expr.dtype != build.COMPLEX or inner.dtype == build.FLOAT else None
    return None


class ScalarPrinter(PortPrinter):
    #: The text of a function `_name` for each ufunc that the framework gets wrong.
    replacements = _SUPPORT

    def print_Choose(self, node: n.Choose) -> str:
        if (node.yes, node.no) == (build.const(True), build.const(False)):
            return self(node.test)
        if node.yes == build.const(True):
            return Code.at(OR, f"{within(NOT, self(node.test))} or {within(NOT, self(node.no))}")
        return super().print_Choose(node)

    def supporting(self, name: str, *args: str) -> str:
        """A call of one of `replacements`, which is added to the file."""
        self.support[name] = self.replacements[name]
        return call(f"_{name}", *args)

    def to_numpy(self, text: str, value: n.Expr) -> str:
        return text if value.ndim or value.type.weak else call(self.dtype(value.dtype), text)

    def print_Const(self, node: n.Const) -> str:
        if node.name:
            return node.name
        shortest = float(str(node.value)) if node.dtype == np.float32 else np.asarray(node.value).item()
        text = self.number(shortest)
        return text if node.dtype in WIDE else call(self.dtype(node.dtype), text)

    def cast(self, value: n.Expr, to: n.Type) -> str:
        narrows = (
            value.dtype.kind in "iu" and to.dtype.kind in "iu" and to.dtype.itemsize <= value.dtype.itemsize
        )
        return call(self.dtype(to.dtype), self.loosely(value) if narrows else self(value))

    def print_Map(self, node: n.Map) -> str:
        if node.op == "astype":
            return self.cast(node.args[0], node.type)
        text = self.operation(node, self.operands(node))
        return text if self.is_exact(node) else call(self.dtype(node.dtype), text)

    def is_exact(self, node: n.Map) -> bool:
        """Whether the framework's own result has the node's dtype."""
        return node.dtype in WIDE or (
            node.dtype.kind in "fc" and node.op in ("add", "subtract", "multiply", "negative")
        )

    def loosely(self, expr: n.Expr) -> str:
        if isinstance(expr, n.Map) and expr.op != "astype" and expr.dtype.kind in "iu":
            return self.operation(expr, self.operands(expr))
        return self(expr)

    def operands(self, node: n.Map) -> list[str]:
        """Without the conversions that the compiler makes by itself."""
        args = list(node.args)
        if node.op in _PROMOTING:
            position = next((k for k in (1, 0) if widened(args[k]) is not None), None)
            if position is not None:
                args[position] = widened(args[position]) or args[position]
            if node.op == "divide" and (first := widened(args[0])) is not None:
                args[0] = first if first.dtype == args[1].dtype == build.INT else args[0]
        texts = [*map(self.loosely if node.op in _MODULAR and node.args == tuple(args) else self, args)]
        for position, arg in enumerate(args):
            literal = arg.args[0] if isinstance(arg, n.Map) and arg.op == "astype" else arg
            small = arg.dtype.kind in "iu" and arg.dtype.itemsize < 8 and node.op in build.OPERATORS
            if small and isinstance(literal, n.Const) and literal.dtype.kind in "iu" and not literal.name:
                texts[position] = self.number(int(literal.value))
        return texts

    def operation(self, node: n.Map, args: list[str]) -> str:
        op, last = node.op, node.args[-1]
        known: Any = last.value if isinstance(last, n.Const) else None
        # Few know how tightly these bind.
        if op in _LOGICAL or op.startswith("bitwise") or op.endswith("shift"):
            args = [
                text if isinstance(arg, n.Map) and arg.op == op else within(UNARY, text)
                for arg, text in zip(node.args, args, strict=True)
            ]
        if op in _LOGICAL:
            return infix(_LOGICAL[op], *args)
        if op == "logical_not":
            return Code.at(NOT, f"not {within(NOT, args[0])}")
        if op == "power" and node.dtype.kind in "fc" and known in (0.5, 2, 3, 4):
            return call("np.sqrt", args[0]) if known == 0.5 else infix("**", args[0], str(int(known.real)))
        if op in ("left_shift", "right_shift") and not node.type.weak and known not in range(64):
            return self.supporting(op, *args)
        if op in build.OPERATORS:
            symbol = build.OPERATORS[op][0]
            return infix(symbol, *args) if len(args) == 2 else Code.at(UNARY, symbol + within(UNARY, args[0]))
        if op in ("real", "imag"):
            return f"{within(ATOM, args[0])}.{op}"
        if op in ("min", "max") or (op in ("minimum", "maximum") and node.dtype.kind in "iu"):
            return call(op[:3], *args)
        if op in build.SPECIAL_FUNCTIONS:
            return call(f"math.{op}", *args)
        return call("abs" if op == "absolute" else f"np.{op}", *args)

    def print_Store(self, node: n.Store) -> list[str]:
        """To store a number converts it."""
        inner = widened(node.value)
        return self.assignment(
            node.target, node.value, self.loosely(node.value) if inner is None else self(inner)
        )

    def print_Assign(self, node: n.Assign) -> list[str]:
        return self.assignment(node.target, node.value, self(node.value))

    def assignment(self, target: n.Expr, value: n.Expr, text: str) -> list[str]:
        left = self(target)
        if isinstance(value, n.Map) and (update := build.update_of(target, value)):
            symbol, other = build.OPERATORS[update[0]][0], self.operands(value)[1]
            if text == infix(symbol, left, other):
                return [f"{left} {symbol}= {other}"]
        return [f"{left} = {text}"]

    def print_Check(self, node: n.Check) -> list[str]:
        message = f"this port assumes that the lengths of the arrays in line {node.place.line} of the original agree"
        test = build.python("not_equal", node.left, node.right)
        return self.block((n.If(test, (n.Raise("ValueError", message),)),))

    def print_Independent(self, node: Independent) -> list[str]:
        return self.print_For(node)

    def print_Accumulate(self, node: Accumulate) -> list[str]:
        return self.print_Assign(node)
