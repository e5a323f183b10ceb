"""Unpacking a zip or tar archive that somebody else made, so that nothing lands outside its folder."""

import contextlib
import gzip
import io
import os
import shutil
import stat
import tarfile
import zipfile
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from npbench.errors import one_line

MAX_DEPTH = 40
_CHUNK = 2**20


class BadArchive(ValueError):
    """The message goes after the archive's name."""


class Damaged(BadArchive):
    """The file is cut short, or is no archive at all."""


@dataclass(frozen=True)
class Limits:
    size: int
    files: int

    def __str__(self) -> str:
        return f"an archive may hold {self.size / 2**30:g} GiB in {self.files:,} files"


# A name, the size that it claims, and a file's content, a link's target, or None for a folder.
_Member = tuple[str, int, IO[bytes] | str | None]


def extract(archive: Path, folder: Path, limits: Limits | None = None) -> None:
    """Unpack into a scratch `folder`, which the caller discards after a `BadArchive` or an `OSError`.

    With `limits`, links are refused too, and so are the compressions whose use of memory has no bound.
    """
    if limits and archive.stat().st_size > 2 * limits.size:
        raise _too_large(limits)
    total, links = 0, {}
    # By its start: a tar file that ends with a TorchScript file passes for a zip file.
    members = (_zip_members if _starts(archive, b"PK") else _tar_members)(archive, limits)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with contextlib.closing(members):
            for count, (name, size, content) in enumerate(members, 1):
                path = _place(name, folder)
                total += max(size, 0)  # Neither library reads more than a member claims.
                if limits and (total > limits.size or count > limits.files):
                    raise _too_large(limits)
                if content is not None:
                    path.parent.mkdir(parents=True, exist_ok=True)
                if isinstance(content, str):
                    links[path] = content
                elif content is not None:
                    with content, path.open("wb") as file:
                        shutil.copyfileobj(content, file, _CHUNK)
    except (BadArchive, OSError):
        raise
    except Exception as error:  # Each decompressor has errors of its own.
        raise Damaged(f"is not a whole zip or tar archive ({one_line(error, 80)})") from None
    # Last, when every folder exists, so that nothing is written through a link.
    for path, target in links.items():
        path.symlink_to(target)
    for path in links:
        if not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
            raise _leads_out(str(path.relative_to(folder)))


def _place(name: str, folder: Path) -> Path:
    parts = PurePosixPath(name).parts
    if name.startswith("/") or ".." in parts or "\\" in name:
        raise _leads_out(name)
    if len(parts) > MAX_DEPTH:
        raise BadArchive(f"has folders more than {MAX_DEPTH} deep, so nothing is unpacked")
    return folder.joinpath(*parts)


def _zip_members(path: Path, limits: Limits | None) -> Generator[_Member, None, None]:
    with zipfile.ZipFile(path) as archive:
        for entry in archive.infolist():
            if limits and stat.S_IFMT(entry.external_attr >> 16) not in (0, stat.S_IFREG, stat.S_IFDIR):
                raise _not_plain(entry.filename)
            if limits and entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise BadArchive(
                    f"the entry {entry.filename!r} is not deflated; unpack it and name its folder"
                )
            yield entry.filename, entry.file_size, None if entry.is_dir() else archive.open(entry)


def _tar_members(path: Path, limits: Limits | None) -> Generator[_Member, None, None]:
    with (
        gzip.open(path) if _starts(path, b"\x1f\x8b") else path.open("rb") as stream,
        tarfile.open(fileobj=_BoundedReader(stream, limits), mode="r:")
        if limits
        else tarfile.open(path) as archive,
    ):
        for entry in archive:
            if entry.isreg() or entry.isdir():
                yield entry.name, entry.size, archive.extractfile(entry)
            elif limits or not (entry.issym() or entry.islnk()):
                raise _not_plain(entry.name)
            elif entry.issym():
                yield entry.name, 0, entry.linkname
            else:  # A hard link's target is named from the archive's root.
                yield entry.name, 0, os.path.relpath(entry.linkname, os.path.dirname(entry.name) or ".")


class _BoundedReader(io.BufferedReader):
    """`tarfile` reads a header into memory, whatever length it claims."""

    def __init__(self, stream: io.BufferedIOBase, limits: Limits) -> None:
        super().__init__(stream)
        self.limits = limits

    def read(self, size: int | None = -1) -> bytes:
        if size is None or not 0 <= size <= 2 * _CHUNK or self.tell() > 2 * self.limits.size:
            raise _too_large(self.limits)
        return super().read(size)


def _starts(path: Path, magic: bytes) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(magic)) == magic


def _too_large(limits: Limits) -> BadArchive:
    return BadArchive(f"is too large: {limits}")


def _leads_out(name: str) -> BadArchive:
    return BadArchive(f"the entry {name!r} leads out of its folder, so nothing is unpacked")


def _not_plain(name: str) -> BadArchive:
    return BadArchive(f"the entry {name!r} is a link or a device, so nothing is unpacked")
