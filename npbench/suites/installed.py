"""The suites that are there without `--suite`: those that were added, and those of installed packages.

Finding them runs none of their code, and one that cannot be opened is set aside with the reason.
"""

import contextlib
import importlib.util
import json
import os
import sys
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from npbench import files
from npbench.errors import UsageError
from npbench.suites.suite import Origin, Suite, open_suite
from npbench.suites.user_data import data_folder

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

ENTRY_POINTS = "npbench.suites"
# What results call the built-in suite, and a user's own file.
RESERVED = ("builtin", "script")


@dataclass(frozen=True)
class Broken:
    """A suite that cannot be opened."""

    name: str
    origin: Origin
    cause: str

    def __str__(self) -> str:
        steps = {
            "package": f"reinstall or uninstall {self.origin.source}",
            "git": "see `npbench suite update` or `remove`",
        }
        step = steps.get(self.origin.kind, "fix it, or see `npbench suite remove`")
        return f'the suite "{self.name}" is left out: {self.cause}; {step}'


def record_path(name: str) -> Path:
    return data_folder() / "added" / f"{name}.json"


def clone_path(name: str) -> Path:
    return data_folder() / "clones" / name


def remember(name: str, origin: Origin, added: float) -> None:
    path = record_path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    files.write(path, json.dumps({"added": added, "origin": asdict(origin)}, indent=2))


def records() -> dict[str, tuple[float, Origin | None]]:
    """When each suite was added and from where, the oldest first. A damaged record has no origin."""
    found: dict[str, tuple[float, Origin | None]] = {}
    folder = data_folder() / "added"
    for path in sorted(folder.glob("[!.]*.json")) if os.path.isdir(folder) else ():
        try:
            record = json.loads(path.read_bytes())
            found[path.stem] = float(record["added"]), Origin(**record["origin"])
        except (OSError, ValueError, TypeError, KeyError):
            found[path.stem] = 0.0, None
    return dict(sorted(found.items(), key=lambda item: item[1][0]))


def find() -> list[Suite | Broken]:
    """Those that were added, the oldest first, and then those of packages."""
    found = [_added(name, origin) for name, (_, origin) in records().items()]
    for entry in _entry_points():
        suite = _installed(entry)
        if isinstance(suite, Suite):
            twin = next((one for one in found if isinstance(one, Suite) and one.is_same(suite)), None)
            if (
                twin and twin.origin.kind != "package"
            ):  # A maintainer's working copy stands in for the release.
                continue
            if twin or suite.name in RESERVED:
                suite = Broken(suite.name, suite.origin, "another suite has its name or id")
        found.append(suite)
    return found


def _added(name: str, origin: Origin | None) -> Suite | Broken:
    if origin is None:
        return Broken(name, Origin("folder"), f"{record_path(name)} is damaged")
    try:
        suite = open_suite(clone_path(name) if origin.kind == "git" else str(origin.source))
    except UsageError as error:
        return Broken(name, origin, str(error))
    return replace(suite, name=name, origin=origin)


def _entry_points() -> list["EntryPoint"]:
    """`importlib.metadata.entry_points` parses those of every package, which would slow every command."""
    registering: dict[str, str] = {}
    for folder in sys.path:
        for name in _metadata_names(folder):
            with (
                contextlib.suppress(OSError),
                open(os.path.join(folder, name, "entry_points.txt"), "rb") as file,
            ):
                if f"[{ENTRY_POINTS}]".encode() in file.read():
                    registering.setdefault(
                        name.partition("-")[0].removesuffix(".egg"), os.path.join(folder, name)
                    )
    if not registering:
        return []
    from importlib.metadata import Distribution

    packages = map(Distribution.at, registering.values())
    found = [entry for package in packages for entry in package.entry_points.select(group=ENTRY_POINTS)]
    return sorted(found, key=lambda entry: entry.name)


def _metadata_names(folder: str) -> list[str]:
    try:
        return [name for name in os.listdir(folder or ".") if name.endswith((".dist-info", ".egg-info"))]
    except OSError:
        return []


def _installed(entry: "EntryPoint") -> Suite | Broken:
    origin = Origin("package", f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.value)
    try:
        return replace(open_suite(_package_folder(entry.value), entry.name), origin=origin)
    except UsageError as error:
        return Broken(entry.name, origin, str(error))


def _package_folder(value: str) -> Path:
    """The folder of `package.sub` or `package:sub`. Asking for a dotted name's spec would import its parents."""
    top, *inner = (part.strip() for part in value.replace(":", ".").split("."))
    try:
        spec = importlib.util.find_spec(top)
    except (ImportError, ValueError):
        spec = None
    for location in (spec.submodule_search_locations or ()) if spec else ():
        if os.path.isdir(folder := Path(location, *inner)):
            return folder
    raise UsageError(f'its entry point must name a package\'s folder, and "{value}" is none')
