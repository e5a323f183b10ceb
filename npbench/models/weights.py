"""Weights from a path, a URL, an archive, Hugging Face or a hook, in the cache and checked."""

import contextlib
import dataclasses
import functools
import hashlib
import shutil
import threading
from collections.abc import Callable, Iterator
from pathlib import Path

from npbench import archives, cache, redaction
from npbench.inference.weights import graph_file
from npbench.locks import locked
from npbench.models.downloads import download, file_name
from npbench.models.hooks import Failure, Hooks
from npbench.models.manifest import Hook, Manifest, local_path

_ALGORITHMS = {32: "md5", 40: "sha1", 64: "sha256"}  # by the digits of their checksums
_BEAT_S = 0.2


def cached(key: object, make: Callable[[Path], object], beat: Callable[[], None] = lambda: None) -> Path:
    """The folder that `make` computes, once for each `key` and kind of CPU."""
    return _filled(cache.entry("weights", key), make, lambda folder: None, beat)


def _filled(
    entry: Path, make: Callable[[Path], object], check: Callable[[Path], None], beat: Callable[[], None]
) -> Path:
    """The folder that `make` fills in a cache's entry. It appears whole and checked, or not at all."""
    done, draft = entry / "files", entry / "draft"
    with _turn(entry / "lock", beat):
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


@contextlib.contextmanager
def _turn(lock: Path, beat: Callable[[], None]) -> Iterator[None]:
    """Waiting for another worker's download is no timeout: if that one stalls, its own run ends it."""
    over = threading.Event()

    def keep_beating() -> None:
        while not over.wait(_BEAT_S):
            beat()

    try:
        with locked(lock, waiting=threading.Thread(target=keep_beating, daemon=True).start):
            over.set()
            yield
    finally:
        over.set()


def checksum(path: Path, algorithm: str = "sha256") -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.new(algorithm, usedforsecurity=False)).hexdigest()


class Fetcher:
    """Finds the files that a manifest in `folder` names. `beat` hears of each step of a download."""

    def __init__(self, manifest: Manifest, folder: Path, beat: Callable[[], None] = lambda: None) -> None:
        self.manifest, self.folder, self.beat = manifest, folder, beat

    def graph(self, backend: str, prepare: Callable[[], object] = lambda: None) -> Path:
        """The graph's file. Its weights lie beside it, if they are a file of their own.

        `prepare` is called if the backend's own `build` hook has to run, and before it.
        """
        weights = self.manifest.backends[backend]
        if hook := self.manifest.builds.get(backend):
            shared = built.parent.name if (built := self.built()) else ""
            plain = dataclasses.replace(self.manifest, hooks={}, builds={})
            folder = self._build(hook, self.file, shared, prepare=prepare)
            return Fetcher(plain, folder, self.beat).graph(backend)
        sums = {weights.graph_path: weights.graph_checksum, weights.weights_path: weights.weights_checksum}
        sums.pop("", None)
        if weights.is_archive:
            return graph_file(self._unpacked(weights.base_url, sums) / weights.graph_path)
        graph, *others = self.files({weights.address(path): expected for path, expected in sums.items()})
        if backend == "mxnet" and others and others[0].resolve() != weights.beside(graph).resolve():
            raise Failure(f"{others[0]}: must lie in the folder of {graph}")
        return graph

    def built(self) -> Path | None:
        """The folder that the model's `build` hook has filled, if it has one."""
        return self._built if "build" in self.manifest.hooks else None

    def file(self, address: str, expected: str = "") -> Path:
        """What hooks know as `fetch`."""
        return self.files({address: expected.lower()})[0]

    def files(self, sums: dict[str, str]) -> list[Path]:
        """The files at some addresses, given their checksums. Those that are downloaded lie side by side."""
        paths = {address: path for address in sums if (path := self._local(address))}
        paths = {address: graph_file(path) for address, path in paths.items()}
        for address, path in paths.items():
            _verify(path, sums[address], str(path))
        remote = {address: expected for address, expected in sums.items() if address not in paths}

        def fetch(folder: Path) -> None:
            for address in remote:
                download(address, folder / file_name(address), self.beat)

        def check(folder: Path) -> None:
            for address, expected in remote.items():
                _verify(folder / file_name(address), expected, redaction.urls(address))

        if remote:
            folder = _filled(cache.shared("weights", sorted(remote.items())), fetch, check, self.beat)
            paths |= {address: folder / file_name(address) for address in remote}
        return [paths[address] for address in sums]

    def _unpacked(self, address: str, sums: dict[str, str]) -> Path:
        """Manifests differ in whether a checksum is the file's or the archive's, so either will do."""
        local = self._local(address)

        def unpack(folder: Path) -> None:
            if local is None:
                download(address, folder / "archive", self.beat)
            try:
                archives.extract(local or folder / "archive", folder / "content")
            except (archives.BadArchive, OSError) as error:
                raise Failure(f"{redaction.urls(address)}: cannot be unpacked: {error}") from error

        def check(folder: Path) -> None:
            for name, expected in sums.items():
                whole = expected and _matching(local or folder / "archive", expected) == expected
                _verify(
                    graph_file(folder / "content" / name),
                    "" if whole else expected,
                    f"{name} in {redaction.urls(address)}",
                )

        entry = cache.shared("weights", checksum(local) if local else address, sorted(sums.items()))
        return _filled(entry, unpack, check, self.beat) / "content"

    def _local(self, address: str) -> Path | None:
        """What the `build` hook made under that name, or else the manifest's neighbour."""
        path = local_path(address, self.folder)
        if path is not None and "build" in self.manifest.hooks and (self._built / address).exists():
            return self._built / address
        return path

    @functools.cached_property
    def _built(self) -> Path:
        fetch = Fetcher(dataclasses.replace(self.manifest, hooks={}), self.folder, self.beat).file
        return self._build(self.manifest.hooks["build"], fetch)

    def _build(
        self,
        hook: Hook,
        fetch: Callable[..., Path],
        *inputs: str,
        prepare: Callable[[], object] = lambda: None,
    ) -> Path:
        """The hook has a namespace of its own, so that its text, `files` and `inputs` determine the result."""

        def build(folder: Path) -> None:
            prepare()
            Hooks({"build": hook}, {"fetch": fetch}).function("build")(folder)

        return cached(
            (hook.source, [checksum(fetch(name)) for name in self.manifest.files], *inputs), build, self.beat
        )


def _verify(path: Path, expected: str, shown: str) -> None:
    if not path.is_file():
        raise Failure(f"{shown}: no such file")
    if expected and (found := _matching(path, expected)) != expected:
        hub = "; `hf cache rm` removes a damaged copy from HF_HOME" * shown.startswith("hf://")
        raise Failure(
            f"{shown}: has the checksum {found}, but the manifest says {expected}; one of them is wrong{hub}"
        )


def _matching(path: Path, expected: str) -> str:
    """The file's checksum of the same kind as `expected`."""
    return checksum(path, _ALGORITHMS.get(len(expected), "sha256"))
