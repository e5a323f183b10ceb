"""Measuring a function that lives in this process, by writing it out as a file for the workers."""

import contextlib
import functools
import hashlib
import inspect
import io
import pickle
import re
import tempfile
from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from npbench import cache
from npbench.derive.core.nodes import Place
from npbench.derive.normal_form import source
from npbench.errors import Unsupported, UsageError, one_line
from npbench.measure.stored_names import StandIn

_LONGEST_ARGUMENT = 60
_LOADER = """
def _npbench_load(name):
    import pathlib, pickle
    return pickle.loads(pathlib.Path(__file__).with_name(name).read_bytes())
"""


@dataclass(frozen=True)
class Script:
    """A call of a function, written out in a temporary folder."""

    target: StandIn
    folder: Path
    reword: Callable[[str], str]  # makes a reason point at the user's lines in place of the script's


@contextlib.contextmanager
def as_script(
    function: Callable[..., Any], arguments: tuple[Any, ...], as_kernel: bool = True
) -> Iterator[Script]:
    """With `as_kernel` the script also calls it `kernel`, so that the benchmark has the function's plain name."""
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
    text = "\n".join(["import math", "import numpy as np", *header, ""])
    places: dict[int, Place] = {}
    for written in program.texts.values():
        first = text.count("\n") + 2
        places |= {first + line: written.place(line + 1) for line in range(len(written.lines))}
        text += f"\n{written.code}\n"
    entry = "" if program.entry == "kernel" else program.entry
    if as_kernel and entry and "kernel" not in program.functions and "kernel" not in program.constants:
        text, entry = f"{text}kernel = {entry}\n", ""
    described = {name: _described(value) for name, value in given.items()}

    def users_line(place: re.Match[str]) -> str:
        return (
            places.get(int(place[1]), Place(function.__code__.co_filename)).describe("\0").partition("\0")[0]
        )

    generated = re.compile(rf"\b{re.escape(function.__name__)}\.py:(\d+): ")
    with tempfile.TemporaryDirectory(prefix="npbench-") as folder:
        for name in list(files):  # They may be large, and should not stay in memory.
            Path(folder, name).write_bytes(files.pop(name))
        script = Path(folder, f"{function.__name__}.py")
        script.write_text(text, encoding="utf-8")
        target = StandIn(
            f"{script}:{entry}" if entry else str(script), function.__code__.co_filename, described
        )
        yield Script(target, script.parent, functools.partial(generated.sub, users_line))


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
