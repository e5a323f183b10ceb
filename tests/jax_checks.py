"""Deriving a JAX port from a small kernel, and comparing it with what NumPy does."""

import copy
import inspect

import numpy as np
import pytest
from reference_cases import assert_matches

from npbench.derive import source
from npbench.errors import Unsupported


def arguments_for(kernel):
    """The samples that the kernel's parameters name. Loops over them are too long to be unrolled."""
    rng = np.random.default_rng(0)
    samples = {
        "x": rng.normal(size=70),
        "y": rng.normal(size=70),
        "A": rng.normal(size=(70, 70)),
        "T": rng.normal(size=(4, 5, 6)),
        "f": rng.normal(size=70).astype(np.float32),
        "k": rng.integers(0, 9, 70, dtype=np.int32),
        "u": rng.integers(0, 256, 70, dtype=np.uint8),
        "n": 71,
        "h": 0.25,
    }
    return {name: samples[name] for name in inspect.signature(kernel).parameters}


def outputs(kernel):
    """The results and updated arrays: the port's, then NumPy's."""
    jax = pytest.importorskip("jax")
    from npbench.derive.jax.derive import derive

    before = arguments_for(kernel)
    after = copy.deepcopy(before)
    returned = kernel(*after.values())
    results = () if returned is None else returned if isinstance(returned, tuple) else (returned,)
    changed = [name for name in before if not np.array_equal(before[name], after[name])]
    with jax.enable_x64(True), jax.default_matmul_precision("highest"):
        port = derive(source.read(kernel), before, changed)
        got = port(*(jax.numpy.array(a) if isinstance(a, np.ndarray) else a for a in before.values()))
    return got, (*results, *(after[name] for name in changed))


def assert_same(kernel):
    got, want = outputs(kernel)
    assert len(got) == len(want)
    for position, (ours, theirs) in enumerate(zip(got, want, strict=True)):
        assert_matches(ours, np.asarray(theirs), f"output {position}")


def assert_refused(kernel, cause, line):
    with pytest.raises(Unsupported, match=cause) as refusal:
        outputs(kernel)
    assert line in str(refusal.value)
