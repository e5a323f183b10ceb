"""The models that the suites hold. This runs none of their hooks."""

import json
from pathlib import Path
from typing import Any

from npbench.arguments import Names, Paths, texts
from npbench.models.request import require_extra
from npbench.records import Findings
from npbench.suites.catalog import Catalog
from npbench.suites.listing import Listing


def list_models(names: Names | None, suites: Paths | None) -> Listing:
    require_extra()
    from npbench.models.lookup import find_models  # Late: it needs that extra.

    catalog = Catalog(texts(suites))
    models, problems = find_models(catalog, texts(names) or ["*"])
    found = [
        {
            "name": model.name,
            "suite": model.suite,
            "backends": sorted(model.manifest.backends),
            "description": model.manifest.description,
        }
        for model in models
    ]
    return Findings(
        found, ("name", "suite", "backends", "description"), {"problems": problems, "notes": catalog.notes}
    )


def manifest_values(path: Path) -> dict[str, Any]:
    """A manifest as JSON values, with each hook as its source."""
    require_extra()
    from npbench.models import manifest_reader

    return json.loads(
        json.dumps(manifest_reader.read(path), default=lambda one: getattr(one, "source", str(one)))
    )
