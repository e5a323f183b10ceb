"""Scoring a classifier's answers against ImageNet's labels, in whichever of the usual forms they come."""

from collections.abc import Sequence
from typing import Any

import numpy as np

CLASSES = 1000
_ENOUGH_TO_SEE_A_SHIFT = 10


def top_scores(answers: Sequence[Any], labels: Sequence[int]) -> dict[str, float]:
    """`top1`, and `top5` if the answers tell it. Raises `ValueError` rather than guess what they mean."""
    right = np.array(labels)[:, None]
    if not 0 <= right.min() <= right.max() < CLASSES:
        raise ValueError(f"the labels run from {right.min()} to {right.max()}; number the classes 0 to 999")
    ranked = _likeliest(answers)
    shifted = np.mean(ranked[:, :1] == right + 1)
    if len(right) >= _ENOUGH_TO_SEE_A_SHIFT and shifted > 0.5:
        raise ValueError(
            f"{shifted:.0%} of the answers are one more than the label; "
            'if class 0 is the model\'s background, leave it out in "postprocess"'
        )
    return {
        f"top{best}": 100 * float(np.mean((ranked[:, :best] == right).any(axis=1)))
        for best in (1, 5)
        if best <= ranked.shape[1]
    }


def _likeliest(answers: Sequence[Any]) -> np.ndarray:
    """For each sample, classes from the likeliest down."""
    try:
        rows = np.array([np.atleast_1d(np.squeeze(answer)) for answer in answers])
    except ValueError:  # They differ in shape.
        rows = np.array([])
    if rows.ndim == 2 and rows.size and rows.dtype.kind in "iuf":
        rows = rows.astype(np.float64)
        if np.isnan(rows).any():
            raise ValueError(f"the answer for sample {np.isnan(rows).any(axis=1).argmax()} holds NaN")
        are_classes = np.all((rows >= 0) & (rows < CLASSES) & (rows == rows.round()))
        if are_classes and np.diff(np.sort(rows)).all():
            return rows
        if rows.shape[1] in (CLASSES, CLASSES + 1):  # A 1,001st class is the background, and comes first.
            return np.argsort(-rows[:, -CLASSES:], kind="stable")[:, :5]
    raise ValueError(
        '"postprocess" must answer every sample in one form: a class from 0 to 999, several from the likeliest '
        f"down, or 1,000 or 1,001 scores; its first answer is {answers[0]!r:.60}"
    )
