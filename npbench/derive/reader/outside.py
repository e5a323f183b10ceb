"""What a function takes from outside itself: its module's constants, and other functions."""

import argparse
import ast
import datetime
import enum
import functools
import inspect
import math
from collections.abc import Callable
from types import FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from npbench import nesting
from npbench.derive.core import build, walk
from npbench.derive.core import nodes as n
from npbench.derive.core.sizes import Size
from npbench.derive.reader import definitions
from npbench.derive.reader import values as v
from npbench.derive.recipes import table
from npbench.suites.ownership import is_users


def is_supported(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biufc" and dtype.isnative and dtype.itemsize <= (16 if dtype.kind == "c" else 8)


def is_date(value: Any) -> bool:
    """Whether it is a date, a time or a duration that its `repr` makes again."""
    kinds = (datetime.date, datetime.datetime, datetime.time, datetime.timedelta)
    return type(value) in kinds and getattr(value, "tzinfo", None) in (None, datetime.UTC)


class Outside:
    def __init__(self, entry: FunctionType, reserved: set[str], lessons: v.Lessons) -> None:
        self.entry, self.lessons = entry, lessons
        #: The names of the file's functions and constants are added to it, so that no variable takes one.
        self.reserved = reserved
        self.constants: dict[str, Any] = {}
        #: By identity, the lists and dicts that stand for ones elsewhere, each with the cause for refusing a change.
        self.fixed: dict[int, tuple[Any, str]] = {}
        self._named: dict[tuple[str, int | bytes], Any] = {}
        self._closures: dict[FunctionType, v.Closure] = {}
        #: The names of the user's variables, which no constant or function may take.
        self.shadowed: set[str] = set()
        self.definitions: dict[str, None] = {}

    def is_users(self, value: Any) -> bool:
        return is_users(value, self.entry.__globals__)

    def is_plain_object(self, value: Any) -> bool:
        """Whether it is an object whose fields are all that there is to it."""
        if isinstance(value, tuple | list | dict | type | ModuleType | enum.Enum | np.ndarray | v.Special):
            return False
        return isinstance(value, SimpleNamespace | argparse.Namespace) or self.is_users(type(value))

    def new_name(self, hint: str, variables: set[str]) -> str:
        name = walk.Names(self.reserved | self.shadowed | variables).new(hint)
        self.reserved.add(name)
        return name

    def closure_of(self, function: FunctionType) -> v.Closure:
        if function not in self._closures:
            cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
            seen = function.__globals__ | {name: cell.cell_contents for name, cell in cells}
            parameters = inspect.signature(function, follow_wrapped=False).parameters.values()
            defaults = {one.name: one.default for one in parameters if one.default is not one.empty}
            tree, file = definitions.parse(function), function.__code__.co_filename
            closure = v.Closure(
                tree, file, seen, self.lifted(defaults, "", set()), None, table.is_recipe(function)
            )
            self.shadowed |= set() if closure.is_recipe else closure.locals
            self._closures[function] = closure
        return self._closures[function]

    def lifted(self, value: Any, name: str, variables: set[str]) -> Any:
        """A Python object as the reader holds it. A number keeps `name`, if it is given one."""
        if isinstance(value, enum.Enum):
            return value
        if (own := table.stand_in_for(value)) and own not in self.lessons.left and not isinstance(value, str):
            value = standing_in(own, value, lambda item, code, home: item)
        if isinstance(value, np.ndarray) and not value.ndim:
            value = value[()]
        if isinstance(value, np.ndarray | np.number) and not is_supported(value.dtype):
            return v.Lost(f"{name or 'a constant'} has the dtype {value.dtype}, which a port cannot hold")
        is_named = name and isinstance(value, v.NUMBERS) and not isinstance(value, bool | np.bool_)
        if type(value) is np.ndarray or (is_named and (not isinstance(value, int) or abs(value) < 2**63)):
            key = (name, id(value) if name else repr((value.dtype, value.shape)).encode() + value.tobytes())
            if key not in self._named:
                own = self.new_name(name or "VALUES", variables)
                self.constants[own] = value
                kind = n.Type(np.asarray(value).dtype, tuple(map(Size.of, np.shape(value))))
                self._named[key] = n.Var(own, type=kind) if kind.shape else build.const(value, own)
            return self._named[key]
        if isinstance(value, functools.partial):
            parts = self.lifted((value.func, value.args, value.keywords), "", variables)
            return v.Partial(*parts)
        if self.is_plain_object(value):
            value = as_instance(value)
        if not isinstance(value, tuple | list | dict | v.Instance):
            return value

        def part(item: Any, hint: str) -> Any:
            return self.lifted(item, hint * bool(name and isinstance(item, np.ndarray)), variables)

        made = v.mapped(value, part, name)
        cause = "from outside the function is changed; make it inside"
        self.fixed |= {id(one): (one, cause) for one in v.reachable(made) if isinstance(one, list | dict)}
        return made

    def formulas(self) -> dict[str, str]:
        """The user's own right-hand side of each constant, where that needs only `np` and `math`."""
        found = {}
        for function in (one for one, closure in self._closures.items() if not closure.is_recipe):
            modules = {
                name: module
                for name, module in (("np", np), ("math", math))
                if function.__globals__.get(name) is module
            }
            for node in definitions.module_tree(function).body:
                match node:
                    case ast.Assign([ast.Name(name)], formula) if name in self.constants:
                        text = ast.unparse(formula)
                        outer = any(
                            word in text for word in ("load", "file", "random", "txt", "empty", "memmap")
                        )
                        if set(definitions.loaded(formula)) <= modules.keys() and not outer:
                            if _is_same(eval(text, dict(modules)), self.constants[name]):
                                found[name] = text
        return found


def standing_in(kind: Any, value: Any, take: Callable[[Any, str, str], Any]) -> v.Instance:
    """An object of a recipes' class. `take` is given each part, and the Python that gets and that sets it."""

    def part(spec: Any) -> Any:
        if isinstance(spec, dict):
            return {name: part(one) for name, one in spec.items()}
        code, home = spec if isinstance(spec, tuple) else (spec, spec)
        return take(eval(code.format("value"), {"np": np, "value": value}), code, home)

    return v.Instance(kind, part(kind.parts(value)))


def as_instance(value: Any) -> v.Instance:
    return v.Instance(type(value), nesting.fields(value) or {})


def _is_same(left: Any, right: Any) -> bool:
    same_type = type(left) is type(right) and np.asarray(left).dtype == np.asarray(right).dtype
    return same_type and np.array_equal(left, right, equal_nan=True)
