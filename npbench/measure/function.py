"""Measuring a function that lives in this process, by writing it out as a file for the workers."""

import contextlib
import functools
import hashlib
import inspect
import io
import linecache
import pickle
import sys
import tempfile
import textwrap
from collections.abc import Callable, Iterator, Sized
from dataclasses import dataclass
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle
import numpy as np

from npbench import cache
from npbench.errors import UsageError, one_line
from npbench.measure.stored_names import StandIn
from npbench.measure.worker import pickling
from npbench.suites.ownership import is_users

_LONGEST_ARGUMENT = 60
_SCRIPT = """\
# {digest}
import linecache, pathlib, pickle


def as_written():
{source}
    pass


def _load(name):
    return pickle.loads(pathlib.Path(__file__).with_name(name).read_bytes())


linecache.cache.update(_load("sources"))
globals()[{entry!r}] = _load("call")[0]


def initialize():
    return _load("call")[1]
"""


@dataclass(frozen=True)
class Script:
    """A call of a function, written out in a temporary folder."""

    target: StandIn
    folder: Path


def plain(function: Any, arguments: tuple[Any, ...]) -> tuple[Any, tuple[Any, ...], dict[str, Any]]:
    """The function behind a method, a callable object or a partial, and all that it is called with."""
    keywords: dict[str, Any] = {}
    while not isinstance(function, FunctionType) and not hasattr(function, "cache_info"):
        if isinstance(function, functools.partial):
            function, arguments, keywords = (
                function.func,
                (*function.args, *arguments),
                function.keywords | keywords,
            )
        elif isinstance(function, MethodType):
            function, arguments = function.__func__, (function.__self__, *arguments)
        elif isinstance(call := inspect.getattr_static(type(function), "__call__", None), FunctionType):
            function, arguments = call, (function, *arguments)
        else:
            name = getattr(function, "__name__", repr(function))
            raise UsageError(
                f"cannot measure {name}: it is a {type(function).__name__}, not a function in Python"
            )
    return function, arguments, keywords


def name_of(function: Any) -> str:
    """A callable object goes by the name of its class."""
    name = function.__qualname__.removesuffix(".__call__").rpartition(".")[2]
    return name if function.__name__ == "__call__" else function.__name__.replace("<lambda>", "function")


@contextlib.contextmanager
def as_script(
    called: Callable[..., Any], arguments: tuple[Any, ...], as_kernel: bool = True
) -> Iterator[Script]:
    """With `as_kernel` the script calls it `kernel`, so that the benchmark has the function's plain name."""
    function, arguments, keywords = plain(called, arguments)
    name, code = name_of(function), inspect.unwrap(function).__code__
    try:
        given = dict(inspect.signature(function).bind(*arguments, **keywords).arguments)
    except TypeError as error:
        raise UsageError(f"cannot measure {name}: {error}") from None
    if not linecache.getlines(code.co_filename):
        raise UsageError(
            f"cannot measure {name}: it has no source to read; define it in a file or a notebook cell"
        )
    if name == "initialize":
        raise UsageError('cannot measure initialize: the name "initialize" is reserved; rename it')
    home = inspect.unwrap(function).__globals__
    packed, seen = _packed(function, given, home), _Fingerprint(home)
    seen.dump((function, given))
    entry = "kernel" if as_kernel else name
    # With other data it is another benchmark, and the file's text is what tells benchmarks apart.
    text = _SCRIPT.format(
        digest=seen.digest(), source=textwrap.indent("\n".join(seen.texts), "    "), entry=entry
    )
    sources = {file: (0, None, linecache.getlines(file), file) for file in seen.files}
    with tempfile.TemporaryDirectory(prefix="npbench-") as folder:
        Path(folder, "call").write_bytes(packed)
        del packed  # It may be large, and should not stay in memory.
        Path(folder, "sources").write_bytes(pickle.dumps(sources))
        script = Path(folder, f"{name}.py")
        script.write_text(text, encoding="utf-8")
        described = {key: _described(value) for key, value in given.items()}
        yield Script(
            StandIn(f"{script}:{entry}" if entry != "kernel" else str(script), code.co_filename, described),
            script.parent,
        )


def _packed(function: Any, given: dict[str, Any], home: dict[str, Any]) -> memoryview:
    """The user's own modules travel as they are in memory, since a worker may not find them."""
    modules = {one for name, one in list(sys.modules.items()) if is_users(one, home) and one.__name__ == name}
    modules -= {
        sys.modules[name] for name in cloudpickle.list_registry_pickle_by_value() if name in sys.modules
    }
    with contextlib.ExitStack() as registered:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
            registered.callback(cloudpickle.unregister_pickle_by_value, module)
        try:
            return pickling.dumps((function, given))
        except Exception as error:
            culprit = next(
                (f"the argument {key}" for key, value in given.items() if not _pickles(value)), None
            )
            raise UsageError(
                f"{culprit or f'something that {name_of(function)} uses'} cannot travel to a worker "
                f"({one_line(error)}); pass arrays and numbers instead"
            ) from None


def _pickles(value: Any) -> bool:
    with contextlib.suppress(Exception):
        return bool(pickling.dumps(value))
    return False


class _Fingerprint(cloudpickle.Pickler):
    """Sees all that a call rests on. The user's code counts by its text, which is the same in every session."""

    def __init__(self, home: dict[str, Any]) -> None:
        super().__init__(buffer := io.BytesIO(), protocol=4)
        self.buffer, self.home = buffer, home
        self.files: set[str] = set()
        self.texts: dict[str, None] = {}

    def digest(self) -> str:
        return cache.digest(hashlib.sha256(self.buffer.getbuffer()).digest())

    def reducer_override(self, value: Any) -> Any:
        if not is_users(value, self.home):
            return super().reducer_override(value)
        if isinstance(value, FunctionType):
            code = value.__code__
            parts = {
                name: value.__globals__[name] for name in sorted(_names(code) & value.__globals__.keys())
            }
            parts |= {"text": self._text(code), "defaults": (value.__defaults__, value.__kwdefaults__)}
            parts |= {"captured": [cell.cell_contents for cell in value.__closure__ or ()]}
        else:
            parts = {
                name: one
                for name, one in vars(value).items()
                if name[:2] != "__" or isinstance(one, FunctionType)
            }
            parts = {
                name: one
                for name, one in parts.items()
                if not isinstance(one, ModuleType) and name[:4] != "_abc"
            }
            parts |= {"bases": getattr(value, "__bases__", ())}
        return dict, (), None, None, iter(parts.items())

    def _text(self, code: CodeType) -> str:
        if not (lines := linecache.getlines(code.co_filename)):  # such as a dataclass's own methods
            return code.co_name
        self.files.add(code.co_filename)
        text = textwrap.dedent("".join(inspect.getblock(lines[code.co_firstlineno - 1 :])))
        with contextlib.suppress(SyntaxError):  # That of a lambda may be part of a line.
            compile(f"def f():\n{textwrap.indent(text, ' ')}", "", "exec")
            self.texts[text] = None
        return text


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(one) for one in code.co_consts if isinstance(one, CodeType)))


def _described(value: Any, depth: int = 0) -> str:
    """An argument as far as it bears on the work: a number's value, and an array's type and shape."""
    if isinstance(value, np.generic):
        text = f"{value.dtype}({value})"
    elif value is None or isinstance(value, bool | int | float | complex | str):
        text = str(value)
    elif callable(value) and hasattr(value, "__name__"):
        text = value.__name__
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
