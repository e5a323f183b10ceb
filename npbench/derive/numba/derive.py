"""From a NumPy function to a module of `njit` functions."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import ModuleType
from typing import Any

from numba.core.errors import NumbaError

from npbench.derive import source
from npbench.derive.numba.observe import observe
from npbench.derive.numba.simplify import simplify
from npbench.derive.numba.translate import HEADER, Translator
from npbench.derive.program import locate
from npbench.errors import Unsupported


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
    simplify(program)
    observation = observe(program, list(arguments.values()))
    Translator(program, observation, parallel).run()
    program.constants = {name: _frozen(value) for name, value in program.constants.items()}
    module = program.materialise(HEADER)
    return Port(module, getattr(module, program.entry))


def _frozen(value: Any) -> Any:
    """Numba takes no list as a constant."""
    return tuple(map(_frozen, value)) if type(value) in (list, tuple) else value
