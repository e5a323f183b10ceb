"""A port for Numba: `njit` functions of scalar loops, with BLAS and LAPACK for what is large."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.example import examples
from npbench.derive.lowerings.loops.dependence import elements
from npbench.derive.lowerings.loops.entry import lower
from npbench.derive.lowerings.loops.nests import is_innermost
from npbench.derive.lowerings.loops.nodes import Accumulate, Independent, Options
from npbench.derive.printers import host
from npbench.derive.printers.numba import angles, support
from npbench.derive.printers.port_file import IMPORTS
from npbench.derive.printers.python import call, infix
from npbench.derive.printers.scalar import (
    ScalarPrinter,
    in_parts,
    inlined_temporaries,
    refuse_odd_dtypes,
    widened,
)
from npbench.derive.reader.entry import read_benchmark
from npbench.derive.reader.target import Target
from npbench.suites.benchmark import Benchmark

_NAMES = ("njit", "objmode", "prange", "uint64")
_LARGE = 2**22  # bytes
_SHORTEST_VECTOR = 16  # steps of a loop
_LAPACK = {"linalg.inv": 1, "linalg.cholesky": 1, "linalg.det": 1, "linalg.solve": 2, "linalg.eigvalsh": 1}
_LAPACK |= {"linalg.eigh": 1, "linalg.qr": 1, "linalg.pinv": 1, "linalg.slogdet": 1, "linalg.svd": 1}


def _has(name: str, arguments: Mapping[str, Any]) -> bool:
    """Numba's `linalg` takes few options, no stacks, no integers and no mixed dtypes."""
    arrays = [one for key, one in arguments.items() if key not in ("full_matrices", "compute_uv")]
    if _LAPACK.get(name) != len(arrays) or not all(isinstance(one, n.Expr) for one in arrays):
        return False
    return arrays[0].ndim == 2 and all(
        one.ndim in (1, 2) and one.dtype == arrays[0].dtype and one.dtype.char in "fdFD" for one in arrays
    )


TARGET = Target(
    _has, support.NAMES | {*_NAMES, "_left_shift", "_right_shift"}, calls_back=True, loops_are_fast=True
)


def port(bench: Benchmark, data: dict[str, Any], parallel: bool) -> str:
    return text_of(read_benchmark(bench, data, TARGET), parallel)


def text_of(program: n.Program, parallel: bool) -> str:
    refuse_odd_dtypes(program, "Numba")
    options = Options(
        views=True, negative_indices=True, copies=True, threads=parallel, fast_sums=True, joins_parts=True
    )
    return NumbaPrinter(angles.with_small_angles(inlined_temporaries(lower(program, options)))).text()


