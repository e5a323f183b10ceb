"""A Cython port's functions and loops, and the Python file that holds and compiles them."""

import dataclasses
import inspect
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.loops.nodes import Independent
from npbench.derive.printers import host, port_file
from npbench.derive.printers.cython import building
from npbench.derive.printers.cython.expressions import Expressions, c_type
from npbench.derive.printers.python import call, docstring, indented
from npbench.derive.printers.scalar import in_parts

_DIRECTIVES = """\
# cython: boundscheck=False, wraparound=False, initializedcheck=False, cdivision=True
# cython: binding=False, auto_pickle=False"""
_INTEGERS = [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)]
_CIMPORTS = {
    "np": "import numpy as np",
    "prange": "from cython.parallel cimport prange",
    "libcomplex": "cimport libc.complex as libcomplex",
    "libm": "from libc cimport math as libm",
    "blas": "from scipy.linalg cimport cython_blas as blas",
}
_WORDS = """cdef cpdef ctypedef cimport include DEF IF ELIF ELSE NULL sizeof bint char short long double signed
    unsigned void const volatile public api inline readonly extern struct union enum packed nogil gil new by cython
    python SOURCE FLAGS os Any _module _compiled _extension _memoryviews""".split()
RESERVED = frozenset([*_CIMPORTS, *_INTEGERS, *_WORDS])


