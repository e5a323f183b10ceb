"""What the suites hold. This runs none of their code."""

from fnmatch import fnmatchcase
from typing import Any

from npbench.arguments import Names, Paths, texts
from npbench.errors import UsageError, suggestion
from npbench.records import BASELINE, BenchmarkSpec, Findings, FrameworkSpec
from npbench.suites.benchmark import Benchmark
from npbench.suites.catalog import Catalog

Listing = Findings[dict[str, Any]]
_Records = tuple[list[dict[str, Any]], list[str]]  # with a line for each broken descriptor

_LABELS = ("short_name", "kind", "domain", "dwarf", "source", "note")
_UNSEARCHED = ("presets",)  # Nearly every benchmark has the same.


def _benchmark_records(names: Names | None, catalog: Catalog) -> _Records:
    hidden = catalog.hidden("benchmark")
    selection = catalog.benchmarks(texts(names)) if texts(names) else catalog.all_benchmarks()
    endings = {one: catalog.longer_postfixes(one) for one in catalog.postfixes.values() if one != BASELINE}
    found = []
    for spec in sorted(selection.specs, key=lambda spec: spec.name):
        bench = Benchmark.from_spec(spec)
        written = {postfix for postfix, longer in endings.items() if bench.port_files(postfix, longer)}
        found.append(
            {
                "name": _typed(spec, hidden),
                "suite": spec.suite,
                "description": spec.info["name"],
                "tags": spec.info.get("tags", []),
                "presets": list(spec.info["parameters"]),
                "ports": [name for name, postfix in catalog.postfixes.items() if postfix in written],
            }
            | {label: spec.info.get(label) or "" for label in _LABELS}
        )
    return found, selection.problems


def _framework_records(names: Names | None, catalog: Catalog) -> _Records:
    hidden = catalog.hidden("framework")
    selection = catalog.frameworks(texts(names)) if texts(names) else catalog.all_frameworks()
    found = [
        {"name": _typed(spec, hidden), "suite": spec.suite}
        | {key: spec.info[key] for key in ("full_name", "class", "arch", "postfix")}
        | {"tags": spec.info.get("tags", [])}
        for spec in sorted(selection.specs, key=lambda spec: spec.name)
    ]
    return found, selection.problems


def matching(records: list[dict[str, Any]], search: Names | None) -> list[dict[str, Any]]:
    """The records that have every `@tag` of `search`, and every other word somewhere in their text."""
    words = " ".join(texts(search)).casefold().split()
    known = {f"@{tag}".casefold() for record in records for tag in record.get("tags", ())}
    for word in words:
        if word.startswith("@") and word not in known:
            hint = suggestion(word, known, f"the tags are {', '.join(sorted(known))}" * bool(known))
            raise UsageError(f'nothing here has the tag "{word}"{hint}')

    def has(record: dict[str, Any], word: str) -> bool:
        if word.startswith("@"):
            return word[1:] in map(str.casefold, record.get("tags", ()))
        values = [value for key, value in record.items() if key not in _UNSEARCHED]
        parts = [part for value in values for part in (value if isinstance(value, list) else [value])]
        lowered = [part.casefold() for part in parts if isinstance(part, str)]
        return any(word in text or fnmatchcase(text, word) for text in lowered)

    return [record for record in records if all(has(record, word) for word in words)]


def list_benchmarks(names: Names | None, search: Names | None, suites: Paths | None) -> Listing:
    catalog = Catalog(texts(suites))
    return _listing(*_benchmark_records(names, catalog), search, catalog)


def list_frameworks(names: Names | None, search: Names | None, suites: Paths | None) -> Listing:
    catalog = Catalog(texts(suites))
    return _listing(*_framework_records(names, catalog), search, catalog)


def _typed(spec: BenchmarkSpec | FrameworkSpec, hidden: list[str]) -> str:
    """What to type to get it."""
    return full if (full := f"{spec.suite}:{spec.name}") in hidden else spec.name


def _listing(
    records: list[dict[str, Any]], problems: list[str], search: Names | None, catalog: Catalog
) -> Listing:
    attrs = {"problems": problems, "notes": catalog.notes}
    return Findings(matching(records, search), list(records[0]) if records else (), attrs)
