"""Calls: of NumPy and Python, of recipes, of the user's functions and of the user's classes."""

import ast
import contextlib
import enum
import functools
import inspect
import sys
from collections.abc import Callable, Hashable
from types import BuiltinMethodType, FunctionType, MethodType, SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.reader import (
    built_in_numbers,
    built_in_objects,
    built_ins,
    draws,
    helpers,
    host,
    jumps,
    objects,
    packing,
    primitives,
    questions,
    silent,
    texts,
)
from npbench.derive.reader import values as v
from npbench.derive.recipes import table
from npbench.errors import Unsupported

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

_REGISTERED = (built_in_numbers, built_in_objects, questions)  # They add to the tables.
_DEEPEST = 32
_MOST_REMEMBERED = 2**20  # bytes


def call(reader: "Reader", function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    reader.spend()
    for way in (_indirect, draws.call, _known, _other):
        if (found := way(reader, function, args, keywords)) is not _NO:
            return found
    raise reader.refusal(
        f"{table.name_of(function)} cannot be ported; write it with NumPy's functions, or call it outside"
    )


_NO = draws.NO_DRAW


def _indirect(reader: "Reader", function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    """What stands for another function."""
    if isinstance(function, v.Partial):
        return call(reader, function.function, [*function.args, *args], function.keywords | keywords)
    if isinstance(function, v.Maybe):
        return call(reader, function.value, args, keywords)
    if isinstance(function, v.OneOf):
        return reader.for_each(function, lambda option: call(reader, option, args, keywords))
    if isinstance(function, v.Instance):
        return call(reader, reader.attribute(function, "__call__"), args, keywords)
    if isinstance(function, v.Closure):
        return _function(reader, function, args, keywords)
    if (found := silent.call(reader, function, args)) is not NotImplemented:
        return found
    if isinstance(function, MethodType) and reader.is_users(function.__func__):
        return call(reader, function.__func__, [reader.lifted(function.__self__, ""), *args], keywords)
    if isinstance(function, FunctionType) and reader.is_users(function):
        return _function(reader, reader.closure_of(function), args, keywords)
    if hasattr(function, "cache_info") and not isinstance(function, type):
        return reader.first_possible(
            lambda: _remembered(reader, function, args, keywords),
            lambda: call(reader, function.__wrapped__, args, keywords),
        )
    return _NO


def _remembered(reader: "Reader", function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    """The original computes this once and then looks it up, so the port holds it as a constant."""
    plain = reader.plain((args, keywords))
    if not texts.is_open(plain):
        with contextlib.suppress(Exception):
            found = function(*plain[0], **plain[1])
            if sum(getattr(one, "nbytes", 8) for one in v.reachable(found)) <= _MOST_REMEMBERED:
                is_named = isinstance(found, np.ndarray | tuple)
                return reader.lifted(found, function.__name__.strip("_").upper() * is_named)
    return call(reader, function.__wrapped__, args, keywords)


def _known(reader: "Reader", function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    """What the reader or a recipe does itself. If that is refused, a library's function may stay where it is."""
    given = (function, args, keywords)
    if isinstance(owner := getattr(function, "__self__", None), np.ufunc):
        function, args = getattr(np.ufunc, function.__name__), [owner, *args]
    if isinstance(function, np.ufunc) and len(args) > function.nin:
        args, keywords = args[: function.nin], keywords | {"out": args[function.nin]}
    if isinstance(function, type) and issubclass(function, np.generic):
        return primitives.astype(
            reader, reader.array(args[0] if args else 0, np.dtype(function)), function, copy=False
        )
    if not (callable(function) and isinstance(function, Hashable)):
        return _NO
    if function in built_ins.TABLE:
        found = _handled(reader, built_ins.TABLE[function], function, args, keywords)
        if found is not NotImplemented:
            return found
    recipe = table.recipe_for(function)
    if recipe and (recipe.part_of or recipe.function) in reader.lessons.left:
        return _NO
    if recipe and recipe.is_pythons:
        return _recipe(reader, recipe, args, keywords)
    if not (
        recipe
        or function in primitives.TABLE
        or getattr(np, getattr(function, "__name__", ""), 0) is function
        and isinstance(function, np.ufunc)
    ):
        return _NO
    read = functools.partial(_numpy, reader, function, args, keywords)
    if reader.frame.function.is_recipe or host.library_function(given[0]) is None:
        return read()
    if any(isinstance(one, host.Foreign) for one in v.reachable((args, keywords))):
        return _NO
    may_stay = (recipe and recipe.is_scipys) or reader.lessons.leaves_calls
    return reader.first_possible(read, lambda: _other(reader, *given)) if may_stay else read()


def _other(reader: "Reader", function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    owner = getattr(function, "__self__", None)
    if isinstance(function, v.Special):
        return _NO if (found := function.read_call(reader, args, keywords)) is NotImplemented else found
    if isinstance(function, FunctionType) and table.is_recipe(function):
        return _function(reader, reader.closure_of(function), args, keywords)
    if isinstance(function, type) and not issubclass(function, enum.Enum | BaseException):
        is_own = reader.is_users(function) or table.is_recipe(function) or function is SimpleNamespace
        if is_own or hasattr(function, "_fields"):
            return objects.made(reader, function, args, keywords)
    if isinstance(function, BuiltinMethodType) and isinstance(owner, list | dict | tuple | str):
        return built_ins.method(reader, owner, function.__name__, args, keywords)
    if built_ins.only_computes(function):
        return built_ins.evaluated(reader, function, args, keywords)
    if library := host.library_function(function):
        return host.called(reader, library, args, keywords)
    package = str(getattr(function, "__module__", "")).partition(".")[0]
    if isinstance(function, FunctionType) and package not in (*sys.stdlib_module_names, *host.PACKAGES):
        with contextlib.suppress(Unsupported):  # An installed package of the user's is as readable as a file.
            return reader.first_possible(
                lambda: _function(reader, reader.closure_of(function), args, keywords), reader.refuse
            )
    return _NO


def _handled(reader: "Reader", handler: Any, function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    try:
        inspect.signature(handler).bind(reader, *args, **keywords)
    except TypeError as error:
        raise reader.refusal(
            f"{table.name_of(function)} is not supported with these arguments ({error})"
        ) from None
    return handler(reader, *args, **keywords)


def _numpy(reader: "Reader", function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    if (found := objects.overridden(reader, function, args, keywords)) is not NotImplemented:
        return found
    keywords = dict(keywords)
    out = keywords.pop("out", None)
    out = out[0] if isinstance(out, tuple) else out
    chosen = keywords.pop("where", True) if isinstance(function, np.ufunc) else True
    recipe = table.recipe_for(function)
    args = [reader.unwrapped(one) for one in args]
    if function in (np.concatenate, np.hstack, np.vstack) and (
        own := args and objects.method(args[0], "_joined")
    ):
        return reader.call(own, [function.__name__, *args[1:]], keywords)
    if function in (np.any, np.all) and not keywords and _are_flags(args):
        return function(*args)
    handler: Callable[..., Any] | None
    if (
        isinstance(function, np.ufunc)
        and function not in primitives.TABLE
        and not (recipe and recipe.is_scipys)
    ):
        is_native = recipe is None or (function.nout == 1 and reader.target.has(function.__name__, {}))
        handler = functools.partial(primitives.ufunc, function) if is_native else None
    else:
        handler = primitives.TABLE.get(function)
    found = _handled(reader, handler, function, args, keywords) if handler else NotImplemented
    if found is NotImplemented:
        assert recipe is not None
        found = _recipe(reader, recipe, args, keywords)
    if out is None:
        return found
    out = reader.scope.settled(out, "out")
    reader.store(out, found if chosen is True else reader.call(np.where, [chosen, found, out]))
    return out


def _are_flags(args: list[Any]) -> bool:
    return len(args) == 1 and isinstance(args[0], list) and all(type(one) is bool for one in args[0])


def _recipe(reader: "Reader", recipe: table.Recipe, args: list[Any], keywords: dict[str, Any]) -> Any:
    reader.note_call(recipe.name)
    target = reader.target
    if recipe.too_long and not target.takes_long_recipes:
        raise reader.giving_up(f"this framework cannot compile {recipe.too_long}")
    if isinstance(recipe.function, type):
        return objects.made(reader, recipe.function, args, keywords)
    function = reader.closure_of(recipe.function)
    bound = bind(reader, function, args, keywords, recipe.title)
    if function.is_generator:
        return v.Generator(function, reader.scope.settled(bound, "given"))
    params = [*function.tree.args.posonlyargs, *function.tree.args.args, *function.tree.args.kwonlyargs]
    for param in params:
        kind = ast.unparse(param.annotation) if param.annotation else ""
        if bound[param.arg] is not None and kind.startswith(("Array", "Operand", "Static", "DType")):
            convert = {"A": reader.array, "O": reader.operand, "S": reader.plain, "D": reader.dtype}[kind[0]]
            bound[param.arg] = convert(bound[param.arg])
    names, rest = [param.arg for param in params][: len(args)], function.tree.args.vararg
    if rest:  # The arguments that it collects are one tuple.
        names = [*(param.arg for param in function.tree.args.args), rest.arg]
    given = {name: _for_library(reader, bound.get(name, keywords.get(name))) for name in [*names, *keywords]}
    if (rest or len(names) == len(args)) and not isinstance(vars(np).get(recipe.name), np.ufunc):
        if not any(one is NotImplemented for one in v.reachable(given)) and reader.target.has(
            recipe.name, given
        ):
            # Reading the recipe shows the types. What it would compute is dropped.
            start = reader.scope.checkpoint()
            found = inline(reader, function, v.mapped(bound, lambda one, name: one) | {"<computes>": False})
            known = set(start.fields["variables"])
            requires = reader.scope.sizes.requires
            reader.scope.roll_back(start)
            reader.scope.sizes.requires = requires
            reader.scope.sizes.learn(*requires)
            node = n.Library(recipe.name, tuple(given.items()), len(names), type=n.Type(build.BOOL))
            return helpers.results(
                reader, node, found, lambda size: size if size.names <= known else None, False
            )
    can_compute = table.has_no_library.__name__ in function.loads and target.takes_long_recipes
    if recipe.only_types and can_compute and not target.calls_back:
        return inline(reader, function, bound | {"<computes>": True})
    if recipe.only_types:
        raise reader.refusal(f"this framework has no {recipe.title} that agrees with NumPy's here")
    if recipe.is_helper and reader.target.keeps_helpers:
        return reader.first_possible(
            lambda: helpers.call(reader, function, bound), lambda: inline(reader, function, bound)
        )
    return inline(reader, function, bound)


def _for_library(reader: "Reader", value: Any) -> Any:
    if rows := v.rows_of(value):
        return NotImplemented if packing.is_in(rows) else reader.array(value)
    if isinstance(value, tuple | list):
        return tuple(_for_library(reader, item) for item in value)
    if isinstance(value, v.NUMBERS) and not isinstance(value, bool):
        return build.const(value)
    return value if value is None or isinstance(value, n.Expr | bool | str | np.dtype) else NotImplemented


def _function(reader: "Reader", function: v.Closure, args: list[Any], keywords: dict[str, Any]) -> Any:
    bound = bind(reader, function, args, keywords, function.tree.name)
    if function.is_generator:
        return v.Generator(function, reader.scope.settled(bound, "given"))
    merges = reader.target.loops_are_fast and helpers.is_formula(function, bound)
    if function.is_recipe or not reader.may_keep(function) or merges:
        return inline(reader, function, bound)
    return reader.first_possible(
        lambda: helpers.call(reader, function, bound), lambda: inline(reader, function, bound)
    )


def bind(
    reader: "Reader", function: v.Closure, args: list[Any], keywords: dict[str, Any], name: str
) -> dict[str, Any]:
    """The value of each parameter."""
    spec, kind = function.tree.args, inspect.Parameter
    groups = [
        (spec.posonlyargs, kind.POSITIONAL_ONLY),
        (spec.args, kind.POSITIONAL_OR_KEYWORD),
        ([spec.vararg] if spec.vararg else [], kind.VAR_POSITIONAL),
        (spec.kwonlyargs, kind.KEYWORD_ONLY),
        ([spec.kwarg] if spec.kwarg else [], kind.VAR_KEYWORD),
    ]
    params = [
        kind(one.arg, how, default=function.defaults.get(one.arg, kind.empty))
        for group, how in groups
        for one in group
    ]
    try:
        bound = inspect.Signature(params).bind(*args, **keywords)
    except TypeError as error:
        raise reader.refusal(f"{name} is not supported with these arguments ({error})") from None
    bound.apply_defaults()
    return dict(bound.arguments)


def inline(reader: "Reader", function: v.Closure, bound: dict[str, Any]) -> Any:
    """Read a function's body as part of its caller's."""
    scope, place = reader.scope, reader.scope.place
    if len(scope.frames) > _DEEPEST:
        raise reader.giving_up(
            f"calls nest more than {_DEEPEST} deep, as in a recursion on the data; write a loop"
        )
    frame = v.Frame(function, function.parent)
    if not function.is_recipe and (outer := [one for one in scope.frames if one.function is function]):
        frame.outline = _outline(reader, (function, bound))
        if any(one.outline == frame.outline for one in outer):
            raise reader.giving_up(
                f"the data decide when {function.tree.name} stops calling itself; write a loop"
            )
    with reader.inside(frame):
        frame.fields |= {name: scope.settled(value, name) for name, value in bound.items()}
        reader.run(function.body)
    scope.place = place
    return reader.usable(frame.fields[jumps.RESULT])


def _outline(reader: "Reader", value: Any) -> list[Any]:
    """All that is known of a value while reading. A recursion in which this repeats would be read without end."""

    def known(one: Any) -> Any:
        if not isinstance(one, n.Expr):
            return (
                len(one)
                if isinstance(one, tuple | list | dict)
                else id(one)
                if texts.is_open(one)
                else repr(one)
            )
        is_constant = not one.ndim and reader.is_constant(one)
        return one if is_constant else [one.dtype, *map(reader.sizes.example, one.type.sizes())]

    return [known(one) for one in v.reachable(value)]
