"""A listed failure fails no run, and one that passes is reported."""

import json

import pytest
from harness import Suite, write

from npbench import UsageError
from npbench.suites.catalog import Catalog
from npbench.suites.known_failures import judge

WRONG = "def kernel(x, y):\n    y += x\n"


def expect(suite, *entries, **keys):
    write(suite.root / "suite.json", json.dumps({"known_failures": entries} | keys))


def cell(status="invalid", **values):
    names = {"suite": "lab", "benchmark": "axpy", "framework": "toy", "variant": "default"}
    return names | {"origin": "written", "preset": "S", "status": status} | values


@pytest.mark.parametrize("command", [("run", "-r", 1), ("check",)])
def test_they_keep_their_status_and_do_not_fail_the_command(cli, suite, command):
    suite.port("wrong", WRONG)
    suite.port("mended")
    expect(
        suite, *({"framework": "toy", "variant": name, "reason": "bug 12"} for name in ("wrong", "mended"))
    )
    done = cli(*command, "--suite", suite.root, "-f", "toy", "--json")
    assert done.code == 0 and done.cells()["wrong"]["status"] == "invalid"
    assert "axpy · toy/wrong: invalid, a known failure of lab: bug 12" in done.err
    assert "axpy · toy/mended: now passes" in done.err


@pytest.mark.parametrize(
    ("entry", "fails"),
    [
        ({"benchmark": "ax*"}, False),
        ({"benchmark": "lab:axpy", "status": "invalid", "preset": "S", "origin": "written"}, False),
        ({"benchmark": "builtin:axpy"}, True),
        ({"benchmark": "axpy", "framework": "jax"}, True),
        ({"benchmark": "axpy", "status": "timeout"}, True),
        ({"benchmark": "axpy", "preset": "L"}, True),
    ],
)
def test_every_condition_must_hold(cli, suite, entry, fails):
    expect(suite, entry)
    failed, notes = judge([cell(), cell("ok", framework="numpy")], [suite.root])
    assert failed == fails and not [note for note in notes if "now passes" in note]


def test_an_added_suite_excuses_only_what_is_its_own(cli, suite, tmp_path):
    ports = Suite(tmp_path / "ports")
    ports.framework("theirs")
    ports.port("extra")
    suite.port()
    expect(ports, {"benchmark": "*"}, extends="lab")
    cli("suite", "add", ports.root)
    cells = [cell(), cell(variant="extra"), cell(framework="theirs")]
    assert [judge([one], [suite.root])[0] for one in cells] == [True, False, False]
    assert not judge(cells, [suite.root, ports.root])[0]


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("axpy", "must name a benchmark or a framework"),
        ({"reason": "all"}, "must name a benchmark or a framework"),
        ({"benchmark": "axpy", "framwork": "toy"}, "did you mean"),
        ({"benchmark": "axpy", "threads": 2}, "the keys are"),
        ({"benchmark": "axpy", "status": "ok"}, "'invalid'"),
    ],
)
def test_an_entry_that_might_excuse_too_much_is_refused(suite, entry, message):
    expect(suite, entry)
    with pytest.raises(UsageError, match=f"suite.json: .*known_failures.0.*{message}"):
        Catalog([suite.root])
