"""Searching, showing and copying what suites hold."""

import pytest
from harness import write

import npbench
from npbench.suites.benchmark import Benchmark
from npbench.suites.catalog import Catalog


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["SPARKLING"], ["axpy", "wave"]),
        (["benchmarks", "sparkling", "@stencil"], ["wave"]),
        (["--tag", "stencil", "--search", "sparkling water"], ["wave"]),
        (["jacobi_*"], ["jacobi_1d", "jacobi_2d"]),
        (["frameworks", "@gpu", "pytorch"], ["torch_gpu"]),
        (["sparkling", "zzz"], []),
    ],
)
def test_every_word_and_tag_must_match(cli, suite, arguments, expected):
    suite.benchmark(note="A sparkling sum")
    suite.benchmark("wave", domain="Sparkling water", tags=["stencil"])
    listed = cli("list", *arguments, "--suite", suite.root, "--json")
    assert listed.code == 0 and [row["name"] for row in listed.json] == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("list framework", 'did you mean "frameworks"?'),
        ("list @stencils", 'did you mean "@stencil"?'),
        ("show gemn", 'did you mean "gemm"?'),
        ("new", "give a NAME"),
        ("new mine --from gemn", 'did you mean "gemm"?'),
        ("suite remove builtin", "comes with npbench"),
        ("suite update nothing", "no added suite"),
        ("suite add .", "is not a suite"),
    ],
)
def test_wrong_usage_is_one_line_and_writes_nothing(cli, home, arguments, message):
    assert message in cli(*arguments.split()).refusal()
    assert not list(home.iterdir())


def test_the_api_searches_too():
    assert list(npbench.list_benchmarks(search="@stencil jacobi").name) == ["jacobi_1d", "jacobi_2d"]
    assert "suite" in npbench.list_frameworks(search="zzz").columns


def test_show_gives_descriptor_files_and_origin(cli, suite):
    suite.benchmark("gemm", reference="raise SystemExit(9)", note="\x1b[2Jours")
    port = suite.port(benchmark="gemm")
    write(suite.root / "suite.json", '{"licence": "MIT"}')
    shown = cli("show", "gemm", "--suite", suite.root, "--json").json
    assert shown["descriptor"]["output_args"] == ["y"] and shown["namesakes"] == ["builtin:gemm"]
    assert (shown["origin"]["source"], shown["origin"]["license"]) == (str(suite.root), "MIT")
    assert [file["role"] for file in shown["files"]] == [
        "descriptor",
        "reference",
        "initialiser",
        "port for toy",
    ]
    text = cli("show", "gemm", "--suite", suite.root).out
    assert str(port) in text and "MIT" in text and "ours" in text and "\x1b" not in text
    kinds = [cli("show", name, "--suite", suite.root, "--json").json["kind"] for name in ("toy", "lab")]
    assert kinds == ["framework", "suite"]


def test_a_copy_does_the_same_work_and_overwrites_nothing(cli):
    assert cli("new", "mine", "--from", "gemm", "--suite", "lab").code == 0
    assert cli("new", "--from", "gemm", "--suite", "lab").code == 0
    catalog = Catalog(["lab"])
    benches = [Benchmark.from_spec(catalog.benchmark(name)) for name in ("mine", "lab:gemm", "builtin:gemm")]
    assert len({bench.digest() for bench in benches}) == 1
    assert benches[0].info["copied_from"] == "builtin:gemm" and not benches[0].port_files("numba")
    assert "exists already" in cli("new", "mine", "--from", "gemm", "--suite", "lab").refusal()


def test_a_copy_takes_its_helpers_and_data_along(cli, suite):
    reference = """
        import pathlib
        from npbench.benchmarks.common import FACTOR
        from .axpy import initialize

        def kernel(x, y):
            y += FACTOR * float((pathlib.Path(__file__).parent / "step.txt").read_text()) * x
    """
    suite.benchmark(reference=reference)
    write(suite.kernels / "common.py", "FACTOR = 2")
    write(suite.kernels / "axpy" / "step.txt", "0.5")
    assert cli("new", "mine", "--from", "axpy", "--suite", suite.root, "--suite", "copy").code == 0
    assert set(npbench.check("mine", "numpy", suites="copy").status) == {"ok"}


def test_a_framework_is_copied_with_its_class(cli, suite, home):
    suite.framework(**{"class": "code/toy.py:Toy"})
    source = write(suite.root / "code" / "toy.py", "class Toy: ...")
    npbench.new("mine", "copy", source="toy", suites=suite.root)
    assert Catalog(["copy"]).framework("mine").info["full_name"] == "mine"
    assert (home / "copy" / "code" / "toy.py").read_text() == source.read_text()
