"""A packed run as a zip or tar file: writing one, and finding the results in one."""

import hashlib
import os
import tarfile
import tempfile
import zipfile
from pathlib import Path

from npbench import archives, cache, files
from npbench.errors import UsageError

RESULTS = "results.db"
LIMITS = archives.Limits(size=2**30, files=10_000)
_TARS = (".tar", ".tar.gz", ".tgz")
SUFFIXES = (".zip", *_TARS)


def write(folder: Path, output: Path) -> None:
    """A tar file if the name says so, and else a zip file. An older file stays until the new one is whole."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    names = {path: path.relative_to(folder.parent).as_posix() for path in paths}
    with files.replacing(output) as draft:
        if output.name.endswith(_TARS):
            with tarfile.open(draft, "w") if output.suffix == ".tar" else tarfile.open(draft, "w:gz") as tar:
                for path, name in names.items():
                    tar.add(path, name)
        else:
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
                for path, name in names.items():
                    archive.write(path, name)


def is_archive(text: str) -> bool:
    """Whether the user means an archive, or the folder unpacked from one, and not a run's name."""
    path = Path(os.path.expanduser(text))
    return os.path.isfile(path) or text.endswith(SUFFIXES) or _folder_in(path) is not None


def unpacked(text: str) -> Path:
    """The folder with the archive's results. A file is unpacked in the cache, where its replay can find it again."""
    path = Path(os.path.expanduser(text)).absolute()
    if folder := _folder_in(path):
        return folder.resolve()
    try:
        if path.stat().st_size > 2 * LIMITS.size:  # Before the digest, which would take long.
            raise UsageError(f"{text}: is too large: {LIMITS}")
        with path.open("rb") as stream:
            entry = cache.folder("archive", hashlib.file_digest(stream, "sha256").hexdigest(), compiled=False)
        target = entry / "content"
        if not target.exists():
            with tempfile.TemporaryDirectory(dir=entry) as scratch:
                archives.extract(path, Path(scratch, "content"), LIMITS)
                if not (folder := _folder_in(Path(scratch, "content"))):
                    raise UsageError(
                        f"{text}: holds no {RESULTS} with sources, so `npbench pack` did not write it"
                    )
                folder.rename(target)
    except OSError as error:
        raise UsageError(f"{text}: cannot be unpacked: {error.strerror or error}") from None
    except archives.Damaged as error:
        raise UsageError(
            f"{text}: {error}; fetch it again, or for a run in a database, name the run and give --db"
        ) from None
    except archives.BadArchive as error:
        raise UsageError(f"{text}: {error}") from None
    return target.resolve()


def _folder_in(path: Path) -> Path | None:
    """An archive's own folder: this one, or the only one that was unpacked into it."""
    if not os.path.isdir(path):
        return None
    for pattern in (RESULTS, f"*/{RESULTS}"):
        found = [one.parent for one in path.glob(pattern) if os.path.isdir(one.with_name("sources"))]
        if len(found) == 1:
            return found[0]
    return None
