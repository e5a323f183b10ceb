"""The functions that a port for Pythran brings along: what Pythran lacks, or computes differently from NumPy."""

import re

_TEXT = '''\
def _maximum(a, b):
    """NaN wins, as in NumPy."""
    return b if b > a or b != b else a


def _minimum(a, b):
    """NaN wins, as in NumPy."""
    return b if b < a or b != b else a


def _max(a, b):
    return b if b > a else a


def _min(a, b):
    return b if b < a else a


def _fmax(a, b):
    return b if b > a or a != a else a


def _fmin(a, b):
    return b if b < a or a != a else a


def _sign(a):
    return a if a != a else float(a > 0) - float(a < 0)


def _heaviside(a, at_zero):
    return a if a != a else at_zero if a == 0 else float(a > 0)


def _integer_floor_divide(a, b):
    """Pythran rounds wrongly for a negative divisor."""
    return a // b if b > 0 else -a // -b if b < 0 else b


def _integer_remainder(a, b):
    """Pythran gives the wrong sign for a negative divisor."""
    return a % b if b > 0 else -(-a % -b) if b < 0 else b


def _integer_fmod(a, b):
    return b if b == 0 else a % abs(b) if a >= 0 else -(-a % abs(b))


def _integer_power(base, exponent):
    """Pythran would go through a float."""
    result = base ^ base ^ 1
    while exponent > 0:
        if exponent & 1:
            result *= base
        base = base * base
        exponent = exponent >> 1
    return result


def _integer_gcd(a, b):
    a, b = abs(a), abs(b)
    while b:
        a, b = b, a % b
    return a


def _integer_lcm(a, b):
    return a if a == 0 else abs(a) // _integer_gcd(a, b) * abs(b)


def _integer_bitwise_count(a):
    count = 0
    a = abs(a)
    while a:
        a = a & (a - 1)
        count += 1
    return count


def _remainder(a, b):
    """With the sign of the divisor."""
    rest = np.fmod(a, b)
    return rest + b if rest != 0 and (rest < 0) != (b < 0) else rest


def _floor_divide(a, b):
    """To round `a / b` down would be off by one where that is rounded up to an integer."""
    return a / b if b == 0 else np.rint((a - _remainder(a, b)) / b)


def _matmul(a, b):
    product = np.dot(a, b)
    if b.shape[0] == 0:  # BLAS returns without writing.
        product.fill(0)
    return product


def _sort(values):
    """NaN goes last."""
    ordered = np.empty(values.shape[0], values.dtype)
    for i in range(values.shape[0]):
        ordered[i] = np.inf if values[i] != values[i] else values[i]
    ordered = np.sort(ordered)
    end = values.shape[0]
    for value in values:
        if value != value:
            end -= 1
            ordered[end] = value
    return ordered


def _argsort(values):
    """A stable merge sort, in which NaN goes last."""
    count = values.shape[0]
    order = np.arange(count)
    merged = np.arange(count)
    width = 1
    while width < count:
        for start in range(0, count, 2 * width):
            middle, stop = min(start + width, count), min(start + 2 * width, count)
            left, right = start, middle
            for k in range(start, stop):
                from_right = left == middle
                if left < middle and right < stop:
                    a, b = values[order[left]], values[order[right]]
                    from_right = b < a or (a != a and b == b)
                merged[k] = order[right] if from_right else order[left]
                right += int(from_right)
                left += int(not from_right)
        for k in range(count):
            order[k] = merged[k]
        width *= 2
    return order'''

#: By name, without the underscore.
FUNCTIONS = {re.split(r"[_(]", text, maxsplit=1)[1].partition("(")[0]: text for text in _TEXT.split("\n\n\n")}
