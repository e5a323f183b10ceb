"""A function of the user's that a library is given, such as the objective of `minimize`. It stays Python.

Its source goes into the port inside a *maker*: a function that takes what it uses from outside itself, and returns it.
"""

import ast
import builtins
import copy
import inspect
import math
import symtable
import textwrap
from collections.abc import Callable
from types import FunctionType, MethodType, ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.reader import definitions, weighing
from npbench.derive.reader import values as v
from npbench.derive.recipes import table

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

_CHANGING = """append appendleft extend insert pop popleft popitem reverse sort remove clear update setdefault add
    discard fill""".split()
_MODULES = {"np": np, "math": math}
_MOST_FUNCTIONS = 64


class Handed:
    """The functions in one call. `spell` gives the Python for any value."""

    def __init__(self, reader: "Reader", name: str, spell: Callable[[Any], str]) -> None:
        self.reader, self.name, self.spell = reader, name, spell
        #: Each maker by its name, for a trial. What it makes adds the work that it does to `weight`.
        self.makers: dict[str, Callable[..., Any]] = {}
        self.weight = 0
        #: The attributes that the functions ask of any object, and how many functions and objects have been spelt.
        self._attributes, self._count = {"__call__"}, 0

    def of(self, value: Any) -> str | None:
        """None if it is no function, and nothing that only such a function could use."""
        reader = self.reader
        if isinstance(value, MethodType) and reader.is_users(value.__func__):
            value = v.Partial(value.__func__, (reader.lifted(value.__self__, ""),))
        if isinstance(value, FunctionType) and reader.is_users(value):
            value = reader.closure_of(value)
        is_object = type(value) is v.Instance and not table.is_recipe(value.kind)
        if not (
            isinstance(value, v.Closure | v.Partial) or (is_object and (self.makers or _is_callable(value)))
        ):
            return self._of_library(value) if self.makers else None
        reader.lessons.wants_last_resort = True
        self._count += 1
        if (
            not reader.lessons.last_resort
            or getattr(value, "is_recipe", False)
            or self._count > _MOST_FUNCTIONS
        ):
            raise self._refusal("this function")
        if isinstance(value, v.Partial):
            function, args, named = map(self.spell, (value.function, value.args, value.keywords))
            return f"(lambda *_args, **_named: {function}(*{args}, *_args, **{named} | _named))"
        return self._object(value) if is_object else self._function(value)

    def _refusal(self, what: str) -> Exception:
        return self.reader.refusal(
            f"{self.name} stays in Python, and cannot be given {what}; "
            "write that loop out, or measure the function that it calls"
        )

    def _of_library(self, value: Any) -> str | None:
        name = getattr(value, "__name__", "")
        if isinstance(value, ModuleType) and name.partition(".")[0] in ("numpy", "scipy", "math"):
            return str(name.replace("numpy", "np", 1))
        return f"math.{name}" if callable(value) and getattr(math, name, None) is value else None

    def _object(self, value: v.Instance) -> str:
        """One of a new class, with the fields and methods that are asked for."""
        members: dict[str, str] = {}
        while wanted := sorted(self._attributes & {*value.fields, *dir(value.kind)} - members.keys()):
            for name in wanted:
                member = inspect.getattr_static(value.kind, name, None)
                if isinstance(member, property):
                    members[name] = f"property({self.spell(member.fget)})"
                elif isinstance(member, FunctionType) and name not in value.fields:
                    members[name] = self.spell(member)
                else:
                    members[name] = f"staticmethod({self.spell(self.reader.attribute(value, name))})"
        fields = ", ".join(f"{name}={text}" for name, text in members.items())
        return f"type({value.kind.__name__!r}, (), dict({fields}))()"

    def _function(self, function: v.Closure) -> str:
        tree, given = _bare(function)
        self._attributes |= {one.attr for one in ast.walk(tree) if isinstance(one, ast.Attribute)}
        self._check(tree)
        source = ast.unparse(tree)
        for name in _free_names(source):
            value = self._look_up(function, name)
            is_users = isinstance(value, FunctionType) and self.reader.is_users(value)
            is_itself = (
                name == tree.name and (self.reader.closure_of(value) if is_users else value) is function
            )
            if not is_itself and (vars(builtins) | _MODULES).get(name, self) is not value:
                given[name] = value
        rest = f"({', '.join(given)}):\n{textwrap.indent(source, '    ')}\n    return {tree.name}"
        known = self.reader.makers
        maker = known[rest] = known.get(rest) or self.reader.global_name(f"_make_{tree.name.strip('_')}")
        self.reader.definitions[f"def {maker}{rest}"] = None
        self.makers[maker] = self._weighed(f"def {maker}{rest}", maker, _operations(tree))
        return f"{maker}({', '.join(f'{name}={self.spell(value)}' for name, value in given.items())})"

    def _look_up(self, function: v.Closure, name: str) -> Any:
        frame = function.parent
        while frame is not None and name not in frame.fields:
            frame = frame.parent
        if frame is not None:
            value = self.reader.usable(frame.fields[name])
        elif name in function.globals:
            value = self.reader.lifted(function.globals[name], name)
        elif (value := getattr(builtins, name, self)) is self:
            raise self.reader.not_yet(f"{name} may have no value here; give it one first")
        kind = getattr(value, "example", getattr(value, "__self__", value))
        if "random" in f"{getattr(kind, '__name__', '')} {type(kind).__module__}":
            raise self._refusal("a function that draws random numbers")
        return value

    def _check(self, tree: ast.FunctionDef) -> None:
        """It gets copies, so whatever it changed outside itself would be lost."""
        params = {one.arg for one in ast.walk(tree) if isinstance(one, ast.arg)}
        own = definitions.stored(*tree.body) - params
        for node in ast.walk(tree):
            changed: ast.expr | None = None
            match node:
                case ast.Attribute(attr="random" | "rvs"):
                    raise self._refusal("a function that draws random numbers")
                case ast.Global() | ast.Nonlocal():
                    raise self._refusal(f"a function that assigns {node.names[0]}")
                case ast.Subscript(ast.Name(name), key) if name in params and not isinstance(
                    getattr(key, "value", 0), str
                ):
                    pass  # The library's own array, or one that the trial watches.
                case ast.Subscript(ctx=ast.Store() | ast.Del()) | ast.Attribute(ctx=ast.Store() | ast.Del()):
                    changed = node
                case ast.Call(ast.Attribute(owner, name)) if name in _CHANGING:
                    changed = owner
            while isinstance(changed, ast.Subscript | ast.Attribute):
                changed = changed.value
            if isinstance(changed, ast.Name) and changed.id not in {*own, "np", "numpy"}:
                raise self._refusal(f"a function that changes {changed.id}")

    def _weighed(self, source: str, maker: str, operations: int) -> Callable[..., Any]:
        def step(count: int) -> None:
            self.weight += count * weighing.OVERHEAD

        module, scope = ast.parse(source), dict[str, Any](_MODULES, _step=step)
        for loop in ast.walk(module):
            if isinstance(loop, ast.For | ast.While):
                loop.body[:0] = ast.parse(f"_step({_operations(loop)})").body
        exec(ast.unparse(module), scope)

        def make(**captured: Any) -> Any:
            function = scope[maker](**captured)

            def counted(*args: Any, **keywords: Any) -> Any:
                arrays = [one for one in (*args, *captured.values()) if isinstance(one, np.ndarray)]
                self.weight += operations * (weighing.OVERHEAD + max((one.size for one in arrays), default=0))
                return function(*args, **keywords)

            counted.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
            return counted

        return make


