"""Figures of made-up timings, read back from the text of their SVG and from the frames that `plot` returns."""

import sys
from xml.etree import ElementTree

import matplotlib
import pytest
from harness import ROOT, call
from stored import Stored, limited

import npbench
from npbench.cli import main
from npbench.report.figures import grid, kinds
from npbench.report.figures.pareto import front
from npbench.report.figures.roofline import spread

pytestmark = pytest.mark.usefixtures("home")
NASTY = "_$\\frac{<b>&\x07"


def drawn(kind="heatmap", **options):
    """The figure's texts in drawing order, and its cells."""
    table = npbench.plot("figure.svg", kind=kind, **options)
    return [node.text for node in ElementTree.parse("figure.svg").findall(".//{*}text")], table


def refusal(kind="heatmap", **options):
    with pytest.raises(npbench.UsageError) as caught:
        drawn(kind, **options)
    return str(caught.value)


def tail(middle, longest):
    return {"percentiles_s": {"p50": middle, "p99": 2 * middle, "max": longest}, "pauses": []}


def model(db, name, seconds, percent, dataset="digits", backend="ort", **scored):
    same = {"benchmark": name, "digest": name, "mode": "infer", "preset": "SingleStream"}
    db.cell(backend, seconds, latency=tail(seconds, 9 * seconds), parameters={}, **same)
    metrics = {"accuracy": {"a-other": 1, "top-1": percent}, "headline": "top-1", "dataset": dataset}
    db.cell(backend, 1, samples_ns=[], metrics=metrics, parameters={"accuracy": True}, **same | scored)


def everything(db, name):
    """Enough for each kind of figure."""
    for size in (10, 100):
        case = {
            "benchmark": name,
            "parameters": {name: size},
            "overrides": f"{name}={size}",
            "full_name": name,
        }
        db.cell("numpy", size, size, lines=4, metrics=limited(1), **case)
        db.cell(name, 2, 3, variant=name, lines=5, lines_changed=2, **case).cell(
            name, 4, origin="derived", **case
        )
    db.cell(name, 1, benchmark=name, mode="latency", latency=tail(1, 5))


def test_the_heatmap_has_intervals_failures_and_totals_over_a_common_set():
    with Stored() as db:
        db.run()
        for name, x, y in [("a", 0.5, 0.25), ("b", 0.25, 1.0), ("c", 0.01, "invalid")]:
            db.cell("numpy", 1, 1, 1, benchmark=name).cell("y", y, benchmark=name)
            db.cell("x", x / 1.1, x, x * 1.1, benchmark=name, variant="fast", origin="derived")
        db.cell("y", 0.01, benchmark="a", variant="lib").cell("z", "unavailable", variant="", origin="")
    texts, _ = drawn()
    at = texts.index("a")
    # exp(±4.303 × ln 1.1 / √3) = 1.267
    assert texts[at + 1 : at + 5] == ["1.00 s", "2.00×", "1.58–2.53", "fast*"]
    at = texts.index("Geometric mean of 2")
    assert texts[at + 1 : at + 5] == ["2.83×", "3 valid", "2.00×", "2 valid, 1 ✗"]
    assert {"✗ invalid", "unavailable", "not run"} <= set(texts)
    assert "a · y/lib 100×" in " ".join(texts) and "Some CPU" in " ".join(texts)


def test_another_baseline_divides_by_its_fastest_valid_variant():
    with Stored() as db:
        db.run().cell("numpy", 8).cell("x", 4).cell("x", 2, variant="fast").cell("y", 1)
        db.cell("x", 0.1, variant="lib").cell("x", 0.1, "invalid", variant="wrong")
        db.cell("numpy", 8, benchmark="lonely").cell("y", 1, benchmark="lonely")
        db.run(numpy="3.0").cell("z", 1)
    texts, table = drawn(baseline="x")
    speedups = table[table.benchmark == "gemm"].groupby("framework").speedup.max()
    assert (speedups["numpy"], speedups["y"]) == pytest.approx((0.25, 2))
    assert "Speedup over x, preset S" in texts and texts.count("no baseline") == 3
    assert table.attrs["notes"][0].startswith("no valid baseline for 1 of 2 rows")
    assert drawn(baseline="x/default", frameworks="y")[1].speedup.max() == pytest.approx(4)
    assert 'did you mean "x/fast"' in refusal(baseline="x/fats")


def test_the_baseline_may_be_a_variant_of_an_older_version():
    with Stored() as db:
        db.run().cell("numpy", 8).cell("x", 4, variant="old").cell("x", 0.1, variant="stale")
        db.run().cell("numpy", 8).cell("x", 2, version="2.0")
    texts, table = drawn(baseline="x/old")
    ours = table[table.framework == "x"]
    assert dict(zip(ours.variant, ours.speedup, strict=True)) == pytest.approx({"old": 1, "default": 2})
    assert "The baseline is x/old 1.0" in " ".join(texts)
    assert table.attrs["notes"] == ["not ranked: 1 cell of an older framework version; --run shows them"]


