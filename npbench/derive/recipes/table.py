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
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])
Array: TypeAlias = Any
Operand: TypeAlias = Any
DType: TypeAlias = Any
Static: TypeAlias = Any

#: The modules that a name may start with. Any other name is under `np`.
MODULES: dict[str, Callable[[], Any]] = {
    name: functools.partial(importlib.import_module, "numpy" if name == "np" else name)
    for name in "np scipy random builtins math itertools functools operator bisect heapq collections".split()
}
# What these start is no function that a user can name. The reader asks for its recipe `by_name`.
_UNNAMED = ("int.", "flatiter.", "list.", "tuple.", "dict.", "str.", "generator.")


@dataclass(frozen=True)
class Recipe:
    name: str
    function: Any
    is_helper: bool = False
    only_types: bool = False
    too_long: str = ""
    part_of: type | None = None

    @property
    def title(self) -> str:
        return _title(self.name)

    @property
    def is_pythons(self) -> bool:
        return not self.title.startswith(("np.", "scipy.")) or self.name.startswith(_UNNAMED)

    @property
    def is_scipys(self) -> bool:
        return self.name.startswith("scipy.")


_RECIPES: dict[str, Recipe] = {}


def recipe(
    *names: str,
    helper: bool = False,
    only_types: bool = False,
    too_long: str = "",
    part_of: type | None = None,
) -> Callable[[F], F]:
    """`names` are like `linalg.norm` or `scipy.special.erf`; without any it is the function's own, less a last `_`.

    A `helper` is long enough to be a function of its own in a port. With `only_types` the recipe gives just the types
    and shapes of the results, and only a framework that has the function itself can run it. `too_long`
    says what it is and what to write instead, for a framework that does not take long recipes. A function that is
    `part_of` a class with `MAY_STAY` stays in its library when that class does.
    """

    def register(function: F) -> F:
        every = names or (function.__name__.rstrip("_"),)
        _RECIPES.update(
            dict.fromkeys(every, Recipe(every[0], function, helper, only_types, too_long, part_of))
        )
        return function

    return register


def helper(function: F) -> F:
    """A step that recipes share, as a function of its own in a port. Its docstring goes with it."""
    _RECIPES[function.__name__] = Recipe(function.__name__, function, is_helper=True)
    return function


def _title(name: str) -> str:
    return name if name.partition(".")[0] in MODULES else f"np.{name}"


def find(name: str) -> Any:
    """What has this name; None if it came or went with a version of its library."""
    first, _, rest = _title(name).partition(".")
    try:
        return operator.attrgetter(rest)(MODULES[first]())
    except (AttributeError, ImportError):
        return None


@functools.cache
def recipes() -> dict[str, Recipe]:
    package = importlib.import_module(__package__)
    for module in pkgutil.walk_packages(package.__path__, f"{__package__}."):
        importlib.import_module(module.name)
    return _RECIPES


def _by_function() -> dict[Any, Recipe]:
    """SciPy's parts load slowly, and one that is not loaded has no function in the user's code."""
    return _for_parts(frozenset(name for name in _parts() if name in sys.modules))


@functools.cache
def _parts() -> set[str]:
    return {".".join(name.split(".")[:2]) for name in recipes() if name.startswith("scipy.")}


@functools.cache
def _for_parts(loaded: frozenset[str]) -> dict[Any, Recipe]:
    found = {}
    for name, one in recipes().items():
        if name.startswith(("_", "scipy.", *_UNNAMED)):  # Other recipes call these directly.
            found[one.function] = one
        is_loaded = ".".join(name.split(".")[:2]) in loaded or not name.startswith(("_", "scipy.", *_UNNAMED))
        if is_loaded and (function := find(name)) is not None:
            found.setdefault(function, one)
    return found


def recipe_for(function: Any) -> Recipe | None:
    return _by_function().get(function)


def by_name(name: str) -> Any:
    """What to call for the recipe with this name, if there is one."""
    return (
        None
        if name not in recipes()
        else recipes()[name].function
        if name.startswith(_UNNAMED)
        else find(name)
    )


def subscripted(value: Any) -> Any:
    """The recipe for `value[key]`, where that is something like `np.mgrid`."""
    return next(
        (one.function for key, one in _by_function().items() if key is value and not callable(key)), None
    )


def stand_in_for(value: Any) -> Any:
    """The class among the recipes that stands for such a value. Its `parts` say how to get and set each field."""
    return next((kind for kind in _stand_ins() if kind.stands_for(value)), None)


@functools.cache
def _stand_ins() -> list[Any]:
    return [*dict.fromkeys(one.function for one in recipes().values() if hasattr(one.function, "stands_for"))]


def is_recipe(function: Any) -> bool:
    return str(function.__module__).startswith(f"{__package__}.")


def name_of(function: Any) -> str:
    """As a user would write it, as far as that can be told."""
    owner, name = getattr(function, "__self__", None), getattr(function, "__name__", type(function).__name__)
    if isinstance(function, np.ufunc) and not hasattr(np, name):
        return f"scipy.special.{name}"
    if type(owner).__name__.endswith("_gen"):  # a distribution, such as `scipy.stats.norm`
        return f"scipy.stats.{type(owner).__name__.removesuffix('_gen')}.{name}"
    if type(function).__name__ == "fortran":  # whose name is like "function dgemm"
        wrappers = [f"scipy.linalg.{part}.{name.split()[-1]}" for part in ("blas", "lapack")]
        return next((one for one in wrappers if find(one) is function), name)
    if name.endswith("_gen"):
        return f"scipy.stats.{name.removesuffix('_gen')}"
    module = getattr(function, "__module__", None) or getattr(type(owner), "__module__", "builtins")
    public = [
        part for part in module.split(".") if not part.startswith("_") and part not in ("builtins", "mtrand")
    ]
    public[:1] = ["np" if part == "numpy" else part for part in public[:1]]
    names = [".".join([*public[:count], name]) for count in range(len(public), -1, -1)]
    return next(
        (one for one in names if public[:1] in (["np"], ["scipy"]) and find(one) is function), names[0]
    )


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


def kept(value: Any) -> Any:
    """A list or an array that has a copy where Python has only the one, so that a later change to it is refused."""
    return value


def overwritten(array: Any) -> None:
    """The library may leave anything in this array, so whatever reads it from here on is refused."""


def same_length(*lengths: Any) -> Any:
    """The first of some lengths that NumPy needs to be equal."""
    return lengths[0]


def is_zero(value: Any) -> bool:
    """Whether it is known while reading to be the Python integer 0, so that an operation can be left out."""
    return type(value) is int and value == 0


def is_sequence(value: Any) -> bool:
    """Whether it is a tuple or a list whose items are known one by one. One that grew in a loop is not."""
    return isinstance(value, tuple | list)


def insist(test: Any, assumption: str) -> None:
    """Have the port raise a `ValueError` unless the test holds."""


def special(name: str, x: Any) -> Any:
    """One of the core's own special functions: `erf`, `erfc`, `gamma` or `lgamma`."""


def leave_to_library(stand_in: Any) -> None:
    """An object of a class with `MAY_STAY` cannot do this. The function is read again with the library's own."""


def loops_are_fast() -> bool:
    """Whether the framework runs a loop over numbers as C does. It may only choose among equal results."""
    return False


def trusts_minlength() -> bool:
    """See `Target`."""
    return False


def needs_compiled_loops() -> None:
    """Refuses the call where a loop over numbers would run in Python, and so far slower than the library's."""


def has_no_library() -> bool:
    """Whether a recipe with `only_types` has to compute after all. One that does not ask is refused instead."""
    return False
