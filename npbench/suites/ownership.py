"""Whether code is part of the user's program, or of a library."""

import inspect
import sysconfig
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from npbench.suites.importing import PACKAGE

_LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})


def is_users(value: Any, home: dict[str, Any]) -> bool:
    """Whether a function, class or module belongs to the user's program. `home` is its first function's globals."""
    if isinstance(value, FunctionType):
        if value.__globals__ is home:
            return True
        name, file = value.__module__ or "", value.__code__.co_filename
    elif isinstance(value, type):
        module = inspect.getmodule(value)
        return value.__module__ == home.get("__name__") or (
            is_users(module, home) if module else "__module__" in vars(value)
        )
    elif isinstance(value, ModuleType):
        name, file = value.__name__, vars(value).get("__file__") or ""
    else:
        return False
    if name.startswith("npbench."):  # In a clone its files lie outside the libraries.
        return name.startswith(PACKAGE)
    if name.partition(".")[0] == str(home.get("__name__")).partition(".")[0] != "npbench":
        return True
    return (
        bool(file)
        and not file.startswith((*_LIBRARIES, "<frozen"))
        and "-packages" not in Path(file).as_posix()
    )
