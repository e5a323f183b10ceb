"""The docs' examples run as they are written, and the docs keep up with the product."""

import re
import sys

import pytest
from harness import ROOT, call, write

import npbench
from npbench.results.summaries import COLUMNS

DOCS = ROOT / "docs"
# A block is a file if the line before it is only a path in backticks and a colon.
BLOCK = re.compile(
    r"^(?:`(?P<path>\S+)`:\n\n)?```(?P<language>\w+)\n(?P<text>.*?)^```", re.MULTILINE | re.DOTALL
)


@pytest.mark.parametrize(
    ("page", "measured"),
    [
        ("adding-a-benchmark.md", {("smooth", "numba")}),
        ("adding-a-framework.md", {("gemm", "fortran"), ("gemm", "fused")}),
        ("compiler.md", {("gemm", "blas")}),
    ],
)
def test_the_examples_run(page, measured, home):
    for block in BLOCK.finditer((DOCS / page).read_text(encoding="utf-8")):
        if block["path"]:
            write(home / block["path"], block["text"])
        elif block["language"] == "sh":
            done = call("sh", "-ec", block["text"])
            assert done.code == 0, done.out + done.err
    cells = npbench.results().query("framework != 'numpy'")
    assert set(cells.status) == {"ok"}
    assert set(zip(cells.benchmark, cells.framework, strict=True)) == measured


def test_the_benchmark_page_is_current():
    generated = call(sys.executable, ROOT / "scripts" / "benchmark_page.py").out
    assert (DOCS / "benchmarks.md").read_text(encoding="utf-8") == generated


def test_the_command_line_and_python_references_are_current():
    done = call(sys.executable, ROOT / "scripts" / "reference_pages.py", "--check")
    assert done.code == 0, done.out + done.err


def test_every_column_is_explained():
    page = (DOCS / "columns.md").read_text(encoding="utf-8")
    assert not [name for name in COLUMNS if f"`{name}`" not in page]


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *DOCS.rglob("*.md")]:
        prose = re.sub(r"```.*?```|`[^`]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
        for target in re.findall(r"\]\((?!http)([^)#]+)", prose):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_the_readme_lists_every_page():
    table = (ROOT / "README.md").read_text(encoding="utf-8").partition("## Docs")[2]
    assert not [page for page in DOCS.rglob("*.md") if f"({page.relative_to(ROOT)})" not in table]
