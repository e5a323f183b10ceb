"""Classes that stand for record arrays, long text and `np.vectorize`, which no framework has.

`stands_for` says whether a value is one. `parts` gives, for each field, the Python that gets it from the value and the
Python that takes its new content. `as_python` gives the Python that makes such a value, and what that needs.
"""

import ast
import functools
import math
from typing import Any

import numpy as np

from npbench.derive.recipes.table import Array, Static, insist, recipe
from npbench.errors import Unsupported

_LONGEST_NAME = 24  # Longer text is data, and shorter text is the name of a mode or the like.


@recipe("recarray")
class Records:
    """An array with named fields, as an array for each."""

    ACTS_AS = np.ndarray

    def __init__(self, shape: Any, dtype: Any, columns: Any = None) -> None:
        self.layout = str(np.dtype(dtype).descr)
        shape = tuple(shape) if np.ndim(shape) else (shape,)
        made = {
            name: np.zeros(shape + self.dtype[name].shape, self.dtype[name].base) for name in self.dtype.names
        }
        self.columns = made if columns is None else columns

    @staticmethod
    def stands_for(value: Any) -> bool:
        return isinstance(value, np.ndarray) and bool(value.dtype.names) and value.ndim > 0

    @staticmethod
    def parts(value: Any) -> dict[str, Any]:
        columns = {name: f"{{0}}[{name!r}]" for name in value.dtype.names}
        return {
            "layout": "str({0}.dtype.descr)",
            "columns": {name: (f"np.array({text}, order='C')", text) for name, text in columns.items()},
        }

    def as_python(self) -> tuple[Any, ...]:
        return (
            "np.asarray(np.rec.fromarrays({1}, {0})).view({0})",
            self.dtype.descr,
            list(self.columns.values()),
        )

    @property
    def dtype(self) -> Any:
        return _dtype(self.layout)

    @property
    def shape(self) -> tuple[Any, ...]:
        name = self.dtype.names[0]
        return self.columns[name].shape[: self.columns[name].ndim - len(self.dtype[name].shape)]

    @property
    def size(self) -> Any:
        return np.prod(self.shape)

    def __len__(self) -> Any:
        return self.shape[0]

    def __getattr__(self, name: str) -> Array:
        if name not in self.columns:
            raise Unsupported(f"a record array's `{name}` is not supported; use it field by field")
        return self.columns[name]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return self.columns[key]
        if (
            not isinstance(key, slice)
            and len(self.shape) == np.size(key)
            and not isinstance(key, np.ndarray | list)
        ):
            return _Record(self, key)
        return Records((), self.dtype, {name: column[key] for name, column in self.columns.items()})

    def __setitem__(self, key: Any, value: Any) -> None:
        if isinstance(key, str):
            self.columns[key][...] = value
            return
        for place, (name, column) in enumerate(self.columns.items()):
            column[key] = value[place] if isinstance(value, tuple) else value[name]

    def copy(self) -> "Records":
        return Records((), self.dtype, {name: column.copy() for name, column in self.columns.items()})


class _Record:
    """One element, which is a view of its array."""

    def __init__(self, records: Records, at: Any) -> None:
        self._records, self._at = records, at

    def __getitem__(self, key: Any) -> Any:
        return self._records[key if isinstance(key, str) else self._records.dtype.names[key]][self._at]

    def __getattr__(self, name: str) -> Any:
        return self[name]

    def __setitem__(self, key: str, value: Any) -> None:
        self._records[key][self._at] = value

    def __iter__(self) -> Any:
        return [self[name] for name in self._records.dtype.names]


@functools.cache
def _dtype(layout: str) -> Any:
    return np.dtype([field for field in ast.literal_eval(layout) if field[0]])


@recipe("str.as_text")
class Text:
    """Text as the numbers of its characters."""

    ACTS_AS = str

    def __init__(self, codes: Any) -> None:
        self.codes = np.array([ord(one) for one in codes], np.uint32) if isinstance(codes, str) else codes

    @staticmethod
    def stands_for(value: Any) -> bool:
        return type(value) is str and len(value) > _LONGEST_NAME

    @staticmethod
    def parts(value: Any) -> dict[str, Any]:
        return {"codes": ("np.frombuffer(bytearray({0}.encode('utf-32-le')), np.uint32)", "")}

    def as_python(self) -> tuple[Any, ...]:
        return "''.join(map(chr, np.ravel({})))", self.codes

    def __len__(self) -> Any:
        return len(self.codes) if self.codes.ndim else 1

    def __getitem__(self, key: Any) -> "Text":
        return Text(self.codes[key])

    @property
    def code(self) -> int:
        return int(self.codes)

    def __eq__(self, other: Any) -> Any:
        if not isinstance(other, str):
            return False
        theirs = (
            other.codes if hasattr(other, "codes") else ord(other) if len(other) == 1 else Text(other).codes
        )
        if not (self.codes.ndim or np.ndim(theirs)):
            return bool(self.codes == theirs)
        own, theirs = np.atleast_1d(self.codes), np.atleast_1d(theirs)
        same = len(own) == len(theirs)
        for at in range(min(len(own), len(theirs))):
            same = same and bool(own[at] == theirs[at])
        return same

    def _shifted(self, first: str, by: int) -> "Text":
        insist(np.all(self.codes < 128), "text whose case is changed is ASCII")
        is_letter = (self.codes >= ord(first)) & (self.codes < ord(first) + 26)
        return Text(np.where(is_letter, self.codes.astype(int) + by, self.codes).astype(np.uint32))

    def upper(self) -> "Text":
        return self._shifted("a", -32)

    def lower(self) -> "Text":
        return self._shifted("A", 32)

    def count(self, sub: Static) -> int:
        if len(sub) != 1:
            raise Unsupported("only a single character can be counted here; compare slices in a loop")
        return int(np.sum(self.codes == ord(sub)))


@recipe("vectorize")
class Vectorized:
    def __init__(self, pyfunc: Any, otypes: Any = None) -> None:
        self.pyfunc, self.otypes = pyfunc, otypes

    @staticmethod
    def stands_for(value: Any) -> bool:
        return isinstance(value, np.vectorize) and not value.excluded and value.signature is None

    @staticmethod
    def parts(value: Any) -> dict[str, Any]:
        return {"pyfunc": "{0}.pyfunc", "otypes": "{0}.otypes"}

    def __call__(self, *args: Any) -> Array:
        """NumPy passes Python's numbers, and takes the dtype from the first result."""
        shape = np.broadcast_shapes(*[np.shape(one) for one in args])
        flat = [np.broadcast_to(one, shape).flatten() if np.ndim(one) else one for one in args]

        def at(k: Any) -> Any:
            return self.pyfunc(*[one[k].item() if np.ndim(one) else one for one in flat])

        found = np.empty(math.prod(shape), np.asarray(at(0)).dtype if self.otypes is None else self.otypes[0])
        for k in range(len(found)):
            found[k] = at(k)
        return found.reshape(shape)
