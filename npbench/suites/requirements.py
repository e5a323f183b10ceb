"""A framework's `requires`: packages, and what it needs of the system."""

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from packaging.requirements import Requirement

SYSTEM = "system:"


@dataclass(frozen=True)
class Requires:
    packages: list[list["Requirement"]]  # Any one of an inner list will do.
    system: list[str]


def parse(info: dict[str, Any]) -> Requires:
    """From `["name>=1", "this | that", "system:c++"]` or `{"name": ">=1"}`. Raises `ValueError`."""
    from packaging.requirements import InvalidRequirement, Requirement

    given = info.get("requires", [])
    texts = [f"{name}{versions}" for name, versions in given.items()] if isinstance(given, dict) else given
    found = Requires([], [])
    try:
        for text in [texts] if isinstance(texts, str) else texts:
            if text.startswith(SYSTEM) and (need := text.removeprefix(SYSTEM).strip()):
                found.system.append(need)
            else:
                found.packages.append([Requirement(one.strip()) for one in text.split("|")])
    except (InvalidRequirement, TypeError, AttributeError):
        raise ValueError(
            f'"requires": should be like ["numba>=0.60", "system:c++"], not {json.dumps(given)[:60]}'
        ) from None
    return found
