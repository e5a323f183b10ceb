# ruff: noqa: F821
# mypy: ignore-errors
"""Loops and branches."""

import numpy as np

# Cheap operators leave a loop if their inputs do. Those that could fail leave only one that is sure to run.
_HARMLESS = ["Add", "Cast", "Concat", "Mul", "Shape", "Slice", "Sub", "Transpose", "Unsqueeze"]
_MAY_FAIL = ["ConstantOfShape", "Div", "Expand", "Gather", "Range", "Reshape"]


def for_loop(bounds, body, *carried):
    """`for i in range(*bounds): carried = body(i, *carried)`. Further results of `body` are stacked."""
    start, stop, step = (0, *bounds, 1) if len(bounds) == 1 else (*bounds, 1)[:3]
    if isinstance(start, Tensor) or isinstance(stop, Tensor):
        trips = stop - start if step == 1 else op.Size(op.Range(start, stop, step))
    else:
        trips = len(range(start, stop, step))

    def iteration(k, going, *values):
        k = k if step == 1 else k * step
        return going, _listed(body(k + start if isinstance(start, Tensor) or start else k, *values))

    return _loop(trips, True, iteration, carried)


def while_loop(test, body, *carried):
    """`while test(*carried): carried = body(*carried)`."""

    def iteration(k, going, *values):
        values = _listed(body(*values))
        return test(*values), values

    return _loop(2**62, test(*carried), iteration, carried)


def _loop(trips, going, iteration, carried):
    runs = going is True and isinstance(trips, int) and trips > 0
    before = _parts(carried)
    # An empty array may only hold the place of one that the loop makes.
    types = [(x.dtype, tuple(length or None for length in x.lengths)) for x in before]
    while True:  # An array whose length changes is built again without it.
        with _Graph(_HARMLESS + _MAY_FAIL * runs) as body:
            inputs = [Tensor(np.int64, ()), Tensor(bool, ()), *(Tensor(*one) for one in types)]
            values = inputs[2:]
            if _is_complex(*carried):
                values = _regrouped(values, carried, Complex)
            again, results = iteration(*inputs[:2], *values)
            after = _parts(results)
            merged = list(map(_common_type, inputs[2:], after))
            if merged == types:
                graph = body.finish(inputs, [tensor(again), *after])
                break
        types = merged
    count = max(trips, 0) if isinstance(trips, int) else None
    types += [(x.dtype, (count, *x.lengths)) for x in after[len(before) :]]
    outputs = _graphs[-1].add("Loop", [tensor(trips), tensor(going), *before], types, body=graph)
    if _is_complex(*results):
        outputs = _regrouped(outputs, results, Complex)
    return _unlisted(outputs)


def if_else(test, yes, no, *operands):
    """`yes(*operands) if test else no(*operands)`, of which only one side runs."""
    sides, graphs = [], {}
    for name, side in ("then_branch", yes), ("else_branch", no):
        with _Graph() as branch:
            results = _listed(side(*operands)) or [True]
            sides.append(_parts(results))
            graphs[name] = branch.finish([], _parts(results))
    outputs = _graphs[-1].add("If", [tensor(test)], list(map(_common_type, *sides)), **graphs)
    if _is_complex(*results):
        outputs = _regrouped(outputs, results, Complex)
    return _unlisted(outputs)


def _common_type(a, b):
    return a.dtype, tuple(m if m == n else None for m, n in zip(a.lengths, b.lengths, strict=True))
