"""What this interpreter has installed. `importlib.metadata` would parse every package's whole README."""

import contextlib
import os
import platform
import re
import sys
from typing import Any


def describe() -> dict[str, Any]:
    """Names and versions only: where a package came from may hold a password."""
    versions: dict[str, str] = {}
    unindexed = []
    for folder in _metadata_folders():
        fields = _name_and_version(folder)
        name = re.sub(r"[-_.]+", "-", fields.get("Name", "")).lower()
        if name and "Version" in fields and name not in versions:
            versions[name] = fields["Version"]
            if _from_no_index(folder):
                unindexed.append(name)
    return {"python": platform.python_version(), "packages": versions, "unindexed": sorted(unindexed)}


def _metadata_folders() -> list[str]:
    found = []
    for folder in sys.path:
        with contextlib.suppress(OSError):
            names = [name for name in os.listdir(folder or ".") if name.endswith((".dist-info", ".egg-info"))]
            found += [os.path.join(folder, name) for name in sorted(names)]
    return found


def _name_and_version(folder: str) -> dict[str, str]:
    file = os.path.join(folder, "METADATA" if folder.endswith(".dist-info") else "PKG-INFO")
    fields: dict[str, str] = {}
    with contextlib.suppress(OSError), open(file if os.path.isdir(folder) else folder, "rb") as lines:
        for line in lines:
            if line.startswith((b"Name:", b"Version:")):
                key, _, value = line.decode(errors="replace").partition(":")
                fields[key] = value.strip()
            if len(fields) == 2:
                break
    return fields


def _from_no_index(folder: str) -> bool:
    """Whether it was installed from a folder, a file or a repository. Conda's builds only look so."""
    with contextlib.suppress(OSError):
        os.stat(os.path.join(folder, "direct_url.json"))
        with open(os.path.join(folder, "INSTALLER"), "rb") as installer:
            return installer.read().strip() != b"conda"
    return False
