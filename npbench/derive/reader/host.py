"""Calls that stay in a library, such as SciPy, and the objects that they make.

The function is tried on values from the example, which shows the types of its results. The port checks those.
"""

import copy
import math
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import Extent, Size
from npbench.derive.reader import handing, indexing, lists, outside, probing
from npbench.derive.reader import values as v
from npbench.derive.reader.scope import known
from npbench.derive.recipes import table
from npbench.errors import one_line
from npbench.records import PARTLY_PORTED

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

#: The packages whose objects a function may be given.
PACKAGES = ("numpy", "scipy", "pandas", "random")
# These read files, or show more of an array than its values.
_NEVER = """scipy.io scipy.datasets np.load np.save np.fromfile np.genfromtxt np.fromregex np.memmap np.frombuffer
    np.ndarray np.recarray np.lib.stride_tricks np.nditer np.shares_memory np.may_share_memory np.testing
    np.ctypeslib np.broadcast np.set np.info np.show""".split()
_MOST_RESULTS = 16
_MODULES = {"np": np, "math": math}


@dataclass(eq=False)
class Foreign(v.Special):
    """An object of a library. `code` gets it, wherever in the port's file. `example` is one like it."""

    code: str
    example: Any
    #: What made it, for a message.
    name: str
    #: The object whose method it is, and the method's name.
    owner: "Foreign | None" = None
    method: str = ""
    #: Whether the port makes it, so that a change to the example touches nothing of the user's.
    is_own: bool = False

    def __str__(self) -> str:
        return f"an object of {self.name}"

    def read_call(self, reader: "Reader", args: list[Any], keywords: dict[str, Any]) -> Any:
        return called(reader, self, args, keywords)

    def read_attribute(self, reader: "Reader", name: str) -> Any:
        found = reader.evaluated(getattr, self.example, name, self)
        if found is self:
            return NotImplemented
        if isinstance(found, np.dtype):
            return found
        if hasattr(found, "__self__"):
            return Foreign(f"{self.code}.{name}", found, self.name, self, name)
        return evaluate(reader, self.name, f"{{}}.{name}", [self], is_work=False)

    def read_item(self, reader: "Reader", key: Any) -> Any:
        return evaluate(reader, self.name, "{}[{}]", [self, key], is_work=not isinstance(key, int | str))

    def read_operator(self, reader: "Reader", name: str, args: list[Any]) -> Any:
        symbol = "@" if name == "matmul" else build.OPERATORS[name][0]
        return evaluate(reader, self.name, f"({'{} ' * (len(args) - 1)}{symbol} {{}})", args)


def library_function(function: Any) -> Foreign | None:
    """A function or a class of NumPy or SciPy that may stay there."""
    name = table.name_of(function)
    is_allowed = name.startswith(("np.", "scipy.", "random.")) and not name.startswith(tuple(_NEVER))
    return Foreign(name, function, name) if is_allowed and table.find(name) == function else None


def is_possible_anywhere(reader: "Reader") -> bool:
    """Stages are a last resort, since another reading may do without the call."""
    target, lessons = reader.target, reader.lessons
    lessons.wants_last_resort |= target.cuts_stages
    return target.calls_back or (target.cuts_stages and lessons.last_resort)


def called(
    reader: "Reader", function: Foreign, args: Sequence[Any], keywords: dict[str, Any], **how: Any
) -> Any:
    fields = ["{}"] * len(args) + [f"{name}={{}}" for name in keywords]
    parts = [function, *args, *keywords.values()]
    return evaluate(reader, function.name, f"{{}}({', '.join(fields)})", parts, **how)