def test_the_whole_suite_fits_a_page_and_keys_its_variants():
    with Stored() as db:
        db.run().suite()
    texts, table = drawn()
    assert set(table.benchmark) <= set(texts) and table.benchmark.nunique() == 54
    assert "p2 prange" in " ".join(texts) and "p2" in texts
    page = ElementTree.parse("figure.svg").getroot()
    assert float(page.get("height").removesuffix("pt")) < 72 * 10


def test_rows_beyond_the_limit_are_announced(monkeypatch):
    monkeypatch.setattr(grid, "MOST_ROWS", 2)
    with Stored() as db:
        db.run().suite(count=3)
    texts, table = drawn()
    assert "Not shown: 1 of 3 rows." in " ".join(texts) and "atax" not in texts
    assert table.attrs["notes"] == ["not shown: 1 of 3 rows; choose which to show with -b and -f"]


def test_porting_is_weighed_only_where_both_origins_are_valid():
    with Stored() as db:
        db.run()
        for name, written in [("a", 1), ("b", 8), ("c", "invalid")]:
            db.cell("numpy", 16, benchmark=name).cell("x", written, benchmark=name)
            db.cell("x", 4, benchmark=name, variant="jit", origin="derived")
            db.cell("x", 0.1, benchmark=name, variant="lib").cell("y", 1, benchmark=name)
    texts, table = drawn("derived")
    assert "x 2.00× on 2 benchmarks" in " ".join(texts) and set(table.framework) == {"x"}
    assert {"default is 4.00× as fast as jit", "default is 0.50× as fast as jit"} <= set(texts)
    assert "no valid written variant" in texts


def test_lines_are_those_of_the_fastest_valid_written_variant(home):
    with Stored() as db:
        db.run().cell("x", 3, lines=20, lines_changed=1).cell("x", 2, variant="b", lines=12, lines_changed=7)
        db.cell("x", "invalid", variant="c", lines=9, lines_changed=9)
        for name in "xy":
            db.cell(name, 1, origin="derived", lines=10, lines_changed=0)
        db.cell("x", 1, variant="b", lines=12, lines_changed=7, parameters={"N": 1}, overrides="N=1")
    texts, _ = drawn("lines")
    assert texts[texts.index("Sum of 1") + 1] == "7"
    at = texts.index("gemm")
    assert texts[at + 1 : at + 7] == ["7", "of 12", "b", "0", "of 10", "default*"]
    assert call(sys.executable, ROOT / "plot_lines.py").out == "wrote lines.pdf\n"
    assert (home / "lines.pdf").read_bytes().startswith(b"%PDF")


def test_scaling_has_a_panel_for_each_sweep():
    with Stored() as db:
        db.run()
        for size, threads in [(10, 1), (100, 1), (100, 4)]:
            db.cell("x", size, size, parameters={"N": size, "M": 0}, overrides=f"N={size}", threads=threads)
        for preset, size in [("paper", 5), ("L", 9), ("S", 1)]:
            db.cell("x", size, benchmark="b", preset=preset, parameters={"N": size, "M": size}, threads=1)
    texts, _ = drawn("scaling")
    assert {"gemm S [1 thread]", "gemm S [N=100]", "b [1 thread]", "N", "threads", "preset"} <= set(texts)
    assert [text for text in texts if text in ("S", "L", "paper")] == ["S", "paper", "L"]
    assert list(drawn("scaling", against="threads")[1].threads) == [1, 4]
    assert len(drawn("scaling", against="size")[1]) == 5
    assert "--set" in refusal("scaling", against="M")


@pytest.mark.parametrize(
    ("run", "cell"),
    [({"machine": "n"}, {}), ({}, {"version": "2"}), ({}, {"source": "edited"}), ({}, {"digest": "e"})],
)
def test_a_line_never_joins_unlike_cells(run, cell):
    with Stored() as db:
        db.run().cell("x", 2, threads=1).run(**run).cell("x", 1, threads=2, **cell)
    assert "--threads 1,2" in refusal("scaling")


def test_tails_are_of_valid_functions_and_models():
    with Stored() as db:
        db.run().cell("x", 1, mode="latency", latency=tail(1, 5)).cell(
            "traced", 1, mode="traced", latency=tail(1, 5)
        )
        db.cell("wrong", "invalid", mode="latency", latency=tail(1, 5))
        model(db, "net", 0.01, 90)
    texts, table = drawn("latency")
    assert {"gemm, S", "net, SingleStream", "p50", "p99", "max"} <= set(texts)
    assert list(table.framework) == ["x", "ort"] and "1 cell without a valid" in table.attrs["notes"][0]


def test_cached_code_is_not_passed_off_as_quick_to_compile():
    with Stored() as db:
        db.run().cell("numpy", 1).cell("cold", 0.5, load_s=10, cache="cold").cell("warm", 0.5, cache="warm")
    texts, table = drawn("first-call")
    assert {"the same, from the cache", "pays back after 21 calls"} <= set(texts)
    assert "--cold" in table.attrs["notes"][0]
    assert list(drawn("pareto", against="compile")[1].framework) == ["numpy", "cold"]
    assert len(drawn("pareto")[1]) == 3


