"""Whether a benchmark's inputs and tolerance would expose a wrong port."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from npbench.measure.validation.outputs import Validator
from npbench.tolerance import identical, largest


def findings(validator: Validator, inputs: Mapping[str, Any], declared: Sequence[str]) -> Iterator[str]:
    expected = validator.expected
    for name in expected.updated:
        if name not in declared and name not in expected.occasional:
            yield f'the reference writes {name}, which is not declared in "output_args"'
        elif name in expected.unchanged - expected.occasional:
            yield f'{name} is declared in "output_args", but the reference leaves it unchanged'
    own = dataclasses.replace(expected, changed={}).outputs()  # Much of what an object holds is no result.
    if not (outputs := {name: value for name, value in own.items() if name not in expected.occasional}):
        return
    for name, value in outputs.items():
        array = np.asarray(value)
        if array.dtype.kind in "fc" and not np.isfinite(array).all():
            yield f"{name} has non-finite elements (NaN or infinity); choose inputs that keep it finite"
        elif array.size > 1 and (array == array.flat[0]).all():
            yield f"{name} is constant (every element is {array.flat[0]}); choose inputs that vary"

    def accepted(name: str, spoiled: Any) -> bool:
        return validator.compare(name, spoiled, outputs[name]) is None

    idle = {
        name: inputs[name] if name in expected.updated else np.zeros_like(v) for name, v in outputs.items()
    }
    echoes = all(any(identical(value, given) for given in _arrays(inputs)) for value in outputs.values())
    if echoes or all(accepted(name, value) for name, value in idle.items()):
        yield "validation accepts a kernel that does nothing"
    for name, value in outputs.items():
        array = np.asarray(value)
        if array.dtype.kind not in "fciu" or not array.size:
            continue  # Others are compared exactly.
        if array.any() and accepted(name, _off_by_a_hundredth(array)):
            yield f"validation accepts {name} off by 1%; tighten the tolerance, or choose inputs that cancel less"
        if accepted(name, _with_one_gross_error(array)):
            yield f"validation accepts {name} with one element grossly wrong; tighten the tolerance"


def _arrays(inputs: Mapping[str, Any]) -> list[np.ndarray]:
    return [value for value in inputs.values() if isinstance(value, np.ndarray)]


def _off_by_a_hundredth(array: np.ndarray) -> np.ndarray:
    error = array * 0.01 if array.dtype.kind in "fc" else np.maximum(array // 100, 1)
    return np.asarray(array + error, array.dtype)


def _with_one_gross_error(array: np.ndarray) -> np.ndarray:
    spoiled = array.copy()
    error = 10 * largest(array) or 1.0
    if array.dtype.kind in "iu":
        error = min(int(error), np.iinfo(array.dtype).max // 2)
    with np.errstate(over="ignore"):
        spoiled.reshape(-1)[array.size // 2] += error
    return spoiled
