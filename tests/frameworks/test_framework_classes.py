"""A new framework is a descriptor and at most a class, in the user's own folder."""

import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
from harness import Suite, npbench, write


def test_the_runner_executes_the_generated_strings(suite, home):
    source = f"""
        from npbench import Framework

        def note(text):
            with open({str(home / "log")!r}, "a") as log:
                log.write(text)

        class Noting(Framework):
            def version(self):
                return "1.2.3"
            def imports(self):
                return {{"note": note}}
            def setup_str(self, bench, impl=None):
                return "import time; time.sleep(0.5); note('s'); " + super().setup_str(bench, impl)
            def exec_str(self, bench, impl=None):
                return super().exec_str(bench, impl) + "\\nnote('e')\\ntime.sleep(0.01)"
    """
    write(suite.root / "noting.py", source)
    suite.framework(**{"class": "noting.py:Noting"})
    suite.port()
    cell = suite.run("-r", 2).cells()["default"]
    assert (cell["status"], cell["version"], cell["samples"]) == ("ok", "1.2.3", 2)
    # The first call, two samples, and at least one call on inputs that the port has not seen.
    assert re.fullmatch("(se){4,}", (home / "log").read_text())
    assert 0.01 <= cell["median_s"] < 0.5  # The statement is inside the clock, and the setup is not.


def test_overriding_only_implementations_is_enough(suite):
    source = """
        from npbench.infrastructure import Framework

        class Listing(Framework):
            def __init__(self, fname):
                super().__init__(fname)
            def implementations(self, bench):
                def good(x, y):
                    y += x + x
                return [(good, "good"), (lambda x, y: None, "idle")]
    """
    write(suite.root / "listing.py", source)
    suite.framework(**{"class": "listing.py:Listing"})
    cells = suite.run().cells()
    assert {name: cell["status"] for name, cell in cells.items()} == {"good": "ok", "idle": "invalid"}
    assert cells["good"]["version"] == "unknown"


def test_either_name_of_the_copies_method_may_be_overridden(suite):
    source = """
        from npbench import Framework

        class Own(Framework):
            def args(self, bench, impl=None):
                return [f"own_{name}" for name in bench.info["input_args"]]
        class Old(Own):
            out_args = Own.args
        class New(Own):
            mutable_args = Own.args
    """
    write(suite.root / "own.py", source)
    suite.port()
    suite.port("idle", "def kernel(x, y):\n    pass\n")
    for name in ("Old", "New"):
        suite.framework(**{"class": f"own.py:{name}"})
        assert {name: cell["status"] for name, cell in suite.run().cells().items()} == {
            "default": "ok",
            "idle": "invalid",
        }


def test_ports_may_write_to_buffers_that_python_cannot(suite):
    source = """
        from types import SimpleNamespace
        from npbench import Framework

        class Boxed(Framework):
            def __init__(self, fname):
                super().__init__(fname)
                self.threads = 1
            def copy_func(self):
                return lambda array: SimpleNamespace(data=array.copy())
            def copy_back_func(self):
                return lambda box: box.data
    """
    write(suite.root / "boxed.py", source)
    suite.framework(**{"class": "boxed.py:Boxed"})
    suite.port("", "def kernel(x, y):\n    y.data += 2 * x.data\n")
    suite.port("idle", "def kernel(x, y):\n    pass\n")
    assert [cell["status"] for cell in suite.run().cells().values()] == ["ok", "invalid"]


def test_a_checkouts_port_may_write_or_return_what_the_reference_does_both_with(tmp_path, home):
    checkout = Suite(tmp_path / "checkout", "npbench/benchmarks")
    checkout.framework()
    checkout.benchmark(reference="def kernel(x, y):\n    y += x\n    return y\n")
    for name, body in {"returns": "return y + x", "writes": "y += x", "wrong": "y += x; return x"}.items():
        checkout.port(name, f"def kernel(x, y):\n    {body}\n")
    assert [cell["status"] for cell in checkout.run().cells().values()] == ["ok", "ok", "invalid"]


