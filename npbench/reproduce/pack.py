"""One run as one archive, which replays in another folder and environment."""

import contextlib
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from npbench import redaction
from npbench.arguments import PathLike, Paths, absolute, texts
from npbench.errors import UsageError
from npbench.measure import source_files
from npbench.models.request import ModelRequest
from npbench.reproduce import (
    containerfile,
    packed_rows,
    packed_run,
    pinned_packages,
    readme,
    stored_run,
    wheel,
)
from npbench.results import words
from npbench.results.store import one_run, rows
from npbench.results.store.database import Store
from npbench.results.summaries import is_baseline
from npbench.suites.catalog import Catalog
from npbench.version import harness_digest


def pack(run: str, output: PathLike | None, db: PathLike, suites: Paths | None) -> dict[str, Any]:
    with Store(db) as store:
        then = stored_run.read(store, run)
        stored = one_run.whole_run(store, then.id)
    if not then.roots:
        raise UsageError(
            f"run {then.id} was stored without a list of its source files; replay it, and pack the replay"
        )
    target = _target(output or f"npbench-{then.id}.zip")
    with tempfile.TemporaryDirectory(prefix="npbench-") as scratch:
        folder = Path(scratch, f"npbench-{then.id}")
        try:
            copier = _Copier(then, stored["sources"], [suite.root for suite in Catalog(texts(suites)).suites])
            notes = copier.copy(folder)
            with Store(folder / packed_run.RESULTS, write=True) as results:
                results.save(packed_rows.for_strangers(stored, copier.secrets))
            notes += _write_requirements(then, folder)
            wheel.write(folder)
            if _borrows_baselines(then):
                notes.append(
                    "its NumPy times are another run's, and are not packed; `npbench run` measures both in one run"
                )
            if then.plan["harness"] != harness_digest():
                notes.append(
                    "npbench's own code has changed since the run; the archive holds the current code"
                )
            (folder / "README.md").write_text(readme.text(then, notes), encoding="utf-8")
            recipe = containerfile.text(then, folder / "sources")
            (folder / "Containerfile").write_text(recipe, encoding="utf-8")
            sizes = [path.stat().st_size for path in folder.rglob("*") if path.is_file()]
            _check_size(sum(sizes), len(sizes))
        except OSError as error:
            raise UsageError(
                f"{error.filename or scratch}: {error.strerror}; fix that, or set TMPDIR to pack in another folder"
            ) from None
        try:
            packed_run.write(folder, target)
        except OSError as error:
            raise UsageError(f"{target}: cannot be written: {error.strerror}; name another with -o") from None
    return {
        "run": then.id,
        "archive": str(target),
        "files": len(sizes),
        "bytes": target.stat().st_size,
        "notes": notes,
    }


def _borrows_baselines(then: stored_run.StoredRun) -> bool:
    own = {cell["benchmark"] for cell in then.cells if is_baseline(cell)}
    return any(cell["baseline_s"] and cell["benchmark"] not in own for cell in then.cells)


def _target(output: PathLike) -> Path:
    target = Path(absolute(output))
    if os.path.isdir(target) or os.fspath(output).endswith(os.sep):
        raise UsageError(f"{output}: is a folder; name a file, such as {Path(output, 'run.zip')}")
    if not os.path.isdir(target.parent):
        raise UsageError(f"{output}: the folder {target.parent} does not exist")
    if target.suffix in (".xz", ".bz2", ".zst", ".7z", ".gz") and not target.name.endswith(
        packed_run.SUFFIXES
    ):
        raise UsageError(f"{output}: npbench does not write this format; end the name in .zip or .tar.gz")
    if os.path.exists(target) and not target.name.endswith(packed_run.SUFFIXES):
        raise UsageError(f"{output}: exists, and is not named like an archive; name another with -o")
    return target


