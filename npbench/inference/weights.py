"""Weights from a path, a URL, an archive, Hugging Face or a hook, in the cache and checked."""

import contextlib
import dataclasses
import functools
import hashlib
import http.client
import shutil
import socket
import tarfile
import urllib.parse
import urllib.request
import zipfile
from collections.abc import Callable
from pathlib import Path

from npbench import cache
from npbench.catalog import redaction
from npbench.errors import one_line
from npbench.inference.hooks import Failure, Hooks
from npbench.inference.manifest import Manifest, Weights, local_path

_ALGORITHMS = {32: "md5", 40: "sha1", 64: "sha256"}  # by the digits of their checksums
_STALL_S = 60


def cached(
    key: object, make: Callable[[Path], object], check: Callable[[Path], None] = lambda path: None
) -> Path:
    """The folder that `make` fills, once for each `key`. It appears whole and checked, or not at all."""
    from filelock import FileLock  # Late: a backend's own interpreter needs it only if a hook fetches.

    entry = cache.entry("weights", key)
    done, draft = entry / "files", entry / "draft"
    with FileLock(entry / "lock"):
        if done.is_dir():
            with contextlib.suppress(Failure):  # What has been damaged since is made again.
                check(done)
                return done
        for stale in (done, draft):
            shutil.rmtree(stale, ignore_errors=True)
        draft.mkdir()
        try:
            make(draft)
            check(draft)
            return draft.rename(done)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def checksum(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()


class Fetcher:
    """Finds the files that a manifest in `folder` names. `beat` hears of each step of a download."""

    def __init__(self, manifest: Manifest, folder: Path, beat: Callable[[], None] = lambda: None) -> None:
        self.manifest, self.folder, self.beat = manifest, folder, beat

    def graph(self, weights: Weights) -> Path:
        """The graph's file. Its weights lie beside it, if they are a file of their own."""
        sums = {weights.graph_path: weights.graph_checksum, weights.weights_path: weights.weights_checksum}
        sums.pop("", None)
        if weights.is_archive:
            return self._unpacked(weights.base_url, sums) / weights.graph_path
        return self.files({weights.address(path): expected for path, expected in sums.items()})[0]

    def file(self, address: str, expected: str = "") -> Path:
        """What hooks know as `fetch`."""
        return self.files({address: expected.lower()})[0]

    def files(self, sums: dict[str, str]) -> list[Path]:
        """The files at some addresses, given their checksums. Those that are downloaded lie side by side."""
        paths = {address: path for address in sums if (path := self._local(address))}
        for address, path in paths.items():
            _verify(path, sums[address], str(path))
        remote = {address: expected for address, expected in sums.items() if address not in paths}

        def download(folder: Path) -> None:
            for address in remote:
                self._download(address, folder / _file_name(address))

        def check(folder: Path) -> None:
            for address, expected in remote.items():
                _verify(folder / _file_name(address), expected, redaction.urls(address))

        if remote:
            folder = cached(sorted(remote.items()), download, check)
            paths |= {address: folder / _file_name(address) for address in remote}
        return [paths[address] for address in sums]

    def _unpacked(self, address: str, sums: dict[str, str]) -> Path:
        """Manifests differ in whether a checksum is the file's or the archive's, so either will do."""
        local = self._local(address)

        def unpack(folder: Path) -> None:
            if local is None:
                self._download(address, folder / "archive")
            _extract(local or folder / "archive", folder / "content", redaction.urls(address))

        def check(folder: Path) -> None:
            for name, expected in sums.items():
                whole = expected and _matching(local or folder / "archive", expected) == expected
                _verify(
                    folder / "content" / name,
                    "" if whole else expected,
                    f"{name} in {redaction.urls(address)}",
                )

        return (
            cached((checksum(local) if local else address, sorted(sums.items())), unpack, check) / "content"
        )

    def _local(self, address: str) -> Path | None:
        """What the `build` hook made under that name, or else the manifest's neighbour."""
        path = local_path(address, self.folder)
        if path is not None and "build" in self.manifest.hooks and (self._built / address).exists():
            return self._built / address
        return path

    @functools.cached_property
    def _built(self) -> Path:
        """The hook has a namespace of its own, so that its text and `files` are all that the result depends on."""
        hook = self.manifest.hooks["build"]
        fetch = Fetcher(dataclasses.replace(self.manifest, hooks={}), self.folder, self.beat).file

        def build(folder: Path) -> None:
            Hooks({"build": hook}, {"fetch": fetch}).function("build")(folder)

        return cached((hook.source, [checksum(fetch(name)) for name in self.manifest.files]), build)

    def _download(self, address: str, target: Path) -> None:
        try:
            if address.startswith("hf://"):
                _from_hub(address, target)
            else:
                socket.setdefaulttimeout(_STALL_S)
                # Unlike `urlopen`, it notices a body that is shorter than was promised.
                urllib.request.urlretrieve(address.replace(" ", "%20"), target, lambda *progress: self.beat())
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise Failure(
                f"{redaction.urls(address)}: the download failed and was discarded: {one_line(error)}"
            ) from error


def _from_hub(address: str, target: Path) -> None:
    from huggingface_hub import hf_hub_download

    parts = address.removeprefix("hf://").split("/", 2)
    if len(parts) < 3:
        raise Failure(f"{address}: should be like hf://OWNER/MODEL[@REVISION]/FILE")
    name, _, revision = parts[1].partition("@")
    place = target.with_name("hub")
    Path(hf_hub_download(f"{parts[0]}/{name}", parts[2], revision=revision or None, local_dir=place)).rename(
        target
    )
    shutil.rmtree(place)


def _extract(archive: Path, target: Path, shown: str) -> None:
    try:
        if tarfile.is_tarfile(archive):  # First: a tar that ends with a TorchScript file passes for a zip.
            shutil.unpack_archive(archive, target, "tar", filter="data")
        else:
            shutil.unpack_archive(archive, target, "zip")
    except (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile) as error:
        raise Failure(f"{shown}: cannot be unpacked as a tar or zip archive: {one_line(error)}") from error


def _verify(path: Path, expected: str, shown: str) -> None:
    if not path.is_file():
        raise Failure(f"{shown}: no such file")
    if expected and (found := _matching(path, expected)) != expected:
        raise Failure(
            f"{shown}: has the checksum {found}, but the manifest says {expected}; one of them is wrong"
        )


def _matching(path: Path, expected: str) -> str:
    """The file's checksum of the same kind as `expected`."""
    return checksum(path, _ALGORITHMS.get(len(expected), "sha256"))


def _file_name(address: str) -> str:
    return Path(urllib.parse.unquote(urllib.parse.urlsplit(address).path)).name or "file"
