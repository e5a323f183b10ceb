"""Making a gate's worker import the project's code from its own side, and noticing where that fails.

An editable install, `PYTHONPATH` or an installed copy would otherwise give both sides the same code.
"""

import contextlib
import functools
import glob
import importlib.util
import json
import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder
from pathlib import Path
from types import ModuleType
from urllib.parse import unquote, urlsplit

from npbench import cache
from npbench.records import Checkout
from npbench.suites import git
from npbench.version import PACKAGE

_BUILD_BOTH = (
    "make a folder of each commit with `git worktree add`, build both in place, and gate the two folders"
)
_INSTALLED = ("site-packages", "dist-packages")
# Build tools write these, git seldom holds them, and they do no work.
_VERSION_FILES = ("_version.py", "version.py", "__version__.py")


class Importer:
    """The first finder on `sys.meta_path`. It asks the others, and overrules them for the project's modules."""

    def __init__(self, checkout: Checkout) -> None:
        self.checkout, self.root = checkout, Path(checkout.root)
        # These may lie inside a checkout without being part of the project.
        tools = [sys.prefix, sys.base_prefix, str(PACKAGE), tempfile.gettempdir(), str(cache.root())]
        self._owners: dict[Path, Path | None] = dict.fromkeys(
            Path(folder).resolve() for folder in (*tools, *checkout.shared)
        )
        self._owners |= {Path(root): Path(root) for root in (checkout.root, *checkout.others)}
        self._owner = functools.cache(self._find_owner)
        # By package of this side: the folders in which it would have been found instead.
        self._replaced: dict[str, list[str]] = {}
        self._asking: set[str] = set()
        self._borrowed: set[str] = set()
        self._lacking = ""

    def install(self) -> None:
        suite = Path(self.checkout.suite)
        above = [folder for folder in (suite, *suite.parents) if folder.is_relative_to(self.root)]
        usual = [str(path) for folder in above for path in (folder / "src", folder) if path.is_dir()]
        sys.path[:] = dict.fromkeys([*map(self._here, sys.path), *usual])
        # For a Python that the project's code starts.
        inherited = [
            self._here(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry
        ]
        own = [entry for entry in sys.path if self._owner(entry) == self.root]
        os.environ["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(own + inherited))
        sys.meta_path.insert(0, self)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if (
            name.partition(".")[0] in sys.stdlib_module_names
            or name.startswith("npbench.")
            or name in self._asking
        ):
            return None
        self._asking.add(name)  # Another finder may ask all the others, as this one does.
        try:
            finders = [finder for finder in sys.meta_path if hasattr(finder, "find_spec")]
            usual = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        finally:
            self._asking.discard(name)
        folders = [entry for entry in (path or sys.path) if self._owner(str(entry)) == self.root]
        if own := self._own(name, folders, usual):
            if own.submodule_search_locations:
                self._replaced[name] = list(usual and usual.submodule_search_locations or ())
            return own
        parent = name.rpartition(".")[0]
        if file := _file(usual):
            if not self._is_foreign(file) and parent not in self._replaced:
                return usual
        else:
            twins = [
                str(Path(other, Path(folder).resolve().relative_to(self.root)))
                for folder in folders
                for other in self.checkout.others
            ]
            file = _file(PathFinder.find_spec(name, twins + self._replaced.get(parent, [])))
        if file and os.path.basename(file) in _VERSION_FILES and parent:
            self._borrowed.add(file)
            return importlib.util.spec_from_file_location(name, file)
        # Noted, since the project may catch the error and take another way.
        if file and not self._lacking and self._is_outside_git(file, top_level=not parent):
            self._lacking = f"it imports {name}, which is {file}, a file that git does not hold"
        if _file(usual):
            raise ModuleNotFoundError(f"No module named {name!r} in {self.checkout.name}", name=name)
        return usual

    def refusal(self) -> str:
        """Why what this process ran is not its side's code; nothing if it is."""
        if self._lacking:
            return f"{self._lacking}; {_BUILD_BOTH}"
        installed = set(self._installed_files())
        for file in sorted(_loaded_files() - self._borrowed):
            if self._is_foreign(file):
                return f"{file} was loaded, which is another copy's; find it by an import, or relative to __file__"
            if file in installed:
                return f"{file} was loaded, which is an installed copy; install the project with `pip install -e`"
        return ""

    def _own(self, name: str, folders: list[str], usual: ModuleSpec | None) -> ModuleSpec | None:
        """This side's module of that name, if it has one."""
        file = _file(usual)
        if file and self._owner(twin := self._here(file)) == self.root and os.path.isfile(twin):
            return usual if twin == file else importlib.util.spec_from_file_location(name, twin)
        own = PathFinder.find_spec(name, folders)
        if own is None or not _file(own):
            return None
        # A script that is named after a library, such as jax.py, is not a copy of it.
        is_library = usual and usual.submodule_search_locations and file and not self._is_foreign(file)
        return None if is_library and not own.submodule_search_locations and "." not in name else own

    def _is_outside_git(self, file: str, top_level: bool) -> bool:
        """Any other module that a side lacks was simply added or removed by a change."""
        if file.endswith(tuple(EXTENSION_SUFFIXES)):
            return True
        if (owner := self._owner(file)) is None or not (owner / ".git").exists():
            return False
        if top_level:
            return not git.ask(owner, "ls-files", "--", file)
        return bool(git.ask(os.path.dirname(file), "check-ignore", "--", file))

    def _find_owner(self, path: str) -> Path | None:
        """The root of the copy that a path belongs to. One copy may lie inside another."""
        real = Path(path).resolve()
        for folder in (real, *real.parents):
            if folder in self._owners or folder.name in _INSTALLED:
                return self._owners.get(folder)
        return None

    def _is_foreign(self, path: str) -> bool:
        return self._owner(path) not in (None, self.root)

    def _here(self, path: str) -> str:
        """The place on this side for a path in another copy; any other path as it is."""
        owner = self._owner(path)
        return (
            path
            if owner in (None, self.root)
            else str(self.root / Path(path).resolve().relative_to(str(owner)))
        )

    def _installed_files(self) -> Iterator[str]:
        """What `pip install .` has copied out of any copy of the project."""
        for folder in (entry for entry in sys.path if os.path.basename(entry) in _INSTALLED):
            for record in glob.glob(os.path.join(glob.escape(folder), "*.dist-info", "direct_url.json")):
                with contextlib.suppress(OSError, ValueError, KeyError):
                    source = json.loads(Path(record).read_bytes())
                    copied = not source["dir_info"].get("editable")
                    if copied and self._owner(unquote(urlsplit(source["url"]).path)):
                        lines = Path(record).with_name("RECORD").read_text(encoding="utf-8").splitlines()
                        names = [line.rsplit(",", 2)[0] for line in lines if not line.startswith("npbench/")]
                        yield from (os.path.join(folder, name) for name in names)


def _file(spec: ModuleSpec | None) -> str:
    """Nothing for a namespace package, which is only a folder."""
    return spec.origin if spec and spec.has_location and spec.origin else ""


def _loaded_files() -> set[str]:
    """Those of the modules, and on Linux the shared libraries."""
    files = [getattr(module, "__file__", None) for module in list(sys.modules.values())]
    with contextlib.suppress(OSError), open("/proc/self/maps", "rb") as maps:
        files += [os.fsdecode(line.split(maxsplit=5)[-1].strip()) for line in maps if b".so" in line]
    return {file for file in files if isinstance(file, str) and os.path.isabs(file)}
