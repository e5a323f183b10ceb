"""Other inputs of the same shapes and types as a case's own, on which a port cannot know the answer."""

import contextlib
import math
import random
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from npbench.measure.validation import values
from npbench.measure.validation.thresholds import Threshold
from npbench.tolerance import identical

Inputs = dict[str, Any]
_LONGEST_SETTING = 64


@contextlib.contextmanager
def reseeded(number: int = 0) -> Iterator[None]:
    """Whatever seed an initialiser names, it gets another. Its inputs then keep every relation among them."""

    def other(make: Callable[..., Any]) -> Callable[..., Any]:
        def seeded(seed: Any = None, *more: Any) -> Any:
            return make(int(seed) ^ (0x5EED + number) if isinstance(seed, int | np.integer) else seed, *more)

        return seeded

    class OtherState(np.random.RandomState):  # A class, since libraries ask what is an instance of it.
        def __init__(self, seed: Any = None) -> None:
            other(super().__init__)(seed)

    makers = [(np.random, "default_rng"), (np.random, "seed"), (random, "seed"), (np.random, "RandomState")]
    before = [getattr(module, name) for module, name in makers]
    for (module, name), make in zip(makers, [*map(other, before[:-1]), OtherState], strict=True):
        setattr(module, name, make)
    try:
        yield
    finally:
        for (module, name), make in zip(makers, before, strict=True):
            setattr(module, name, make)


def alike(given: Inputs, redrawn: Inputs | None, names: Sequence[str]) -> Iterator[Inputs]:
    """Inputs like `given`, the best first. `redrawn` is what the reseeded initialiser made, if it ran."""
    if redrawn is not None and all(_fits(given[name], redrawn[name]) for name in names):
        same = [name for name in names if identical(given[name], redrawn[name])]
        if len(same) < len(names):
            yield redrawn | {name: values.each_array(given[name], shaken) for name in same}
    for change in (shaken, _scaled(1), _shifted(1)):
        changed = given | {name: values.each_array(given[name], change) for name in names}
        if differing(given, changed):
            yield changed
    drawn = {name: _resampled(given[name]) for name in names if _is_data(given[name])}
    if differing(given, given | drawn):
        yield given | drawn
    if not any(values.arrays([given[name] for name in names])):
        yield from filter(None, (_other_numbers(given, names, kind, 1) for kind in (float, int)))
        fewer = {name: given[name] - 1 for name in names if type(given[name]) is int and given[name] > 2}
        yield from [given | fewer] * bool(fewer)


def barely_changed(given: Inputs, names: Sequence[str], step: int) -> Inputs | None:
    """Inputs that need the same work as `given`, and differ for each `step`."""
    for change in (_scaled(step, exact_too=False), _scaled(step), _shifted(step)):
        changed = given | {name: values.each_array(given[name], change) for name in names}
        if differing(given, changed):
            return changed
    moved = {name: given[name][step:] + given[name][-1:] * step for name in names if _is_data(given[name])}
    if differing(given, given | moved):
        return given | moved
    return next(filter(None, (_other_numbers(given, names, kind, step) for kind in (float, int))), None)


def across(given: Inputs, thresholds: Sequence[Threshold]) -> Iterator[Inputs]:
    """Inputs with values on the other side of thresholds, the most thorough first."""
    compared = {name for threshold in thresholds if not threshold.equality for name in threshold.arguments}
    # What is compared may be any function of the data, and only a wider range is likely to move it across.
    spread = given | {name: _spread(given[name], seed) for seed, name in enumerate(sorted(compared))}
    changed, widened = _crossings(given, thresholds), differing(given, spread)
    if widened:
        yield spread | _crossings(spread, thresholds)
    if changed:
        yield given | changed
    for name in list(changed)[: 2 * (len(changed) > 1)]:
        yield given | {name: changed[name]}
    if widened and changed:
        yield spread


def _crossings(given: Inputs, thresholds: Sequence[Threshold]) -> Inputs:
    has_floats = any(array.dtype.kind == "f" for array in values.arrays(given))
    changed: Inputs = {}
    for number, threshold in enumerate(sorted(thresholds, key=lambda one: one.equality)):
        for name in sorted(threshold.arguments):
            array = (given | changed)[name]
            # Integers beside floats are mostly indices.
            indices = has_floats and len(threshold.arguments) > 1
            if array.size > 1 and array.dtype.kind in ("f" if indices else "fi"):
                if (crossed := _crossed(array, threshold, number)) is not array:
                    changed[name] = crossed
    return changed


