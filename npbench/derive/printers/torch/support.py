"""The functions that a file gets where no one operation of torch does what NumPy does."""

SUPPORT = {
    "_min": '''\
def _min(a, b):
    """Python's `min`, which keeps `a` if either is NaN, without waiting for the device."""
    return torch.where(b < a, b, a)''',
    "_max": '''\
def _max(a, b):
    """Python's `max`, which keeps `a` if either is NaN, without waiting for the device."""
    return torch.where(b > a, b, a)''',
    "_sign": """\
def _sign(x):
    return torch.where(x.isnan(), x, x.sgn())""",
    "_cbrt": """\
def _cbrt(x):
    return x.abs().pow(1 / 3).copysign(x)""",
    "_gamma": """\
def _gamma(x):
    size = torch.lgamma(x).exp()
    return torch.where((x < 0) & (x.floor() % 2 != 0), -size, size)""",
    "_divide": '''\
def _divide(x, number):
    """With `/`, a GPU would multiply by the number's rounded inverse."""
    return x / x.new_full((), number)''',
    "_unless_zero": '''\
def _unless_zero(divide, a, b):
    """In NumPy an integer division by zero gives zero."""
    return torch.where(b == 0, 0, divide(a, torch.where(b == 0, 1, b)))''',
    "_searchsorted": '''\
def _searchsorted(a, v, side="left"):
    """In NumPy, NaN comes after all numbers."""
    numbers = (~a.isnan()).sum()
    found = torch.searchsorted(torch.where(a.isnan(), torch.inf, a), v.contiguous(), side=side)
    return torch.where(v.isnan(), numbers if side == "left" else len(a), found.minimum(numbers))''',
    "_solve_triangular": """\
def _solve_triangular(a, b, trans=0, lower=False, unit_diagonal=False):
    if trans not in (0, "N"):
        a, lower = a.mH if trans in (2, "C") else a.mT, not lower
    x = torch.linalg.solve_triangular(a, b.reshape(len(b), -1), upper=not lower, unitriangular=unit_diagonal)
    return x.reshape(b.shape)""",
    "_lu_factor": """\
def _lu_factor(a):
    lu, swaps = torch.linalg.lu_factor(a)
    return lu.contiguous(), swaps - 1""",
    "_flat": '''\
def _flat(array, indices, values):
    """The places that `array[indices]` names, counted along those axes as one, and the values for each."""
    indices = torch.broadcast_tensors(*indices)
    places = indices[0] % len(array)
    for index, length in zip(indices[1:], array.shape[1:]):
        places = places * length + index % length
    rest = array.shape[len(indices) :]
    return places.reshape(-1), values.expand(places.shape + rest).reshape(places.numel(), *rest)''',
    "_put": '''\
def _put(array, indices, values):
    """`array[indices] = values`. Torch writes a repeated place in any order, so each write gets the last value."""
    places, rows = _flat(array, indices, values)
    last = places.new_empty(array.shape[: len(indices)].numel())
    last.scatter_reduce_(0, places, torch.arange(len(places), device=array.device), "amax", include_self=False)
    array[tuple(index.reshape(-1) for index in torch.broadcast_tensors(*indices))] = rows[last[places]]''',
    "_combine": '''\
def _combine(array, indices, values, how):
    """As `np.maximum.at` and its kin: each time that a place is named counts."""
    places, rows = _flat(array, indices, values)
    places = places.reshape(-1, *[1] * (rows.ndim - 1)).expand(rows.shape)
    array.copy_(array.flatten(0, len(indices) - 1).scatter_reduce(0, places, rows, how).view(array.shape))''',
    "_unsigned_right_shift": '''\
def _unsigned_right_shift(x, count):
    """For the bits of uint64 numbers, held as int64."""
    return torch.where(count == 0, x, ((x >> 1) & (2**63 - 1)) >> (count - 1))''',
    "_unsigned_floor_divide": '''\
def _unsigned_floor_divide(x, y):
    """For the bits of uint64 numbers, held as int64. Twice the quotient of half of `x` is at most one short."""
    estimate = torch.where(y > 0, (((x >> 1) & (2**63 - 1)) // y.clamp(min=1)) << 1, 0)
    return estimate + ((y != 0) & ((x - estimate * y) ^ -(2**63) >= y ^ -(2**63)))''',
    "_unsigned_remainder": """\
def _unsigned_remainder(x, y):
    return torch.where(y == 0, 0, x - _unsigned_floor_divide(x, y) * y)""",
    "_from_host": """\
def _from_host(value):
    return torch.from_numpy(np.asarray(value)).to(DEVICE)""",
    "_to_torch": '''\
def _to_torch(array):
    """It shares the array's memory where torch can."""
    usable = array.flags.writeable and all(step >= 0 and not step % array.itemsize for step in array.strides)
    return torch.from_numpy(array if usable else array.copy()).to(DEVICE)''',
}
