"""A checkout's own Framework subclasses, and scripts that import from `npbench.infrastructure`."""

import importlib.util
import os
import sys

import pytest
from harness import call, write
from npbench_checkout import relax
from npbench_files import ask

import npbench
from npbench.infrastructure import drivers

IN_FULL = """
    import importlib
    import pathlib

    from npbench.infrastructure import Benchmark, Framework, utilities as util
    from .framework import Framework as SameFramework
    from npbench.infrastructure.numba_framework import NumbaFramework

    assert SameFramework is Framework and issubclass(NumbaFramework, Framework)

    class PlainFramework(Framework):
        def __init__(self, fname: str):
            super().__init__(fname)

        def version(self):
            return "3.1"

        def impl_files(self, bench: Benchmark):
            root = pathlib.Path(__file__).parent.absolute().joinpath("..", "..", "npbench", "benchmarks")
            name = f"{bench.info['module_name']}_{self.info['postfix']}.py"
            return [(root / bench.info["relative_path"] / name, "found"), (root / "absent.py", "absent")]

    class ImportingFramework(PlainFramework):
        def implementations(self, bench):
            package = bench.info["relative_path"].replace("/", ".")
            module = importlib.import_module(f"npbench.benchmarks.{package}.{bench.info['module_name']}_plain")
            return [(getattr(module, bench.info["func_name"]), "imported")]
"""
SIBLING = """
    import numpy as np
    from npbench.infrastructure import *
    from npbench.infrastructure import PlainFramework
    from npbench.infrastructure.plain_framework import ImportingFramework

    assert issubclass(ImportingFramework, PlainFramework)

    class QueuedFramework(PlainFramework):
        def imports(self):
            return {"wait": lambda: None}

        def copy_func(self):
            return lambda array: np.array(array, order="F")

        def setup_str(self, bench, impl=None):
            return f"{self.out_arg_str(bench, impl)} = __npb_copy(A), __npb_copy(x); wait()"

        def exec_str(self, bench, impl=None):
            return f"__npb_result = __npb_impl({self.arg_str(bench, impl)}); wait()"
"""


@pytest.fixture
def extended(checkout):
    checkout.infrastructure("plain_framework", IN_FULL)
    checkout.infrastructure("queued_framework", SIBLING)
    for name in ("plain", "importing", "queued"):
        checkout.framework(name, postfix="plain", **{"class": f"{name.title()}Framework"})
    checkout.file("relax_shared", "ONE = 1")
    checkout.file("relax_plain", relax("from .relax_shared import ONE"))
    return checkout


def test_subclasses_run_from_inside_the_checkout_and_leave_nothing_there(extended, home):
    before = extended.paths()
    chosen = ["-b", "relax", "-f", "plain", "importing", "queued", "-r", 1, "--db", home / "x.db", "--json"]
    writing_bytecode = {
        name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"
    }
    done = call("npbench", "run", "--suite", ".", *chosen, cwd=extended.root, env=writing_bytecode)
    assert [
        (cell["framework"], cell["variant"], cell["reason"], cell["version"]) for cell in done.json[1:]
    ] == [
        ("importing", "imported", "", "3.1"),
        ("plain", "found", "", "3.1"),
        ("queued", "found", "", "3.1"),
    ]
    assert done.code == 0 and extended.paths() == before


def test_a_subclass_that_reaches_for_a_missing_port_is_unsupported_there(extended):
    cells = npbench.run("ramp", "importing", suites=extended.root, repeat=1)
    assert list(cells.status) == ["ok", "unsupported"]


