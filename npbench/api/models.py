"""The models that the suites hold. This runs none of their hooks."""

import importlib.util
from typing import TYPE_CHECKING

from npbench.api.arguments import Names, Paths, texts
from npbench.api.listing import Listing
from npbench.catalog.suites import Catalog
from npbench.errors import UsageError

if TYPE_CHECKING:
    import pandas as pd


def require_extra() -> None:
    if importlib.util.find_spec("yaml") is None:
        raise UsageError("models need PyYAML and MLPerf's LoadGen; pip install '.[infer]' in the clone")


def model_records(names: Names | None, suites: Paths | None) -> Listing:
    require_extra()
    from npbench.inference.finding import find_models

    models, problems = find_models(Catalog(texts(suites)), texts(names) or ["*"])
    found = [
        {
            "name": model.name,
            "suite": model.suite,
            "backends": sorted(model.manifest.backends),
            "description": model.manifest.description,
        }
        for model in models
    ]
    return found, problems


def list_models(names: Names | None = None, *, suites: Paths | None = None) -> "pd.DataFrame":
    """Models with the backends that their manifests have graphs for."""
    from npbench.reports.frames import frame

    records, problems = model_records(names, suites)
    table = frame(records, ("name", "suite", "backends", "description"))
    table.attrs = {"problems": problems}
    return table
