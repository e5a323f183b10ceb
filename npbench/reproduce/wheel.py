"""This npbench as a wheel. No index has it, and an installed copy has no project to build one from."""

import importlib.metadata
import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from wheel.wheelfile import WheelFile

from npbench.suites import needed_files
from npbench.suites.catalog import Catalog
from npbench.version import PACKAGE, VERSION, harness_digest

_BUILT_IN = ("bench_info", "benchmarks", "framework_info", "model_info")
_SUFFIXES = (".py", ".json", ".yml", ".html", ".css", ".js", ".typed")
_PROJECT = PACKAGE.parent / "pyproject.toml"


def version() -> str:
    """With a local part, which no index may serve: pip can take nothing but this wheel for it."""
    return f"{VERSION}+g{harness_digest()[:8]}"


def dependencies() -> list[Requirement]:
    """Those of its extras too, with their markers. In a checkout, installed metadata may be out of date."""
    if (PACKAGE / "builtin").is_dir():
        return [Requirement(text) for text in importlib.metadata.requires("npbench") or ()]
    project = tomllib.loads(_PROJECT.read_text(encoding="utf-8"))["project"]
    found = [Requirement(text) for text in project["dependencies"]]
    for extra, texts in project["optional-dependencies"].items():
        found += [Requirement(f"{text}{' and' if ';' in text else ';'} extra == '{extra}'") for text in texts]
    return found


def write(folder: Path) -> None:
    built_in = Catalog().built_in.root
    places = {"npbench": PACKAGE} | {f"npbench/builtin/{name}": built_in / name for name in _BUILT_IN}
    contents = {
        f"{place}/{path.relative_to(top).as_posix()}": path.read_bytes()
        for place, top in places.items()
        for path in sorted(top.rglob("*"))
        if (path.suffix in _SUFFIXES or path.name.startswith("LICENSE")) and needed_files.shareable(path, top)
    }
    stem = f"npbench-{version()}"
    about = _about() | {"licenses/LICENSE": _licence()}
    contents |= {f"{stem}.dist-info/{name}": text.encode() for name, text in about.items()}
    with WheelFile(folder / f"{stem}-py3-none-any.whl", "w") as wheel:
        for name, content in contents.items():
            wheel.writestr(name, content)


def _about() -> dict[str, str]:
    needs = dependencies()
    extras = {
        str(one.marker).rpartition("extra == ")[2].strip('"') for one in needs if "extra" in str(one.marker)
    }
    metadata = [
        *("Metadata-Version: 2.1", "Name: npbench", f"Version: {version()}", "Requires-Python: >=3.11"),
        *(f"Provides-Extra: {extra}" for extra in sorted(extras)),
        *(f"Requires-Dist: {one}" for one in needs),
    ]
    return {
        "METADATA": "\n".join(metadata) + "\n",
        "WHEEL": "Wheel-Version: 1.0\nGenerator: npbench\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        "entry_points.txt": "[console_scripts]\nnpbench = npbench.cli:main\n",
    }


def _licence() -> str:
    if (PACKAGE / "builtin").is_dir():
        return importlib.metadata.distribution("npbench").read_text("licenses/LICENSE") or ""
    return _PROJECT.with_name("LICENSE").read_text(encoding="utf-8")
