"""The options of the commands that read a database."""

from dataclasses import dataclass

from npbench.options import DatabaseOption, NameOptions, option


@dataclass(frozen=True, kw_only=True)
class FilterOptions(DatabaseOption, NameOptions):
    """Which stored cells. `suites` only gives tags their meaning."""

    preset: str | None = option(None, "-p --preset", "only this preset")
    dtype: str | None = option(None, "--dtype", "only this dtype, such as native or float32")
    threads: int | None = option(None, "--threads", "only this thread limit", type=int, metavar="N")
    machine: str | None = option(None, "--machine", "only this machine", metavar="NAME")


@dataclass(frozen=True)
class _Run:
    run: str | None = option(
        None, "--run", "an id, a label or `last` (default: the latest of each cell)", metavar="RUN"
    )


@dataclass(frozen=True, kw_only=True)
class ResultsOptions(FilterOptions, _Run):
    """Which cells, of one run or the latest of each."""
