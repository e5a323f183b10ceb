"""Files as people save them work; broken ones get one line with the cause."""

import json
import re

import pytest
from harness import Suite, npbench, write

from npbench import UsageError
from npbench.suites.catalog import Catalog


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_bom_crlf_spaces_and_accents_just_work(tmp_path, home):
    suite = Suite(tmp_path / "mes données [v2]")
    for path in (suite.benchmark(), suite.framework(), suite.port()):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    before = set(suite.root.rglob("*"))
    done = suite.run("--db", "résultats #1?.db")
    assert done.code == 0 and done.cells()["default"]["status"] == "ok"
    assert (home / "résultats #1?.db").exists()
    assert set(suite.root.rglob("*")) == before


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"kernel",', '"kernel"', "not valid JSON at line 8"),
        (
            '\n    "output_args"',
            '\n    "ouput_args"',
            'unknown key "ouput_args"; did you mean "output_args"?',
        ),
        ('"name"', '"rtoll": 0.1, "name"', 'did you mean "rtol"?'),
        ('"name"', '"rtol": "small", "name"', '"rtol": should be a valid number'),
        ('"name"', '// ours\n"name"', "JSON has no comments"),
        ('"N": 3\n', '"N": 3,\n', "the last item has a comma after it"),
        ('"benchmark"', '"benchmrak"', 'did you mean "benchmark"?'),
        ('"func_name": "kernel",', "", 'the key "func_name" is missing'),
        ('"func_name": "initialize",', "", 'the key "init.func_name" is missing'),
        ('"name"', '"func_name": "other", "name"', 'the key "func_name" appears twice'),
        ('"N": 30', '"n": 30', '"N" is not a parameter of the preset "S"; did you mean "n"?'),
        ('"module_name": "axpy"', '"module_name": "axp"', 'did you mean "axpy_numpy.py"?'),
        ('"name"', f'"deep": {"[" * 40}{"]" * 40}, "name"', "more than 32 levels"),
        ('"name"', f'"deep": {"[" * 9999}{"]" * 9999}, "name"', "more than 32 levels"),
        ('"name"', f'"big": "{"x" * 2**20}", "name"', "larger than the 1 MiB"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_descriptor_names_file_and_cause(suite, old, new, message):
    edit(suite.benchmark(), old, new)
    with pytest.raises(UsageError, match=f"axpy.json: .*{re.escape(message)}"):
        Catalog([suite.root]).benchmark("axpy")


def test_other_keys_stay_and_the_wrapper_is_optional(suite):
    path = suite.framework(maintainer="us", notes="fast")
    path.write_text(json.dumps(json.loads(path.read_text())["framework"]))
    suite.benchmark(citation="a paper", notes="slow")
    catalog = Catalog([suite.root])
    assert catalog.framework("toy").info["maintainer"] == "us"
    assert catalog.benchmark("axpy").info["citation"] == "a paper"


def test_one_broken_descriptor_does_not_stop_the_others(suite):
    suite.port()
    write(suite.root / "bench_info" / "broken.json", "{")
    write(suite.root / "framework_info" / "broken.json", "[]")
    assert suite.run("-b", "axpy").code == 0
    done = suite.run()
    assert done.code == 2 and "broken.json: not valid JSON" in done.err
    assert done.cells()["default"]["status"] == "ok"
    listed = npbench("list", "benchmarks", "--suite", suite.root, "--json")
    assert {"axpy", "gemm"} <= {row["name"] for row in listed.json} and "broken.json" in listed.refusal()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run -b gemn -f numpy", 'unknown benchmark "gemn"; did you mean "gemm"?'),
        ("run -b gemm -f nunba", 'unknown framework "nunba"; did you mean "numba"?'),
        ("run -b @stencils -f numpy", 'did you mean "@stencil"?'),
        ("run -b gemm -f numpy -p XL", 'gemm has no preset "XL"; it has tiny, S, M, L, paper'),
        ("run -b gemm -f numpy --set ni=3", 'unknown parameter "ni"; did you mean "NI"?'),
        ("run -b gemm -f numpy --set NI=1,000", "write numbers without one"),
        ("run -b gemm -f numpy --variant defualt", 'did you mean "default"?'),
        ("run -b gemm -f numpy -r 0", "repeat must be a positive whole number"),
        ("run gemm", "use -b gemm"),
        ("run --suite nowhere", "no such suite folder"),
        ("reslts", 'did you mean "results"?'),
        ("results", "no such database"),
        ("plot -o heatmap.gif", "must end in .png, .pdf, .svg"),
    ],
)
def test_wrong_usage_is_one_line_and_writes_nothing(home, arguments, message):
    assert message in npbench(*arguments.split()).refusal()
    assert not list(home.iterdir())


def test_a_later_suite_wins_and_ports_attach_only_where_declared(suite, tmp_path):
    suite.benchmark("gemm")
    ports = Suite(tmp_path / "ports")
    ports.port("extra")
    catalog = Catalog([suite.root, ports.root])
    assert (catalog.benchmark("gemm").suite, catalog.benchmark("builtin:gemm").suite) == ("lab", "builtin")
    assert [spec.name for spec in catalog.benchmarks().specs] == ["axpy", "gemm"]
    assert suite.run("--suite", ports.root, "-b", "axpy").cells()[""]["status"] == "unsupported"
    write(ports.root / "suite.json", '{"extends": ["lab"]}')
    assert suite.run("--suite", ports.root, "-b", "axpy").cells()["extra"]["status"] == "ok"


def test_names_globs_and_tags_select_each_benchmark_once():
    chosen = Catalog().benchmarks(["jacobi_*", "gemm,jacobi_2d", "@ml"])
    names = [spec.name for spec in chosen.specs]
    assert names[:3] == ["jacobi_1d", "jacobi_2d", "gemm"] and "softmax" in names
    assert len(names) == len(set(names))


def test_an_added_suites_broken_descriptor_fails_only_what_names_it(suite, tmp_path, monkeypatch):
    monkeypatch.setenv("NPBENCH_HOME", str(tmp_path / "data"))
    assert npbench("suite", "add", suite.root).code == 0
    for name in ("bench_info/broken", "bench_info/gemm", "framework_info/broken"):  # Ours hides the second.
        write(suite.root / f"{name}.json", "{")
    for kind, name in (("benchmarks", "axpy"), ("frameworks", "toy")):
        listed = npbench("list", kind, "--json")
        assert listed.code == 0 and "broken.json: not valid JSON" in listed.err
        assert name in {row["name"] for row in listed.json}
    assert not Catalog().frameworks().problems and not Catalog().benchmarks(["b*"]).problems
    assert Catalog().benchmarks(["broken"]).problems and Catalog().benchmarks(["lab:*"]).problems


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({f"k{number}": 0 for number in range(1001)}, "more than 1,000 keys"),
        ({"input_args": ["x"] * 1001}, "at most 1000 items"),
        ({"relative_path": "a" * 5000}, "lead to no file"),
        ({"relative_path": "a\0"}, "lead to no file"),
    ],
)
def test_a_descriptor_past_the_limits_is_refused(suite, keys, message):
    suite.benchmark(**keys)
    with pytest.raises(UsageError, match=message):
        Catalog([suite.root]).benchmark("axpy")
