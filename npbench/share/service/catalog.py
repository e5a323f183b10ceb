"""What the service tells of its suites. It reads their descriptors, and runs none of their code."""

from typing import Any

from npbench import redaction
from npbench.arguments import Paths
from npbench.models.listing import list_models, manifest_values
from npbench.suites import listing
from npbench.suites.show import show

KINDS = ("benchmarks", "frameworks", "models")


def search(kind: str, words: str, suites: Paths | None) -> list[dict[str, Any]]:
    if kind == "models":
        return listing.matching(list_models(None, suites).rows, words)
    return (listing.list_benchmarks if kind == "benchmarks" else listing.list_frameworks)(
        None, words, suites
    ).rows


def describe(kind: str, name: str, suites: Paths | None) -> dict[str, Any]:
    found = show(name, kind.removesuffix("s"), suites, manifest_values)
    if "env" in found["descriptor"]:
        found["descriptor"] = found["descriptor"] | {"env": redaction.shareable(found["descriptor"]["env"])}
    return found
