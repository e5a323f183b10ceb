"""Functions with several right answers, among which NumPy and a framework may choose differently."""

import copy
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from npbench.derive import source
from npbench.errors import Unsupported
from npbench.nesting import flatten
from npbench.tolerance import Tolerance, difference

_LEFT_OPEN = {
    "argsort": "the order of equal elements",
    "partition": "the order within each part",
    "argpartition": "the order within each part",
    "eigh": "the signs of the vectors",
    "svd": "the signs of the vectors",
    "qr": "the signs of the factors",
}


def refuse_if_choice_shows(
    reference: Callable[..., Any], drop_in: Callable[..., Any], arguments: Sequence[Any], tolerance: Tolerance
) -> None:
    """Refuse a reference whose outputs depend on such a choice: its port would be right, yet could not validate.

    Neither function runs unless the reference calls one of these.
    """
    try:
        texts = source.read(reference, libraries=True).texts.values()
    except Unsupported:
        return
    calls = (
        (found[1], text.place(number))
        for text in texts
        for number, line in enumerate(text.code.split("\n"), 1)
        if (found := re.search(rf"\.({'|'.join(_LEFT_OPEN)})\((?!.*(stable|compute_uv=False))", line))
    )
    if (call := next(calls, None)) is None:
        return
    outputs = []
    for function in (drop_in, reference):
        copies = copy.deepcopy(arguments)
        outputs.append(flatten(function(*copies)) + [each for each in copies if isinstance(each, np.ndarray)])
    if any(difference("", got, want, tolerance) for got, want in zip(*outputs, strict=False)):
        name, place = call
        raise place.refusal(f"{name} leaves open {_LEFT_OPEN[name]}, and the result differs with the port's")