def test_the_front_has_what_nothing_beats_in_both():
    assert front([(3, 1), (1, 5), (2, 5), (1, 6), (2, 3), (4, 1), (2, 3), (3, 4)]) == [(1, 5), (2, 3), (3, 1)]


def test_the_roofline_names_its_roofs_its_cases_and_what_it_leaves_out():
    with Stored() as db:
        db.run().cell("numpy", 0.1, metrics=limited(0.05)).cell("x", 0.01, metrics=limited(0.05))
        db.cell("numpy", 1, benchmark="copy", metrics=limited(0.5, flops=0))
        db.cell("numpy", 1, benchmark="solve", metrics={"roofline": {"reason": "it depends"}})
    texts, table = drawn("roofline")
    assert {"gemm", "float64, 100 GFLOP/s", "L2, 150 GB/s", "memory, 15 GB/s"} <= set(texts)
    assert list(table.of_limit) == pytest.approx([0.5, 5]) and "A hollow cell" in " ".join(texts)
    assert "copy, solve;" in table.attrs["notes"][0]
    assert "whose work is counted" in refusal("roofline", benchmarks="solve")


def test_labels_move_apart_as_little_as_they_can():
    assert spread([0, 0, 5, 5, 5, 8, 10, 10], 1, 10) == [0, 1, 4, 5, 6, 8, 9, 10]


def test_models_share_a_front_only_on_one_data_set():
    with Stored() as db:
        db.run()
        model(db, "small", 0.001, 90)
        model(db, "large", 0.01, 97, preset="Offline")
        model(db, "text", 0.01, 80, dataset="sst2")
        model(db, "retrained", 0.01, 99, digest="other")
    texts, _ = drawn("pareto")
    assert {"digits, SingleStream", "sst2, SingleStream", "top-1 (%)", "large · ort"} <= set(texts)
    assert "retrained · ort" not in texts


@pytest.mark.parametrize("kind", kinds.KINDS)
def test_a_figure_shows_one_machine_and_keeps_users_text(kind):
    with Stored() as db:
        everything(db.run(machine="old"), "plain")
        everything(db.run(machine=NASTY, hardware={"cpu": NASTY}), NASTY)
    with matplotlib.rc_context({"text.usetex": True}):
        texts, table = drawn(kind)
    assert any(text.startswith(NASTY[:-1]) for text in texts) and not any("plain" in text for text in texts)
    assert set(table.machine) == {NASTY} and table.attrs["notes"][-1].endswith("--machine old")


def test_an_older_machine_is_drawn_if_the_last_has_nothing_to_show():
    with Stored() as db:
        db.run(machine="old").cell("numpy", 4).cell("x", 1).cell("numpy", 4, threads=1).cell(
            "x", 2, threads=1
        )
        db.run(machine="new").cell("numpy", 8).cell("y", 1)
    _, table = drawn(frameworks="x")
    assert table.speedup.max() == pytest.approx(2)
    assert table.attrs["notes"] == ["not shown: -p S --threads 2 --machine old"]
    assert "it has new, old" in refusal(machine="third")


def test_each_format_is_written_alike_every_time(home, capsys):
    with Stored() as db:
        db.run().cell("numpy", 2, benchmark="積").cell("x", 1, benchmark="積")
    for name, magic in {"a b.PNG": b"\x89PNG", "a.pdf": b"%PDF", "a.svg": b"<?xml"}.items():
        copies = {(main(["plot", "-o", name]), (home / name).read_bytes()) for _ in range(2)}
        ((code, content),) = copies
        assert code == 0 and content.startswith(magic)
        assert ("not in the font" in capsys.readouterr().err) == (name != "a.svg")
    assert main(["plot", "--kind", "first-call"]) == 0 and (home / "first-call.png").exists()


def test_a_figure_without_its_data_says_how_to_measure_it(home):
    with Stored():
        pass
    assert "`npbench run`" in refusal()
    with Stored() as db:
        db.run().cell("numpy", 1, mode="traced").cell("x", 1, mode="traced")
    assert "traced cells are never plotted" in refusal()
    with Stored("alone.db") as db:
        db.run().cell("numpy", 1)
    with Stored() as db:
        db.run().cell("x", 1)
    for kind, step in {"derived": "--origin all", "latency": "--latency", "lines": "counted"}.items():
        assert step in refusal(kind)
    assert "--accuracy" in refusal("pareto", against="accuracy")
    assert 'did you mean "memory"' in refusal("pareto", against="memmory")
    assert "--baseline is for the heatmap" in refusal("lines", baseline="x")
    assert not (home / "figure.svg").exists()
    assert "1.00 s" in drawn(db="alone.db")[0]
    texts, table = drawn()
    assert "no baseline" in texts and "measure numpy" in table.attrs["notes"][0]


def test_a_search_for_the_peak_is_not_drawn_as_a_latency():
    with Stored() as db:
        model(db.run(), "net", 0.006, 90)
        peak = {"parameters": {"find_peak_performance": True}, "latency": tail(0.006, 0.01)}
        db.cell("ort", 3e-6, benchmark="net", digest="net", mode="infer", preset="Server", **peak)
    assert set(drawn("pareto")[1].preset) == {"SingleStream"}
