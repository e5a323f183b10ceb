"""Ids and scores lie in buffers that are bound once for each length of request."""

import functools

import numpy as np

from .model import session

SESSION = session(takes_words=False)
SCORES = np.empty(SESSION.get_outputs()[0].shape, np.float32)


@functools.cache
def buffers(length: int) -> tuple[np.ndarray, object]:
    ids, binding = np.zeros(length, np.int64), SESSION.io_binding()
    binding.bind_input("ids", "cpu", 0, ids.dtype, ids.shape, ids.ctypes.data)
    binding.bind_output("scores", "cpu", 0, SCORES.dtype, SCORES.shape, SCORES.ctypes.data)
    return ids, binding


def kernel(words: list[str], ids: np.ndarray) -> np.ndarray:
    buffer, binding = buffers(len(ids))
    buffer[:] = ids
    SESSION.run_with_iobinding(binding)
    return SCORES
