"""What the classes share that stand for a kind of array or number, such as a masked array or a matrix.

Such a class has `_as_ndarray`, which is what `np.asarray` gives, and `_apply`, which is asked in place of each
function of NumPy or SciPy that is given one.
"""

import operator
from typing import Any

from npbench.derive.recipes.table import is_sequence

COMPARISONS = ("lt", "le", "gt", "ge", "eq", "ne")


def applied(name: str, *args: Any) -> Any:
    return getattr(operator, f"__{name}__")(*args)


def holds(value: Any, name: str) -> bool:
    """Whether it is a list or a tuple in which something has this attribute."""
    return isinstance(value, list | tuple) and any(
        [hasattr(one, name) for one in (value if is_sequence(value) else [value[0]])]
    )


def plain(value: Any) -> Any:
    if hasattr(value, "_as_ndarray"):
        return value._as_ndarray()
    return [plain(one) for one in value] if holds(value, "_as_ndarray") else value


def on_plain(function: Any, args: Any, keywords: dict[str, Any]) -> Any:
    return function(*[plain(one) for one in args], **{name: plain(one) for name, one in keywords.items()})


class Operators:
    """Each of Python's operators calls `_operate` with its name and its operands, or `_update` if it is in place."""

    def _operate(self, name: str, *args: Any) -> Any:
        raise NotImplementedError

    def _update(self: Any, name: str, other: Any) -> Any:
        self[...] = self._operate(name, self, other)
        return self


def _define(name: str) -> None:
    def forward(self: Operators, *other: Any) -> Any:
        return self._operate(name, self, *other)

    def reflected(self: Operators, other: Any) -> Any:
        return self._operate(name, other, self)

    def in_place(self: Operators, other: Any) -> Any:
        return self._update(name, other)

    for prefix, function in (("", forward), ("r", reflected), ("i", in_place)):
        setattr(Operators, f"__{prefix}{name}__", function)


for _name in (
    *COMPARISONS,
    *"add sub mul truediv floordiv mod pow matmul and or xor lshift rshift neg pos invert abs".split(),
):
    _define(_name)


class Number(Operators):
    """It acts as the number that its `__array__` gives."""

    def __array__(self) -> Any:
        raise NotImplementedError

    def _operate(self, name: str, *args: Any) -> Any:
        values = [one.__array__() if one is self else one for one in args]
        return abs(values[0]) if name == "abs" else applied(name, *values)

    def __float__(self) -> float:
        return float(self.__array__())

    def __int__(self) -> int:
        return int(self.__array__())

    def __bool__(self) -> bool:
        return bool(self.__array__())

    def __getattr__(self, name: str) -> Any:
        return getattr(self.__array__(), name)
