"""Adding, listing, updating and removing suites. None of this runs their code."""

import contextlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from npbench import redaction
from npbench.errors import UsageError, suggestion
from npbench.locks import locked
from npbench.suites import installed
from npbench.suites.catalog import Catalog
from npbench.suites.git import Remote, has_edits
from npbench.suites.suite import FOLDERS, Origin, Suite, open_suite
from npbench.suites.user_data import data_folder

# It names a file, and stands in `suite:name`, `a,b` and `NAME@REV`.
_NAME = re.compile(r"(?![.-])[^/\\:,@\x00-\x1f]{1,60}")


def add(source: str, name: str | None = None) -> tuple[Suite, list[str]]:
    """Add a folder where it lies, or a clone of `URL[@REV]`. Returns the suite, and what its user should know."""
    if not source.strip():  # An unset variable must not add the current folder.
        raise UsageError("suite add: the source is empty; give a folder or a git URL")
    remote = Remote.parse(source)
    with _exclusively():
        if remote is None:
            folder = open_suite(source)
            suite = _named(replace(folder, origin=Origin("folder", str(folder.root))), name)
            _remember(suite)
        else:
            suite = _fetch(remote, name)
    notes = _notes(suite.name)
    if remote is not None and remote.url != remote.public:
        notes.append(
            "the URL's credentials were not kept; to update, add it again or use git's credential helper"
        )
    return suite, notes


def update(text: str) -> tuple[Origin, Suite, list[str]]:
    """Fetch `NAME` again, or move it to `NAME@REV`. Returns its former origin, and then as `add` does."""
    wanted, at, revision = text.partition("@")
    with _exclusively():
        name, before = _added(wanted, "upgrade")
        if before is None:
            raise UsageError(f"{installed.record_path(name)}: is damaged; remove the suite and add it again")
        if before.kind == "git":
            suite = _fetch(Remote(before.source, before.source, revision if at else before.revision), name)
        elif at:
            raise UsageError(f'"{name}" is the folder {before.source}, which has no revision to choose')
        else:
            suite = Catalog().suite(name)
    return before, suite, _notes(name)


def remove(text: str) -> tuple[str, list[str]]:
    """Forget a suite and delete our clone of it. A folder that was added stays as it is."""
    with _exclusively():
        name, _ = _added(text, "uninstall")
        _check_unedited(name)
        known = set(Catalog().notes)
        installed.record_path(name).unlink()
        if installed.clone_path(name).exists():
            shutil.rmtree(installed.clone_path(name))
    return name, [note for note in Catalog().notes if note not in known]


def suite_records(catalog: Catalog) -> list[dict[str, Any]]:
    """Every suite, the one whose names win first, and then those that cannot be opened."""
    broken = [
        record(Suite(one.name, Path(os.devnull), origin=one.origin)) | {"folder": "", "problem": one.cause}
        for one in catalog.broken
    ]
    return [record(suite) for suite in reversed(catalog.suites)] + broken


def record(suite: Suite) -> dict[str, Any]:
    return {
        **{key: getattr(suite, key) for key in ("name", "id", "license", "description")},
        "extends": list(suite.extends),
        **asdict(suite.origin),
        "folder": str(suite.root),
        **{f"{kind}s": len(suite.descriptors(kind)) for kind in FOLDERS},
        "known_failures": list(suite.known_failures),
        "problem": "",
    }


@contextlib.contextmanager
def _exclusively() -> Iterator[None]:
    try:
        data_folder().mkdir(parents=True, exist_ok=True)
        with locked(data_folder() / "suites.lock"):
            yield
    except OSError as error:
        place = error.filename or data_folder()
        raise UsageError(
            f"{place}: {error.strerror}; NPBENCH_HOME names another folder for added suites"
        ) from None


