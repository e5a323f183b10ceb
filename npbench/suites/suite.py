"""One suite: its folders, its `suite.json`, and where it came from."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from npbench.errors import UsageError
from npbench.suites import descriptors

FOLDERS = {"benchmark": "bench_info", "framework": "framework_info", "model": "model_info"}


@dataclass(frozen=True)
class Origin:
    """How a suite got here: with npbench, by `--suite`, by `suite add` (folder or git), or in a package."""

    kind: Literal["builtin", "given", "folder", "git", "package"] = "given"
    source: str = ""  # the folder, the URL without credentials, or the package and its version
    revision: str = ""  # as it was asked for
    commit: str = ""


@dataclass(frozen=True)
class Suite:
    name: str
    root: Path
    extends: tuple[str, ...] = ()
    id: str = ""
    license: str = ""
    description: str = ""
    known_failures: tuple[dict[str, str], ...] = field(default=(), compare=False)
    origin: Origin = Origin()

    @property
    def shared(self) -> bool:
        """Whether it is there without having been named on this command line, and is not ours."""
        return self.origin.kind not in ("builtin", "given")

    @property
    def foreign(self) -> bool:
        """Whether it is laid out as an NPBench checkout."""
        return (self.root / "npbench" / "benchmarks").is_dir()

    @property
    def kernels(self) -> Path:
        return self.root / "npbench" / "benchmarks" if self.foreign else self.root / "benchmarks"

    def descriptors(self, kind: str) -> dict[str, Path]:
        suffixes = (".yml", ".yaml") if kind == "model" else (".json",)
        paths = sorted((self.root / FOLDERS[kind]).glob("[!.]*"))
        return {path.stem: path for path in paths if path.suffix in suffixes}

    def is_called(self, *names: str) -> bool:
        return self.name in names or (bool(self.id) and self.id in names)

    def is_same(self, other: "Suite") -> bool:
        """Whether `other` is this suite, or another copy of it."""
        return self.root == other.root or self.name == other.name or (bool(self.id) and self.id == other.id)


def open_suite(folder: str | os.PathLike[str], default_name: str = "") -> Suite:
    root = Path(os.path.realpath(os.path.expanduser(folder)))
    if not os.path.isdir(root):
        raise UsageError(f"{folder}: no such suite folder")
    if not any(os.path.exists(root / part) for part in (*FOLDERS.values(), "benchmarks", "suite.json")):
        raise UsageError(
            f"{folder}: is not a suite: it has no bench_info/, framework_info/, model_info/ or benchmarks/"
        )
    if root.name == "npbench" and (root.parent / "bench_info").is_dir():
        raise UsageError(f"{folder}: is the package inside a checkout; name the checkout, {root.parent}")
    info = descriptors.read(root / "suite.json", "suite") if os.path.exists(root / "suite.json") else {}
    return Suite(
        info.get("name", default_name or root.name),
        root,
        tuple(info.get("extends", ())),
        info.get("id", ""),
        info.get("license", info.get("licence", "")),
        info.get("description", ""),
        tuple(info.get("known_failures", ())),
        Origin("given", str(root)),
    )
