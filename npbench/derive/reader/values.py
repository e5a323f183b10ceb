"""What a name can hold while a function is read.

An array, or a number that is not known yet, is an expression. All else is the Python object itself, or one of these.
"""

import ast
import functools
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.core import nodes as n
from npbench.derive.reader import definitions, jumps, simpler
from npbench.errors import Unsupported

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

NUMBERS = (bool, int, float, complex, np.number, np.bool_)
Origin = tuple[n.Place, int]


class Reread(Exception):
    """Reading must start again, with what has just been added to the `Lessons`."""


@dataclass
class Lessons:
    """What earlier readings of a function have shown."""

    #: Helpers that call themselves, use a library, or write to memory that they are passed twice.
    inlined: set[ast.AST] = field(default_factory=set)
    #: The dtypes that the lists made at these places need.
    widened: dict[Origin, np.dtype[Any]] = field(default_factory=dict)
    #: The classes among the recipes that cannot do all that is asked of them. The library's own are used.
    left: set[type] = field(default_factory=set)
    #: For a class, its attributes that a loop or a branch assigns on an object. Those are fields from the start.
    defaults: dict[type, set[str]] = field(default_factory=dict)
    #: Where a dict is made whose keys only the port will know.
    tables: set[Any] = field(default_factory=set)
    #: Where a list is made whose items differ in length, and whether those are arrays.
    ragged: dict[Any, bool] = field(default_factory=dict)
    #: Whether to assume the outcome of every test on the arguments, where that is possible.
    pins_tests: bool = False
    #: Whether a call of NumPy that cannot be ported may stay in NumPy, as one of SciPy always may.
    leaves_calls: bool = False
    #: Whether to insist that a slice of a known width lies inside its array, since a list of them needs one shape.
    whole_windows: bool = False
    #: Whether to run loops to their end for the values that a library's function is tried on.
    whole_loops: bool = False
    #: Whether a reading was refused for want of `last_resort`.
    wants_last_resort: bool = False
    #: Whether more may stay in Python: a function that a library is given, and what lies between stages.
    last_resort: bool = False


class NotYet(Unsupported):
    """A value is used that a loop may give later. In that loop it ends the path, until a pass finds the value."""


class Special:
    """A value that says itself what its use means. `NotImplemented` is a refusal."""

    def read_call(self, reader: "Reader", args: list[Any], keywords: dict[str, Any]) -> Any:
        return NotImplemented

    def read_attribute(self, reader: "Reader", name: str) -> Any:
        return NotImplemented

    def read_item(self, reader: "Reader", key: Any) -> Any:
        return NotImplemented

    def read_operator(self, reader: "Reader", name: str, args: list[Any]) -> Any:
        return NotImplemented


class Holder:
    """Something with names in it that can be assigned."""

    def __init__(self, fields: dict[str, Any] | None = None) -> None:
        self.fields = fields or {}


class Instance(Holder):
    """An object of one of the user's classes."""

    def __init__(self, kind: type, fields: dict[str, Any] | None = None) -> None:
        super().__init__(fields)
        self.kind = kind


class Rows(Holder):
    """The one item of a list whose length is not known: its real items are `buffer[first:count]`."""

    def __init__(self, fields: dict[str, Any]) -> None:
        super().__init__({"first": 0} | fields)

    #: Whether the buffer has room for what the loop that is being read appends.
    is_open = False
    #: What an item is to Python, though it is kept as an array: see `lists.form_of`.
    form: Any = None
    #: Where the buffer was made: the line, and its number among those made there.
    origin: Origin = (n.Place(), 0)
    #: Whether the list is an item of another, whose buffer it is a row of.
    is_item = False
    #: The identity of the outermost list.
    owner = 0


@dataclass(eq=False)
class Closure:
    """A function, with what it sees outside itself."""

    tree: ast.FunctionDef
    file: str
    globals: dict[str, Any]
    defaults: dict[str, Any]
    #: The frame that it was defined in, if that was while reading.
    parent: "Frame | None" = None
    is_recipe: bool = False

    @functools.cached_property
    def body(self) -> list[ast.stmt]:
        has_doc = ast.get_docstring(self.tree) is not None
        return jumps.without_returns(simpler.block(self.tree.body[has_doc:] or self.tree.body))

    @functools.cached_property
    def is_generator(self) -> bool:
        return simpler.yields(self.tree.body)

    @functools.cached_property
    def loads(self) -> Counter[str]:
        calls = (one for one in ast.walk(self.tree) if isinstance(one, ast.Call) and not one.args)
        reads_all = any(getattr(one.func, "id", "") in ("locals", "vars") for one in calls)
        return Counter([*definitions.loaded(self.tree), *(self.locals if reads_all else ())])

    @functools.cached_property
    def locals(self) -> set[str]:
        own = [node for node in ast.walk(self.tree) if isinstance(node, ast.arg)]
        return definitions.stored(*self.tree.body) | {node.arg for node in own}


