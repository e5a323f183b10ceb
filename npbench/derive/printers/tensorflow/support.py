"""The functions that a port for TensorFlow brings along. Their operands are tensors of one dtype."""

import re

# By ufunc and the kinds of dtype: one expression in `a` and `b`.
_TABLE = """
    min fiu : tf.where(b < a, b, a)
    max fiu : tf.where(b > a, b, a)
    fmin f : tf.where((b < a) | (a != a), b, a)
    fmax f : tf.where((b > a) | (a != a), b, a)
    negative u : tf.zeros_like(a) - a
    sign u : tf.cast(a > 0, a.dtype)
    square iu : a * a
    reciprocal iu : tf.where((a == 1) | (a + 1 == 0), a, tf.zeros_like(a))
    floor_divide iu : tf.where(b == 0, tf.zeros_like(a), a // b)
    floor_divide f : tf.where(b == 0, a / b, tf.math.rint((a - a % b) / b))
    remainder iu : tf.where(b == 0, tf.zeros_like(a), a % b)
    fmod iu : tf.where(b == 0, tf.zeros_like(a), xla.rem(a, b))
    fmod f : xla.rem(a, b)
    trunc f : tf.where(a < 0, tf.math.ceil(a), tf.math.floor(a))
    signbit f : tf.bitcast(a, f"int{8 * a.dtype.size}") < 0
    copysign f : tf.where(_signbit(b), -tf.abs(a), tf.abs(a))
    heaviside f : tf.where(a == 0, b, tf.where(a != a, a, tf.cast(a > 0, a.dtype)))
    hypot f : tf.abs(tf.complex(a, b))
    cbrt f : tf.sign(a) * tf.abs(a) ** (1 / 3)
    exp2 fc : 2.0**a
    log2 fc : tf.math.log(a) / math.log(2)
    log10 fc : tf.math.log(a) / math.log(10)
    deg2rad f : a * (math.pi / 180)
    rad2deg f : a * (180 / math.pi)
    logaddexp f : tf.where(a == b, a + math.log(2), tf.maximum(a, b) + tf.math.log1p(tf.exp(-tf.abs(a - b))))
    logaddexp2 f : _logaddexp(a * math.log(2), b * math.log(2)) / math.log(2)
    ldexp f : a * 2.0 ** tf.cast(b // 2, a.dtype) * 2.0 ** tf.cast(b - b // 2, a.dtype)
    gamma f : tf.where((a < 0) & (a % 2 > 1), -tf.ones_like(a), 1) * tf.exp(tf.math.lgamma(a))
    isnan c : a != a
    isinf c : tf.math.is_inf(tf.math.real(a)) | tf.math.is_inf(tf.math.imag(a))
    isfinite c : tf.math.is_finite(tf.math.real(a)) & tf.math.is_finite(tf.math.imag(a))
    rint c : tf.complex(tf.math.rint(tf.math.real(a)), tf.math.rint(tf.math.imag(a)))
"""
_FUNCTIONS = '''\
def _while(goes_on, body, carry):
    return tf.while_loop(goes_on, lambda carry: (body(carry),), (carry,))[0]


def _for(start, stop, body, carry):
    first = tf.convert_to_tensor(start, tf.int64)
    return tf.while_loop(lambda i, _: i < stop, lambda i, carry: (i + 1, body(i, carry)), (first, carry))[1]


def _window(start, length):
    """`start : start + length` in a subscript, for a `start` that is a tensor."""
    return SimpleNamespace(start=start, length=length)


def _from_start(index, length):
    index = tf.cast(index, tf.int64)
    return tf.where(index < 0, index + length, index)


def _block(array, index):
    """The first corner and the shape of the block that holds `array[index]`, and the subscript within that."""
    corner, shape, within = [], [], []
    for part in index if isinstance(index, tuple) else (index,):
        if part is None:
            within.append(None)
            continue
        length = array.shape[len(shape)]
        if isinstance(part, SimpleNamespace):
            first, length, part = tf.cast(part.start, tf.int64), part.length, slice(None)
        elif not isinstance(part, slice):
            first, length, part = _from_start(part, length) if tf.is_tensor(part) else int(part) % length, 1, 0
        elif part.step in (None, 1):
            span = range(length)[part]
            first, length, part = span.start, len(span), slice(None)
        else:
            first = 0
        corner.append(tf.convert_to_tensor(first, tf.int64))
        shape.append(int(length))
        within.append(part)
    rest = array.shape.as_list()[len(shape) :]
    return tf.stack(corner + [tf.constant(0, tf.int64)] * len(rest)), shape + rest, tuple(within)


def _get(array, index):
    """`array[index]`, where positions may be tensors."""
    corner, shape, within = _block(array, index)
    return tf.reshape(xla.dynamic_slice(array, corner, shape), shape)[within]


def _set(array, index, value):
    """A copy of `array` after `array[index] = value`."""
    corner, shape, within = _block(array, index)
    block = tf.broadcast_to(value, np.broadcast_to(0, shape)[within].shape)
    if any(isinstance(part, slice) and part.step for part in within):
        places = tf.reshape(tf.range(math.prod(shape), dtype=tf.int64), shape)[within]
        old = tf.reshape(xla.dynamic_slice(array, corner, shape), [-1])
        block = tf.tensor_scatter_nd_update(old, places[..., None], block)
    return tf.reshape(xla.dynamic_update_slice(array, tf.reshape(block, shape), corner), array.shape)


def _places(array, indices, axis):
    """Index arrays, broadcast together and stacked on a last axis."""
    shape = np.broadcast_shapes(*(index.shape for index in indices))
    pairs = zip(indices, array.shape[axis:])
    return tf.stack([tf.broadcast_to(_from_start(index, length), shape) for index, length in pairs], -1)


def _moved(array, axis, count, to):
    """With `count` axes, from `axis` on, moved so that they start at `to`."""
    others = [one for one in range(array.shape.rank) if not axis <= one < axis + count]
    return tf.transpose(array, [*others[:to], *range(axis, axis + count), *others[to:]])


def _gather(array, indices, axis):
    """`array[:, ..., i, j]`, with the index arrays from `axis` on."""
    if len(indices) == 1:
        return tf.gather(array, _from_start(indices[0], array.shape[axis]), axis=axis)
    places = _places(array, indices, axis)
    return _moved(tf.gather_nd(_moved(array, axis, len(indices), 0), places), 0, places.shape.rank - 1, axis)


def _scatter(array, indices, axis, values, combine=tf.tensor_scatter_nd_update):
    """A copy of `array` with `values` where `_gather` would read. Of equal indices the last wins."""
    places, count = _places(array, indices, axis), len(indices)
    values = tf.broadcast_to(values, array.shape[:axis] + places.shape[:-1] + array.shape[axis + count :])
    array, values = _moved(array, axis, count, 0), _moved(values, axis, places.shape.rank - 1, 0)
    if combine is tf.tensor_scatter_nd_update and tf.config.get_visible_devices("GPU"):  # There any would.
        order = tf.reshape(tf.range(math.prod(places.shape[:-1])), places.shape[:-1])
        last = tf.tensor_scatter_nd_max(tf.zeros(array.shape[:count], tf.int32), places, order)
        values = tf.gather(tf.reshape(values, [-1, *array.shape[count:]]), tf.gather_nd(last, places))
    return _moved(combine(array, places, values), 0, count, axis)


def _positions(mask):
    """The indices of the true elements, and then zeros."""
    size = mask.shape[0]
    places = tf.where(mask, tf.cumsum(tf.cast(mask, tf.int64)) - 1, size)
    return tf.tensor_scatter_nd_update(tf.zeros(size, tf.int64), places[:, None], tf.range(size, dtype=tf.int64))


def _divide(a, b):
    """`a / b` to the last bit. XLA would multiply by a reciprocal, and then `int(49 / 49)` is 0."""
    return a / xla.optimization_barrier(tf.broadcast_to(b, np.broadcast_shapes(a.shape, b.shape)))[0]


def _linspace(start, stop, num):
    """`np.linspace` to the last bit. XLA would round only after adding."""
    step = _divide(stop - start, tf.constant(max(num - 1, 1), tf.float64))
    counts = tf.cast(tf.range(num), tf.float64)
    values = start + _copysign(step * counts, step)
    return tf.where(counts == num - 1, stop, values) if num > 1 else values


def _multiplied(a, count):
    """`a ** count` for a Python integer that is not negative."""
    if count < 2:
        return a if count else tf.ones_like(a)
    return _multiplied(a * a, count // 2) * a if count % 2 else _multiplied(a * a, count // 2)


def _power(a, b):
    """`a ** b` for integers, wrapping around as in NumPy."""
    result = tf.ones_like(a)
    for _ in range(8 * b.dtype.size):
        result, a, b = tf.where(b % 2 == 1, result * a, result), a * a, b // 2
    return result


def _matmul(a, b):
    """`a @ b`, where either may be a vector."""
    product = (a if a.shape.rank > 1 else a[None]) @ (b if b.shape.rank > 1 else b[:, None])
    return tf.squeeze(product, [axis for axis, one in ((-2, a), (-1, b)) if one.shape.rank == 1])


def _search(search, array, axis):
    """`tf.argmax` or `tf.argmin`, for which the first NaN is the best."""
    missing = array != array
    return tf.where(tf.reduce_any(missing, axis), tf.argmax(tf.cast(missing, tf.int32), axis), search(array, axis))


def _scan(combine, array, axis):
    """The running result, from runs of doubling length."""
    before, run = (slice(None),) * axis, 1
    while run < array.shape[axis]:
        rest = combine(array[(*before, slice(-run))], array[(*before, slice(run, None))])
        array, run = tf.concat([array[(*before, slice(run))], rest], axis), 2 * run
    return array


def _sort(array, axis):
    """The values in order, with NaN last, and where they came from. Ties keep their order."""
    shape = [-1 if one == axis else 1 for one in range(array.shape.rank)]
    places = tf.broadcast_to(tf.reshape(tf.range(array.shape[axis], dtype=tf.int64), shape), array.shape)
    less = tf.function(lambda a, b, i, j: (a < b) | ((a == a) & (b != b)), autograph=False)
    less = less.get_concrete_function(*(tf.TensorSpec((), one.dtype) for one in (array, array, places, places)))
    return [tf.reshape(one, array.shape) for one in xla.variadic_sort([array, places], axis, less, True)]'''

#: The function for a ufunc and a kind of dtype, where TensorFlow has none that agrees with NumPy.
REPLACED: dict[tuple[str, str], str] = {}
#: By name.
SUPPORT = {text[4:].partition("(")[0]: text for text in _FUNCTIONS.split("\n\n\n")}
for _line in _TABLE.strip().splitlines():
    _ufunc, _kinds, _, _formula = _line.split(maxsplit=3)
    _name = f"_{_ufunc}" if f"_{_ufunc}" not in SUPPORT else f"_{_ufunc}_of_floats"
    _params = "a, b" if re.search(r"\bb\b", _formula) else "a"
    SUPPORT[_name] = f"def {_name}({_params}):\n    return {_formula}"
    REPLACED |= {(_ufunc, kind): _name for kind in _kinds}
