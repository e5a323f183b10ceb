"""`import`, of what a real binary of Google Benchmark and a real pytest-benchmark write."""

import json
import os
import statistics
import sys
from pathlib import Path

import pytest
from harness import call, write

import npbench

# Its times are set by hand, so that the right ones are known.
PROGRAM = """
    #include <benchmark/benchmark.h>
    #include <cmath>
    #include <cstdlib>

    template <class T> void Sort(benchmark::State& state) {
        static int calls = 0;
        double scale = std::atof(std::getenv("SCALE")) * (1 + 0.001 * (calls++ % 3));
        for (auto _ : state) state.SetIterationTime(state.range(0) * scale * 1e-6);
        state.counters["swaps"] = 7;
        state.counters["undefined"] = NAN;
        state.SetComplexityN(state.range(0));
    }
    BENCHMARK_TEMPLATE(Sort, int)->Arg(8)->Arg(64)->UseManualTime()->Unit(benchmark::kMillisecond)->Complexity();

    void Add(benchmark::State& state) { for (auto _ : state) state.SetIterationTime(0.25e-9); }
    BENCHMARK(Add)->UseManualTime()->Iterations(1000);
    BENCHMARK(Add)->Name("Brief")->UseManualTime()->Iterations(1000)->ReportAggregatesOnly();

    void Camera(benchmark::State& state) { state.SkipWithError("no camera"); }
    BENCHMARK(Camera);
    BENCHMARK_MAIN();
"""
TESTS = """
    import pytest

    @pytest.mark.parametrize("n", [10, 1000])
    def test_sum(benchmark, n):
        benchmark.pedantic(sum, (range(n),), rounds=5, iterations=3)
"""
CONTEXT = {"date": "2024-05-01T10:00:00+02:00", "num_cpus": 8, "caches": [{"level": 1, "size": 65536}]}
ENTRY = {"name": "f/1", "run_type": "iteration", "iterations": 5.0, "real_time": 2, "time_unit": "us"}


def saved(name, *entries, **context):
    return write(Path(name), json.dumps({"context": CONTEXT | context, "benchmarks": entries or [ENTRY]}))


def by_case(cli):
    return {(cell["benchmark"], cell["overrides"]): cell for cell in cli("results", "--json").json}


@pytest.fixture(scope="module")
def native(tmp_path_factory):
    """The files of one binary, the second of which has `Sort` twice as slow."""
    folder = tmp_path_factory.mktemp("native")
    built = call(
        "g++", write(folder / "sorts.cc", PROGRAM), "-lbenchmark", "-lpthread", "-o", folder / "sorts"
    )
    assert built.code == 0, built.err
    for scale in "12":
        flags = (
            "--benchmark_min_time=0.001",
            "--benchmark_repetitions=3",
            f"--benchmark_out={folder}/{scale}.json",
        )
        assert call(folder / "sorts", *flags, env=os.environ | {"SCALE": scale}).code == 0
    return folder / "1.json", folder / "2.json"


@pytest.mark.services
def test_a_real_binary_s_repetitions_units_aggregates_and_errors(native, cli):
    assert cli("import", native[0], "--machine", "phone", "--commit", "abc1234").code == 0
    cells = by_case(cli)
    once = "iterations:1000/manual_time"
    assert {case: (cell["status"], cell["trials"], cell["median_s"]) for case, cell in cells.items()} == {
        ("Sort<int>", "8/manual_time"): ("unchecked", 3, pytest.approx(8e-6, rel=0.003)),
        ("Sort<int>", "64/manual_time"): ("unchecked", 3, pytest.approx(64e-6, rel=0.003)),
        ("Add", once): ("unchecked", 3, pytest.approx(0.25e-9, abs=1e-14)),
        ("Brief", once): ("unchecked", 1, pytest.approx(0.25e-9, abs=1e-14)),
        ("Camera", ""): ("error", 0, None),
    }
    assert cells["Camera", ""]["reason"] == "no camera"
    assert cells["Sort<int>", "8/manual_time"]["metrics"]["counters"] == {"swaps": 7}
    assert "only the median" in str(cells["Brief", once]["warnings"])
    (run,) = cli("list", "runs", "--json").json
    assert (run["machine"], run["git_commit"]) == ("phone", "abc1234") and run["environment"]["context"][
        "num_cpus"
    ]
    assert cli("report").code == 0 and "64/manual_time" in Path("report.html").read_text()


@pytest.mark.services
def test_a_real_binary_s_runs_are_compared_and_commented_on(native, cli):
    for label, file in zip(("old", "new"), native, strict=True):
        assert cli("import", file, "--label", label, "--machine", "phone").code == 0
    found = cli("compare", "old", "last", "-b", "Sort<int>", "Add", "--json")
    assert found.code == 1
    assert [(row["verdict"], round(row["ratio"], 2)) for row in found.json] == [("slower", 2)] * 2 + [
        ("same", 1)
    ]
    assert {row["verdict"] for row in cli("compare", "new", "old", "-b", "Sort*", "--json").json} == {
        "faster"
    }
    assert cli("compare", "old", "new", "--markdown").out.startswith("### npbench: 2 regressions")


