"""Writing a folder as a zip or tar file, and unpacking a stranger's within limits."""

import contextlib
import gzip
import hashlib
import io
import os
import shutil
import stat
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Generator
from pathlib import Path, PurePosixPath
from typing import IO

from npbench import cache
from npbench.errors import UsageError, one_line

RESULTS = "results.db"
MAX_BYTES = 2**30
MAX_FILES = 10_000
MAX_DEPTH = 40
LIMITS = f"an archive may hold {MAX_BYTES // 2**30} GiB in {MAX_FILES:,} files"
_TARS = (".tar", ".tar.gz", ".tgz")
SUFFIXES = (".zip", *_TARS)
_CHUNK = 2**20

# A name, the size that it claims, and its content; None for a folder.
_Member = tuple[str, int, IO[bytes] | None]


def write(folder: Path, output: Path) -> None:
    """A tar file if the name says so, and else a zip file. An older file stays until the new one is whole."""
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    names = {path: path.relative_to(folder.parent).as_posix() for path in paths}
    with tempfile.TemporaryDirectory(dir=output.parent, prefix=".npbench-") as scratch:
        draft = Path(scratch, output.name)
        if output.name.endswith(_TARS):
            with tarfile.open(draft, "w") if output.suffix == ".tar" else tarfile.open(draft, "w:gz") as tar:
                for path, name in names.items():
                    tar.add(path, name)
        else:
            with zipfile.ZipFile(draft, "w", zipfile.ZIP_DEFLATED) as archive:
                for path, name in names.items():
                    archive.write(path, name)
        draft.replace(output)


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
        if path.stat().st_size > 2 * MAX_BYTES:
            raise ValueError(f"is too large: {LIMITS}")
        with path.open("rb") as stream:
            entry = cache.folder("archive", hashlib.file_digest(stream, "sha256").hexdigest(), compiled=False)
        target = entry / "content"
        if not target.exists():
            with tempfile.TemporaryDirectory(dir=entry) as scratch:
                _extract(path, Path(scratch, "content")).rename(target)
    except OSError as error:
        raise UsageError(f"{text}: cannot be unpacked: {error.strerror or error}") from None
    except ValueError as error:
        raise UsageError(f"{text}: {error}") from None
    except (zipfile.BadZipFile, tarfile.TarError, zlib.error, EOFError, RuntimeError) as error:
        raise UsageError(
            f"{text}: is not a whole zip or tar archive ({one_line(error, 80)}); "
            "fetch it again, or for a run in a database, name the run and give --db"
        ) from None
    return target.resolve()


def _extract(archive: Path, folder: Path) -> Path:
    """Plain files only, so no path can lead through a link. Neither library reads more than a member claims."""
    total = 0
    members = _zip_members(archive) if _starts(archive, b"PK") else _tar_members(archive)
    with contextlib.closing(members):
        for count, (name, size, content) in enumerate(members, 1):
            parts = PurePosixPath(name).parts
            if name.startswith("/") or ".." in parts or "\\" in name:
                raise ValueError(f"the entry {name!r} leads out of its folder, so nothing is unpacked")
            if len(parts) > MAX_DEPTH:
                raise ValueError(f"has folders more than {MAX_DEPTH} deep, so nothing is unpacked")
            total += max(size, 0)
            if total > MAX_BYTES or count > MAX_FILES:
                raise ValueError(f"is too large: {LIMITS}")
            if content is not None:
                (path := folder.joinpath(*parts)).parent.mkdir(parents=True, exist_ok=True)
                with content, path.open("wb") as file:
                    shutil.copyfileobj(content, file, _CHUNK)
    if found := _folder_in(folder):
        return found
    raise ValueError(f"holds no {RESULTS} with sources, so `npbench pack` did not write it")


def _folder_in(path: Path) -> Path | None:
    """An archive's own folder: this one, or the only one that was unpacked into it."""
    if not os.path.isdir(path):
        return None
    for pattern in (RESULTS, f"*/{RESULTS}"):
        found = [one.parent for one in path.glob(pattern) if os.path.isdir(one.with_name("sources"))]
        if len(found) == 1:
            return found[0]
    return None


def _zip_members(path: Path) -> Generator[_Member, None, None]:
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            if stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
                raise _not_plain(entry.filename)
            # The other methods' decompressors would expand a whole block in memory.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError(
                    f"the entry {entry.filename!r} is not deflated; unpack it and name its folder"
                )
            yield entry.filename, entry.file_size, None if entry.is_dir() else archive.open(entry)


def _tar_members(path: Path) -> Generator[_Member, None, None]:
    with (
        gzip.open(path) if _starts(path, b"\x1f\x8b") else path.open("rb") as stream,
        tarfile.open(fileobj=_Sipping(stream), mode="r:") as archive,
    ):
        for entry in archive:
            if not (entry.isreg() or entry.isdir()):
                raise _not_plain(entry.name)
            yield entry.name, entry.size, archive.extractfile(entry)


class _Sipping(io.BufferedReader):
    """`tarfile` reads a header into memory, whatever length it claims."""

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= 2 * _CHUNK or self.tell() > 2 * MAX_BYTES:
            raise ValueError(f"is too large: {LIMITS}")
        return super().read(size)


def _starts(path: Path, magic: bytes) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(magic)) == magic


def _not_plain(name: str) -> ValueError:
    return ValueError(f"the entry {name!r} is a link or a device, so nothing is unpacked")
