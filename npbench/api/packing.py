"""One run as one archive, which replays in another folder and environment."""

import contextlib
import json
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from npbench import cache
from npbench.api.arguments import DATABASE, PathLike, Paths, absolute, texts
from npbench.api.reproducing import archives, pins, readme, recorded, sources, wheel
from npbench.catalog import redaction
from npbench.catalog.suites import Catalog
from npbench.errors import UsageError
from npbench.reports import words
from npbench.reports.cells import is_baseline
from npbench.reports.privacy import Veil
from npbench.runner.harness import harness_digest
from npbench.store import extract, rows
from npbench.store.database import Store


def pack(
    run: str = "last", output: PathLike | None = None, *, db: PathLike = DATABASE, suites: Paths | None = None
) -> dict[str, Any]:
    """Write a run's results, sources and pinned requirements, with npbench itself, as one archive for `replay`.

    It is a tar file if `output` ends in .tar, .tar.gz or .tgz, and else a zip file. `suites` are folders that have
    moved since the run. Returns the `run`'s id, the `archive`'s path, its `files` and `bytes`, and `notes`.
    """
    with Store(db) as store:
        then = recorded.read(store, run)
        stored = extract.whole_run(store, then.id)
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
            with Store(folder / archives.RESULTS, write=True) as results:
                results.save(_unplaced(_redacted(stored, copier.secrets), then))
            notes += _write_requirements(then, folder)
            wheel.write(folder)
            if _borrows_baselines(then):
                notes.append(
                    "its NumPy times are another run's, and are not packed; `npbench run` takes its own"
                )
            if then.plan["harness"] != harness_digest():
                notes.append("npbench's own code has changed since the run; the archive holds today's")
            (folder / "README.md").write_text(readme.text(then, notes), encoding="utf-8")
            sizes = [path.stat().st_size for path in folder.rglob("*") if path.is_file()]
            _check_size(sum(sizes), len(sizes))
        except OSError as error:
            raise UsageError(
                f"{error.filename or scratch}: {error.strerror}; mend that, or set TMPDIR to pack in another folder"
            ) from None
        try:
            archives.write(folder, target)
        except OSError as error:
            raise UsageError(f"{target}: cannot be written: {error.strerror}; name another with -o") from None
    return {
        "run": then.id,
        "archive": str(target),
        "files": len(sizes),
        "bytes": target.stat().st_size,
        "notes": notes,
    }


def _borrows_baselines(then: recorded.Recorded) -> bool:
    own = {cell["benchmark"] for cell in then.cells if is_baseline(cell)}
    return any(cell["baseline_s"] and cell["benchmark"] not in own for cell in then.cells)


def _target(output: PathLike) -> Path:
    target = Path(absolute(output))
    if os.path.isdir(target) or os.fspath(output).endswith(os.sep):
        raise UsageError(f"{output}: is a folder; name a file, such as {Path(output, 'run.zip')}")
    if not os.path.isdir(target.parent):
        raise UsageError(f"{output}: the folder {target.parent} does not exist")
    if target.suffix in (".xz", ".bz2", ".zst", ".7z", ".gz") and not target.name.endswith(archives.SUFFIXES):
        raise UsageError(f"{output}: npbench does not write this format; end the name in .zip or .tar.gz")
    if os.path.exists(target) and not target.name.endswith(archives.SUFFIXES):
        raise UsageError(f"{output}: exists, and is not named like an archive; name another with -o")
    return target


class _Copier:
    """Takes each file from wherever it is still as the run had it: its folder, another suite, or the database."""

    def __init__(self, then: recorded.Recorded, stored: Sequence[rows.Row], suites: Sequence[Path]) -> None:
        self.then, self.suites = then, suites
        texts = (redaction.urls(row["text"]).encode() for row in stored)
        self.stored = {sources.digest_of(text, text=True): text for text in texts}
        self.secrets: list[str] = []  # of the descriptors' `env`
        self.notes: list[str] = []
        self.size = 0

    def copy(self, archive: Path) -> list[str]:
        changed = []
        for number, root in enumerate(self.then.roots):
            place = archive / recorded.place_in_archive(number, root)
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
                if sources.digest(root / name) == digest:
                    return root, name
        return None

    def _copy(self, root: Path, name: str, place: Path, shown: str) -> None:
        path = root / name
        if not (sources.is_text(path) or path.resolve().is_relative_to(root.resolve())):
            self.notes.append(
                f"left out {shown}, a link to data outside its folder; put a copy there to pack it"
            )
            return
        self.size += path.stat().st_size
        _check_size(self.size, 0)
        content = path.read_bytes()
        public = sources.published(path, content)
        if withheld := sources.withheld(path, content):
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
    if size > archives.LIMITS.size or count > archives.LIMITS.files:
        raise UsageError(
            f"the run's files are too many or too large: {archives.LIMITS}; pack a run with less data"
        )


def _redacted(stored: rows.Rows, secrets: Sequence[str]) -> rows.Rows:
    def clean(column: str, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        printed = column in ("reason", "output")
        return redaction.message(value, os.environ, secrets) if printed else redaction.urls(value)

    return {
        table: [{column: clean(column, value) for column, value in row.items()} for row in batch]
        for table, batch in stored.items()
    }


def _unplaced(stored: rows.Rows, then: recorded.Recorded) -> rows.Rows:
    """Without the run's folders, its hosts' names and what its workers printed: an archive is for strangers."""
    veil = Veil(rows.places(stored).values())
    places = {root.folder: Path("/", recorded.place_in_archive(n, root)) for n, root in enumerate(then.roots)}

    def alias(host: str) -> str:
        return host and cache.digest(then.id, host)

    def clean(table: str, row: rows.Row) -> rows.Row:
        new = {"host": alias(row["host"])} if "host" in row else {}
        if table == "hosts":
            new["id"] = f"{row['run']} {new['host']}"
        if table == "trials":
            new |= {"output": "", "reason": veil.values(row["reason"], message=True)}
        if table in ("runs", "hosts"):
            environment = json.loads(row["environment"])
            new |= rows.as_row({"environment": environment | {"host": alias(environment["host"])}})
        if table == "runs":
            old = json.loads(row["plan"])
            plan = recorded.relocated(old, places)
            new |= rows.as_row({"plan": plan | {"home": "" if plan["home"] == old["home"] else plan["home"]}})
        return row | new

    return {table: [clean(table, row) for row in batch] for table, batch in stored.items()}


def _write_requirements(then: recorded.Recorded, folder: Path) -> list[str]:
    software, *others = (place["environment"] for place in then.places.values())
    interpreters = then.interpreters
    ours = {cell["framework"] for cell in then.cells if cell["status"] != "unavailable"} - interpreters.keys()
    names = pins.needed(folder / "sources", ours, then.request.inference is not None)
    lines, left_out = pins.lines(software, names)
    # Unlike a path, a link is relative to the file that holds it.
    listed = {"requirements.txt": ["--find-links .", f"npbench=={wheel.version()}", *lines]}
    for framework, its in interpreters.items():
        listed[readme.requirements_of(framework)], more = pins.lines(its, its["packages"])
        left_out += more
    for name, lines in listed.items():
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    notes = [f"not pinned, since they came from no package index: {', '.join(left_out)}"] * bool(left_out)
    if any(pins.lines(other, names) != pins.lines(software, names) for other in others):
        notes.append("the cluster's hosts had different packages; the pins are those of the first")
    return notes