def _spread(array: np.ndarray, seed: int) -> np.ndarray:
    """Each value up to four times as large or as small."""
    if not values.is_measured(array) or values.is_ordered(array):
        return array
    return values.rescaled(array, seed, lambda chance: 4 ** (2 * chance - 1))


def differing(given: Mapping[str, Any], other: Mapping[str, Any]) -> list[str]:
    return [
        name for name in given if other[name] is not given[name] and not identical(given[name], other[name])
    ]


def _fits(given: Any, other: Any) -> bool:
    """Whether code that was compiled for the one takes the other."""
    if isinstance(given, np.ndarray):
        return isinstance(other, np.ndarray) and (given.shape, given.dtype) == (other.shape, other.dtype)
    if _is_data(given):
        return type(other) is type(given) and len(other) == len(given)
    return type(given) in (list, tuple, dict) or identical(given, other)


def _is_data(value: Any) -> bool:
    """Whether it is text or a sequence of numbers, and too long to be a name, a mode or a shape."""
    if type(value) in (list, tuple):
        return len(value) > _LONGEST_SETTING and {type(item) for item in value} in ({int}, {float}, {str})
    return type(value) in (str, bytes) and len(value) > _LONGEST_SETTING


def _resampled(sequence: Any) -> Any:
    items = random.Random(0).choices(sequence, k=len(sequence))
    return "".join(items) if isinstance(sequence, str) else type(sequence)(items)


def shaken(array: np.ndarray, seed: int = 0) -> np.ndarray:
    """Up to 2% smaller, so that values stay in their range; a grid stays even."""
    if not values.is_measured(array):
        return array
    return (
        _scaled(1)(array) if values.is_ordered(array) else values.rescaled(array, seed, lambda u: 1 - u / 50)
    )


def _scaled(step: int, exact_too: bool = True) -> Callable[[np.ndarray], np.ndarray]:
    def change(array: np.ndarray) -> np.ndarray:
        wanted = array.dtype.kind in "fc" and (exact_too or values.is_measured(array))
        return np.asarray(array * array.dtype.type(1 - step / 300)) if wanted else array

    return change


def _shifted(step: int) -> Callable[[np.ndarray], np.ndarray]:
    """Its own values in other places. What was in order stays so, and values that were distinct stay so."""

    def change(array: np.ndarray) -> np.ndarray:
        changed = np.array(array, order="K")
        rolls = not values.is_ordered(array) and array.size < 2**20 and np.unique(array).size == array.size
        places = [np.arange(length) + step for length in array.shape]
        places = [place % len(place) if rolls else np.minimum(place, len(place) - 1) for place in places]
        changed[...] = array[np.ix_(*places)]
        return changed

    return lambda array: change(array) if array.size > 1 and array.dtype.kind in "fciub" else array


def _other_numbers(given: Inputs, names: Sequence[str], kind: type, step: int) -> Inputs | None:
    if kind is float:
        changed = {name: given[name] * (1 - step / 300) for name in names if type(given[name]) is float}
    else:
        changed = {
            name: given[name] - step for name in names if type(given[name]) is int and given[name] > 20
        }
    return given | changed if differing(given, given | changed) else None


def _crossed(array: np.ndarray, threshold: Threshold, seed: int) -> np.ndarray:
    if (value := threshold.value) is None:
        return array
    if threshold.equality:
        if math.isnan(value):
            pointless = array.dtype.kind != "f" or np.isnan(array).any()
        else:
            pointless = (array.dtype.kind != "f" and (value % 1 or not _holds(array, value))) or (
                array == value
            ).any()
        if pointless:
            return array
        changed = np.array(array, order="K")
        changed.flat[seed % array.size :: max(4, array.size // 8 | 1)] = value
        return changed
    low, high = float(np.nanmin(array)), float(np.nanmax(array))
    if low < value < high or not (_holds(array, 2 * value - low) and _holds(array, 2 * value - high)):
        return array
    if values.is_ordered(array):
        return (array + (value - (0.55 * low + 0.45 * high))).astype(array.dtype)
    # Mirrored, so that values stay distinct. A sum of many changes its sign only if about half of them do.
    mirrored = values.rescaled(array.astype(float), seed, lambda u: u >= 0.5) != array
    return np.where(mirrored, 2 * value - array, array).astype(array.dtype)


def _holds(array: np.ndarray, value: float) -> bool:
    limits = np.finfo(array.dtype) if array.dtype.kind == "f" else np.iinfo(array.dtype)
    return float(limits.min) <= value <= float(limits.max)