class CythonPrinter(Expressions):
    title = "Cython"
    imports = port_file.IMPORTS | {"os": "import os", "Any": "from typing import Any"}

    def __init__(self, program: n.Program) -> None:
        super().__init__(program)
        self.in_threads = False

    # The file

    def description(self) -> str:
        return (
            f"{super().description()} The first import compiles SOURCE, which needs a C compiler with OpenMP."
        )

    def functions(self, functions: Sequence[n.Function]) -> list[str]:
        texts = super().functions(functions)
        body = "\n\n\n".join([*self.compiled_support.values(), *texts])
        lines = [line for name, line in _CIMPORTS.items() if re.search(rf"\b{name}[.(]", body)]
        if integers := [name for name in _INTEGERS if re.search(rf"\b{name}\b", body)]:
            lines.append(f"from libc.stdint cimport {', '.join(integers)}")
        calls_back = any(walk.find(functions, n.Host))
        lines += ["", "python = None  # the names in the file around this"] * calls_back
        source = "\n".join([_DIRECTIVES, *lines, "", "", body]).replace("'''", "```")
        builder = inspect.getsource(building)
        name = functions[-1].name
        ending = ["_module = _compiled(SOURCE, __file__)", *["_module.python = globals()"] * calls_back]
        return [
            f"SOURCE = r'''\n{source}\n'''",
            builder[builder.index("FLAGS = ") :].rstrip(),
            "\n".join([*ending, f"{name} = _module.{name}"]),
        ]

    def constant(self, value: Any, text: str) -> str:
        return text

    def to_framework(self, text: str, param: n.Var) -> str:
        """A memoryview here takes only what is in C order and can be written to."""
        return call("np.require", text, requirements='"CAW"')

    def copies(self) -> bool:
        return True

    def call_back(self, function: str, node: n.Host, targets: Sequence[n.Var]) -> str:
        return call(f'python["{function}"]', *map(self, host.operands(node)))

    # Functions

    def needs_gil(self, node: Any) -> bool:
        """Whether it makes or names an array, raises, or calls Python."""
        return any(
            isinstance(one, n.Raise | n.Check | n.Library)
            or (isinstance(one, n.Stmt) and any(target.ndim for target in walk.targets(one)))
            or (isinstance(one, n.Invoke) and not self.is_plain_c(self.program.function(one.name)))
            for one in walk.everything(node)
        )

    def is_plain_c(self, function: n.Function) -> bool:
        threads = any(loop.threads for loop in walk.find(function.body, Independent))
        return not (threads or any(one.ndim for one in function.results) or self.needs_gil(function))

    def function(self, function: n.Function) -> list[str]:
        names = walk.Names.within(function, self.program)
        function = dataclasses.replace(function, body=self._prepared(function.body, names))
        self.current, self.place = function, function.place
        is_entry = self.name_in_program(function) == self.program.entry.name
        params = ", ".join(f"{c_type(one.dtype, one.ndim)} {one.name}" for one in function.params)
        head = f"{'def' if is_entry else self._returns(function)} {function.name}({params})"
        head += " noexcept nogil" * (not is_entry and self.is_plain_c(function))
        declared = defaultdict(list)
        for name, var in {var.name: var for var in walk.find(function.body, n.Var)}.items():
            if var not in function.params:
                declared[c_type(var.dtype, var.ndim)].append(name)
        lines = docstring(function.doc) + [f"cdef {kind} {', '.join(own)}" for kind, own in declared.items()]
        results = [
            call("np.asarray", self(one)) if one.ndim and is_entry else self(one) for one in function.results
        ]
        lines += [*self.block(function.body), f"return {', '.join(results)}".rstrip()]
        return [f"{head}:", *indented(lines)]

    def _returns(self, function: n.Function) -> str:
        kinds = [c_type(one.dtype, one.ndim) for one in function.results]
        if len(kinds) > 1:  # C's tuples cannot hold a memoryview.
            kinds = ["tuple" if any(one.ndim for one in function.results) else f"({', '.join(kinds)})"]
        return f"cdef {'inline ' * self.is_plain_c(function)}{kinds[0] if kinds else 'void'}"

    # Loops

    def _prepared(self, block: n.Block, names: walk.Names) -> n.Block:
        """With the loops in a form that Cython turns into C's. They need variables, which must be declared."""
        new: list[n.Stmt] = []
        for old in block:
            inner = {
                key: self._prepared(own, names)
                for key in ("body", "orelse")
                if (own := getattr(old, key, ()))
            }
            one: Any = dataclasses.replace(old, **inner)  # type: ignore[arg-type]
            if isinstance(one, Independent) and one.threads and self.needs_gil(one.body):
                new.append(dataclasses.replace(one, threads=False))
            elif isinstance(one, Independent) and one.threads and one.reductions:
                new += in_parts(one, names, names.new("part", "share"))
            elif isinstance(one, n.For) and not isinstance(one.step, n.Const):
                new += _counted(one, names)
            else:
                new.append(one)
        return tuple(new)

    def print_Independent(self, node: Independent) -> list[str]:
        if not node.threads:
            return self.print_For(node)
        self.in_threads = True
        loop = call("prange", *self.range_arguments(node), nogil=True, schedule='"static"')
        lines = self.suite(f"for {node.var.name} in {loop}", node.body)
        self.in_threads = False
        return lines

    def assignment(self, target: n.Expr, value: n.Expr, text: str) -> list[str]:
        """In a `prange`, `+=` would make a variable one that the threads share."""
        if (self.in_threads and isinstance(target, n.Var)) or target.dtype.kind in "bc":
            return [f"{self(target)} = {text}"]
        return super().assignment(target, value, text)

    def print_Store(self, node: n.Store) -> list[str]:
        return self.assignment(node.target, node.value, self(node.value))


def _counted(loop: n.For, names: walk.Names) -> n.Block:
    """Cython leaves a `range` to Python unless it knows the sign of the step."""
    start, step, count = (build.integer(names.new(hint)) for hint in ("start", "step", "count"))
    span = build.python("subtract", start, build.cast(loop.stop, build.INT, weak=True))
    trips = build.python("negative", build.python("floor_divide", span, step))
    position = n.Assign(loop.var, build.python("add", start, build.python("multiply", step, count)))
    return (
        n.Assign(start, loop.start),
        n.Assign(step, loop.step),
        n.For(count, build.const(0), trips, build.const(1), (position, *loop.body), place=loop.place),
    )
