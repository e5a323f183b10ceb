"""`--markdown` as a Markdown parser reads it, and the CI examples."""

import re
import shlex

import pytest
import yaml
from harness import ROOT, call
from markdown_it import MarkdownIt
from stored import Stored

from npbench.cli import build_parser, main
from npbench.report import markdown

EXAMPLES = ROOT / "examples" / "ci"
PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
HOSTILE = (
    "a|b \\| `c` *d* _e_ __f__ ~~g~~ [h](i) ![j](k) </details><img src=x> <!-- &amp; $x$ :tada: "
    "@octocat @acme/team #12 GH-3 www.example.invalid https://example.invalid \\"
)


def times(seconds):
    return seconds, seconds * 1.01, seconds * 0.99


def texts(source):
    """Each table cell, heading and paragraph, which must hold nothing but text."""
    parts = [token.children for token in PARSER.parse(source) if token.type == "inline"]
    assert {child.type for children in parts for child in children} == {"text"}
    return ["".join(child.content for child in children) for children in parts]


def compared(capsys, code):
    assert main(["compare", "old", "new", "--markdown"]) == code
    return capsys.readouterr().out


def test_regressions_come_first_and_the_rest_is_folded(home, capsys):
    with Stored() as db:
        for label, factors in {"old": (1, 1, 1, 1), "new": (1, 0.5, 2, 3)}.items():
            db.run(label=label)
            for name, factor in zip(("alike", "better", "bad", "worse"), factors, strict=True):
                db.cell("numba", *times(factor), benchmark=name)
            db.cell("numba", *(times(1) if label == "old" else ["invalid"]), benchmark="wrong")
    text = compared(capsys, 1)
    assert text.startswith("### npbench: 3 regressions\n")
    order = re.findall(r"^\| (?!benchmark)(\w+)|^(</?details>)", text, re.MULTILINE)
    assert list(map("".join, order)) == [
        "wrong",
        "worse",
        "bad",
        "<details>",
        "better",
        "alike",
        "</details>",
    ]
    assert PARSER.render(text).count("<table>") == 2
    assert main(["compare", "old", "new", "--markdown", "--json"]) == 2


def test_users_text_stays_text(home, capsys):
    with Stored() as db:
        db.run(label="old").cell("numba", *times(1), benchmark=HOSTILE).cell("jax", 1, benchmark=HOSTILE)
        db.run(label="new").cell("numba", "error", benchmark=HOSTILE, reason=f"\n\n# {HOSTILE}")
    shown = texts(compared(capsys, 1))
    assert not re.search(r"[@#]\w|GH-\d|www\.|://|:tada:", " ".join(shown))
    assert {HOSTILE, f"error: # {HOSTILE}"} <= {text.replace("\u2060", "") for text in shown}
    assert markdown.escape("jacobi_2d") == "jacobi_2d"


def test_a_comment_shows_no_absolute_path(home, capsys):
    with Stored() as db:
        db.run(label="old").cell("numba", 1)
        db.run(label="new").cell("numba", "error", reason="/home/ann/lab/port.py has no kernel")
    text = compared(capsys, 1)
    assert "port.py has no kernel" in text and "/home/ann" not in text


@pytest.mark.parametrize("failures", [3, 400])
def test_a_large_comparison_stays_under_githubs_limit_and_counts_the_rest(home, capsys, failures):
    with Stored() as db:
        for label in ("old", "new"):
            db.run(label=label)
            for number in range(1200):
                trials = ["error"] if label == "new" and number < failures else [1]
                db.cell("numba", *trials, benchmark=f"kernel_{number}", reason="<é>" * 500)
    whole = compared(capsys, 1)
    assert whole.count("\n| kernel_") == 1200
    (home / "whole.md").write_text(whole)
    assert main(["comment", "whole.md", "--print"]) == 0
    text = capsys.readouterr().out
    assert 60_000 < len(text.encode()) < 65_000
    left_out = [int(count.replace(",", "")) for count in re.findall(r"([\d,]+) rows left out", text)]
    assert text.count("\n| kernel_") + sum(left_out) == 1200
    assert len(left_out) == 1 + (failures > 3)
    assert "</details>" in text


def test_no_evidence_is_not_reported_as_no_regression(home, capsys):
    with Stored() as db:
        db.run(label="old").cell("numba", 1).run(label="new").cell("numba", 1.5)
    assert compared(capsys, 3).startswith("### npbench: inconclusive")
    with Stored(start=db.now) as db:
        db.run("elsewhere", label="new").cell("numba", 1)
    assert compared(capsys, 3).startswith("### npbench: nothing to compare")


def scripts(node):
    if isinstance(node, dict):
        yield from (node[name] for name in ("run", "command") if isinstance(node.get(name), str))
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from scripts(child)


@pytest.mark.parametrize("name", ["github-actions.yml", "buildkite.yml", "github-actions-server.yml"])
def test_the_examples_commands_are_ours(name):
    used = set()
    for script in scripts(yaml.safe_load((EXAMPLES / name).read_text())):
        if name == "buildkite.yml":
            assert "$" not in script.replace("$$", "")
            script = script.replace("$$", "$")
        assert call("bash", "-n", input=script).code == 0
        for arguments in re.findall(r"^npbench ([^|>\n]*)", script, re.MULTILINE):
            used.add(build_parser().parse_args(shlex.split(arguments)).command)
    own = {"push", "compare"} if "server" in name else {"gate", "report", "history"}
    assert used == {"run", "comment"} | own


def test_the_workflows_actions_run_on_node_24():
    first = {"checkout": 5, "setup-python": 6, "upload-artifact": 6, "download-artifact": 7}
    first |= {"upload-pages-artifact": 5, "deploy-pages": 5}
    used = re.findall(r"uses: actions/(.+)@v(\d+)", (EXAMPLES / "github-actions.yml").read_text())
    assert used and all(int(version) >= first[name] for name, version in used)


@pytest.mark.services
def test_actionlint_accepts_the_workflow():
    done = call("actionlint", *EXAMPLES.glob("github-actions*.yml"))
    assert done.code == 0, done.out + done.err
