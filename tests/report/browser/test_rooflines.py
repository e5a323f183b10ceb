"""The page's roofline, in a browser."""

import pytest
from playwright.sync_api import expect
from stored import Stored, limited

import npbench

pytestmark = pytest.mark.services


def test_the_chart_and_its_list_follow_the_filters(visit, home):
    with Stored() as db:
        db.run().cell("numpy", 0.1, metrics=limited(0.01)).cell("x", 0.02, metrics=limited(0.01))
        db.cell("numpy", 1, benchmark="<b>solve", metrics={"roofline": {"reason": "it depends"}})
    npbench.report("report.html")
    page = visit((home / "report.html").as_uri())
    expect(page.locator("#rooflines li")).to_have_text(["gemm in x: memory-bound, 50% of the limit"])
    expect(page.locator("#rooflines p")).to_contain_text("<b>solve")
    last = page.locator("#rooflines canvas").evaluate(
        "canvas => Object.fromEntries(Chart.getChart(canvas).data.datasets.map(set => [set.label, set.data.at(-1).y]))"
    )
    expected = {"NumPy": 1e9, "x": 5e9, "a case's limit": 1e10, "float64, 100 GFLOP/s": 1e11}
    assert {name: last[name] for name in expected} == pytest.approx(expected)
    page.get_by_role("checkbox", name="x").uncheck()
    expect(page.locator("#rooflines li")).to_have_text(["gemm in numpy: memory-bound, 10% of the limit"])
