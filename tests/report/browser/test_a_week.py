"""The report of a team's week, as a newcomer reads it and sends it on."""

import itertools
import re

import nightly
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from servers import serving
from stored import Stored

import npbench

pytestmark = pytest.mark.services
also_served = pytest.mark.parametrize("address", ["file", "serve"], indirect=True)


@pytest.fixture(scope="module")
def server(week):
    with serving(week.with_name("npbench.db")) as served:
        yield f"{served.url}/"


@pytest.fixture
def address(request, week):
    return request.getfixturevalue("server") if getattr(request, "param", "") == "serve" else week.as_uri()


@pytest.fixture
def page(visit, address):
    return visit(address)


def tiles(page):
    return [text.split("\n") for text in page.locator(".totals li").all_inner_texts()]


def rows(page):
    return page.locator(".heatmap tbody th span:visible")


def square(page, benchmark, framework):
    return page.locator(
        f'.heatmap tr:has(th span:text-is("{benchmark}")) [data-framework={framework}] button'
    )


def facts(page):
    return dict(text.split("\n") for text in page.locator("dialog dl > div").all_inner_texts())


def ticks(page, series):
    """The labels under a series' chart, each with its left and right end."""
    return page.locator(f'#series article:has-text("{series}") canvas').evaluate(
        """canvas => {
            const { ctx, scales: { x } } = Chart.getChart(canvas);
            ctx.font = Chart.helpers.toFont({}).string;
            return x.ticks.map(({ value, label }) =>
                [label, ...[-0.5, 0.5].map((side) => x.getPixelForValue(value) + side * ctx.measureText(label).width)]);
        }"""
    )


@also_served
def test_totals_survive_a_partial_run_follow_the_filters_and_say_what_they_cover(page):
    ranked = [
        ["Numba", "3.49×", "over 4 benchmarks", "4 valid"],
        ["JAX", "2.47×", "over 4 benchmarks", "4 valid"],
    ]
    assert tiles(page)[:3] == [
        *ranked,
        ["DaCe", "1.30×", "1 benchmark, not ranked", "1 valid, 3 not run"],
    ]
    page.get_by_label("Benchmarks").fill("gemm")
    assert [tile[:3] for tile in tiles(page)[::2]] == [
        [name, speedup, "over 1 benchmark"]
        for name, speedup in (("DaCe", "1.30×"), ("Numba", "1.04×"), ("ONNX Runtime", "0.80×"))
    ]
    page.get_by_role("button", name="Clear").click()
    for name in nightly.PARTIAL:
        page.get_by_role("checkbox", name=name).uncheck()
    assert tiles(page) == ranked
    expect(page.locator(".heatmap tbody tr").first.locator(".leads")).to_contain_text("1.04×")


def test_one_box_hides_pytorch_everywhere_and_none_hides_the_baseline(page):
    expect(page.locator("#filters label")).to_have_text(["dace_cpu", "jax", "numba", "onnxruntime", "torch"])
    for box in page.get_by_role("checkbox").all():
        box.uncheck()
    expect(page.locator("#models .unmatched")).to_be_visible()
    expect(page.locator(".heatmap thead th:visible span")).to_have_text(["Benchmark", "NumPy"])
    expect(page.locator("#regressions tbody th:visible")).to_contain_text(["softmax [S] numpy"])


@also_served
def test_a_cells_figures_add_up_and_each_says_what_it_measures(page):
    expect(square(page, "gemm", "numba")).to_contain_text("1.04× over 32.6 ms")
    expect(square(page, "gemm", "torch")).not_to_contain_text("over")
    square(page, "gemm", "numba").click()
    times = {"Time": "31.3 ms", "NumPy's time": "32.6 ms", "Speedup": "1.04×"}
    assert (
        facts(page).items()
        >= (times | {"Load and compile": "3.67 s", "Load from the cache": "365 ms"}).items()
    )
    page.keyboard.press("Escape")
    page.wait_for_url(lambda url: "cell" not in url.partition("#")[2])

    page.locator("#models tbody button").first.click()
    counts = {"Queries": "204,970", "Timings kept": "9,761 in 1 trial"}
    assert (
        facts(page).items() >= (counts | {"Time in the backend": "30.5 µs", "p50 latency": "32.1 µs"}).items()
    )
    expect(page.locator("dialog")).to_contain_text("The latencies are by LoadGen's")
    expect(page.locator("dialog")).to_contain_text("3,000 of 9,761 timings kept are drawn")