def test_frameworks_that_are_not_installed_are_unavailable(checkout, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    methods = {
        "late": "def imports(self):\n        import late_package",
        "unlisted": "def version(self):\n        return importlib.metadata.version('unlisted_package')",
        "dated": "def version(self):\n        import pkg_resources\n        pkg_resources.get_distribution('dated')",
    }
    for name, method in methods.items():
        header = "import importlib.metadata\nfrom npbench.infrastructure import Framework"
        checkout.infrastructure(name, f"{header}\nclass {name.title()}(Framework):\n    {method}")
        checkout.framework(name, **{"class": name.title()})
    checkout.framework("absent")
    checkout.file("relax_absent", relax("import absent.numpy as np"))
    checkout.file("relax_cupy", relax("import cupy as np"))
    table = npbench.run("relax", ["numpy", "absent", "cupy", *methods], suites=checkout.root, repeat=1)
    reasons = dict(table.query("status == 'unavailable'")[["framework", "reason"]].values)
    assert len(reasons) == 5 and not table.attrs["failed"]
    assert "late_package" in reasons["late"] and "unlisted_package" in reasons["unlisted"]
    assert "absent is not installed" in reasons["absent"]
    assert importlib.util.find_spec("pkg_resources") or "which current setuptools lacks" in reasons["dated"]


def test_check_needs_no_tiny_preset_and_no_initialiser(checkout):
    table = npbench.check("ramp", "numpy", suites=checkout.root)
    assert set(table.status) == {"ok"}


def test_a_script_finds_the_suite_in_the_current_folder(extended, home):
    source = """
        from npbench.infrastructure import Benchmark, LineCount, QueuedFramework, Test, generate_framework

        assert QueuedFramework("queued").version() == "3.1"
        bench, numpy = Benchmark("relax"), generate_framework("numpy")
        queued = generate_framework("queued", save_strict=False, load_strict=False)
        assert type(queued) is QueuedFramework and queued.info["postfix"] == "plain"
        assert bench.get_data("paper")["A"].shape == (51, 40) and Benchmark("gemm").bname == "gemm"
        LineCount(Benchmark("ramp"), numpy, numpy).count()
        Test(bench, queued, numpy).run("S", True, 2, 20.0, False)
    """
    done = call(sys.executable, write(home / "theirs.py", source), cwd=extended.root)
    assert done.code == 0, done.err
    stored = extended.root / "npbench.db"
    assert ask(stored, "SELECT DISTINCT benchmark, framework, validated FROM results ORDER BY 2") == [
        ("rel", "numpy", 1),
        ("rel", "queued", 1),
    ]
    assert ask(stored, "SELECT count, npdiff FROM lcounts WHERE benchmark = 'ram'") == [(3, 0)]


def test_a_script_measures_the_benchmark_that_it_named_and_not_a_namesake(checkout, monkeypatch):
    checkout.describe("gemm", parameters={"tiny": {}}, input_args=[], array_args=[], output_args=[])
    checkout.file("gemm_numpy", "def kernel():\n    return 1.0")
    monkeypatch.chdir(checkout.root)
    drivers.Test(drivers.Benchmark("builtin:gemm"), drivers.generate_framework("numpy")).run("tiny", repeat=1)
    assert ask(checkout.root / "npbench.db", "SELECT suite FROM cells") == [("builtin",)]


def test_the_package_folder_is_not_taken_for_an_empty_suite(checkout):
    with pytest.raises(npbench.UsageError, match="name the checkout"):
        npbench.list_benchmarks(suites=checkout.root / "npbench")


@pytest.mark.services
@pytest.mark.parametrize("name", ["Numba", "Jax"])
def test_a_script_can_call_the_ports_of_a_built_in_class(home, name):
    pytest.importorskip(name.lower())
    source = f"""
        from npbench.infrastructure import Benchmark, {name}Framework, utilities

        bench, framework = Benchmark("nussinov"), {name}Framework("{name.lower()}")
        bench.inputs = data = bench.get_data("tiny")
        impl, _ = framework.implementations(bench)[0]
        context = {{"__npb_impl": impl, "__npb_copy": framework.copy_func(), **framework.imports(), **data}}
        strings = framework.exec_str(bench, impl), framework.setup_str(bench, impl)
        result, _ = utilities.benchmark(*strings, "", 1, context, "__npb_result", False)
        expected = bench.reference()(*(data[name] for name in bench.info["input_args"]))
        print(int((framework.copy_back_func()(result) == expected).all()))
    """
    done = call(sys.executable, write(home / "theirs.py", source))
    assert done.json == 1
