"""Importing a framework's package."""

import importlib
from types import ModuleType

from npbench.errors import Unavailable, one_line


def require(module: str, install: str) -> ModuleType:
    """Import a framework's package, or say how to get it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        missing = error.name is not None and f"{module}.".startswith(f"{error.name}.")
        cause = f"{module} is not installed" if missing else f"{module} does not import ({one_line(error)})"
        raise Unavailable(f"{cause}; {install}") from error
