"""The functions that a port for Cython brings along, as templates in which `{T}` is a C type."""

# By ufunc and the kinds of dtype: one expression in `a` and `b`. `{f}` ends the name of a function of libm, and
# `_name{S}` is another of these for the same type.
_TABLE = """
    maximum f : b if b > a or b != b else a
    minimum f : b if b < a or b != b else a
    fmax iu : max(a, b)
    fmin iu : min(a, b)
    square iufc : a * a
    constant c : a  # Cython crashes where constants are cast to complex types.
    cube fc : a * a * a
    reciprocal fc : 1 / a
    reciprocal iu : a if a == 1 or a + 1 == 0 else 0
    absolute i : -a if a < 0 else a
    sign iu : <int>(a > 0) - <int>(a < 0)
    sign f : a if a != a else <{T}>(<int>(a > 0) - <int>(a < 0))
    sign c : a if a == 0 else a / <{T}>libcomplex.cabs(a)
    heaviside f : a if a != a else b if a == 0 else <{T}>(a > 0)
    floor_divide i : 0 if b == 0 else -a if b == -1 else a // b - <int>(a % b != 0 and (a < 0) != (b < 0))
    floor_divide u : 0 if b == 0 else a // b
    floor_divide f : a / b if b == 0 else libm.rint{f}((a - _remainder{S}(a, b)) / b)
    remainder i : _lifted{S}(_fmod{S}(a, b), b)
    remainder u : _fmod{S}(a, b)
    remainder f : _lifted{S}(libm.fmod{f}(a, b), b)
    lifted if : a + b if a != 0 and (a < 0) != (b < 0) else a
    fmod i : 0 if b == 0 or b == -1 else a % b
    fmod u : 0 if b == 0 else a % b
    power iu : 1 if b <= 0 else (a if b & 1 else 1) * _power{S}(a * a, b >> 1)
    left_shift iu : <uint64_t>a << b if <uint64_t>b < 64 else 0
    right_shift i : <int64_t>a >> min(<uint64_t>b, 63)
    right_shift u : <uint64_t>a >> b if b < 64 else 0
    gcd iu : (-a if a < 0 else a) if b == 0 else _gcd{S}(b, _fmod{S}(a, b))
    lcm iu : 0 if a == 0 else _gcd{S}(a // _gcd{S}(a, b) * b, 0)
    bitwise_count iu : 0 if a == 0 else _bitwise_count{S}(-a) if -a > 0 > a else 1 + _bitwise_count{S}(a & (a - 1))
    deg2rad f : a * <{T}>(libm.M_PI / 180)
    rad2deg f : a * <{T}>(180 / libm.M_PI)
    logaddexp f : a + libm.M_LN2 if a == b else _maximum{S}(a, b) + libm.log1p(libm.exp(-libm.fabs(a - b)))
    logaddexp2 f : a + 1 if a == b else _maximum{S}(a, b) + libm.log1p(libm.exp2(-libm.fabs(a - b))) / libm.M_LN2
    spacing f : libm.nextafter{f}(a, -libm.INFINITY if a < 0 else libm.INFINITY) - a
    log2 c : libcomplex.clog(a) / libm.M_LN2
    log10 c : libcomplex.clog(a) / libm.M_LN10
    log1p c : libcomplex.clog(1 + a)
    exp2 c : libcomplex.cexp(a * libm.M_LN2)
    expm1 c : 2 * libcomplex.cexp(a / 2) * libcomplex.csinh(a / 2)
    rint c : libm.rint(a.real) + libm.rint(a.imag) * 1j
"""
FORMULAS = {
    (head.split()[0], kind): formula
    for head, _, formula in (line.partition(" : ") for line in _TABLE.strip().splitlines())
    for kind in head.split()[1]
}

# `{blas}` is the letter that begins a routine's name. BLAS sees each matrix transposed.
ROUTINES = {
    "matmul": """\
cdef {T}[:, ::1] _matmul{S}({T}[:, ::1] a, {T}[:, ::1] b):
    cdef int m = <object>a.shape[0], k = <object>a.shape[1], n = <object>b.shape[1]
    cdef {T} one = 1, zero = 0
    if not (m and k and n):
        return np.zeros((m, n), {dtype})
    cdef {T}[:, ::1] c = np.empty((m, n), {dtype})
    blas.{blas}gemm("N", "N", &n, &m, &k, &one, &b[0, 0], &n, &a[0, 0], &k, &zero, &c[0, 0], &n)
    return c""",
    "matvec": '''\
cdef {T}[::1] _matvec{S}({T}[:, ::1] a, {T}[::1] x, bint from_left):
    """`x @ a` if `from_left`, and else `a @ x`."""
    cdef int m = <object>a.shape[0], n = <object>a.shape[1], step = 1
    cdef char form = b"N" if from_left else b"T"
    cdef {T} one = 1, zero = 0
    cdef {T}[::1] y = np.zeros(n if from_left else m, {dtype})
    if m and n:
        blas.{blas}gemv(&form, &n, &m, &one, &a[0, 0], &n, &x[0], &step, &zero, &y[0], &step)
    return y''',
    "argsort": '''\
cdef int64_t[::1] _argsort{S}({T}[::1] keys):
    """Merges runs of doubling length. Ties keep their order, and NaN goes last."""
    cdef int64_t size = keys.shape[0], run = 1, pair, k, i, j, i_end, j_end
    cdef int64_t[::1] old = np.arange(size), new = np.empty(size, np.int64)
    while run < size:
        for pair in range((size - 1) // (2 * run) + 1):
            i = 2 * run * pair
            j = i_end = min(i + run, size)
            j_end = min(j + run, size)
            for k in range(i, j_end):
                if i < i_end and (j == j_end or keys[old[i]] <= keys[old[j]] or keys[old[j]] != keys[old[j]]):
                    new[k] = old[i]
                    i += 1
                else:
                    new[k] = old[j]
                    j += 1
        old, new, run = new, old, 2 * run
    return old''',
    "sort": """\
cdef {T}[::1] _sort{S}({T}[::1] keys):
    cdef int64_t k
    cdef int64_t[::1] order = _argsort{S}(keys)
    cdef {T}[::1] ordered = np.empty(keys.shape[0], {dtype})
    for k in range(keys.shape[0]):
        ordered[k] = keys[order[k]]
    return ordered""",
}
