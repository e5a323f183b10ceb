"""What the page's filters and its address go by."""

import re
from collections.abc import Iterable

from npbench import cache, keys
from npbench.keys import Columns
from npbench.records import BASELINE, framework_of
from npbench.report import matrix
from npbench.report.page.contents import Material, View
from npbench.results import words

PLACE = keys.Key("machine", "preset", "dtype", "threads")
_LONGEST_NAME = 200


class Facets:
    def __init__(self, material: Material) -> None:
        label = matrix.labeller(material.cells)
        each = sorted(
            (keys.BENCHMARK.of(alike[0]), alike[0]) for alike in keys.BENCHMARK.groups(material.cells)
        )
        self._numbers = {key: number for number, (key, _) in enumerate(each)}
        self.benchmarks: list[View] = [
            {"name": label(cell | {"overrides": ""})[:_LONGEST_NAME], "tags": material.tags.get(key, [])}
            for key, cell in each
        ]

    def benchmark(self, cell: Columns) -> int:
        """Its place in `benchmarks`."""
        return self._numbers[keys.BENCHMARK.of(cell)]

    def of(self, cell: Columns) -> View:
        return place_of(cell) | {
            "benchmark": self.benchmark(cell),
            "framework": framework_of(cell["framework"]),
        }

    def choices(self, described: list[Columns]) -> dict[str, dict[str, str]]:
        """For each menu, the text of each value. A menu that would have one value has nothing to choose."""
        menus = {
            name: {
                str(one[name]): words.machine(one) if name == "machine" else str(one[name] or "unknown")
                for one in sorted(described, key=lambda one: one[name])
            }
            for name in PLACE
        }
        tags = sorted({tag for one in described for tag in self.benchmarks[self.benchmark(one)]["tags"]})
        found = {name: values for name, values in menus.items() if len(values) > 1}
        return found | ({"tag": {tag: tag for tag in tags}} if tags else {})


def place_of(cell: Columns) -> View:
    return {name: cell[name] for name in PLACE}


def frameworks(described: Iterable[Columns]) -> list[str]:
    """Those that a reader can untick. The baseline stays, as it does with `-f`."""
    return sorted({framework_of(one["framework"]) for one in described} - {BASELINE})


def address(cell: Columns, key: keys.Key) -> str:
    """A name for what `key` tells apart, which stays the same when the page is written again with newer runs."""
    readable = [
        re.sub(r"\W+", "_", cell[name], flags=re.ASCII)[:24]
        for name in key
        if name in ("benchmark", "framework")
    ]
    return "-".join([*readable, cache.digest(*key.of(cell))[:8]])
