"""From a NumPy function to a module of `njit` functions."""

import ast
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from numba.core.errors import NumbaError

from npbench.errors import Unsupported
from npbench.frameworks import source
from npbench.frameworks.program import locate


@dataclass(frozen=True)
class Port:
    """A derived module and its entry, not yet compiled."""

    module: ModuleType
    kernel: Any

    @contextmanager
    def explaining(self) -> Iterator[None]:
        """Turn Numba's page of errors into one line about the user's source."""
        try:
            yield
        except NumbaError as error:
            text = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
            lines = [line.strip(" >") for line in text.splitlines() if not line.startswith("Failed in")]
            cause = "Numba cannot compile this: " + " ".join(" ".join(filter(None, lines[:4])).split())[:200]
            path = str(self.module.__file__)
            places = re.findall(re.escape(path.rpartition("/")[2]) + r'(?:", line | \()(\d+)', text)
            raise Unsupported(places and locate(path, int(places[0]), cause) or cause) from error


def derive(function: Callable[..., Any], arguments: dict[str, Any], parallel: bool) -> Port:
    program = source.read(function)
    for definition in program.functions.values():
        definition.decorator_list = [ast.parse("njit(error_model='numpy')", mode="eval").body]
    module = program.materialise("from numba import njit")
    return Port(module, getattr(module, program.entry))
