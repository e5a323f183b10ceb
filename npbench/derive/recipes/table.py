"""The list of recipes, and what a recipe may use besides NumPy and Python.

A recipe has NumPy's own names for its parameters, and leaves out those that it does not support. Four annotations
convert an argument unless it is None: `Array` as by `np.asarray`, `Operand` likewise except that a Python number stays
one, `DType` as by `np.dtype`, and `Static` to a value that is known while reading. Tests on ranks, dtypes and static
values cost nothing in the port, nor do loops over axes.
`raise Unsupported(…)` refuses the call, at the user's line.
"""

import functools
import importlib
import operator
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])
Array: TypeAlias = Any
Operand: TypeAlias = Any
DType: TypeAlias = Any
Static: TypeAlias = Any


@dataclass(frozen=True)
class Recipe:
    name: str
    replaces: Any
    function: Any
    is_helper: bool
    only_types: bool


_RECIPES: dict[str, Recipe] = {}


def recipe(*names: str, helper: bool = False, only_types: bool = False) -> Callable[[F], F]:
    """`names` are under `np`, such as `linalg.norm`; without any it is the function's own, less a last underscore.

    A `helper` is long enough to be a function of its own in a port. With `only_types` the recipe gives just the types
    and shapes of the results, and only a framework that has the function itself can run it.
    """

    def register(function: F) -> F:
        every = names or (function.__name__.rstrip("_"),)
        for name in every:
            replaces = np.flatiter.__setitem__ if name.startswith("flatiter") else _find(name)
            _RECIPES[name] = Recipe(every[0], replaces, function, helper, only_types)
        return function

    return register


def helper(function: F) -> F:
    """A step that recipes share, as a function of its own in a port. Its docstring goes with it."""
    _RECIPES[function.__name__] = Recipe(function.__name__, function, function, True, False)
    return function


def _find(name: str) -> Any:
    try:
        return operator.attrgetter(name)(np)
    except AttributeError:  # It came or went with a version of NumPy.
        return None


@functools.cache
def recipes() -> dict[str, Recipe]:
    package = importlib.import_module(__package__)
    for module in pkgutil.iter_modules(package.__path__):
        importlib.import_module(f"{__package__}.{module.name}")
    return _RECIPES


@functools.cache
def _by_function() -> dict[Any, Recipe]:
    return {one.replaces: one for one in recipes().values() if one.replaces is not None}


def recipe_for(function: Any) -> Recipe | None:
    return _by_function().get(function)


def by_name(name: str) -> Any:
    """NumPy's function with this name, if it has a recipe."""
    return recipes()[name].replaces if name in recipes() else None


def subscripted(value: Any) -> Any:
    """The recipe for `value[key]`, where that is something like `np.mgrid`."""
    return next(
        (one.function for one in recipes().values() if one.replaces is value and not callable(value)), None
    )


def is_recipe(function: Any) -> bool:
    return str(function.__module__).startswith(f"{__package__}.")


def name_of(function: Any) -> str:
    """For a message."""
    owner = getattr(function, "__self__", None)
    module = getattr(function, "__module__", None) or getattr(type(owner), "__module__", "builtins")
    public = [
        part for part in module.split(".") if not part.startswith("_") and part not in ("builtins", "mtrand")
    ]
    name = getattr(function, "__name__", type(function).__name__)
    return ".".join([*public, name]).replace("numpy", "np")


def static(value: Any) -> Any:
    """The value, known while reading. If it rests on an argument, the port assumes the example's."""
    return value


def example(length: Any) -> Any:
    """A length in the example, or a guess. Nothing is assumed, so it may only choose among equal results."""
    return length


def between(value: Any, low: Any, high: Any) -> int:
    """An integer that depends on the data, with bounds that it is known to keep."""
    return int(value)


def as_view(copy: Any, source: Any) -> Any:
    """A copy where NumPy gives a view of `source`. A write that would show the difference is refused."""
    return copy


def same_length(*lengths: Any) -> Any:
    """The first of some lengths that NumPy needs to be equal."""
    return lengths[0]


def is_zero(value: Any) -> bool:
    """Whether it is known while reading to be the Python integer 0, so that an operation can be left out."""
    return type(value) is int and value == 0


def is_sequence(value: Any) -> bool:
    """Whether it is a tuple or a list whose items are known one by one. One that grew in a loop is not."""
    return isinstance(value, tuple | list)