def evaluate(
    reader: "Reader",
    name: str,
    code: str,
    parts: Sequence[Any],
    is_work: bool = True,
    shape: Sequence[n.Expr] | None = None,
    is_draw: bool = False,
    is_list: bool = False,
) -> Any:
    """The value of `code`, which has a field for each of `parts`. `shape` is the result's, if that is certain."""
    reader.needs_entry()
    if reader.constructs and not is_possible_anywhere(reader):
        # Unrolling a loop would help only where that seeds a generator.
        raise (reader.giving_up if reader.exits and not is_draw else reader.refusal)(
            f"{name} has to run in Python, which this framework cannot call from a loop or a branch; "
            "call it before the loop"
        )
    spelling = _Spelling(reader, name)
    template, code = code, code.format(*map(spelling.of, parts))
    args = reader.scope.settled(spelling.args, "given")
    handed = spelling.handed
    found, again = _tried(reader, name, code, args, spelling.objects | handed.makers, compare=not is_draw)
    if type(found) is list and not is_list and {*map(type, found)} in (set(), {int}, {float}):
        # Another call may give more or fewer.
        code = f"np.array({template} or np.zeros(0, {type([*found, 0][0]).__name__}))"
        array = evaluate(reader, name, code, parts, is_work, is_draw=is_draw, is_list=True)
        return lists.from_array(reader, array, n.Type(array.dtype, weak=True))
    if is_work:
        reader.remark(PARTLY_PORTED, name)
    targets: list[n.Var] = []
    paths, lengths, shapes = [], [], []

    def target(value: Any, path: str) -> Any:
        if not _is_numeric(value):
            return value
        second = value if again is None else eval(f"again{path}", {"again": again})
        is_steady = np.shape(second) == np.shape(value) and not is_list
        own = (
            list(shape) if shape is not None else _lengths(reader, value, args, is_draw) if is_steady else []
        )
        own = [*map(build.const, np.shape(value))] if is_draw and not (args or is_work) else own
        own += [None] * (np.ndim(value) - len(own))
        is_weak = type(value) in (bool, int, float, complex)
        variable = reader.scope.declare(_hint(name, is_draw), n.Type(np.asarray(value).dtype)).name
        sizes = tuple(
            indexing.value_of(one) if one else Size.of(Extent(variable, axis)) for axis, one in enumerate(own)
        )
        targets.append(known(variable, n.Type(np.asarray(value).dtype, sizes, is_weak)))
        reader.scope.variables[variable], reader.example[variable] = targets[-1], value
        paths.append(path), lengths.append(tuple(own)), shapes.append(np.shape(value) if is_steady else None)  # type: ignore[func-returns-value]
        if again is not None and np.may_share_memory(second, value):
            reader.scope.frozen[variable] = (
                f"this writes to an array that an object of {name} holds; build a new object from a copy of it"
            )
        return targets[-1]

    leaves = list(_leaves(found))
    keeps = ""
    if len(leaves) <= _MOST_RESULTS and all(one is None or _is_numeric(one) for one in leaves):
        result = _with_paths(found, "", target)
    elif isinstance(found, str) or type(found) in (list, np.ndarray):
        raise reader.refusal(f"{name} gives {v.described(found)} that a port cannot hold; call it outside")
    elif handed.makers and args and not isinstance(found, tuple | dict):
        raise reader.refusal(
            f"{name} keeps the function that it is given, with values that may change later; call it outside"
        )
    else:
        keeps = reader.global_name(f"_{_hint(name, False).removeprefix('default_')}")
        result = Foreign(keeps, found, name, is_own=spelling.objects.keys() <= {"np", "scipy"})
    node = n.Host(
        name,
        tuple(("", one) for one in args),
        len(args),
        code,
        tuple(paths),
        tuple(lengths),
        tuple(shapes),
        keeps,
        is_ordered=bool(keeps or is_draw or spelling.objects.keys() - {"np", "scipy"}),
        is_exact=shape is not None or (is_draw and not args and not is_work),
        weight=handed.weight // (1 if again is None else 2),
        type=n.Type(build.BOOL),
    )
    reader.scope.emit(n.Call(tuple(targets), node))
    return result


def _hint(name: str, is_draw: bool) -> str:
    return "drawn" if is_draw and name != "state" else name.rpartition(".")[2].lower()