def test_a_real_file_of_pytest_benchmark(cli, home):
    write(home / "test_lab.py", TESTS)
    plugins = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTEST_PLUGINS": "pytest_benchmark.plugin"}
    flags = ("--benchmark-json", "out.json", "--benchmark-save", "brief")
    # The plugin times nothing if it takes itself for a worker of xdist.
    alone = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_XDIST")}
    assert call(sys.executable, "-m", "pytest", *flags, env=alone | plugins).code == 0
    written = {
        entry["param"]: entry["stats"] for entry in json.loads(Path("out.json").read_text())["benchmarks"]
    }
    for file, samples in (("out.json", 5), (next(home.glob(".benchmarks/*/*.json")), 1)):
        (run,) = npbench.import_results(file, machine="here").run
        cells = npbench.results(run, benchmarks="test_sum")
        assert list(cells.overrides) == ["10", "1000"] and set(cells.samples) == {samples}
        assert list(cells.median_s) == pytest.approx(
            [written[n]["median"] for n in cells.overrides], abs=1e-14
        )


def test_files_make_a_history_in_the_order_of_their_dates(cli):
    for day, time in enumerate([2] * 5 + [3] * 5, 10):
        saved(
            f"{day}.json", ENTRY | {"real_time": time}, date=f"2024-05-{day}T10:00:00+00:00", mhz_per_cpu=day
        )
    assert cli("import", *sorted(Path().glob("*.json"), reverse=True)).code == 0
    (series,) = cli("history", "--json").json
    assert [(one["kind"], one["ratio"]) for one in series["regressions"]] == [("slower", pytest.approx(1.5))]
    assert "`last` still means" in cli("import", saved("board.json", date="1970-01-02T00:00:00+00:00")).err


def test_a_series_with_a_template_s_name_is_selected_and_judged(cli):
    name = "Sort<std::pair<int, int>>"
    entries = ENTRY | {"name": f"{name}/8/16"}, ENTRY
    cli("import", *(saved(f"{day}.json", *entries, date=f"2024-05-0{day}") for day in (1, 2, 3)))
    assert [(one["benchmark"], one["overrides"]) for one in cli("history", "-b", name, "--json").json] == [
        (name, "8/16")
    ]
    assert "healthy" in cli("history", "-b", name).out


def test_a_file_is_stored_once_however_it_is_saved(cli):
    text = saved("a.json").read_text()
    Path("b.json").write_text(json.dumps(json.loads(text), indent=2), encoding="utf-16", newline="\r\n")
    Path("c.json").write_text(text, encoding="utf-8-sig")
    assert [row["new"] for row in cli("import", "a.json", "b.json", "--json").json] == [True, False]
    assert "keeps the label" in cli("import", "c.json", "--label", "late").err
    assert [cell["median_s"] for cell in by_case(cli).values()] == [pytest.approx(2e-6)]
    assert len(cli("list", "runs", "--json").json) == 1


def test_together_files_are_trials_but_binaries_and_devices_stay_apart(cli):
    files = [saved(f"{time}.json", ENTRY | {"real_time": time}, executable="/data/one") for time in (2, 3, 4)]
    assert cli("import", *files, saved("two.json", executable="/data/two"), "--together").code == 0
    assert {cell["suite"]: (cell["trials"], cell["median_s"]) for cell in cli("results", "--json").json} == {
        "one": (3, pytest.approx(statistics.geometric_mean([2e-6, 3e-6, 4e-6]))),
        "two": (1, pytest.approx(2e-6)),
    }
    assert "another machine" in cli("import", files[0], saved("x.json", num_cpus=4), "--together").refusal()


def test_what_older_and_newer_versions_write(cli):
    old = {name: value for name, value in ENTRY.items() if name != "run_type"}
    entries = [old, old, old | {"name": "f/1_mean"}, old | {"name": "f/1_stddev", "real_time": 0}]
    entries += [
        ENTRY | {"name": "g", "skipped": True, "skip_message": "no NPU"},
        ENTRY | {"name": "h", "real_time": 0},
    ]
    entries += [ENTRY | {"name": "twin", "family_index": index} for index in (7, 8)]
    assert cli("import", saved("a.json", *entries, date="2018-01-31 12:00:00")).code == 0
    assert {case: (cell["status"], cell["trials"]) for case, cell in by_case(cli).items()} == {
        ("f", "1"): ("unchecked", 2),
        ("g", ""): ("unsupported", 0),
        ("h", ""): ("error", 0),
        ("twin", ""): ("unchecked", 1),
        ("twin", "#2"): ("unchecked", 1),
    }


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{"context": {}, "benchmarks": [{"name": "f"', "line 1, column 44"),
        ("[" * 100_000, "nested too deeply"),
        ("[]", "has neither"),
        ({"benchmarks": []}, "holds no benchmark"),
        ({"benchmarks": [3]}, "benchmark 1: 3 should be an object"),
        ({"benchmarks": [ENTRY | {"time_unit": "min"}]}, 'f/1: "time_unit" should be one of'),
        ({"benchmarks": [ENTRY | {"real_time": "2,5"}]}, 'f/1: "real_time" should be a time'),
        ({"benchmarks": [ENTRY | {"real_time": float("nan")}]}, "should be a time, not NaN"),
        ({"context": CONTEXT | {"caches": []}}, "name it with --machine"),
        ({"context": CONTEXT | {"date": "01/02/24"}}, "give --date"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_stores_none_of_the_files(content, cause, cli):
    good = json.loads(saved("good.json").read_text())
    Path("bad.json").write_text(content if isinstance(content, str) else json.dumps(good | content))
    refusal = cli("import", "good.json", "bad.json").refusal()
    assert refusal.startswith("bad.json: ") and cause in refusal
    assert not Path("npbench.db").exists()
