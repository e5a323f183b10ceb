"""Measuring a function that lives in this process, by writing it out as a file for the workers."""

import contextlib
import hashlib
import inspect
import io
import pickle
import re
import tempfile
from collections.abc import Callable, Iterator, Sized
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np
import pandas as pd

from npbench import cache
from npbench.api.arguments import PathLike
from npbench.api.naming import StandIn
from npbench.api.running import run
from npbench.errors import Unsupported, UsageError, one_line
from npbench.frameworks import source

_LONGEST_ARGUMENT = 60
_LOADER = """
def _npbench_load(name):
    import pathlib, pickle
    return pickle.loads(pathlib.Path(__file__).with_name(name).read_bytes())
"""


def measure(
    function: Callable[..., Any], *arguments: Any, db: PathLike | None = None, **options: Any
) -> pd.DataFrame:
    """Measure `function(*arguments)` on every installed framework, and return its cells, the fastest first.

    The function's source, its helpers and the constants that they use go to the workers; your arrays are left as
    they are. `options` are those of `run`, such as `frameworks` and `protocol`. Nothing is stored without `db`.
    """
    try:
        program = source.read(function, libraries=True)
        inspect.signature(function).bind(*arguments)
    except (Unsupported, TypeError) as error:
        raise UsageError(f"cannot measure {getattr(function, '__name__', function)}: {error}") from None
    if "initialize" in program.functions or "initialize" in program.constants:
        raise UsageError(f'cannot measure {function.__name__}: the name "initialize" is reserved; rename it')

    names = list(inspect.signature(function).parameters)
    given = dict(zip(names, arguments, strict=False))
    modules = {name: value for name, value in program.constants.items() if isinstance(value, ModuleType)}
    values = {name: value for name, value in program.constants.items() if name not in modules}
    files = {f"constant-{name}": _packed(f"the constant {name}", value) for name, value in values.items()}
    files |= {f"argument-{name}": _packed(f"the argument {name}", value) for name, value in given.items()}
    header = [
        # With other data it is another benchmark, and the file's text is what tells benchmarks apart.
        f"# {cache.digest([hashlib.sha256(data).digest() for data in files.values()])}",
        *(f"import {module.__name__} as {name}" for name, module in modules.items()),
        _LOADER,
        *(f"{name} = _npbench_load('constant-{name}')" for name in values),
        f"def initialize():\n    return {{name: _npbench_load('argument-' + name) for name in {list(given)!r}}}",
    ]
    text, lines = program.render("\n".join(header))
    entry = "" if program.entry == "kernel" else program.entry
    if entry and "kernel" not in program.functions and "kernel" not in program.constants:
        text, entry = f"{text}kernel = {entry}\n", ""  # So the benchmark has the function's plain name.
    described = {name: _described(value) for name, value in given.items()}
    with _written(function.__name__, text, files) as script:
        target = StandIn(
            f"{script}:{entry}" if entry else str(script), function.__code__.co_filename, described
        )
        table = run(file=target, db=script.with_name("npbench.db") if db is None else db, **options)
    table = table.sort_values("speedup", ascending=False, kind="stable", ignore_index=True)

    def users_line(place: re.Match[str]) -> str:
        return program.describe(lines.get(int(place[1]), 0), "\0").partition("\0")[0]

    generated = rf"\b{re.escape(function.__name__)}\.py:(\d+): "
    table["reason"] = [re.sub(generated, users_line, reason) for reason in table["reason"]]
    return table


@contextlib.contextmanager
def _written(name: str, text: str, files: dict[str, bytes]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="npbench-") as folder:
        for file, data in files.items():
            Path(folder, file).write_bytes(data)
        files.clear()  # They may be large.
        script = Path(folder, f"{name}.py")
        script.write_text(text, encoding="utf-8")
        yield script


def _described(value: Any, depth: int = 0) -> str:
    """An argument as far as it bears on the work: a number's value, and an array's type and shape."""
    if isinstance(value, np.generic):
        text = f"{value.dtype}({value})"
    elif value is None or isinstance(value, bool | int | float | complex | str):
        text = str(value)
    elif isinstance(getattr(value, "shape", None), tuple):
        text = f"{getattr(value, 'dtype', type(value).__name__)}[{'×'.join(map(str, value.shape))}]"
        text += " column-major" * (isinstance(value, np.ndarray) and np.isfortran(value))
    elif isinstance(value, list | tuple | dict) and depth < 3:
        items = list(value.values() if isinstance(value, dict) else value)
        text = (
            f"{len(items)}×" * (len(items) > 4) + f"({' '.join(_described(one, depth + 1) for one in items)})"
        )
    else:
        text = type(value).__name__ + (f"[{len(value)}]" if isinstance(value, Sized) else "")
    text = " ".join(text.replace(",", " ").split())
    if len(text) > _LONGEST_ARGUMENT:
        return f"{text[: _LONGEST_ARGUMENT - 8]}…{cache.digest(text)[:6]}"
    return text


class _Packer(pickle.Pickler):
    """Refuses what pickles here but would not load in a worker, which has no `__main__` of ours."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, type | FunctionType) and value.__module__ == "__main__":
            raise pickle.PicklingError(f"{value.__name__} is defined in this script or notebook only")
        return NotImplemented


def _packed(what: str, value: Any) -> bytes:
    buffer = io.BytesIO()
    try:
        _Packer(buffer, protocol=4).dump(value)
    except Exception as error:
        raise UsageError(
            f"{what} cannot travel to a worker ({one_line(error)}); pass arrays and numbers instead"
        ) from None
    return buffer.getvalue()
