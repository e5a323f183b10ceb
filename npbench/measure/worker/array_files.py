"""Inputs and expected outputs on disk. Arrays are mapped, so a trial holds in memory only what it copies."""

import pickle
from pathlib import Path
from typing import IO, Any, Literal

import numpy as np

# Smaller arrays stay in the pickle: each mapping holds a file open.
_MAPPED_BYTES = 2**16


class _ArrayFiles:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.files: dict[int, tuple[str, Any]] = {}

    def persistent_id(self, value: Any) -> str | None:
        if type(value) is not np.ndarray or value.dtype.hasobject or value.nbytes < _MAPPED_BYTES:
            return None
        if id(value) not in self.files:
            name = f"{self.path.name}{len(self.files)}.npy"
            np.save(self.path.with_name(name), value)
            self.files[id(value)] = (name, value)  # Holding the array keeps its id from being used again.
        return self.files[id(value)][0]


class _Reader(pickle.Unpickler):
    def __init__(self, file: IO[bytes], folder: Path, mode: Literal["r", "c"]) -> None:
        super().__init__(file)
        self.folder = folder
        self.mode = mode

    def find_class(self, module: str, name: str) -> Any:
        # A framework's own environment may have NumPy 1, where the reference's had NumPy 2.
        if module.startswith("numpy._core") and np.__version__.startswith("1."):
            module = module.replace("_core", "core", 1)
        return super().find_class(module, name)

    def persistent_load(self, name: Any) -> np.ndarray:
        return np.asarray(np.load(self.folder / name, mmap_mode=self.mode))


def save(path: Path, value: Any) -> None:
    from npbench.measure.worker import pickling  # Late: a trial only loads, and may lack what this needs.

    class Writer(pickling.Pickler):
        persistent_id = _ArrayFiles(path).persistent_id

    path.write_bytes(
        pickling.dumps(value, Writer)
    )  # Last, so that its presence means that the arrays are there.


def load(path: Path, writable: bool = False) -> Any:
    """What `save` stored. Writes to its arrays never reach the disk."""
    with path.open("rb") as file:
        return _Reader(file, path.parent, "c" if writable else "r").load()
