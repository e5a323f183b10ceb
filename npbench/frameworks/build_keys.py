"""What a build is made from, as parts of a cache key, so that a cached build is the one that `--cold` would make."""

import contextlib
import functools
import hashlib
import importlib.util
import os
import re
import shutil
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import TypeGuard

import numpy as np

from npbench import cache
from npbench.suites.importing import PACKAGE

# What C++ compilers, linkers, CMake and the CUDA toolkit read.
COMPILER_VARIABLES = tuple(
    """CC CXX CFLAGS CPPFLAGS LDFLAGS CPATH C_INCLUDE_PATH CPLUS_INCLUDE_PATH LIBRARY_PATH LD_LIBRARY_PATH
    LD_RUN_PATH COMPILER_PATH GCC_ SDKROOT MACOSX_ CMAKE_ MKLROOT BLA_ NVCC_ CUDACXX CUDAFLAGS CUDAHOSTCXX
    CUDA_HOME CUDA_PATH""".split()
)
# Thousands of files that no build reads, or that change only with the rest of their package.
_SKIPPED = ("/__pycache__", "/tests", "/boost", "/ATen/ops")
_STANDARD_LIBRARY = sysconfig.get_path("stdlib") + os.sep
_NPBENCH = os.path.dirname(cache.__file__) + os.sep
_CONSTANTS = (int, float, complex, np.generic, np.ndarray, ModuleType)


@dataclass(frozen=True)
class Builder:
    """What a framework builds with. A version does not say: two builds of one version can differ in any way."""

    packages: tuple[str, ...]  # by their import names; NumPy goes without saying
    variables: tuple[str, ...] = ()  # how the names of its environment variables begin
    files: tuple[str, ...] = ()  # where it looks for settings
    programs: tuple[str, ...] = ()  # the compilers that it starts

    @functools.cached_property
    def key(self) -> str:
        """All of that as it was when first asked for. Nothing is imported."""
        variables = [
            (name, value)
            for name, value in sorted(os.environ.items())
            if name.startswith(self.variables) and not name.endswith("CACHE_DIR")
        ]
        return cache.digest(
            [_package(name) for name in ("numpy", *self.packages)],
            variables,
            [_content(os.path.expanduser(file)) for file in self.files],
            [_stamp(shutil.which(program) or "") for program in self.programs],
        )

    def written(self) -> list[ModuleType]:
        """The user's own modules among those that are loaded, inside a suite or not."""
        return [module for module in self._foreign() if not _is_installed(module)]

    def sources(self) -> str:
        """All that an imported port may use: files, and the values in them, which a compiler would freeze."""
        found: list[object] = [_stamp(_file(module)) for module in self._foreign() if _is_installed(module)]
        values: list[object] = [*self.written()]  # It grows, and keeps each id from being used again.
        places: dict[int, int] = {}
        for value in values:
            if value is None or isinstance(value, int | float | complex | str | bytes):
                found.append(repr(value))
            elif id(value) in places:
                found.append(places[id(value)])
            else:
                places[id(value)] = len(places)
                values += (parts := list(self._parts(value)))
                found.append((type(value).__name__, len(parts)))
        return cache.digest(found)

    def _parts(self, value: object) -> Iterable[object]:
        """What `value` consists of and refers to, without anything that differs from one process to the next."""
        match value:
            case np.ndarray() | np.generic():
                data = value.tolist() if value.dtype.hasobject else hashlib.sha256(value.tobytes()).digest()
                return str(value.dtype), value.shape, value.strides, data
            case tuple() | list():
                return value
            case set() | frozenset():
                return sorted(value, key=_shown)
            case dict():
                return value.items()
            case CodeType():  # The file may have been edited since it was imported.
                return value.co_code, value.co_names, value.co_consts
            case FunctionType() if self._is_foreign(home := sys.modules.get(value.__module__)):
                cells = []
                for cell in value.__closure__ or ():
                    with contextlib.suppress(ValueError):  # It is empty.
                        cells.append(cell.cell_contents)
                return value.__code__, value.__defaults__, value.__kwdefaults__, cells, home
            case ModuleType() if self._is_written(value):
                text = _content(_file(value)) or b""
                quoted = re.findall(rb"[\"'](\w+)[\"']", text)  # It may read a variable while it is compiled.
                return text, [os.environb.get(name) for name in quoted], _attributes(value)
            case ModuleType() if self._is_foreign(
                value
            ):  # A library's objects are too many, and never at rest.
                return [item for item in _attributes(value).items() if issubclass(type(item[1]), _CONSTANTS)]
            case type() if self._is_written(sys.modules.get(value.__module__)):
                return _attributes(value), value.__bases__
            case ModuleType() | type():
                return [_shown(value)]
            case functools.partial():
                return value.func, value.args, value.keywords
            case _ if type(value) is SimpleNamespace or self._is_written(
                sys.modules.get(type(value).__module__)
            ):
                return _shown(value), type(value), _attributes(value)
        # A framework's decorator keeps the function that it was given.
        return _shown(value), *(
            part for part in _attributes(value).values() if isinstance(part, FunctionType)
        )

    def _foreign(self) -> list[ModuleType]:
        modules = sys.modules.copy()
        return [modules[name] for name in sorted(modules) if self._is_foreign(modules[name])]

    def _is_foreign(self, module: object) -> TypeGuard[ModuleType]:
        """Whether it is a module, and neither Python's, npbench's nor this framework's."""
        if not issubclass(type(module), ModuleType) or not (file := _file(module)):
            return False
        if _name(module).startswith(f"{PACKAGE}."):
            return True
        if _name(module).partition(".")[0] in ("numpy", *self.packages) or file.startswith(_NPBENCH):
            return False
        return _is_installed(module) or not file.startswith(_STANDARD_LIBRARY)

    def _is_written(self, module: object) -> bool:
        return self._is_foreign(module) and not _is_installed(module)


def _shown(value: object) -> str:
    with contextlib.suppress(Exception):  # The user's own `__repr__` may fail.
        return re.sub(r"0x[0-9a-f]+", "", repr(value))
    return ""


def _attributes(value: object) -> dict[str, object]:
    found = dict(getattr(value, "__dict__", {}))
    return {name: part for name, part in found.items() if name == "__wrapped__" or not name.startswith("__")}


def _file(module: object) -> str:
    return object.__getattribute__(module, "__dict__").get("__file__") or ""  # A lazy module stays unloaded.


def _name(module: object) -> str:
    return object.__getattribute__(module, "__dict__").get("__name__") or ""


def _is_installed(module: object) -> bool:
    return "-packages/" in _file(module) and not _name(module).startswith(f"{PACKAGE}.")


def _package(name: str) -> str:
    spec = importlib.util.find_spec(name)
    folders = list(spec.submodule_search_locations or ()) if spec else []
    return cache.digest(folders, [stamp for folder in folders for stamp in _stamps(folder)])


def _stamps(folder: str) -> Iterator[object]:
    for parent, below, names in os.walk(folder):
        below[:] = sorted(name for name in below if not f"{parent}/{name}".endswith(_SKIPPED))
        yield from (_stamp(f"{parent}/{name}") for name in sorted(names))


def _stamp(file: str) -> object:
    with contextlib.suppress(OSError):
        status = os.stat(file)
        return file, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def _content(file: str) -> bytes | None:
    with contextlib.suppress(OSError):
        return Path(file).read_bytes()
    return None
