"""`check --fuzz`, and the fuzzing of a file before `port` writes it."""

import random
import shlex

import pytest
import toy_printer
from harness import write

import npbench
from npbench.measure import fuzz_sizes

# Each is right at N=3, and on any other values of that size.
PORTS = {
    "right": "y += x + x",
    "tiled": "y[: 16 * (len(x) // 16) or None] += 2 * x[: 16 * (len(x) // 16) or None]",
    "fatal": "len(x) > 1 or __import__('os').abort()\n    y += 2 * x",
}


def test_the_smallest_failing_case_is_found_and_its_command_repeats_it(suite, cli):
    suite.benchmark(reference="def kernel(x, y):\n    assert len(x) != 2\n    y += 2 * x\n")
    for name, body in PORTS.items():
        suite.port(name, f"def kernel(x, y):\n    {body}\n")
    done = cli("check", "--suite", suite.root, "-b", "axpy", "-f", "toy", "--fuzz", 30, "--json")
    assert done.code == 1 and {row["status"] for row in done.json if row["check"] != "fuzz"} == {"ok"}
    right, tiled, fatal = map({row["variant"]: row for row in done.json if row["check"] == "fuzz"}.get, PORTS)
    assert (right["status"], right["cases"], right["command"]) == ("ok", 30, "") and right["skipped"] > 0
    assert tiled["status"] == "invalid" and tiled["reason"].startswith(
        "with N=17 (x[17×18], y[17×18]): y[16, "
    )
    assert fatal["status"] == "crashed" and fatal["reason"].startswith("with N=1 ")

    again = cli(*shlex.split(tiled["command"])[1:])
    assert again.code == 1 and f"{tiled['reason']}\n    {tiled['command']}\n" in again.out
    assert "1 invalid" in again.out


def test_a_function_without_parameters_has_its_arrays_cut(suite, home):
    write(
        home / "mine.py",
        """
        import numpy as np

        def initialize():
            return np.random.default_rng(0).random((9, 9)), 1.5

        def kernel(a, factor):
            found = np.empty(5, a.dtype)  # Under five rows, a part stays unset.
            found[: len(a)] = factor * a[:5].sum(axis=1)
            return found
        """,
    )
    write(
        home / "mine_toy_square.py",
        "def kernel(a, factor):\n    return factor * a[:5, : len(a)].sum(axis=1)\n",
    )
    write(home / "mine_toy_fixed.py", "def kernel(a, factor):\n    return 1.5 * a[:5].sum(axis=1)\n")
    write(home / "mine_toy.py", "def kernel(a, factor):\n    return (factor * a[:5]).sum(axis=1)\n")
    rows = npbench.check(file="mine.py", frameworks="toy", suites=suite.root, fuzz=20, dtype="float32")
    found = {row.variant: row for row in rows.query("check == 'fuzz'").itertuples()}
    assert found["default"].status == "ok" and found["default"].skipped > 0
    assert found["square"].reason.startswith("with a[5×6]: ") and "--dtype float32" in found["square"].command
    assert found["fixed"].reason.startswith("with a[5×1]: ")


@pytest.mark.parametrize(("variant", "code"), [("sized", 1), ("assuming", 0)])
def test_port_writes_no_file_that_is_wrong_at_another_size(suite, cli, home, monkeypatch, variant, code):
    toy_printer.install(suite, monkeypatch)
    monkeypatch.setenv("TOY_VARIANTS", variant)
    done = cli("--suite", suite.root, "port", "mine.py", "-f", "toy")
    assert done.code == code and (home / "mine_toy.py").exists() == (not code)
    if code:
        assert "invalid: with n=1 " in done.err and "npbench check mine.py -f toy --variant sized" in done.err
    else:
        assert "checked against NumPy, also on " in done.out


def test_sizes_are_seeded_and_include_one_odd_oblong_and_long():
    def draws(seed):
        rng = random.Random(seed)
        return [
            fuzz_sizes.drawn({"M": 7, "N": 7, "K": 4}, {"M": 99, "N": 99, "K": 15}, rng, False)
            for _ in range(40)
        ]

    found = draws(0)
    assert found == draws(0) != draws(1)
    assert {1, 2, 3, 5, 7} < {one["M"] for one in found} and any(one["M"] != one["N"] for one in found)
    assert 16 < max(one["M"] for one in found) <= 99 and max(one["K"] for one in found) <= 6


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--fuzz -1", "from 0 to 10,000"),
        ("--case N=0@1", "should be like N=3,M=1@4711"),
        ("--case N=1@1 --fuzz 2", "give one of the two"),
        ("--case M=1@1", 'unknown size "M"'),
    ],
)
def test_wrong_flags_are_refused(suite, cli, flags, cause):
    suite.port()
    assert cause in cli("check", "--suite", suite.root, "-b", "axpy", "-f", "toy", *flags.split()).refusal()
