"""A run's source files as one archive, known by its digest, and their places once a host has unpacked it."""

import dataclasses
import hashlib
import io
import os
import tempfile
import zipfile
from pathlib import Path

from npbench import archives, cache
from npbench.errors import UsageError
from npbench.measure import images
from npbench.measure.columns import Column
from npbench.measure.work import Work
from npbench.records import FrameworkSpec, ModelSpec, Subject, Variant
from npbench.suites import backends, descriptors, environments, needed_files

MAX_BYTES = 2**30


def write(work: Work) -> tuple[str, bytes]:
    """The digest and the archive. Files keep their whole paths, so that they lie to each other as they do here."""
    paths = sorted(
        {path for found in needed_files.needed(work.subjects, work.frameworks).values() for path in found}
    )
    if sum(path.stat().st_size for path in paths) > MAX_BYTES:
        largest = max(paths, key=lambda path: path.stat().st_size)
        raise UsageError(
            f"{largest}: at most 1 GiB of files can travel to a cluster; keep data outside the suite"
        )
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for path in paths:
            archive.writestr(zipfile.ZipInfo(str(path).lstrip("/")), path.read_bytes())
    return hashlib.sha256(buffer.getbuffer()).hexdigest(), buffer.getvalue()


def place(digest: str) -> Path:
    """Where this host keeps the files of an archive. Asking marks it as in use."""
    return cache.entry("suites", digest) / "files"


def extract(digest: str, content: bytes) -> None:
    target = place(digest)
    with tempfile.TemporaryDirectory(dir=target.parent) as draft:
        Path(draft, "sources.zip").write_bytes(content)
        archives.extract(Path(draft, "sources.zip"), Path(draft, "files"))
        try:
            os.rename(Path(draft, "files"), target)
        except OSError:
            if not target.is_dir():  # Otherwise a host that shares the folder was quicker.
                raise


def moved_subject(spec: Subject, folder: Path) -> Subject:
    if isinstance(spec, ModelSpec):
        return dataclasses.replace(spec, definition=f"{folder}{spec.definition}")
    return dataclasses.replace(
        spec,
        kernels=f"{folder}{spec.kernels}",
        script=spec.script and f"{folder}{spec.script}",
        extensions=tuple(f"{folder}{path}" for path in spec.extensions),
    )


def moved_framework(spec: FrameworkSpec, folder: Path) -> FrameworkSpec:
    """With the environment that `doctor --install` has made on this host, not on the client."""
    moved = dataclasses.replace(spec, root=f"{folder}{spec.root}")
    if spec.is_backend:
        info = backends.resolved(backends.described(moved)).info
    else:
        info = environments.resolved(spec.name, descriptors.read(Path(moved.descriptor), "framework"))
    if "python" in info:  # An environment inside the suite does not travel, but may be shared.
        info["python"] = environments.interpreter(dataclasses.replace(spec, info=info))
    if images.is_file(info.get("image", "")):  # Nor does an image.
        info["image"] = os.path.join(spec.root, os.path.expanduser(info["image"]))
    return dataclasses.replace(moved, info=info)


def moved_back(column: Column, spec: FrameworkSpec) -> Column:
    """What a host has found of a framework, with its files and its ports where they lie on the client."""
    folder = column.framework.root.removesuffix(spec.root)

    def back(variant: Variant) -> Variant:
        return dataclasses.replace(variant, path=variant.path and variant.path.removeprefix(folder))

    offers = column.offers and {
        key: offer if isinstance(offer, str) else list(map(back, offer))
        for key, offer in column.offers.items()
    }
    return Column(spec, column.probe, offers)
