"""The files behind a run, as its row records them and as an archive carries them."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from npbench import redaction
from npbench.measure.plan import Plan
from npbench.suites import needed_files
from npbench.suites.catalog import Catalog

# Reading a larger one would hold up every run, so its size stands for it.
_DIGESTED_BYTES = 2**28
_TEXTS = (".py", ".yml", ".yaml")


@dataclass(frozen=True)
class Root:
    """A suite's folder or a script's, and the digests of the files that a run needed of it."""

    folder: str
    suite: str | None
    built_in: bool
    files: dict[str, str]

    @property
    def name(self) -> str:
        return self.suite or "script"


def record(plan: Plan) -> list[Root]:
    """The suites in the catalog's order, with those that they extend, and then other folders."""
    needed = needed_files.needed(plan.work.subjects, [column.framework for column in plan.columns])
    catalog = Catalog(plan.work.suites)
    for path in plan.work.other_files:
        holders = [root for root in (*needed, *(one.root for one in catalog.suites)) if root in path.parents]
        needed.setdefault(max(holders, key=lambda root: len(root.parts), default=path.parent), []).append(
            path
        )
    used = [suite for suite in catalog.suites if suite.root in needed]
    for suite in used:  # It grows.
        used += [other for other in catalog.suites if other not in used and other.is_called(*suite.extends)]
    names: dict[Path, str | None] = {suite.root: suite.name for suite in catalog.suites if suite in used}
    roots = []
    for folder, name in (names | {folder: None for folder in needed if folder not in names}).items():
        paths = needed.get(folder) or list(folder.glob("suite.json"))
        digests = {path.relative_to(folder).as_posix(): digest(path) for path in paths}
        roots.append(Root(str(folder), name, folder == catalog.built_in.root, digests))
    return roots


def digest(path: Path) -> str:
    """Of what may be published of a file, so that it gives no secret away and holds in an archive too."""
    if (size := path.stat().st_size) > _DIGESTED_BYTES:
        return f"{size} bytes"
    return digest_of(published(path, path.read_bytes()), is_text(path))


def digest_of(content: bytes, text: bool) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n") if text else content).hexdigest()[:16]


def published(path: Path, content: bytes) -> bytes:
    """A file's content without the secrets in its URLs and in its `env`. Data is left as it is."""
    if not is_text(path):
        return content
    if withheld(path, content):
        values = json.loads(content)
        info = _unwrapped(values)
        info["env"] = redaction.shareable(info["env"])
        content = json.dumps(values, indent=2).encode()
    return redaction.urls(content.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def withheld(path: Path, content: bytes) -> dict[str, str]:
    """The variables of a framework's or a backend's descriptor that cannot be published as they are."""
    if not may_have_env(path):
        return {}
    try:
        values = json.loads(content)
        env = _unwrapped(values).get("env", {})
        kept = redaction.shareable(env)
    except (ValueError, AttributeError):  # It has been broken since the run, and its digest says so.
        return {}
    return {name: str(value) for name, value in env.items() if kept.get(name) != str(value)}


def may_have_env(path: Path) -> bool:
    return path.match("framework_info/*.json") or path.match("model_info/backends/*.json")


def _unwrapped(values: Any) -> Any:
    return next(
        (values[key] for key in ("framework", "backend") if isinstance(values.get(key), dict)), values
    )


def is_text(path: Path) -> bool:
    return (
        path.suffix in _TEXTS
        or path.name == "suite.json"
        or path.match("*_info/*.json")
        or may_have_env(path)
    )
