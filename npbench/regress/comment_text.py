"""A comparison as a comment on a pull request: regressions first, the rest folded."""

import re
from collections.abc import Sequence

from npbench.regress import changes
from npbench.regress.changes import Change
from npbench.report import markdown
from npbench.report.privacy import Veil
from npbench.results import words

# GitHub takes 65,536 characters. This many bytes leave room for a marker, a link and the commit.
MAX_BYTES = 64_000
_MAX_TEXT = 300
_MAX_NOTES = 10
_FRAME_BYTES = 1_000  # for the lines that count what was left out
_TABLE = re.compile(r"^(\|.*\n\|[-:| ]+\n)((?:\|.*\n?)+)", re.MULTILINE)  # its head, and its rows
_ORDER = (
    *("failed", "changed", "missing", "less accurate", "slower"),
    *("accepted", "added", "fixed", "more accurate", "faster", "inconclusive", "same"),
)


def comment(
    rows: list[Change],
    notes: Sequence[str],
    problems: Sequence[str],
    sides: Sequence[str] = (),
    undecided: bool = False,
) -> str:
    """Markdown with every row, in the order of how much they matter.

    It is made to be published, so absolute paths are cut to their last name.
    """
    rows, remarks, sides = Veil().values([rows, [*problems, *notes], list(sides)])
    rows = sorted(rows, key=lambda row: (_ORDER.index(row["verdict"]), -_size(row)))
    regressions = sum(row["verdict"] in changes.REGRESSIONS for row in rows)
    top = [f"### npbench: {_headline(rows, regressions, bool(problems), undecided)}", ""]
    if sides:
        base, new = (markdown.escape(_cut(side)) for side in sides)
        top += [f"The base is {base}, and the new side is {new}.", ""]
    top += [f"{changes.tally(rows)}.", ""] * bool(rows)
    bottom = [f"- Note: {markdown.escape(_cut(remark))}" for remark in remarks[:_MAX_NOTES]]
    if len(remarks) > _MAX_NOTES:
        bottom.append(f"- {words.count(len(remarks) - _MAX_NOTES, 'more note')} in the log")

    cut = (
        [_cut(value) if isinstance(value, str) else value for value in line] for line in changes.lines(rows)
    )
    heading, rule, *lines = markdown.table(changes.HEADINGS, cut, changes.NUMBERS)
    body = [heading, rule, *lines[:regressions], ""] * bool(regressions)
    if others := len(rows) - regressions:
        summary = (
            f"<details><summary>{words.count(others, 'other cell' if regressions else 'cell')}</summary>"
        )
        body += [summary, "", heading, rule, *lines[regressions:], "", "</details>", ""]
    return "\n".join(top + body + bottom).rstrip()


def fits(text: str) -> bool:
    return len(text.encode()) <= MAX_BYTES


def shortened(text: str) -> str:
    """Markdown that `fits`. The last rows of its tables go first, as they matter least, and are counted."""
    if fits(text):
        return text
    room = MAX_BYTES - _FRAME_BYTES - len(_TABLE.sub(r"\1", text).encode())

    def cut(table: re.Match[str]) -> str:
        nonlocal room
        rows, kept = table[2].splitlines(keepends=True), ""
        for number, row in enumerate(rows):
            if (room := room - len(row.encode())) < 0:
                left_out = f"{words.count(len(rows) - number, 'row')} left out for GitHub's size limit.\n"
                return f"{table[1]}{kept}\n" * bool(kept) + left_out
            kept += row
        return table[0]

    if fits(text := _TABLE.sub(cut, text)):
        return text
    start = text.encode()[: MAX_BYTES - _FRAME_BYTES].decode(errors="ignore")
    return f"{start}\n\nThe rest is left out for GitHub's size limit."


def failure(cause: str) -> str:
    """What takes the place of an earlier result, when there is no new one."""
    told = markdown.escape(_cut(Veil().text(cause), 10 * _MAX_TEXT))
    return f"### npbench: no result\n\nThe comparison did not finish: {told}"


def _headline(rows: list[Change], regressions: int, broken: bool, undecided: bool) -> str:
    if regressions:
        return words.count(regressions, "regression")
    if broken:
        return "the comparison is incomplete"
    verdicts = {row["verdict"] for row in rows} - set(changes.UNCOMPARED)
    if not verdicts:
        return "nothing to compare"
    return "inconclusive" if undecided or verdicts == {"inconclusive"} else "no regression found"


def _size(row: Change) -> float:
    return max(row["ratio"], 1 / row["ratio"]) if row["ratio"] else 0


def _cut(text: str, most: int = _MAX_TEXT) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