@also_served
def test_the_address_holds_the_whole_view_and_back_closes_a_cell(page, visit):
    page.get_by_role("checkbox", name="jax").uncheck()
    page.get_by_label("Benchmarks").fill("JAC, gemm,soft")
    page.get_by_label("Preset", exact=True).select_option("S")
    page.locator(".heatmap thead").get_by_role("button", name="Numba").click()
    page.get_by_role("button", name="6 more cases").click()
    page.get_by_label("Find a series").fill("gemm numba")
    page.get_by_role("link", name="Sweeps").click()
    square(page, "jacobi_2d [N=16]", "numba").click()
    sent = visit(page.url)
    page.reload()
    for one in (page, sent):
        expect(one.locator("dialog h2")).to_have_text("jacobi_2d [N=16] · Numba")
        one.evaluate("history.back()")
        expect(one.locator("dialog")).to_be_hidden()
        expect(rows(one)).to_have_text(
            ["jacobi_2d", *(f"jacobi_2d [N={size}]" for size in nightly.SWEEP), "softmax", "gemm"]
        )
        expect(one.get_by_role("checkbox", name="jax")).not_to_be_checked()
        expect(one.get_by_label("Preset", exact=True)).to_have_value("S")
        expect(one.locator("#series h3")).to_contain_text(["gemm [S] numba"])
    expect(sent.locator("#sweeps")).to_be_in_viewport()

    # Closing a cell leaves no step behind it.
    before = page.url
    page.evaluate("history.forward()")
    page.get_by_role("button", name="Close").click()
    page.wait_for_url(before)
    assert page.evaluate("navigation.currentEntry.index") == 0


@also_served
def test_a_sweep_is_a_chart_that_says_who_leads_where_and_the_presets_row_stands_alone(page):
    expect(rows(page)).to_have_text(list(nightly.NIGHTLY))
    leads = page.locator("#sweeps li")
    expect(leads).to_have_text(["NumPy leads from N=4 to 32.", "Numba leads from N=100 to 6,400."])
    lines = page.locator("#sweeps canvas").evaluate(
        "canvas => Object.fromEntries(Chart.getChart(canvas).data.datasets.map(set => [set.label, set.data]))"
    )
    speedups = {
        base["x"]: base["y"] / own["y"] for base, own in zip(lines["NumPy"], lines["Numba"], strict=True)
    }
    assert speedups == pytest.approx(nightly.SWEEP | {100: 6.1})
    page.get_by_role("checkbox", name="numba").uncheck()
    expect(leads).to_have_text(["JAX leads at N=100."])


def test_a_page_that_loads_itself_again_keeps_its_view(visit, server):
    page = visit(f"{server}?refresh=3#find=gemm")
    page.wait_for_event("load")
    expect(rows(page)).to_have_text(["gemm"])


def test_history_names_runs_by_their_labels_and_says_what_is_healthy(page):
    expect(page.locator("#series .badge")).to_have_text(["slower"] + ["healthy"] * 5)
    expect(page.locator("#regressions code")).to_have_text("night-4")
    labels = [label for label, _, _ in ticks(page, "gemm [S] numba")]
    assert len(labels) >= 3 and labels == sorted(set(labels)) and labels[-1] == "night-6"
    page.get_by_label("Benchmarks").fill("gemm")
    expect(page.locator("#history .notice")).to_have_text("The filters hide 1 open regression.")


