"""Pickling what only this process has: lambdas, closures, and the functions and classes of a notebook."""

import io
import marshal
from types import CodeType
from typing import Any

import cloudpickle


class Pickler(cloudpickle.Pickler):
    """cloudpickle alone drops the name of each function's file, by which the compiler finds its source."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, CodeType):
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def dumps(value: Any, pickler: type[Pickler] = Pickler) -> memoryview:
    pickler(buffer := io.BytesIO(), protocol=4).dump(value)
    return buffer.getbuffer()
