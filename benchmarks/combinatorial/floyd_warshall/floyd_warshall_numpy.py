"""All-pairs shortest paths by the Floyd-Warshall algorithm. From PolyBench."""

import numpy as np


def kernel(path: np.ndarray) -> None:
    for k in range(path.shape[0]):
        path[:] = np.minimum(path, path[:, k, np.newaxis] + path[k, :])
