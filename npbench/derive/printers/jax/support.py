"""The functions that a JAX port may need besides JAX's own, as their text."""

#: In elements, the most that one array may take which `_at_once` makes.
LARGEST_TABLE = 2**24
#: XLA hands a reduction of so many elements to a library.
LONG_SUM = 4096

SUPPORT = {
    "_min": '''\
def _min(a, b):
    """Python's `min`, which unlike `jnp.minimum` keeps `a` if either is NaN."""
    return jnp.where(b < a, b, a)''',
    "_max": '''\
def _max(a, b):
    """Python's `max`, which unlike `jnp.maximum` keeps `a` if either is NaN."""
    return jnp.where(b > a, b, a)''',
    "_floor_divide": '''\
def _floor_divide(a, b):
    """`a // b` for integers, which in NumPy is 0 where `b` is."""
    return jnp.where(b == 0, 0, a // b)''',
    "_divide": '''\
def _divide(a, b):
    """`a / b` to the last bit. XLA would multiply by a reciprocal, and then `int(49 / 49)` is 0."""
    a, b = jnp.broadcast_arrays(a, b)
    return a / lax.optimization_barrier(b)''',
    "_power": '''\
def _power(a, b):
    """`a ** b` for integers, wrapping around as in NumPy. JAX looks only at the six lowest bits of `b`."""
    a, b = jnp.asarray(a, jnp.result_type(a, b)), jnp.asarray(b)
    result = a ** (b & 63)
    for _ in range(b.itemsize * 8 // 6):
        a, b = (a**32) ** 2, b >> 6
        result *= a ** (b & 63)
    return result''',
    "_linspace": '''\
def _linspace(start, stop, num):
    """`np.linspace` to the last bit. XLA would multiply by a reciprocal, and round only after adding."""
    step = (stop - start) / lax.optimization_barrier(float(max(num - 1, 1)))
    values = start + jnp.copysign(step * jnp.arange(num), step)
    return values.at[-1].set(stop) if num > 1 else values''',
    "_set": '''\
def _set(array, index, value):
    """`array.at[index].set(value)` for integers and slices, in the form that XLA runs fastest in a loop."""
    parts = index if isinstance(index, tuple) else (index,)
    starts, dropped = [0] * array.ndim, []
    for axis, part in enumerate(parts):
        if isinstance(part, slice):
            starts[axis] = part.indices(array.shape[axis])[0]
        elif hasattr(part, "start"):  # jax.ds
            starts[axis] = part.start
        else:
            starts[axis] = part
            dropped.append(axis)
    block = jnp.broadcast_to(value, array[index].shape).astype(array.dtype)
    return lax.dynamic_update_slice(array, jnp.expand_dims(block, dropped), [*map(jnp.int64, starts)])''',
    "_pinned": '''\
def _pinned(*values):
    """The same values, computed here. XLA would put that off, and copy a whole array to keep what they need."""
    values = jax.jit(lax.optimization_barrier)(values)
    if jax.default_backend() == "cpu":  # where a barrier alone is dropped too early
        values = set_xla_metadata(values, inlineable="false")
    return values if len(values) > 1 else values[0]''',
    "_scatter": '''\
def _scatter(array, index, values):
    """`array[index] = values`. Of equal indices the last wins in NumPy and on a CPU, but any may on a GPU."""
    if jax.default_backend() != "cpu":
        values = jnp.broadcast_to(values, array[index].shape)
        order = jnp.arange(values.size).reshape(values.shape)
        values = values.ravel()[jnp.zeros(array.shape, int).at[index].max(order)[index]]
    return array.at[index].set(values)''',
    "_half_power": '''\
def _half_power(a, b):
    """`a ** b` for a constant such as 1.5, by a square root, which takes far less time than a power."""
    power = jnp.abs(jnp.sqrt(jnp.where(a == -jnp.inf, jnp.inf, a)) * a ** int(abs(b)))
    return power if b > 0 else 1 / power''',
    "_compare_abs": '''\
def _compare_abs(compare, z, limit):
    """`compare(abs(z), limit)` by their squares. Scaled by a power of two, those overflow only where it is harmless."""
    real = jnp.finfo(z.dtype)
    z, limit = lax.optimization_barrier((z, jnp.asarray(limit, real.dtype)))  # XLA would regroup constants.
    size = jnp.clip(abs(limit), real.tiny, real.max / 4)
    scale = 1 / (size.view(f"int{real.bits}") >> real.nmant << real.nmant).view(real.dtype)
    return compare((z.real * scale) ** 2 + (z.imag * scale) ** 2, limit * scale * abs(limit * scale))''',
    "_shifted": '''\
def _shifted(vector, start, length):
    """`vector[start + jnp.arange(length)]` as a slice, which unlike a gather is vectorised."""
    if not 0 < length <= len(vector):
        return vector[start + jnp.arange(length)]
    return _pinned(jnp.concatenate([vector, vector]))[jax.ds(start % len(vector), length)]''',
    "_few_rows_times": '''\
def _few_rows_times(a, b):
    """`a @ b` in a form that XLA runs without making a packed copy of `b`."""
    return lax.dot_general(lax.optimization_barrier(a.T), b, (((0,), (0,)), ((), ())))''',
    "_sums": '''\
def _sums(*vectors):
    """The sum of each, in one pass. For a single sum XLA would first store the terms."""
    zeros = tuple(np.zeros((), one.dtype) for one in vectors)
    return lax.reduce(vectors, zeros, lambda a, b: tuple(map(jnp.add, a, b)), range(vectors[0].ndim))''',
    "_is_latest": '''\
def _is_latest(turns, array, *index):
    """Which of the writes to `array[index]` count: those of the latest turn for their place, if that is not 0."""
    return (turns > 0) & (turns == jnp.zeros(array.shape, turns.dtype).at[index].max(turns)[index])''',
    "_at_once": f'''\
def _at_once(step, *ranges):
    """`step`, with its values for all counters in the ranges computed at once, unless they take too much memory."""
    every = step
    for axis in reversed(range(len(ranges))):
        every = jax.vmap(every, [0 if other == axis else None for other in range(len(ranges))])
    counters = [jnp.arange(one.start, one.stop) for one in ranges]
    operations = jax.make_jaxpr(every)(*counters).eqns if all(ranges) else []
    if not 0 < max((out.aval.size for one in operations for out in one.outvars), default=0) <= {LARGEST_TABLE}:
        return step
    table = every(*counters)
    return lambda *at: table[tuple(counter - one.start for counter, one in zip(at, ranges))]''',
    "_stays_in_xla": f'''\
def _stays_in_xla(operation):
    """Whether XLA makes the machine code for an operation itself, where it could call a library."""
    name, arrays = operation.primitive.name, [one.aval for one in operation.invars]
    if name == "scatter" or name.startswith("scatter-"):
        return arrays[1].ndim == 1  # one block
    largest = max((one.size for one in arrays), default=0)
    if name == "dot_general":
        shapes = [[length for length in one.shape if length != 1] for one in arrays]
        ranks, longest = sorted(map(len, shapes)), max([1, *shapes[0], *shapes[1]])
        if ranks == [1, 2] and arrays[0].dtype.kind == "f" and not operation.params["dimension_numbers"][1][0]:
            return longest < {LONG_SUM} and largest <= 2**16
        return ranks[1] <= 2 and largest < {LONG_SUM} and (ranks[0] < 2 or longest < 8)
    inner = [one for part in jaxprs_in_params(operation.params) for one in part.eqns]
    return not (name.startswith("reduce") and largest >= {LONG_SUM}) and all(map(_stays_in_xla, inner))''',
    "_fused": '''\
def _fused(loop, *args):
    """`loop(*args)` as one piece of machine code. XLA would start each operation of each step by itself.

    This sets an attribute that XLA does not document, so it is done only for the version that is known to take it.
    """
    if jax.default_backend() != "cpu" or not (0, 10, 2) <= jax.__version_info__ < (0, 11):
        return loop(*args)
    traced, results = jax.make_jaxpr(lambda: loop(*args), return_shape=True)()
    plain = jax.jit(lambda *inputs: jax.core.eval_jaxpr(traced.jaxpr, inputs))

    @jax.custom_batching.custom_vmap
    def fused(*inputs):
        # The barrier and the second call keep every parameter in use, without which XLA aborts.
        call = jax.jit(lambda *inputs: set_xla_metadata(plain(*inputs), inlineable="false"))
        return set_xla_metadata(call(*lax.optimization_barrier(inputs)), inlineable="false", xla_cpu_small_call="true")

    @fused.def_vmap
    def _(_size, mapped, *inputs):
        return jax.vmap(plain, [0 if one else None for one in mapped])(*inputs), [True] * len(traced.out_avals)

    fused = jax.custom_jvp(fused)
    fused.defjvp(lambda inputs, tangents: jax.jvp(plain, inputs, tangents))
    fits = all(map(_stays_in_xla, traced.eqns)) and all(np.size(one) for one in traced.consts)
    return jax.tree.unflatten(jax.tree.structure(results), (fused if fits else plain)(*traced.consts))''',
}
#: What a function above calls of the others.
NEEDS = {"_shifted": ("_pinned",), "_fused": ("_stays_in_xla",)}
