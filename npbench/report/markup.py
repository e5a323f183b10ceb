"""Tables as Markdown and LaTeX, in which users' text stays text."""

import re
from collections.abc import Iterable

from npbench.report import markdown
from npbench.report.tables import Table

# A `tabular` cannot break, so a long table becomes several.
_ROWS_PER_PAGE = 57
# With these, a table is wider than a page.
_DETAILS = ("load", "pays back", "memory", "roofline", "CPU time", "allocates", "calls paused")
_LATEX = {
    **{sign: f"\\{sign}" for sign in "#%&_{}"},
    # After the `\\` that ends a row, these would be its options.
    **{sign: f"{{{sign}}}" for sign in "[]*"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # These three have commands too, which need a font that a plain installation has only as a bitmap.
    "$": r"$\$$",
    "`": r"\`{}",
    "'": "'{}",
    '"': r"\texttt{\char34}",
    "-": "-{}",
    "–": "--",
    "×": r"$\times$",
    "µ": r"$\mu$",
}
# All but the characters that pdfLaTeX prints as themselves without a package, and a hyphen that is no dash.
_SPECIAL = re.compile(r"[^A-Za-z0-9 !()+,./:;=?@À-ÏÑ-ÖØ-Ýß-ïñ-öø-ýÿ-]|-(?=[-–])")
_INTERVAL = re.compile(r"(?<=\\times\$) \(([\d.,]+--[\d.,]+)\)$")


def as_markdown(table: Table) -> str:
    lines = markdown.table(table.headings, table.rows, table.right)
    return "\n".join([f"**{markdown.escape(table.title)}**", "", *lines, ""])


def as_latex(table: Table) -> str:
    table = table.without(_DETAILS)
    columns = "".join("r" if name in table.right else "l" for name in table.headings)
    lines = []
    for start in range(0, len(table.rows), _ROWS_PER_PAGE):
        lines += [
            r"\begin{center}\begin{minipage}{\linewidth}\centering\scriptsize\setlength{\tabcolsep}{3pt}",
            escape_latex(table.title + " (continued)" * (start > 0)) + r"\\[3pt]",
            rf"\begin{{tabular}}{{{columns}}}",
            r"\hline",
            _latex_row(table.headings),
            r"\hline",
            *map(_latex_row, table.rows[start : start + _ROWS_PER_PAGE]),
            r"\hline",
            r"\end{tabular}",
            r"\end{minipage}\end{center}",
            "",
        ]
    return "\n".join(lines)


def escape_latex(text: str) -> str:
    """Any other character would stop pdfLaTeX, and is given by its code point."""
    return _SPECIAL.sub(lambda sign: _LATEX.get(sign[0], f"(U+{ord(sign[0]):04X})"), " ".join(text.split()))


def _latex_row(values: Iterable[str]) -> str:
    return " & ".join(_INTERVAL.sub(r" {\\tiny\1}", escape_latex(value)) for value in values) + r" \\"
