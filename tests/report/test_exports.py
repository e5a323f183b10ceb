"""`npbench results` in each of its formats."""

import csv
import io
import json
import random
import sys
from pathlib import Path

import pytest
from harness import call
from markdown_it import MarkdownIt
from stored import Stored

import npbench
from npbench.cli import main
from npbench.results import summaries
from npbench.results.store import latest_cells
from npbench.results.store.database import Store

COMPARE = Path("/usr/share/benchmark/compare.py")  # of Debian's libbenchmark-tools
NASTY = '[a](b) *c* <i>|`d` \\input{e} $f^2$ 5% & #1 ~g_h_ --i é積"'


@pytest.fixture
def results(home, capsys):
    def printed(*flags, code=0):
        assert main(["results", *flags]) == code
        out, printed.err = capsys.readouterr()
        return out

    return printed


def rendered(markdown):
    """The rows of the tables as a Markdown reader sees them. Markup within a cell would be dropped."""
    rows = []
    for token in MarkdownIt().enable(["table", "strikethrough"]).parse(markdown):
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline" and token.level > 1:
            text = "".join(part.content for part in token.children if part.type == "text")
            rows[-1].append(text.replace("\u2060", ""))
    return rows


def test_markdown_keeps_machines_apart_and_names_as_text(results):
    with Stored() as db:
        db.run(machine="one").cell("numpy", 4, benchmark=NASTY).cell("x", 1, benchmark=NASTY)
        db.run(machine="two").cell("x", 2).cell("y", "invalid")
    rows = rendered(results("--markdown"))
    assert rows[2][:7] == [NASTY, "x", "default", "written", "ok", "1.00 s", "4.00×"]
    assert rows[3][0] == "benchmark" and rows[4][5:7] == ["2.00 s", "no baseline"] and rows[5][4] == "invalid"


def test_the_matrix_has_the_best_variants_and_their_mean(results):
    with Stored() as db:
        db.run().cell("numpy", 8, 8).cell("x", 4, 4).cell("x", 1, 1, variant="fast").cell("y", 2)
        db.cell("numpy", 8, benchmark="b").cell("x", 2, benchmark="b").cell("y", "timeout", benchmark="b")
    assert rendered(results("--matrix", "--markdown"))[:7] == [
        ["benchmark", "NumPy", "x", "y"],
        ["b", "8.00 s", "4.00×", "timeout"],
        ["gemm", "8.00 s", "8.00× (8.00–8.00)", "4.00×"],
        ["geometric mean of 2", "", "5.66×", ""],
        ["not ranked: mean of its own", "", "", "4.00× of 1"],
        ["valid", "", "2", "1"],
        ["failed", "", "0", "1"],
    ]
    assert "geometric mean of 2" in results("--matrix")
    assert not results("--matrix", "--json", code=2)


def test_latex_escapes_what_it_would_obey(results):
    with Stored() as db:
        db.run().cell("numpy", 4e-6, benchmark="[a_b] \\x{5%}&#$~^<--積")
    escaped = r"{[}a\_b{]} \textbackslash{}x\{5\%\}\&\#$\$$\textasciitilde{}\textasciicircum{}\textless{}-{}-(U+7A4D)"
    assert rf"{escaped} & numpy & default & written & ok & 4.00 $\mu$s & 1.00$\times$ \\" in results(
        "--latex"
    )


@pytest.mark.services
def test_latex_compiles_without_packages_and_reads_as_typed(results, home):
    with Stored() as db:
        db.run(machine=NASTY).cell("numpy", 4, benchmark=NASTY).run().suite(count=9)
    tables = results("--latex") + results("--latex", "--matrix")
    text = rf"\documentclass{{article}}\textwidth=7in\begin{{document}}{tables}\end{{document}}"
    (home / "paper.tex").write_text(text, encoding="utf-8")
    done = call("pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex")
    assert done.code == 0 and "Overfull \\vbox" not in done.out, done.out
    assert "\\input{e}" in call("pdftotext", "paper.pdf", "-").out


def test_csv_holds_no_formula(results):
    labels = ["=1+1", " @x", "a\r=cmd", "\t1"]
    with Stored() as db:
        for number, label in enumerate(labels):
            db.run(label=label).cell("numpy", 1, benchmark=f"b{number}", lines=3)
    rows = list(csv.DictReader(io.StringIO(results("--csv"), newline="")))
    assert [row["label"] for row in rows] == ["'=1+1", "' @x", "a\n=cmd", "'\t1"]
    assert (rows[0]["lines"], rows[0]["speedup"], rows[0]["speedup_low"]) == ("3", "1.0", "")


def test_google_benchmarks_json_has_a_repetition_for_each_valid_trial(results):
    with Stored() as db:
        db.run().cell("x", 1e-6, 3e-6, overrides="N=5", origin="derived").cell(
            "y", 1, "invalid", overrides="N=5"
        )
        db.cell("z", 1, mode="traced")
    document = json.loads(results("--gbench"))
    name = "gemm/S/N:5/threads:2/x/default:derived"
    assert [(entry["name"].removeprefix(name), entry["real_time"]) for entry in document["benchmarks"]] == [
        (suffix, pytest.approx(time))
        for suffix, time in [("", 1000), ("", 3000), ("_mean", 2000), ("_median", 2000)]
        + [("_stddev", 1000 * 2**0.5), ("_cv", 0.5**0.5)]
    ]
    assert document["context"]["num_cpus"] == 2 and "left out: 2 cells" in results.err
    with Stored() as db:
        db.run(machine="other").cell("x", 1)
    assert not results("--gbench", code=2) and "--machine: m, other" in results.err


