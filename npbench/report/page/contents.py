"""What a page is made from, and how much of it a page holds."""

import bisect
from collections.abc import Callable, Mapping
from dataclasses import astuple, dataclass
from typing import Any, NamedTuple, Self

from npbench.results.series import Series
from npbench.results.store.rows import Places
from npbench.results.summaries import Summary

View = dict[str, Any]  # what a template or a script gets


class Repeat(NamedTuple):
    """The command that measures a cell again, and what its reader should know."""

    command: str
    caveat: str = ""


@dataclass(frozen=True)
class Material:
    """The functions are asked only about the cells that the page has room for."""

    cells: list[Summary]
    series: list[Series]
    places: Places  # by run and host
    tags: Mapping[tuple[str, str], list[str]]  # by suite and benchmark
    samples: Callable[[Summary], list[list[int]]]  # by trial, in nanoseconds
    source: Callable[[str], str | None]
    repeat: Callable[[Summary], Repeat]
    supply: Callable[
        [Summary, Summary | None], Repeat
    ]  # for one cell's case in another's framework, or in NumPy
    names_hosts: bool = True


@dataclass(frozen=True)
class Room:
    """The most that a page holds of each thing."""

    cells: int = 4_000
    samples: int = 150_000
    source_characters: int = 1_500_000
    output_characters: int = 4_000  # of one cell
    series: int = 1_500
    points: int = 100_000
    regressions: int = 500
    swept: int = 2_000  # points in the charts of sweeps

    def halved(self) -> Self:
        return type(self)(*(limit // 2 for limit in astuple(self)))


def fair_share(sizes: list[int], room: int, most: int) -> int:
    """The longest, up to `most`, that each may be if all are to fit. What the short ones leave goes to the others."""
    return bisect.bisect(range(1, most + 1), room, key=lambda cut: sum(min(size, cut) for size in sizes))
