"""Calling a port as a program does whose data lives in NumPy."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from npbench.frameworks.base import Framework
from npbench.records import DROP_IN, Variant
from npbench.suites import stamps
from npbench.suites.benchmark import Benchmark, defines


def has_drop_in(bench: Benchmark, variant: Variant) -> bool:
    if variant.origin == "derived" and variant.text is not None:
        return True
    path = Path(variant.path or bench.reference_path)
    return path != bench.reference_path and defines(stamps.read(path), DROP_IN)


class OnNumPy(Framework):
    """The strings for a `drop_in`. They wait for nothing, since it must return finished NumPy arrays."""

    def __init__(self, framework: Framework) -> None:
        self.fname, self.spec, self._framework = framework.fname, framework.spec, framework
        self.info = {key: value for key, value in framework.info.items() if key != "array_module"}

    def fixed_at_load(self) -> tuple[type, ...]:
        return self._framework.fixed_at_load()


def needs_converting(framework: Framework, bench: Benchmark, inputs: Mapping[str, Any]) -> bool:
    """Where one of our own classes only makes a fresh copy, a user would hand the port the array itself."""
    copy = framework.copy_func()
    if copy is np.copy:
        return False
    if not type(framework).copy_func.__module__.startswith("npbench.frameworks."):
        return True
    arrays = [inputs[name] for name in bench.info["array_args"]]
    return not all(
        type(made := copy(array)) is np.ndarray and made.strides == np.copy(array).strides
        for array in [np.zeros(2), *arrays]
    )
