"""Porting a function that lives in this process, and remembering which port won when it was measured."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any

from npbench.measure.function import as_script, name_of, plain
from npbench.port import export, winners
from npbench.port.options import PortOptions
from npbench.port.winners import Race
from npbench.results.summaries import Summary

# `measure` stores nothing unless it is given a database.
_MEASURED: weakref.WeakKeyDictionary[Callable[..., Any], Race] = weakref.WeakKeyDictionary()


def remember(function: Callable[..., Any], cells: Sequence[Summary], tolerance: dict[str, float]) -> str:
    """Keep a measurement for `port`, and say who won it."""
    function = plain(function, ())[0]
    if len(ranked := winners.ranking(cells)) < 2:
        _MEASURED.pop(function, None)
        return ""
    _MEASURED[function] = Race(ranked, {"tolerance": tolerance})
    best = winners.contender(ranked) or ranked[0]
    chosen = f'framework="{best["framework"]}", variant="{best["variant"]}"'
    return winners.verdict(ranked, f"npbench.port({name_of(function)}, *arguments, {chosen})")


def port(function: Callable[..., Any], arguments: tuple[Any, ...], keywords: dict[str, Any]) -> export.Ported:
    with as_script(function, arguments, as_kernel=False) as script:
        race = None if "db" in keywords else _MEASURED.get(plain(function, ())[0])
        return export.port(PortOptions(script.target, **keywords), race)