def _fetch(remote: Remote, name: str | None) -> Suite:
    """Clone beside the place, so that a failure leaves what was there."""
    with tempfile.TemporaryDirectory(dir=data_folder(), prefix=".draft-") as scratch:
        draft = Path(scratch, "clone")
        origin = Origin("git", remote.public, remote.revision, remote.clone(draft))
        try:
            opened = open_suite(draft, remote.name)
        except UsageError as error:
            raise UsageError(str(error).replace(str(draft), remote.public)) from None
        suite = _named(replace(opened, origin=origin), name)
        _check_unedited(suite.name)
        place = installed.clone_path(suite.name)
        place.parent.mkdir(exist_ok=True)
        with contextlib.ExitStack() as undo:
            if place.exists():
                undo.callback(place.rename(Path(scratch, "former")).rename, place)
            undo.callback(draft.rename(place).rename, draft)
            _remember(suite)
            undo.pop_all()
    return replace(suite, root=place)


def _named(suite: Suite, name: str | None) -> Suite:
    """The suite under the name that it will keep. Adding a source again replaces it."""
    source = (suite.origin.kind, suite.origin.source)
    again = [
        old
        for old, (_, origin) in installed.records().items()
        if origin and (origin.kind, origin.source) == source
    ]
    if again and name not in (None, *again) and suite.origin.kind == "folder":
        raise UsageError(f'{suite.root}: is added already as "{again[0]}"; remove that first')
    suite = replace(suite, name=next(iter(again), suite.name) if name is None else name)
    start = f"{suite.origin.source}: cannot be added"
    if not _NAME.fullmatch(suite.name) or suite.name in installed.RESERVED:
        rule = (
            "is reserved"
            if suite.name in installed.RESERVED
            else "must be 1 to 60 characters without / \\ : , @"
        )
        raise UsageError(f'{start}: the name "{suite.name}" {rule}; choose another with --name')
    if suite.root == Catalog().built_in.root:
        raise UsageError(f"{start}: it is the built-in suite")
    for other in installed.find():
        if other.origin.kind == "package" or other.name == suite.name and other.name in again:
            continue
        if other.name.casefold() == suite.name.casefold():  # Some file systems cannot tell them apart.
            step = "remove that, or choose another with --name"
            raise UsageError(f'{start}: {other.origin.source} has the name "{other.name}"; {step}')
        if isinstance(other, Suite) and suite.id and other.id == suite.id:
            step = "remove that, or use this one with --suite"
            raise UsageError(f'{start}: the suite "{other.name}" has its id "{suite.id}"; {step}')
    return suite


def _remember(suite: Suite) -> None:
    added, _ = installed.records().get(suite.name, (time.time(), None))
    installed.remember(suite.name, suite.origin, added)


def _added(text: str, verb: str) -> tuple[str, Origin | None]:
    """The added suite with this name, id or source."""
    records, catalog = installed.records(), Catalog()
    suite = next((one for one in reversed(catalog.suites) if one.is_called(text)), None)
    names = [text, suite.name if suite else ""]
    places = (text, os.path.realpath(os.path.expanduser(text)))
    names += [name for name, (_, origin) in records.items() if origin and origin.source in places]
    if found := next((name for name in names if name in records), None):
        return found, records[found][1]
    if suite is catalog.built_in:
        raise UsageError(f'the suite "{text}" comes with npbench; only added suites are updated or removed')
    if other := suite or next((one for one in catalog.broken if one.name == text), None):
        raise UsageError(f'the suite "{text}" comes with {other.origin.source}; {verb} that package instead')
    hint = suggestion(text, records, "see `npbench suite list`")
    raise UsageError(f'no added suite is called "{redaction.urls(text)}"{hint}')


def _check_unedited(name: str) -> None:
    place = installed.clone_path(name)
    _, origin = installed.records().get(name, (0, None))
    if has_edits(place, origin.commit if origin else ""):
        raise UsageError(
            f"{place}: has edits, new files or commits that would be lost; move the folder away or delete it"
        )


def _notes(name: str) -> list[str]:
    catalog = Catalog()
    suite = catalog.suite(name)
    notes = [note for note in catalog.notes if note.startswith(str(suite.root / "suite.json"))]
    for kind, select in (("benchmark", catalog.benchmarks), ("framework", catalog.frameworks)):
        if suite.descriptors(kind):
            notes += select([f"{name}:*"]).problems
        if hidden := [one for one in catalog.hidden(kind) if one.startswith(f"{name}:")]:
            notes.append(
                f"other suites already use the names of {len(hidden)} of its {kind}s; write {hidden[0]} for its own"
            )
    return notes
