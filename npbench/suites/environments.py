"""Which interpreter runs a framework, and where `doctor --install` keeps the environments that it makes."""

import os
import sys
from pathlib import Path
from typing import Any

from npbench import cache
from npbench.records import FrameworkSpec
from npbench.suites.user_data import data_folder

# In every environment that we made: empty while it is being made, and then what was installed.
MARKER = "npbench-requirements.txt"
BACKEND = "backend:"  # before a name, since a model's backend may be called as a framework is
_IN_AN_IMAGE = "python3"


def installed_as(spec: FrameworkSpec) -> str:
    """Its name in `doctor --install`."""
    return BACKEND + spec.info["backend"] if spec.is_backend else spec.name


def interpreter(spec: FrameworkSpec) -> str:
    """The descriptor's `python`, as a command or an absolute path; else our own. With an `image`, it is the image's."""
    if "image" in spec.info:
        return spec.info.get("python", _IN_AN_IMAGE)
    if "python" not in spec.info:
        return sys.executable
    python = os.path.expanduser(spec.info["python"])
    return os.path.join(spec.root, python) if os.sep in python else python


def managed(name: str, info: dict[str, Any]) -> Path:
    """The place in the data folder for this descriptor. Other pins are another environment."""
    return data_folder() / "environments" / name / cache.digest(info.get("requires"), info.get("python"))[:12]


def resolved(name: str, info: dict[str, Any]) -> dict[str, Any]:
    """The descriptor, whose `python` is that of its managed environment if there is a finished one."""
    if "image" in info:
        return {"python": _IN_AN_IMAGE} | info
    folder = managed(name, info)
    finished = os.path.isfile(folder / MARKER) and os.path.getsize(folder / MARKER) > 0
    return info | {"python": str(folder / "bin" / "python")} if finished else info
