"""What the suites hold. This runs none of their code, and imports pandas only for a caller who wants a frame."""

from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

from npbench.api.arguments import Names, Paths, texts
from npbench.catalog.benchmark import Benchmark
from npbench.catalog.suites import Catalog
from npbench.errors import UsageError, suggestion
from npbench.records import BASELINE, BenchmarkSpec, FrameworkSpec

if TYPE_CHECKING:
    import pandas as pd

Listing = tuple[list[dict[str, Any]], list[str]]  # records, and a line for each broken descriptor

_LABELS = ("short_name", "kind", "domain", "dwarf", "source", "note")
_UNSEARCHED = ("presets",)  # Nearly every benchmark has the same.


def benchmark_records(names: Names | None, catalog: Catalog) -> Listing:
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


def framework_records(names: Names | None, catalog: Catalog) -> Listing:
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


def list_benchmarks(
    names: Names | None = None, *, search: Names | None = None, suites: Paths | None = None
) -> "pd.DataFrame":
    """Benchmarks with their tags, their presets and the frameworks that have written ports of them."""
    catalog = Catalog(texts(suites))
    return _frame(benchmark_records(names, catalog), search, catalog)


def list_frameworks(
    names: Names | None = None, *, search: Names | None = None, suites: Paths | None = None
) -> "pd.DataFrame":
    """Frameworks as their descriptors give them; `doctor` says which of them work here."""
    catalog = Catalog(texts(suites))
    return _frame(framework_records(names, catalog), search, catalog)


def _typed(spec: BenchmarkSpec | FrameworkSpec, hidden: list[str]) -> str:
    """What to type to get it."""
    return full if (full := f"{spec.suite}:{spec.name}") in hidden else spec.name


def _frame(listing: Listing, search: Names | None, catalog: Catalog) -> "pd.DataFrame":
    from npbench.reports.frames import frame

    records, problems = listing
    table = frame(matching(records, search), list(records[0]) if records else None)
    table.attrs = {"problems": problems, "notes": catalog.notes}
    return table
