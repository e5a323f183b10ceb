"""The packages that a run needed, at the versions that it had, in a form that pip can install."""

import contextlib
import importlib.metadata
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import InvalidVersion, Version

from npbench.reproduce import wheel
from npbench.suites import backends, descriptors, needed_files, requirements

_TOOLS = ("npbench", "pip")
_HOOK_IMPORT = re.compile(r"^\s+(?:import|from) (\w+)", re.MULTILINE)
_SECTION = r"(?m)^( +){}:.*\n(?:\1 .*\n|[ \t]*\n)*"


def needed(sources: Path, frameworks: Collection[str], infer: bool) -> set[str]:
    """What npbench, these frameworks and the files under `sources` depend on.

    An environment holds much else, which may be large or impossible to install.
    """
    # Our backends are named like our extras.
    extras = {"infer", *(name.replace("_", "-") for name in frameworks)} if infer else set()
    wanted: list[Requirement] = []
    modules = {name for path in sources.rglob("*.py") for name in needed_files.imported(path)}
    for manifest in sources.rglob("*.y*ml"):
        text = manifest.read_text("utf-8", "replace")
        for name in backends.BUILT_IN.keys() - {name.removesuffix("_gpu") for name in frameworks}:
            text = re.sub(_SECTION.format(name), "", text)  # Its `build` hook has not run.
        modules |= set(_HOOK_IMPORT.findall(text))
    for path in sources.glob("*/*/framework_info/*.json"):
        if path.stem in frameworks:
            info = descriptors.read(path, "framework")
            ours = info["class"].removesuffix("Framework").lower()  # Our classes are named like our extras.
            extras |= {ours, f"{ours}-{info['arch']}"}
            wanted += [one for choices in requirements.parse(info).packages for one in choices]
            modules |= {
                re.split("[.:]", name)[0] for name in (path.stem, info["class"], info.get("array_module", ""))
            }
    providers = importlib.metadata.packages_distributions()
    wanted += [Requirement(name) for module in modules for name in providers.get(module, ()) if name]
    return _closure([("npbench", extras), *((one.name, one.extras) for one in wanted)])


def lines(software: Mapping[str, Any], names: Iterable[str]) -> tuple[list[str], list[str]]:
    """The lines of a requirements file for those of `names` that `software` had, and those it cannot pin."""
    found, left_out = [], []
    for name in sorted(set(names) & software["packages"].keys() - set(_TOOLS)):
        version = software["packages"][name]
        public = _public(version)
        # An index's package of that name may be a stranger's.
        if public is None or name in software["unindexed"]:
            left_out.append(f"{name} {version}")
            found.append(
                f"# {name} {version} came from a folder, a file or a repository: install it yourself"
            )
        else:
            found.append(f"{name}=={public}" + f"  # the run had the build {version}" * (public != version))
    return found, left_out


def _public(version: str) -> str | None:
    """Without a local part such as `+cpu`, which PyPI does not serve."""
    try:
        Version(version)
    except InvalidVersion:
        return None
    return version.partition("+")[0]


def _closure(waiting: list[tuple[str, set[str]]]) -> set[str]:
    seen: set[tuple[str, str]] = set()
    while waiting:
        name, extras = waiting.pop()
        for extra in ("", *extras):
            if (key := (canonicalize_name(name), extra)) not in seen:
                seen.add(key)
                waiting += [(one.name, one.extras) for one in _dependencies(*key)]
    return {name for name, _ in seen}


def _dependencies(name: str, extra: str) -> Iterator[Requirement]:
    # If it has been removed since the run, pip will find out what it needs.
    with contextlib.suppress(importlib.metadata.PackageNotFoundError, ValueError):
        found = (
            wheel.dependencies()
            if name == "npbench"
            else map(Requirement, importlib.metadata.requires(name) or ())
        )
        yield from (one for one in found if one.marker is None or one.marker.evaluate({"extra": extra}))
