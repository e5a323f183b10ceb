"""What the suites hold. This runs none of their code, and imports pandas only for a caller who wants a frame."""

from typing import TYPE_CHECKING, Any

from npbench.api.arguments import Names, Paths, texts
from npbench.catalog.benchmark import Benchmark
from npbench.catalog.suites import Catalog
from npbench.records import BASELINE

if TYPE_CHECKING:
    import pandas as pd

Listing = tuple[list[dict[str, Any]], list[str]]  # records, and a line for each broken descriptor


def benchmark_records(names: Names | None, suites: Paths | None) -> Listing:
    catalog = Catalog(texts(suites))
    selection = catalog.benchmarks(texts(names) or ["*"])
    frameworks = [spec for spec in catalog.frameworks().specs if spec.info["postfix"] != BASELINE]
    found = []
    for spec in sorted(selection.specs, key=lambda spec: spec.name):
        bench = Benchmark.from_spec(spec)
        ports = [
            one.name for one in frameworks if bench.port_files(one.info["postfix"], one.longer_postfixes)
        ]
        found.append(
            {
                "name": spec.name,
                "suite": spec.suite,
                "description": spec.info["name"],
                "tags": spec.info.get("tags", []),
                "presets": list(spec.info["parameters"]),
                "ports": ports,
            }
        )
    return found, selection.problems


def framework_records(names: Names | None, suites: Paths | None) -> Listing:
    selection = Catalog(texts(suites)).frameworks(texts(names))
    found = [
        {"name": spec.name, "suite": spec.suite}
        | {key: spec.info[key] for key in ("full_name", "class", "arch", "postfix")}
        | {"tags": spec.info.get("tags", [])}
        for spec in sorted(selection.specs, key=lambda spec: spec.name)
    ]
    return found, selection.problems


def list_benchmarks(names: Names | None = None, *, suites: Paths | None = None) -> "pd.DataFrame":
    """Benchmarks with their tags, their presets and the frameworks that have written ports of them."""
    return _frame(benchmark_records(names, suites))


def list_frameworks(names: Names | None = None, *, suites: Paths | None = None) -> "pd.DataFrame":
    """Frameworks as their descriptors give them; `doctor` says which of them work here."""
    return _frame(framework_records(names, suites))


def _frame(listing: Listing) -> "pd.DataFrame":
    from npbench.reports.frames import frame

    table = frame(listing[0])
    table.attrs = {"problems": listing[1]}
    return table
