"""Reading a written report without a browser."""

import json
import re
from pathlib import Path


def text(path="report.html"):
    return Path(path).read_text(encoding="utf-8")


def data(path="report.html"):
    """What the page's scripts get."""
    return json.loads(re.search(r'<script type="application/json" id="data">(.*?)</script>', text(path))[1])


def variants(title, path="report.html"):
    """By name, those that the cell with this title opens."""
    (cell,) = (cell for cell in data(path)["cells"] if cell["title"] == title)
    return {variant["name"]: variant for variant in cell["variants"]}