class NumbaPrinter(ScalarPrinter):
    title = "Numba"
    imports = IMPORTS | support.IMPORTS | {"njit": "from numba import njit"}
    replacements = {
        name: f"@njit\n{text}" for name, text in ScalarPrinter.replacements.items()
    } | support.TEXTS

    def __init__(self, program: n.Program) -> None:
        super().__init__(program)
        #: The loop that is being printed, if it has no other inside it.
        self.innermost: n.For | None = None
        #: Whether that loop could use vectors.
        self.has_vectors = False
        self.names, self.part = walk.Names(), ""
        self.examples = examples(program)

    def text(self) -> str:
        text = super().text()
        used = ["njit", *(name for name in _NAMES[1:] if re.search(rf"(?<![\w.]){name}\(", text))]
        return text.replace("from numba import njit", f"from numba import {', '.join(used)}", 1)

    def decorators(self, function: n.Function) -> list[str]:
        """`parallel=True` would also let Numba rewrite allocations and matrix products."""
        threads = any(loop.threads for loop in walk.find(function.body, Independent))
        return [call("@njit", error_model='"numpy"', parallel='{"prange": True}' if threads else None)]

    def function(self, function: n.Function) -> list[str]:
        self.names = walk.Names.within(function, self.program)
        self.part = self.names.new("part", "share")
        return super().function(function)

    def is_exact(self, node: n.Map) -> bool:
        if node.dtype == np.float32:
            return node.op not in ("power", "floor_divide", "remainder", *build.SPECIAL_FUNCTIONS)
        return super().is_exact(node)

    def supporting(self, name: str, *args: str) -> str:
        self.support |= {one: self.replacements[one] for one in support.needed(name)}
        return call(f"_{name}", *args)

    def operation(self, node: n.Map, args: list[str]) -> str:
        op, last = node.op, node.args[-1]
        if op == "power" and node.dtype.kind == "f" and isinstance(last, n.Const) and not last.name:
            if text := _without_pow(args[0], float(last.value)):
                return text
        if node.dtype.kind == "c" and (text := self._of_complex(node, args)):
            return text
        if not self.has_vectors:
            return super().operation(node, args)
        if op == "absolute" and last.dtype.kind == "c" and isinstance(last, n.Var | n.Index):
            op, args = "hypot", [f"{args[0]}.real", f"{args[0]}.imag"]
        if op not in (*support.VECTORISED, *angles.NEAR.values()) or node.dtype.kind != "f":
            return super().operation(node, args)
        if node.dtype == build.FLOAT:
            return self.supporting(op, *args)
        if f"{op}32" in support.TEXTS:
            return self.supporting(f"{op}32", *args)
        return call("np.float32", self.supporting(op, *(call("np.float64", arg) for arg in args)))

    def _of_complex(self, node: n.Map, args: list[str]) -> str | None:
        """Numba's own powers, quotients and exponentials have branches and calls, and its quotients raise."""
        last = node.args[-1]
        if node.op == "complex":
            return call("complex", *args)
        if node.op == "power" and isinstance(last, n.Const) and last.value in range(2, 9):
            times = int(last.value.real)
            return (
                call("np.square", args[0]) if times == 2 else self.supporting("raised", args[0], str(times))
            )
        if node.op == "divide" and not node.type.weak:
            return self.supporting("quotient", *args)
        if node.op == "exp" and self.has_vectors and node.dtype == build.COMPLEX:
            return self.supporting("complex_exp", *args)
        return None

    def print_Assign(self, node: n.Assign) -> list[str]:
        name = node.target.name
        match node.value:
            case n.Allocate(fill=fill) if self._is_large(node.value):
                empty = self.supporting("large", self(dataclasses.replace(node.value, fill=None)))
                return [f"{name} = {empty}", *([] if fill is None else [f"{name}.fill({self(fill)})"])]
            case n.Map("maximum" | "minimum" as op, (node.target, term)) if term.dtype.kind == "f" and (
                name in dict(getattr(self.innermost, "reductions", ()))
            ):
                return [f"{name} = {self.supporting(op, name, self(term))}"]
        return super().print_Assign(node)

    # Arrays

    def _is_large(self, array: n.Expr) -> bool:
        example = self.examples[self.name_in_program(self.current)]
        return example.count(array.shape) * array.dtype.itemsize >= _LARGE

    def print_Matmul(self, node: n.Matmul) -> str:
        if node.ndim == 2 and self._is_large(node):
            return self.supporting("large_product", self(node.left), self(node.right))
        return super().print_Matmul(node)

    def print_Index(self, node: n.Index) -> str:
        if node.ndim:
            return super().print_Index(node)
        indices = [
            call("uint64", self.item(one)) if self._is_checked(one) else self.item(one) for one in node.items
        ]
        return f"{self.atom(node.array)}[{', '.join(indices)}]"

    def _is_checked(self, item: n.Item) -> bool:
        """Whether LLVM would keep a needless test for a negative index in an inner loop, and so not vectorise it."""
        loop = self.innermost
        if loop is None or not isinstance(item, n.At) or item.position is None:
            return False
        if item.position != item.index.type.value or loop.var.name not in walk.reads(item.index):
            return False
        if getattr(loop, "threads", False):
            return item.index != loop.var or loop.start != build.const(0)
        counts_up = isinstance(loop.start, n.Const) and loop.step == build.const(1)
        return not (
            counts_up
            and loop.var.type.value is not None
            and (item.position - loop.var.type.value).is_constant
        )

    def print_Transpose(self, node: n.Transpose) -> str:
        return (
            super().print_Transpose(node)
            if node.ndim == 2
            else f"{self.atom(node.array)}.transpose({node.axes})"
        )

    def print_Reshape(self, node: n.Reshape) -> str:
        """Numba reshapes only what is contiguous, and another call's argument may not be."""
        root, text = walk.root(node), self.atom(node.array)
        values = [one.value for one in walk.find(self.current, n.Assign) if one.target == root]
        if root in self.current.params or any(
            isinstance(value, (n.Var, n.Invoke, *n.VIEWS)) for value in values
        ):
            text = call("np.ascontiguousarray", text)
        return call(f"{text}.reshape", *map(self, node.lengths))

    def print_Sort(self, node: n.Sort) -> str:
        return (
            call("np.argsort", self(node.array), kind='"mergesort"')
            if node.indices
            else super().print_Sort(node)
        )

    def print_Library(self, node: n.Library) -> str:
        options = {key: given for key, given in node.arguments if not isinstance(given, n.Expr)}
        arrays = [self(given) for key, given in node.arguments if key not in options]
        is_values = not options.get("compute_uv", True)
        is_reduced = is_values or not options.get("full_matrices", True)
        text = call(f"np.{node.name}", *arrays, *["False"] * is_reduced) + "[1]" * is_values
        return call("np.ascontiguousarray", text) if node.ndim > 1 else text

    def print_Call(self, node: n.Call) -> list[str]:
        """LAPACK gives its matrices in Fortran's order."""
        if isinstance(node.call, n.Invoke | n.Host):
            return super().print_Call(node)
        lines = super().print_Call(dataclasses.replace(node, call=build.retyped(node.call, shape=())))
        return lines + [
            f"{one.name} = np.ascontiguousarray({one.name})" for one in node.targets if one.ndim > 1
        ]

    def call_back(self, function: str, node: n.Host, targets: Sequence[n.Var]) -> str:
        """`objmode` is kept in a function of its own, since it cannot share one with `prange`."""
        given = host.operands(node)
        args = [f"given_{number + 1}" for number in range(len(given))]
        types = {f"found_{number + 1}": _type_name(one) for number, one in enumerate(targets)}
        found = ", ".join(types)
        lines = [
            "@njit",
            f"def {call(f'{function}_in_python', *args)}:",
            f"    with {call('objmode', **types)}:",
        ]
        lines += [f"        {f'{found} = ' * bool(found)}{call(function, *args)}", f"    return {found}"]
        self.support[f"{function}_in_python"] = "\n".join(lines)
        return call(f"{function}_in_python", *map(self, given))

    # Loops

    def print_Accumulate(self, node: Accumulate) -> list[str]:
        assert isinstance(node.value, n.Map)
        return [f"{node.target.name} = {self.supporting('add', *self.operands(node.value))}"]

    def print_For(self, node: n.For) -> list[str]:
        self.innermost = None if any(walk.find(node.body, n.For)) else node
        self.has_vectors = angles.may_use_own_functions(node)
        header, *body = super().print_For(node)
        self.innermost, self.has_vectors = None, False
        if not getattr(node, "threads", False) and any(self._mixes_rows(one, node) for one in node.body):
            body.insert(0, f"    {node.var.name} = {self.supporting('each_time', node.var.name)}")
        return [header, *body]

    def _mixes_rows(self, inner: n.Stmt, outer: n.For) -> bool:
        """Whether it is a vector loop that writes one row of an array from another, which the outer loop picks."""
        if not isinstance(inner, Independent) or inner.threads or not is_innermost(inner):
            return False
        if self.examples[self.name_in_program(self.current)].trips(inner) < _SHORTEST_VECTOR:
            return False
        along = [one for one in elements(inner) if inner.var.name in walk.reads(one.items[-1])]
        written = {one.target for one in walk.find(inner, n.Store)}
        return any(
            one.array == other.array
            and one.items[:-1] != other.items[:-1]
            and outer.var.name in walk.reads(one.items[:-1])
            for one in along
            if one in written
            for other in along
        )

    def print_Independent(self, node: Independent) -> list[str]:
        if not node.threads:
            return self.print_For(node)
        if node.reductions:
            return self.block(in_parts(node, self.names, self.part))
        header, *body = self.print_For(node)
        if _may_be_unsigned(node):
            return [header.replace(" in range(", " in prange(", 1), *body]
        # The counter of a `prange` is unsigned, and would spoil arithmetic with signed numbers.
        name, unsigned = node.var.name, f"{node.var.name}_"
        while unsigned in self.names.taken:
            unsigned += "_"
        header = header.replace(f"for {name} in range(", f"for {unsigned} in prange(", 1)
        return [header, f"    {name} = np.int64({unsigned})", *body]


