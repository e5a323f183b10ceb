"""A port for Pythran: scalar loops with their export line, in a file that compiles itself when it is imported.

Pythran's own command could compile neither `drop_in` nor the file's choice of flags.
"""

import contextlib
import dataclasses
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.lowerings.loops.elements import convert, number
from npbench.derive.lowerings.loops.entry import lower
from npbench.derive.lowerings.loops.nodes import Accumulate, Independent, Options
from npbench.derive.printers import port_file, pythran_support
from npbench.derive.printers.python import call, infix
from npbench.derive.printers.scalar import (
    ScalarPrinter,
    inlined_temporaries,
    passing_constants,
    refuse_odd_dtypes,
    widened,
)
from npbench.derive.reader.target import Target
from npbench.errors import Unsupported

#: The line that ends what Pythran compiles, and the function that has it compiled.
END = "# Pythran compiles what is above this line."
BUILDER = "_compiled"
_BUILD = f'''\
{END}

FLAGS = [
    "-O3",
    "-march=native",
    "-ffp-contract=off",  # Round each operation, as NumPy does.
    "-fno-trapping-math",  # Vectorise loops with branches. It changes no value.
    "-fopenmp-simd",  # Vectorise the sums that are marked.
    "-D__FAST_MATH__",  # Only makes glibc offer its vectorised exp, sin and so on.
]
# Pythran's other passes move and drop statements without seeing every write through a second name.
PASSES = ["pythran.optimizations.Square"]


def {BUILDER}():
    """The functions above as an extension module, which is built once and kept in __pycache__."""
    import hashlib
    import importlib.util
    import pathlib

    file = pathlib.Path(__file__)
    name = f"{{file.stem}}_{{hashlib.sha256(file.read_bytes()).hexdigest()[:12]}}"
    library = file.parent / "__pycache__" / (name + importlib.machinery.EXTENSION_SUFFIXES[0])
    if not library.exists():
        import pythran

        library.parent.mkdir(exist_ok=True)
        source = file.read_text("utf-8").partition("\\n# Pythran compiles")[0]
        pythran.compile_pythrancode(name, source, opts=PASSES, output_file=str(library), extra_compile_args=FLAGS)
    return importlib.util.module_from_spec(importlib.util.spec_from_file_location(name, library))'''
# It keeps the compiler from seeing that an index is not negative, so only the files that need it have it.
_WRAP = '    "-fwrapv",  # NumPy\'s integers wrap around.\n'
_REPLACEMENTS = ScalarPrinter.replacements | pythran_support.FUNCTIONS
_RESERVED = frozenset({BUILDER, "FLAGS", "PASSES", *(f"_{name}" for name in _REPLACEMENTS)})
_TARGET = Target(reserved=_RESERVED, loops_are_fast=True, takes_long_recipes=False)
_PYTHON_TYPES = {"b": "bool", "i": "int", "f": "float", "c": "complex"}
_WIDEST = {"i": build.INT, "u": build.INT, "f": build.FLOAT}
# Of helpers that return arrays. The memory that Pythran needs for their types multiplies with each call in a chain.
_MOST_ARRAY_CALLS = 4
# They give one of their operands.
_CHOICES = ("maximum", "minimum", "max", "min", "fmax", "fmin")


def port(read: Callable[[Target], n.Program]) -> str:
    """`read` reads the reference."""
    # A helper may return a view, which needs none once the helper is written out.
    with contextlib.suppress(Unsupported):
        program = read(_TARGET)
        called = (program.function(call.name) for call in walk.find(program.functions, n.Invoke))
        if sum(any(result.ndim for result in helper.results) for helper in called) <= _MOST_ARRAY_CALLS:
            return _text(program)
    return _text(read(dataclasses.replace(_TARGET, keeps_helpers=False)))


def _text(program: n.Program) -> str:
    refuse_odd_dtypes(program, "Pythran")
    # Pythran renames a variable that is used again for another value, but not in an OpenMP directive.
    lowered = lower(program, Options(negative_indices=True, own_sums=True))
    return PythranPrinter(passing_constants(inlined_temporaries(lowered))).text()


def export_type(dtype: np.dtype[Any], ndim: int, weak: bool) -> str:
    if weak and dtype.kind in _PYTHON_TYPES:
        return _PYTHON_TYPES[dtype.kind]
    axes = f"[{', '.join([':'] * ndim)}]" if ndim else ""
    # Without the order, Pythran compiles the kernel for every way to transpose its matrices.
    return f"{dtype.name}{axes}{' order(C)' if ndim == 2 else ''}"


def _may_overflow(program: n.Program) -> bool:
    """Whether it computes with integers that are not sizes, or with large ones."""
    return any(
        one.type.value is None
        if isinstance(one, n.Map)
        else isinstance(one, n.Const) and abs(int(one.value)) > 2**16
        for one in walk.find(program.functions, n.Expr)
        if one.dtype.kind in "iu"
    )