def test_nothing_is_promised_that_is_not_there_and_a_gap_offers_its_command(page):
    expect(page.locator("#models thead th")).to_have_text(
        ["Model", "Backend", "Status", "Throughput", "p50", "p99", "max", "Peak memory"]
    )
    expect(page.locator("#left-out")).to_have_count(0)
    expect(page.locator("#speedups h3")).to_contain_text("Some CPU")
    square(page, "nbody", "torch").click()
    expect(page.locator("dialog pre")).to_have_text(re.compile("^npbench run -b nbody -p S -f torch "))


def test_a_phone_has_a_result_on_its_first_screen_and_scrolls_only_down(visit, address):
    page = visit(address, phone=True)
    expect(page.locator(".totals li").first).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    overflows = "all => all.map(one => getComputedStyle(one).overflow)"
    assert not {"auto", "scroll"} & set(page.locator("main *").evaluate_all(overflows))
    for row in page.locator(".heatmap tbody tr:visible").all():
        places = [(box["y"], box["x"]) for cell in row.locator("td").all() for box in [cell.bounding_box()]]
        leader = row.locator(".leads").bounding_box()
        assert (leader["y"], leader["x"]) == min(places)
    headings = "cells => cells.map(cell => getComputedStyle(cell, '::before').content)"
    assert page.locator("#regressions td").evaluate_all(headings) == [
        '"State"',
        '"Change"',
        '"Since"',
        '"What else changed"',
    ]
    assert page.locator("#models td").evaluate_all(headings)[:3] == ['"Backend"', '"Status"', '"Throughput"']


def test_axe_finds_nothing_in_a_sweep_or_a_gap(visit, week):
    page = visit(week.as_uri())
    assert not (found := Axe().run(page)).violations_count, found.generate_report()
    square(page, "nbody", "torch").click()
    assert not (found := Axe().run(page)).violations_count, found.generate_report()


def test_without_scripts_the_totals_and_speedups_are_still_there(visit, week):
    page = visit(week.as_uri(), java_script_enabled=False)
    expect(page.locator("noscript tbody tr").first.locator("td")).to_contain_text(
        ["numba", "3.49×", "4 benchmarks"]
    )
    expect(square(page, "nbody", "jax")).to_be_visible()


def test_an_address_outlives_new_runs_and_says_what_has_gone(visit, home):
    def write(machine, benchmark):
        with Stored() as db:
            db.run(machine).cell("numpy", 1, benchmark=benchmark).cell("numba", 0.5, benchmark=benchmark)
        npbench.report()

    write("m", "lu")
    page = visit((home / "report.html").as_uri())
    square(page, "lu", "numba").click()
    write("m", "adi"), write("m", "ludcmp")
    page.reload()
    expect(page.locator("dialog h2")).to_have_text("lu · numba")
    expect(page.locator("#stale")).to_be_hidden()

    page = visit(
        (home / "report.html").as_uri() + "#find=lu&machine=old&cell=gone&sort=x&series-shown=x&at=%"
    )
    expect(page.locator("#stale")).to_contain_text("does not hold: the machine old and the cell gone.")
    expect(rows(page)).to_have_text(["lu"])


@pytest.mark.parametrize(
    ("label", "last"),
    [("nightly", "01-02 06:00"), ("the nightly build of the main branch, no. {}", "…in branch, no. 29")],
)
def test_the_labels_of_many_runs_differ_and_do_not_overprint(visit, home, label, last):
    with Stored() as db:
        for number in range(30):
            db.run(label=label.format(number)).cell("x", 1)
    npbench.report()
    found = ticks(visit((home / "report.html").as_uri(), phone=True), "gemm")
    assert len({text for text, _, _ in found}) == len(found) > 1 and found[-1][0] == last
    assert all(before[2] < after[1] for before, after in itertools.pairwise(found))
