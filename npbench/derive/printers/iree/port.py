"""IREE: JAX's port, whose StableHLO is compiled by IREE for this CPU in place of XLA."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

from npbench.derive.core import nodes as n
from npbench.derive.lowerings import values
from npbench.derive.lowerings.values import nodes as v
from npbench.derive.printers.iree import running
from npbench.derive.printers.jax import library
from npbench.derive.printers.jax.file import RESERVED, JaxPrinter, quoted
from npbench.derive.printers.python import call
from npbench.derive.reader.target import Target

_IMPORTS = {"os": "import os", "Any": "from typing import Any", "functools": "import functools"}
_RESERVED = RESERVED | {*_IMPORTS, "FLAGS", "_device", "_to_device", "_built", "_iree"}
# For these JAX calls LAPACK or one of XLA's own routines.
_OF_XLA = ("linalg.", "scipy.", "fft.", "convolve", "correlate")


def _has(name: str, arguments: Mapping[str, Any]) -> bool:
    return not name.startswith(_OF_XLA) and library.has(name, arguments)


def port(read: Callable[[Target], n.Program]) -> str:
    """`read` reads the reference."""
    options = values.Options(static_shapes=True, lenient=True)
    return IreePrinter(values.lower(read, Target(_has, _RESERVED), options)).text()


class IreePrinter(JaxPrinter):
    title = "IREE"
    imports = JaxPrinter.imports | _IMPORTS
    reserved = _RESERVED
    scatters_blocks = False  # IREE rejects many of the scatters that JAX makes.

    def description(self) -> str:
        return f"{super().description()} JAX traces it, and the first call with new shapes compiles it."

    def preamble(self) -> list[str]:
        text = inspect.getsource(running)
        return [*super().preamble(), "", text[text.index("FLAGS = ") :]]

    def prepared(self, function: n.Function) -> n.Function:
        """What JAX's printer does here is for XLA."""
        return function

    def decorators(self, function: n.Function) -> list[str]:
        if self.name_in_program(function) != self.compiled:
            return []
        static = quoted([one.name for one in function.params if isinstance(one, v.Known)])
        return [f"@{call('partial', '_iree', static=static)}" if static else "@_iree"]

    def to_framework(self, text: str, param: n.Var) -> str:
        return call("_to_device", text)
