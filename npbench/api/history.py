"""How each cell has fared over the stored runs."""

import pandas as pd

from npbench.api.arguments import DATABASE, Names, PathLike, Paths
from npbench.api.reading import named, narrowed
from npbench.reports import frames
from npbench.reports.history import COLUMNS, build
from npbench.runner import options
from npbench.stats.steps import THRESHOLD
from npbench.store import timeline
from npbench.store.database import Store


def history(
    *,
    benchmarks: Names | None = None,
    frameworks: Names | None = None,
    preset: str | None = None,
    threads: int | None = None,
    machine: str | None = None,
    threshold: float = 100 * THRESHOLD,
    db: PathLike = DATABASE,
    suites: Paths | None = None,
) -> pd.DataFrame:
    """A row per series, with lists of its `points`, its `steps` and its open `regressions`.

    `threshold` is the smallest step that counts, in percent. `suites` only gives tags their meaning.
    """
    share = options.positive("threshold", threshold) / 100
    with Store(db) as store:
        found = build(timeline.read(store), share)
    found = narrowed(found, f"{db}: has no series", machine=machine, preset=preset, threads=threads)
    found = named(named(found, "benchmark", benchmarks, suites), "framework", frameworks, suites)
    return frames.frame(found, COLUMNS)
