"""What Pythran lacks or gets wrong, in code that it compiles along with a port. Arrays here are never views."""

import numpy as np


def positive(divisor: int) -> int:
    if divisor <= 0:
        raise ValueError("Pythran rounds // and % as NumPy does only for a positive divisor")
    return divisor


def all_positive(divisors: np.ndarray) -> np.ndarray:
    for divisor in divisors.reshape(-1):
        if divisor <= 0:
            raise ValueError("Pythran rounds // and % as NumPy does only for a positive divisor")
    return divisors


def integer_power(base: int, exponent: int) -> int:
    """Pythran goes through a float."""
    if exponent < 0:
        raise ValueError("an integer to a negative power is not an integer")
    result = 1
    while exponent:
        if exponent & 1:
            result *= base
        base = base * base
        exponent = exponent >> 1
    return result


def linspace(start: float, stop: float, count: int) -> np.ndarray:
    points = np.empty(count)
    step = (stop - start) / max(count - 1, 1)
    for k in range(count):
        points[k] = k * step + start
    if count > 1:
        points[count - 1] = stop
    return points


def matrix_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    result = np.dot(a, b)
    if b.shape[0] == 0:  # BLAS returns without writing.
        result.fill(0)
    return result


def stacked_product(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    result = np.zeros((a.shape[0], a.shape[1], b.shape[2]), a.dtype)
    if b.shape[1]:
        for k in range(a.shape[0]):
            result[k] = np.dot(np.asarray(a[k]), np.asarray(b[k]))
    return result


def trace(a: np.ndarray) -> float:
    """Pythran's reads past the end of a matrix that is not square."""
    total = np.zeros(1, a.dtype)
    for k in range(min(a.shape[0], a.shape[1])):
        total[0] += a[k, k]
    return total[0]


def first_extremes(a: np.ndarray, largest: bool) -> np.ndarray:
    """Along the middle axis. Pythran's vectorised search may pick any of several equal elements."""
    positions = np.zeros((a.shape[0], a.shape[2]), np.int64)
    for i in range(a.shape[0]):
        for k in range(a.shape[2]):
            best = a[i, 0, k]
            for j in range(a.shape[1]):
                value = a[i, j, k]
                if value != value:  # The first NaN wins.
                    positions[i, k] = j
                    break
                if value > best if largest else value < best:
                    best = value
                    positions[i, k] = j
    return positions


def true_positions(mask: np.ndarray) -> np.ndarray:
    count = 0
    for k in range(mask.shape[0]):
        count += int(mask[k])
    positions = np.empty(count, np.int64)
    count = 0
    for k in range(mask.shape[0]):
        if mask[k]:
            positions[count] = k
            count += 1
    return positions


def gather(source: np.ndarray, positions: np.ndarray) -> np.ndarray:
    result = np.empty(positions.shape[0], source.dtype)
    for k in range(positions.shape[0]):
        result[k] = source[int(positions[k])]
    return result


def gather_rows(source: np.ndarray, positions: np.ndarray) -> np.ndarray:
    result = np.empty((positions.shape[0], source.shape[1]), source.dtype)
    for k in range(positions.shape[0]):
        for column in range(source.shape[1]):
            result[k, column] = source[int(positions[k]), column]
    return result


def scatter(target: np.ndarray, positions: np.ndarray, values: np.ndarray) -> None:
    if values.shape[0] != positions.shape[0]:
        raise ValueError("a value that is broadcast to an indexed array cannot be translated")
    for k in range(positions.shape[0]):
        target[int(positions[k])] = values[k]


def fill(target: np.ndarray, positions: np.ndarray, value: float) -> None:
    for k in range(positions.shape[0]):
        target[int(positions[k])] = value


def count_into(totals: np.ndarray, positions: np.ndarray, weights: np.ndarray) -> np.ndarray:
    for k in range(positions.shape[0]):
        totals[int(positions[k])] += weights[k]
    return totals


def bin_positions(samples: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """For even `edges` that span the samples. The guess is corrected against the edges, as NumPy's is."""
    last = edges.shape[0] - 2
    scale = (last + 1) / (edges[last + 1] - edges[0])
    positions = np.empty(samples.shape[0], np.int64)
    for k in range(samples.shape[0]):
        guess = min(int((samples[k] - edges[0]) * scale), last)
        if samples[k] < edges[guess]:
            guess -= 1
        elif guess < last and samples[k] >= edges[guess + 1]:
            guess += 1
        positions[k] = guess
    return positions
