"""Which elements of an argument a call reads and writes, each counted once however often it is touched."""

import itertools
import math
from typing import Any, TypeAlias

import numpy as np

#: One number for all lanes, or an array with a number for each. A lane is one step of the enclosing loops.
Lanes: TypeAlias = Any
#: Along one axis: the first position, the number of positions, and the distance between them.
Run: TypeAlias = tuple[Lanes, Lanes, Lanes]

READ, WRITTEN = 1, 2
_MOST_SLICES = 50_000
# Marking one box by itself takes about as long as a running sum over this many elements.
_ELEMENTS_PER_SLICE = 400


def varies(value: Lanes) -> bool:
    return isinstance(value, np.ndarray)


class Footprint:
    """An element that was written before it is read does not have to come from memory."""

    def __init__(self, array: np.ndarray) -> None:
        self.array = array
        self._all = 0  # what holds of every element
        self._each: np.ndarray | None = None

    def bytes(self, access: int) -> int:
        if self._all & access:
            return self.array.nbytes
        return 0 if self._each is None else int(np.count_nonzero(self._each & access)) * self.array.itemsize

    def is_settled(self, access: int) -> bool:
        return bool(self._all & (access | WRITTEN))

    def mark(self, frame: tuple[int, ...], box: list[Run], access: int) -> None:
        """`frame` is the shape under which `box` sees the array."""
        if not any(map(varies, itertools.chain(*box))):
            if self._each is None and tuple(count for _, count, _ in box) == frame:
                self._all |= access
            else:
                self._mark_at(frame, tuple(_slice(*run) for run in box), access)
            return
        columns = np.broadcast_arrays(*itertools.chain(*box))
        kept = np.logical_and.reduce([count > 0 for count in columns[1::3]])
        if not kept.any():
            return
        if not kept.all():
            box = [tuple(part[kept] if varies(part) else part for part in run) for run in box]
        moving = [axis for axis, run in enumerate(box) if any(map(varies, run))]
        if all(not varies(box[axis][1]) and box[axis][1] == 1 for axis in moving):
            key = (run[0] if axis in moving else _slice(*run) for axis, run in enumerate(box))
            self._mark_at(frame, tuple(key), access)
        else:
            self._mark_boxes(frame, box, moving, int(np.count_nonzero(kept)), access)

    def mark_picked(
        self, frame: tuple[int, ...], box: list[Run], axes: list[int | None], picked: np.ndarray, access: int
    ) -> None:
        """Some elements of one box. `axes` has the frame's axis for each of `picked`, or None for a new one."""
        picked = np.asarray(picked.any(tuple(at for at, axis in enumerate(axes) if axis is None)))
        picked = picked.transpose(np.argsort([axis for axis in axes if axis is not None]))
        picked = picked.reshape([count for _, count, _ in box])
        picked = np.flip(picked, tuple(axis for axis, run in enumerate(box) if run[2] < 0))
        self._mark_at(frame, tuple(_slice(*run) for run in box), access, picked)

    def _mark_at(self, frame: tuple[int, ...], key: tuple[Any, ...], access: int, where: Any = True) -> None:
        """`key` is an index as NumPy takes it."""
        if self._each is None:
            self._each = np.zeros(self.array.size, np.uint8)
            if self._all:
                self._each[:] = self._all
        each = self._each.reshape(frame)
        part = each[key]
        if access == READ:
            part |= (part == 0) & where
        else:
            part |= np.uint8(WRITTEN) * where
        if not all(isinstance(item, slice) for item in key):
            each[key] = part

    def _mark_boxes(
        self, frame: tuple[int, ...], box: list[Run], moving: list[int], lanes: int, access: int
    ) -> None:
        ends = {axis: (box[axis][0], box[axis][0] + (box[axis][1] - 1) * box[axis][2]) for axis in moving}
        low = {axis: np.broadcast_to(np.minimum(*pair), lanes) for axis, pair in ends.items()}
        high = {axis: np.broadcast_to(np.maximum(*pair) + 1, lanes) for axis, pair in ends.items()}
        hull = {axis: slice(int(low[axis].min()), int(high[axis].max())) for axis in moving}
        shape = [hull[axis].stop - hull[axis].start + 1 for axis in moving]
        has_gaps = any(np.any(high[axis] - low[axis] != box[axis][1]) for axis in moving)
        if has_gaps or lanes * _ELEMENTS_PER_SLICE < math.prod(shape):
            # To leave some out can only make the count too low, and so the limit stays true.
            for lane in range(0, lanes, 1 + lanes * has_gaps // _MOST_SLICES):
                runs = ([part[lane] if varies(part) else part for part in run] for run in box)
                self._mark_at(frame, tuple(_slice(*run) for run in runs), access)
            return
        # With +1 and -1 at the corners of each box, running sums give the number of boxes over each element.
        depth = np.zeros(shape, np.int32)
        for sides in itertools.product((0, 1), repeat=len(moving)):
            flat: Lanes = 0
            for axis, side, length in zip(moving, sides, shape, strict=True):
                flat = flat * length + (high if side else low)[axis] - hull[axis].start
            np.add.at(depth.reshape(-1), flat, np.int32((-1) ** sum(sides)))
        for axis in range(depth.ndim):
            np.cumsum(depth, axis, out=depth)
        covered = depth[tuple(slice(-1) if axis in moving else None for axis in range(len(box)))] > 0
        key = tuple(hull[axis] if axis in moving else _slice(*run) for axis, run in enumerate(box))
        self._mark_at(frame, key, access, covered)


def _slice(first: int, count: int, stride: int) -> slice:
    if count <= 0:
        return slice(0)
    low, high = sorted((first, first + (count - 1) * stride))
    return slice(low, high + 1, abs(stride) or 1)