def test_a_missing_framework_fails_only_a_run_that_measured_nothing_else(suite):
    suite.framework(requires={"numpy": "<1"})
    suite.port()
    alone = suite.run()
    assert alone.code == 1
    assert (
        alone.cells()[""]["status"] == "unavailable"
        and "pip install 'numpy<1'" in alone.cells()[""]["reason"]
    )
    assert suite.run("-f", "numpy").code == 0
    report = npbench("doctor", "--suite", suite.root, "-f", "toy", "numpy", "--json").json
    assert [row["status"] for row in report["frameworks"]] == ["unavailable", "ok"]
    assert report["machine"]["cores"] >= 1


def test_a_misspelt_class_is_a_bad_file(suite):
    suite.framework(**{"class": "NumbaFramwork"})
    assert (
        'toy.json: "class": unknown class "NumbaFramwork"; did you mean "NumbaFramework"?'
        in suite.run().refusal()
    )


def test_another_interpreter_needs_only_numpy(suite, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare"], check=True)
    packages = Path(sysconfig.get_path("purelib", vars={"base": str(tmp_path / "bare")}))
    for part in Path(np.__file__).parent.parent.glob("numpy*"):
        (packages / part.name).symlink_to(part)
    source = """
        import importlib.util, os
        assert importlib.util.find_spec("pandas") is None and os.environ["LEVEL"] == "3"
        def kernel(x, y):
            y += 2 * x
    """
    suite.framework(python=str(tmp_path / "bare" / "bin" / "python"), env={"LEVEL": 3})
    suite.port("", source)
    assert suite.run().cells()["default"]["status"] == "ok"


def test_a_checkout_runs_with_its_own_class_and_irregular_returns(tmp_path, home):
    checkout = Suite(tmp_path / "checkout", "npbench/benchmarks")
    write(checkout.root / "npbench" / "infrastructure" / "__init__.py", "raise SystemExit('must never run')")
    source = """
        import numpy as np
        from npbench.infrastructure import Benchmark, Framework

        def frozen(array):
            copy = np.copy(array)
            copy.flags.writeable = False
            return copy

        class FrozenFramework(Framework):
            def copy_func(self):
                return frozen
    """
    write(checkout.root / "npbench" / "infrastructure" / "frozen_framework.py", source)
    checkout.framework(**{"class": "FrozenFramework"})
    checkout.benchmark(reference="def kernel(x, y):\n    y += 2 * x\n    x *= 3\n", output_args=["x", "y"])
    returns = {
        "ordered": ("3 * x, y + 2 * x", "ok"),
        "reordered": ("y + 2 * x, 3 * x", "ok"),
        "scratch": ("x[0], 3 * x, y + 2 * x", "ok"),
        "partial": ("3 * x", "unchecked"),
        "silent": ("None", "unchecked"),
        "wrong": ("3 * x, y + x", "invalid"),
    }
    for name, (value, _) in returns.items():
        checkout.port(name, f"def kernel(x, y):\n    return {value}\n")
    cells = checkout.run().cells()
    assert {name: cell["status"] for name, cell in cells.items()} == {
        name: s for name, (_, s) in returns.items()
    }
    assert "does not return y" in cells["partial"]["reason"]


def test_a_checkouts_jax_port_need_not_return_what_the_reference_leaves_alone(tmp_path, home):
    checkout = Suite(tmp_path / "checkout", "npbench/benchmarks")
    checkout.benchmark(output_args=["x", "y"])
    for name, value in {"": "y + 2 * x", "wrong": "y + x", "spoils": "x + 1, y + 2 * x"}.items():
        checkout.port(name, f"def kernel(x, y):\n    return {value}\n", postfix="jax")
    statuses = {name: cell["status"] for name, cell in checkout.run(framework="jax").cells().items()}
    assert statuses == {"default": "ok", "wrong": "invalid", "spoils": "invalid"}
