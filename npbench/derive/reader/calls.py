"""Calls: of NumPy and Python, of recipes, of the user's functions and of the user's classes."""

import ast
import dataclasses
import functools
import inspect
from collections.abc import Callable, Hashable
from types import BuiltinMethodType, FunctionType, MethodType
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.core import build
from npbench.derive.core import nodes as n
from npbench.derive.reader import built_ins, helpers, jumps, primitives
from npbench.derive.reader import values as v
from npbench.derive.recipes import table

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

_DEEPEST = 24


def call(reader: "Reader", function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    reader.spend()
    if hasattr(type(function), "read_call"):
        return function.read_call(reader, args, keywords)
    if isinstance(function, v.Partial):
        return call(reader, function.function, [*function.args, *args], function.keywords | keywords)
    if isinstance(function, v.Instance):
        return call(reader, reader.attribute(function, "__call__"), args, keywords)
    if isinstance(function, MethodType) and isinstance(function.__func__, FunctionType):
        return call(reader, function.__func__, [reader.lifted(function.__self__, ""), *args], keywords)
    if isinstance(function, v.Closure):
        return _function(reader, function, args, keywords)
    if isinstance(owner := getattr(function, "__self__", None), np.ufunc):
        function, args = getattr(np.ufunc, function.__name__), [owner, *args]
    if isinstance(function, np.ufunc) and len(args) > function.nin:
        args, keywords = args[: function.nin], keywords | {"out": args[function.nin]}
    if isinstance(function, type) and issubclass(function, np.generic):
        return primitives.astype(reader, reader.array(args[0], np.dtype(function)), function, copy=False)
    is_key = callable(function) and isinstance(function, Hashable)
    if is_key and (
        isinstance(function, np.ufunc) or function in primitives.TABLE or table.recipe_for(function)
    ):
        return _numpy(reader, function, args, keywords)
    if is_key and function in built_ins.TABLE:
        return _handled(reader, built_ins.TABLE[function], function, args, keywords)
    if isinstance(function, FunctionType) and (table.is_recipe(function) or reader.is_users(function)):
        return _function(reader, reader.closure_of(function), args, keywords)
    if hasattr(function, "cache_info"):  # What it would remember is computed each time.
        return call(reader, function.__wrapped__, args, keywords)
    if isinstance(function, type) and (reader.is_users(function) or hasattr(function, "_fields")):
        return _instance(reader, function, args, keywords)
    if isinstance(function, BuiltinMethodType) and isinstance(owner, list | dict | tuple | str):
        return built_ins.method(reader, owner, function.__name__, args, keywords)
    if built_ins.only_computes(function):
        plain = {name: reader.plain(value) for name, value in keywords.items()}
        return built_ins.listed(reader, reader.evaluated(function, *map(reader.plain, args), **plain))
    name = table.name_of(function)
    if ".random" in name or name.startswith("random"):
        raise reader.refusal(
            f"{name} draws numbers that no other framework would repeat; pass them as an argument"
        )
    raise reader.refusal(f"{name} cannot be ported; write it with other NumPy functions, or call it outside")


def _handled(reader: "Reader", handler: Any, function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    try:
        inspect.signature(handler).bind(reader, *args, **keywords)
    except TypeError as error:
        raise reader.refusal(
            f"{table.name_of(function)} is not supported with these arguments ({error})"
        ) from None
    return handler(reader, *args, **keywords)


def _numpy(reader: "Reader", function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
    keywords = dict(keywords)
    out = keywords.pop("out", None)
    out = out[0] if isinstance(out, tuple) else out
    chosen = keywords.pop("where", True) if isinstance(function, np.ufunc) else True
    recipe = table.recipe_for(function)
    args = [reader.unwrapped(one) for one in args]
    handler: Callable[..., Any] | None
    if isinstance(function, np.ufunc) and function not in primitives.TABLE:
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


def _recipe(reader: "Reader", recipe: table.Recipe, args: list[Any], keywords: dict[str, Any]) -> Any:
    reader.note_call(recipe.name)
    function = reader.closure_of(recipe.function)
    bound = bind(reader, function, args, keywords, f"np.{recipe.name}")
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
    if (rest or len(names) == len(args)) and not isinstance(recipe.replaces, np.ufunc):
        if not any(one is NotImplemented for one in v.reachable(given)) and reader.target.has(
            recipe.name, given
        ):
            # Reading the recipe shows the types. What it would compute is dropped.
            start = reader.scope.checkpoint()
            found = inline(reader, function, v.mapped(bound, lambda one, name: one))
            known = set(start.fields["variables"])
            requires = reader.scope.sizes.requires
            reader.scope.roll_back(start)
            reader.scope.sizes.requires = requires
            reader.scope.sizes.learn(*requires)
            node = n.Library(recipe.name, tuple(given.items()), len(names), type=n.Type(build.BOOL))
            return helpers.results(
                reader, node, found, lambda size: size if size.names <= known else None, False
            )
    if recipe.only_types:
        raise reader.refusal(f"this framework has no np.{recipe.name} that agrees with NumPy's here")
    if recipe.is_helper and reader.target.keeps_helpers:
        return reader.first_possible(
            lambda: helpers.call(reader, function, bound), lambda: inline(reader, function, bound)
        )
    return inline(reader, function, bound)


def _for_library(reader: "Reader", value: Any) -> Any:
    if v.rows_of(value):
        return reader.array(value)
    if isinstance(value, tuple | list):
        return tuple(_for_library(reader, item) for item in value)
    if isinstance(value, v.NUMBERS) and not isinstance(value, bool):
        return build.const(value)
    return value if value is None or isinstance(value, n.Expr | bool | str | np.dtype) else NotImplemented


def _function(reader: "Reader", function: v.Closure, args: list[Any], keywords: dict[str, Any]) -> Any:
    bound = bind(reader, function, args, keywords, function.tree.name)
    if function.is_recipe or not reader.may_keep(function):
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
    with reader.inside(frame):
        frame.fields |= {name: scope.settled(value, name) for name, value in bound.items()}
        reader.run(function.body)
    scope.place = place
    return reader.usable(frame.fields[jumps.RESULT])


def _instance(reader: "Reader", kind: type, args: list[Any], keywords: dict[str, Any]) -> Any:
    args, keywords = reader.scope.settled((args, keywords), kind.__name__.lower())
    if issubclass(kind, tuple):
        return reader.evaluated(kind, *args, **keywords)
    made = v.Instance(kind)
    start = inspect.getattr_static(kind, "__init__")
    if dataclasses.is_dataclass(kind) and start.__code__.co_filename.startswith("<"):
        given = reader.evaluated(inspect.signature(kind).bind, *args, **keywords).arguments
        for field in dataclasses.fields(kind):
            if field.name in given:
                made.fields[field.name] = given[field.name]
            elif field.default_factory is not dataclasses.MISSING:
                made.fields[field.name] = reader.scope.settled(
                    reader.call(field.default_factory, []), field.name
                )
            elif field.default is not dataclasses.MISSING:
                made.fields[field.name] = reader.lifted(field.default, "")
        start, args, keywords = getattr(kind, "__post_init__", None), [], {}
    if isinstance(start, FunctionType):
        function = reader.closure_of(start)
        inline(reader, function, bind(reader, function, [made, *args], keywords, kind.__name__))
    return made
