"""What a function does besides computing: printing, logging, progress bars and timers. A port leaves them out."""

import contextlib
import datetime
import logging
import sys
import time
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from npbench.derive.reader import values as v
from npbench.records import LEFT_OUT

if TYPE_CHECKING:
    from npbench.derive.reader.reader import Reader

_CLOCKS = ("time", "perf_counter", "monotonic", "process_time", "time_ns", "perf_counter_ns")
_UNNOTICED = (
    *(np.errstate, np.seterr, np.printoptions, np.set_printoptions, contextlib.nullcontext),
    *(warnings.warn, warnings.simplefilter, warnings.filterwarnings, warnings.catch_warnings),
)


class _Silence(v.Special):
    """Such a thing, or anything that is computed from it."""

    def __str__(self) -> str:
        return "a time or a log, which a port leaves out,"

    def _itself(self, *_: Any, **__: Any) -> Any:
        return self

    read_call = read_attribute = read_item = read_operator = _itself


SILENCE = _Silence()


def call(reader: "Reader", function: Any, args: list[Any]) -> Any:
    """The value of a call that is left out; `NotImplemented` for any other."""
    if any(function is one for one in _UNNOTICED):
        return SILENCE
    owner, name = getattr(function, "__self__", None), getattr(function, "__name__", "")
    package = str(getattr(function, "__module__", "")).partition(".")[0]
    if function is print or package == "pprint" or any(owner is one for one in (sys.stdout, sys.stderr)):
        what = "printing"
    elif package == "logging" or isinstance(owner, logging.Logger):
        what = "logging"
    elif (owner is time and name in _CLOCKS) or (owner is datetime.datetime and name == "now"):
        what = "timers"
    elif package == "tqdm":
        reader.remark(LEFT_OUT, "progress bars")
        if name == "trange":
            return reader.call(range, args)
        return args[0] if args and isinstance(function, type) else SILENCE
    else:
        is_about_one = package == "builtins" and any(one is SILENCE for one in args)
        return SILENCE if is_about_one else NotImplemented
    reader.remark(LEFT_OUT, what)
    return SILENCE
