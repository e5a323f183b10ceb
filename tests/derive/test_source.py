"""Reading a function into the normal form that every derivation starts from."""

import ast
import json
import math as maths

import numpy
import pytest
from numpy import exp
from numpy.linalg import norm as length

from npbench.derive.normal_form import source
from npbench.derive.normal_form.program import explain
from npbench.errors import Unsupported

SCALE = 3.0
TABLE = numpy.arange(3.0)


def helper(x: numpy.ndarray, shift: float = SCALE) -> numpy.ndarray:
    """Neither this nor the annotations remain."""
    return exp(x) + shift


def kernel(x):
    from numpy import fft

    size: float = length(x)
    return helper(x) * size + TABLE * maths.pi + fft.fft(x).real


def test_every_spelling_of_numpy_becomes_np_and_the_answer_stays():
    program = source.read(kernel)
    assert list(program.functions) == ["helper", "kernel"]
    assert list(program.constants) == ["TABLE"]
    text = ast.unparse(program.tree())
    assert all(name in text for name in ("np.exp(", "np.linalg.norm(", "np.fft.fft(", "math.pi", "shift=3.0"))
    assert not any(word in text for word in ("import", "Neither", "float"))
    x = numpy.array([0.5, 1.0, 2.0])
    numpy.testing.assert_array_equal(program.execute()["kernel"](x), kernel(x))
    numpy.testing.assert_array_equal(program.materialise().kernel(x), kernel(x))


def test_the_text_keeps_the_users_words_and_lines():
    def nested(x: maths.inf, by=1e-3) -> json:
        import numpy

        # A comment stays.
        label = """two
        lines"""
        return numpy.sqrt(x) * by, label

    text = source.read(nested).texts["nested"]
    assert "# A comment stays." in text.code and "by=1e-3" in text.code
    exec(text.code, names := {"np": numpy})
    assert names["nested"](4) == nested(4)
    assert text.place(len(text.lines)).describe("").endswith("(in `return numpy.sqrt(x) * by, label`)")


def scaled_by(factor):
    def scale(x):
        return x * factor

    return scale


def test_closures_that_share_a_name_keep_their_own_values():
    double, triple = scaled_by(2), scaled_by(3)

    def both(x):
        return double(x), triple(x)

    assert source.read(both).execute()["both"](1) == (2, 3)


def test_the_digest_follows_the_constants():
    digests = [source.read(scaled_by(numpy.full(2000, value))).digest() for value in (1.0, 1.0, 2.0)]
    assert digests[0] == digests[1] != digests[2]


def uses_library(x):
    return json.dumps(x)


def draws(x):
    return x + numpy.random.rand()


def keeps_state(x):
    global SCALE
    SCALE = x


@pytest.mark.parametrize(
    ("function", "reason"),
    [
        (uses_library, r"test_source.py:\d+: json.dumps is neither NumPy.*in `return json.dumps\(x\)`"),
        (draws, "np.random.rand draws numbers"),
        (keeps_state, "keeps state between calls"),
        (lambda x: x, "write it with def"),
        (numpy.exp, "not a plain Python function"),
    ],
)
def test_what_cannot_be_carried_is_refused(function, reason):
    with pytest.raises(Unsupported, match=reason):
        source.read(function)


@pytest.mark.parametrize(
    "load", [lambda program: program.execute(), lambda program: vars(program.materialise())]
)
def test_a_failure_in_derived_code_is_reported_at_the_users_line(load):
    with pytest.raises(TypeError) as caught:
        load(source.read(kernel))["helper"]("text")
    reason = explain(caught.value, "/nowhere")
    assert reason.startswith(f"test_source.py:{helper.__code__.co_firstlineno + 2}: TypeError")
    assert reason.endswith("(in `return exp(x) + shift`)")
