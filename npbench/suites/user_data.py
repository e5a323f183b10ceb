"""The user's data folder. Unlike the cache, nothing in it is ever pruned."""

import os
from pathlib import Path


def data_folder() -> Path:
    if override := os.environ.get("NPBENCH_HOME"):
        return Path(override).expanduser().resolve()
    import platformdirs  # Workers import the catalog, and need not have this package.

    return platformdirs.user_data_path("npbench").resolve()
