"""Giving a case's inputs other shapes by cutting them, and other values."""

import functools
import random
from collections.abc import Mapping, Sequence

import numpy as np

from npbench.measure.validation import unseen, values
from npbench.measure.validation.thresholds import Threshold
from npbench.measure.validation.unseen import Inputs

_FIXED = 3  # An axis no longer than this is mostly part of the problem, as the coordinates of a point are.


def axes(inputs: Inputs, names: Sequence[str]) -> dict[str, int]:
    """The lengths that can be cut. Axes of one length share a name, but rows have their own, to make squares oblong."""
    arrays = values.arrays([inputs[name] for name in names])
    return {name: length for array in arrays for name, length in _named_axes(array) if length > _FIXED}


def _named_axes(array: np.ndarray) -> list[tuple[str, int]]:
    return [
        (f"{'rows' if axis == 0 and array.ndim > 1 else 'length'}{length}", length)
        for axis, length in enumerate(array.shape)
    ]


def cut(inputs: Inputs, names: Sequence[str], sizes: Mapping[str, int]) -> Inputs:
    """An integer argument that equals a length follows it."""

    def shorter(array: np.ndarray) -> np.ndarray:
        return np.array(array[tuple(slice(sizes.get(name)) for name, _ in _named_axes(array))], order="K")

    def changed(value: object) -> object:
        if type(value) is int:
            return min(value, sizes.get(f"length{value}", sizes.get(f"rows{value}", value)))
        return values.each_array(value, shorter)

    return inputs | {name: changed(inputs[name]) for name in names}


def varied(inputs: Inputs, names: Sequence[str], seed: int, thresholds: Sequence[Threshold]) -> Inputs:
    """The seed chooses: as they are, other numbers, another scale, or across the reference's thresholds."""
    rng = random.Random(seed)
    style = rng.randrange(4)
    if style == 0:
        return inputs
    shake = functools.partial(unseen.shaken, seed=seed)
    inputs = inputs | {name: values.each_array(inputs[name], shake) for name in names}
    if style == 1:
        numbers = [name for name in names if isinstance(inputs[name], float | np.floating)]
        return inputs | {name: inputs[name] * rng.uniform(0.75, 1.0) for name in numbers}
    if style == 2:
        factor = rng.choice((1 / 64, 8.0, 256.0))

        def scaled(array: np.ndarray) -> np.ndarray:
            return np.asarray(array * factor) if values.is_measured(array) else array

        return inputs | {name: values.each_array(inputs[name], scaled) for name in names}
    return next(unseen.across(inputs, thresholds), inputs)
