"""Deriving a port by putting another module in NumPy's place."""

from collections.abc import Callable
from typing import Any

import numpy as np

from npbench.catalog.benchmark import Benchmark
from npbench.frameworks import source
from npbench.frameworks.base import require


class ArrayModule:
    """The module that a descriptor's `array_module` names."""

    def __init__(self, name: str) -> None:
        self.module = require(name, "install the package that provides it")

    def copy(self, array: Any) -> Any:
        return self.module.asarray(np.copy(array))

    def copy_back(self, array: Any) -> Any:
        return np.asarray(array)

    def derive(self, bench: Benchmark, data: dict[str, Any]) -> Callable[..., Any]:
        program = source.read(bench.reference())
        return program.execute(np=self.module)[program.entry]
