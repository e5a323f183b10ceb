"""The tutorial's commands run as they are written, and give what it shows."""

import re

import pytest
from harness import ROOT, call, write
from test_docs import BLOCK

PAGE = (ROOT / "docs" / "tutorial.md").read_text(encoding="utf-8")
# What each command prints on any machine, however fast.
SHOWN = {
    "npbench run": ["95% interval", "fastest for mine: ", "5 ok, 1 unsupported; stored in npbench.db"],
    "npbench port": [
        "numba/serial of mine, checked against NumPy",
        "from mine_numba import drop_in as kernel",
    ],
    "python program.py": ["[2.5 2.5]"],
    "npbench check": ["mine · numba: invalid: result[350] is 3.2121"],
    "npbench gate": ["new/base", "1 slower"],
}


@pytest.mark.services
def test_the_tutorial_works_as_written(home, monkeypatch):
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "tests")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "tests@example.invalid")
    unseen = dict(SHOWN)
    for block in BLOCK.finditer(PAGE, PAGE.index("## 1. ")):  # Installing has tests of its own.
        text = block["text"]
        if block["path"]:
            write(home / block["path"], text)
        elif block["language"] == "python":
            assert text in (home / "mine_numba.py").read_text()
        elif block["language"] == "sh":
            done = call("sh", "-ec", text)
            assert done.code == ("# exits with 1" in text), done.out + done.err
            for command in [command for command in unseen if command in text]:
                for words in unseen.pop(command):
                    assert words in PAGE and words in done.out + done.err
    assert not unseen

    linted = call("actionlint", ".github/workflows/speed.yml")
    assert linted.code == 0, linted.out
    assert call("git", "restore", "mine_numba.py").code == 0
    (check,) = re.findall(r"- run: (npbench check .*)", PAGE)
    assert call("sh", "-ec", check).code == 0
