"""The passes of the lowering, in their order."""

from collections.abc import Mapping
from typing import Any

from npbench.derive.core import nodes as n
from npbench.derive.lowerings.loops.nodes import Options


def lower(program: n.Program, arguments: Mapping[str, Any], options: Options) -> n.Program:
    """`arguments` has the reference's arguments by name. Their sizes guide tuning, and nothing else."""
    raise NotImplementedError
