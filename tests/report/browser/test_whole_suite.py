"""A large report in headless Chromium, as a reader uses it."""

import random
import statistics

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from stored import Stored

import npbench
from npbench.report import matrix, totals
from npbench.results import queries, words
from npbench.results.options import ResultsOptions

pytestmark = pytest.mark.services

NASTY = """</script><img src=x onerror="alert(1)">'&amp;{{7*7}}<!--"""
PANEL = "#speedups .panel[data-machine=big]"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A report of the whole suite on one machine, a history on another, and a cell of every other mode."""
    folder = tmp_path_factory.mktemp("report")
    tail = {"percentiles_s": {"p50": 4e-5, "p99": 9e-5, "max": 0.002}, "pauses": [], "cpu_s": 4e-5}
    model = {"benchmark": "digits", "mode": "infer", "preset": "Server"}
    with Stored(folder / "npbench.db") as db:
        for number in range(20):
            packages = {"llvmlite": "0.45" if number < 12 else "0.46"}
            db.run(machine="ci", git_commit=f"{number:02}" * 20, environment={"packages": packages})
            wobble = 1 + 0.004 * (number % 3)
            db.cell("numpy", 0.02 * wobble, preset="M")
            db.cell("numba", (0.004 if number < 12 else 0.006) * wobble, preset="M")
            db.cell("jax", (0.005 if number < 19 else 0.01) * wobble, preset="M")
        db.run(machine="big").suite()
        db.cell(
            "numba",
            "crashed",
            benchmark="gemm",
            suite="builtin",
            digest="gemm",
            version="0.68.1",
            variant="wild",
            reason="killed by SIGSEGV",
            output="last words",
        )
        db.cell("numba", 4e-5, mode="latency", latency=tail)
        db.cell("numpy", 0.5, mode="traced").cell("numba", 0.001, mode="traced")
        db.cell("onnxruntime", 4e-5, latency=tail, metrics={"throughput": 1234.0}, **model)
        scored = {
            "parameters": {"accuracy": True},
            "overrides": "accuracy",
            "metrics": {"accuracy": {"top1": 97.5}},
        }
        db.cell("onnxruntime", 9.0, **scored, **model)
        foreign = {"benchmark": "BM_sort", "preset": "external", "origin": "external", "threads": 0}
        db.run(machine="big", plan={}).cell("c++", 3e-6, status="unchecked", **foreign)
    npbench.report(folder / "report.html", db=folder / "npbench.db", unredacted=True)
    return folder


@pytest.fixture
def page(visit, folder):
    return visit((folder / "report.html").as_uri())


def square(page, benchmark, framework):
    return page.locator(f'{PANEL} tr:has(th span:text-is("{benchmark}")) [data-framework={framework}] button')


def best(folder, **filters):
    """Speedups by benchmark and framework."""
    table = npbench.results(db=folder / "npbench.db", machine="big", preset="S", **filters).query(
        "framework != 'numpy'"
    )
    return table.query("mode == 'plain'").pivot_table("speedup", "benchmark", "framework", "max")


def charted(canvas):
    return canvas.evaluate("canvas => Chart.getChart(canvas).data.datasets.map(set => [set.label, set.data])")


@pytest.mark.parametrize("tag", ["", "stencil"])
def test_totals_are_over_the_stated_common_set_of_the_rows_shown(page, folder, tag):
    page.get_by_label("Tag").select_option(tag)
    speedups = best(folder, benchmarks=f"@{tag}" if tag else None)
    assert page.locator(f"{PANEL} tbody th:visible").all_inner_texts() == list(speedups.index)
    for name, column in speedups.items():
        tile = page.locator(f"{PANEL} [data-total={name}]")
        expect(tile.locator("strong")).to_have_text(
            words.times(statistics.geometric_mean(speedups.dropna()[name]))
        )
        expect(tile).to_contain_text(f"over {len(speedups.dropna())} benchmarks{column.count()} valid")


def test_the_tiles_agree_with_the_terminal_on_ragged_tables(visit, tmp_path):
    luck = random.Random(3)
    with Stored(tmp_path / "npbench.db") as db:
        for machine in range(20):
            db.run(f"m{machine}")
            shares = {name: luck.choice([0.2, 0.6, 0.9, 1]) for name in "wxyz"}
            for benchmark in "abcdef":
                for size in luck.choice([[""], [""], ["", "N=1"], ["N=1", "N=2"]]):
                    case = {"benchmark": benchmark, "overrides": size, "parameters": {"N": size}}
                    db.cell("numpy", 1, **case)
                    for name in (name for name, share in shares.items() if luck.random() < share):
                        db.cell(name, luck.lognormvariate(0, 6) if luck.random() < 0.9 else "error", **case)
    npbench.report(tmp_path / "report.html", db=tmp_path / "npbench.db")
    page = visit((tmp_path / "report.html").as_uri())
    for group in matrix.groups(queries.read(ResultsOptions(db=tmp_path / "npbench.db")).cells):
        expected = [
            [
                one.framework,
                words.times(one.speedup),
                f"over {one.covers}" if one.ranked else f"{one.covers}, not ranked",
            ]
            if one.lines
            else [one.framework, "–", "no speedup"]
            for one in totals.of(matrix.build(group)).ranking
        ]
        tiles = page.locator(f"[data-machine={group[0]['machine']}] .totals li").all_inner_texts()
        assert [tile.split("\n")[:3] for tile in tiles] == expected


def test_a_heading_sorts_both_ways_with_cells_that_have_no_number_last(page, folder):
    speedups = best(folder)
    name = speedups.isna().sum().idxmax()
    assert speedups[name].isna().any()
    heading = page.locator(f"{PANEL} th[data-framework={name}]")
    for order in ("descending", "ascending"):
        heading.get_by_role("button").click()
        expect(heading).to_have_attribute("aria-sort", order)
        ranked = speedups[name].dropna().sort_values(ascending=order == "ascending")
        assert page.locator(f"{PANEL} tbody th").all_inner_texts()[: len(ranked)] == list(ranked.index)


def test_machine_preset_and_framework_filter_every_section(page):
    titles = page.locator("#speedups h3:visible")
    expect(titles).to_have_text(["Preset S · 2 threads · big", "Preset M · 2 threads · ci"])
    page.locator("select[name=machine]").select_option("ci")
    expect(titles).to_have_text(["Preset M · 2 threads · ci"])
    expect(page.locator("#failures .notice")).to_contain_text("The filters hide")
    page.get_by_role("checkbox", name="jax").uncheck()
    expect(page.locator("[data-framework=jax]:visible")).to_have_count(0)
    expect(page.locator("#series h3")).to_contain_text(["numba", "numpy"])
    page.locator("select[name=preset]").select_option("S")
    expect(page.locator("#speedups .unmatched")).to_be_visible()
    expect(page.locator("#series h3")).to_have_count(0)


def test_a_click_shows_every_variant_with_its_samples_and_the_failures_output(page, folder):
    cells = npbench.results(db=folder / "npbench.db", benchmarks="builtin:gemm", frameworks="numba")
    first = cells.loc[cells.speedup.idxmax()]
    button = square(page, "gemm", "numba")
    expect(button).to_contain_text(f"✗ {words.interval(first.speedup_low, first.speedup_high)}")
    button.click()
    cards = page.locator("#variants > article")
    expect(cards).to_have_count(len(cells))
    expect(cards.first).to_contain_text(words.seconds(first.load_s))
    expect(cards.first).to_contain_text(words.size(int(first.peak_memory)))
    medians = [
        statistics.median(point["y"] for point in trial)
        for _, trial in charted(cards.first.locator("canvas"))
    ]
    assert medians == pytest.approx(first.trial_medians_s)
    for text in ("killed by SIGSEGV", "last words", "npbench run -b gemm -p S -f numba --variant wild"):
        expect(cards.last).to_contain_text(text)
    expect(page.locator("#failures")).to_contain_text("killed by SIGSEGV")

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    cards.last.get_by_role("button", name="Copy").click()
    expect(cards.last.get_by_role("button")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == cards.last.locator(".command pre").inner_text()


def test_the_keyboard_alone_sorts_moves_opens_and_closes(page):
    page.get_by_role("checkbox", name="jax").press("Space")
    page.locator(f"{PANEL} thead button").last.press("Enter")
    page.keyboard.press("Tab")
    for key in ("ArrowDown", "ArrowRight", "ArrowRight"):
        page.keyboard.press(key)
    reached = square(page, page.locator(f"{PANEL} tbody th").nth(1).inner_text(), "numba")
    expect(reached).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Close")).to_be_focused()
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_be_hidden()
    expect(reached).to_be_focused()
    page.keyboard.press("Tab")
    expect(page.locator(f"{PANEL} :focus")).to_have_count(0)


def test_history_draws_steps_and_lists_what_npbench_history_finds(page, folder):
    found = npbench.history(db=folder / "npbench.db")
    rows = page.locator("#regressions tbody tr")
    assert sorted(rows.locator("th").all_inner_texts()) == [
        name for name in found.name[found.regressions.map(bool)]
    ]
    for text in ("numba", "slower", "+50%", "1111111111..1212121212", "llvmlite 0.45 → 0.46"):
        expect(rows.first).to_contain_text(text)
    expect(rows.last).to_contain_text("pending")
    (jump,) = dict(charted(page.locator("#series canvas").nth(1)))["pending"]
    assert (jump["x"], jump["y"]) == (19, 0.01004)

    rows.first.get_by_role("button").click()
    expect(page.locator("#series article")).to_be_focused()
    datasets = charted(page.locator("#series canvas"))
    assert len(dict(datasets)["median"]) == 20
    assert [[end["x"] for end in line] for label, line in datasets if label == "level"] == [
        [0, 11],
        [12, 19],
    ]


def test_latency_models_imported_and_traced_cells_have_their_own_sections_and_no_speedup(page):
    expect(page.locator("#latency tbody tr")).to_contain_text(["90.0 µs"])
    expect(page.locator("#models tbody tr")).to_have_count(1)
    for text in ("1,234.0/s", "top1 97.50%"):
        expect(page.locator("#models tbody")).to_contain_text(text)
    expect(page.locator("#imported tbody td")).to_contain_text(["c++", "unchecked", "3.00 µs"])
    expect(page.locator("#speedups")).not_to_contain_text("BM_sort")
    expect(page.locator("#traced tbody .badge.doubt")).to_have_text(["traced", "traced"])
    expect(page.locator("#traced th.number button")).to_have_count(0)
    page.locator("#traced [data-framework=numba] button").click()
    expect(page.locator("#variants")).to_contain_text("never ranked")
    assert "×" not in "".join(
        page.locator("#latency, #models, #imported, #traced, #variants").all_inner_texts()
    )


def test_nothing_is_wider_than_a_phone_and_a_tap_opens_a_cell(visit, folder):
    page = visit((folder / "report.html").as_uri(), phone=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    last = square(page, "adi", "torch")
    assert last.locator("..").bounding_box()["height"] >= 40
    last.tap()
    assert page.locator("dialog").evaluate("dialog => dialog.scrollWidth") == 390
    page.get_by_role("button", name="Close").tap()
    expect(page.locator(f'{PANEL} th span:text-is("adi")')).to_be_in_viewport()


@pytest.mark.parametrize(("phone", "scheme"), [(False, "light"), (True, "dark")])
def test_axe_finds_nothing_in_any_section_or_in_a_cell(visit, folder, phone, scheme):
    address = (folder / "report.html").as_uri() + "#find=gem,chol,jacobi,digits,sort"
    page = visit(address, phone=phone, color_scheme=scheme)
    assert not (found := Axe().run(page)).violations_count, found.generate_report()
    square(page, "gemm", "numba").click()
    assert not (found := Axe().run(page)).violations_count, found.generate_report()


def test_users_text_stays_text(visit, tmp_path):
    names = dict.fromkeys(("benchmark", "preset", "variant", "version", "full_name", "source"), NASTY)
    with Stored(tmp_path / "npbench.db") as db:
        db.run().cell("x", 1)
        for result in (0.01, "error"):
            db.run(machine=NASTY, label=NASTY, git_commit=NASTY, hardware={"cpu": NASTY})
            db.cell(NASTY, result, reason=NASTY, output=NASTY, sources={NASTY: NASTY}, **names)
    npbench.report(tmp_path / "report.html", db=tmp_path / "npbench.db", unredacted=True)
    page = visit((tmp_path / "report.html").as_uri(), phone=True)
    page.get_by_role("button", name="Filters").tap()
    page.locator("select[name=machine]").select_option(NASTY)
    page.get_by_label("Benchmarks").fill(NASTY)
    page.reload()
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    for selector in (
        ".heatmap tbody th:visible",
        "#failures td:last-child",
        "#regressions tbody th",
        "#series h3",
    ):
        expect(page.locator(selector)).to_contain_text(NASTY)
    page.locator(".heatmap td.bad button").click()
    for part in ("name", "reason", "output", "port"):
        expect(page.locator(f"#variants [data-part={part}]")).to_contain_text(NASTY)
    expect(page.locator("img")).to_have_count(0)
