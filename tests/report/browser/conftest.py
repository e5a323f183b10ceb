"""Headless Chromium, and the report of a team's week."""

import shutil

import nightly
import pytest
from playwright.sync_api import expect, sync_playwright

import npbench

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PHONE = {"viewport": {"width": 390, "height": 664}, "is_mobile": True, "has_touch": True}

expect.set_options(timeout=30_000)  # for a busy machine


@pytest.fixture(scope="module")
def browser():
    assert shutil.which("chromium"), "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)


@pytest.fixture
def visit(browser):
    """Opens an address. Any other request, an alert or an error of a script fails the test."""
    surprises, contexts = [], []

    def opened(address, phone=False, **options):
        contexts.append(
            browser.new_context(offline=address.startswith("file:"), **(PHONE if phone else {}), **options)
        )
        page, own = contexts[-1].new_page(), address.partition("#")[0]
        page.on(
            "request", lambda request: request.url.partition("#")[0] == own or surprises.append(request.url)
        )
        for event in ("pageerror", "console", "dialog"):
            page.on(event, lambda happened: surprises.append(happened))
        page.goto(address)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not surprises


@pytest.fixture(scope="session")
def week(tmp_path_factory):
    """The page, which lies beside its `npbench.db`."""
    folder = tmp_path_factory.mktemp("week")
    nightly.week(folder / "npbench.db")
    npbench.report(folder / "report.html", db=folder / "npbench.db")
    return folder / "report.html"