class PythranPrinter(ScalarPrinter):
    title = "Pythran"
    replacements = _REPLACEMENTS

    # The file

    def description(self) -> str:
        return f"{super().description()} The first import compiles the file, which needs a C++ compiler."

    def text(self) -> str:
        entry, wrapped = self.program.entry, self.needs_wrapper()
        if wrapped:
            entry = dataclasses.replace(entry, name=f"_{entry.name}")
        functions = self.functions([*self.program.functions[:-1], entry])
        types = (export_type(param.dtype, param.ndim, param.type.weak) for param in entry.params)
        functions[-1] = f"# pythran export {call(entry.name, *types)}\n{functions[-1]}"
        outside = self.program.constants.items()
        numbers = [f"{name} = {self(build.const(value))}" for name, value in outside if not np.ndim(value)]
        arrays = [self.definition(name) for name, value in outside if np.ndim(value)]
        in_python = [
            "\n".join([*arrays, f"{entry.name} = {BUILDER}().{entry.name}"]),
            *self.around(),
            "\n".join(self.wrapper(entry)) if wrapped else "",
            port_file.ASSUME * bool(self.assumptions()),
            "\n".join(self.drop_in()),
        ]
        early = {name: self.imports[name] for name in ("np", "math")}  # Pythran would refuse the others.
        used = set(re.findall(r"(\w+)[.(]", "".join(in_python))) - early.keys()
        late = "\n".join(line for name, line in self.imports.items() if name in used)
        building = _BUILD.replace("\n]\n", f"\n{_WRAP * _may_overflow(self.program)}]\n", 1)
        parts = ["\n".join(numbers), *self.support.values(), *functions, building, late, *in_python]
        return port_file.assembled(self.header(), early, parts)

    def constant(self, value: Any, text: str) -> str:
        return text if value.flags.c_contiguous else self.to_framework(text, None)

    def to_framework(self, text: str, param: n.Var | None) -> str:
        return call("np.ascontiguousarray", text)

    def copies(self) -> bool:
        return True

    def supporting(self, name: str, *args: str) -> str:
        for needed in re.findall(r"[ (]_(\w+)\(", self.replacements[name])[1:]:
            self.support[needed] = self.replacements[needed]
        return super().supporting(name, *args)

    def print_Comment(self, node: n.Comment) -> list[str]:
        """Pythran would take some comments for its own directives."""
        return [re.sub(r"^#\s*(?=omp|pythran|Pythran compiles)", "# - ", node.text)]

    # Numbers

    def number(self, value: Any) -> str:
        """Pythran's literals stop at 2**63 - 1. Only a uint64 is larger, and its conversion undoes the wrapping."""
        if type(value) is int and abs(value) == 2**63:
            return infix("-", super().number(1 - 2**63), "1")
        return super().number(value - 2**64 if type(value) is int and value > 2**63 else value)

    def operands(self, node: n.Map) -> list[str]:
        """C++ takes a complex number and a float only in arithmetic, and an unsigned and a signed one wrongly."""
        unsigned = any((inner := widened(arg)) is not None and inner.dtype.kind == "u" for arg in node.args)
        if unsigned or (node.dtypes[0].kind == "c" and node.op in build.COMPARISONS):
            return [*map(self, node.args)]
        return super().operands(node)

    def operation(self, node: n.Map, args: list[str]) -> str:
        op, last, dtype = node.op, node.args[-1], node.dtypes[0]
        is_integer = dtype.kind in "iu"
        positive = is_integer and isinstance(last, n.Const) and last.value > 0
        if positive and (op in ("floor_divide", "remainder") or (op == "power" and last == build.const(2))):
            return super().operation(node, args)
        if (
            (name := "integer_" * is_integer + op) in self.replacements
            and dtype.kind != "c"
            and "shift" not in op
        ):
            kind = dtype if dtype == np.uint64 or (not is_integer and op in _CHOICES) else _WIDEST[dtype.kind]
            return self.supporting(name, *(self(convert(arg, kind)) for arg in node.args))
        if op in ("min", "max", "minimum", "maximum", "fmin", "fmax") and is_integer:
            return call("min" if "min" in op else "max", *map(self, node.args))
        if op in ("positive", "exp2"):
            return args[0] if op == "positive" else infix("**", self(number(2, dtype)), args[0])
        if op == "float_power":
            return infix("**", *args)
        return super().operation(node, args)

    def is_exact(self, node: n.Map) -> bool:
        if node.dtype == np.float32 and node.op in (*_CHOICES, "exp", "log", "sqrt", "sin", "cos", "tanh"):
            return True
        return super().is_exact(node)

    # Arrays

    def item(self, item: n.Item) -> str:
        assert isinstance(item, n.At)
        return self(item.index) if item.index.dtype == build.INT else call("int", self(item.index))

    def lengths(self, lengths: Sequence[n.Expr]) -> str:
        return super().lengths([convert(length, build.INT) for length in lengths])

    def print_Matmul(self, node: n.Matmul) -> str:
        return self.supporting("matmul", self(node.left), self(node.right))

    def print_Sort(self, node: n.Sort) -> str:
        if node.indices or node.dtype.kind == "f":
            return self.supporting("argsort" if node.indices else "sort", self(node.array))
        return call("np.sort", self(node.array))

    def print_For(self, node: n.For) -> list[str]:
        lines = super().print_For(node)
        if not isinstance(node, Independent) or any(walk.find(node.body, n.For)):
            return lines
        names = [name for name, _ in node.reductions]
        if any(walk.find(node.body, Accumulate)) and all(self._is_sum(*one, node) for one in node.reductions):
            return [f"# omp simd reduction(+:{', '.join(names)})", *lines]
        return lines

    def _is_sum(self, name: str, ufunc: str, loop: n.For) -> bool:
        """Whether OpenMP can add it up, and Pythran will leave its name alone."""
        inside, everywhere = (
            [one.target for one in walk.find(body, n.Assign) if one.target.name == name]
            for body in (loop.body, self.current.body)
        )
        others = walk.assigned(list(walk.find(self.current.body, n.Call))) | {
            one.name for one in self.current.params
        }
        return (
            ufunc == "add"
            and inside[0].dtype.kind != "c"
            and len(everywhere) == len(inside) + 1
            and name not in others
        )
