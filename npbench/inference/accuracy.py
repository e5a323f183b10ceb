"""Whether a model is right: its outputs against another backend's, and its answers against the dataset's."""

import math
import numbers
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from npbench.inference.pipeline import Samples
from npbench.validation.arrays import Tolerance, difference

# Runtimes fuse and reorder dozens of layers differently, so they agree less closely than ports of one kernel.
_TOLERANCE = Tolerance(least_rtol=1e-3)
_IMAGENET_CLASSES = 1000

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
        return _imagenet_top1(ordered, samples.whole) if dataset.lower() == "imagenet" else None
    found = samples.hooks.function("score")(ordered)
    if not (isinstance(found, dict) and found and all(map(_is_number, found.values()))):
        raise samples.hooks.complaint(
            "score", f'must return percentages like {{"top1": 76.1}}, not {found!r:.60}'
        )
    return {str(name): float(value) for name, value in found.items()}


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and math.isfinite(value)


def _imagenet_top1(answers: list[Any], whole: bool) -> dict[str, float] | None:
    """By MLPerf's convention: sample N is line N of val_map.txt, and an answer is a class or each class's score."""
    listing = Path(os.environ.get("DATA_DIR", ""), "val_map.txt")
    rows = [np.ravel(answer) for answer in answers]
    if not listing.is_file() or not {len(row) for row in rows} <= {1, _IMAGENET_CLASSES}:
        return None
    labels = [int(line.split()[-1]) for line in listing.read_text("utf-8-sig").splitlines() if line.strip()]
    # A dataset that skips missing images has fewer samples than lines, and would be scored by the wrong ones.
    if len(labels) < len(rows) or (whole and len(labels) > len(rows)):
        return None
    right = [
        (row[0] if len(row) == 1 else row.argmax()) == label for row, label in zip(rows, labels, strict=False)
    ]
    return {"top1": 100 * float(np.mean(right))}
