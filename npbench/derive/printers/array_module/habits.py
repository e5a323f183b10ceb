"""Where a library's arrays behave unlike NumPy's without saying so, found by trying them."""

import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Habits:
    """Each is true of NumPy."""

    #: A write, by `+=` or to a slice, shows in every name and view of the array.
    shares_writes: bool
    #: `x[0]` is a value, not a view that follows later writes to `x`.
    detaches_elements: bool
    #: An integer element can be given to `range`.
    counts_with_elements: bool
    #: Slices with a negative step pick the right elements, as a view.
    slices_backwards: bool
    #: A NumPy scalar on the left of an operator leaves the work to the library.
    takes_numpy_scalars: bool
    #: A ufunc takes plain numbers, as in `sqrt(2.0)`.
    computes_with_numbers: bool = True


#: Those of libraries that cannot be tried without a device, or an environment of their own.
KNOWN = {
    "cupy": Habits(
        shares_writes=True,
        detaches_elements=False,
        counts_with_elements=False,
        slices_backwards=True,
        takes_numpy_scalars=True,
    ),
    "dpnp": Habits(
        shares_writes=True,
        detaches_elements=False,
        counts_with_elements=True,
        slices_backwards=True,
        takes_numpy_scalars=True,
        computes_with_numbers=False,
    ),
    "cupynumeric": Habits(
        shares_writes=True,
        detaches_elements=True,
        counts_with_elements=True,
        slices_backwards=False,
        takes_numpy_scalars=True,
    ),
}


def observe(
    copy: Callable[[Any], Any], copy_back: Callable[[Any], Any], sqrt: Callable[[Any], Any]
) -> Habits:
    def sample() -> Any:
        return copy(np.arange(6, dtype=np.int32))

    def shares_writes() -> bool:
        array = sample()
        view = array[:2]
        view += 10
        view[0] = 7
        return copy_back(array)[:2].tolist() == [7, 11]

    def element_follows() -> bool:
        array = sample()
        element = array[0]
        array[0] = 7
        return int(element) == 7

    def slices_backwards() -> bool:
        array = sample()
        view = array[-2:0:-2]
        if not _holds(shares_writes):
            return copy_back(view).tolist() == [4, 2]
        array[2] = 7
        return copy_back(view).tolist() == [4, 7]

    return Habits(
        shares_writes=_holds(shares_writes),
        detaches_elements=not _holds(element_follows),
        counts_with_elements=_holds(lambda: operator.index(sample()[2]) == 2),
        slices_backwards=_holds(slices_backwards),
        takes_numpy_scalars=_holds(lambda: type(np.int32(2) * sample()) is type(sample())),
        computes_with_numbers=_holds(lambda: float(sqrt(4.0)) == 2),
    )


def _holds(trial: Callable[[], bool]) -> bool:
    try:
        return trial()
    except Exception:  # Each library has its own way to say no.
        return False
