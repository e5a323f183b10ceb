"""Products with a sparse matrix that the function is given. Any other use of one stays in SciPy."""

from typing import Any

import numpy as np

from npbench.derive.recipes.table import Array, helper, leave_to_library, loops_are_fast, recipe, same_length


@helper
def _rows_of_entries(indptr: Array, count: Any) -> Array:
    """The row of each entry of a compressed sparse matrix."""
    starts = np.zeros(count + 1, np.int64)
    np.add.at(starts, indptr[1:-1], 1)
    return np.cumsum(starts)[:count]


@recipe("scipy.sparse.stand_in")
class Compressed:
    """A matrix in the format CSR or CSC."""

    MAY_STAY = True

    def __init__(self, data: Array, indices: Array, indptr: Array, shape: Any, format: str) -> None:
        self.data, self.indices, self.indptr, self.shape, self.format = data, indices, indptr, shape, format

    @staticmethod
    def stands_for(value: Any) -> bool:
        return (
            type(value).__module__.startswith("scipy.sparse")
            and getattr(value, "format", "") in ("csr", "csc")
            and value.ndim == 2
        )

    @staticmethod
    def parts(value: Any) -> dict[str, Any]:
        return {name: f"{{0}}.{name}" for name in ("data", "indices", "indptr", "shape", "format")}

    @property
    def T(self) -> "Compressed":
        return Compressed(
            self.data, self.indices, self.indptr, self.shape[::-1], "csr" if self.format == "csc" else "csc"
        )

    @property
    def nnz(self) -> Any:
        return len(self.data)

    @property
    def dtype(self) -> Any:
        return self.data.dtype

    def _places(self) -> tuple[Array, Array]:
        both = _rows_of_entries(self.indptr, same_length(len(self.data), len(self.indices))), self.indices
        return both if self.format == "csr" else both[::-1]

    def dot(self, other: Any) -> Array:
        if not isinstance(other, np.ndarray):
            leave_to_library(self)
        found = np.zeros((self.shape[0], *other.shape[1:]), np.result_type(self.data, other))
        if loops_are_fast():
            for line in range(len(self.indptr) - 1):
                for at in range(self.indptr[line], self.indptr[line + 1]):
                    row, column = (
                        (line, self.indices[at]) if self.format == "csr" else (self.indices[at], line)
                    )
                    found[row] += self.data[at] * other[column]
        else:
            rows, columns = self._places()
            np.add.at(found, rows, (self.data if other.ndim == 1 else self.data[:, None]) * other[columns])
        return found

    __matmul__ = dot

    def __rmatmul__(self, other: Any) -> Array:
        return self.T.dot(other.T).T

    def diagonal(self) -> Array:
        rows, columns = self._places()
        found = np.zeros(min(self.shape), self.data.dtype)
        np.add.at(found, np.minimum(rows, columns), np.where(rows == columns, self.data, 0))
        return found
