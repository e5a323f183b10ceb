"""Functions with several right answers, among which NumPy and torch may choose differently."""

import ast
import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from npbench.derive.program import Program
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
    program: Program,
    reference: Callable[..., Any],
    port: Callable[..., Any],
    arguments: Sequence[Any],
    tolerance: Tolerance,
) -> None:
    """Refuse a program whose outputs depend on such a choice: `port` would be right, yet could not validate.

    Both functions take and return host values. Neither runs unless the program calls one of these functions.
    """
    node = next(filter(_leaves_choice, ast.walk(program.tree())), None)
    if node is None:
        return
    outputs = []
    for function in (port, reference):
        copies = copy.deepcopy(arguments)
        outputs.append(flatten(function(*copies)) + [each for each in copies if isinstance(each, np.ndarray)])
    if any(difference("", got, want, tolerance) for got, want in zip(*outputs, strict=False)):
        name = node.func.attr  # type: ignore[attr-defined]
        raise program.refusal(
            node, f"{name} leaves open {_LEFT_OPEN[name]}, and the result differs with torch's"
        )


def _leaves_choice(node: ast.AST) -> bool:
    if not (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)):
        return False
    options = {ast.unparse(keyword) for keyword in node.keywords}
    return node.func.attr in _LEFT_OPEN and not options & {"kind='stable'", "stable=True", "compute_uv=False"}
