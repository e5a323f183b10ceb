"""What the reader needs to know of the framework that it reads for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Target:
    #: Whether to keep a call as a `Library` node in place of its recipe. It is given the function's name under `np`,
    #: and the arguments as the node would hold them. Say yes only where the result is a new array and NumPy's.
    has: Callable[[str, Mapping[str, Any]], bool] = lambda name, arguments: False
    #: Names that the printed file needs for itself, besides `np`, `math` and the built-ins.
    reserved: frozenset[str] = frozenset()
    #: Whether a slice that is in bounds in the example may be assumed to be. That keeps its length a simple formula.
    assumes_bounds: bool = True
    #: Whether a helper stays a function where it can.
    keeps_helpers: bool = True
    #: Whether compiled code can call Python. If not, a `Host` call is possible only in the prologue.
    calls_back: bool = False
    #: Whether the printer cuts a program at any other `Host` call, with `lowerings.stages`.
    cuts_stages: bool = False
    #: Whether a loop over numbers runs as in C, or as in Python. Both decide how random numbers are best drawn.
    loops_are_fast: bool = False
    is_eager: bool = False
    #: Whether its compiler gets through the recipes for hash tables and factorisations, with their many arrays.
    takes_long_recipes: bool = True
    #: Whether to insist that `np.bincount` gives no more than its `minlength`, which fixes its length.
    trusts_minlength: bool = False