class _Copier:
    """Takes each file from wherever it is still as the run had it: its folder, another suite, or the database."""

    def __init__(
        self, then: stored_run.StoredRun, stored: Sequence[rows.SourceRow], suites: Sequence[Path]
    ) -> None:
        self.then, self.suites = then, suites
        texts = (redaction.urls(row["text"]).encode() for row in stored)
        self.stored = {source_files.digest_of(text, text=True): text for text in texts}
        self.secrets: list[str] = []  # of the descriptors' `env`
        self.notes: list[str] = []
        self.size = 0

    def copy(self, archive: Path) -> list[str]:
        changed = []
        for number, root in enumerate(self.then.roots):
            place = archive / stored_run.place_in_archive(number, root)
            if not root.files:  # Another suite extends it, so it has to be there.
                _write(place / "bench_info" / ".keep", b"")
            for name, digest in root.files.items():
                if found := self._find(Path(root.folder), name, digest):
                    self._copy(*found, place, f"{root.name}/{name}")
                elif digest in self.stored:
                    _write(place / name, self.stored[digest])
                    self.notes.append(
                        f"{root.name}/{name} has changed since; the archive holds the run's text"
                    )
                else:
                    changed.append(Path(root.folder, name))
        if changed:
            others = f" and {words.count(len(changed) - 1, 'other file')}" * (len(changed) > 1)
            raise UsageError(
                f"{changed[0]}{others}: changed or gone since run {self.then.id}; restore that, "
                "name a moved suite with --suite, or replay the run and pack the replay"
            )
        return self.notes

    def _find(self, folder: Path, name: str, digest: str) -> tuple[Path, str] | None:
        for root in (folder, *self.suites):
            with contextlib.suppress(OSError):
                if source_files.digest(root / name) == digest:
                    return root, name
        return None

    def _copy(self, root: Path, name: str, place: Path, shown: str) -> None:
        path = root / name
        if not (source_files.is_text(path) or path.resolve().is_relative_to(root.resolve())):
            self.notes.append(
                f"left out {shown}, a link to data outside its folder; put a copy there to pack it"
            )
            return
        self.size += path.stat().st_size
        _check_size(self.size, 0)
        content = path.read_bytes()
        public = source_files.published(path, content)
        if withheld := source_files.withheld(path, content):
            self.secrets += withheld.values()
            self.notes.append(
                f'left out of the "env" of {shown}, as they may be secret: {", ".join(withheld)}; '
                "set those that matter in the shell that replays"
            )
        elif public != content:
            self.notes.append(f"took the credentials out of a URL in {shown}")
        _write(place / name, public)


def _write(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def _check_size(size: int, count: int) -> None:
    if size > packed_run.LIMITS.size or count > packed_run.LIMITS.files:
        raise UsageError(
            f"the run's files are too many or too large: {packed_run.LIMITS}; pack a run with less data"
        )


def _write_requirements(then: stored_run.StoredRun, folder: Path) -> list[str]:
    software, *others = (place["environment"] for place in then.places.values())
    interpreters = then.interpreters
    ours = {cell["framework"] for cell in then.cells if cell["status"] != "unavailable"} - interpreters.keys()
    names = pinned_packages.needed(folder / "sources", ours, isinstance(then.request, ModelRequest))
    lines, left_out = pinned_packages.lines(software, names)
    # Unlike a path, a link is relative to the file that holds it.
    listed = {"requirements.txt": ["--find-links .", f"npbench=={wheel.version()}", *lines]}
    for framework, its in interpreters.items():
        listed[readme.requirements_of(framework)], more = pinned_packages.lines(its, its["packages"])
        left_out += more
    for name, lines in listed.items():
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    notes = [f"not pinned, since they came from no package index: {', '.join(left_out)}"] * bool(left_out)
    for framework, its in interpreters.items():
        if image := its.get("image"):
            notes.append(f"{framework} ran in the image {image['name']}, which is not packed")
    if any(pinned_packages.lines(other, names) != pinned_packages.lines(software, names) for other in others):
        notes.append("the cluster's hosts had different packages; the pins are those of the first")
    return notes
