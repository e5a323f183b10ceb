"""Whether a model is right: its outputs against another backend's, and its answers against the dataset's."""

import math
import numbers
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from npbench.models.classification import top_scores
from npbench.models.hooks import Failure
from npbench.models.pipeline import Samples
from npbench.tolerance import Tolerance, difference

# Runtimes fuse and reorder dozens of layers differently, so they agree less closely than ports of one kernel.
_TOLERANCE = Tolerance(least_rtol=1e-3)

Outputs = Sequence[Sequence[Any]]  # for each sample, each of the model's outputs


def disagreement(ours: Outputs, theirs: Outputs) -> str | None:
    for sample, (got, expected) in enumerate(zip(ours, theirs, strict=True)):
        if len(got) != len(expected):
            return f"there are {len(got)} outputs, expected {len(expected)}"
        for place, pair in enumerate(zip(got, expected, strict=True)):
            first, second = (
                array.astype(object) if array.dtype.kind == "U" else array for array in map(np.asarray, pair)
            )
            if found := difference(f"output{place}", first, second, _TOLERANCE):
                return f"on sample {sample}, {found}"
    return None


def has_nan(outputs: Sequence[Any]) -> bool:
    arrays = (array for array in outputs if isinstance(array, np.ndarray))
    return any(array.dtype.kind == "f" and np.isnan(array).any() for array in arrays)


def score(samples: Samples, dataset: str, answers: dict[int, Any]) -> dict[str, float] | None:
    """Percentages by name, the headline one first; None if nothing says how to score this dataset."""
    ordered = [answers[index] for index in range(samples.count)]
    if "score" not in samples.hooks.hooks:
        return _by_val_map(ordered, samples) if dataset.lower() == "imagenet" else None
    found = samples.hooks.function("score")(ordered)
    if not (isinstance(found, dict) and found and all(map(_is_number, found.values()))):
        raise samples.hooks.complaint(
            "score", f'must return percentages like {{"top1": 76.1}}, not {found!r:.60}'
        )
    return {str(name): float(value) for name, value in found.items()}


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and math.isfinite(value)


def _by_val_map(answers: list[Any], samples: Samples) -> dict[str, float] | None:
    """For an ImageNet manifest without a `score` hook. Each line of MLPerf's val_map.txt is a file and its class."""
    listing = Path(os.environ.get("DATA_DIR", ""), "val_map.txt")
    if not listing.is_file():
        return None
    lines = [line.rsplit(None, 1) for line in listing.read_text("utf-8-sig").splitlines() if line.strip()]
    by_name = {Path(line[0]).name: line for line in lines}
    files = samples.hooks.namespace.get("dataset")
    names = [Path(file).name for file in files if isinstance(file, str | Path)] if type(files) is list else []
    if len(names) >= len(answers) and len(by_name) == len(lines) and by_name.keys() >= set(names):
        lines = [by_name[name] for name in names]
    elif len(lines) < len(answers) or (samples.whole and len(lines) > len(answers)):
        return None  # The dataset has skipped some images, and nothing tells which.
    try:
        return top_scores(answers, [int(line[-1]) for line in lines[: len(answers)]])
    except ValueError as error:
        raise Failure(f"the answers cannot be scored by {listing}: {error}") from error