class _Spelling:
    """Values as Python with a numbered field for each array and number."""

    def __init__(self, reader: "Reader", name: str) -> None:
        self.reader, self.name = reader, name
        self.args: list[n.Expr] = []
        #: The names that the Python uses, with their examples.
        self.objects: dict[str, Any] = {}
        self.handed = handing.Handed(reader, name, self.of)

    def of(self, value: Any) -> str:
        value = self.reader.unwrapped(value)
        if v.rows_of(value) or isinstance(value, v.Range | v.Flat):
            value = self.reader.array(value)
        if isinstance(value, (n.Expr, *v.NUMBERS)) and not isinstance(value, bool):
            self.args.append(self.reader.operand(value))
            return f"{{{len(self.args) - 1}}}"
        if isinstance(value, ModuleType) and (text := self.handed.of(value)):
            value = Foreign(text, value, text)
        if isinstance(value, Foreign):
            first = value.code.partition(".")[0]
            self.objects[first] = (
                table.MODULES[first]() if first in table.MODULES else (value.owner or value).example
            )
            return value.code
        if isinstance(value, tuple | list):
            items = ", ".join(map(self.of, value))
            return f"[{items}]" if isinstance(value, list) else f"({items}{',' * (len(value) == 1)})"
        if isinstance(value, dict):
            return f"dict({self.of(list(value.items()))})"
        if isinstance(value, slice):
            return f"slice{self.of((value.start, value.stop, value.step))}"
        if value is None or value is ... or isinstance(value, bool | str):
            return repr(value).replace("{", "{{").replace("}", "}}")
        if isinstance(value, np.dtype) or any(value is one for one in (bool, int, float, complex)):
            return repr(np.dtype(value).name)
        if own := library_function(value):
            return self.of(own)
        if isinstance(value, v.Instance) and table.is_recipe(value.kind):
            raise self.reader.lacking(value, f"cannot be given to {self.name}")
        if (text := self.handed.of(value)) is not None:
            return text
        what = "this function" if callable(value) else v.described(value)
        raise self.reader.refusal(f"{self.name} stays in Python, and cannot be given {what}; pass arrays")


def _tried(
    reader: "Reader", name: str, code: str, args: list[n.Expr], objects: dict[str, Any], compare: bool
) -> tuple[Any, Any]:
    """The result on the example, and that on other data if they can be tried."""
    given = [
        one.item() if arg.type.weak else one
        for one, arg in zip(probing.values(reader, args, reader.lessons.whole_loops), args, strict=True)
    ]
    call = eval(
        f"lambda *given: {code.format(*(f'given[{at}]' for at in range(len(args))))}", {**_MODULES, **objects}
    )
    copies = copy.deepcopy(given)
    with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
        try:
            found = call(*copies)
        except Exception as error:
            if not reader.lessons.whole_loops:  # It may need all of a matrix that a loop fills.
                reader.lessons.whole_loops = True
                raise v.Reread from None
            cause = f"{name} has to stay in Python, and fails when it is tried ({one_line(error)})"
            raise reader.refusal(f"{cause}; call it outside the function") from None
        if not all(np.array_equal(a, b, equal_nan=True) for a, b in zip(given, copies, strict=True)):
            raise reader.refusal(f"{name} writes to its argument here; use its result instead")
        if any(
            np.may_share_memory(one, copied)
            for one in _leaves(found)
            if _is_numeric(one)
            for copied in copies
        ):
            raise reader.refusal(f"{name} gives a view of its argument here; use slices instead")
        if not (compare and any(np.ndim(one) for one in _leaves(found) if _is_numeric(one))):
            return found, None
        try:
            return found, call(*map(probing.other, given))
        except Exception:  # The other data are not of the kind that it takes.
            return found, None


def _lengths(reader: "Reader", value: Any, args: list[n.Expr], is_draw: bool) -> list[Any]:
    """For each axis, a length among the arguments that it has in the example."""
    counts = [one for one in reversed(args) if not one.ndim and one.dtype.kind in "iu"]
    axes = [reader.length(one, axis) for one in args for axis in range(one.ndim)]
    candidates = [reader.integer(one, "length") for one in (counts + axes if is_draw else axes)]
    examples = probing.values(reader, candidates)
    found = []
    for length in np.shape(value):
        same = [one for one, example in zip(candidates, examples, strict=True) if example == length]
        found.append(next((one for one in same if one not in found), same[0]) if same else None)
    return found


def _is_numeric(value: Any) -> bool:
    return (type(value) is np.ndarray or isinstance(value, v.NUMBERS)) and outside.is_supported(
        np.asarray(value).dtype
    )


def _leaves(value: Any) -> Iterator[Any]:
    if type(value) in (tuple, list, dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _leaves(item)
    else:
        yield value


def _with_paths(value: Any, path: str, change: Any) -> Any:
    if type(value) is dict:
        return {key: _with_paths(item, f"{path}[{key!r}]", change) for key, item in value.items()}
    if type(value) in (tuple, list):
        return type(value)([_with_paths(item, f"{path}[{at}]", change) for at, item in enumerate(value)])
    return change(value, path)
