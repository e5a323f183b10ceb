"""The table of NumPy's functions that have a counterpart on tensors."""

import functools
import operator
from collections.abc import Callable, Iterable
from typing import Any

from npbench.derive.torch.indexing import assign
from npbench.derive.torch.values import Value
from npbench.errors import Unsupported

Function = Callable[..., Any]

#: By NumPy's name without `np.`. Each has NumPy's parameter names and order, or lacks the parameter, so
#: that an option which it does not implement is an error.
FUNCTIONS: dict[str, Any] = {}


def provides(*names: str) -> Callable[[Function], Function]:
    """Register a function under NumPy's `names`, and let it take `out`."""

    def register(function: Function) -> Function:
        @functools.wraps(function)
        def call(*arguments: Any, out: Value | None = None, **options: Any) -> Any:
            result = function(*arguments, **options)
            if out is None:
                return result
            if out.dtype != result.dtype:
                raise Unsupported(f"np.{names[0]} with an `out` of another type")
            assign(out, result)
            return out

        function.__qualname__ = f"np.{names[0]} on tensors"  # for the message about an unknown option
        FUNCTIONS.update(dict.fromkeys(names, call))
        return function

    return register


def provide(functions: dict[str, Function]) -> None:
    for name, function in functions.items():
        provides(name)(function)


def integers(values: Any) -> tuple[int, ...]:
    """A shape or a set of axes, given as one integer or as several."""
    several = values.ndim > 0 if isinstance(values, Value) else isinstance(values, Iterable)
    return tuple(map(operator.index, values if several else (values,)))


def axes_of(axis: Any, ndim: int) -> tuple[int, ...]:
    """The axes that `axis` names, counted from the front."""
    return tuple(range(ndim)) if axis is None else tuple(each % ndim for each in integers(axis))
