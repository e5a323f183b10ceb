"""What is made to be published tells nothing of where it was measured, and no file is ever half written."""

import platform
import resource
import signal
from pathlib import Path

import harness
import pages
import pytest
from harness import Suite
from npbench_files import files
from stored import PLAN, Stored

import npbench
from npbench.cli import main
from npbench.report.privacy import Veil


def test_a_real_report_has_no_path_and_no_output(home, tmp_path):
    suite = Suite(tmp_path / "Ann Lee" / "lab")
    suite.benchmark()
    suite.framework()
    suite.port("fine", f"DATA = {str(tmp_path / 'data.npy')!r}\ndef kernel(x, y):\n    y += 2 * x /1/1\n")
    suite.port(
        "broken",
        """
        import platform

        def kernel(x, y):
            print("last", "words")
            raise OSError(f"cannot read {__file__} on {platform.node()}")
        """,
    )
    npbench.run("axpy", "toy", suites=suite.root, repeat=1)
    npbench.report()
    fine, broken = pages.variants("axpy · toy").values()
    for private in (str(tmp_path), tmp_path.name, "Ann", "Lee", "last words", f"on {platform.node()}"):
        assert private not in pages.text()
    assert "OSError: cannot read …/axpy_toy_broken.py on …" in broken["reason"]
    assert "npbench run --suite lab -b lab:axpy" in fine["command"] and fine["samples"]
    source = pages.data()["sources"][fine["port"]["id"]]
    assert "'…/data.npy'" in source and "2 * x /1/1" in source
    assert main(["report", "--unredacted"]) == 0
    assert str(suite.root) in pages.text() and "last words" in pages.text()


def test_no_published_output_has_a_path_and_rows_that_differ_in_one_stay_apart(home, capsys):
    request = {"suites": ["/home/ann/work/lab"], "overrides": {"data": []}}
    plan = PLAN | {"home": "/home/ann/work", "request": request}
    settings = {"compiler": "/home/ann/bin/g++ -I/home/ann/include", "warning": "/home/ann/.rc slows node17"}
    with Stored() as db:
        for number in range(8):
            variables = {"LD_PRELOAD": f"/home/ann/lib{number // 4}/malloc.so"}
            db.run(plan=plan, label="/home/ann/run", environment={"host": "node17", "variables": variables})
            for folder in "ab":
                data = f"/home/ann/{folder}/x.npy"
                case = {"overrides": f"data={data}", "parameters": {"data": data}}
                db.cell("numpy", 1, **case).cell("x", 1 + number // 4, settings=settings, **case)
                db.cell("y", 1 if number < 7 else "error", reason="no /tmp/torchinductor_ann", **case)
    npbench.report(), npbench.plot("heatmap.svg")
    published = [pages.text(), Path("heatmap.svg").read_text()]
    for flag in ("--markdown", "--latex", "--gbench"):
        assert main(["results", flag]) == 0
        published.append("".join(capsys.readouterr()))
    for text in published:
        assert "x.npy" in text
        assert not [word for word in ("/home", "/ann", "_ann", "node17") if word in text]
    assert "malloc.so" in pages.text()
    titles = [cell["title"] for cell in pages.data()["cells"] if cell["title"].endswith("x")]
    assert titles == ["gemm [data=…/x.npy] · x", "gemm [data=…2/x.npy] · x"]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ('File "/srv/my project/a.py", line 3', 'File "…/a.py", line 3'),
        ("\x1b[1m/home/ann/a.py:3: x", "\x1b[1m…/a.py:3: x"),
        ("-L/opt/x/lib PATH=/a/b:/c/d file:///e/f", "-L…/lib PATH=…/b:…/d file://…/f"),
        ("in /Users/ann", "in …/"),
        (f"/tmp/cache-{Path.home().name}", "…/cache-…"),
        *((same, same) for same in ("a/b/c", "https://x.org/a/b", "1 / 2", "</b></i>", "(a)/b/c", "./a/b")),
    ],
)
def test_paths_lose_their_folders_and_other_slashes_stay(text, shown):
    assert Veil().text(text) == shown


def full_disk():
    signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


@pytest.mark.parametrize("command", ["report", "plot -o heatmap.svg", "merge more.db"])
def test_a_full_disk_gets_one_line_and_leaves_the_old_file(home, command, monkeypatch):
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")  # Python would leave bytecode that is cut short.
    for name in ("npbench.db", "more.db"):
        with Stored(name) as db:
            db.run().cell("numpy", 1).cell("x", 0.5)
    npbench.report(), npbench.plot("heatmap.svg")
    before = files(home)
    assert "name another file" in harness.npbench(*command.split(), preexec_fn=full_disk).refusal()
    assert files(home) == before