def _without_pow(base: str, exponent: float) -> str | None:
    """Small whole powers are products, and the halves between them take a root."""
    if abs(exponent) in (1.5, 2.5) or exponent == -0.5:
        base, exponent = call("np.sqrt", base), 2 * exponent
    elif not (exponent.is_integer() and 0 < abs(exponent) <= 12):
        return None
    if exponent < 0:
        base = infix("/", "1.0", base)
    return base if abs(exponent) == 1 else infix("**", base, str(int(abs(exponent))))


def _type_name(value: n.Expr) -> str:
    axes = f"[{':, ' * (value.ndim - 1)}::1]" if value.ndim else ""
    return f'"{value.dtype.name.replace("bool", "boolean")}{axes}"'


def _may_be_unsigned(loop: n.For) -> bool:
    """Whether its counter is only ever an index, or meets a signed integer, which makes the result signed."""
    harmless = sum(item.index == loop.var for item in walk.find(loop.body, n.At))
    for node in walk.find(loop.body, n.Map):
        mixes = node.op in ("add", "subtract", "multiply") and node.dtype == build.INT
        signed = all(widened(arg) is None for arg in node.args)
        harmless += node.args.count(loop.var) == 1 and (node.op == "astype" or (mixes and signed))
    return harmless == sum(var == loop.var for var in walk.find(loop.body, n.Var))