@pytest.mark.services
def test_google_benchmarks_own_tool_compares_runs_and_frameworks(results, home):
    times = [1 + number / 100 for number in range(10)]
    with Stored() as db:
        for label, factor in [("old", 0.5), ("new", 0.75)]:
            db.run(label=label).cell("numpy", *times).cell("x", *(factor * time for time in times))
    for label in ("old", "new"):
        (home / f"{label}.json").write_text(results("--gbench", "--run", label))

    def compared(*arguments):
        done = call(sys.executable, COMPARE, "--dump_to_json", "found.json", *arguments)
        assert done.code == 0, done.err
        return {entry["name"]: entry for entry in json.loads((home / "found.json").read_text())}

    slower = compared("benchmarks", "old.json", "new.json")["gemm/S/threads:2/x/default"]
    assert [one["time"] for one in slower["measurements"]] == pytest.approx([0.5] * 10)
    assert slower["utest"]["time_pvalue"] < 0.001
    ports = compared("filters", "old.json", "numpy/default", "x/default")
    assert ports["OVERALL_GEOMEAN"]["measurements"][0]["time"] == pytest.approx(-0.5)


@pytest.mark.parametrize("flags", [[], ["--matrix"], ["--markdown"], ["--latex"]])
def test_traced_cells_are_labelled_and_never_ranked(results, flags):
    with Stored() as db:
        db.run()
        for size, time in [(1, 3), (9, 1)]:
            case = {"mode": "traced", "parameters": {"N": size}, "overrides": f"N={size}"}
            db.cell("numpy", 2, **case).cell("x", time, **case)
    out = results(*flags)
    assert "traced" in out and "3.00 s" in out
    assert not [word for word in ("×", "times$", "fastest", "overtakes", "speedup") if word in out]


def test_a_models_accuracy_does_not_hide_its_latency(results):
    tail = {"percentiles_s": {"p50": 0.002, "max": 0.009}, "pauses": []}
    same = {"benchmark": "net", "mode": "infer", "preset": "Server"}
    with Stored() as db:
        db.run().cell("ort", 0.002, latency=tail, metrics={"throughput": 480.0}, **same)
        db.cell(
            "ort", 1, samples_ns=[], metrics={"accuracy": {"f1": 88.5}}, parameters={"accuracy": True}, **same
        )
    for out in (results(), results("--markdown"), results("--latex", "--matrix")):
        assert all(text in out for text in ("2.00 ms", "480", "88.50"))


def test_an_empty_database_says_so_and_keeps_each_format_valid(results):
    with Stored():
        pass
    assert "no cells" in results()
    assert json.loads(results("--json")) == [] == json.loads(results("--gbench"))["benchmarks"]
    assert results("--csv").split() == [",".join(summaries.COLUMNS)]
    assert results("--latex") == results("--markdown") == "" and "`npbench run`" in results.err


def test_reading_only_the_newest_cells_changes_no_result(home):
    luck = random.Random(3)
    with Stored() as db:
        for _ in range(60):
            db.now -= luck.choice([0, 0, 3600, 9000])  # Merged files are not in order of time.
            db.run(machine=luck.choice("mmn"), numpy=luck.choice("112"))
            for benchmark in luck.sample("abc", 2):
                case = {
                    "benchmark": benchmark,
                    "digest": luck.choice("dddde"),
                    "threads": luck.choice([1, 2]),
                }
                ports = [("numpy", "default"), ("x", "default"), ("x", "fast"), ("y", "default")]
                for framework, variant in luck.choices(ports, k=4):
                    trials = [luck.choice([luck.uniform(1, 2)] * 6 + ["error"]) for _ in range(2)]
                    db.cell(framework, *trials, variant=variant, **case)
                if luck.random() < 0.2:
                    db.cell("x", "unavailable", variant="", origin="", **case)

    def shown(rows, run):
        found = summaries.latest([cell for cell in summaries.summarise(rows) if run in (None, cell["run"])])
        return sorted(map(json.dumps, found))

    with Store("npbench.db") as store:
        whole = store.read()
        assert len(latest_cells.read(store)["cells"]) < len(whole["cells"]) / 2
        for run in (None, *db.runs[::6]):
            assert shown(latest_cells.read(store, run), run) == shown(whole, run)


def test_without_any_speedup_the_mean_covers_nothing(results):
    with Stored() as db:
        db.run().cell("x", 1)
    assert "geometric mean of 0" in results("--matrix")


def test_cells_of_several_runs_say_what_does_not_add_up(results):
    with Stored() as db:
        db.run().cell("numpy", 1).cell("x", 0.5).cell("y", 0.1, variant="gone")
        db.run().cell("numpy", 1.05).cell("y", 0.5, version="2.0")
    assert "its own run" not in results("--matrix") + results.err
    assert "1 cell of an older framework version" in results.err
    with Stored(start=2e9) as db:
        db.run().cell("numpy", 2)
    told = "time in its own run, 1.00 s and not 2.00 s"
    assert told in results() and results("--matrix") and told in results.err
    assert any(told in note for note in npbench.plot("a.svg").attrs["notes"])
    npbench.report()
    assert told in Path("report.html").read_text()
