"""Tables, JSON and the progress bar. Results go to standard output, and everything else to standard error."""

import contextlib
import json
import re
import sys
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from npbench.arguments import Progress, Result

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LOG_EVERY_S = 10


def say(text: str, error: bool = False) -> None:
    """Print text that may be a user's, without letting it steer the terminal."""
    stream = sys.stderr if error else sys.stdout
    print(
        _CONTROLS.sub("?", text)
        .encode(stream.encoding or "utf-8", "replace")
        .decode(stream.encoding or "utf-8"),
        file=stream,
    )


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]], right: Sequence[str] = ()) -> None:
    """Aligned columns that are never cut or wrapped, so that they can be searched and pasted."""
    texts = [[_text(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(headings, *texts, strict=True)]
    for row in [list(headings), ["─" * width for width in widths], *texts]:
        parts = zip(row, widths, headings, strict=True)
        say("  ".join(text.rjust(w) if name in right else text.ljust(w) for text, w, name in parts).rstrip())


def exit_code(attrs: Mapping[Any, Any]) -> int:
    """Print a frame's notes and problems, and say what they mean for the caller."""
    for line in (*attrs.get("notes", ()), *attrs.get("problems", ())):
        say(line, error=True)
    return 2 if attrs.get("problems") else 1 if attrs.get("failed") else 0


@contextlib.contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar on a terminal, and now and then a line in a log. Once a run has lasted, it also shows each result.

    It never draws while a call is being timed.
    """
    start = printed = time.monotonic()
    results: list[str] = []
    with _bar() if sys.stderr.isatty() else contextlib.nullcontext() as draw:

        def hear(done: int, total: int, activity: str) -> None:
            nonlocal printed
            now = time.monotonic()
            results.extend([f"[{done}/{total}] {activity}"] * isinstance(activity, Result))
            while results and now - start > _LOG_EVERY_S:
                printed = now
                say(results.pop(0), error=True)
            if draw is not None:
                draw(done, total, activity)
            elif now - printed > _LOG_EVERY_S and not isinstance(activity, Result):
                printed = now
                say(f"[{done}/{total}] {activity}", error=True)

        yield hear


@contextlib.contextmanager
def _bar() -> Iterator[Progress]:
    from rich import progress
    from rich.console import Console

    columns = (progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn())
    label = progress.TextColumn("{task.description}", markup=False)
    with progress.Progress(
        *columns, label, console=Console(stderr=True), auto_refresh=False, transient=True
    ) as bar:
        task = bar.add_task("finding the frameworks", total=None)

        def draw(done: int, total: int, activity: str) -> None:
            bar.update(task, completed=min(done, total), total=total, description=activity, refresh=True)

        yield draw


def _text(value: Any) -> str:
    if isinstance(value, list):
        return " ".join(map(str, value))
    return "" if value is None else " ".join(str(value).split())