def _operations(tree: ast.AST) -> int:
    return 1 + sum(isinstance(one, ast.BinOp | ast.Call | ast.Compare) for one in ast.walk(tree))


def _is_callable(value: v.Instance) -> bool:
    return "__call__" in dir(value.kind)


def _bare(function: v.Closure) -> tuple[ast.FunctionDef, dict[str, Any]]:
    """Its definition without decorators and annotations, and the values of the names that stand for its defaults."""
    tree = copy.deepcopy(function.tree)
    spec, tree.decorator_list, tree.returns = tree.args, [], None
    for one in ast.walk(spec):
        if isinstance(one, ast.arg):
            one.annotation = None

    def default(param: ast.arg) -> ast.expr | None:
        return ast.Name(f"{param.arg}_default", ast.Load()) if param.arg in function.defaults else None

    spec.defaults = [*filter(None, map(default, [*spec.posonlyargs, *spec.args]))]
    spec.kw_defaults = [*map(default, spec.kwonlyargs)]
    return tree, {f"{name}_default": value for name, value in function.defaults.items()}


def _free_names(source: str) -> list[str]:
    tables, found = symtable.symtable(source, "", "exec").get_children(), dict[str, None]()
    for one in tables:
        tables += one.get_children()
        found |= {symbol.get_name(): None for symbol in one.get_symbols() if symbol.is_global()}
    return list(found)
