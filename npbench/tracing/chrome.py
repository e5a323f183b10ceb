"""A trace as a file in Chrome's Trace Event format, which Perfetto and chrome://tracing open."""

import json
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from npbench import files
from npbench.errors import UsageError
from npbench.spans.recorder import Span


class ChromeFile:
    def __init__(self, name: str) -> None:
        self.name = name
        try:
            self.path = Path(os.path.realpath(os.path.expanduser(name)))
            if self.path.exists():
                self.path.open("r+").close()
            tempfile.TemporaryFile(dir=self.path.parent).close()
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", error)
            raise UsageError(
                f"{name}: {cause}; give --trace_to a file in a folder that you can write to"
            ) from None

    def export(self, spans: list[Span]) -> str:
        try:
            with files.replacing(self.path) as draft, draft.open("w", encoding="ascii") as file:
                file.write(f'{{"otherData": {{"start_epoch_ns": "{spans[0]["start"]}"}}, "traceEvents": [')
                for number, event in enumerate(_events(spans)):
                    file.write(f"{',' if number else ''}\n{json.dumps(event)}")
                file.write("\n]}\n")
        except OSError as error:
            return (
                f"warning: the trace was not written to {self.name}: {error.strerror}; the results are stored"
            )
        return f"trace: {len(spans):,} spans in {self.name}; open it in Perfetto or chrome://tracing"


def _events(spans: list[Span]) -> Iterator[dict[str, Any]]:
    """Cells overlap, as their trials take turns, so each is a process. Its main track holds all of its trials."""
    origin = spans[0]["start"]  # As a float, a time since the epoch would lose its nanoseconds.
    tracks: list[tuple[int, int]] = []  # each span's process and thread
    threads: dict[tuple[int, str], int] = {}
    for place, span in enumerate(spans):
        parent = span["parent"]
        if not parent:  # the run or a cell
            process = thread = place + 1
            yield {"ph": "M", "name": "process_name", "pid": process, "args": {"name": span["name"]}}
        elif spans[parent]["thread"] in ("", span["thread"]):
            process, thread = tracks[parent]
        else:
            process = tracks[parent][0]
            thread = threads.setdefault((process, span["thread"]), place + 1)
        if thread == place + 1:
            name = span["thread"] or "main"
            yield {"ph": "M", "name": "thread_name", "pid": process, "tid": thread, "args": {"name": name}}
        tracks.append((process, thread))
        error = {"error": span["error"]} if "error" in span else {}
        yield {
            "ph": "X",
            "name": span["name"],
            "cat": span["level"],
            "ts": (span["start"] - origin) / 1000,
            "dur": (span["end"] - span["start"]) / 1000,
            "pid": process,
            "tid": thread,
            "args": span["attributes"] | error | {"span": place, "parent": parent},
        }
