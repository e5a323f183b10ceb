"""The options of `replay`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from npbench.arguments import PathLike, Progress
from npbench.errors import UsageError
from npbench.options import DatabaseOption, option, threshold_option


def _interpreters(texts: list[str]) -> dict[str, str]:
    found = {}
    for text in texts:
        name, _, found[name] = text.partition("=")
        if not name or not found[name]:
            raise UsageError(f'--python: "{text}" should be like dace_cpu=env/bin/python')
    return found


@dataclass(frozen=True)
class _Original:
    run: PathLike = option(
        "last", "", "an id, a label, `last`, or an archive of `pack` or its folder", metavar="RUN|ARCHIVE"
    )


@dataclass(frozen=True, kw_only=True)
class ReplayOptions(DatabaseOption, _Original):
    threshold: float = threshold_option(10.0)
    dry_run: bool = option(False, "--dry-run", "only list what differs; this still imports the run's code")
    python: Mapping[str, PathLike] | None = option(
        None,
        "--python",
        "its interpreter here; repeatable",
        _interpreters,
        action="append",
        metavar="FRAMEWORK=PATH",
    )
    label: str | None = option(
        None, "--label", "a name for the new run (default: replay-of-<id>)", metavar="TEXT"
    )
    machine: str | None = option(
        None, "--machine", "a name in place of the hardware's fingerprint", metavar="NAME"
    )
    progress: Progress | None = None
    announce: Callable[[list[dict[str, Any]]], None] | None = (
        None  # hears the differences, before any measuring
    )
