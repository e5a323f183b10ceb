"""A port for Numba: `njit` functions of scalar loops, with BLAS and LAPACK for what is large."""

import dataclasses
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import ZERO, Size
from npbench.derive.lowerings.loops.elements import operation
from npbench.derive.lowerings.loops.entry import lower
from npbench.derive.lowerings.loops.nodes import Accumulate, Independent, Options
from npbench.derive.lowerings.loops.reductions import neutral
from npbench.derive.printers import host
from npbench.derive.printers.port_file import IMPORTS
from npbench.derive.printers.python import call
from npbench.derive.printers.scalar import ScalarPrinter, inlined_temporaries, refuse_odd_dtypes, widened
from npbench.derive.reader.entry import read_benchmark
from npbench.derive.reader.target import Target
from npbench.suites.benchmark import Benchmark

_NAMES = ("njit", "objmode", "prange", "uint64")
_ADD = '''\
@njit(fastmath={"reassoc", "nsz"})
def _add(total, term):
    """One step of a sum. Its order is left open, as it is in NumPy, so that the loop vectorises."""
    return total + term'''
# A sum that threads share is made in this many parts, so that it does not depend on the number of threads.
_PARTS = 64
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
    _has, frozenset({*_NAMES, "_add", "_left_shift", "_right_shift"}), calls_back=True, loops_are_fast=True
)


def port(bench: Benchmark, data: dict[str, Any], parallel: bool) -> str:
    return text_of(read_benchmark(bench, data, TARGET), parallel)


def text_of(program: n.Program, parallel: bool) -> str:
    refuse_odd_dtypes(program, "Numba")
    options = Options(views=True, negative_indices=True, copies=True, threads=parallel)
    return NumbaPrinter(inlined_temporaries(lower(program, options))).text()


class NumbaPrinter(ScalarPrinter):
    title = "Numba"
    imports = IMPORTS | {"njit": "from numba import njit"}
    replacements = {name: f"@njit\n{text}" for name, text in ScalarPrinter.replacements.items()} | {
        "add": _ADD
    }

    def __init__(self, program: n.Program) -> None:
        super().__init__(program)
        #: The loop that is being printed, if it has no other inside it.
        self.innermost: n.For | None = None
        self.names, self.part = walk.Names(), ""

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

    # Arrays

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
        lines = super().print_For(node)
        self.innermost = None
        return lines

    def print_Independent(self, node: Independent) -> list[str]:
        if not node.threads:
            return self.print_For(node)
        if node.reductions:
            return self.block(self._in_parts(node))
        header, *body = self.print_For(node)
        if _may_be_unsigned(node):
            return [header.replace(" in range(", " in prange(", 1), *body]
        # The counter of a `prange` is unsigned, and would spoil arithmetic with signed numbers.
        name, unsigned = node.var.name, f"{node.var.name}_"
        while unsigned in self.names.taken:
            unsigned += "_"
        header = header.replace(f"for {name} in range(", f"for {unsigned} in prange(", 1)
        return [header, f"    {name} = np.int64({unsigned})", *body]

    def _in_parts(self, loop: Independent) -> n.Block:
        """Numba's own reductions know nothing of NaN, and do not vectorise."""
        part = build.integer(self.part, ZERO)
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
            partials[name] = n.Var(self.names.new(f"part_{name}"), type=total.type)
            buffer = build.allocate([Size.of(_PARTS)], total.dtype)
            parts = n.Var(self.names.new(f"{name}_parts"), type=buffer.type)
            own = build.element(parts, part.type.value)
            before.append(n.Assign(parts, buffer))
            first.append(n.Assign(partials[name], neutral(ufunc, total.dtype)))
            last.append(n.Store(own, partials[name]))
            after.append(n.Assign(total, operation(ufunc, total, own)))
        inner = n.For(loop.var, start, stop, loop.step, walk.substitute(loop.body, partials))
        every = part, build.const(0), build.const(_PARTS), build.const(1)
        return (
            *before,
            Independent(*every, (*first, inner, *last), threads=True),
            n.For(*every, tuple(after)),
        )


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
