"""Naming what an initialiser returned after the arguments of the function that it is for."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

_EMPTY = inspect.Parameter.empty


class Misfit(Exception):
    """Its text has a field for the function's name."""


def bound(
    function: Callable[..., Any],
    names: list[str],
    made: Any,
    parameters: Mapping[str, Any],
    owner: type | None,
) -> dict[str, Any]:
    """A value for each of `names`. `owner` is the class, if the function is a method."""
    every = inspect.signature(function).parameters
    defaults = {name: _default(one) for name, one in every.items()}
    values = () if made is None or isinstance(made, dict) else made if isinstance(made, tuple) else (made,)
    # A named tuple or a dict may itself be the one argument.
    needed = [name for name in names if defaults[name] is _EMPTY and name not in parameters]
    is_whole = isinstance(made, dict) and made.keys().isdisjoint(names) or hasattr(made, "_fields")
    values = (made,) if is_whole and len(needed) == 1 else values
    given = dict(made) if isinstance(made, dict) and not values else {}
    if owner is not None and _takes_object(owner, function) and names[0] not in given:
        if not (values and isinstance(values[0], owner)):
            given[names[0]] = _constructed(owner, {**parameters, **given})
    rest = [name for name in names if name not in given]
    starred = next((name for name in rest if every[name].kind is inspect.Parameter.VAR_POSITIONAL), None)
    if values and starred and len(values) > (count := rest.index(starred)):
        given |= {**dict(zip(rest[:count], values, strict=False)), starred: values[count:]}
    elif len(values) > len(rest):
        raise Misfit(f"initialize returned {len(values)} values, but {{}} takes {len(rest)}")
    elif values:
        given |= zip(_named(rest, values, parameters, defaults), values, strict=False)
    for name in names:
        if every[name].kind is inspect.Parameter.VAR_KEYWORD and name not in given:
            given[name] = {key: value for key, value in given.items() if key not in every}
    found = {name: given.get(name, parameters.get(name, defaults[name])) for name in names}
    for name in (name for name, value in found.items() if value is _EMPTY):
        raise Misfit(f'initialize gives no value for the argument "{name}" of {{}}')
    return found


def _default(parameter: inspect.Parameter) -> Any:
    starred: dict[Any, Any] = {parameter.VAR_POSITIONAL: (), parameter.VAR_KEYWORD: {}}
    return starred.get(parameter.kind, parameter.default)


def _takes_object(owner: type, function: Callable[..., Any]) -> bool:
    return not isinstance(inspect.getattr_static(owner, function.__name__, None), staticmethod | classmethod)


def _constructed(owner: type, known: Mapping[str, Any]) -> Any:
    signature = inspect.signature(owner)
    try:
        arguments = signature.bind(**{name: known[name] for name in signature.parameters if name in known})
    except TypeError as error:
        raise Misfit(f"{{}} needs a {owner.__name__} ({error}); have initialize return one first") from None
    return owner(*arguments.args, **arguments.kwargs)


def _named(
    names: list[str], values: tuple[Any, ...], parameters: Mapping[str, Any], defaults: Mapping[str, Any]
) -> list[str]:
    """A short tuple holds either the first arguments, or those that are not parameters."""
    others = [name for name in names if name not in parameters]
    needed = {name for name in others if defaults[name] is _EMPTY}
    if len(values) > len(others) or not needed <= set(others[: len(values)]):
        return names
    repeated = [
        (value, parameters[name]) for name, value in zip(names, values, strict=False) if name in parameters
    ]
    if not needed <= set(names[: len(values)]) or any(getattr(value, "ndim", 0) for value, _ in repeated):
        return others
    if all(value == parameter for value, parameter in repeated):
        return names
    raise Misfit(
        f"initialize may be returning {', '.join(names[: len(values)])} "
        f"or {', '.join(others[: len(values)])}; return a dict by name"
    )
