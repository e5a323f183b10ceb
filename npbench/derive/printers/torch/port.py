"""From a reference to the text of its torch port."""

import dataclasses
from collections.abc import Callable

from npbench.derive.core import nodes as n
from npbench.derive.core import walk
from npbench.derive.lowerings.arrays.lower import lower
from npbench.derive.lowerings.arrays.reversal import CrossesCall
from npbench.derive.printers.torch import graphs, library
from npbench.derive.printers.torch.printer import TorchPrinter
from npbench.derive.printers.torch.support import SUPPORT
from npbench.derive.reader.target import Target

# Torch clamps a slice as NumPy does, so nothing needs to be assumed of one.
_TARGET = Target(
    library.has,
    frozenset({"torch", "DEVICE", *SUPPORT}),
    assumes_bounds=False,
    calls_back=True,
    is_eager=True,
)


def port(read: Callable[[Target], n.Program], device: str, compiled: bool = False) -> str:
    """`read` gives the reference's program for a target."""
    try:
        program = lower(read(_TARGET), numpy_on_host=not compiled)
    except CrossesCall:
        program = lower(read(dataclasses.replace(_TARGET, keeps_helpers=False)), numpy_on_host=not compiled)
    if not any(one.ndim for one in walk.find(program.functions, n.Expr)):
        raise program.entry.place.refusal("there is no array here, so torch would have nothing to do")
    program, compiled_names = graphs.cut(program) if compiled else (program, set())
    return TorchPrinter(program, device, compiled_names).text()