class Frame(Holder):
    """The local names of one call or comprehension."""

    def __init__(self, function: Closure, parent: "Frame | None") -> None:
        super().__init__()
        self.function, self.parent = function, parent
        self.nonlocals: set[str] = set()
        #: What was known of the arguments, if this is a call of a function by itself.
        self.outline: list[Any] | None = None


class Generator(Holder):
    """A call of a function that yields. Its body is read where its items are used."""

    def __init__(self, function: Closure, arguments: dict[str, Any]) -> None:
        super().__init__({"arguments": arguments, "is_used": False})
        self.function = function


@dataclass(frozen=True)
class OneOf:
    """Text or a function that depends on the path taken: `options[index]`."""

    index: Any
    options: tuple[Any, ...]


@dataclass(frozen=True)
class Partial:
    """A function with some of its arguments, such as a method of an object."""

    function: Any
    args: tuple[Any, ...]
    keywords: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Maybe:
    """None, or `value` if `present` is true."""

    present: Any
    value: Any


@dataclass(frozen=True)
class Lost:
    """A value that cannot be followed past a loop or a branch. Only using it is refused."""

    message: str


@dataclass(frozen=True)
class Range:
    start: n.Expr
    stop: n.Expr
    step: n.Expr


@dataclass(frozen=True)
class Counted:
    """An iterable whose length is a formula. `item` gives what it has at a position, from the values in `parts`."""

    length: n.Expr
    item: Callable[[n.Expr], Any] = field(compare=False)
    parts: tuple[Any, ...]
    #: Whether each item is a tuple that starts with its position.
    counts: bool = False


@dataclass(frozen=True)
class Flat:
    """`array.flat`."""

    array: n.Expr


@dataclass(frozen=True)
class Message:
    """Text with a value in it that is not known yet. `code` is the Python that makes it, given `parts`."""

    code: str
    parts: tuple[Any, ...]
    #: For an exception's message.
    shown: str


def rows_of(value: Any) -> Rows | None:
    return value[0] if isinstance(value, list) and len(value) == 1 and isinstance(value[0], Rows) else None


def is_number(value: Any) -> bool:
    return isinstance(value, NUMBERS) or (isinstance(value, n.Expr) and not value.ndim)


def like(old: tuple[Any, ...], items: Any) -> tuple[Any, ...]:
    """A tuple of the same class, which may be a named one."""
    return tuple.__new__(type(old), items)


def reachable(value: Any, seen: set[int] | None = None) -> Iterator[Any]:
    """A value and all that it holds. A list, a dict or a holder comes once."""
    seen = set() if seen is None else seen
    stack = [value]
    while stack:
        value = stack.pop()
        if isinstance(value, list | dict | Holder):
            if id(value) in seen:
                continue
            seen.add(id(value))
        yield value
        if not isinstance(value, n.Expr):
            stack += reversed(_parts(value))


def _parts(value: Any) -> list[Any]:
    if isinstance(value, tuple | list):
        return list(value)
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, Holder):
        return [value.fields, getattr(value, "parent", None)]
    if isinstance(value, Closure):
        return [value.parent, value.defaults]
    if isinstance(value, slice):
        return [value.start, value.stop, value.step]
    is_made_of_parts = isinstance(value, Partial | Maybe | Range | Counted | Flat | OneOf | Message)
    return list(vars(value).values()) if is_made_of_parts else []


def expressions(value: Any) -> Iterator[n.Expr]:
    return (one for one in reachable(value) if isinstance(one, n.Expr))


def mapped(value: Any, change: Callable[[Any, str], Any], name: str = "") -> Any:
    """A copy of nested tuples, lists, dicts and objects, with `change` applied to all else and a name for it."""
    if isinstance(value, tuple | list):
        keys = getattr(value, "_fields", range(len(value)))
        items = [mapped(item, change, f"{name}_{key}") for key, item in zip(keys, value, strict=True)]
        return items if isinstance(value, list) else like(value, items)
    if isinstance(value, dict):
        return {key: mapped(item, change, f"{name}_{key}") for key, item in value.items()}
    if isinstance(value, Instance):
        return type(value)(value.kind, mapped(value.fields, change, name))
    return change(value, name)


def described(value: Any) -> str:
    """For a message."""
    if isinstance(value, n.Expr):
        return f"a {value.ndim}-D array" if value.ndim else "a number"
    if isinstance(value, Closure | Partial):
        return "a function"
    if isinstance(value, Message | OneOf):
        return "text" if isinstance(value, Message) else f"{described(value.options[0])} that the data choose"
    if isinstance(value, Special):
        return str(value)
    return (
        "None"
        if value is None
        else f"a {getattr(value, 'kind', type(value)).__name__}".replace("a i", "an i")
    )
