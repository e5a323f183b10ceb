"""Cython: scalar loops over typed memoryviews, with OpenMP, in a file that compiles itself when it is imported."""

import contextlib
import dataclasses
from collections.abc import Callable

from npbench.derive.core import nodes as n
from npbench.derive.lowerings.loops.entry import lower
from npbench.derive.lowerings.loops.nodes import Options
from npbench.derive.printers.cython.file import RESERVED, CythonPrinter
from npbench.derive.printers.scalar import inlined_temporaries, passing_constants, refuse_odd_dtypes
from npbench.derive.reader.target import Target
from npbench.errors import Unsupported

_TARGET = Target(reserved=RESERVED, calls_back=True, loops_are_fast=True)


def port(read: Callable[[Target], n.Program]) -> str:
    """`read` reads the reference."""
    # A helper may return a view, which needs none once the helper is written out.
    with contextlib.suppress(Unsupported):
        return _text(read(_TARGET))
    return _text(read(dataclasses.replace(_TARGET, keeps_helpers=False)))


def _text(program: n.Program) -> str:
    refuse_odd_dtypes(program, "Cython")
    lowered = lower(program, Options(threads=True))
    return CythonPrinter(passing_constants(inlined_temporaries(lowered))).text()
