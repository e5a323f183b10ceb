"""Gathering the spans that workers recorded, and exporting them once nothing is being timed."""

import os
from typing import Self

from npbench.errors import UsageError
from npbench.measure.options import SessionOptions
from npbench.records import Trial
from npbench.spans import levels
from npbench.tracing.destinations import choose
from npbench.tracing.tree import Tree


class Tracer:
    """Surrounds one run. A wrong argument is a `UsageError` at once; a failed export is only one of `notes`."""

    def __init__(
        self, level: str = levels.OFF, to: str | os.PathLike[str] | None = None, protocol: str | None = None
    ) -> None:
        self.level = levels.named(level)
        self.notes: list[str] = []
        if not self.level and (to is not None or protocol is not None):
            raise UsageError(
                f"--trace_to and --trace_protocol need a level; add --trace_level {levels.FRAMEWORK}"
            )
        self._destination = choose(to, protocol) if self.level else None

    @classmethod
    def of(cls, options: SessionOptions) -> Self:
        return cls(options.trace_level, options.trace_to, options.trace_protocol)

    def __enter__(self) -> Self:
        self._tree = Tree(self.level)
        return self

    def observe(self, trial: Trial) -> None:
        if self.level:
            self._tree.add(trial)

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if self._destination is None:
            return
        if self._tree.empty():
            self.notes = [] if error else ["trace: no trial was run, so there is nothing to export"]
            return
        spans = self._tree.close(stopped_by=error)
        self.notes = [*self._tree.notes(), self._destination.export(spans)]
        if error is not None:  # Nobody will read `notes`.
            error.add_note(self.notes[-1])
