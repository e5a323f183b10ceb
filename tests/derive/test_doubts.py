"""What no port can give is `unsupported` at the user's line, and only when it shows in the answer."""

import pytest
from harness import npbench

SCRIPT = """\
import numpy as np

def initialize():
    rng = np.random.default_rng(0)
    return rng.integers(1, 9, 70), rng.normal(size=70)

def kernel(keys, x):
    {}
"""


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return np.argsort(keys)", 'pass kind="stable"'),
        ("return x * ((int(keys[0]) + 9) ** 40 % 1009)", "leaves 64 bits"),
        ("return x - x[x == x.max()]", "length of 1 depends on the data"),
        ("return x[np.argsort(x)]", None),
        ("return 0.0 if x[0] < 9 else x", "returns an array here"),
    ],
)
def test_the_cause_is_found_once_the_port_has_failed(tmp_path, body, cause):
    pytest.importorskip("numba")
    (script := tmp_path / "mine.py").write_text(SCRIPT.format(body))
    rows = npbench("check", script, "-f", "numba", "--variant", "serial", "--json").json
    [row] = [row for row in rows if row["framework"] == "numba"]
    assert row["status"] == ("unsupported" if cause else "ok"), row["reason"]
    assert not cause or (cause in row["reason"] and row["reason"].startswith("mine.py:8: "))


def test_an_error_that_the_original_catches_is_the_cause(tmp_path):
    pytest.importorskip("numba")
    body = "try:\n        return root(x[0] - 9)\n    except ValueError:\n        return -1.0\n"
    helper = "def root(one):\n    if one < 0:\n        raise ValueError('negative')\n    return one**0.5\n"
    (script := tmp_path / "mine.py").write_text(SCRIPT.format(body) + helper)
    rows = npbench("check", script, "-f", "numba", "--variant", "serial", "--json").json
    [row] = [row for row in rows if row["framework"] == "numba"]
    assert row["status"] == "unsupported"
    assert row["reason"].startswith("mine.py:9: the original catches a ValueError")
